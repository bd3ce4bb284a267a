//! Lets every process see that a checkpoint has been asked for and is not yet on disk.
//!
//! Each such request holds a shared lock on one file beside the store. That file's modification time is
//! the moment of the last request, so a checkpoint that was never finished leaves a trace.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use instructd_proto::wire::Result;

use super::{failure, files, layout};
use crate::{Progress, disk};

/// A checkpoint that has been asked for. Until this is dropped, diffs and rewinds of its worktree wait.
pub struct Request {
    /// In nanoseconds since 1970.
    pub(crate) asked: i64,
    _lock: File,
}

fn location(stores: &Path, root: &Path) -> PathBuf {
    layout::location(stores, root).with_extension("requests")
}

impl Request {
    pub(crate) fn announce(stores: &Path, root: &Path, asked: SystemTime) -> Result<Self> {
        let path = location(stores, root);
        let announce = || {
            layout::make_private_folder(stores)?;
            let file = File::options().create(true).append(true).open(&path)?;
            file.lock_shared()?;
            file.set_modified(asked)?;
            Ok(Self { asked: disk::since_1970(asked), _lock: file })
        };
        announce().map_err(|cause| failure(&path, cause))
    }
}

/// Waits until no checkpoint is being taken, and gives the moment at which the last one was asked for.
pub fn wait_for_requests(stores: &Path, root: &Path, progress: &dyn Fn(Progress)) -> Result<Option<i64>> {
    let path = location(stores, root);
    let file = match File::options().append(true).open(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        opened => opened.map_err(|cause| failure(&path, cause))?,
    };
    files::lock(&file, &path, progress)?;
    Ok(file.metadata().and_then(|metadata| metadata.modified()).ok().map(disk::since_1970))
}
