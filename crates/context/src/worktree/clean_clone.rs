//! The worktree as a teammate's new clone has it: nothing outside the root, and nothing that only git ignores.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use instructd_loader::Environment;
use instructd_loader::git::{self, Unreadable};
use instructd_loader::ignores::{GIT_FILE, GIT_FILES, Ignores};
use instructd_vfs::{ByPath, Entry, Fault, FileSystem, Kind, Obstacle, Overlay, Stamp, View};

use super::git_index::Tracked;

pub struct CleanClone {
    base: Arc<dyn FileSystem>,
    root: PathBuf,
    pub tracked: Arc<Tracked>,
    all_rules: Rules,
    shared_rules: Rules,
    /// Whether it is what `git clone` gives on any machine. See `like_a_real_clone`.
    is_like_a_real_clone: bool,
    hollow: ByPath<bool>,
    unreadable: Mutex<BTreeSet<Unreadable>>,
}

struct Rules {
    /// Those that the root inherits.
    above: Ignores,
    /// Whether only the ignore files count that every clone has.
    are_shared: bool,
    /// For each folder, the rules for its entries. `None` if the folder is itself ignored.
    by_folder: ByPath<Option<Ignores>>,
}

impl CleanClone {
    /// `root` is a real path, and `tracked` is its index.
    pub fn of(base: Arc<dyn FileSystem>, env: &Environment<'_>, root: &Path, tracked: Arc<Tracked>) -> Self {
        let view = View::of(base.clone());
        let rules = |above, are_shared| Rules { above, are_shared, by_folder: ByPath::default() };
        Self {
            root: root.to_owned(),
            tracked,
            all_rules: rules(Ignores::above(&view, env, root, root, GIT_FILES), false),
            shared_rules: rules(Ignores::shared_above(&view, env, root), true),
            is_like_a_real_clone: false,
            hollow: ByPath::default(),
            unreadable: Mutex::default(),
            base,
        }
    }

    /// Also lacks other repositories, folders without a file, and the local files that nobody has told git to
    /// ignore. Shows each committed symlink as one, even where git has checked it out as text.
    pub fn like_a_real_clone(self) -> Self {
        Self { is_like_a_real_clone: true, ..self }
    }

    /// Whether a file or folder at this real path would be part of the clone, outside its `.git`.
    pub fn admits(&self, path: &Path, is_folder: bool) -> bool {
        self.admits_by(&self.all_rules, path, is_folder)
    }

    /// Whether a file at this real path would be, for a teammate who has no ignore rules of their own.
    pub fn may_share(&self, path: &Path) -> bool {
        self.admits_by(&self.shared_rules, path, false)
    }

    fn admits_by(&self, rules: &Rules, path: &Path, is_folder: bool) -> bool {
        let mut steps = path.ancestors().take_while(|step| *step != self.root);
        let kind = |step: &Path| if is_folder || step != path { Kind::Folder } else { Kind::File };
        path.starts_with(&self.root)
            && steps.all(|step| !step.ends_with(".git") && !self.lacks(rules, step, kind(step)))
    }

    /// Why it is unknown which files git ignores or tracks anywhere in the worktree.
    pub fn unreadable_at_the_top(&self) -> Option<Unreadable> {
        let rules = self.rules_in(&self.all_rules, &self.root);
        rules.and_then(|it| it.unreadable().cloned()).or_else(|| self.tracked.index().as_ref().err().cloned())
    }

    /// The folders and ignore files that could not be read so far.
    pub fn unreadable(&self) -> BTreeSet<Unreadable> {
        self.unreadable.lock().expect("nothing panics with the lock").clone()
    }

    pub fn note(&self, unreadable: impl IntoIterator<Item = Unreadable>) {
        self.unreadable.lock().expect("nothing panics with the lock").extend(unreadable);
    }

    pub fn is_in_another_repository(&self, path: &Path) -> bool {
        path.ancestors().take_while(|step| *step != self.root).any(|step| self.is_another_repository(step))
    }

    fn is_another_repository(&self, folder: &Path) -> bool {
        let dot_git = folder.join(".git");
        folder != self.root
            && !matches!(self.base.probe(&dot_git).0, Entry::Missing | Entry::Failed(_))
            && !git::is_stray((&View::of(self.base.clone())).into(), &dot_git)
    }

    /// Whether git ignores the file or folder at this real path, and has nothing of it in its index.
    pub fn is_ignored(&self, path: &Path, is_folder: bool) -> bool {
        self.is_ignored_by(&self.all_rules, path, is_folder)
    }

    fn is_ignored_by(&self, rules: &Rules, path: &Path, is_folder: bool) -> bool {
        let Some(folder) = path.parent().filter(|folder| folder.starts_with(&self.root)) else {
            return false;
        };
        self.rules_in(rules, folder).is_none_or(|rules| rules.name(path, is_folder))
            && !self.tracked.has(path)
    }

