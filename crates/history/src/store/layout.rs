//! A store's folder: where it lies, what it says of itself, and how it comes and goes.

use std::fs;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use instructd_proto::wire::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

use super::failure;
use super::files::{sync_parent, write_atomically};
use super::objects::damaged;
use crate::disk;

const VERSION: u32 = 1;
const MANIFEST: &str = "instructd.json";
pub const REFS: &str = "packed-refs";
pub const PACKS: &str = "objects/pack";

/// What the store says of itself.
#[derive(Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    /// The worktree, for someone who looks through the state folder.
    #[serde(default)]
    root: String,
    #[serde(default)]
    pub garbage: Garbage,
    /// Set from the first write of a rewind to its last.
    #[serde(default)]
    pub rewinding: Option<Rewinding>,
}

/// What has expired since the last collection. Collecting reads every tree, so it waits until it pays.
#[derive(Default, Serialize, Deserialize)]
pub struct Garbage {
    pub checkpoints: u64,
    /// An upper bound.
    pub bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rewinding {
    pub to: String,
    pub undo: String,
}

impl Manifest {
    /// Refuses a store of another version.
    pub fn load(store: &Path) -> Result<Self> {
        let failed = |cause| failure(store, cause);
        let bytes = fs::read(store.join(MANIFEST)).map_err(failed)?;
        let manifest: Self = serde_json::from_slice(&bytes).map_err(damaged).map_err(failed)?;
        if manifest.version != VERSION {
            let message = format!(
                "{} has format version {}, and this instructd reads version {VERSION}: \
                 upgrade, or remove that folder to start afresh",
                store.display(),
                manifest.version
            );
            return Err(Error::new(ErrorKind::InvalidFile, message));
        }
        Ok(manifest)
    }

    pub fn save(&self, store: &Path) -> io::Result<()> {
        write_atomically(&store.join(MANIFEST), &serde_json::to_vec(self)?)
    }
}

pub fn location(stores: &Path, root: &Path) -> PathBuf {
    stores.join(format!("{:032x}.git", xxhash_rust::xxh3::xxh3_128(disk::as_bytes(root))))
}

pub fn make_private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Where a store is put while it is made or removed, so that it is never seen in part.
fn clear_staging(path: &Path) -> io::Result<PathBuf> {
    let staging = path.with_extension("staging");
    match fs::remove_dir_all(&staging) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(staging),
    }
}

pub fn initialise(path: &Path, root: &Path) -> io::Result<()> {
    let staging = clear_staging(path)?;
    for folder in [PACKS, "refs"] {
        make_private_folder(&staging.join(folder))?;
    }
    let root = root.to_string_lossy().into_owned();
    let manifest = Manifest { version: VERSION, root, garbage: Garbage::default(), rewinding: None };
    fs::write(staging.join("HEAD"), "ref: refs/heads/none\n")?;
    fs::write(
        staging.join("config"),
        "[core]\n\trepositoryformatversion = 0\n\tbare = true\n[gc]\n\tauto = 0\n",
    )?;
    fs::write(staging.join(REFS), "")?;
    manifest.save(&staging)?;
    fs::rename(&staging, path)?;
    sync_parent(path)
}

pub fn remove(path: &Path) -> io::Result<()> {
    let staging = clear_staging(path)?;
    fs::rename(path, &staging)?;
    fs::remove_dir_all(staging)
}
