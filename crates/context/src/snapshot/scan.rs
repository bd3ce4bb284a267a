//! The one walk over the worktree.
//!
//! Ignore rules decide only which folders are entered. A file counts even if it is ignored: an agent
//! loads a user's local instructions, and may read `.env`. Of a folder that git ignores, what is in its
//! index counts all the same.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use instructd_loader::git::Unreadable;
use instructd_loader::ignores::{GIT_FILE, GIT_FILES, Ignores};
use instructd_loader::{GlobStyle, git};
use instructd_vfs::{Entry, Fate, FileSystem, Kind};
use rayon::Scope;

use super::Snapshot;
use crate::worktree::clean_clone::CleanClone;
use crate::worktree::{SkillFolder, inventory};

const FILES_PER_REPORT: usize = 4_096;
const VERSION_CONTROL: [&str; 4] = [".git", ".jj", ".hg", ".svn"];
/// It is for search tools, and so also hides what is committed.
const SEARCH_IGNORE_FILE: &str = ".ignore";
const IGNORE_FILES: [&str; 2] = [GIT_FILE, SEARCH_IGNORE_FILE];

#[derive(Clone, Copy, Debug)]
pub enum Progress {
    Walking { files: usize },
    Asking { done: usize, folders: usize },
    Advising,
}

type FolderGlob = (PathBuf, String, GlobStyle);

#[derive(Clone, Default)]
pub struct Tree {
    /// Each folder that may have instructions, with the names that suggest it.
    pub marked: BTreeMap<PathBuf, Vec<OsString>>,
    /// The folders that were not entered or only in part, and the symlinks, from the top.
    pub unexplored: Vec<PathBuf>,
    /// The folders below the top that hold a `.git`, but for those within another repository.
    pub repositories: Vec<PathBuf>,
    /// The path of each file from the top, ended by a NUL.
    pub files: Vec<u8>,
    /// Those that may be an agent's: each with a hidden name on its path, or one that speaks of skills.
    pub notable: Vec<PathBuf>,
    /// The folders and ignore files that could not be read, but for those within another repository.
    pub unreadable: Vec<Unreadable>,
    pub count: usize,
    /// For a folder and a glob, whether one of `files` matches. The copies of a tree share it.
    pub searched: Arc<Mutex<HashMap<FolderGlob, bool>>>,
    /// What git has said of each path that is gone, from the top. The copies share this too.
    pub fates: Arc<Mutex<HashMap<PathBuf, Fate>>>,
}

impl Tree {
    pub fn files(&self) -> impl Iterator<Item = &[u8]> {
        self.files.split(|byte| *byte == 0).filter(|path| !path.is_empty())
    }

    /// The files and links that have a skill's name or lie in a folder of such a name. The tree begins at `top`.
    pub fn skill_files<'t>(&'t self, top: &'t Path) -> impl Iterator<Item = PathBuf> + 't {
        let repositories: HashSet<&Path> = self.repositories.iter().map(PathBuf::as_path).collect();
        let paths =
            self.notable.iter().filter(|path| speaks_of_skills(path.as_os_str())).map(|path| top.join(path));
        paths.filter(move |path| !path.ancestors().any(|folder| repositories.contains(folder)))
    }

    /// The folders that have a folder of skills.
    pub fn skill_givers(&self, top: &Path) -> BTreeSet<PathBuf> {
        let giver = |path: PathBuf| Some(SkillFolder::around(top, &path)?.giver.to_owned());
        let mut givers: BTreeSet<_> = self.skill_files(top).filter_map(giver).collect();
        givers.retain(|it| it.strip_prefix(top).is_ok_and(inventory::can_give_instructions));
        givers
    }

    /// Adds a file that a walk from `root` has not seen.
    pub(crate) fn add(&mut self, root: &Path, file: &Path) {
        let Ok(relative) = file.strip_prefix(root) else { return };
        self.files.extend(relative.as_os_str().as_bytes().iter().chain(&[0]));
        self.notable.extend(relative.iter().any(is_notable).then(|| relative.to_owned()));
        for (folder, name) in relative.ancestors().filter_map(|step| step.parent().zip(step.file_name())) {
            if inventory::is_mark(name) && inventory::can_give_instructions(folder) {
                let marks = self.marked.entry(root.iter().chain(folder).collect()).or_default();
                marks.extend((!marks.iter().any(|mark| mark == name)).then(|| name.to_owned()));
            }
        }
    }
}

/// Walks `top`, by the ignore rules from the root down.
pub fn scan(snapshot: &Snapshot, top: &Path, progress: &(dyn Fn(Progress) + Sync)) -> Tree {
    walk(snapshot, top, progress, None)
}

/// The tree of the root, with no regard for an `.ignore` file that `clone` lacks. An earlier walk is used if it can be.
pub fn scan_for(snapshot: &Snapshot, clone: &CleanClone) -> Tree {
    let known = snapshot.tree();
    let is_personal = |file: &PathBuf| {
        file.ends_with(SEARCH_IGNORE_FILE) && clone.is_ignored(&snapshot.root.join(file), false)
    };
    if known.marked.is_empty() || known.notable.iter().any(is_personal) {
        return walk(snapshot, &snapshot.root, &|_| {}, Some(clone));
    }
    known.clone()
}

