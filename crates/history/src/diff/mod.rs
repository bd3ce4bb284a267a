//! What has changed since a checkpoint, the last commit, or the start of the branch. Nothing is written.

mod patch;

use std::collections::BTreeSet;
use std::io;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use gix::bstr::{BStr, ByteSlice};
use gix::objs::tree::EntryKind;
use instructd_proto::limits::PATCH_BYTES;
use instructd_proto::wire::history::{Diff, FileDiff, FileStatus, Only, PathSkipReason, SkippedPath};
use instructd_proto::wire::{AbsPath, Error, ErrorKind, Result};

use self::patch::Version;
use crate::comparison::Comparison;
use crate::listing::{Id, Node, Snapshot, blind_spot};
use crate::repository::{Commits, Repository};
use crate::scan::Scan;
use crate::store::LATEST;
use crate::{History, disk};

const LINK_MODE: u32 = EntryKind::Link as u32;

impl History<'_> {
    /// `baseline` is a checkpoint, `uncommitted` (or `HEAD`) or `branch`.
    pub fn diff(&self, baseline: &str, only: Option<Only>) -> Result<Diff> {
        let repository = Repository::open(self);
        let root = self.open_root()?;
        let diff = Diff { baseline: None, files: Vec::new(), skipped: Vec::new(), warnings: Vec::new() };
        let mut differ = Differ { history: self, repository: &repository, root, only, diff, patch_bytes: 0 };
        match baseline {
            "uncommitted" | "HEAD" | "branch" => {
                let commits = repository.commits()?;
                let commit = if baseline == "branch" { commits.branch_start()? } else { commits.head()? };
                differ.since_commit(&commits, commit)?;
            }
            name if name == LATEST || name.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                differ.since_checkpoint(name)?;
            }
            name => {
                let message = format!(
                    "{} has no checkpoint {name:?}: a baseline is a checkpoint's id, latest, uncommitted or branch",
                    self.root
                );
                return Err(Error::new(ErrorKind::NotFound, message));
            }
        }
        let mut diff = differ.diff;
        diff.files.sort_by(|a, b| a.path.cmp(&b.path));
        diff.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        diff.warnings = repository.warnings();
        Ok(diff)
    }
}

struct Differ<'a> {
    history: &'a History<'a>,
    repository: &'a Repository,
    root: OwnedFd,
    only: Option<Only>,
    diff: Diff,
    patch_bytes: usize,
}

