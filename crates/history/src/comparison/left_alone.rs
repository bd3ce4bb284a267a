//! The paths that one side of a comparison does not hold, and that a rewind therefore leaves as they are.

use std::collections::{BTreeMap, BTreeSet};

use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::Kind;
use instructd_proto::wire::history::{PathSkipReason, SkippedPath};
use rustix::fs::FileType;

use super::Comparison;
use crate::disk;
use crate::listing::{Id, Late, LeftOut, Node, Snapshot};
use crate::version::Version;

const NOT_HELD_THEN: &str = "the checkpoint does not hold it, as it was";
const CHANGED_BUT_NOT_HELD: &str = "it has changed or gone, and the checkpoint does not hold it, as it was";
const NOT_HELD_NOW: &str = "no checkpoint can hold it now, as it is";
const NOT_HELD_LATER: &str = "the checkpoint that it is compared with does not hold it, as it was";

pub struct Gap {
    pub skipped: SkippedPath,
    /// Whether the path counts as not put back. A build's output or an untouched submodule does not.
    pub falls_short: bool,
}

impl<'a> Comparison<'a> {
    /// A folder stands for all that is in it, but a held file that differs is always named, and so is a file
    /// that was touched in another repository.
    pub fn gaps(&self) -> BTreeMap<BString, Gap> {
        let mut gaps = self.left_out();
        for (path, why) in self.held_but_out_of_reach() {
            let words = match self.now.contains_key(path) {
                true => "it differs from the checkpoint, and must stay because it is now",
                false => "it differs from the checkpoint, and must stay because a folder above it is now",
            };
            gaps.insert(path.into(), self.gap(path, why, words, true));
        }
        gaps.extend(self.touched_in_other_repositories());
        for (path, why) in self.wanted_but_not_held() {
            gaps.insert(path.into(), self.gap(path, why, NOT_HELD_THEN, true));
        }
        for folder in self.late_folders.iter().filter(|folder| self.selection.reaches_into(folder)) {
            let skipped = self.skipped(folder, PathSkipReason::Changed, crate::listing::LATE_FOLDER);
            gaps.insert((*folder).into(), Gap { skipped, falls_short: true });
        }
        gaps
    }

    fn gap(&self, path: &BStr, why: LeftOut, words: &str, falls_short: bool) -> Gap {
        let (reason, state) = why.describe();
        Gap { skipped: self.skipped(path, reason, format!("{words} {state}")), falls_short }
    }

    fn left_out(&self) -> BTreeMap<BString, Gap> {
        let unheld = |(_, node): &(&BString, &Node)| node.left_out().is_some();
        let mut paths: BTreeSet<&BStr> =
            self.then.iter().chain(self.now).filter(unheld).map(|(p, _)| p.as_ref()).collect();
        paths.extend(
            self.now.keys().map(|path| path.as_ref()).filter(|path| self.unknown_then(path).is_some()),
        );

        let is_folder =
            |snapshot: &Snapshot, path: &BStr| snapshot.get(path).and_then(Node::as_folder).is_some();
        let mut gaps = BTreeMap::new();
        for path in paths {
            let (why, words, falls_short) = match (self.unknown_then(path), self.unknown_now(path)) {
                (Some(LeftOut::Ignored), _) if self.is_lost_while_ignored(path) => {
                    (LeftOut::Ignored, CHANGED_BUT_NOT_HELD, true)
                }
                (Some(LeftOut::Ignored), _) if !holds(self.now, path) => continue,
                (None, _) if is_folder(self.then, path) && is_folder(self.now, path) => continue,
                (Some(why @ (LeftOut::Ignored | LeftOut::NotAFile)), _) => (why, NOT_HELD_THEN, false),
                (Some(why @ (LeftOut::TooLarge | LeftOut::Unreadable)), now) => {
                    (why, NOT_HELD_THEN, now != Some(why) || self.was_touched(path))
                }
                (Some(why), now) => (why, NOT_HELD_THEN, now != Some(why)),
                (None, Some(why)) => {
                    let is_by_product = matches!(why, LeftOut::Ignored | LeftOut::NotAFile);
                    let words = if self.worktree.is_some() { NOT_HELD_NOW } else { NOT_HELD_LATER };
                    (why, words, holds(self.then, path) || !is_by_product)
                }
                (None, None) => continue,
            };
            if self.selects_at_or_below(path) && !disk::ancestors(path).any(|above| gaps.contains_key(above))
            {
                gaps.insert(BString::from(path), self.gap(path, why, words, falls_short));
            }
        }
        gaps
    }