fn walk(
    snapshot: &Snapshot,
    top: &Path,
    progress: &(dyn Fn(Progress) + Sync),
    clone: Option<&CleanClone>,
) -> Tree {
    let root = if top.starts_with(&snapshot.root) { &snapshot.root } else { top };
    let rules = Ignores::above(&snapshot.view(), &snapshot.env(), root, top, &IGNORE_FILES);
    let scanner = Scanner { snapshot, top, progress, clone, tree: Mutex::default() };
    snapshot.threads.scope(|scope| scanner.visit(scope, top, rules, true, false));
    let mut tree = scanner.tree.into_inner().expect("no visit panics with the lock");
    tree.marked.entry(top.to_owned()).or_default();
    tree.repositories.sort();
    // An agent starts where the user is, whether or not that folder has instructions.
    let is_a_start = |rest: &Path| {
        inventory::can_give_instructions(rest) && !snapshot.team.is_excluded(&snapshot.cwd, true)
    };
    if snapshot.cwd.strip_prefix(top).is_ok_and(is_a_start) {
        tree.marked.entry(snapshot.cwd.clone()).or_default();
    }
    tree
}

fn is_notable(name: &OsStr) -> bool {
    name.as_bytes().starts_with(b".") || speaks_of_skills(name)
}

fn speaks_of_skills(name: &OsStr) -> bool {
    name.as_bytes().windows(5).any(|it| it.eq_ignore_ascii_case(b"skill"))
}

struct Scanner<'a> {
    snapshot: &'a Snapshot,
    top: &'a Path,
    progress: &'a (dyn Fn(Progress) + Sync),
    clone: Option<&'a CleanClone>,
    tree: Mutex<Tree>,
}

impl Scanner<'_> {
    /// `is_ours` is false within another repository, and within what the team's file excludes.
    fn visit<'s>(
        &'s self,
        scope: &Scope<'s>,
        folder: &Path,
        mut rules: Ignores,
        mut is_ours: bool,
        is_ignored: bool,
    ) {
        let (mut found, tracked) = (Tree::default(), &self.snapshot.tracked);
        is_ours &= !self.snapshot.team.is_excluded(folder, true);
        let mut entries = self.snapshot.files.list(folder).unwrap_or_else(|fault| {
            let is_gone = self.snapshot.files.probe(folder).0 == Entry::Missing;
            found.unreadable.extend((is_ours && !is_gone).then(|| Unreadable::new(folder, fault)));
            Vec::new()
        });
        for (name, _) in entries.extract_if(.., |(name, _)| VERSION_CONTROL.iter().any(|known| name == known))
        {
            if is_ours && folder != self.top {
                found.repositories.extend((name == ".git").then(|| folder.to_owned()));
                is_ours = name == ".git" && git::is_stray((&self.snapshot.view()).into(), &folder.join(name));
            }
        }
        if is_ignored {
            entries.retain(|(name, _)| tracked.has(&folder.join(name)));
        }
        if entries.iter().any(|(name, _)| IGNORE_FILES.iter().any(|known| name == known)) {
            let is_personal =
                self.clone.is_some_and(|it| it.is_ignored(&folder.join(SEARCH_IGNORE_FILE), false));
            rules = rules.enter(
                &self.snapshot.view(),
                folder,
                if is_personal { GIT_FILES } else { &IGNORE_FILES },
            );
            found.unreadable.extend(rules.unreadable().filter(|_| is_ours).cloned());
        }
        let relative = folder.strip_prefix(self.top).unwrap_or(folder).join("");
        let is_notable_folder = relative.iter().any(is_notable);
        for (name, kind) in &entries {
            if *kind != Kind::Folder {
                found.files.extend_from_slice(relative.as_os_str().as_bytes());
                found.files.extend_from_slice(name.as_bytes());
                found.files.push(0);
                found.count += 1;
                found.notable.extend((is_notable_folder || is_notable(name)).then(|| relative.join(name)));
                found.unexplored.extend((*kind == Kind::Link).then(|| relative.join(name)));
                continue;
            }
            let (inner, rules) = (folder.join(name), rules.clone());
            let named_by = rules.file_that_names(&inner, true);
            let is_hidden = named_by.is_some_and(|file| file.ends_with(SEARCH_IGNORE_FILE));
            let is_ignored = is_ignored || named_by.is_some();
            found.unexplored.extend(is_ignored.then(|| relative.join(name)));
            if !is_ignored || !is_hidden && tracked.has(&inner) {
                scope.spawn(move |scope| self.visit(scope, &inner, rules, is_ours, is_ignored));
            }
        }
        let is_mark = |(name, kind): &(OsString, Kind)| {
            inventory::is_mark(name)
                && !self.snapshot.team.is_excluded(&folder.join(name), *kind == Kind::Folder)
        };
        let marks: Vec<_> = entries.into_iter().filter(is_mark).map(|(name, _)| name).collect();
        if !marks.is_empty() && is_ours && inventory::can_give_instructions(&relative) {
            found.marked.insert(folder.to_owned(), marks);
        }
        self.record(found);
    }

    fn record(&self, found: Tree) {
        let mut tree = self.tree.lock().expect("no visit panics with the lock");
        tree.marked.extend(found.marked);
        tree.unexplored.extend(found.unexplored);
        tree.repositories.extend(found.repositories);
        tree.unreadable.extend(found.unreadable);
        tree.files.extend(found.files);
        tree.notable.extend(found.notable);
        let reports = tree.count / FILES_PER_REPORT;
        tree.count += found.count;
        if tree.count / FILES_PER_REPORT > reports {
            (self.progress)(Progress::Walking { files: tree.count });
        }
    }
}
