//! `hook`: gives each agent the instructions that it would miss.

mod ancestors;
mod answer;
mod checkout;
mod checkpoint;
mod install;
mod preview;
mod status;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgMatches, Args, FromArgMatches, Subcommand};
use instructd_daemon::delivery::switch;
use instructd_loader::Host;
use instructd_proto::wire::Query;
use instructd_setup::hook::Hooked;
use instructd_vfs::View;

use crate::args;
use crate::terminal::{self, Plain};

/// The agent waits for us, so we wait only this long for each answer of the daemon.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give each agent the instructions that it would miss
    #[command(subcommand)]
    Hook(Hook),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Hook {
    /// Add the hook to the settings of each agent on this machine, or of those that you name
    Install {
        #[command(flatten)]
        choice: install::Choice,
        /// Also take a checkpoint for each prompt [default: as the installed hook does]
        #[arg(long)]
        checkpoints: bool,
        /// Stop taking checkpoints
        #[arg(long, conflicts_with = "checkpoints")]
        no_checkpoints: bool,
    },
    /// Remove the hook again
    Uninstall(install::Choice),
    /// Say for each agent whether its hook is installed and runs, and what it last delivered here
    Status(status::Arguments),
    /// Show what the hook would give an agent here
    Preview(preview::Arguments),
    /// Stop the hooks in one worktree
    Off(Worktree),
    /// Let them run there again
    On(Worktree),
    #[command(flatten)]
    Event(EventOf),
}

#[derive(Args)]
pub struct Flags {
    /// Also take a checkpoint for each prompt
    #[arg(long)]
    checkpoints: bool,
}

#[derive(Args)]
pub struct Worktree {
    /// A folder in the worktree [default: the current folder]
    dir: Option<PathBuf>,
}

#[derive(Args)]
struct EventArguments {
    #[command(flatten)]
    flags: Flags,
    /// Which of the entries for one event this is
    #[arg(long, value_name = "N", default_value_t = 1, hide = true)]
    part: u8,
}

/// One subcommand for each agent that has a hook.
pub struct EventOf(Hooked, EventArguments);

impl Subcommand for EventOf {
    fn augment_subcommands(command: clap::Command) -> clap::Command {
        command.subcommands(Hooked::all().map(|Hooked { agent, .. }| {
            let about = format!("Answer one event of {}, from standard input", agent.name);
            clap::Command::new(agent.id).about(about).defer(EventArguments::augment_args)
        }))
    }

    fn augment_subcommands_for_update(command: clap::Command) -> clap::Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Hooked::called(name).is_some()
    }
}

impl FromArgMatches for EventOf {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let known = matches.subcommand().and_then(|(name, matches)| Some((Hooked::called(name)?, matches)));
        let (hooked, matches) =
            known.ok_or_else(|| clap::Error::new(clap::error::ErrorKind::InvalidSubcommand))?;
        Ok(Self(hooked, EventArguments::from_arg_matches(matches)?))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|parsed| *self = parsed)
    }
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let Self::Hook(hook) = self;
        match hook {
            Hook::Install { choice, checkpoints, no_checkpoints } => {
                return choice.install((checkpoints || no_checkpoints).then_some(checkpoints));
            }
            Hook::Uninstall(choice) => return choice.uninstall(),
            Hook::Status(arguments) => arguments.run()?,
            Hook::Preview(arguments) => arguments.run()?,
            Hook::Off(worktree) => worktree.switch(true)?,
            Hook::On(worktree) => worktree.switch(false)?,
            Hook::Event(EventOf(it, EventArguments { flags, part })) => {
                answer::run(it.agent, it.point, flags, part)
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Worktree {
    fn switch(&self, is_off: bool) -> Result<()> {
        let (host, query) = (Host::from_process()?, Query::new(args::folder(self.dir.as_deref())?));
        let root = switch::set(&host, &query, is_off)?;
        let root = Plain::line(root.display());
        let is_as_asked = switch::is_off(&View::default(), &host, &query)? == is_off;
        anyhow::ensure!(
            is_as_asked,
            "the hooks are off for a folder above {root}; run `instructd hook on` there"
        );
        Ok(writeln!(terminal::stdout(), "the hooks are {} in {root}", if is_off { "off" } else { "on" })?)
    }
}

/// An agent keeps a hook's standard error in its debug log.
fn log(fault: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "instructd: {}", Plain::line(format!("{fault:#}")));
}
