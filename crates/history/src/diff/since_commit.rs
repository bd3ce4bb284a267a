//! A commit beside the worktree or a checkpoint, as git would compare them once all files were added.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::os::fd::OwnedFd;

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::EntryKind;
use instructd_proto::wire::Result;
use instructd_proto::wire::history::PathSkipReason;

use super::Differ;
use crate::listing::{LATE_FOLDER, LeftOut, Node, Snapshot, blind_spot};
use crate::repository::{Commits, Converted, Converter, Files, Tracked};
use crate::scan::Scan;
use crate::selection::Selection;
use crate::side::Side;
use crate::store::Store;
use crate::version::{LINK_MODE, Version};
use crate::{Found, disk};

/// The later side of the diff.
struct Later<'a> {
    root: &'a OwnedFd,
    /// Set if this side is a checkpoint.
    store: Option<&'a Store>,
    snapshot: Snapshot,
    /// Empty for a checkpoint, which has no index.
    tracked: BTreeMap<BString, Tracked>,
}

/// A file of the later side, as git would store it.
struct Blob {
    mode: u32,
    id: ObjectId,
    /// `None` if git has them.
    bytes: Option<Vec<u8>>,
}

impl Later<'_> {
    fn read(&self, path: &BStr) -> io::Result<Option<Version>> {
        let Some(store) = self.store else { return Version::on_disk(self.root, path) };
        let content = self.snapshot.get(path).and_then(Node::content);
        content.map(|(mode, id)| Ok(Version { mode, bytes: store.objects.blob(id)? })).transpose()
    }
}

