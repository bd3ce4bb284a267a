//! What each agent makes of the worktree's skills.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::Agent;
use instructd_context::{Question, Snapshot};
use instructd_loader::skills::{Catalogue, Subagent};
use instructd_proto::wire::Skipped;
use instructd_proto::wire::profile::Skill;

/// One agent's skills while it works in one folder.
pub struct SkillRun {
    pub agent: &'static Agent,
    pub folder: PathBuf,
    pub catalogue: Arc<Catalogue>,
    /// Whether what lies above the folder has a run of its own.
    is_nested: bool,
}

impl SkillRun {
    pub fn skills(&self) -> impl Iterator<Item = &Skill> + Clone {
        self.catalogue.list.skills.iter().filter(|it| self.speaks_for(&it.path))
    }

    pub fn skipped(&self) -> impl Iterator<Item = &Skipped> + Clone {
        self.catalogue.list.skipped.iter().filter(|it| self.speaks_for(&it.path))
    }

    pub fn subagents(&self) -> impl Iterator<Item = &Subagent> {
        self.catalogue.subagents.iter().filter(|it| self.speaks_for(&it.path))
    }

    pub fn speaks_for(&self, path: &Path) -> bool {
        !self.is_nested || path.starts_with(&self.folder)
    }
}

/// Asks each agent in the root, where the doctor runs, and in each folder that gives skills.
pub fn survey(snapshot: &Snapshot) -> Vec<SkillRun> {
    let mut folders = snapshot.tree().skill_givers(&snapshot.root);
    folders.extend([snapshot.root.clone(), snapshot.cwd.clone()]);
    folders.retain(|it| *it == snapshot.root || !snapshot.team.is_excluded(it, true));
    // Our own dialect is no agent, and refuses nothing.
    let agents = || {
        snapshot
            .agents
            .iter()
            .copied()
            .filter(|it| it.skills.is_some() && (it.is_real() || snapshot.are_named))
    };
    let pairs = Vec::from_iter(folders.iter().flat_map(|folder| agents().map(move |agent| (folder, agent))));
    let ask = |&(folder, agent): &(&PathBuf, &'static Agent)| {
        // The folder may have gone since the scan. Bad options fail the survey of the texts.
        let catalogue = snapshot.skills(&Question::at_work(agent, &snapshot.root, folder)).ok()?;
        Some(SkillRun {
            agent,
            folder: folder.clone(),
            catalogue,
            is_nested: *folder != snapshot.root && *folder != snapshot.cwd,
        })
    };
    snapshot.in_parallel(&pairs, ask).into_iter().flatten().collect()
}
