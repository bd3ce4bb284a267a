//! Checkpoints, diff and rewind for a worktree.
//!
//! - Everything here is synchronous, and knows no dialect and no socket.
//! - The user's repository is only read, and no program is ever run.
//! - Nothing is overwritten or removed unless a checkpoint on disk holds those very bytes.
//! - A file lock guards each store, so commands and the daemon can share it.

mod commit_tree;
mod comparison;
mod diff;
mod disk;
mod listing;
mod repository;
mod rewind;
mod scan;
mod selection;
mod side;
mod staged_tree;
mod store;
#[cfg(test)]
mod tests;
mod tuning;
mod version;

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use gix::bstr::{BStr, ByteSlice};
use instructd_proto::wire::history::{CheckpointCreated, CheckpointList};
use instructd_proto::wire::{AbsPath, Error, ErrorKind, Result};

pub use crate::diff::patch::unified;
use crate::listing::Baseline;
use crate::repository::Repository;
use crate::scan::{Scan, Survey};
pub use crate::selection::Part;
pub use crate::staged_tree::staged_tree;
pub use crate::store::Request;
use crate::store::{Checkpoint, LATEST, Record, Store};

/// What the caller knows about the user.
#[derive(Clone)]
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
    /// Picks the files that can be loaded as instructions, imports included, from the paths of one state of
    /// the worktree. All paths are relative to the root.
    pub loadable: &'a (dyn Fn(&[&Path], &ReadFile) -> Vec<PathBuf> + Sync),
    /// Called often, and from several threads.
    pub progress: &'a (dyn Fn(Progress) + Sync),
}

/// Gives a file's path with all links followed, and its bytes.
pub type ReadFile<'a> = dyn Fn(&Path) -> Option<(PathBuf, Vec<u8>)> + 'a;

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

/// A checkpoint in its locked store.
#[derive(Clone, Copy)]
struct Found<'a> {
    store: &'a Store,
    checkpoint: &'a Checkpoint,
}

/// Why a checkpoint is taken.
#[derive(Clone, Copy)]
enum Purpose<'a> {
    Requested {
        request: &'a Request,
        author: Option<&'a str>,
    },
    /// To hold what a rewind to this baseline is about to overwrite.
    Undo(&'a Baseline),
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

    /// Whether a checkpoint of this worktree was ever begun. This waits for no other call.
    pub fn has_store(&self) -> bool {
        Store::exists(&self.stores, &self.real_root)
    }

    /// Makes known that a checkpoint was asked for at that moment. This is quick, and waits for no other call.
    pub fn request(&self, asked: SystemTime) -> Result<Request> {
        Request::announce(&self.stores, &self.real_root, asked)
    }

    /// Takes a checkpoint of the worktree as it was at the request, then lets old ones expire.
    pub fn create(
        &self,
        request: Request,
        label: Option<&str>,
        author: Option<&str>,
    ) -> Result<CheckpointCreated> {
        let repository = Repository::open(self);
        // The files are looked at before any wait for the store, since they may be about to change.
        let store = Store::open_if_free(&self.stores, &self.real_root)?;
        let survey =
            Scan { asked: Some(request.asked), ..Scan::new(self, &repository, store.as_ref()) }.survey()?;
        if survey.has_unread_files() {
            repository.load_index();
        }
        let mut store = match store {
            Some(store) => store,
            None => Store::open_or_create(&self.stores, &self.real_root, self.settings.progress)?,
        };
        let (checkpoint, scanned) = self.record(
            &mut store,
            &repository,
            survey,
            label,
            Purpose::Requested { request: &request, author },
        )?;
        drop(request);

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
            .map(Checkpoint::info)
            .collect();
        Ok(CheckpointList { checkpoints, store: AbsPath::try_from(store.path().to_owned()).ok() })
    }

    fn store(&self) -> Result<Option<Store>> {
        Store::open(&self.stores, &self.real_root, self.settings.progress)
    }

    /// The checkpoint that `name` stands for.
    fn find<'s>(
        &self,
        store: Option<&'s Store>,
        name: &str,
        warnings: &mut Vec<String>,
    ) -> Result<Found<'s>> {
        let missing = |problem: String| Error::new(ErrorKind::NotFound, format!("{} {problem}", self.root));
        let store = store.ok_or_else(|| missing("has no checkpoints yet".into()))?;
        let checkpoint = store.find(name).ok_or_else(|| {
            missing(format!(
                "has no checkpoint {name:?}; `instructd checkpoint list` shows those that it has"
            ))
        })?;
        if name == LATEST && store.was_asked_after(checkpoint) {
            warnings.push(format!(
                "the last checkpoint that was asked for was never finished, so latest is the earlier {}",
                checkpoint.id()
            ));
        }
        Ok(Found { store, checkpoint })
    }

    /// Stores the worktree that `survey` saw.
    fn record(
        &self,
        store: &mut Store,
        repository: &Repository,
        survey: Survey,
        label: Option<&str>,
        purpose: Purpose,
    ) -> Result<(Checkpoint, scan::Scanned)> {
        let (asked, author, rewinding_to) = match purpose {
            Purpose::Requested { request, author } => (Some(request.asked), author, None),
            Purpose::Undo(baseline) => (None, None, Some(baseline)),
        };
        let (pack, head) = (store.new_pack()?, repository.head());
        let scanned =
            Scan { pack: Some(&pack), asked, ..Scan::new(self, repository, Some(store)) }.capture(survey)?;
        let record = Record {
            label: label.map(cut_label),
            author: author.map(cut_label),
            rewound_to: rewinding_to.map(|baseline| baseline.root),
            started: scanned.started,
            head: head.map(|id| id.to_string()),
            files: scanned.files,
            root: scanned.root,
            late: scanned.late,
        };
        Ok((store.commit(pack, record)?, scanned))
    }

    fn open_root(&self) -> Result<OwnedFd> {
        disk::open_real_folder(&self.real_root).map_err(|cause| Error::io(&self.root, cause))
    }

    fn absolute(&self, path: &BStr) -> AbsPath {
        if path.is_empty() { self.root.clone() } else { AbsPath::assert(self.root.join(disk::as_path(path))) }
    }

    /// What a killed rewind left behind counts too, so that the next one always clears it away.
    fn is_instruction(&self, path: &BStr) -> bool {
        (self.settings.is_instruction)(disk::as_path(path)) || rewind::is_temporary(path)
    }

    /// True of an instruction file, a rule folder, and a folder such as `.claude`. Any other linked folder
    /// is some other project's.
    fn may_lead_to_instructions(&self, link: &BStr) -> bool {
        let hidden =
            disk::as_path(link).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        hidden || self.is_instruction(link) || self.is_instruction(disk::join(link, b"any").as_bstr())
    }

    /// Whether the file `below` a link is an instruction file thanks to that link.
    fn is_linked_instruction(&self, link: &BStr, below: &[u8]) -> bool {
        let of_a_deeper_folder = below.contains(&b'/') && self.is_instruction(below.as_bstr());
        !of_a_deeper_folder && self.is_instruction(disk::join(link, below).as_bstr())
    }
}

fn cut_label(label: &str) -> String {
    label.chars().take(instructd_proto::limits::LABEL_CHARS).collect()
}
