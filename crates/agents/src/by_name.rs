//! Every dialect that a query can name: the agents, and `universal`.

use std::collections::BTreeSet;
use std::path::Path;

use instructd_proto::wire::{Error, Result};
use instructd_vfs::View;

use crate::agent::{Agent, Home};
use crate::team::Team;
use crate::{registry, universal};

const COMMON_VARIABLES: [&str; 3] = ["HOME", "XDG_CONFIG_HOME", "INSTRUCTD_ETC_DIR"];

pub fn all() -> impl Iterator<Item = &'static Agent> + Clone {
    registry::and(&universal::AGENT)
}

/// The dialect called `id`, which the param `field` has named.
pub fn find(field: &str, id: &str) -> Result<&'static Agent> {
    registry::parse(all(), id).map_err(|message| Error::param(field, message))
}

impl Team {
    /// The file of the worktree at `root`, or the defaults. It can name every dialect.
    pub fn load(view: &View, root: &Path) -> Self {
        Self::read(view.into(), root, &universal::AGENT, |path| view.read(path))
    }
}

/// The variables that `agents` usually read: what a client should send.
pub fn variables(agents: impl Iterator<Item = &'static Agent>) -> BTreeSet<&'static str> {
    let mut names = BTreeSet::from(COMMON_VARIABLES);
    for agent in agents {
        names.extend(agent.variables);
        if let Home::Movable { variable, .. } = agent.home {
            names.insert(variable);
        }
    }
    names
}
