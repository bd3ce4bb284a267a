//! The log beside the socket. Several clients may each start a daemon at once, all with this one file.

use std::io::stderr;
use std::path::Path;

use rustix::fs::{OFlags, fcntl_setfl, fstat, ftruncate, lstat};

/// Whether standard error leads to the log of `socket`.
pub fn is_ours(socket: &Path) -> bool {
    let files = fstat(stderr()).ok().zip(lstat(socket.with_added_extension("log")).ok());
    files.is_some_and(|(ours, log)| (ours.st_dev, ours.st_ino) == (log.st_dev, log.st_ino))
}

/// Drops the lines of earlier daemons. Only the one that has won the socket may do so.
pub fn start_afresh() {
    let _ = fcntl_setfl(stderr(), OFlags::APPEND).and_then(|()| ftruncate(stderr(), 0));
}
