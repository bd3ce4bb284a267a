//! Which agents are in use.

use std::collections::BTreeSet;

use instructd_agents::Agent;
use instructd_proto::wire::Dialect;

use crate::inventory::{self, Folder};
use crate::loss::Loss;
use crate::worktree::{Worktree, any_file_in};

pub struct Usage(Vec<&'static Agent>);

impl Usage {
    /// Those that the request or the team's file names; else those of which the repository or the user's home shows a sign.
    pub fn of(worktree: &Worktree<'_>, folders: &[Folder]) -> Self {
        let own = folders.iter().filter(|it| !inventory::is_vendored(&worktree.root, &any_file_in(&it.path)));
        let in_repository: BTreeSet<&Agent> = own.flat_map(|it| &it.signs).copied().collect();
        let is_used = |agent: &&Agent| {
            worktree.are_named
                || in_repository.contains(agent)
                || worktree.home_of(agent).is_some_and(|folder| worktree.view().is_folder(&folder))
        };
        Self(worktree.agents.iter().copied().filter(is_used).collect())
    }

    /// Whether the agent that suffers `loss` is in use.
    pub fn feels(&self, loss: &Loss) -> bool {
        loss.agent.is_some_and(|agent| self.has(agent))
    }

    pub fn has(&self, agent: &Agent) -> bool {
        self.0.contains(&agent)
    }

    pub fn dialects(&self) -> Vec<Dialect> {
        self.0.iter().map(|agent| agent.dialect()).collect()
    }
}
