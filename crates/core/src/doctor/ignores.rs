//! Which folders the ignore rules close.
//!
//! The walker's own rules would hide ignored files, and read a `.gitignore` that links to a device.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustix::fs::{FileType, lstat};

use crate::loader::git;
use crate::view::View;

#[derive(Clone)]
pub(super) struct Ignores<'a> {
    root: &'a Path,
    /// The repository's own excludes, then the user's.
    last: Vec<Gitignore>,
    by_folder: HashMap<PathBuf, Option<Gitignore>>,
}

impl<'a> Ignores<'a> {
    pub fn new(root: &'a Path) -> Self {
        let global = GitignoreBuilder::new(root).build_global().0;
        let last = read(root, &[exclude_file(root)]).into_iter().chain([global]).collect();
        Self { root, last, by_folder: HashMap::new() }
    }

    pub fn close(&mut self, folder: &Path) -> bool {
        self.name(folder, true)
    }

    /// Whether they name `file`, or a folder above it.
    pub fn cover(&mut self, file: &Path) -> bool {
        let root = self.root;
        let mut steps = file.ancestors().take_while(|step| step.starts_with(root) && *step != root);
        steps.any(|step| self.name(step, step != file))
    }

    /// The nearest rule that speaks of `path` decides.
    fn name(&mut self, path: &Path, is_folder: bool) -> bool {
        let verdict = |rules: &Gitignore| {
            Some(rules.matched(path, is_folder)).filter(|it| !it.is_none()).map(|it| it.is_ignore())
        };
        for above in path.ancestors().skip(1).take_while(|above| above.starts_with(self.root)) {
            if !self.by_folder.contains_key(above) {
                self.by_folder.insert(above.to_owned(), read(above, &[".gitignore", ".ignore"]));
            }
            if let Some(is_closed) = self.by_folder[above].as_ref().and_then(verdict) {
                return is_closed;
            }
        }
        self.last.iter().find_map(verdict).unwrap_or(false)
    }
}

/// A linked worktree shares that of its repository.
fn exclude_file(root: &Path) -> PathBuf {
    let own = git::linked_git_dir(&View::default(), root).unwrap_or_else(|| root.join(".git"));
    let shared =
        own.parent().filter(|folder| folder.ends_with("worktrees") && *folder != root).and_then(Path::parent);
    shared.unwrap_or(&own).join("info/exclude")
}

/// As in git, only a regular file counts, and a bad line leaves the others working.
fn read(folder: &Path, names: &[impl AsRef<Path>]) -> Option<Gitignore> {
    let is_regular =
        |path: &PathBuf| lstat(path).is_ok_and(|it| FileType::from_raw_mode(it.st_mode).is_file());
    let paths = names.iter().map(|name| folder.join(name)).filter(is_regular);
    let mut rules = None;
    for file in paths.filter_map(|path| View::default().read(&path).ok()) {
        let rules = rules.get_or_insert_with(|| GitignoreBuilder::new(folder));
        for line in encoding_rs::UTF_8.decode(&file.bytes).0.lines() {
            let _ = rules.add_line(None, line);
        }
    }
    rules?.build().ok()
}