impl Differ<'_> {
    pub(super) fn since_commit(
        &mut self,
        commits: &Commits,
        commit: Option<ObjectId>,
        to: Option<Found>,
        mut selection: Selection,
    ) -> Result<()> {
        let then = commit.map(|commit| commits.files(commit)).transpose()?.unwrap_or_default();
        let mut converter = Converter::new(self.repository)?;
        let (snapshot, tracked) = match to {
            Some(to) => (self.checkpoint_side(to, &then, &selection)?, BTreeMap::new()),
            None => self.worktree_side(commits, &converter)?,
        };
        let later = Later { root: self.root, store: to.map(|to| to.store), snapshot, tracked };
        let Later { snapshot: now, tracked, .. } = &later;
        selection.check_paths(self.root, |path| {
            now.contains_key(path)
                || then.contains_key(path)
                || disk::paths_below(&then, path).next().is_some()
        })?;
        if let Some(instructions) = &mut selection.instructions {
            let committed = |path: &BStr| commits.blob(then.get(path)?.1).ok();
            instructions.extend(side_of(&then, commits).instructions(self.history, &committed));
            instructions.extend(
                Side::of(now).instructions(self.history, &|path| Some(later.read(path).ok()??.bytes)),
            );
        }
        self.diff.baseline = commit.map(|commit| commit.to_string());

        let paths = then.keys().chain(now.keys()).chain(tracked.keys()).map(|path| path.as_bstr());
        for path in paths.collect::<BTreeSet<_>>() {
            let left_out = now.get(path).and_then(Node::left_out).filter(|why| *why != LeftOut::Ignored);
            if !selection.selects(path) {
                let hides_selected = selection.paths.iter().any(|named| disk::is_below(named, path));
                if let Some(why) = left_out.filter(|_| hides_selected) {
                    self.skip_left_out(path, why);
                }
                continue;
            }
            let old = then.get(path).copied();
            let new = match (tracked.get(path), blind_spot(now, path, false)) {
                (Some(&Tracked::Staged(mode, id)), _) if left_out != Some(LeftOut::Unreadable) => {
                    Ok(Some(Blob { mode, id, bytes: None }))
                }
                (Some(Tracked::Touched), _) => self.as_stored(path, old, &later, commits, &mut converter),
                (_, Some(why)) if why != LeftOut::Ignored => {
                    if left_out.is_some() {
                        self.skip_left_out(path, why);
                    }
                    continue;
                }
                // After `git rm --cached`, git counts the file as deleted though it is still on disk.
                _ if to.is_none() && old.is_some() => Ok(None),
                (_, Some(_)) if old.is_some() => {
                    self.skip_left_out(path, LeftOut::Ignored);
                    continue;
                }
                _ if now.get(path).and_then(Node::content).is_some() => {
                    self.as_stored(path, old, &later, commits, &mut converter)
                }
                _ if self.repository.is_sparse(path) => continue,
                _ => Ok(None),
            };
            if let Err(cause) = new.and_then(|new| self.add_blobs(path, commits, old, new)) {
                self.skip_unread(path, &cause);
            }
        }
        Ok(())
    }

    fn worktree_side(
        &self,
        commits: &Commits,
        converter: &Converter,
    ) -> Result<(Snapshot, BTreeMap<BString, Tracked>)> {
        let snapshot =
            Scan { as_git: true, ..Scan::new(self.history, self.repository, None) }.survey()?.into_snapshot();
        let unreadable = snapshot.iter().filter(|(_, node)| node.left_out() == Some(LeftOut::Unreadable));
        let tracked =
            commits.status(converter, &unreadable.map(|(path, _)| path.as_bstr()).collect::<Vec<_>>())?;
        Ok((snapshot, tracked))
    }

    fn checkpoint_side(&mut self, to: Found, then: &Files, selection: &Selection) -> Result<Snapshot> {
        let mut baseline = to.store.baseline(to.checkpoint)?;
        // A checkpoint also holds ignored instruction files, which git does not see.
        for path in to.store.ignored_files(to.checkpoint)? {
            if !then.contains_key(&path) && !self.repository.tracks(path.as_ref(), false) {
                baseline.snapshot.remove(&path);
            }
        }
        for folder in baseline.late_folders.iter().filter(|folder| selection.reaches_into(folder.as_ref())) {
            self.skip(folder.as_ref(), PathSkipReason::Changed, LATE_FOLDER.into());
        }
        Ok(baseline.snapshot)
    }

    /// Reads a file, and gives it the mode and the bytes that `git add` would.
    fn as_stored(
        &mut self,
        path: &BStr,
        old: Option<(u32, ObjectId)>,
        later: &Later,
        commits: &Commits,
        converter: &mut Converter,
    ) -> io::Result<Option<Blob>> {
        let held = later.snapshot.get(path).and_then(Node::as_file);
        let entry = self.repository.entry(path);
        let Some(Version { mode, bytes }) = later.read(path)? else { return Ok(None) };
        let mode =
            git_mode(mode, entry.map(|it| it.mode.bits()).or(old.map(|it| it.0)), converter.capabilities);
        let converted =
            if mode == LINK_MODE { Converted::Stored(bytes) } else { converter.convert(path, bytes)? };
        let (bytes, filtered_entry) = match converted {
            Converted::Stored(bytes) => (bytes, None),
            Converted::Unfiltered(bytes) => (bytes, entry),
        };
        let id = commits.hash(&bytes)?;
        if let Some(entry) = filtered_entry.filter(|entry| entry.id != id) {
            if held.is_some_and(|file| self.repository.staged(path, &file.stat).is_some()) {
                return Ok(Some(Blob { mode, id: entry.id, bytes: None }));
            }
            // As for `git status`, another size than at staging is a change. Git writes 0 where it is unsure.
            if [0, bytes.len()].contains(&(entry.stat.size as usize)) {
                return Err(io::Error::other(
                    "only git's filter for it can tell if it changed, and no filter is run",
                ));
            }
            self.diff
                .warnings
                .push(format!("{path} is shown without git's filter for it, since no filter is run"));
        }
        Ok(Some(Blob { mode, id, bytes: Some(bytes) }))
    }

    fn add_blobs(
        &mut self,
        path: &BStr,
        commits: &Commits,
        old: Option<(u32, ObjectId)>,
        new: Option<Blob>,
    ) -> io::Result<()> {
        let is_link = |mode| mode == LINK_MODE;
        // Then no blob is needed, which a partial clone may lack.
        let same_bytes = old
            .zip(new.as_ref())
            .is_some_and(|((mode, id), new)| id == new.id && is_link(mode) == is_link(new.mode));
        let version = |Blob { mode, id, bytes }| {
            let bytes = if same_bytes { Vec::new() } else { bytes.map_or_else(|| commits.blob(id), Ok)? };
            io::Result::Ok(Version { mode, bytes })
        };
        let old = old.map(|(mode, id)| version(Blob { mode, id, bytes: None })).transpose()?;
        self.add(path, None, old, new.map(version).transpose()?);
        Ok(())
    }
}

fn side_of<'a>(files: &'a Files, commits: &Commits) -> Side<'a> {
    let mut side = Side::default();
    for (path, &(mode, id)) in files {
        match (mode == LINK_MODE).then(|| commits.blob(id)) {
            Some(Ok(target)) => _ = side.links.insert(path.as_ref(), target),
            _ => _ = side.files.insert(path.as_ref()),
        }
    }
    side
}

/// Of a file's permissions, git keeps only whether its owner may run it. Where it does not trust the
/// file system with that, or with symlinks, it keeps the mode that it `knows`.
fn git_mode(on_disk: u32, knows: Option<u32>, trusts: gix_fs::Capabilities) -> u32 {
    const EXECUTABLE: u32 = EntryKind::BlobExecutable as u32;
    match knows {
        _ if on_disk == LINK_MODE => LINK_MODE,
        Some(LINK_MODE) if !trusts.symlink => LINK_MODE,
        Some(EXECUTABLE) if !trusts.executable_bit => EXECUTABLE,
        _ if trusts.executable_bit && on_disk & 0o100 != 0 => EXECUTABLE,
        _ => EntryKind::Blob as u32,
    }
}
