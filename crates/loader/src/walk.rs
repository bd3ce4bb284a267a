//! The walks up and down the folders that agents share.

use std::path::Path;

use crate::lookup::Lookup;

/// The folders from `top` down to `bottom`, both included. None if `bottom` is not inside `top`.
pub fn down<'a>(top: &Path, bottom: &'a Path) -> Vec<&'a Path> {
    let count = bottom.strip_prefix(top).map_or(0, |below| below.iter().count() + 1);
    let mut folders: Vec<&Path> = bottom.ancestors().take(count).collect();
    folders.reverse();
    folders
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
