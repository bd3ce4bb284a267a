//! Looks at a worktree as it is now, for a checkpoint, a diff or a rewind.

mod encode;
mod linked;
mod rules;
mod search;
mod walk;

use std::io;

use gix::bstr::BString;
use instructd_proto::wire::history::SkippedPath;
use instructd_proto::wire::{Error, ErrorKind, Result};

use self::walk::Walk;
use crate::listing::{Baseline, FolderObjects, Snapshot};
use crate::repository::Repository;
use crate::store::{PackWriter, Store};
use crate::tuning::MAX_THREADS;
use crate::{History, disk};

/// Work stealing stacks several descents on one thread.
const STACK_BYTES: usize = 32 << 20;

/// What to scan, and how.
pub struct Scan<'a> {
    pub history: &'a History<'a>,
    pub repository: &'a Repository,
    pub store: Option<&'a Store>,
    /// Where new objects go. Without it, files are only hashed.
    pub pack: Option<&'a PackWriter>,
    /// What the result will be compared with. The paths that it holds are held even if ignored now.
    pub baseline: Option<&'a Baseline>,
    /// See the worktree as git does: an untouched file is its staged blob, and an ignored one is not there.
    pub as_git: bool,
}

pub struct Scanned {
    pub started: i64,
    pub root: FolderObjects,
    pub files: u64,
    pub skipped: Vec<SkippedPath>,
    /// Empty unless there is a baseline, or the scan was `as_git`.
    pub snapshot: Snapshot,
}

impl<'a> Scan<'a> {
    pub fn new(history: &'a History<'a>, repository: &'a Repository, store: Option<&'a Store>) -> Self {
        Self { history, repository, store, pack: None, baseline: None, as_git: false }
    }

    pub fn run(self) -> Result<Scanned> {
        let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|cause| Error::new(ErrorKind::Internal, cause.to_string()))?;
        pool.install(|| Walk::run(self))
    }

    /// Our own folders and git's, where they lie inside the worktree.
    fn off_limits(&self) -> Vec<BString> {
        let history = self.history;
        let ours = [history.settings.state.to_owned(), history.stores.clone()];
        (ours.into_iter().chain(self.repository.own_folders()))
            .filter_map(|folder| folder.canonicalize().ok())
            .filter_map(|real| Some(disk::as_bytes(real.strip_prefix(&history.real_root).ok()?).into()))
            .collect()
    }

    fn store_failure(&self, cause: io::Error) -> Error {
        match self.store {
            Some(store) => store.failure(cause),
            None => Error::io(&self.history.root, cause),
        }
    }
}
