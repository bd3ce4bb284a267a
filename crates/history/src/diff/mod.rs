//! What has changed since a checkpoint or a commit. Nothing is written.

pub(crate) mod patch;
mod since_checkpoint;
mod since_commit;

use std::io;
use std::os::fd::OwnedFd;

use gix::bstr::BStr;
use instructd_proto::limits::PATCH_BYTES;
use instructd_proto::wire::history::{Diff, FileDiff, FileStatus, PathSkipReason, SkippedPath};
use instructd_proto::wire::{AbsPath, Error, ErrorKind, Result};

use crate::listing::LeftOut;
use crate::repository::Repository;
use crate::selection::Selection;
use crate::store::LATEST;
use crate::version::Version;
use crate::{History, Part};

impl History<'_> {
    /// Compares `baseline` with the worktree, or with the checkpoint `to`. A baseline is a checkpoint,
    /// `uncommitted`, `branch` or a git revision.
    pub fn diff(&self, baseline: &str, to: Option<&str>, part: Part) -> Result<Diff> {
        let selection = Selection::new(self, part)?;
        let repository = Repository::open(self);
        let diff = Diff { baseline: None, files: Vec::new(), skipped: Vec::new(), warnings: Vec::new() };
        let mut differ =
            Differ { history: self, repository: &repository, root: &self.open_root()?, diff, patch_bytes: 0 };

        let may_be_checkpoint = baseline == LATEST || baseline.bytes().all(|byte| byte.is_ascii_hexdigit());
        let store = if may_be_checkpoint || to.is_some() { self.store()? } else { None };
        let mut find = |name| self.find(store.as_ref(), name, &mut differ.diff.warnings);
        let to = to.map(&mut find).transpose()?;
        match may_be_checkpoint.then(|| find(baseline)) {
            Some(Ok(from)) => differ.since_checkpoint(from, to, selection)?,
            Some(Err(missing)) if baseline == LATEST || !repository.exists() => return Err(missing),
            _ => {
                let commits = repository.commits()?;
                let commit = match baseline {
                    "uncommitted" | "HEAD" => commits.head()?,
                    "branch" => commits.branch_start()?,
                    name => Some(commits.revision(name)?.ok_or_else(|| self.unknown_baseline(name))?),
                };
                differ.since_commit(&commits, commit, to, selection)?;
            }
        }
        let mut diff = differ.diff;
        diff.files.sort_by(|a, b| a.path.cmp(&b.path));
        diff.skipped.sort_by(|a, b| a.path.cmp(&b.path));
        diff.skipped.dedup_by(|a, b| a.path == b.path && a.reason == b.reason);
        diff.warnings.extend(repository.warnings());
        Ok(diff)
    }

    fn unknown_baseline(&self, name: &str) -> Error {
        let message = format!(
            "{} has no checkpoint or commit {name:?}: a baseline is a checkpoint's id, a git revision, \
             latest, uncommitted or branch",
            self.root
        );
        Error::new(ErrorKind::NotFound, message)
    }
}

struct Differ<'a> {
    history: &'a History<'a>,
    repository: &'a Repository,
    root: &'a OwnedFd,
    diff: Diff,
    patch_bytes: usize,
}

impl Differ<'_> {
    fn skip(&mut self, path: &BStr, reason: PathSkipReason, message: String) {
        self.diff.skipped.push(SkippedPath { path: self.history.absolute(path), reason, message });
    }

    fn skip_left_out(&mut self, path: &BStr, why: LeftOut) {
        let (reason, state) = why.describe();
        self.skip(path, reason, format!("it is {state}"));
    }

    fn skip_unread(&mut self, path: &BStr, cause: &io::Error) {
        match cause.kind() {
            io::ErrorKind::FileTooLarge => self.skip_left_out(path, LeftOut::TooLarge),
            io::ErrorKind::InvalidInput => self.skip_left_out(path, LeftOut::NotAFile),
            _ => self.skip(path, PathSkipReason::Unreadable, format!("it could not be compared: {cause}")),
        }
    }

    fn add(&mut self, path: &BStr, real_path: Option<AbsPath>, old: Option<Version>, new: Option<Version>) {
        let status = match (&old, &new) {
            _ if old == new => return,
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Deleted,
            _ => FileStatus::Modified,
        };
        let patch::Patch { text, added, removed, omitted } =
            patch::patch(path, old.as_ref(), new.as_ref(), self.patch_bytes < PATCH_BYTES);
        self.patch_bytes += text.len();
        let path = self.history.absolute(path);
        self.diff.files.push(FileDiff { path, real_path, status, added, removed, patch: text, omitted });
    }
}
