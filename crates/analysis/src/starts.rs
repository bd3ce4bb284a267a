//! The folders in which to ask the agents, to see what a change does.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashMap;
use instructd_agents::names;

use crate::inventory::Folder;
use crate::worktree::Worktree;

pub struct Starts<'a> {
    root: &'a Path,
    folders: BTreeMap<&'a Path, Kind>,
}

/// The names of the files from the root down to a folder, with `/` between folders, and their size.
#[derive(Clone, Default)]
struct Kind {
    names: Vec<&'static str>,
    bytes: u64,
}

impl<'a> Starts<'a> {
    /// A folder comes after those above it in `folders`.
    pub fn among(worktree: &'a Worktree<'_>, folders: &'a [Folder]) -> Self {
        let size = |path: &Path| worktree.files.stamp(path).map_or(0, |stamp| stamp.size);
        let mut kinds: BTreeMap<&Path, Kind> = BTreeMap::new();
        for folder in folders {
            let above = folder.path.ancestors().find_map(|above| kinds.get(above));
            let mut kind = above.cloned().unwrap_or_default();
            let misnamed = folder.misnamed.iter().map(|file| (&file.path, file.name));
            for (path, name) in folder.files.iter().map(|(path, name)| (path, *name)).chain(misnamed) {
                kind.names.push(name.spec.name);
                kind.bytes += size(path);
            }
            kind.names.push("/");
            kinds.insert(&folder.path, kind);
        }
        Self { root: &worktree.root, folders: kinds }
    }

    /// The root, the folders of the changed files, and those with instructions below these. If they are more
    /// than `few`, then of those with the same files on their way only the one with the most text counts.
    pub fn after<'s>(&'s self, changed: impl Iterator<Item = &'s Path>, few: usize) -> Vec<&'s Path> {
        let changed = changed.map(names::folder_of);
        let changed: BTreeSet<&Path> =
            changed.map(|it| if it.starts_with(self.root) { it } else { self.root }).collect();
        let mut starts = changed.clone();
        for top in changed.iter().filter(|it| !it.ancestors().skip(1).any(|above| changed.contains(above))) {
            let from_here = self.folders.range::<&Path, _>(*top..).map(|(folder, _)| *folder);
            starts.extend(from_here.take_while(|folder| folder.starts_with(top)));
        }
        if starts.len() > few {
            let mut largest: HashMap<(bool, &[&str]), (u64, &Path)> = HashMap::default();
            for (start, kind) in starts.iter().filter_map(|it| Some((*it, self.folders.get(it)?))) {
                let known =
                    largest.entry((changed.contains(start), &kind.names)).or_insert((kind.bytes, start));
                *known = (*known).max((kind.bytes, start));
            }
            starts = largest.into_values().map(|(_, start)| start).collect();
        }
        starts.insert(self.root);
        starts.into_iter().collect()
    }

    /// The names of the files on the way to `folder`. Folders that are alike in this fare alike.
    pub fn kind_of(&self, folder: &Path) -> &[&'static str] {
        self.folders.get(folder).map_or(&[], |kind| &kind.names)
    }
}
