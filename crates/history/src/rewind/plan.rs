//! Decides what a rewind will do. Nothing here touches the file system.

use std::collections::{HashMap, HashSet};

use gix::bstr::{BStr, BString};
use instructd_proto::wire::history::{PathSkipReason, SkippedPath};

use crate::comparison::Comparison;
use crate::disk::{self, Inode};
use crate::listing::{File, LinkedText, Node, Snapshot, blind_spot};

pub struct Step<'a> {
    pub path: BString,
    pub action: Action<'a>,
}

/// Each `over` is what the undo checkpoint holds at the path, and so the only thing that may be lost there.
pub enum Action<'a> {
    WriteBehindLink {
        text: &'a LinkedText,
        over: &'a File,
    },
    Remove {
        over: &'a Node,
    },
    RemoveFolder,
    MakeFolder {
        permissions: u32,
    },
    Write {
        file: &'a File,
        over: Option<&'a Node>,
    },
    Symlink {
        target: &'a [u8],
        over: Option<&'a Node>,
    },
    /// Makes the path another name of the file at `to`, which by then is `current`.
    HardLink {
        to: &'a BStr,
        current: &'a File,
        file: &'a File,
        over: Option<&'a Node>,
    },
    /// Keeps the inode, and with it the file's other names.
    WriteInPlace {
        file: &'a File,
        over: &'a File,
    },
    SetFolderPermissions {
        permissions: u32,
    },
}

pub struct Plan<'a> {
    /// In the order in which they must run.
    pub steps: Vec<Step<'a>>,
    pub skipped: Vec<SkippedPath>,
    /// Whether the steps bring back all that was asked for.
    pub is_complete: bool,
}

struct Planner<'c, 'a> {
    comparison: &'c Comparison<'a>,
    plan: Plan<'a>,
    removed: HashSet<&'a BStr>,
}

/// Plans the way from `now` to `then`. If this rewind was begun before, `first_undo` is the state at that
/// time: what was ignored there stays, though the ignore rules may be rewound already.
pub fn plan<'a>(comparison: &Comparison<'a>, first_undo: Option<&Snapshot>) -> Plan<'a> {
    let gaps = comparison.gaps();
    let is_complete = gaps.values().all(|gap| !gap.falls_short);
    let plan =
        Plan { steps: Vec::new(), skipped: gaps.into_values().map(|gap| gap.skipped).collect(), is_complete };
    let mut planner = Planner { comparison, plan, removed: HashSet::new() };
    planner.linked_texts();
    planner.removals(first_undo);
    planner.restorations();
    planner.plan
}

