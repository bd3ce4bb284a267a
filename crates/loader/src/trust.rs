//! Which worktrees the user trusts.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use instructd_proto::wire::server::Trust;
use instructd_proto::wire::{AbsPath, Error, Result};
use instructd_vfs::{Follow, View};
use serde::{Deserialize, Serialize};

use crate::host::Host;
use crate::state::{self, Stored};

#[derive(Default, Serialize, Deserialize)]
struct Decisions {
    /// By real path. The nearest folder at or above a root decides.
    folders: BTreeMap<PathBuf, bool>,
}

impl Stored for Decisions {
    const FORMAT: u32 = 1;
}

impl Decisions {
    fn cover(&self, real: &Path) -> bool {
        real.ancestors().find_map(|folder| self.folders.get(folder)).is_some_and(|trusted| *trusted)
    }
}

pub fn path(host: &Host) -> PathBuf {
    host.state_dir.join("trust.json")
}

pub fn is_trusted(view: &View, host: &Host, real_root: &Path) -> Result<bool> {
    Ok(state::load::<Decisions>(view, &path(host))?.cover(real_root))
}

pub fn list(view: &View, host: &Host) -> Result<Vec<Trust>> {
    let folders = state::load::<Decisions>(view, &path(host))?.folders.into_iter();
    Ok(folders.filter_map(|(root, trusted)| Some(Trust { root: root.try_into().ok()?, trusted })).collect())
}

/// Stores a decision, and returns it with the real path of its folder.
pub fn set(host: &Host, Trust { root, trusted }: Trust) -> Result<Trust> {
    let view = View::default();
    if trusted && !view.is_folder(&root) {
        return Err(Error::param("root", format!("{root} is not a folder")));
    }
    // Trust can be taken back from a folder that is gone.
    let real = view.destination(&root, Follow::Dangling);
    if trusted || is_trusted(&view, host, &real)? {
        state::check_name("root", &real)?;
    }
    state::update(&path(host), |decisions: &mut Decisions| {
        // A symlink may have taken the place of a folder since it was trusted.
        decisions.folders.retain(|known, _| *known != *root && *known != real);
        if trusted || decisions.cover(&real) {
            decisions.folders.insert(real.clone(), trusted);
        }
    })?;
    Ok(Trust { root: AbsPath::assert(real), trusted })
}
