//! The commits that a diff can start from, and their files.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::bstr::{BStr, BString};
use gix::objs::tree::EntryKind;
use instructd_proto::limits::CHECKPOINT_PATHS;
use instructd_proto::wire::{Error, ErrorKind, Result, limits};

use super::Repository;
use crate::disk;
use crate::listing::Id;

const MAIN_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];
const REMOTES: [&str; 2] = ["origin", "upstream"];

pub struct Commits<'a> {
    pub(super) repository: &'a Repository,
    pub(super) git: gix::Repository,
}

impl Commits<'_> {
    fn checked<T>(&self, result: Result<T, impl std::fmt::Display>) -> Result<T> {
        result.map_err(|cause| self.repository.unreadable(cause))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        Ok(self.checked(self.git.head())?.id().map(gix::Id::detach))
    }

    /// The last commit that `HEAD` shares with a main branch. On one itself, the last that was pushed.
    pub fn branch_start(&self) -> Result<Option<ObjectId>> {
        let Some(head) = self.head()? else { return Ok(None) };
        let configured = self.git.config_snapshot().string("init.defaultBranch").map(|name| name.to_string());
        let mut names: Vec<&str> = configured.as_deref().into_iter().chain(MAIN_BRANCHES).collect();
        let current = self.checked(self.git.head_name())?.map(|name| name.shorten().to_string());
        let on_main = current.as_deref().filter(|current| names.contains(current));

        let mut refs = Vec::new();
        if let Some(main) = on_main {
            names = vec![main];
        } else {
            refs.extend(names.iter().map(|name| format!("refs/heads/{name}")));
            names.push("HEAD");
        }
        for remote in REMOTES {
            refs.extend(names.iter().map(|name| format!("refs/remotes/{remote}/{name}")));
        }
        let tip = |name: &String| {
            Some(self.git.find_reference(name.as_str()).ok()?.into_fully_peeled_id().ok()?.detach())
        };
        let tips: Vec<_> = refs.iter().filter_map(tip).collect();
        let bases =
            if tips.is_empty() { Vec::new() } else { self.checked(self.git.merge_bases_many(head, &tips))? };
        match bases.first() {
            Some(base) => Ok(Some(base.detach())),
            None if on_main.is_some() => Ok(Some(head)),
            None => {
                let names = MAIN_BRANCHES.join(", ");
                let message =
                    format!("cannot tell where this branch began: it shares no commit with any of {names}");
                Err(Error::new(ErrorKind::NotFound, message))
            }
        }
    }

    /// The files, symlinks and submodules of a commit.
    pub fn files(&self, commit: ObjectId) -> Result<BTreeMap<BString, (EntryKind, Id)>> {
        let commit = self.checked(self.git.find_commit(commit))?;
        let mut pending = vec![(BString::default(), self.checked(commit.tree_id())?.detach())];
        let (mut files, mut paths) = (BTreeMap::new(), 0);
        while let Some((folder, tree)) = pending.pop() {
            for entry in self.checked(self.git.find_tree(tree))?.iter() {
                let entry = self.checked(entry)?;
                let path = disk::join(&folder, entry.filename());
                // A few trees that name each other many times can spell billions of paths.
                paths += 1;
                if paths > CHECKPOINT_PATHS || path.len() > limits::PATH_BYTES {
                    let message = format!(
                        "commit {} has more than {CHECKPOINT_PATHS} paths, or too long a path",
                        commit.id
                    );
                    return Err(Error::new(ErrorKind::Limit, message));
                }
                match entry.mode().kind() {
                    EntryKind::Tree => pending.push((path, entry.object_id())),
                    kind => _ = files.insert(path, (kind, entry.oid().into())),
                }
            }
        }
        Ok(files)
    }

    pub fn blob(&self, id: Id) -> Result<Vec<u8>> {
        Ok(self.checked(self.git.find_blob(id.to_git()))?.take_data())
    }

    /// Whether git stores this file in another form than it has in the worktree, as with line endings.
    pub fn converts(&self, path: &BStr) -> bool {
        let by_setting = self.repository.setting("core.autocrlf") == Some(true)
            || self.git.config_snapshot().string("core.autocrlf").is_some_and(|value| value == "input");
        by_setting
            || self.repository.entry(path).is_some_and(|entry| {
                let stored = self.git.find_header(entry.id).map(|header| header.size());
                stored.is_ok_and(|stored| stored < u64::from(entry.stat.size))
            })
    }
}