impl Differ<'_> {
    fn since_checkpoint(&mut self, name: &str) -> Result<()> {
        let (store, checkpoint) = self.history.find(name)?;
        let baseline = store.baseline(&checkpoint)?;
        let then = &baseline.snapshot;
        let scan =
            Scan { baseline: Some(&baseline), ..Scan::new(self.history, self.repository, Some(&store)) };
        let now = scan.run()?.snapshot;
        let comparison = Comparison::new(self.history, then, &now, self.only);
        let stored =
            |(mode, id)| Ok(Version { mode, bytes: store.objects.blob(id).map_err(|e| store.failure(e))? });

        let (linked, skipped) = comparison.linked_changes();
        self.diff.baseline = Some(checkpoint.id());
        self.diff.skipped = comparison.left_alone();
        self.diff.skipped.retain(|skipped| skipped.reason != PathSkipReason::Ignored);
        self.diff.skipped.extend(skipped);

        for path in then.keys().chain(now.keys()).map(|path| path.as_bstr()).collect::<BTreeSet<_>>() {
            let (old, new) = (then.get(path).and_then(content), now.get(path).and_then(content));
            if old != new
                && comparison.selects(path)
                && comparison.unknown_then(path).or(comparison.unknown_now(path)).is_none()
            {
                let new = new.map(|(mode, _)| self.present(path, mode)).transpose();
                self.add(path, None, old.map(stored).transpose()?, new);
            }
        }
        for change in linked {
            let (text, mode) = (change.then, change.now.stat.mode);
            let new = disk::read_file(rustix::fs::CWD, &text.real_path)
                .map(|(bytes, _)| Some(Version { mode, bytes }));
            let real_path = AbsPath::assert(disk::as_path(&text.real_path));
            self.add(
                change.path.as_ref(),
                Some(real_path),
                Some(stored((text.file.stat.mode, text.file.id))?),
                new,
            );
        }
        Ok(())
    }

    fn since_commit(&mut self, commits: &Commits, commit: Option<gix::ObjectId>) -> Result<()> {
        let then = commit.map(|commit| commits.files(commit)).transpose()?.unwrap_or_default();
        let scanned = Scan { as_git: true, ..Scan::new(self.history, self.repository, None) }.run()?;
        let now = &scanned.snapshot;
        let modes_count = self.repository.setting("core.fileMode") != Some(false);
        let linked = self.linked_instructions(now);
        let (history, only) = (self.history, self.only);
        let selects = |path: &BStr| {
            only.is_none() || history.is_instruction(path) || linked.contains(disk::as_path(path))
        };

        self.diff.baseline = commit.map(|commit| commit.to_string());
        self.diff.skipped = scanned.skipped;
        self.diff
            .skipped
            .retain(|s| s.path.strip_prefix(&history.root).is_ok_and(|p| selects(disk::as_bytes(p).into())));

        for path in then.keys().chain(now.keys()).map(|path| path.as_bstr()).collect::<BTreeSet<_>>() {
            let old = then.get(path).filter(|(kind, _)| *kind != EntryKind::Commit);
            let old = old.map(|&(kind, id)| (kind as u32, id));
            let new = now.get(path).and_then(content).map(|(mode, id)| match old {
                Some((old, _)) if !modes_count && old != LINK_MODE && mode != LINK_MODE => (old, id),
                _ => (git_mode(mode), id),
            });
            if old == new
                || !selects(path)
                || blind_spot(now, path, false).is_some()
                || (new.is_none() && self.repository.is_sparse(path))
            {
                continue;
            }
            let old =
                old.map(|(mode, id)| commits.blob(id).map(|bytes| Version { mode, bytes })).transpose()?;
            let mut new = new.map(|(mode, _)| self.present(path, mode)).transpose();
            if let (Some(old), Ok(Some(new))) = (&old, &mut new)
                && !old.bytes.contains(&b'\r')
                && !new.bytes.contains(&0)
                && commits.converts(path)
            {
                new.bytes = new.bytes.replace("\r\n", "\n");
            }
            self.add(path, None, old, new);
        }
        Ok(())
    }

    /// The files in the worktree that linked instruction files lead to.
    fn linked_instructions(&self, now: &Snapshot) -> BTreeSet<PathBuf> {
        let root = &self.history.real_root;
        now.iter()
            .filter(|(path, node)| {
                matches!(node, Node::Link(_)) && self.history.is_instruction(path.as_bstr())
            })
            .filter_map(|(path, _)| root.join(disk::as_path(path)).canonicalize().ok())
            .filter_map(|real| Some(real.strip_prefix(root).ok()?.to_owned()))
            .collect()
    }

    fn present(&self, path: &BStr, mode: u32) -> io::Result<Version> {
        let (folder, name) = disk::open_parent(&self.root, path)?;
        let bytes = match mode {
            LINK_MODE => disk::read_link(folder, name)?,
            _ => disk::read_file(folder, name)?.0,
        };
        Ok(Version { mode, bytes })
    }

    fn add(
        &mut self,
        path: &BStr,
        real_path: Option<AbsPath>,
        old: Option<Version>,
        new: io::Result<Option<Version>>,
    ) {
        let absolute = self.history.absolute(path);
        let new = match new {
            Ok(new) if new == old => return,
            Ok(new) => new,
            Err(cause) => {
                let message = format!("it could not be read: {cause}");
                return self.diff.skipped.push(SkippedPath {
                    path: absolute,
                    reason: PathSkipReason::Unreadable,
                    message,
                });
            }
        };
        let status = match (&old, &new) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        let patch::Patch { text, added, removed, omitted } =
            patch::patch(path, old.as_ref(), new.as_ref(), self.patch_bytes < PATCH_BYTES);
        self.patch_bytes += text.len();
        self.diff.files.push(FileDiff {
            path: absolute,
            real_path,
            status,
            added,
            removed,
            patch: text,
            omitted,
        });
    }
}

/// The mode and the bytes of a file or a symlink.
fn content(node: &Node) -> Option<(u32, Id)> {
    match node {
        Node::File(file) => Some((file.stat.mode, file.id)),
        Node::Link(link) => Some((LINK_MODE, link.id)),
        Node::Folder(_) | Node::LeftOut(_) => None,
    }
}

/// Of a file's permissions, git keeps only whether its owner may run it.
fn git_mode(mode: u32) -> u32 {
    match mode {
        LINK_MODE => LINK_MODE,
        _ if mode & 0o100 != 0 => EntryKind::BlobExecutable as u32,
        _ => EntryKind::Blob as u32,
    }
}
