//! How much of the repository's instructions each agent gets now, with whatever sync has written.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use instructd_agents::Agent;
use instructd_context::Loaded;
use instructd_proto::wire::Result;
use instructd_vfs::{FileSystem, Overlay, View};

use super::ground::Ground;
use super::scene;
use crate::clean_clone;

/// Counted as a plan counts its [`Lines`](super::Lines).
pub struct Coverage {
    pub agent: &'static Agent,
    /// All the lines that it should have.
    pub total: usize,
    pub gets: usize,
    /// Those that sync could only point it to.
    pub pointed: usize,
    /// Whether sync has written for it.
    pub is_synced: bool,
    /// Whether sync plans for it without being told to. `None` if sync cannot plan here at all.
    pub is_in_team: Option<bool>,
}

impl Coverage {
    /// Whether there are lines that it neither gets nor is pointed to.
    pub fn has_a_gap(&self) -> bool {
        self.gets + self.pointed < self.total
    }
}

pub fn of(ground: &Ground, agents: &[&'static Agent]) -> Result<Vec<Coverage>> {
    let (scenes, team) = (scene::all(ground, agents)?, ground.team(&[]).ok());
    let mut files = Overlay::over(ground.clone.clone());
    clean_clone::with_new_git_folder(&mut files, ground.root());
    let files: Arc<dyn FileSystem> = Arc::new(files);

    let of_agent = |&(index, &agent): &(usize, &&'static Agent)| {
        let (mut total, mut lacking, mut pointed, mut named) = (0, 0, 0, HashSet::new());
        for scene in &scenes {
            let (wants, view) = (&scene.wants[index], View::of(files.clone()));
            let receive =
                || scene.reception(&ground.worktree, &view, agent, &ground.worktree.documents, |_| None);
            let now = (!ground.found.is_empty()).then(receive).transpose()?;
            let own = now.as_ref().map_or(&wants.shares.own, |now| &now.own);
            named.extend(named_in(ground, own));
            total += scene.lacking_lines(wants, &[]);
            for need in scene.lacking(wants, own) {
                lacking += need.lines + need.disputed_lines;
                if named.contains(&need.real) {
                    pointed += need.lines;
                }
            }
        }
        let is_synced = ground.known.agents.iter().any(|id| id == agent.id);
        let is_in_team = team.as_ref().map(|(team, _)| team.contains(&agent));
        Ok(Coverage { agent, total, gets: total.saturating_sub(lacking), pointed, is_synced, is_in_team })
    };
    ground.worktree.in_parallel(&Vec::from_iter(agents.iter().enumerate()), of_agent).into_iter().collect()
}

/// The files that sync has named in those that an agent loads.
fn named_in(ground: &Ground, own: &[Loaded]) -> Vec<PathBuf> {
    let loaded: HashSet<_> =
        own.iter().filter_map(|it| it.held.real.strip_prefix(ground.root()).ok()).collect();
    let entries = ground.known.entries.iter().filter(|entry| loaded.contains(&*entry.path));
    entries.flat_map(|entry| &entry.sources).map(|source| ground.root().join(source)).collect()
}
