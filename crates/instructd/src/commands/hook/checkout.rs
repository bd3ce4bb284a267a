//! Which checkout an event is about. The agent can leave the one that it started in.

use std::fs;
use std::path::{Path, PathBuf};

use instructd_agents::hook::Event;
use instructd_loader::{Host, place};
use instructd_proto::wire::{AbsPath, Query};
use instructd_vfs::View;

pub struct Whereabouts {
    /// Whose instructions apply. It does not follow a `cd` within one checkout.
    pub folder: AbsPath,
    /// The root of the checkout, if that is not the one that the session started in.
    pub moved_to: Option<AbsPath>,
    /// The roots of the checkouts that the agent may change.
    pub checkouts: Vec<AbsPath>,
}

impl Whereabouts {
    pub fn of(view: &View, host: &Host, event: &Event) -> Self {
        // A real path. `None` if the folder is gone, which the daemon then reports.
        let root_of = |folder: &AbsPath| -> Option<AbsPath> {
            place::locate(view, host, &Query::new(folder.clone())).ok()?.real_root.try_into().ok()
        };
        let start = event.start.as_ref().unwrap_or(&event.cwd).clone();
        let project = root_of(&start).unwrap_or_else(|| start.clone());
        let other = root_of(&event.cwd).filter(|root| *root != project && root.join(".git").exists());
        match other {
            None => Self { folder: start, moved_to: None, checkouts: vec![project] },
            Some(inner) if is_part_of(&inner, &project) => {
                Self { folder: start, moved_to: None, checkouts: vec![inner, project] }
            }
            Some(root) => {
                let folder = counterpart(&start, &project, &root).unwrap_or_else(|| root.clone());
                Self { folder, moved_to: Some(root.clone()), checkouts: vec![root] }
            }
        }
    }
}

/// A submodule or a nested clone belongs to the project around it. A linked worktree is a copy of its own.
fn is_part_of(inner: &Path, project: &Path) -> bool {
    let git = inner.join(".git");
    let link = git.is_file().then(|| fs::read_to_string(&git).ok()).flatten().unwrap_or_default();
    let is_linked = Path::new(link.trim()).parent().is_some_and(|folder| folder.ends_with("worktrees"));
    let is_claudes =
        inner.ancestors().take_while(|it| *it != project).any(|it| it.ends_with(".claude/worktrees"));
    inner.starts_with(project) && !is_linked && !is_claudes
}

/// The folder in `other` that lies where `start` does in `project`.
fn counterpart(start: &Path, project: &Path, other: &Path) -> Option<AbsPath> {
    let folder: PathBuf =
        other.iter().chain(start.canonicalize().ok()?.strip_prefix(project).ok()?).collect();
    folder.is_dir().then(|| AbsPath::assert(folder))
}
