//! The walks up and down the folders that agents share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::lookup::Lookup;
use crate::place::Place;

/// The folders from `top` down to `bottom`, both included. None if `bottom` is not inside `top`.
pub fn down<'a>(top: &Path, bottom: &'a Path) -> Vec<&'a Path> {
    let count = bottom.strip_prefix(top).map_or(0, |below| below.iter().count() + 1);
    let mut folders: Vec<&Path> = bottom.ancestors().take(count).collect();
    folders.reverse();
    folders
}

/// The real folders from the root down to `cwd`, and to each file that is read or mentioned.
pub fn on_the_way(lookup: Lookup<'_>, place: &Place) -> BTreeSet<PathBuf> {
    let parents = place.mentions.iter().chain(&place.paths).map(|file| existing_parent(lookup, file));
    let ends: BTreeSet<_> = parents.chain([&*place.real_cwd]).filter_map(|it| lookup.real_path(it)).collect();
    ends.iter().flat_map(|end| down(&place.real_root, end)).map(Path::to_owned).collect()
}

/// The nearest folder at or above `start` that holds one of `markers`.
pub fn nearest<'a>(lookup: Lookup<'_>, start: &'a Path, markers: &[impl AsRef<Path>]) -> Option<&'a Path> {
    start.ancestors().find(|folder| markers.iter().any(|marker| lookup.exists(&folder.join(marker))))
}

/// The deepest folder above `file` that exists. Those below it give nothing, however many they are.
pub fn existing_parent<'a>(lookup: Lookup<'_>, file: &'a Path) -> &'a Path {
    let parent = file.parent().unwrap_or(file);
    if lookup.is_folder(parent) {
        return parent;
    }
    let folders: Vec<&Path> = parent.ancestors().collect();
    let missing = folders.partition_point(|folder| !lookup.is_folder(folder));
    folders[missing.min(folders.len() - 1)]
}
