//! A checkpoint beside the worktree, or beside another checkpoint.

use std::collections::BTreeSet;

use gix::bstr::ByteSlice;
use instructd_proto::wire::history::PathSkipReason;
use instructd_proto::wire::{AbsPath, Result};

use super::Differ;
use crate::comparison::{Comparison, Later};
use crate::listing::Node;
use crate::scan::Scan;
use crate::selection::Selection;
use crate::version::Version;
use crate::{Found, disk};

impl Differ<'_> {
    pub(super) fn since_checkpoint(
        &mut self,
        from: Found,
        to: Option<Found>,
        selection: Selection,
    ) -> Result<()> {
        let (history, root, store) = (self.history, self.root, from.store);
        let baseline = store.baseline(from.checkpoint)?;
        let target = to.map(|to| store.baseline(to.checkpoint)).transpose()?;
        selection.check_paths(root, |path| target.iter().chain([&baseline]).any(|side| side.knows(path)))?;
        let scanned;
        let later = match &target {
            Some(target) => Later::Checkpoint(target),
            None => {
                scanned =
                    Scan { baseline: Some(&baseline), ..Scan::new(history, self.repository, Some(store)) }
                        .run()?;
                Later::Worktree(root, &scanned.snapshot)
            }
        };
        let comparison = Comparison::new(history, &store.objects, &baseline, later, selection);
        let (then, now) = (comparison.then, comparison.now);
        let stored =
            |(mode, id)| Ok(Version { mode, bytes: store.objects.blob(id).map_err(|e| store.failure(e))? });
        self.diff.baseline = Some(from.checkpoint.id());

        for path in then.keys().chain(now.keys()).map(|path| path.as_bstr()).collect::<BTreeSet<_>>() {
            let [old, new] = [then, now].map(|side| side.get(path).and_then(Node::content));
            if old == new
                || !comparison.selection.selects(path)
                || comparison.unknown_then(path).or(comparison.unknown_now(path)).is_some()
            {
                continue;
            }
            let new = match new {
                Some(_) if to.is_none() => Version::on_disk(root, path),
                new => Ok(new.map(stored).transpose()?),
            };
            match new {
                Ok(new) => self.add(path, None, old.map(stored).transpose()?, new),
                Err(cause) => self.skip_unread(path, &cause),
            }
        }

        let mut gaps = comparison.gaps();
        for (path, _) in comparison.held_but_out_of_reach() {
            if let Ok(new) = Version::on_disk(root, path) {
                self.add(path, None, then[path].content().map(stored).transpose()?, new);
                gaps.remove(path);
            }
        }
        let gaps =
            gaps.into_values().filter(|it| it.falls_short || it.skipped.reason != PathSkipReason::Ignored);
        self.diff.skipped.extend(gaps.map(|gap| gap.skipped));

        let (linked, skipped) = comparison.linked_changes();
        self.diff.skipped.extend(skipped);
        for change in linked {
            let (path, text, mode) = (change.path.as_ref(), change.then, change.now.stat.mode);
            let new = match to {
                Some(_) => Ok(stored((mode, change.now.id))?),
                None => disk::read_file(rustix::fs::CWD, &text.real_path)
                    .map(|(bytes, _)| Version { mode, bytes }),
            };
            let real_path = AbsPath::assert(disk::as_path(&text.real_path));
            match new {
                Ok(new) => self.add(
                    path,
                    Some(real_path),
                    Some(stored((text.file.stat.mode, text.file.id))?),
                    Some(new),
                ),
                Err(cause) => self.skip_unread(path, &cause),
            }
        }
        Ok(())
    }
}
