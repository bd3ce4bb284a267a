//! What is staged for a commit, as a file system.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gix::index::entry::{Flags, Mode};
use instructd_proto::wire::{Error, ErrorKind, Result};
use instructd_vfs::{GitTree, Kind};

use crate::disk;
use crate::repository::{read_blob, shown_cause};

/// The files in the index of the checkout at the real path `root`, or in the index `file`. `None` if `root` is
/// no checkout. As with a commit's tree, their text must not be shown.
pub fn staged_tree(root: &Path, file: Option<&Path>) -> Result<Option<Arc<GitTree>>> {
    if !root.join(".git").exists() {
        return Ok(None);
    }
    let unreadable = |cause| {
        let message =
            format!("what is staged in {} cannot be read: {}", root.display(), shown_cause(cause, false));
        Error::new(ErrorKind::InvalidFile, message)
    };
    let git = gix::open_opts(root, gix::open::Options::isolated()).map_err(unreadable)?;
    let file = file.map_or_else(|| git.index_path(), Path::to_owned);
    let index = gix::index::File::at_or_default(file, git.object_hash(), false, Default::default());
    let index = index.map_err(unreadable)?;
    let staged = index.entries().iter().filter(|entry| !entry.flags.contains(Flags::INTENT_TO_ADD));
    let files: HashMap<PathBuf, _> = (staged
        .filter(|entry| ![Mode::COMMIT, Mode::DIR].contains(&entry.mode)))
    .map(|entry| {
        let kind = if entry.mode == Mode::SYMLINK { Kind::Link } else { Kind::File };
        (disk::as_path(entry.path(&index)).to_owned(), (kind, entry.id))
    })
    .collect();

    // A linked worktree keeps its index elsewhere.
    let own = git.common_dir().canonicalize().ok();
    let (files, git) = (Arc::new(files), Mutex::new(git));
    let ids = files.clone();
    let blobs = move |path: &Path| {
        let (_, id) = ids.get(path).ok_or(io::ErrorKind::NotFound)?;
        read_blob(&git.lock().expect("no read panics"), *id, false)
    };
    let entries = files.iter().map(|(path, (kind, _))| (path.as_path(), *kind));
    Ok(Some(GitTree::new(root, entries, [Path::new(".git")].into_iter().chain(own.as_deref()), blobs)))
}
