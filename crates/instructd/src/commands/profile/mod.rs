//! `profile`, `permission`, `skill` and `migrate`.

mod migrate;
mod permission;
mod profiles;
mod show;
mod skill;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand};
use instructd_loader::Host;
use instructd_proto::wire::{AbsPath, Skipped};

use crate::args::{self, TrustArgs};
use crate::terminal::{Paths, Plain};

pub use skill::print_skills;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Compare and change Zed's profiles, which decide an agent's tools
    Profile(profiles::Profiles),
    /// Try Zed's tool permissions on a call
    Permission(permission::Permission),
    /// List and read an agent's skills
    Skill(skill::Skills),
    /// Move instructions out of an old store
    #[command(subcommand)]
    Migrate(migrate::Migrate),
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let host = Host::from_process()?;
        let is_sound = match self {
            Self::Profile(command) => command.run(&host),
            Self::Permission(command) => command.run(&host),
            Self::Skill(command) => command.run(&host),
            Self::Migrate(command) => command.run(&host),
        };
        Ok(if is_sound? { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

#[derive(Args)]
struct WorktreeArgs {
    /// Where the agent runs [default: the current folder]
    #[arg(long, short = 'C', value_name = "DIR")]
    dir: Option<PathBuf>,
    /// The worktree [default: the nearest folder with .git]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    #[command(flatten)]
    trust: TrustArgs,
}

impl WorktreeArgs {
    fn cwd(&self) -> Result<AbsPath> {
        args::folder(self.dir.as_deref())
    }

    fn root(&self) -> Result<Option<AbsPath>> {
        self.root.as_deref().map(|root| args::folder(Some(root))).transpose()
    }
}

/// A path with `~` for the home folder, and its line.
fn place(host: &Host, path: &Path, line: Option<usize>) -> String {
    // No absolute path lies in a relative root.
    let path = Paths { root: Path::new("."), home: &host.home }.show(path);
    line.map_or_else(|| path.clone(), |line| format!("{path}:{line}"))
}

/// The place, and below it the cause.
fn describe(host: &Host, entry: &Skipped) -> String {
    format!("{}\n  {}", place(host, &entry.path, entry.line), Plain::line(&entry.message))
}
