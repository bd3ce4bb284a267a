//! The private, bare git repository that holds one worktree's checkpoints.
//!
//! Each checkpoint is a commit without parents, named in `packed-refs`. Its tree has the worktree
//! under `files/` and the listings under `records/`, and its message ends in a [`Record`]. Objects
//! reach the disk before the one rename that names them, so a crash leaves at most garbage.

mod files;
mod objects;
mod pack;
mod retention;

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use gix::objs::tree::{EntryKind, EntryRef};
use gix::objs::{Kind, WriteTo};
use instructd_proto::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use self::files::{TEMPORARY_PREFIX, lock, sync_parent, temporary_file, try_lock, write_atomically};
pub use self::objects::Objects;
use self::objects::damaged;
pub use self::pack::{PackWriter, Packing};
pub use self::retention::sweep;
use crate::listing::{Baseline, FolderObjects, Id, Snapshot};
use crate::{Progress, disk};

const VERSION: u32 = 1;
const MANIFEST: &str = "instructd.json";
const REFS: &str = "packed-refs";
const REF_PREFIX: &str = "refs/checkpoints/";
const ID_DIGITS: usize = 12;
const MIN_ID_DIGITS: usize = 4;

/// What the store says of itself.
#[derive(Serialize, Deserialize)]
struct Manifest {
    version: u32,
    /// The worktree, for someone who looks through the state folder.
    #[serde(default)]
    root: String,
    #[serde(default)]
    garbage: retention::Garbage,
    /// Set from the first write of a rewind to its last.
    #[serde(default)]
    rewinding: Option<Rewinding>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rewinding {
    pub to: String,
    pub undo: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub label: Option<String>,
    /// For an undo checkpoint, the root of the checkpoint that its rewind went to.
    pub rewound_to: Option<FolderObjects>,
    /// When the first file was looked at, in nanoseconds since 1970.
    pub started: i64,
    pub head: Option<String>,
    pub files: u64,
    pub root: FolderObjects,
}

impl Record {
    pub fn is_undo(&self) -> bool {
        self.rewound_to.is_some()
    }

