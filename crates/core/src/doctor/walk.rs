//! The one walk over the worktree.
//!
//! Ignore rules decide only which folders are entered. A file counts even if it is ignored: an agent
//! loads `CLAUDE.local.md`, and may read `.env`.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use ignore::{DirEntry, ParallelVisitor, ParallelVisitorBuilder, WalkBuilder, WalkState};

use super::site::Site;
use super::{Progress, inventory};
use crate::loader::ignores::Ignores;
use crate::view::View;

const FILES_PER_REPORT: usize = 4_096;
const VERSION_CONTROL: [&str; 4] = [".git", ".jj", ".hg", ".svn"];

#[derive(Default)]
pub(super) struct Tree {
    /// Each folder that may have instructions, with the names that suggest it.
    pub marked: BTreeMap<PathBuf, Vec<OsString>>,
    /// The folders that were not entered, and the symlinks, from the top.
    pub unexplored: Vec<PathBuf>,
    /// The path of each file from the top, ended by a NUL: one buffer for each thread.
    files: Vec<Vec<u8>>,
    repositories: HashSet<PathBuf>,
}

impl Tree {
    pub fn files(&self) -> impl Iterator<Item = &[u8]> {
        self.files.iter().flat_map(|buffer| buffer.split(|byte| *byte == 0)).filter(|path| !path.is_empty())
    }
}

/// Walks `top`, by the ignore rules from the root down.
pub(super) fn walk(site: &Site<'_>, top: &Path, progress: &(dyn Fn(Progress) + Sync)) -> Tree {
    let rules = site.ignores(&View::default(), if top.starts_with(&site.root) { &site.root } else { top });
    let shared = Shared { top, rules, progress, files: AtomicUsize::new(0), tree: Mutex::default() };
    WalkBuilder::new(top).standard_filters(false).build_parallel().visit(&mut &shared);

    let mut tree = shared.tree.into_inner().expect("no visitor panics with the lock");
    // A repository within the worktree is another project.
    tree.repositories.remove(top);
    tree.marked.retain(|folder, _| {
        folder.strip_prefix(top).is_ok_and(inventory::can_give_instructions)
            && !folder.ancestors().any(|step| tree.repositories.contains(step))
    });
    tree.marked.entry(top.to_owned()).or_default();
    tree
}

struct Shared<'a> {
    top: &'a Path,
    rules: Ignores,
    progress: &'a (dyn Fn(Progress) + Sync),
    files: AtomicUsize,
    tree: Mutex<Tree>,
}

struct Visitor<'a> {
    shared: &'a Shared<'a>,
    rules: Ignores,
    files: Vec<u8>,
    count: usize,
}

impl<'a> ParallelVisitorBuilder<'a> for &'a Shared<'a> {
    fn build(&mut self) -> Box<dyn ParallelVisitor + 'a> {
        Box::new(Visitor { shared: self, rules: self.rules.clone(), files: Vec::new(), count: 0 })
    }
}

impl Visitor<'_> {
    fn record(&self, change: impl FnOnce(&mut Tree)) {
        change(&mut self.shared.tree.lock().expect("no visitor panics with the lock"));
    }
}

impl ParallelVisitor for Visitor<'_> {
    fn visit(&mut self, entry: Result<DirEntry, ignore::Error>) -> WalkState {
        // What we cannot list, an agent of the same user cannot either.
        let Some(entry) = entry.ok().filter(|entry| entry.depth() > 0) else { return WalkState::Continue };
        let path = entry.path().as_os_str().as_bytes();
        let relative = &path[self.shared.top.as_os_str().len()..];
        let relative = relative.strip_prefix(b"/").unwrap_or(relative);
        let name = OsStr::from_bytes(relative.rsplit(|byte| *byte == b'/').next().unwrap_or(relative));
        let folder = || entry.path().parent().unwrap_or(self.shared.top).to_owned();
        if VERSION_CONTROL.iter().any(|known| name == *known) {
            self.record(|tree| tree.repositories.extend([folder()]));
            return WalkState::Skip;
        }
        if inventory::is_mark(name) {
            self.record(|tree| tree.marked.entry(folder()).or_default().push(name.to_owned()));
        }
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let is_closed = is_folder && self.rules.name(&View::default(), entry.path(), true);
        if is_closed || entry.path_is_symlink() {
            self.record(|tree| tree.unexplored.push(OsStr::from_bytes(relative).into()));
        }
        if !is_folder {
            self.files.extend_from_slice(relative);
            self.files.push(0);
            self.count += 1;
            if self.count.is_multiple_of(FILES_PER_REPORT) {
                let files =
                    self.shared.files.fetch_add(FILES_PER_REPORT, Ordering::Relaxed) + FILES_PER_REPORT;
                (self.shared.progress)(Progress::Walking { files });
            }
        }
        if is_closed { WalkState::Skip } else { WalkState::Continue }
    }
}

impl Drop for Visitor<'_> {
    fn drop(&mut self) {
        let files = std::mem::take(&mut self.files);
        self.record(|tree| tree.files.push(files));
    }
}
