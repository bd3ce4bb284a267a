//! `service install` and `service uninstall`.

use anyhow::Result;
use clap::{Args, Subcommand};
use instructd_setup::service::{Step, steps_to_install, steps_to_uninstall};

use crate::terminal::{self, BOLD, Plain};

#[derive(Subcommand)]
pub enum Service {
    /// Write the systemd user units (on macOS, a launchd agent) and start them
    Install(Flags),
    /// Stop the service and remove its files
    Uninstall(Flags),
}

/// A wrong guess, such as `install --uninstall`, is answered with this, so it has both forms.
const USAGE: &str = "instructd service install [--dry-run]
       instructd service uninstall [--dry-run]";

#[derive(Args)]
#[command(override_usage = USAGE)]
pub struct Flags {
    /// Show what would be done, and do nothing
    #[arg(long)]
    dry_run: bool,
}

impl Service {
    pub fn run(self) -> Result<()> {
        let (steps, Flags { dry_run }) = match self {
            Self::Install(flags) => (steps_to_install()?, flags),
            Self::Uninstall(flags) => (steps_to_uninstall()?, flags),
        };
        for step in steps {
            show(&step, dry_run);
            if !dry_run {
                step.take(terminal::relay)?;
            }
        }
        Ok(())
    }
}

fn show(step: &Step, dry_run: bool) {
    let (verb, object) = match step {
        Step::Write(path, _) => ("write", path.display().to_string()),
        Step::Remove(path) => ("remove", path.display().to_string()),
        Step::StopDaemon => ("stop", "any running daemon".to_owned()),
        Step::Run(words) | Step::RunWhenFree { words, .. } | Step::Try(words) | Step::StopService(words) => {
            ("run", words.join(" "))
        }
    };
    let would = if dry_run { "would " } else { "" };
    terminal::tell(format_args!("{BOLD}{would}{verb}{BOLD:#} {}\n", Plain::line(object)));
    if let (Step::Write(_, text), true) = (step, dry_run) {
        terminal::tell(format_args!("{}\n", Plain::lines(text)));
    }
}
