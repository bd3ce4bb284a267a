//! `sync`.

mod checkout;
pub mod diff;
mod report;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, Result};
use clap::Args;
use instructd_loader::{Host, path_text};
use instructd_plan::sync::{self, Plan, SyncParams};
use instructd_proto::wire::Dialect;
use instructd_vfs::Disk;
use serde::Serialize;

use crate::args;
use crate::progress::ProgressLine;
use crate::terminal::{self, Paths};
use report::Report;

#[derive(Args)]
pub struct Sync {
    /// A folder of the worktree [default: the current folder]
    dir: Option<PathBuf>,
    /// Add these agents to the team; may be repeated
    #[arg(long = "dialect", short, value_name = "DIALECT", value_delimiter = ',', value_parser = args::dialect_parser())]
    dialects: Vec<Dialect>,
    /// Carry the plan out
    #[arg(long)]
    write: bool,
    /// Exit with 1 if there is something to write, or if someone has edited the output
    #[arg(long, conflicts_with_all = ["write", "remove"])]
    check: bool,
    /// Take all the output of sync away
    #[arg(long)]
    remove: bool,
    /// Show each change as a diff
    #[arg(long, conflicts_with = "json")]
    diff: bool,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
}

/// What was asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Show,
    Check,
    Write,
    Remove,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    plan: &'a Plan,
    #[serde(serialize_with = "path_text::each_lossy")]
    unstaged: Vec<PathBuf>,
}

impl Sync {
    pub fn run(self) -> Result<ExitCode> {
        let host = Host::from_process()?;
        let mode = match self {
            Self { remove: true, .. } => Mode::Remove,
            Self { write: true, .. } => Mode::Write,
            Self { check: true, .. } => Mode::Check,
            _ => Mode::Show,
        };
        let cwd = args::folder(self.dir.as_deref())?;
        let params = SyncParams { cwd, env: args::whole_env(), dialects: self.dialects };
        let make_plan = if mode == Mode::Remove { sync::removal } else { sync::plan };
        let plan = ProgressLine::during("Making the plan", || make_plan(Arc::new(Disk), &host, &params))?;
        let here = &plan.this_checkout;
        let writes = matches!(mode, Mode::Write | Mode::Remove)
            && plan.edited.is_empty()
            && here.in_the_way.is_empty();
        if writes && !plan.is_done() {
            for folder in &here.hollow {
                checkout::remove_hollow(folder)
                    .with_context(|| format!("{} is in the way", folder.display()))?;
            }
            plan.batch.apply()?;
        }
        let checks_the_commit = mode == Mode::Check && plan.is_done();
        let unstaged = if checks_the_commit {
            ProgressLine::during("Checking what is staged", || checkout::unstaged(&host, &params, &plan))?
        } else {
            Vec::new()
        };
        let is_left_open = !unstaged.is_empty() || mode == Mode::Remove && !here.maybe_ours.is_empty();
        if self.json {
            terminal::print_json(&Json { plan: &plan, unstaged })
        } else {
            let paths = Paths { root: &plan.root, home: &host.home };
            let report = Report {
                plan: &plan,
                paths: &paths,
                width: terminal::width(),
                mode,
                added: &params.dialects,
                unstaged: &unstaged,
            };
            terminal::print(&(if self.diff { diffs(&plan, &paths) } else { String::new() } + &report.text()))
        }?;
        let is_done = mode == Mode::Show || writes || plan.is_done();
        Ok(if is_done && !is_left_open { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn diffs(plan: &Plan, paths: &Paths<'_>) -> String {
    plan.batch
        .swaps
        .iter()
        .map(|swap| diff::text(&paths.show(&swap.path), &swap.before, &swap.after))
        .collect()
}
