//! The folders whose files an agent would load, had it started elsewhere.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::Loader;
use crate::cause::Boundary;
use crate::walk;

impl Loader<'_> {
    /// The worktree's folders above `cwd`, from the root down.
    pub fn folders_above_start(&self) -> Vec<PathBuf> {
        let above = self.place.real_cwd.parent().map(|parent| walk::down(&self.place.real_root, parent));
        above.into_iter().flatten().map(Path::to_owned).collect()
    }

    /// The real folders inside `top` that a read or a mention leads through, and `cwd` does not.
    pub fn folders_below_start(&self, top: &Path) -> Vec<PathBuf> {
        let (lookup, place) = (self.lookup, self.place);
        let files = place.mentions.iter().chain(&place.paths);
        let folders = files.flat_map(|file| walk::existing_parent(lookup, file).ancestors());
        let mut seen = HashSet::new();
        let real = folders.filter(|folder| seen.insert(*folder)).filter_map(|it| lookup.real_path(it));
        real.filter(|folder| folder.starts_with(top) && !place.real_cwd.starts_with(folder)).collect()
    }

    /// Lists as out of reach each file in `folders` that bears one of `names`.
    pub fn list_beyond(&mut self, boundary: Boundary, folders: &[PathBuf], names: &[&str], message: &str) {
        for path in folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))) {
            if self.lookup.is_file(&path) {
                self.out_of_reach(&path, boundary, message);
            }
        }
    }
}
