//! Edits that are laid over a file system, to see what they would do before a byte is written.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::file_system::{Entry, Fault, FileSystem, Kind, Stamp};
use crate::memory::Memory;
use crate::obstacle::Obstacle;

/// Each path that is edited must be real, as [`View::destination`](crate::View::destination) gives it.
#[derive(Clone)]
pub struct Overlay {
    base: Arc<dyn FileSystem>,
    edits: Memory,
    /// Of these paths, and of all below them, the base shows nothing.
    removed: BTreeSet<PathBuf>,
}

impl Overlay {
    pub fn over(base: Arc<dyn FileSystem>) -> Self {
        Self { base, edits: Memory::default(), removed: BTreeSet::new() }
    }

    pub fn write(&mut self, path: &Path, bytes: impl Into<Vec<u8>>) {
        self.edits.write(path, bytes);
    }

    pub fn link(&mut self, path: &Path, target: impl Into<PathBuf>) {
        self.edits.link(path, target);
    }

    pub fn make_folder(&mut self, path: &Path) {
        self.edits.make_folder(path);
    }

    /// Removes `path`, with all below it.
    pub fn remove(&mut self, path: &Path) {
        self.edits.remove(path);
        self.removed.insert(path.to_owned());
    }

    fn shows_base(&self, path: &Path) -> bool {
        self.removed.is_empty() || !path.ancestors().any(|step| self.removed.contains(step))
    }

    fn in_base(&self, path: &Path) -> (Entry, Option<Stamp>) {
        if self.shows_base(path) { self.base.probe(path) } else { (Entry::Missing, None) }
    }
}

impl FileSystem for Overlay {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        match self.edits.probe(path) {
            (Entry::Missing, _) => self.in_base(path),
            // A folder that both have keeps the base's stamp, which tells when its other names change.
            made @ (Entry::Is(Kind::Folder), _) => {
                Some(self.in_base(path)).filter(|(entry, _)| *entry == made.0).unwrap_or(made)
            }
            edited => edited,
        }
    }

    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        match self.edits.probe(path).0 {
            Entry::Missing if self.shows_base(path) => self.base.read(path, room),
            _ => self.edits.read(path, room),
        }
    }

    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
        let mut entries = BTreeMap::new();
        if self.in_base(path).0 == Entry::Is(Kind::Folder) {
            let is_kept = |(name, _): &(OsString, Kind)| !self.removed.contains(&path.join(name));
            entries.extend(self.base.list(path)?.into_iter().filter(is_kept));
        }
        entries.extend(self.edits.list(path)?);
        Ok(entries.into_iter().collect())
    }

    fn obstacle(&self, path: &Path, renamed_from: Option<&Path>) -> Option<Obstacle> {
        self.base.obstacle(path, renamed_from)
    }

    fn is_local(&self, path: &Path) -> bool {
        self.in_base(path).0 == Entry::Missing || self.base.is_local(path)
    }
}
