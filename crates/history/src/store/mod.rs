//! The private, bare git repository that holds one worktree's checkpoints.
//!
//! Objects reach the disk before the one rename that names them, so a crash leaves at most garbage.

mod checkpoint;
mod files;
mod layout;
mod objects;
mod pack;
mod requests;
mod retention;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use gix::bstr::BString;
use instructd_proto::wire::{Error, ErrorKind, Result};

pub use self::checkpoint::{Checkpoint, Record};
use self::files::{TEMPORARY_PREFIX, lock_store, try_lock_store, write_atomically};
pub use self::layout::Rewinding;
use self::layout::{Manifest, PACKS, REFS};
pub use self::objects::{Objects, encode_tree};
pub use self::pack::{PackWriter, Packing};
pub use self::requests::Request;
pub use self::retention::sweep;
use crate::listing::{Baseline, LeftOut, Node, Snapshot};
use crate::{Progress, disk};

/// Stands for the newest checkpoint that no rewind took.
pub const LATEST: &str = "latest";
const MIN_ID_DIGITS: usize = 4;

/// An open store. No other process can use it until this is dropped.
pub struct Store {
    path: PathBuf,
    manifest: Manifest,
    pub objects: Objects,
    /// Oldest first.
    checkpoints: Vec<Checkpoint>,
    /// When the last checkpoint was asked for, if the caller has waited for that one.
    last_request: Option<i64>,
    _lock: File,
}

impl Store {
    /// Waits for the checkpoints that have been asked for, so that `latest` is the last of those.
    pub fn open(stores: &Path, root: &Path, progress: &dyn Fn(Progress)) -> Result<Option<Self>> {
        let last_request = requests::wait_for_requests(stores, root, progress)?;
        let path = layout::location(stores, root);
        let exists = || path.try_exists().map_err(|cause| failure(&path, cause));
        if !exists()? {
            return Ok(None);
        }
        let lock = lock_store(&path, progress)?;
        exists()?.then(|| Ok(Self { last_request, ..Self::load(&path, lock)? })).transpose()
    }

    pub fn exists(stores: &Path, root: &Path) -> bool {
        layout::location(stores, root).exists()
    }

    /// The store, if there is one and it can be had without waiting.
    pub fn open_if_free(stores: &Path, root: &Path) -> Result<Option<Self>> {
        let path = layout::location(stores, root);
        let lock = try_lock_store(&path).map_err(|cause| failure(&path, cause))?;
        lock.filter(|_| path.exists()).map(|lock| Self::load(&path, lock)).transpose()
    }

    pub fn open_or_create(stores: &Path, root: &Path, progress: &dyn Fn(Progress)) -> Result<Self> {
        let path = layout::location(stores, root);
        let failed = |cause| failure(&path, cause);
        layout::make_private_folder(stores).map_err(failed)?;
        let lock = lock_store(&path, progress)?;
        if !path.try_exists().map_err(failed)? {
            layout::initialise(&path, root).map_err(failed)?;
        }
        Self::load(&path, lock)
    }

