//! What a `.git` is, for the agents that look further than its name.

use std::path::{Path, PathBuf};

use path_clean::PathClean;

use crate::view::View;

/// Whether git takes `git_dir` for a repository's own folder.
pub fn is_repository(view: &View, git_dir: &Path) -> bool {
    ["HEAD", "objects", "refs"].iter().all(|name| view.exists(&git_dir.join(name)))
}

/// Where the `.git` file of a submodule or a linked worktree points.
pub fn linked_git_dir(view: &View, checkout: &Path) -> Option<PathBuf> {
    let file = view.read(&checkout.join(".git")).ok()?;
    let target = str::from_utf8(&file.bytes).ok()?.strip_prefix("gitdir:")?.trim();
    Some(checkout.join(target).clean())
}

/// The checkout that `checkout` is a linked worktree of, or itself. A submodule has none.
pub fn main_checkout(view: &View, checkout: &Path) -> Option<PathBuf> {
    if view.is_folder(&checkout.join(".git")) {
        return Some(checkout.to_owned());
    }
    let git_dir = linked_git_dir(view, checkout)?;
    let worktrees = git_dir.parent().filter(|folder| folder.ends_with("worktrees"))?;
    view.real_path(worktrees.parent()?.parent()?)
}

/// The folder with a checkout's config and excludes. A linked worktree shares that of its repository.
pub fn common_dir(view: &View, checkout: &Path) -> PathBuf {
    let own = linked_git_dir(view, checkout).unwrap_or_else(|| checkout.join(".git"));
    let worktrees = own.parent().filter(|folder| folder.ends_with("worktrees") && *folder != checkout);
    worktrees.and_then(Path::parent).unwrap_or(&own).to_owned()
}
