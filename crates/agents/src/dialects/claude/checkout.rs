//! Git worktrees, as Claude Code tells them from their main checkout.

use std::path::{Path, PathBuf};

use instructd_loader::{Lookup, git, walk};

/// The repository around `cwd`. Without one, both roots are `cwd`.
pub(super) struct Checkout {
    root: PathBuf,
    /// Differs from `root` in a linked worktree.
    pub main_root: PathBuf,
}

impl Checkout {
    pub fn around(lookup: Lookup<'_>, cwd: &Path) -> Self {
        let root = walk::nearest(lookup, cwd, &[".git"]).unwrap_or(cwd).to_owned();
        Self { main_root: git::confirmed_main_checkout(lookup, &root).unwrap_or_else(|| root.clone()), root }
    }

    /// Whether the worktree has its own version of the main checkout's file at `path`.
    pub fn has_twin(&self, lookup: Lookup<'_>, path: &Path) -> bool {
        path.strip_prefix(&self.main_root).is_ok_and(|rest| lookup.exists(&self.root.join(rest)))
            && !git::is_bare(lookup, &self.main_root)
    }

    /// Whether `folder` belongs to a main checkout that has this worktree inside it.
    pub fn is_outer(&self, folder: &Path) -> bool {
        self.root.starts_with(&self.main_root)
            && folder.starts_with(&self.main_root)
            && !folder.starts_with(&self.root)
    }
}

/// A folder in `.claude/worktrees`, seen from a session that runs in the checkout itself.
pub(super) struct InnerWorktree<'a> {
    root: &'a Path,
    checkout: &'a Path,
}

impl<'a> InnerWorktree<'a> {
    pub fn around(file: &'a Path, cwd: &Path) -> Option<Self> {
        let found = file.ancestors().skip(1).take_while(|folder| *folder != cwd).filter_map(|root| {
            let home = root.parent().filter(|parent| parent.ends_with(".claude/worktrees"))?;
            let checkout = home.ancestors().nth(2)?;
            let is_near = checkout.starts_with(cwd) || cwd.starts_with(checkout) && !cwd.starts_with(home);
            is_near.then_some(Self { root, checkout })
        });
        found.last()
    }

    pub fn to_checkout(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.root).map_or_else(|_| path.to_owned(), |rest| self.checkout.join(rest))
    }

    /// None for the checkout's own root, and for what lies outside it.
    pub fn to_worktree(&self, folder: &Path) -> Option<PathBuf> {
        let rest = folder.strip_prefix(self.checkout).ok().filter(|_| folder != self.checkout)?;
        Some(self.root.join(rest))
    }
}
