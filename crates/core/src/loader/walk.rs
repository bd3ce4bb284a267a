//! The walks that agents share: up and down the folders, and through a folder of rules.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_proto::wire::{Reason, Skipped, limits};

use super::{Loader, Reach};
use crate::view::{Fault, Kind, View};

/// The folders from `top` down to `bottom`, both included. None if `bottom` is not inside `top`.
pub fn down<'a>(top: &Path, bottom: &'a Path) -> Vec<&'a Path> {
    let count = bottom.strip_prefix(top).map_or(0, |below| below.iter().count() + 1);
    let mut folders: Vec<&Path> = bottom.ancestors().take(count).collect();
    folders.reverse();
    folders
}

/// The nearest folder at or above `start` that holds one of `markers`.
pub fn nearest<'a>(view: &View, start: &'a Path, markers: &[impl AsRef<Path>]) -> Option<&'a Path> {
    start.ancestors().find(|folder| markers.iter().any(|marker| view.exists(&folder.join(marker))))
}

/// The deepest folder above `file` that exists. Those below it give nothing, however many they are.
pub fn existing_parent<'a>(view: &View, file: &'a Path) -> &'a Path {
    let parent = file.parent().unwrap_or(file);
    if view.is_folder(parent) {
        return parent;
    }
    let folders: Vec<&Path> = parent.ancestors().collect();
    let missing = folders.partition_point(|folder| !view.is_folder(folder));
    folders[missing.min(folders.len() - 1)]
}

impl Loader<'_> {
    /// All that is not a folder below `top`, depth first and by name. Linked folders are entered, each once.
    pub fn files_below(&mut self, top: &Path, reach: &Reach) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut entered = HashSet::new();
        let mut pending = vec![(top.to_owned(), Kind::Link)];
        while let Some((path, kind)) = pending.pop() {
            let found = matches!(kind, Kind::Folder | Kind::Link).then(|| self.view.find(&path));
            let real = match found {
                Some(Ok(found)) if found.kind == Kind::Folder => found.real,
                Some(Err(fault @ (Fault::Dangling | Fault::Loop))) if path == top => {
                    self.skip(Skipped::new(top, Reason::BrokenLink, fault.to_string()));
                    continue;
                }
                _ => {
                    files.extend((path != top).then_some(path));
                    continue;
                }
            };
            if !reach.allows(&real) {
                self.skip(Self::untrusted(&path));
            } else if entered.len() == limits::GLOB_FOLDERS {
                let message = format!("it spans more than the limit of {} folders", limits::GLOB_FOLDERS);
                self.skip(Skipped::new(top, Reason::TooBroad, message));
                break;
            } else if entered.insert(real) {
                match self.view.list(&path) {
                    Ok(listing) => {
                        pending.extend(listing.iter().rev().map(|(name, kind)| (path.join(name), *kind)))
                    }
                    Err(fault) => self.skip(Skipped::new(&path, Reason::Unreadable, fault.to_string())),
                }
            }
        }
        files
    }
}
