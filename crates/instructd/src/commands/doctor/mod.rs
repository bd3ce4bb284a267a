//! `explain` and `doctor`, and the arguments that they share.

mod checkup;
mod cost;
mod diff;
mod explain;
mod findings;
mod layout;
mod long_form;
mod reasons;
mod sarif;
mod since;
mod source_line;
mod subagents;
mod table;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::Args;
use instructd_proto::wire::doctor::DialectOptions;
use instructd_proto::wire::{AbsPath, Dialect};
use serde_json::Value;

use crate::args::{self, TrustArgs};
use checkup::Doctor;
pub(super) use checkup::progress_line;
use explain::Explain;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show which agent reads which instruction file, and why not
    Explain(Explain),
    /// Find lost, repeated and outdated instructions
    Doctor(Doctor),
}

#[derive(Args)]
struct Common {
    /// Only these agents; may be repeated [default: those of .instructd.toml, else those in use]
    #[arg(long = "dialect", short, value_name = "DIALECT", value_delimiter = ',', value_parser = args::dialect_parser())]
    dialects: Option<Vec<Dialect>>,
    /// The worktree [default: the nearest folder with .git]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// An option of one dialect, such as claude.version=2.1.328; may be repeated
    #[arg(long = "option", short, value_name = "DIALECT.NAME=VALUE", value_parser = dialect_option)]
    options: Vec<(Dialect, String, Value)>,
    #[command(flatten)]
    trust: TrustArgs,
    /// Print the RPC result
    #[arg(long)]
    json: bool,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let host = instructd_daemon::host_with_history()?;
        match self {
            Self::Explain(command) => command.run(&host).map(|()| ExitCode::SUCCESS),
            Self::Doctor(command) => command.run(&host),
        }
    }
}

impl Common {
    fn root(&self) -> Result<Option<AbsPath>> {
        self.root.as_deref().map(|root| args::folder(Some(root))).transpose()
    }

    fn options(&self) -> DialectOptions {
        let mut options = DialectOptions::new();
        for (dialect, name, value) in self.options.iter().cloned() {
            options.entry(dialect).or_default().insert(name, value);
        }
        options
    }
}

fn dialect_option(text: &str) -> Result<(Dialect, String, Value), &'static str> {
    let (key, value) = args::assignment(text)?;
    let (dialect, name) = key.split_once('.').ok_or("expected DIALECT.NAME=VALUE")?;
    Ok((Dialect::new(dialect), name.to_owned(), value))
}
