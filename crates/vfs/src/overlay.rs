//! Edits that are laid over a file system, to see what they would do before a byte is written.

use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, Hash};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::quality::FixedState;
use foldhash::{HashMap, HashSet};

use crate::file_system::{Entry, Fault, FileSystem, Kind, Listing, Stamp};
use crate::footprint::{self, Footprint};
use crate::memory::Memory;
use crate::obstacle::Obstacle;

/// Each path that is edited must be real, as [`View::destination`](crate::View::destination) gives it.
#[derive(Clone)]
pub struct Overlay {
    base: Arc<dyn FileSystem>,
    edits: Memory,
    /// Of these paths, and of all below them, the base shows nothing.
    removed: HashSet<OsString>,
    /// For each part of a footprint that the edits touch, a hash of what they make of it.
    touched: HashMap<u64, u64>,
}

impl Overlay {
    pub fn over(base: Arc<dyn FileSystem>) -> Self {
        Self { base, edits: Memory::default(), removed: HashSet::default(), touched: HashMap::default() }
    }

    pub fn write(&mut self, path: &Path, bytes: impl Into<Vec<u8>>) {
        let bytes = bytes.into();
        self.touched.insert(footprint::of_content(path), hash((path, &bytes)));
        self.edit(path, |files| files.edits.write(path, bytes));
    }

    pub fn link(&mut self, path: &Path, target: impl Into<PathBuf>) {
        self.edit(path, |files| files.edits.link(path, target));
    }

    pub fn make_folder(&mut self, path: &Path) {
        self.edit(path, |files| files.edits.make_folder(path));
    }

    /// Removes `path`, with all below it.
    pub fn remove(&mut self, path: &Path) {
        // A folder that is made again is not the one that it was.
        if self.probe(path).0 == Entry::Is(Kind::Folder) {
            self.touch_name(path, hash((path, self.touched.values().fold(0, |all, one| all ^ one))));
        }
        self.edit(path, |files| {
            files.edits.remove(path);
            files.removed.insert(path.into());
        });
    }

    /// Whether it has its own text for the file at this real path.
    pub fn has_written(&self, path: &Path) -> bool {
        self.touched.contains_key(&footprint::of_content(path))
    }

    /// Whether a name in the folder at this real path has come, gone or changed its kind.
    pub fn has_changed_names_in(&self, folder: &Path) -> bool {
        self.touched.contains_key(&footprint::of_listing(folder))
    }

    /// A hash of what the edits make of all in `footprint`, and 0 if they do not touch it. Two overlays on one base
    /// that agree in this give a computation with that footprint the same result.
    pub fn effect_on(&self, Footprint(parts): &Footprint) -> u64 {
        if parts.len() < self.touched.len() {
            return parts.iter().filter_map(|part| self.touched.get(part)).fold(0, |all, one| all ^ one);
        }
        self.touched
            .iter()
            .filter(|(part, _)| parts.binary_search(part).is_ok())
            .fold(0, |all, (_, one)| all ^ one)
    }

    fn edit(&mut self, path: &Path, change: impl FnOnce(&mut Self)) {
        let before = Vec::from_iter(path.ancestors().map(|step| (step, self.probe(step).0)));
        change(self);
        for (step, before) in before {
            self.touch_name(step, hash((step, before)) ^ hash((step, self.probe(step).0)));
        }
    }

    fn touch_name(&mut self, path: &Path, change: u64) {
        let Some((folder, name)) = path.parent().zip(path.file_name()).filter(|_| change != 0) else {
            return;
        };
        let listing = footprint::of_listing(folder);
        *self.touched.entry(footprint::of_name(listing, name)).or_default() ^= change;
        // The two must not cancel each other in a footprint that has both.
        *self.touched.entry(listing).or_default() ^= change.rotate_left(1);
    }

    fn shows_base(&self, path: &Path) -> bool {
        let path = path.as_os_str().as_bytes();
        let mut ends = (1..=path.len()).filter(|end| path.get(*end).is_none_or(|it| *it == b'/'));
        self.removed.is_empty() || !ends.any(|end| self.removed.contains(OsStr::from_bytes(&path[..end])))
    }

    /// The entries of the folder at `path`, given a way to get those of the base.
    fn entries(
        &self,
        path: &Path,
        of_base: impl FnOnce() -> Result<Vec<(OsString, Kind)>, Fault>,
    ) -> Result<Vec<(OsString, Kind)>, Fault> {
        let mut entries = self.edits.list(path)?;
        if self.in_base(path).0 == Entry::Is(Kind::Folder) {
            let is_kept = |(name, _): &(OsString, Kind)| !self.removed.contains(path.join(name).as_os_str());
            entries.extend(of_base()?.into_iter().filter(is_kept));
            // The sort is stable, so an edit outlasts the base's entry of the same name.
            entries.sort_by(|a, b| a.0.cmp(&b.0));
            entries.dedup_by(|a, b| a.0 == b.0);
        }
        Ok(entries)
    }

    fn in_base(&self, path: &Path) -> (Entry, Option<Stamp>) {
        if self.shows_base(path) { self.base.probe(path) } else { (Entry::Missing, None) }
    }
}

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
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
        if self.touched.is_empty() {
            self.base.list(path)
        } else {
            self.entries(path, || self.base.list(path))
        }
    }

    fn listing(&self, path: &Path) -> Result<Listing, Fault> {
        let is_as_it_was =
            || !self.has_changed_names_in(path) && self.in_base(path).0 == Entry::Is(Kind::Folder);
        if self.touched.is_empty() || is_as_it_was() {
            return self.base.listing(path);
        }
        self.entries(path, || Ok(self.base.listing(path)?.to_vec())).map(Listing::from)
    }

    fn obstacle(&self, path: &Path, renamed_from: Option<&Path>) -> Option<Obstacle> {
        self.base.obstacle(path, renamed_from)
    }

    fn is_local(&self, path: &Path) -> bool {
        self.in_base(path).0 == Entry::Missing || self.base.is_local(path)
    }
}
