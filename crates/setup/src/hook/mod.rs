//! An agent that has a hook, and the file in which that is set up.

mod entries;
mod installation;
mod standing;

use std::path::PathBuf;

use anyhow::Result;
use instructd_agents::Agent;
use instructd_agents::hook::HookPoint;
use instructd_loader::Host;

use crate::home::home_of;
pub use installation::Installation;
pub use standing::Standing;

#[derive(Clone, Copy)]
pub struct Hooked {
    pub agent: &'static Agent,
    pub point: &'static HookPoint,
}

impl Hooked {
    pub fn all() -> impl Iterator<Item = Self> {
        instructd_agents::all().filter_map(|agent| Some(Self { agent, point: agent.hook_point? }))
    }

    pub fn called(name: &str) -> Option<Self> {
        Self::all().find(|it| it.agent.id == name)
    }

    pub fn personal_file(self) -> Result<PathBuf> {
        Ok(self.point.setup.path(&home_of(self.agent)?, &Host::from_process()?.home))
    }
}
