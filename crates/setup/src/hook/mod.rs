//! An agent that has a hook, and the file in which that is set up.

mod entries;
mod installation;
mod standing;
mod tables;

use std::path::PathBuf;

use anyhow::Result;
use instructd_agents::Agent;
use instructd_agents::hook::{Form, HookPoint};
use instructd_loader::Host;
use instructd_vfs::View;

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
        let usual = self.point.setup.path(&home_of(self.agent)?, &Host::from_process()?.home);
        Ok(match &self.point.setup.form {
            Form::Entries(form) => (form.file_in_use)(&View::default(), usual),
            Form::Tables | Form::Plugin(_) => usual,
        })
    }
}

/// The program of a command that is `PROGRAM hook AGENT`. A command that does more is the user's own.
fn program_in(command: &str, hooked: Hooked) -> Option<String> {
    let words = shlex::split(command)?;
    let [program, hook, agent, flags @ ..] = &words[..] else { return None };
    let is_hook = hook == "hook" && agent == hooked.agent.id && flags.iter().all(|it| it.starts_with("--"));
    is_hook.then(|| program.clone())
}
