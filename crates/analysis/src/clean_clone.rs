//! The worktree as a teammate's new clone has it: nothing outside the root, and nothing that only git ignores.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, RwLock};

use foldhash::HashMap;
use gix_index::hash::Kind as HashKind;
use instructd_loader::ignores::{GIT_FILES, Ignores};
use instructd_loader::{Environment, git};
use instructd_vfs::{Entry, Fault, FileSystem, Kind, Obstacle, Stamp, View};

pub struct CleanClone {
    base: Arc<dyn FileSystem>,
    root: PathBuf,
    /// For each folder, the rules for its entries. `None` if the folder is itself ignored.
    rules: RwLock<HashMap<OsString, Option<Ignores>>>,
    tracked: OnceLock<BTreeSet<PathBuf>>,
}

impl CleanClone {
    /// `root` is a real path.
    pub fn of(base: Arc<dyn FileSystem>, env: &Environment<'_>, root: &Path) -> Self {
        let view = View::of(base.clone());
        let rules = Ignores::above(&view, env, root, root, GIT_FILES).enter(&view, root, GIT_FILES);
        let rules = RwLock::new(HashMap::from_iter([(root.into(), Some(rules))]));
        Self { base, root: root.to_owned(), rules, tracked: OnceLock::new() }
    }

    /// Whether git ignores the file or folder at this real path, and has nothing of it in its index.
    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        let Ok(relative) = path.strip_prefix(&self.root) else { return false };
        let Some(folder) = path.parent().filter(|_| path != self.root) else { return false };
        let is_tracked = || {
            let mut from_here = self.tracked().range(relative.to_owned()..);
            from_here.next().is_some_and(|first| first.starts_with(relative))
        };
        self.rules_in(folder).is_none_or(|rules| rules.name(path, is_folder)) && !is_tracked()
    }

    fn lacks(&self, path: &Path, kind: Kind) -> bool {
        if !path.starts_with(&self.root) {
            return !self.root.starts_with(path);
        }
        if path.file_name().is_some_and(|name| name == ".git") {
            // Further down, git records a submodule's file, and never a folder.
            return kind == Kind::Folder && path.parent() != Some(&self.root);
        }
        self.is_ignored(path, kind == Kind::Folder)
    }

    fn rules_in(&self, folder: &Path) -> Option<Ignores> {
        if let Some(known) = self.rules.read().expect("no reader panics").get(folder.as_os_str()) {
            return known.clone();
        }
        let outer = self.rules_in(folder.parent()?).filter(|outer| !outer.name(folder, true));
        let rules = outer.map(|outer| outer.enter(&View::of(self.base.clone()), folder, GIT_FILES));
        self.rules.write().expect("no writer panics").insert(folder.into(), rules.clone());
        rules
    }

    /// Empty if the index cannot be read: then each ignored file counts as untracked.
    fn tracked(&self) -> &BTreeSet<PathBuf> {
        self.tracked.get_or_init(|| {
            let view = View::of(self.base.clone());
            let git_dir = git::linked_git_dir((&view).into(), &self.root).unwrap_or(self.root.join(".git"));
            let Ok(file) = view.read(&git_dir.join("index")) else { return BTreeSet::new() };
            let options = gix_index::decode::Options {
                thread_limit: Some(1),
                alloc_limit_bytes: Some(instructd_proto::limits::ANSWER_BYTES),
                ..Default::default()
            };
            let decode = |hash: HashKind| {
                gix_index::State::from_bytes(&file.bytes, std::time::UNIX_EPOCH.into(), hash, options).ok()
            };
            let Some((index, _)) = [HashKind::Sha1, HashKind::Sha256].into_iter().find_map(decode) else {
                return BTreeSet::new();
            };
            index.entries().iter().map(|entry| OsStr::from_bytes(entry.path(&index)).into()).collect()
        })
    }
}

impl FileSystem for CleanClone {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        let (entry, stamp) = self.base.probe(path);
        let kind = match entry {
            Entry::Missing => return (entry, stamp),
            Entry::Is(kind) => kind,
            Entry::Link(_) | Entry::Failed(_) => Kind::Link,
        };
        if self.lacks(path, kind) { (Entry::Missing, None) } else { (entry, stamp) }
    }

    /// A view reads only what a probe has shown it.
    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        self.base.read(path, room)
    }

    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
        let mut entries = self.base.list(path)?;
        entries.retain(|(name, kind)| !self.lacks(&path.join(name), *kind));
        Ok(entries)
    }

    fn is_local(&self, path: &Path) -> bool {
        self.base.is_local(path)
    }

    fn obstacle(&self, path: &Path, renamed_from: Option<&Path>) -> Option<Obstacle> {
        self.base.obstacle(path, renamed_from)
    }
}
