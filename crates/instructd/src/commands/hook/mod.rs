//! `hook`: gives Claude Code the instructions that it would miss.

mod checkout;
mod checkpoint;
mod claude;
mod context;
mod event;
mod install;
mod subagent;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Subcommand;
use instructd_loader::Host;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give Claude Code the instructions that it would miss
    #[command(subcommand)]
    Hook(Hook),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Hook {
    /// Answer one event of Claude Code, from standard input
    Claude(claude::Flags),
    /// Add the hook to an agent's settings
    Install {
        #[command(flatten)]
        target: install::Target,
        #[command(flatten)]
        flags: claude::Flags,
    },
    /// Remove the hook from an agent's settings
    Uninstall(install::Target),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let Self::Hook(hook) = self;
        match hook {
            Hook::Claude(flags) => claude::run(&flags),
            Hook::Install { target, flags } => target.install(&flags)?,
            Hook::Uninstall(target) => target.uninstall()?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The folder of the user's own settings for Claude Code.
fn config_folder() -> Result<PathBuf> {
    match std::env::var_os("CLAUDE_CONFIG_DIR").filter(|folder| !folder.is_empty()) {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(Host::from_process()?.home.join(".claude")),
    }
}
