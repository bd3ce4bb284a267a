//! Which agents are in use.

use std::collections::BTreeSet;

use instructd_agents::Agent;

use super::Snapshot;
use crate::globs::any_file_in;
use crate::worktree::inventory::{self, Folder};

impl Snapshot {
    /// Those that the request or the team's file names; else those of which `folders` or the user's home show a sign.
    pub fn agents_in_use<'f>(&self, folders: impl IntoIterator<Item = &'f Folder>) -> Vec<&'static Agent> {
        let own =
            folders.into_iter().filter(|it| !inventory::is_vendored(&self.root, &any_file_in(&it.path)));
        let in_repository: BTreeSet<&Agent> = own.flat_map(|it| &it.signs).copied().collect();
        let has_a_home = |agent: &Agent| agent.has_run(&self.view(), &self.env(), &self.root);
        let is_used = |agent: &&Agent| self.are_named || in_repository.contains(agent) || has_a_home(agent);
        self.agents.iter().copied().filter(is_used).collect()
    }
}