    pub fn seconds(&self) -> i64 {
        self.started / disk::NANOS_PER_SECOND
    }
}

#[derive(Clone)]
pub struct Checkpoint {
    /// Gives the order, which the clock cannot be trusted to do.
    number: u64,
    pub commit: Id,
    pub record: Record,
}

impl Checkpoint {
    pub fn id(&self) -> String {
        self.commit.to_git().to_hex_with_len(ID_DIGITS).to_string()
    }
}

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
        let path = location(stores, root);
        let exists = || path.try_exists().map_err(|cause| failure(&path, cause));
        if !exists()? {
            return Ok(None);
        }
        let lock = lock(&path, progress)?;
        exists()?.then(|| Self::load(&path, lock)).transpose()
    }

    pub fn open_or_create(stores: &Path, root: &Path, progress: &dyn Fn(Progress)) -> Result<Self> {
        let path = location(stores, root);
        let failed = |cause| failure(&path, cause);
        fs::DirBuilder::new().recursive(true).mode(0o700).create(stores).map_err(failed)?;
        let lock = lock(&path, progress)?;
        if !path.try_exists().map_err(failed)? {
            initialise(&path, root).map_err(failed)?;
        }
        Self::load(&path, lock)
    }

    fn load(path: &Path, lock: File) -> Result<Self> {
        let failed = |cause| failure(path, cause);
        let manifest = fs::read(path.join(MANIFEST)).map_err(failed)?;
        let manifest: Manifest = serde_json::from_slice(&manifest).map_err(damaged).map_err(failed)?;
        if manifest.version != VERSION {
            let message = format!(
                "{} has format version {}, and this instructd reads version {VERSION}: \
                 upgrade, or remove that folder to start afresh",
                path.display(),
                manifest.version
            );
            return Err(Error::new(ErrorKind::InvalidFile, message));
        }
        let objects = Objects::open(path.join("objects/pack")).map_err(failed)?;
        let refs = fs::read_to_string(path.join(REFS)).map_err(failed)?;
        let refs = refs.lines().filter(|line| !line.starts_with('#'));
        let checkpoints = refs.map(|line| read_checkpoint(&objects, line)).collect::<io::Result<_>>();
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
        if name == "latest" {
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
        let add = |kind, bytes: &[u8]| {
            let id = Id::of(kind, bytes)?;
            pack.add(id, kind, bytes, Packing::Plain).map(|()| id)
        };
        let files = record.root.files.map_or_else(|| add(Kind::Tree, b""), Ok)?;
        let top =
            [(&b"files"[..], EntryKind::Tree, files), (b"records", EntryKind::Tree, record.root.records)];
        let rewound_to = record.rewound_to.map(|root| (&b"rewound-to"[..], EntryKind::Tree, root.records));
        let tree = add(Kind::Tree, &encode_tree(top.into_iter().chain(rewound_to))?)?.to_git();

        let number = self.checkpoints.last().map_or(1, |newest| newest.number + 1);
        let signature = format!("instructd <> {} +0000", record.seconds());
        let json = serde_json::to_string(&record)?;
        let text = format!(
            "tree {tree}\nauthor {signature}\ncommitter {signature}\n\nCheckpoint {number}\n\n{json}\n"
        );
        let checkpoint = Checkpoint { number, commit: add(Kind::Commit, text.as_bytes())?, record };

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
        write_atomically(&self.path.join(MANIFEST), &serde_json::to_vec(&self.manifest)?)
    }

    fn save_refs(&self) -> io::Result<()> {
        let line = |c: &Checkpoint| format!("{} {REF_PREFIX}{:010}\n", c.commit.to_git(), c.number);
        write_atomically(
            &self.path.join(REFS),
            self.checkpoints.iter().map(line).collect::<String>().as_bytes(),
        )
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

/// The bytes of a git tree with these entries, which may come in any order.
pub fn encode_tree<'a>(entries: impl IntoIterator<Item = (&'a [u8], EntryKind, Id)>) -> io::Result<Vec<u8>> {
    let entries: Vec<_> = entries.into_iter().map(|(name, kind, id)| (name, kind, id.to_git())).collect();
    let mut entries: Vec<_> = (entries.iter())
        .map(|(name, kind, oid)| EntryRef { mode: (*kind).into(), filename: (*name).into(), oid })
        .collect();
    entries.sort();
    let mut bytes = Vec::new();
    gix::objs::TreeRef { entries }.write_to(&mut bytes)?;
    Ok(bytes)
}

fn read_checkpoint(objects: &Objects, line: &str) -> io::Result<Checkpoint> {
    let parsed = line.split_once(' ').and_then(|(id, name)| {
        let id = gix::ObjectId::from_hex(id.as_bytes()).ok()?;
        Some((Id::from(id.as_ref()), name.strip_prefix(REF_PREFIX)?.parse().ok()?))
    });
    let (commit, number) =
        parsed.ok_or_else(|| damaged(format!("{REFS} has a line that names no checkpoint")))?;
    let (_, text) = objects.read(commit)?;
    let json = text.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
    Ok(Checkpoint { number, commit, record: serde_json::from_slice(json).map_err(damaged)? })
}

fn location(stores: &Path, root: &Path) -> PathBuf {
    stores.join(format!("{:032x}.git", xxhash_rust::xxh3::xxh3_128(disk::as_bytes(root))))
}

/// Where a store is put while it is made or removed, so that it is never seen in part.
fn clear_staging(path: &Path) -> io::Result<PathBuf> {
    let staging = path.with_extension("staging");
    match fs::remove_dir_all(&staging) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(staging),
    }
}

fn initialise(path: &Path, root: &Path) -> io::Result<()> {
    let staging = clear_staging(path)?;
    for folder in ["objects/pack", "refs"] {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(staging.join(folder))?;
    }
    let root = root.to_string_lossy().into_owned();
    let manifest = Manifest { version: VERSION, root, garbage: Default::default(), rewinding: None };
    fs::write(staging.join("HEAD"), "ref: refs/heads/none\n")?;
    fs::write(
        staging.join("config"),
        "[core]\n\trepositoryformatversion = 0\n\tbare = true\n[gc]\n\tauto = 0\n",
    )?;
    fs::write(staging.join(REFS), "")?;
    write_atomically(&staging.join(MANIFEST), &serde_json::to_vec(&manifest)?)?;
    fs::rename(&staging, path)?;
    sync_parent(path)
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
