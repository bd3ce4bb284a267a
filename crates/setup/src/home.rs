//! Where an agent keeps its files on this machine.

use std::path::PathBuf;

use anyhow::{Context, Result};
use instructd_agents::Agent;
use instructd_loader::{Environment, Host, whole_env};
use instructd_vfs::View;

/// The agent's own folder, which exists once it has run.
pub fn home_of(agent: &Agent) -> Result<PathBuf> {
    let (env, host) = (whole_env(), Host::from_process()?);
    let cwd = std::env::current_dir().context("the current folder is gone")?;
    agent.home.find(&Environment::new(&env, &host), &cwd).context("no home folder: set HOME to one")
}

pub fn is_on_this_machine(agent: &Agent) -> bool {
    let (Ok(host), Ok(cwd)) = (Host::from_process(), std::env::current_dir()) else { return false };
    agent.has_run(&View::default(), &Environment::new(&whole_env(), &host), &cwd)
}
