//! A checkpoint beside the worktree as it is now. Diff and rewind both start here, so they agree.

use std::collections::{BTreeSet, HashSet};

use gix::bstr::{BStr, BString};
use instructd_proto::wire::history::{Only, PathSkipReason, SkippedPath};

use crate::listing::{File, LeftOut, LinkedText, Node, Snapshot, blind_spot};
use crate::{History, disk};

pub struct Comparison<'a> {
    pub history: &'a History<'a>,
    pub then: &'a Snapshot,
    pub now: &'a Snapshot,
    /// With `only`, the links that lead to instructions, and the files in the worktree that they lead to.
    linked: Option<HashSet<BString>>,
}

/// The text behind a link, which differs from the checkpoint's.
pub struct LinkedChange<'a> {
    /// Through the link.
    pub path: BString,
    pub then: &'a LinkedText,
    pub now: &'a File,
}

impl<'a> Comparison<'a> {
    pub fn new(history: &'a History<'a>, then: &'a Snapshot, now: &'a Snapshot, only: Option<Only>) -> Self {
        let linked = only.map(|Only::Instructions| {
            let texts = linked_texts(then).chain(linked_texts(now));
            texts
                .flat_map(|(link, text)| [Some(link), inside(history, text)])
                .flatten()
                .map(Into::into)
                .collect()
        });
        Self { history, then, now, linked }
    }

    pub fn is_narrowed(&self) -> bool {
        self.linked.is_some()
    }

    pub fn selects(&self, path: &BStr) -> bool {
        self.linked.as_ref().is_none_or(|linked| linked.contains(path) || self.history.is_instruction(path))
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

    /// The paths that one side does not hold, and so must stay as they are. What is ignored on both sides
    /// goes unsaid, and a folder stands for all that is in it.
    pub fn left_alone(&self) -> Vec<SkippedPath> {
        let unheld = |(_, node): &(&BString, &Node)| node.left_out().is_some();
        let mut paths: BTreeSet<&BStr> =
            self.then.iter().chain(self.now).filter(unheld).map(|(p, _)| p.as_ref()).collect();
        paths.extend(
            self.now.keys().map(|path| path.as_ref()).filter(|path| self.unknown_then(path).is_some()),
        );

        let holds = |snapshot: &Snapshot, path: &BStr| {
            snapshot.get(path).is_some_and(|node| match node {
                Node::Folder(folder) => !folder.searched_only,
                node => node.left_out().is_none(),
            })
        };
        let is_folder =
            |snapshot: &Snapshot, path: &BStr| snapshot.get(path).and_then(Node::as_folder).is_some();
        let mut named = HashSet::new();
        let mut skipped = Vec::new();
        for path in paths {
            let (why, words) = match (self.unknown_then(path), self.unknown_now(path)) {
                (Some(LeftOut::Ignored), _) if !holds(self.now, path) => continue,
                (None, _) if is_folder(self.then, path) && is_folder(self.now, path) => continue,
                (Some(why), _) => (why, "the checkpoint does not hold it, as it was"),
                (None, Some(why)) => (why, "no checkpoint can hold it now, as it is"),
                (None, None) => continue,
            };
            if self.selects_at_or_below(path) && !disk::ancestors(path).any(|folder| named.contains(folder)) {
                named.insert(path);
                let (reason, state) = why.describe();
                skipped.push(self.skipped(path, reason, format!("{words} {state}")));
            }
        }
        skipped
    }

    fn selects_at_or_below(&self, path: &BStr) -> bool {
        let prefix = BString::from([path, &b"/"[..]].concat());
        let mut below = self.then.range(prefix.clone()..).take_while(|(inner, _)| inner.starts_with(&prefix));
        self.selects(path) || below.any(|(inner, _)| self.selects(inner.as_ref()))
    }

    /// The changed texts behind links, and those that cannot be compared. A text that the checkpoint also
    /// holds under its own path is neither.
    pub fn linked_changes(&self) -> (Vec<LinkedChange<'a>>, Vec<SkippedPath>) {
        let (mut changes, mut skipped) = (Vec::new(), self.unheld_linked_texts());
        let mut seen = HashSet::new();
        for (link, then) in linked_texts(self.then) {
            if self.holds_itself(self.then, then) {
                continue;
            }
            let path = disk::join(link, &then.below);
            let present = self.now.get(link).and_then(|now| now.linked_text(&then.below));
            match present.filter(|now| now.real_path == then.real_path) {
                Some(now) if now.file.same_as(&then.file) || !seen.insert(&then.real_path) => {}
                Some(now) => changes.push(LinkedChange { path, then, now: &now.file }),
                None if inside(self.history, then).is_none() && !self.history.settings.trusted => {
                    skipped.push(self.untrusted(path.as_ref()));
                }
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
            .filter(|(link, text)| is_new(link, text) && !self.holds_itself(self.now, text))
            .map(|(link, text)| disk::join(link, &text.below))
            .map(|path| self.skipped(path.as_ref(), PathSkipReason::BehindLink, message))
            .collect()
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
