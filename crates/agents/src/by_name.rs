//! Every dialect that a query can name: the agents, and `universal`.

use std::collections::BTreeSet;

use instructd_proto::wire::{Error, Result};

use crate::agent::{Agent, Home};
use crate::registry::AGENTS;
use crate::universal;

const COMMON_VARIABLES: [&str; 3] = ["HOME", "XDG_CONFIG_HOME", "INSTRUCTD_ETC_DIR"];

pub fn all() -> impl Iterator<Item = &'static Agent> + Clone {
    AGENTS.iter().copied().chain([&universal::AGENT])
}

/// The dialect called `id`, which the param `field` has named.
pub fn find(field: &str, id: &str) -> Result<&'static Agent> {
    parse(id).map_err(|message| Error::param(field, message))
}

pub(crate) fn parse(id: &str) -> Result<&'static Agent, String> {
    all().find(|agent| agent.id == id).ok_or_else(|| {
        let known: Vec<_> = all().map(|agent| agent.id).collect();
        format!("`{id:.80}` is no dialect; the dialects are {}", known.join(", "))
    })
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
