//! Checkpoints, diff and rewind for a worktree.
//!
//! - Everything here is synchronous, and knows no dialect and no socket.
//! - The user's repository is only read, and no program is ever run.
//! - Nothing is overwritten or removed unless a checkpoint on disk holds those very bytes.
//! - A file lock guards each store, so commands and the daemon can share it.

mod comparison;
mod diff;
mod disk;
mod listing;
mod repository;
mod rewind;
mod scan;
mod store;
#[cfg(test)]
mod tests;
mod tuning;

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use gix::bstr::BStr;
use instructd_proto::wire::history::{CheckpointCreated, CheckpointInfo, CheckpointList};
use instructd_proto::wire::{AbsPath, Error, ErrorKind, Result};

use crate::listing::Baseline;
use crate::repository::Repository;
use crate::scan::Scan;
use crate::store::{Checkpoint, Record, Store};

/// What the caller knows about the user.
pub struct Settings<'a> {
    /// Our state folder. The stores lie in `checkpoints/` below it.
    pub state: &'a Path,
    /// The user's home folder, which is refused as a root.
    pub home: Option<&'a Path>,
    /// Or why it is not known. Then nothing expires: the user may have asked for more than the defaults.
    pub retention: Result<Retention, String>,
    /// Whether links may be followed out of the worktree.
    pub trusted: bool,
    /// Whether a path, relative to the root, is that of an instruction file.
    pub is_instruction: &'a (dyn Fn(&Path) -> bool + Sync),
    /// Called often, and from several threads.
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

/// How long checkpoints last. The newest one outlasts the call that takes it, whatever these say.
#[derive(Clone, Copy, Debug)]
pub struct Retention {
    /// How many to keep for each worktree, undo checkpoints aside.
    pub keep: usize,
    pub days: u32,
}

/// How far a call has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    /// Another process is using this worktree's store.
    Waiting,
    /// New and changed files read so far.
    Reading { files: u64, bytes: u64 },
    /// Steps of a rewind. The undo checkpoint is on disk before the first of these.
    Restoring { done: usize, total: usize },
}

/// The checkpoints of one worktree.
pub struct History<'a> {
    /// As the caller spelled it, for answers.
    root: AbsPath,
    real_root: PathBuf,
    /// The folder of all stores.
    stores: PathBuf,
    settings: Settings<'a>,
}

impl<'a> History<'a> {
    /// Checks `root`, and writes nothing.
    pub fn open(root: &AbsPath, settings: Settings<'a>) -> Result<Self> {
        let real_root = root.canonicalize().ok().filter(|path| path.is_dir());
        let real_root =
            real_root.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("{root} is not a folder")))?;
        let stores = settings.state.join("checkpoints");
        let refusal = if real_root.parent().is_none() {
            Some("the whole file system")
        } else if settings.home.is_some_and(|home| home.canonicalize().is_ok_and(|home| home == real_root)) {
            Some("your home folder")
        } else if disk::is_in_git_folder(&real_root) {
            Some("part of git's own folder")
        } else if stores.canonicalize().is_ok_and(|stores| real_root.starts_with(stores)) {
            Some("where checkpoints are stored")
        } else {
            None
        };
        match refusal {
            Some(what) => {
                Err(Error::new(ErrorKind::Refused, format!("{root} is {what}: name a project's folder")))
            }
            None => Ok(Self { root: root.clone(), real_root, stores, settings }),
        }
    }

    /// Takes a checkpoint, then lets old ones expire.
    pub fn create(&self, label: Option<&str>) -> Result<CheckpointCreated> {
        let mut store = Store::open_or_create(&self.stores, &self.real_root, self.settings.progress)?;
        let repository = Repository::open(self);
        let (checkpoint, scanned) = self.record(&mut store, &repository, label, None)?;

        let mut warnings = repository.warnings();
        let expired = self.settings.retention.clone().and_then(|retention| {
            let expired = store.expire(retention, Some(checkpoint.commit));
            drop(store);
            expired.and_then(|()| store::sweep(&self.stores, retention.days)).map_err(|error| error.message)
        });
        warnings.extend(expired.err().map(|cause| format!("old checkpoints were not cleared away: {cause}")));
        Ok(CheckpointCreated {
            checkpoint: checkpoint.id(),
            files: scanned.files,
            skipped: scanned.skipped,
            warnings,
        })
    }

    /// The checkpoints, newest first; with `label`, only those that bear it.
    pub fn list(&self, label: Option<&str>) -> Result<CheckpointList> {
        let Some(store) = self.store()? else {
            return Ok(CheckpointList { checkpoints: Vec::new(), store: None });
        };
        let label = label.map(cut_label);
        let checkpoints = (store.checkpoints().iter().rev())
            .filter(|checkpoint| label.is_none() || checkpoint.record.label == label)
            .map(|checkpoint| CheckpointInfo {
                checkpoint: checkpoint.id(),
                label: checkpoint.record.label.clone(),
                created: checkpoint.record.seconds(),
                undo: checkpoint.record.is_undo(),
                files: checkpoint.record.files,
                head: checkpoint.record.head.clone(),
            })
            .collect();
        Ok(CheckpointList { checkpoints, store: AbsPath::try_from(store.path().to_owned()).ok() })
    }

    fn store(&self) -> Result<Option<Store>> {
        Store::open(&self.stores, &self.real_root, self.settings.progress)
    }

    /// The locked store, and the checkpoint in it that `name` stands for.
    fn find(&self, name: &str) -> Result<(Store, Checkpoint)> {
        let missing = |problem: String| Error::new(ErrorKind::NotFound, format!("{} {problem}", self.root));
        let store = self.store()?.ok_or_else(|| missing("has no checkpoints yet".into()))?;
        let checkpoint = store.find(name).cloned().ok_or_else(|| {
            missing(format!(
                "has no checkpoint {name:?}; `instructd checkpoint list` shows those that it has"
            ))
        })?;
        Ok((store, checkpoint))
    }

    /// Stores the worktree as it is. With `rewinding_to`, this is the undo checkpoint of that rewind.
    fn record(
        &self,
        store: &mut Store,
        repository: &Repository,
        label: Option<&str>,
        rewinding_to: Option<&Baseline>,
    ) -> Result<(Checkpoint, scan::Scanned)> {
        let pack = store.new_pack()?;
        let scan =
            Scan { pack: Some(&pack), baseline: rewinding_to, ..Scan::new(self, repository, Some(store)) };
        let scanned = scan.run()?;
        let record = Record {
            label: label.map(cut_label),
            rewound_to: rewinding_to.map(|baseline| baseline.root),
            started: scanned.started,
            head: repository.head().map(|id| id.to_string()),
            files: scanned.files,
            root: scanned.root,
        };
        Ok((store.commit(pack, record)?, scanned))
    }

    fn open_root(&self) -> Result<OwnedFd> {
        disk::open_real_folder(&self.real_root).map_err(|cause| Error::io(&self.root, cause))
    }

    fn absolute(&self, path: &BStr) -> AbsPath {
        AbsPath::assert(self.root.join(disk::as_path(path)))
    }

    /// What a killed rewind left behind counts too, so that the next one always clears it away.
    fn is_instruction(&self, path: &BStr) -> bool {
        (self.settings.is_instruction)(disk::as_path(path)) || rewind::is_temporary(path)
    }
}

fn cut_label(label: &str) -> String {
    label.chars().take(instructd_proto::limits::LABEL_CHARS).collect()
}
