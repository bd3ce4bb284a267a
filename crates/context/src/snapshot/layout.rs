//! The folders of a snapshot that have instructions.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use instructd_vfs::FileSystem;

use super::Snapshot;
use super::scan::Tree;
use super::twins::Twins;
use crate::globs::RuleScope;
use crate::worktree::inventory::Folder;

#[derive(Default)]
pub(super) struct Layout {
    tree: Tree,
    folders: Vec<Folder>,
    pub ways: BTreeMap<PathBuf, WayDown>,
    pub twins: OnceLock<Twins>,
    pub scopes: OnceLock<Vec<Arc<RuleScope>>>,
}

/// The instruction files from the root down to a folder.
#[derive(Clone, Default)]
pub(super) struct WayDown {
    /// With `/` between folders.
    pub names: Vec<&'static str>,
    pub bytes: u64,
}

impl Snapshot {
    /// With the folders of `tree`, as far as their files exist here.
    #[must_use]
    pub fn laid_out(&self, tree: Tree) -> Self {
        let folders = self.in_parallel(&Vec::from_iter(&tree.marked), |(path, marks)| {
            let view = self.view();
            let is_there = |mark: &Path| view.exists(mark) || view.link_target(mark).is_some();
            let marks = Vec::from_iter(marks.iter().filter(|mark| is_there(&path.join(mark))).cloned());
            Some(Folder::of(&view, &self.root, path, &marks))
                .filter(|it| !it.is_empty() || it.path == self.root || it.path == self.cwd)
        });
        let (folders, view) = (Vec::from_iter(folders.into_iter().flatten()), self.view());
        let size = |path: &Path| {
            view.real_path(path).and_then(|real| self.files.stamp(&real)).map_or(0, |stamp| stamp.size)
        };
        let mut ways: BTreeMap<PathBuf, WayDown> = BTreeMap::new();
        for folder in &folders {
            let mut way =
                folder.path.ancestors().find_map(|above| ways.get(above)).cloned().unwrap_or_default();
            let misnamed = folder.misnamed.iter().map(|file| (&file.path, file.name));
            for (path, name) in folder.files.iter().map(|(path, name)| (path, *name)).chain(misnamed) {
                way.names.push(name.spec.name);
                way.bytes += size(path);
            }
            way.names.push("/");
            ways.insert(folder.path.clone(), way);
        }
        let layout = Arc::new(Layout { tree, folders, ways, ..Layout::default() });
        Self { layout, in_a_clone: Arc::default(), ..self.clone() }
    }

    /// Laid out again after edits at these paths, without another walk.
    #[must_use]
    pub fn laid_out_with<'p>(&self, edited: impl IntoIterator<Item = &'p Path>) -> Self {
        let (mut tree, view) = (self.tree().clone(), self.view());
        let known: foldhash::HashSet<&Path> = self.tree().notable.iter().map(PathBuf::as_path).collect();
        edited
            .into_iter()
            .filter(|it| !known.contains(self.relative(it)))
            .for_each(|file| tree.add(&self.root, file));
        tree.notable.retain(|file| !known.contains(&**file) || view.exists(&self.root.join(file)));
        self.laid_out(tree)
    }

    pub fn tree(&self) -> &Tree {
        &self.layout.tree
    }

    /// Those with instructions, the root and the start. Each comes after those above it.
    pub fn folders(&self) -> &[Folder] {
        &self.layout.folders
    }

    /// The names of the files on the way to `folder`. Folders that are alike in this fare alike.
    pub fn kind_of(&self, folder: &Path) -> &[&'static str] {
        self.layout.ways.get(folder).map_or(&[], |way| &way.names)
    }
}
