//! `doctor`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use instructd_doctor::{Progress, Repair};
use instructd_loader::Host;
use instructd_proto::wire::doctor::{Code, Diagnosis, DoctorParams, Severity};
use instructd_vfs::Disk;
use instructd_vfs::atomic::Change;

use super::{Common, diff, findings, long_form, sarif};
use crate::args::{self, whole_env};
use crate::progress::ProgressLine;
use crate::terminal::{self, Paths, count, print, width};

#[derive(Args)]
pub struct Doctor {
    /// A folder of the worktree [default: the current folder]
    dir: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
    /// Also examine the agents that are not in use
    #[arg(long)]
    all: bool,
    /// Print SARIF 2.1.0
    #[arg(long, conflicts_with = "json")]
    sarif: bool,
    /// Do not report this code; may be repeated
    #[arg(long, value_name = "CODE", value_delimiter = ',', hide_possible_values = true)]
    #[arg(value_parser = code_parser())]
    ignore: Vec<String>,
    /// Examine the worktree as a clean clone has it, so that every machine gets the same findings
    #[arg(long)]
    portable: bool,
    /// Say what a code means, with an example
    #[arg(long, value_name = "CODE", exclusive = true, hide_possible_values = true)]
    #[arg(value_parser = code_parser().try_map(|name| Code::parse(&name)))]
    explain: Option<Code>,
    /// Show the fixes that lose no text, as a diff
    #[arg(long, conflicts_with = "sarif")]
    fix: bool,
    /// Apply them
    #[arg(long, requires = "fix")]
    write: bool,
}

fn code_parser() -> PossibleValuesParser {
    PossibleValuesParser::new(Code::ALL.iter().map(|code| code.name()))
}

impl Doctor {
    pub fn run(self, host: &Host) -> Result<ExitCode> {
        if let Some(code) = self.explain {
            return print(&long_form::text(code, width())).map(|()| ExitCode::SUCCESS);
        }
        let mut params = DoctorParams::new(args::folder(self.dir.as_deref())?);
        (params.root, params.trusted) = (self.common.root()?, self.common.trust.value());
        (params.env, params.options, params.ignore) = (whole_env(), self.common.options(), self.ignore);
        (params.dialects, params.all, params.portable) = (self.common.dialects, self.all, self.portable);
        let Repair { mut diagnosis, changes } = examine(host, &params, self.fix)?;
        let root = diagnosis.root.clone();
        let paths = Paths { root: &root, home: &host.home };
        if self.write && !changes.is_empty() {
            changes.iter().try_for_each(Change::check)?;
            for change in &changes {
                change.apply()?;
                if !self.common.json {
                    print(&diff::text(change, &paths))?;
                }
            }
            diagnosis = examine(host, &params, false)?.diagnosis;
        }
        let is_healthy = diagnosis.findings.iter().all(|finding| finding.severity == Severity::Note);
        if self.common.json {
            terminal::print_json(&diagnosis)
        } else if self.sarif {
            terminal::print_json(&sarif::log(&diagnosis))
        } else {
            let outlook = match (self.fix, self.write) {
                (false, _) => offer(&diagnosis),
                _ if changes.is_empty() => "Nothing to fix automatically.\n".to_owned(),
                (_, true) => format!("Changed {}.\n", count(changes.len(), "file")),
                (_, false) => preview(&changes, &paths),
            };
            print(&(findings::text(&diagnosis, !self.fix, &paths, width()) + &outlook))
        }?;
        Ok(if is_healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn offer(diagnosis: &Diagnosis) -> String {
    let fixes = diagnosis.findings.iter().flat_map(|finding| &finding.fix);
    match fixes.filter(|fix| !fix.edits.is_empty()).count() {
        0 => String::new(),
        number => format!("`instructd doctor --fix` shows the fix for {}.\n", count(number, "finding")),
    }
}

fn preview(changes: &[Change], paths: &Paths<'_>) -> String {
    let diffs: String = changes.iter().map(|change| diff::text(change, paths)).collect();
    format!(
        "\n{diffs}`instructd doctor --fix --write` would change {} as shown.\n",
        count(changes.len(), "file")
    )
}

/// Shows progress on standard error, if that is a terminal and the work is slow.
pub fn progress_line() -> impl Fn(Progress) + Sync {
    let line = ProgressLine::new("Checking the instructions");
    move |progress| {
        line.show(|| match progress {
            Progress::Walking { files } => format!("Looking for instructions: {files} files"),
            Progress::Asking { done, folders } => format!("Checking folders: {done} of {folders}"),
            Progress::Advising => "Working out what would help".to_owned(),
        });
    }
}

fn examine(host: &Host, params: &DoctorParams, plans_fixes: bool) -> Result<Repair> {
    let show = progress_line();
    if plans_fixes {
        return Ok(instructd_doctor::repair(Arc::new(Disk), host, params, &show)?);
    }
    let diagnosis = instructd_doctor::diagnose(Arc::new(Disk), host, params, &show)?;
    Ok(Repair { diagnosis, changes: Vec::new() })
}
