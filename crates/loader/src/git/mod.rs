//! What a `.git` is and holds. All of it is read through the view.

mod config;
mod index;

use std::path::{Path, PathBuf};

use instructd_vfs::{Fault, File, Kind};
use path_clean::PathClean;

use crate::lookup::Lookup;
use crate::walk;

pub use config::{Config, User};
pub use index::{Index, Staged};

/// A clone that exists only in memory has this file in its `.git`, and no index: all its files are committed.
pub const ALL_COMMITTED: &str = "instructd-all-committed";

/// Something that exists and cannot be read. What it says is unknown, which is not the same as nothing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("{} cannot be read: {cause}", path.display())]
pub struct Unreadable {
    pub path: PathBuf,
    cause: String,
}

impl Unreadable {
    pub fn new(path: &Path, cause: impl ToString) -> Self {
        Self { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// A config or ignore file. As in git, there is none at `/dev/null`, or in a folder that is closed to the user.
pub(crate) fn read_if_there(lookup: Lookup<'_>, path: &Path) -> Result<Option<File>, Unreadable> {
    let is_denied = |errno| std::io::Error::from(errno).kind() == std::io::ErrorKind::PermissionDenied;
    match lookup.find(path) {
        Ok(found) if found.kind == Kind::File => lookup.0.read(path).map(Some),
        Err(Fault::Io(errno)) if is_denied(errno) => Ok(None),
        Ok(_) | Err(Fault::Absent | Fault::Dangling) => Ok(None),
        Err(fault) => Err(fault),
    }
    .map_err(|fault| Unreadable::new(path, fault))
}

/// Whether git takes `git_dir` for a repository's own folder.
pub fn is_repository(lookup: Lookup<'_>, git_dir: &Path) -> bool {
    ["HEAD", "objects", "refs"].iter().all(|name| lookup.exists(&git_dir.join(name)))
}

/// Whether `dot_git` is a folder that git passes over, and that an agent may still stop at.
pub fn is_stray(lookup: Lookup<'_>, dot_git: &Path) -> bool {
    lookup.is_folder(dot_git) && !lookup.exists(&dot_git.join("HEAD"))
}

/// Whether the repository in `folder` has no files checked out.
pub fn is_bare(lookup: Lookup<'_>, folder: &Path) -> bool {
    Config::read(lookup, &User::default(), folder).is_ok_and(|it| it.flag("core.bare") == Some(true))
}

/// The top of the repository that holds `root`, else `root`. A repository of the home folder does not count.
pub fn top<'a>(lookup: Lookup<'_>, user: &User, root: &'a Path) -> &'a Path {
    walk::nearest(lookup, root, &[".git"]).filter(|top| Some(*top) != user.home.as_deref()).unwrap_or(root)
}

/// The folder with a checkout's own index and `HEAD`.
pub fn git_dir(lookup: Lookup<'_>, checkout: &Path) -> PathBuf {
    linked_git_dir(lookup, checkout).unwrap_or_else(|| checkout.join(".git"))
}

/// Where the `.git` file of a submodule or a linked worktree points.
pub fn linked_git_dir(lookup: Lookup<'_>, checkout: &Path) -> Option<PathBuf> {
    let file = lookup.0.read(&checkout.join(".git")).ok()?;
    let target = str::from_utf8(&file.bytes).ok()?.strip_prefix("gitdir:")?.trim();
    Some(checkout.join(target).clean())
}

/// The checkout that `checkout` is a linked worktree of, or itself. A submodule has none.
pub fn main_checkout(lookup: Lookup<'_>, checkout: &Path) -> Option<PathBuf> {
    if lookup.is_folder(&checkout.join(".git")) {
        return Some(checkout.to_owned());
    }
    let git_dir = linked_git_dir(lookup, checkout)?;
    let worktrees = git_dir.parent().filter(|folder| folder.ends_with("worktrees"))?;
    lookup.real_path(worktrees.parent()?.parent()?)
}

/// The main checkout of a linked worktree, or its bare repository. A repository can ship any `.git` file,
/// so this also requires that the other side names the worktree in return.
pub fn confirmed_main_checkout(lookup: Lookup<'_>, worktree: &Path) -> Option<PathBuf> {
    let follow = |folder: &Path, name: &str, prefix: &str| {
        let file = lookup.0.read(&folder.join(name)).ok()?;
        lookup.real_path(&folder.join(str::from_utf8(&file.bytes).ok()?.strip_prefix(prefix)?.trim()))
    };
    let own = follow(worktree, ".git", "gitdir:")?;
    let common = follow(&own, "commondir", "")?;
    if own.parent()? != common.join("worktrees") || follow(&own, "gitdir", "")? != worktree.join(".git") {
        return None;
    }
    Some(if common.ends_with(".git") { common.parent()?.to_owned() } else { common })
}

/// The folder with a checkout's config and excludes. A linked worktree shares that of its repository.
pub fn common_dir(lookup: Lookup<'_>, checkout: &Path) -> PathBuf {
    let own = git_dir(lookup, checkout);
    let worktrees = own.parent().filter(|folder| folder.ends_with("worktrees") && *folder != checkout);
    worktrees.and_then(Path::parent).unwrap_or(&own).to_owned()
}
