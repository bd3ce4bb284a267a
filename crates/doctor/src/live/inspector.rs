//! Questions on single files, asked of their newest text.

use std::path::Path;
use std::sync::Arc;

use instructd_agents::{Agent, Home};
use instructd_proto::wire::Result;
use instructd_proto::wire::doctor::Fix;
use instructd_vfs::FileSystem;
use instructd_vfs::atomic::Change;

use super::checkup::Checkup;
use crate::examination;
use instructd_context::Snapshot;
use instructd_plan::fixes::edits;

const SETTINGS_ENDINGS: [&str; 5] = ["json", "jsonc", "toml", "yaml", "yml"];

pub struct Inspector<'c> {
    pub(super) checkup: &'c Checkup,
    pub(super) snapshot: Snapshot,
}

impl<'c> Inspector<'c> {
    /// `checkup` tells which files there are, and `files` what is in them.
    pub fn new(checkup: &'c Checkup, files: Arc<dyn FileSystem>) -> Result<Self> {
        Ok(Self {
            checkup,
            snapshot: examination::snapshot(files, &checkup.examination.snapshot.host, &checkup.params)?,
        })
    }

    pub fn root(&self) -> &Path {
        &self.snapshot.root
    }

    /// The agents that are worth a word, those in use first.
    pub fn agents(&self) -> Vec<&'static Agent> {
        let mut agents = self.snapshot.agents.clone();
        // Nothing can show that one without a home is in use.
        agents.retain(|agent| self.is_in_use(agent) || !matches!(agent.home, Home::None) && agent.is_real());
        agents.sort_by_key(|agent| !self.is_in_use(agent));
        agents
    }

    pub fn is_in_use(&self, agent: &Agent) -> bool {
        self.checkup.in_use.contains(&agent.dialect())
    }

    /// Whether it is an instruction file, a rule or a skill, or one of these imports it.
    pub fn is_instruction(&self, path: &Path) -> bool {
        let identity = self.snapshot.identity(&self.snapshot.view(), path);
        [path, &identity].into_iter().any(|path| self.checkup.knows(path))
            && !self.snapshot.team.is_excluded(path, false)
    }

    /// Whether the doctor has read it, and not as a text for the model.
    pub fn is_settings(&self, path: &Path) -> bool {
        path.extension().is_some_and(|ending| SETTINGS_ENDINGS.iter().any(|known| ending == *known))
            && self.snapshot.view().real_path(path).is_some_and(|real| self.checkup.has_read(&real))
            && !self.is_instruction(path)
    }

    /// What `doctor --fix` would change for this fix alone.
    pub fn changes(&self, fix: &Fix) -> Vec<Change> {
        edits::plan(&self.snapshot, fix.edits.iter().collect())
    }
}
