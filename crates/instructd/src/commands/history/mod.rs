//! `checkpoint`, `diff` and `rewind`. They work in this process, so that progress shows.

mod output;
pub(super) mod patch;
mod show;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Subcommand, ValueEnum};
use instructd_core::view::View;
use instructd_core::{Host, place};
use instructd_daemon::with_history;
use instructd_history::History;
use instructd_proto::wire::history::{Only, PathSkipReason};
use instructd_proto::wire::{AbsPath, Query};

use crate::progress::ProgressLine;
use crate::{args, terminal};

const UNCOMMITTED: &str = "uncommitted";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record the worktree's files, or list the checkpoints
    Checkpoint(Checkpoint),
    /// Show what has changed since a checkpoint, the last commit or the start of the branch
    Diff(Diff),
    /// Put the files back as a checkpoint has them
    Rewind(Rewind),
}

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Checkpoint {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    create: Create,
}

#[derive(Subcommand)]
enum Action {
    /// Take a checkpoint and print its id (the default)
    Create(Create),
    /// List the checkpoints, newest first
    List(List),
}

#[derive(Args)]
struct Create {
    /// A few words to know it by
    #[arg(long, short = 'm', value_name = "TEXT")]
    label: Option<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct List {
    /// Only those with this label
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub struct Diff {
    /// A checkpoint's id, latest, uncommitted (or HEAD) or branch [default: uncommitted]
    baseline: Option<String>,
    /// The same as BASELINE
    #[arg(long = "baseline", value_name = "BASELINE", conflicts_with = "dir")]
    named_baseline: Option<String>,
    /// Compare only these files
    #[arg(long, value_name = "WHAT")]
    only: Option<Narrowing>,
    /// Show the counts without the patches
    #[arg(long)]
    stat: bool,
    /// Print straight to the terminal
    #[arg(long)]
    no_pager: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub struct Rewind {
    /// A checkpoint's id, or latest
    checkpoint: String,
    /// Restore only these files
    #[arg(long, value_name = "WHAT")]
    only: Option<Narrowing>,
    /// Say what would happen, and change nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    /// A folder of the worktree [default: the current folder]
    dir: Option<PathBuf>,
    /// Print the RPC result
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Narrowing {
    Instructions,
}

impl From<Narrowing> for Only {
    fn from(Narrowing::Instructions: Narrowing) -> Self {
        Self::Instructions
    }
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        match self {
            Self::Checkpoint(Checkpoint { action: Some(Action::List(list)), .. }) => list.run()?,
            Self::Checkpoint(
                Checkpoint { action: Some(Action::Create(create)), .. } | Checkpoint { create, .. },
            ) => create.run()?,
            Self::Diff(diff) => diff.run()?,
            Self::Rewind(rewind) => return rewind.run(),
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Runs `call` on the worktree around `folder`, and gives that worktree's root with the result.
fn in_worktree<T>(
    folder: AbsPath,
    call: impl FnOnce(&History) -> instructd_proto::wire::Result<T>,
) -> Result<(AbsPath, T)> {
    let (host, line) = (Host::from_process()?, ProgressLine::new());
    let root = AbsPath::assert(place::locate(&View::default(), &host, &Query::new(folder))?.root);
    let result = with_history(&host, &root, &|progress| line.show(|| output::describe(progress)), call)?;
    Ok((root, result))
}

impl Common {
    fn folder(&self) -> Result<AbsPath> {
        args::folder(self.dir.as_deref())
    }
}

impl Create {
    fn run(self) -> Result<()> {
        let (root, created) =
            in_worktree(self.common.folder()?, |history| history.create(self.label.as_deref()))?;
        if self.common.json {
            return terminal::print_json(&created);
        }
        // Only the id goes to standard output, for `id=$(instructd checkpoint)`.
        anstream::eprint!("{}", show::remarks(&root, &created.skipped, &created.warnings));
        Ok(output::print([created.checkpoint + "\n"], false)?)
    }
}

impl List {
    fn run(self) -> Result<()> {
        let (_, list) = in_worktree(self.common.folder()?, |history| history.list(self.label.as_deref()))?;
        if self.common.json {
            terminal::print_json(&list)
        } else {
            Ok(output::print([show::list(&list)], false)?)
        }
    }
}

impl Diff {
    /// A lone word names the folder after `--baseline`, or if it has a dot or a slash, as no baseline does.
    fn baseline_and_folder(&self) -> Result<(&str, AbsPath)> {
        let (named, first) = (self.named_baseline.as_deref(), self.baseline.as_deref());
        let is_folder = |word: &str| named.is_some() || word.contains(['.', '/']);
        let (baseline, dir) = match (first, self.common.dir.as_deref()) {
            (Some(word), None) if is_folder(word) => (named, Some(word.as_ref())),
            (first, dir) => (first.or(named), dir),
        };
        Ok((baseline.unwrap_or(UNCOMMITTED), args::folder(dir)?))
    }

    fn run(self) -> Result<()> {
        let only = self.only.map(Only::from);
        let (baseline, folder) = self.baseline_and_folder()?;
        let (root, diff) = in_worktree(folder, |history| history.diff(baseline, only))?;
        if self.common.json {
            return terminal::print_json(&diff);
        }
        let summary = [show::counts(&root, &diff), show::remarks(&root, &diff.skipped, &diff.warnings)];
        let patches = (diff.files.iter().filter(|_| !self.stat))
            .map(|file| format!("\n{}", patch::coloured(file.patch.split_terminator('\n'))));
        Ok(output::print(summary.into_iter().chain(patches), !self.no_pager && !diff.files.is_empty())?)
    }
}

impl Rewind {
    fn run(self) -> Result<ExitCode> {
        let rewind =
            |history: &History| history.rewind(&self.checkpoint, self.only.map(Only::from), self.dry_run);
        let (root, rewound) = in_worktree(self.common.folder()?, rewind)?;
        if self.common.json {
            terminal::print_json(&rewound)?;
        } else {
            output::print([show::rewound(&root, &rewound, self.only.is_some())], false)?;
        }
        let mut reasons = rewound.skipped.iter().map(|skipped| skipped.reason);
        let fell_short =
            reasons.any(|reason| matches!(reason, PathSkipReason::Changed | PathSkipReason::Failed));
        Ok(if fell_short { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
