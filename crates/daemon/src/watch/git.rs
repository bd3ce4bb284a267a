//! Tells whether git is changing a worktree, so that a checkout is pushed as one change.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use instructd_loader::git::linked_git_dir;
use instructd_vfs::View;

/// An older lock was left by a crash, or waits for a commit message.
const LOCK_AGE: Duration = Duration::from_secs(10);

pub fn is_at_work(root: &Path) -> bool {
    let locked_at = fs::symlink_metadata(git_dir(root).join("index.lock")).and_then(|meta| meta.modified());
    locked_at.is_ok_and(|at| at.elapsed().unwrap_or_default() < LOCK_AGE)
}

fn git_dir(root: &Path) -> PathBuf {
    let dot_git = root.join(".git");
    // In a linked worktree, `.git` is a file that names the folder.
    let named = dot_git
        .is_file()
        .then(View::default)
        .and_then(|view| linked_git_dir((&view).into(), &view.real_path(root)?));
    named.unwrap_or(dot_git)
}
