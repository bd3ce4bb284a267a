//! Which agents are in use.

use std::collections::BTreeSet;

use instructd_agents::Agent;

use super::Snapshot;
use crate::globs::any_file_in;
use crate::worktree::inventory::{self, Folder};

impl Snapshot {
    /// Those that the request or the team's file names; else those of which `folders` or the user's home show a sign.
    pub fn agents_in_use<'f>(&self, folders: impl IntoIterator<Item = &'f Folder>) -> Vec<&'static Agent> {
        let in_repository = self.shown_by(folders);
        let has_a_home = |agent: &Agent| agent.has_run(&self.view(), &self.env(), &self.root);
        let is_used = |agent: &&Agent| self.are_named || in_repository.contains(agent) || has_a_home(agent);
        self.agents.iter().copied().filter(is_used).collect()
    }

    /// Stops asking the agents that need a sign, and are not `in_use`.
    pub fn leave_out_unseen(&mut self, in_use: &[&Agent]) {
        self.agents.retain(|agent| !agent.needs_a_sign || in_use.contains(agent));
    }

    /// The real agents that someone may run in this repository: `asked`, and each other that needs no sign or has one.
    pub fn possible_agents(&self, asked: &[&Agent]) -> Vec<&'static Agent> {
        let shown = self.shown_by(self.folders());
        let is_possible = |agent: &&Agent| {
            !agent.needs_a_sign
                || asked.contains(agent)
                || self.team.agents.contains(agent)
                || shown.contains(agent)
        };
        instructd_agents::all().filter(|agent| agent.is_real()).filter(is_possible).collect()
    }

    fn shown_by<'f>(&self, folders: impl IntoIterator<Item = &'f Folder>) -> BTreeSet<&'static Agent> {
        let own =
            folders.into_iter().filter(|it| !inventory::is_vendored(&self.root, &any_file_in(&it.path)));
        let own = Vec::from_iter(own);
        let all: BTreeSet<&Agent> = own.iter().flat_map(|it| &it.signs).copied().collect();
        let counts = |folder: &Folder, agent: &Agent| {
            !folder.heirs.iter().any(|(owner, heir)| *owner == agent && all.contains(heir))
        };
        own.iter().flat_map(|it| it.signs.iter().copied().filter(|agent| counts(it, agent))).collect()
    }
}
