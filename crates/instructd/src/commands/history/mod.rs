//! `checkpoint`, `diff` and `rewind`. They work in this process, so that progress shows.

mod narrowing;
mod output;
mod show;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::Result;
use clap::{Args, Subcommand};
use instructd_daemon::with_history;
use instructd_history::History;
use instructd_loader::{Host, place};
use instructd_proto::wire::{AbsPath, Query};
use instructd_vfs::View;

use self::narrowing::Narrowing;
use crate::patch;
use crate::progress::ProgressLine;
use crate::{args, terminal};

const UNCOMMITTED: &str = "uncommitted";

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record the worktree's files, or list the checkpoints
    Checkpoint(Checkpoint),
    /// Show what has changed since a checkpoint, a commit or the start of the branch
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
    /// A checkpoint's id, latest, uncommitted, branch or a git revision [default: uncommitted]
    baseline: Option<String>,
    /// The same as BASELINE
    #[arg(long = "baseline", value_name = "BASELINE", conflicts_with = "dir")]
    named_baseline: Option<String>,
    /// Compare with this checkpoint, and not with the files as they are now
    #[arg(long, value_name = "CHECKPOINT")]
    to: Option<String>,
    #[command(flatten)]
    narrowing: Narrowing,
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
    #[command(flatten)]
    narrowing: Narrowing,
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

/// The root of the worktree around `folder`.
fn root_around(folder: &AbsPath) -> Result<AbsPath> {
    let place = place::locate(&View::default(), &Host::from_process()?, &Query::new(folder.clone()))?;
    Ok(AbsPath::assert(place.root))
}

fn in_worktree<T>(
    root: &AbsPath,
    call: impl FnOnce(&History) -> instructd_proto::wire::Result<T>,
) -> Result<T> {
    let (host, line) = (Host::from_process()?, ProgressLine::new("Reading files"));
    Ok(with_history(&host, root, &|progress| line.show(|| output::describe(progress)), call)?)
}

impl Common {
    fn folder(&self) -> Result<AbsPath> {
        args::folder(self.dir.as_deref())
    }
}

impl Create {
    fn run(self) -> Result<()> {
        let (asked, root) = (SystemTime::now(), root_around(&self.common.folder()?)?);
        let created = in_worktree(&root, |history| {
            history.create(history.request(asked)?, self.label.as_deref(), None)
        })?;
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
        let list = in_worktree(&root_around(&self.common.folder()?)?, |history| {
            history.list(self.label.as_deref())
        })?;
        if self.common.json {
            terminal::print_json(&list)
        } else {
            Ok(output::print([show::list(&list)], false)?)
        }
    }
}

impl Diff {
    /// A lone word is the folder after `--baseline`, or if it has a dot or a slash and a folder has that
    /// name. So `src/` is a folder, and `origin/main` a revision.
    fn baseline_and_dir(&self) -> (&str, Option<&Path>) {
        let (named, first) = (self.named_baseline.as_deref(), self.baseline.as_deref());
        let is_folder =
            |word: &str| named.is_some() || (word.contains(['.', '/']) && Path::new(word).is_dir());
        let (baseline, dir) = match (first, self.common.dir.as_deref()) {
            (Some(word), None) if is_folder(word) => (named, Some(word.as_ref())),
            (first, dir) => (first.or(named), dir),
        };
        (baseline.unwrap_or(UNCOMMITTED), dir)
    }

    fn run(self) -> Result<()> {
        let (baseline, dir) = self.baseline_and_dir();
        let target = self.narrowing.target(dir)?;
        let root = &target.root;
        let mut diff =
            in_worktree(root, |history| history.diff(baseline, self.to.as_deref(), target.part()))?;
        diff.warnings.extend(target.warning.clone());
        if self.common.json {
            return terminal::print_json(&diff);
        }
        let summary = [show::counts(root, &diff), show::remarks(root, &diff.skipped, &diff.warnings)];
        let patches = (diff.files.iter().filter(|_| !self.stat))
            .map(|file| format!("\n{}", patch::coloured(file.patch.split_terminator('\n'))));
        Ok(output::print(summary.into_iter().chain(patches), !self.no_pager && !diff.files.is_empty())?)
    }
}

impl Rewind {
    fn run(self) -> Result<ExitCode> {
        let target = self.narrowing.target(self.common.dir.as_deref())?;
        let mut rewound = in_worktree(&target.root, |history| {
            history.rewind(&self.checkpoint, target.part(), self.dry_run)
        })?;
        rewound.warnings.extend(target.warning.clone());
        if self.common.json {
            terminal::print_json(&rewound)?;
        } else {
            output::print([show::rewound(&target.root, &rewound, &self.narrowing.flags())], false)?;
        }
        Ok(if rewound.incomplete { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}