impl<'a> Planner<'_, 'a> {
    fn push(&mut self, path: &BStr, action: Action<'a>) {
        self.plan.steps.push(Step { path: path.into(), action });
    }

    fn skip(&mut self, path: &BStr, reason: PathSkipReason, message: impl Into<String>) {
        self.fall_short(self.comparison.skipped(path, reason, message));
    }

    fn fall_short(&mut self, skipped: SkippedPath) {
        self.plan.is_complete = false;
        self.plan.skipped.push(skipped);
    }

    /// What will be at `path` once the removals are done.
    fn remaining(&self, path: &BStr) -> Option<&'a Node> {
        self.comparison.now.get(path).filter(|_| !self.removed.contains(path))
    }

    fn linked_texts(&mut self) {
        let (changes, skipped) = self.comparison.linked_changes();
        skipped.into_iter().for_each(|skipped| self.fall_short(skipped));
        for change in changes {
            if self.comparison.history.settings.trusted {
                self.push(
                    change.path.as_ref(),
                    Action::WriteBehindLink { text: change.then, over: change.now },
                );
            } else {
                self.fall_short(self.comparison.untrusted(change.path.as_ref()));
            }
        }
    }

    /// Removes, deepest first, what the checkpoint knows was not there, or was there as the other of file
    /// and folder.
    fn removals(&mut self, first_undo: Option<&Snapshot>) {
        let comparison = self.comparison;
        let (mut occupied, mut emptied) = (HashSet::new(), HashSet::new());
        for (path, node) in comparison.now.iter().rev() {
            let path: &BStr = path.as_ref();
            let then = comparison.then.get(path);
            let surplus = node.left_out().is_none()
                && then.is_none_or(|then| {
                    then.left_out().is_none() && then.as_folder().is_some() != node.as_folder().is_some()
                });
            let known_new = || comparison.selection.selects(path) && comparison.unknown_then(path).is_none();
            let mut goes = surplus
                && match node.as_folder() {
                    Some(folder) => {
                        !occupied.contains(path)
                            && (emptied.contains(path) || (!folder.searched_only && known_new()))
                    }
                    None => known_new(),
                };
            if goes
                && then.is_none()
                && !emptied.contains(path)
                && let Some(why) =
                    first_undo.and_then(|s| blind_spot(s, path, comparison.history.is_instruction(path)))
            {
                let (reason, state) = why.describe();
                let message = format!("it was {state} when this rewind was first begun");
                self.plan.skipped.push(comparison.skipped(path, reason, message));
                goes = false;
            }

            let parent = disk::ancestors(path).next();
            if goes {
                emptied.extend(parent);
                self.removed.insert(path);
                let is_folder = node.as_folder().is_some();
                self.push(path, if is_folder { Action::RemoveFolder } else { Action::Remove { over: node } });
            } else {
                occupied.extend(parent);
            }
        }
    }

    /// The paths of the checkpoint that are to be put back, with the folders that they need.
    fn wanted(&self) -> Vec<(&'a BStr, &'a Node)> {
        let comparison = self.comparison;
        let held = comparison.then.iter().filter(|(_, node)| node.left_out().is_none());
        let mut held: Vec<(&BStr, _)> = held.map(|(path, node)| (path.as_ref(), node)).collect();
        let selection = &comparison.selection;
        if selection.is_narrowed() {
            let selected = held.iter().filter(|(path, node)| match node {
                Node::Folder(_) => selection.selects_folder(path),
                _ => selection.selects(path),
            });
            let needed: HashSet<_> =
                selected.flat_map(|(path, _)| disk::ancestors(path).chain([*path])).collect();
            held.retain(|(path, _)| needed.contains(path));
        }
        held
    }

    fn restorations(&mut self) {
        let mut blocked = HashSet::new();
        let mut files = Vec::new();
        let mut permissions = Vec::new();
        for (path, node) in self.wanted() {
            if let Some(folder) = disk::ancestors(path).find(|folder| blocked.contains(folder)) {
                let over = self.remaining(folder);
                if node.as_folder().is_none() && over.is_some_and(|over| over.left_out().is_none()) {
                    let what = if matches!(over, Some(Node::Link(_))) { "a symlink" } else { "a file" };
                    self.skip(path, PathSkipReason::Blocked, format!("the folder {folder} is now {what}"));
                }
                continue;
            }
            match (node, self.remaining(path)) {
                (Node::Folder(then), Some(Node::Folder(now))) => {
                    if then.permissions != now.permissions
                        && !then.searched_only
                        && self.comparison.selection.selects_folder(path)
                    {
                        permissions.push((path, then.permissions));
                    }
                }
                (Node::Folder(then), None) => {
                    self.push(path, Action::MakeFolder { permissions: then.permissions });
                    permissions.push((path, then.permissions));
                }
                (Node::Folder(_), Some(_)) => _ = blocked.insert(path),
                // It is one of the comparison's gaps.
                (_, Some(now)) if now.left_out().is_some() => {}
                (_, Some(Node::Folder(_))) => {
                    self.skip(
                        path,
                        PathSkipReason::Blocked,
                        "it is now a folder, with files in it that must stay",
                    );
                }
                (Node::Link(then), Some(Node::Link(now))) if then.target == now.target => {}
                (Node::Link(then), over) => self.push(path, Action::Symlink { target: &then.target, over }),
                (Node::File(file), _) => files.push((path, file)),
                (Node::LeftOut(_), _) => {}
            }
        }
        self.files(&files);
        for (path, permissions) in permissions.into_iter().rev() {
            self.push(path, Action::SetFolderPermissions { permissions });
        }
    }

    /// Restores bytes and modes, and which paths are names of one file.
    fn files(&mut self, files: &[(&'a BStr, &'a File)]) {
        // For each file of the checkpoint, one name whose present inode can stay. The inode that the
        // checkpoint saw has the first claim; any other must be right already, and can serve only one file.
        let key = |file: &File| (file.stat.inode, file.id, file.stat.mode);
        let mut keepers = HashMap::new();
        let mut claimed = HashSet::<Inode>::new();
        for originals in [true, false] {
            for &(path, then) in files {
                let Some(now) = self.remaining(path).and_then(Node::as_file) else { continue };
                let fits = match originals {
                    true => now.stat.inode == then.stat.inode && (now.stat.names > 1 || now.id == then.id),
                    false => now.same_as(then),
                };
                if fits && !keepers.contains_key(&key(then)) && claimed.insert(now.stat.inode) {
                    keepers.insert(key(then), (path, now));
                }
            }
        }

        // Writes in place come last, when no path that is to have other bytes still shares the inode.
        let (mut links, mut in_place) = (Vec::new(), Vec::new());
        let mut written = HashMap::new();
        for &(path, file) in files {
            let over = self.remaining(path);
            match (keepers.get(&key(file)), over.and_then(Node::as_file)) {
                (Some((_, kept)), Some(now)) if now.stat.inode == kept.stat.inode => {
                    if !now.same_as(file) {
                        in_place.push((path, Action::WriteInPlace { file, over: now }));
                    }
                }
                (Some(&(to, current)), _) => links.push((path, Action::HardLink { to, current, file, over })),
                (None, _) => match *written.entry(key(file)).or_insert(path) {
                    first if first == path => self.push(path, Action::Write { file, over }),
                    to => links.push((path, Action::HardLink { to, current: file, file, over })),
                },
            }
        }
        for (path, action) in links.into_iter().chain(in_place) {
            self.push(path, action);
        }
    }
}