    /// Whether an ignored file such as `.env` has changed or gone. What lies in an ignored folder
    /// is most often a build's output, and goes unsaid.
    fn is_lost_while_ignored(&self, path: &BStr) -> bool {
        let is_folder = |root| disk::stat_below(root, path).is_ok_and(|it| it.kind() == FileType::Directory);
        self.then.contains_key(path)
            && disk::ancestors(path).all(|folder| holds(self.then, folder))
            && self.was_touched(path)
            && !self.worktree.is_some_and(is_folder)
    }

    fn touched_in_other_repositories(&self) -> Vec<(BString, Gap)> {
        let repository = |node: &Node| node.left_out().filter(|why| why.is_repository());
        let mut gaps = Vec::new();
        for (folder, node) in self.then.iter().filter(|_| self.worktree.is_some()) {
            let still = |_: &LeftOut| self.now.get(folder).and_then(repository).is_some();
            let wanted = |_: &LeftOut| self.selection.reaches_into(folder.as_ref());
            let Some(why) = repository(node).filter(still).filter(wanted) else { continue };
            match self.history.touched_in(folder.as_ref(), self.moment) {
                Ok(Late { files, folders }) => {
                    let files = files.into_iter().filter(|path| self.selection.selects(path.as_bstr()));
                    let folders = folders.into_iter().filter(|it| self.selection.reaches_into(it.as_bstr()));
                    let files = files.map(|path| (path, "it was written or removed"));
                    for (path, what) in folders.map(|path| (path, "it gained or lost an entry")).chain(files)
                    {
                        let words = format!("{what} after the checkpoint, which holds nothing of");
                        let gap = self.gap(path.as_bstr(), why, &words, true);
                        gaps.push((path.into(), gap));
                    }
                }
                Err(error) => {
                    let words = format!("it could not be checked for changes ({}), and is", error.message);
                    gaps.push((folder.clone(), self.gap(folder.as_ref(), why, &words, true)));
                }
            }
        }
        gaps
    }

    /// The checkpoint's files that differ on disk, where the scan does not go: in a nested repository, say.
    pub fn held_but_out_of_reach(&self) -> Vec<(&'a BStr, LeftOut)> {
        let Some(root) = self.worktree else { return Vec::new() };
        let out_of_reach = |(path, node): (&'a BString, &Node)| {
            let (path, held) = (path.as_bstr(), node.content()?);
            let why = self.unknown_now(path).filter(|_| self.selection.selects(path))?;
            let present = Version::on_disk(root, path).ok().flatten();
            let present = present.and_then(|it| Some((it.mode, Id::of(Kind::Blob, &it.bytes).ok()?)));
            (present != Some(held)).then_some((path, why))
        };
        self.then.iter().filter_map(out_of_reach).collect()
    }

    /// What the checkpoint left out though the caller names it, or though it is imported and has changed.
    fn wanted_but_not_held(&self) -> impl Iterator<Item = (&BStr, LeftOut)> {
        let imported = self.selection.instructions.iter().flatten();
        let wanted =
            self.selection.paths.iter().chain(imported.filter(|path| self.was_touched(path.as_ref())));
        let wanted = wanted.map(|path| path.as_bstr()).filter(|path| self.selection.selects(path));
        wanted.filter_map(|path| Some((path, self.unknown_then(path)?)))
    }

    /// Whether the disk shows that `path` has changed or gone since the checkpoint.
    fn was_touched(&self, path: &BStr) -> bool {
        self.worktree.is_some_and(|root| match disk::stat_below(root, path) {
            Ok(stat) => stat.changed_since(self.moment),
            Err(error) => error.kind() == std::io::ErrorKind::NotFound && self.then.contains_key(path),
        })
    }

    fn selects_at_or_below(&self, path: &BStr) -> bool {
        let mut below = disk::paths_below(self.then, path);
        self.selection.selects(path) || below.any(|inner| self.selection.selects(inner))
    }
}

fn holds(snapshot: &Snapshot, path: &BStr) -> bool {
    snapshot.get(path).is_some_and(|node| match node {
        Node::Folder(folder) => !folder.searched_only,
        node => node.left_out().is_none(),
    })
}