    fn load(path: &Path, lock: File) -> Result<Self> {
        let failed = |cause| failure(path, cause);
        let manifest = Manifest::load(path)?;
        let objects = Objects::open(path.join(PACKS)).map_err(failed)?;
        let refs = fs::read_to_string(path.join(REFS)).map_err(failed)?;
        let refs = refs.lines().filter(|line| !line.starts_with('#'));
        let checkpoints = refs.map(|line| Checkpoint::read(&objects, line)).collect::<io::Result<_>>();
        Ok(Self {
            path: path.to_owned(),
            manifest,
            checkpoints: checkpoints.map_err(failed)?,
            objects,
            last_request: None,
            _lock: lock,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn failure(&self, cause: io::Error) -> Error {
        failure(&self.path, cause)
    }

    pub fn checkpoints(&self) -> &[Checkpoint] {
        &self.checkpoints
    }

    /// Takes `latest`, or a start of an id that only one checkpoint has.
    pub fn find(&self, name: &str) -> Option<&Checkpoint> {
        if name == LATEST {
            return self.checkpoints.iter().rfind(|checkpoint| !checkpoint.record.is_undo());
        }
        let mut found = self.checkpoints.iter().filter(|c| c.commit.to_git().to_string().starts_with(name));
        found.next().filter(|_| name.len() >= MIN_ID_DIGITS && found.next().is_none())
    }

    /// Whether a checkpoint was asked for after this one.
    pub fn was_asked_after(&self, checkpoint: &Checkpoint) -> bool {
        self.last_request.is_some_and(|asked| asked > checkpoint.record.started)
    }

    pub fn snapshot(&self, checkpoint: &Checkpoint) -> Result<Snapshot> {
        self.objects.snapshot(checkpoint.record.root).map_err(|cause| self.failure(cause))
    }

    pub fn baseline(&self, checkpoint: &Checkpoint) -> Result<Baseline> {
        let (record, failed) = (&checkpoint.record, |cause| self.failure(cause));
        let rewound_to =
            record.rewound_to.map(|root| self.objects.snapshot(root)).transpose().map_err(failed)?;
        let late =
            record.late.map(|blob| self.objects.late(blob)).transpose().map_err(failed)?.unwrap_or_default();
        let mut snapshot = self.snapshot(checkpoint)?;
        for path in late.files {
            let node = snapshot.entry(path.into()).or_insert(Node::LeftOut(LeftOut::Late));
            // A folder that took a file's place is late itself, and has entries that need it.
            if node.as_folder().is_none() {
                *node = Node::LeftOut(LeftOut::Late);
            }
        }
        Ok(Baseline {
            root: record.root,
            moment: record.started,
            snapshot,
            late_folders: late.folders.into_iter().map(Into::into).collect(),
            rewound_to: rewound_to.unwrap_or_default(),
        })
    }

    /// The files that a checkpoint holds though an ignore rule matches them.
    pub fn ignored_files(&self, checkpoint: &Checkpoint) -> Result<Vec<BString>> {
        let entries = self.objects.entries(checkpoint.record.root).map_err(|cause| self.failure(cause))?;
        let ignored =
            entries.into_iter().filter(|(_, entry)| entry.ignored && entry.node.content().is_some());
        Ok(ignored.map(|(path, _)| path).collect())
    }

    pub fn new_pack(&self) -> Result<PackWriter> {
        self.remove_leftovers()
            .and_then(|()| PackWriter::new(&self.objects.folder))
            .map_err(|e| self.failure(e))
    }

    /// Makes a checkpoint of what `pack` has gathered. It is on disk when this returns.
    pub fn commit(&mut self, pack: PackWriter, record: Record) -> Result<Checkpoint> {
        self.try_commit(pack, record).map_err(|cause| self.failure(cause))
    }

    fn try_commit(&mut self, pack: PackWriter, record: Record) -> io::Result<Checkpoint> {
        // Requests get the lock in any order. One that came later than this one stays behind it.
        let asked_later = record.started + 1..=disk::now();
        let place = self.checkpoints.iter().rposition(|it| !asked_later.contains(&it.record.started));
        let place = place.map_or(0, |earlier| earlier + 1);
        let number = self.checkpoints[..place].last().map_or(1, |earlier| earlier.number + 1);
        let checkpoint = Checkpoint::write(&pack, number, record)?;
        if let Some(index) = pack.finish()? {
            self.objects.add_pack(&index)?;
        }
        self.checkpoints[place..].iter_mut().for_each(|later| later.number += 1);
        self.checkpoints.insert(place, checkpoint.clone());
        self.save_refs()?;
        Ok(checkpoint)
    }

    /// The rewind that was cut short, if the last one was.
    pub fn rewinding(&self) -> Option<&Rewinding> {
        self.manifest.rewinding.as_ref()
    }

    pub fn set_rewinding(&mut self, rewinding: Option<Rewinding>) -> Result<()> {
        self.manifest.rewinding = rewinding;
        self.save_manifest().map_err(|cause| self.failure(cause))
    }

    fn save_manifest(&self) -> io::Result<()> {
        self.manifest.save(&self.path)
    }

    fn save_refs(&self) -> io::Result<()> {
        let refs: String = self.checkpoints.iter().map(Checkpoint::ref_line).collect();
        write_atomically(&self.path.join(REFS), refs.as_bytes())
    }

    /// Removes what a killed process left: temporary files, and the parts of a pack that has no index.
    fn remove_leftovers(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.path)?.chain(fs::read_dir(&self.objects.folder)?) {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(TEMPORARY_PREFIX)
                || (name.starts_with("pack-") && !path.with_extension("idx").try_exists()?)
            {
                fs::remove_file(&path)?;
            }
        }
        Ok(())
    }
}

fn failure(store: &Path, cause: io::Error) -> Error {
    let shown = store.display();
    if disk::is_full(&cause) {
        let message = format!("the disk is full: there is no space for {shown}. Your files are unchanged");
        Error::new(ErrorKind::Io, message)
    } else if matches!(cause.kind(), io::ErrorKind::InvalidData | io::ErrorKind::NotFound) {
        let message = format!("the store {shown} is damaged ({cause}): remove that folder to start afresh");
        Error::new(ErrorKind::InvalidFile, message)
    } else {
        Error::io(store, cause)
    }
}
