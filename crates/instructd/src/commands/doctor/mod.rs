//! `explain` and `doctor`.

mod diff;
mod findings;
mod rules;
mod sarif;
mod table;

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use clap::builder::PossibleValuesParser;
use instructd_analysis::Progress;
use instructd_loader::{Host, place};
use instructd_proto::wire::doctor::{Code, Diagnosis, DialectOptions, DoctorParams, ExplainParams, Severity};
use instructd_proto::wire::{AbsPath, Dialect, Env, Query};
use instructd_vfs::atomic::Change;
use instructd_vfs::{Disk, View};
use serde_json::Value;

use crate::args::{self, TrustArgs};
use crate::progress::ProgressLine;
use crate::terminal::{self, Paths, count};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show which agent reads which instruction file, and why not
    Explain(Explain),
    /// Find the instructions that agents lose without a word
    Doctor(Doctor),
}

#[derive(Args)]
struct Common {
    /// Only these agents; may be repeated [default: all]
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

#[derive(Args)]
pub struct Explain {
    /// A source file, an instruction file, or a folder to start in [default: the current folder]
    path: Option<PathBuf>,
    /// Where the agents start, if PATH is a file [default: the current folder]
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub struct Doctor {
    /// A folder of the worktree [default: the current folder]
    dir: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    /// Print SARIF 2.1.0
    #[arg(long, conflicts_with = "json")]
    sarif: bool,
    /// Do not report this code; may be repeated
    #[arg(long, value_name = "CODE", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(Code::ALL.iter().map(|code| code.name())))]
    ignore: Vec<String>,
    /// Show the fixes that lose no text, as a diff
    #[arg(long, conflicts_with = "sarif")]
    fix: bool,
    /// Apply them
    #[arg(long, requires = "fix")]
    write: bool,
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let host = Host::from_process()?;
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

impl Explain {
    fn run(self, host: &Host) -> Result<()> {
        let path = self.path.as_deref().map(std::path::absolute).transpose()?;
        let mut cwd = args::folder(self.from.as_deref())?;
        if let Some(root) =
            path.as_deref().filter(|_| self.from.is_none()).and_then(|it| other_worktree(host, &cwd, it))
        {
            cwd = root;
        }
        let mut params = ExplainParams::new(cwd);
        (params.root, params.trusted) = (self.common.root()?, self.common.trust.value());
        (params.env, params.options, params.path) = (whole_env(), self.common.options(), path);
        params.dialects = Some(self.common.dialects.unwrap_or_else(args::all_dialects));
        let explanation = instructd_analysis::explain(Arc::new(Disk), host, &params)?;
        if self.common.json {
            return terminal::print_json(&explanation);
        }
        print(&table::text(&explanation, &Paths { root: &explanation.root, home: &host.home }, width())?)
    }
}

/// The root of the worktree that holds `file`, if that is not the one of `cwd`.
fn other_worktree(host: &Host, cwd: &AbsPath, file: &Path) -> Option<AbsPath> {
    let view = View::default();
    let root = |folder: &Path| {
        Some(place::locate(&view, host, &Query::new(AbsPath::assert(folder))).ok()?.real_root)
    };
    let theirs = file.ancestors().find_map(root).filter(|theirs| view.exists(&theirs.join(".git")))?;
    (root(cwd)? != theirs).then(|| AbsPath::assert(theirs))
}

impl Doctor {
    fn run(self, host: &Host) -> Result<ExitCode> {
        let mut params = DoctorParams::new(args::folder(self.dir.as_deref())?);
        (params.root, params.trusted) = (self.common.root()?, self.common.trust.value());
        (params.env, params.options, params.ignore) = (whole_env(), self.common.options(), self.ignore);
        (params.dialects, params.candidates) = (self.common.dialects, Some(args::all_dialects()));
        let mut diagnosis = diagnose(host, &params)?;
        let root = diagnosis.root.clone();
        let paths = Paths { root: &root, home: &host.home };
        // Only what `--fix` shows. A loss that this brings to light is left for the next run.
        let changes = if self.write {
            instructd_analysis::plan(Arc::new(Disk), &diagnosis.findings)
        } else {
            Vec::new()
        };
        changes.iter().try_for_each(Change::check)?;
        for change in &changes {
            change.apply()?;
            if !self.common.json {
                print(&diff::text(change, &paths))?;
            }
        }
        if !changes.is_empty() {
            diagnosis = diagnose(host, &params)?;
        }
        let is_healthy = diagnosis.findings.iter().all(|finding| finding.severity == Severity::Note);
        let printed = if self.common.json {
            terminal::print_json(&diagnosis)
        } else if self.sarif {
            terminal::print_json(&sarif::log(&diagnosis))
        } else {
            let outlook = outlook(&diagnosis, &paths, self.fix, changes.len());
            print(&(findings::text(&diagnosis, &paths, width())? + &outlook))
        };
        match printed {
            // The verdict stands, even if the reader has left.
            Err(error) if !error.downcast_ref().is_some_and(terminal::is_closed_pipe) => Err(error),
            _ => Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE }),
        }
    }
}

/// What `--fix` has done, or can do.
fn outlook(diagnosis: &Diagnosis, paths: &Paths<'_>, shows_diff: bool, fixed: usize) -> String {
    let changes = instructd_analysis::plan(Arc::new(Disk), &diagnosis.findings);
    let files = count(changes.len(), "file");
    match fixed {
        1.. if changes.is_empty() => format!("Made {}.\n", count(fixed, "change")),
        1.. => format!("Made {}. `instructd doctor --fix` shows more for {files}.\n", count(fixed, "change")),
        _ if changes.is_empty() && shows_diff => "Nothing to fix automatically.\n".to_owned(),
        _ if changes.is_empty() => String::new(),
        _ if shows_diff => {
            let diffs: String = changes.iter().map(|change| diff::text(change, paths)).collect();
            format!("\n{diffs}`instructd doctor --fix --write` would change {files} as shown.\n")
        }
        _ => format!("`instructd doctor --fix` shows fixes for {files}.\n"),
    }
}

/// With a line of progress on standard error, if that is a terminal and the work is slow.
fn diagnose(host: &Host, params: &DoctorParams) -> Result<Diagnosis> {
    let line = ProgressLine::new();
    let diagnosis = instructd_analysis::diagnose(Arc::new(Disk), host, params, &|progress| {
        line.show(|| match progress {
            Progress::Walking { files } => format!("Looking for instructions: {files} files"),
            Progress::Asking { done, folders } => format!("Checking folders: {done} of {folders}"),
        });
    });
    Ok(diagnosis?)
}

/// A setting may name any variable, and nothing leaves this process.
fn whole_env() -> Env {
    let set = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok())));
    set.collect()
}

fn width() -> usize {
    terminal_size::terminal_size_of(std::io::stdout()).map_or(80, |(width, _)| usize::from(width.0).max(40))
}

/// `text` in lines of at most `width`, or 100 for legibility. A long path stays whole.
fn paragraph(text: &str, first: &str, rest: &str, width: usize) -> String {
    let options = textwrap::Options::new(width.min(100)).initial_indent(first).subsequent_indent(rest);
    textwrap::fill(text, options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation))
        + "\n"
}

fn print(text: &str) -> Result<()> {
    Ok(terminal::stdout().write_all(text.as_bytes())?)
}
