//! The worktrees in which the user has switched the hooks off.

use std::collections::BTreeSet;
use std::path::PathBuf;

use instructd_loader::state::{self, Stored};
use instructd_loader::{Host, place};
use instructd_proto::wire::{Query, Result};
use instructd_vfs::View;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
struct Switches {
    /// Real paths.
    off: BTreeSet<PathBuf>,
}

impl Stored for Switches {
    const FORMAT: u32 = 1;
}

fn path(host: &Host) -> PathBuf {
    host.state_dir.join("hooks-off.json")
}

/// A folder without a repository is a worktree of its own, so a switch also holds below its folder, as far as
/// no other checkout begins.
pub fn is_off(view: &View, host: &Host, query: &Query) -> Result<bool> {
    let Switches { off } = state::load(view, &path(host))?;
    if off.is_empty() {
        return Ok(false);
    }
    let root = place::locate(view, host, query)?.real_root;
    let mut folders = root.ancestors();
    Ok(folders
        .find(|it| off.contains(*it) || view.exists(&it.join(".git")))
        .is_some_and(|it| off.contains(it)))
}

/// Switches the query's worktree, and returns its root.
pub fn set(host: &Host, query: &Query, is_off: bool) -> Result<PathBuf> {
    let root = place::locate(&View::default(), host, query)?.real_root;
    state::check_name("dir", &root)?;
    state::update(&path(host), |Switches { off }| {
        _ = if is_off { off.insert(root.clone()) } else { off.remove(&root) }
    })?;
    Ok(root)
}
