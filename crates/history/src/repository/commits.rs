//! The commits that a diff can start from, and their files.

use std::collections::BTreeMap;
use std::io;

use gix::ObjectId;
use gix::bstr::BString;
use gix::objs::tree::EntryKind;
use instructd_proto::limits::{CHECKPOINT_FILE_BYTES, CHECKPOINT_PATHS};
use instructd_proto::wire::{Error, ErrorKind, Result, limits};

use super::{Repository, shown_cause};
use crate::disk;

const MAIN_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];
const REMOTES: [&str; 2] = ["origin", "upstream"];

/// The mode and the blob of each file and symlink.
pub type Files = BTreeMap<BString, (u32, ObjectId)>;

pub struct Commits<'a> {
    pub(super) repository: &'a Repository,
    pub(super) git: gix::Repository,
}

impl Commits<'_> {
    pub(super) fn checked<T>(&self, result: Result<T, impl std::fmt::Display>) -> Result<T> {
        result.map_err(|cause| self.repository.unreadable(cause))
    }

    pub(super) fn index(&self) -> Result<&gix::index::File> {
        self.repository.index().ok_or_else(|| {
            let fault = self.repository.index.get().and_then(|index| index.as_ref().err());
            self.repository.unreadable(fault.map_or("it has no index", String::as_str))
        })
    }

    fn check_refs(&self) -> Result<()> {
        if self.git.config_snapshot().string("extensions.refStorage").is_some_and(|it| it == "reftable") {
            let message = "this repository keeps its refs in the reftable format, which is not supported yet: \
                           compare with a checkpoint or with a commit's full id";
            return Err(Error::new(ErrorKind::Refused, message));
        }
        Ok(())
    }

    /// The commit that a revision such as `main`, `v1.2` or `HEAD~3` names, if there is one.
    pub fn revision(&self, name: &str) -> Result<Option<ObjectId>> {
        let commit = || Some(self.git.rev_parse_single(name).ok()?.object().ok()?.peel_to_commit().ok()?.id);
        commit().map_or_else(|| self.check_refs().map(|()| None), |commit| Ok(Some(commit)))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        self.check_refs()?;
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

    pub fn files(&self, commit: ObjectId) -> Result<Files> {
        let commit = self.checked(self.git.find_commit(commit))?;
        self.files_in(b"", self.checked(commit.tree_id())?.detach())
    }

    /// The files of `top`, which is the tree of `folder`.
    pub(super) fn files_in(&self, folder: &[u8], top: ObjectId) -> Result<Files> {
        let mut pending = vec![(BString::from(folder), top)];
        let (mut files, mut paths) = (BTreeMap::new(), 0);
        while let Some((folder, tree)) = pending.pop() {
            if !self.git.has_object(tree) {
                return Err(Error::new(ErrorKind::NotFound, absent("a folder of that commit")));
            }
            for entry in self.checked(self.git.find_tree(tree))?.iter() {
                let entry = self.checked(entry)?;
                let path = disk::join(&folder, entry.filename());
                // A few trees that name each other many times can spell billions of paths.
                paths += 1;
                if paths > CHECKPOINT_PATHS || path.len() > limits::PATH_BYTES {
                    let message =
                        format!("the tree {top} has more than {CHECKPOINT_PATHS} paths, or too long a path");
                    return Err(Error::new(ErrorKind::Limit, message));
                }
                match entry.mode().kind() {
                    EntryKind::Tree => pending.push((path, entry.object_id())),
                    EntryKind::Commit => {}
                    kind => _ = files.insert(path, (kind as u32, entry.object_id())),
                }
            }
        }
        Ok(files)
    }

    /// An error concerns only this one file.
    pub fn blob(&self, id: ObjectId) -> io::Result<Vec<u8>> {
        read_blob(&self.git, id, self.repository.trusted)
    }

    pub fn into_git(self) -> gix::Repository {
        self.git
    }

    /// The id that these bytes would have in this repository.
    pub fn hash(&self, bytes: &[u8]) -> io::Result<ObjectId> {
        gix::objs::compute_hash(self.git.object_hash(), gix::objs::Kind::Blob, bytes)
            .map_err(io::Error::other)
    }
}

pub fn read_blob(git: &gix::Repository, id: ObjectId, trusted: bool) -> io::Result<Vec<u8>> {
    let failed = |cause: gix::Error| io::Error::other(shown_cause(cause, trusted));
    match git.try_find_header(id).map_err(failed)? {
        None => Err(io::Error::other(absent("a version of it"))),
        Some(header) if header.size() > CHECKPOINT_FILE_BYTES => Err(io::ErrorKind::FileTooLarge.into()),
        Some(_) => Ok(git.find_blob(id).map_err(failed)?.take_data()),
    }
}

fn absent(what: &str) -> String {
    format!("git lacks {what}, as can happen in a partial clone, and instructd fetches nothing")
}
