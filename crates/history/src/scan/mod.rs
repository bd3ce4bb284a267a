//! Looks at a worktree as it is now, for a checkpoint, a diff or a rewind.
//!
//! A scan has two passes. The walk only lists and calls `stat`, so it is over soon and needs no lock. The
//! capture then reads what is not stored yet, and can tell which files have changed in between.

mod capture;
mod encode;
mod findings;
mod late;
mod linked;
mod nested;
mod rules;
mod search;
mod walk;

use std::io;

use gix::bstr::{BStr, BString};
use instructd_proto::wire::history::{PathSkipReason, SkippedPath};
use instructd_proto::wire::{Error, ErrorKind, Result};

use self::capture::Capture;
use self::findings::{Findings, List};
use self::walk::Walk;
use crate::disk::Stat;
use crate::listing::{Baseline, FolderObjects, Id, LATE_FOLDER, LeftOut, Listing, Node, Snapshot};
use crate::repository::Repository;
use crate::store::{PackWriter, Record, Store};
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
    /// For a checkpoint, the moment that it stands for, in nanoseconds since 1970.
    pub asked: Option<i64>,
    /// See the worktree as git does: an ignored instruction file is not there.
    pub as_git: bool,
}

/// What the walk has found.
pub struct Survey {
    started: i64,
    root: FolderObjects,
    /// The listings that differ from the newest checkpoint's, by the paths of their folders.
    unread: List<(BString, Listing)>,
    findings: Findings,
}

impl Survey {
    pub fn has_unread_files(&self) -> bool {
        self.root == FolderObjects::UNREAD
    }

    /// The worktree's names and `stat`s, without the ids of its files.
    pub fn into_snapshot(self) -> Snapshot {
        for (folder, listing) in self.unread.take() {
            self.findings.settle(folder.as_ref(), listing);
        }
        self.findings.nodes.take().into_iter().collect()
    }
}

pub struct Scanned {
    pub started: i64,
    pub root: FolderObjects,
    pub late: Option<Id>,
    pub files: u64,
    pub skipped: Vec<SkippedPath>,
    /// Empty unless there is a baseline.
    pub snapshot: Snapshot,
}

fn in_parallel<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(STACK_BYTES).build();
    pool.map_err(|cause| Error::new(ErrorKind::Internal, cause.to_string()))?.install(work)
}

impl<'a> Scan<'a> {
    pub fn new(history: &'a History<'a>, repository: &'a Repository, store: Option<&'a Store>) -> Self {
        Self { history, repository, store, pack: None, baseline: None, asked: None, as_git: false }
    }

    pub fn run(&self) -> Result<Scanned> {
        self.capture(self.survey()?)
    }

    pub fn survey(&self) -> Result<Survey> {
        in_parallel(|| Walk::run(self))
    }

    /// If the survey had the store, this needs that same one, still locked.
    pub fn capture(&self, survey: Survey) -> Result<Scanned> {
        let root = in_parallel(|| Capture::run(self, &survey))?;
        let Survey { started, findings, .. } = survey;
        let late = self.late_paths(&findings)?;
        for path in &late.files {
            findings.note_left_out(path.clone().into(), LeftOut::Late);
        }
        for path in &late.folders {
            findings.skipped.push((path.clone().into(), PathSkipReason::Changed, LATE_FOLDER.into()));
        }
        let mut skipped: Vec<_> = (findings.skipped.take().into_iter())
            .map(|(path, reason, message)| SkippedPath {
                path: self.history.absolute(path.as_ref()),
                reason,
                message,
            })
            .collect();
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.dedup();
        let is_late = !late.files.is_empty() || !late.folders.is_empty();
        Ok(Scanned {
            started,
            root,
            late: is_late.then(|| self.put_late(&late)).transpose()?,
            skipped,
            snapshot: findings.nodes.take().into_iter().collect(),
            files: findings.held.into_inner(),
        })
    }

    /// The checkpoint that serves as the stat cache.
    fn newest(&self) -> Option<&Record> {
        Some(&self.store?.checkpoints().last()?.record)
    }

    fn stored_listing(&self, folder: Option<FolderObjects>) -> Result<Listing> {
        let listing = self.store.zip(folder).map(|(store, folder)| store.objects.listing(folder));
        Ok(listing.transpose().map_err(|cause| self.store_failure(cause))?.unwrap_or_default())
    }

    /// The bytes of a file with this `stat`, if `cached` from the newest checkpoint is sure to have them.
    fn stored_id(&self, cached: Option<&Node>, stat: &Stat) -> Option<Id> {
        let cached = cached?.as_file().filter(|cached| cached.stat == *stat)?;
        stat.settled_before(self.newest()?.started).then_some(cached.id)
    }

    /// What stands for a path that could not be read. A fault of the machine ends the scan instead.
    fn unreadable(&self, path: &BStr, cause: io::Error) -> Result<Option<Node>> {
        use io::ErrorKind::{FileTooLarge, InvalidInput, NotADirectory, NotFound, PermissionDenied};
        let changed_type = cause.raw_os_error() == Some(rustix::io::Errno::LOOP.raw_os_error());
        match cause.kind() {
            NotFound => Ok(None),
            FileTooLarge => Ok(Some(Node::LeftOut(LeftOut::TooLarge))),
            PermissionDenied | InvalidInput | NotADirectory => Ok(Some(Node::LeftOut(LeftOut::Unreadable))),
            _ if changed_type => Ok(Some(Node::LeftOut(LeftOut::Unreadable))),
            _ => Err(Error::io(&self.history.absolute(path), cause)),
        }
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
