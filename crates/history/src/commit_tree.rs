//! A commit as a file system.

use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use gix::bstr::{BStr, ByteSlice};
use instructd_proto::wire::{Error, ErrorKind, Result};
use instructd_vfs::{GitTree, Kind};

use crate::repository::{Repository, read_blob};
use crate::version::LINK_MODE;
use crate::{History, disk};

impl History<'_> {
    /// The id and the files of the commit that `revision` names. What a sparse checkout leaves out is left out.
    ///
    /// Their text must not be shown: even without trust, it may be borrowed from another repository.
    pub fn commit_tree(&self, revision: &str) -> Result<(String, Arc<GitTree>)> {
        let (repository, root) = (Repository::open(self), &self.root);
        let not_found = |message: String| Error::new(ErrorKind::NotFound, message);
        if !repository.exists() {
            return Err(not_found(format!("{root} is not a git repository")));
        }
        let commits = repository.commits_with_borrowed()?;
        let commit = commits.revision(revision)?;
        let commit =
            commit.ok_or_else(|| not_found(format!("`{revision:.80}` names no commit in {root}")))?;
        let mut files = commits.files(commit)?;
        files.retain(|path, _| !repository.is_sparse(path.as_bstr()));

        let files = Arc::new(files);
        let kind = |mode: u32| if mode == LINK_MODE { Kind::Link } else { Kind::File };
        let entries = files.iter().map(|(path, (mode, _))| (disk::as_path(path.as_bstr()), kind(*mode)));
        let borrowed = repository.submodules().map(|path| disk::as_path(path)).chain([Path::new(".git")]);
        let (git, ids, trusted) = (Mutex::new(commits.into_git()), files.clone(), self.settings.trusted);
        let blobs = move |path: &Path| {
            let (_, id) = ids.get(BStr::new(path.as_os_str().as_bytes())).ok_or(io::ErrorKind::NotFound)?;
            read_blob(&git.lock().expect("no read panics"), *id, trusted)
        };
        Ok((commit.to_string(), GitTree::new(&self.real_root, entries, borrowed, blobs)))
    }
}