    fn lacks(&self, rules: &Rules, path: &Path, kind: Kind) -> bool {
        if !path.starts_with(&self.root) {
            return !self.root.starts_with(path);
        }
        if path.file_name().is_some_and(|name| name == ".git") {
            // Further down, git records a submodule's file, and never a folder.
            return kind == Kind::Folder && path.parent() != Some(&self.root);
        }
        let is_private = || match kind {
            Kind::Folder => self.is_another_repository(path),
            _ => {
                path.file_name().is_some_and(|it| it.to_string_lossy().contains(".local."))
                    && !self.tracked.has(path)
            }
        };
        self.is_ignored_by(rules, path, kind == Kind::Folder) || self.is_like_a_real_clone && is_private()
    }

    /// Whether the clone has what the base has at `path`.
    fn shows(&self, path: &Path, kind: Kind) -> bool {
        let may_be_hollow = self.is_like_a_real_clone
            && kind == Kind::Folder
            && !self.root.starts_with(path)
            && !path.ends_with(".git");
        !(self.lacks(&self.all_rules, path, kind) || may_be_hollow && self.is_hollow(path))
    }

    /// Whether the clone has no file in `folder`, at any depth.
    fn is_hollow(&self, folder: &Path) -> bool {
        self.hollow.get(folder, || {
            self.base.list(folder).is_ok_and(|mut entries| {
                // Any file settles it, without another listing.
                entries.sort_by_key(|(_, kind)| *kind == Kind::Folder);
                !entries.iter().any(|(name, kind)| self.shows(&folder.join(name), *kind))
            })
        })
    }

    fn rules_in(&self, rules: &Rules, folder: &Path) -> Option<Ignores> {
        rules.by_folder.get(folder, || {
            let outer = if folder == self.root {
                rules.above.clone()
            } else {
                self.rules_in(rules, folder.parent()?).filter(|outer| !outer.name(folder, true))?
            };
            // Some tools put a `.gitignore` that ignores itself into their folders.
            if rules.are_shared && self.is_ignored(&folder.join(GIT_FILE), false) {
                return Some(outer);
            }
            let inner = outer.enter(&View::of(self.base.clone()), folder, GIT_FILES);
            self.note(inner.unreadable().cloned());
            Some(inner)
        })
    }

    /// The target of a committed symlink that the base has as a plain file.
    fn link_as_text(&self, path: &Path) -> Option<&PathBuf> {
        self.is_like_a_real_clone.then(|| self.tracked.links_as_text().get(path))?
    }
}

/// Gives the root the `.git` of a new repository, whatever it has now.
pub fn with_new_git_folder(files: &mut Overlay, root: &Path) {
    let dot_git = root.join(".git");
    files.remove(&dot_git);
    for name in ["HEAD", "objects/none", "refs/none", git::ALL_COMMITTED] {
        files.write(&dot_git.join(name), "");
    }
}

/// Whether there is a folder at this real path, with no file at any depth.
pub fn is_hollow(files: &dyn FileSystem, folder: &Path) -> bool {
    let holds_none = |entries: Vec<(OsString, Kind)>| {
        entries.iter().all(|(_, kind)| *kind == Kind::Folder)
            && entries.iter().all(|(name, _)| is_hollow(files, &folder.join(name)))
    };
    files.probe(folder).0 == Entry::Is(Kind::Folder) && files.list(folder).is_ok_and(holds_none)
}

impl FileSystem for CleanClone {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        let (mut entry, stamp) = self.base.probe(path);
        if let Some(target) = self.link_as_text(path) {
            entry = Entry::Link(target.as_path().into());
        }
        let kind = match entry {
            Entry::Missing => return (entry, stamp),
            Entry::Is(kind) => kind,
            Entry::Link(_) | Entry::Failed(_) => Kind::Link,
        };
        if !self.shows(path, kind) {
            return (Entry::Missing, None);
        }
        if let (Entry::Failed(errno), Some(folder)) = (&entry, path.parent()) {
            self.note([Unreadable::new(folder, errno)]);
        }
        (entry, stamp)
    }

    /// A view reads only what a probe has shown it.
    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        self.base.read(path, room)
    }

    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
        let mut entries =
            self.base.list(path).inspect_err(|fault| self.note([Unreadable::new(path, fault)]))?;
        entries.retain_mut(|(name, kind)| {
            let path = path.join(name);
            if self.link_as_text(&path).is_some() {
                *kind = Kind::Link;
            }
            self.shows(&path, *kind)
        });
        Ok(entries)
    }

    fn is_local(&self, path: &Path) -> bool {
        self.base.is_local(path)
    }

    fn obstacle(&self, path: &Path, renamed_from: Option<&Path>) -> Option<Obstacle> {
        self.base.obstacle(path, renamed_from)
    }
}
