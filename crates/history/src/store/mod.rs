//! The private, bare git repository that holds one worktree's checkpoints.
//!
//! Objects reach the disk before the one rename that names them, so a crash leaves at most garbage.

mod checkpoint;
mod files;
mod layout;
mod objects;
mod pack;
mod retention;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use instructd_proto::wire::{Error, ErrorKind, Result};

pub use self::checkpoint::{Checkpoint, Record};
use self::files::{TEMPORARY_PREFIX, lock, write_atomically};
pub use self::layout::Rewinding;
use self::layout::{Manifest, PACKS, REFS};
pub use self::objects::{Objects, encode_tree};
pub use self::pack::{PackWriter, Packing};
pub use self::retention::sweep;
use crate::listing::{Baseline, Snapshot};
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
    _lock: File,
}

impl Store {
    pub fn open(stores: &Path, root: &Path, progress: &dyn Fn(Progress)) -> Result<Option<Self>> {
        let path = layout::location(stores, root);
        let exists = || path.try_exists().map_err(|cause| failure(&path, cause));
        if !exists()? {
            return Ok(None);
        }
        let lock = lock(&path, progress)?;
        exists()?.then(|| Self::load(&path, lock)).transpose()
    }

    pub fn open_or_create(stores: &Path, root: &Path, progress: &dyn Fn(Progress)) -> Result<Self> {
        let path = layout::location(stores, root);
        let failed = |cause| failure(&path, cause);
        fs::DirBuilder::new().recursive(true).mode(0o700).create(stores).map_err(failed)?;
        let lock = lock(&path, progress)?;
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

    pub fn snapshot(&self, checkpoint: &Checkpoint) -> Result<Snapshot> {
        self.objects.snapshot(checkpoint.record.root).map_err(|cause| self.failure(cause))
    }

    pub fn baseline(&self, checkpoint: &Checkpoint) -> Result<Baseline> {
        let rewound_to = checkpoint.record.rewound_to.map(|root| self.objects.snapshot(root)).transpose();
        let rewound_to = rewound_to.map_err(|cause| self.failure(cause))?.unwrap_or_default();
        Ok(Baseline { root: checkpoint.record.root, snapshot: self.snapshot(checkpoint)?, rewound_to })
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
        let number = self.checkpoints.last().map_or(1, |newest| newest.number + 1);
        let checkpoint = Checkpoint::write(&pack, number, record)?;
        if let Some(index) = pack.finish()? {
            self.objects.add_pack(&index)?;
        }
        self.checkpoints.push(checkpoint.clone());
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
