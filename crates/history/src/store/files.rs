//! The store's lock, and writes that outlast a crash.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use instructd_proto::limits::CHECKPOINT_WAIT;
use instructd_proto::wire::{Error, ErrorKind, Result};
use tempfile::NamedTempFile;

use super::failure;
use crate::Progress;

pub const TEMPORARY_PREFIX: &str = "tmp_";

/// The lock lies beside the store, so that it also guards making and removing it.
fn lock_file(store: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(store.with_extension("lock"))
}

fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

pub fn try_lock_store(store: &Path) -> io::Result<Option<File>> {
    let file = lock_file(store)?;
    Ok(try_lock(&file)?.then_some(file))
}

pub fn lock_store(store: &Path, progress: &dyn Fn(Progress)) -> Result<File> {
    let file = lock_file(store).map_err(|cause| failure(store, cause))?;
    lock(&file, store, progress).map(|()| file)
}

pub fn lock(file: &File, path: &Path, progress: &dyn Fn(Progress)) -> Result<()> {
    let deadline = Instant::now() + CHECKPOINT_WAIT;
    while Instant::now() < deadline {
        if try_lock(file).map_err(|cause| failure(path, cause))? {
            return Ok(());
        }
        progress(Progress::Waiting);
        std::thread::sleep(Duration::from_millis(10));
    }
    Err(Error::new(ErrorKind::Timeout, "another checkpoint or rewind of this worktree is still running"))
}

pub fn temporary_file(folder: &Path) -> io::Result<NamedTempFile> {
    tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder)
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = temporary_file(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    sync_parent(path)
}

pub fn sync_parent(path: &Path) -> io::Result<()> {
    File::open(path.parent().unwrap_or(path))?.sync_all()
}
