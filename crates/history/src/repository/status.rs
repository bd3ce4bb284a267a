//! Which tracked files git would take from its index, and which it would have to read, by gix's status.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::AtomicBool;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::Entry;
use gix::index::entry::{Flags, Mode};
use gix::status::plumbing::index_as_worktree::traits::{CompareBlobs, ReadData, SubmoduleStatus};
use gix::status::plumbing::index_as_worktree::{Context, EntryStatus, Options, Recorder};
use instructd_proto::wire::Result;

use super::{Commits, Converter};
use crate::disk;

#[derive(Clone, Copy, PartialEq)]
pub enum Tracked {
    /// It is untouched, or git was told not to look at it. This is its mode and its blob.
    Staged(u32, ObjectId),
    Touched,
}

impl Commits<'_> {
    /// Each file and symlink of the index. What is at or below one of `unreadable` is not looked at.
    pub fn status(&self, converter: &Converter, unreadable: &[&BStr]) -> Result<BTreeMap<BString, Tracked>> {
        let (index, root) = (self.index()?, &self.repository.root);
        let exclude = |path: &&BStr| {
            self.checked(gix::pathspec::parse(
                &[b":(exclude,literal)", path.as_bytes()].concat(),
                Default::default(),
            ))
        };
        let excluded = unreadable.iter().map(exclude).collect::<Result<Vec<_>>>()?;
        let context = Context {
            pathspec: self.checked(gix::pathspec::Search::from_specs(excluded, None, root))?,
            stack: converter.attributes.clone(),
            filter: converter.pipeline.clone(),
            should_interrupt: &AtomicBool::new(false),
        };
        let mut stat = self.checked(self.git.stat_options())?;
        // With whole seconds, a file staged in the second of its last write would always count as touched.
        stat.use_nsec = true;
        let options = Options { fs: converter.capabilities, stat, ..Options::default() };
        let (mut found, progress) = (Recorder::default(), &mut gix::progress::Discard);
        let objects = gix::objs::find::Never;
        self.checked(gix::status::plumbing::index_as_worktree(
            index, root, &mut found, Unread, Unread, objects, progress, context, options,
        ))?;

        let touched = found.records.iter().filter(|it| !matches!(it.status, EntryStatus::NeedsUpdate(_)));
        let touched: HashSet<&BStr> = touched.map(|record| record.relative_path).collect();
        let is_sparse = self.repository.setting("core.sparseCheckout") == Some(true);
        // A sparse checkout takes a file back in as soon as it is on disk.
        let is_back = |path: &BStr| is_sparse && root.join(disk::as_path(path)).symlink_metadata().is_ok();
        let mut tracked = BTreeMap::new();
        let mut add = |path: BString, mode, id, is_skipped: bool| {
            let is_touched = touched.contains(path.as_bstr()) || (is_skipped && is_back(path.as_ref()));
            tracked.insert(path, if is_touched { Tracked::Touched } else { Tracked::Staged(mode, id) });
        };
        for entry in index.entries().iter().filter(|entry| entry.mode != Mode::COMMIT) {
            let path = entry.path(index);
            if entry.mode.is_sparse() {
                for (path, (mode, id)) in self.files_in(path.strip_suffix(b"/").unwrap_or(path), entry.id)? {
                    add(path, mode, id, true);
                }
            } else {
                add(path.into(), entry.mode.bits(), entry.id, entry.flags.contains(Flags::SKIP_WORKTREE));
            }
        }
        Ok(tracked)
    }
}

/// Leaves the reading to the diff, which has limits, and which can pass over a single file.
#[derive(Clone)]
struct Unread;

impl CompareBlobs for Unread {
    type Output = ();

    fn compare_blobs<'a, 'b>(
        &mut self,
        _: &Entry,
        _: u64,
        _: impl ReadData<'a>,
        _: &mut Vec<u8>,
    ) -> gix::Result<Option<()>> {
        Ok(Some(()))
    }
}

impl SubmoduleStatus for Unread {
    type Output = ();

    fn status(&mut self, _: &Entry, _: &BStr) -> gix::Result<Option<()>> {
        Ok(None)
    }
}
