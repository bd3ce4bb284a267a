//! Whether a worktree's `.git` holds its own commits. An unpacked archive can point it at any repository.

use std::fs;
use std::path::Path;

use crate::disk;

/// Whether the refs and the folder of objects are those of the worktree at the real path `root`, or of a
/// repository that claims it.
pub fn is_own(git: &gix::Repository, root: &Path) -> bool {
    let (Ok(private), Ok(common)) = (git.git_dir().canonicalize(), git.common_dir().canonicalize()) else {
        return false;
    };
    let is_root = |path: &Path| private.join(path).canonicalize().is_ok_and(|real| real == root);
    let is_linked_worktree = || {
        private.parent() == Some(&common.join("worktrees"))
            && fs::read(private.join("gitdir"))
                .is_ok_and(|named| disk::as_path(named.trim_ascii_end()).parent().is_some_and(is_root))
    };
    let is_submodule = || {
        let named = git.config_snapshot().string("core.worktree");
        private == common && named.is_some_and(|named| is_root(disk::as_path(&named)))
    };
    (common.starts_with(root) || is_linked_worktree() || is_submodule())
        && is_free_of_links(&common.join("objects"))
}

/// Whether it also reads another repository's objects, as after `git clone --shared` or `--reference`.
pub fn borrows_objects(git: &gix::Repository) -> bool {
    git.common_dir().join("objects/info/alternates").exists()
}

fn is_free_of_links(objects: &Path) -> bool {
    let holds_a_link = |folder: &Path| {
        let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()))
    };
    !objects.is_symlink() && !holds_a_link(objects) && !holds_a_link(&objects.join("pack"))
}
