//! A checkpoint beside a later state of the worktree. Diff and rewind both start here, so they agree.

mod left_alone;

use std::collections::HashSet;
use std::os::fd::OwnedFd;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::Kind;
use instructd_proto::wire::history::{PathSkipReason, SkippedPath};

use crate::listing::{Baseline, File, Id, LeftOut, LinkedText, Node, Snapshot, blind_spot};
use crate::selection::Selection;
use crate::side::Side;
use crate::store::Objects;
use crate::version::Version;
use crate::{History, disk};

pub struct Comparison<'a> {
    pub history: &'a History<'a>,
    pub then: &'a Snapshot,
    pub now: &'a Snapshot,
    pub selection: Selection<'a>,
    /// When the checkpoint was asked for.
    moment: i64,
    late_folders: Vec<&'a BStr>,
    /// The open root, if `now` is the worktree.
    worktree: Option<&'a OwnedFd>,
}

/// What a checkpoint is compared with.
pub enum Later<'a> {
    Worktree(&'a OwnedFd, &'a Snapshot),
    Checkpoint(&'a Baseline),
}

/// The text behind a link, which differs from the checkpoint's.
pub struct LinkedChange<'a> {
    /// Through the link.
    pub path: BString,
    pub then: &'a LinkedText,
    pub now: &'a File,
}

impl<'a> Comparison<'a> {
    pub fn new(
        history: &'a History<'a>,
        objects: &Objects,
        baseline: &'a Baseline,
        later: Later<'a>,
        mut selection: Selection<'a>,
    ) -> Self {
        let (now, worktree, also_late) = match later {
            Later::Worktree(root, snapshot) => (snapshot, Some(root), &[][..]),
            Later::Checkpoint(later) => (&later.snapshot, None, &later.late_folders[..]),
        };
        let then = &baseline.snapshot;
        if let Some(instructions) = &mut selection.instructions {
            for (snapshot, root) in [(then, None), (now, worktree)] {
                let read = |path: &BStr| match root {
                    Some(root) => Some(Version::on_disk(root, path).ok()??.bytes),
                    None => objects.blob(snapshot.get(path)?.as_file()?.id).ok(),
                };
                instructions.extend(Side::of(snapshot).instructions(history, &read));
                let linked =
                    linked_texts(snapshot).flat_map(|(link, text)| [Some(link), inside(history, text)]);
                instructions.extend(linked.flatten().map(Into::into));
            }
        }
        let late_folders = baseline.late_folders.iter().chain(also_late).map(|path| path.as_bstr()).collect();
        Self { history, then, now, selection, moment: baseline.moment, late_folders, worktree }
    }

    /// Why the checkpoint says nothing about `path`, if so.
    pub fn unknown_then(&self, path: &BStr) -> Option<LeftOut> {
        self.blind_spot(self.then, path)
    }

    /// Why the present state of `path` is not held, if so.
    pub fn unknown_now(&self, path: &BStr) -> Option<LeftOut> {
        self.blind_spot(self.now, path)
    }

    fn blind_spot(&self, snapshot: &Snapshot, path: &BStr) -> Option<LeftOut> {
        // Most paths are settled without asking what an instruction file is.
        blind_spot(snapshot, path, false)
            .and_then(|_| blind_spot(snapshot, path, self.history.is_instruction(path)))
    }

    pub fn skipped(&self, path: &BStr, reason: PathSkipReason, message: impl Into<String>) -> SkippedPath {
        SkippedPath { path: self.history.absolute(path), reason, message: message.into() }
    }

    /// The changed texts behind links, and those that cannot be compared. A text that the checkpoint also
    /// holds under its own path is neither.
    pub fn linked_changes(&self) -> (Vec<LinkedChange<'a>>, Vec<SkippedPath>) {
        let (mut changes, mut skipped) = (Vec::new(), self.unheld_linked_texts());
        let mut seen = HashSet::new();
        for (link, then) in linked_texts(self.then) {
            let path = disk::join(link, &then.below);
            let is_late = self.unknown_then(path.as_ref()) == Some(LeftOut::Late);
            if is_late || self.holds_itself(self.then, then) || !self.selects_text(link, then) {
                continue;
            }
            let present = self.now.get(link).and_then(|now| now.linked_text(&then.below));
            match present.filter(|now| now.real_path == then.real_path) {
                Some(now) if now.file.same_as(&then.file) || !seen.insert(&then.real_path) => {}
                Some(now) => changes.push(LinkedChange { path, then, now: &now.file }),
                None if inside(self.history, then).is_none() && !self.history.settings.trusted => {
                    skipped.push(self.untrusted(path.as_ref()));
                }
                None if self.is_unchanged_on_disk(then) => {}
                None => {
                    let real = disk::as_path(&then.real_path).display();
                    let message =
                        format!("the link no longer leads to {real}, so that text is left as it is");
                    skipped.push(self.skipped(path.as_ref(), PathSkipReason::LinkMoved, message));
                }
            }
        }
        (changes, skipped)
    }

    /// The texts that have come to lie behind a link of the checkpoint. They may be other projects' too.
    fn unheld_linked_texts(&self) -> Vec<SkippedPath> {
        let is_new = |link: &BStr, text: &LinkedText| match (self.then.get(link), self.now.get(link)) {
            (Some(node @ Node::Link(then)), Some(Node::Link(now))) => {
                then.target == now.target && node.linked_text(&text.below).is_none()
            }
            _ => false,
        };
        let message = "the checkpoint does not hold this text behind a link, so it is left as it is";
        linked_texts(self.now)
            .filter(|(link, text)| {
                is_new(link, text) && self.selects_text(link, text) && !self.holds_itself(self.now, text)
            })
            .map(|(link, text)| disk::join(link, &text.below))
            .map(|path| self.skipped(path.as_ref(), PathSkipReason::BehindLink, message))
            .collect()
    }

    fn selects_text(&self, link: &BStr, text: &LinkedText) -> bool {
        self.selection.selects(disk::join(link, &text.below).as_ref())
    }

    fn is_unchanged_on_disk(&self, text: &LinkedText) -> bool {
        let is_same = |(bytes, stat): (Vec<u8>, _)| {
            Id::of(Kind::Blob, &bytes).is_ok_and(|id| File { id, stat }.same_as(&text.file))
        };
        self.worktree.is_some() && disk::read_file(rustix::fs::CWD, &text.real_path).is_ok_and(is_same)
    }

    /// Whether `snapshot` has the text under its own path too.
    fn holds_itself(&self, snapshot: &Snapshot, text: &LinkedText) -> bool {
        inside(self.history, text).and_then(|path| snapshot.get(path)).and_then(Node::as_file).is_some()
    }

    pub fn untrusted(&self, path: &BStr) -> SkippedPath {
        self.skipped(path, PathSkipReason::Untrusted, "the text behind this link needs `instructd trust`")
    }
}

fn linked_texts(snapshot: &Snapshot) -> impl Iterator<Item = (&BStr, &LinkedText)> {
    snapshot.iter().flat_map(|(link, node)| node.linked_texts().iter().map(move |text| (link.as_ref(), text)))
}

/// The text's own path, if it lies in the worktree.
fn inside<'t>(history: &History, text: &'t LinkedText) -> Option<&'t BStr> {
    Some(disk::as_bytes(disk::as_path(&text.real_path).strip_prefix(&history.real_root).ok()?).into())
}
