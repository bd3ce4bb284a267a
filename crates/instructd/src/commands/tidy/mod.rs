//! `tidy`.

mod report;

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Result, bail};
use clap::Args;
use instructd_context::{Choice, Snapshot, scan};
use instructd_daemon::with_history;
use instructd_loader::Host;
use instructd_plan::tidy::{self, Plan, Request};
use instructd_proto::wire::{AbsPath, Dialect, Error, Query};
use instructd_vfs::atomic::{Batch, Content, Swap};
use instructd_vfs::{Disk, Follow, View};
use serde::Serialize;

use super::doctor::progress_line;
use super::sync::diff;
use crate::args;
use crate::progress::ProgressLine;
use crate::terminal::{self, Paths};
use report::Report;

#[derive(Args)]
pub struct Tidy {
    /// A folder of the worktree [default: the current folder]
    dir: Option<PathBuf>,
    /// Add these agents to the team; may be repeated
    #[arg(long = "dialect", short, value_name = "DIALECT", value_delimiter = ',', value_parser = args::dialect_parser())]
    dialects: Vec<Dialect>,
    /// Where two files differ at the same place, keep this one's version; may be repeated
    #[arg(long, value_name = "FILE")]
    prefer: Vec<PathBuf>,
    /// Carry the plan out
    #[arg(long)]
    write: bool,
    /// Show each change as a diff
    #[arg(long, conflicts_with_all = ["json", "markdown"])]
    diff: bool,
    /// Print the plan as the description of a pull request
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
    /// Print the plan as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    plan: &'a Plan,
    /// The files that it would create, change or remove.
    files: Vec<AbsPath>,
    uncommitted: &'a [AbsPath],
    written: bool,
}

impl Tidy {
    pub fn run(self) -> Result<ExitCode> {
        let (host, cwd) = (Host::from_process()?, args::folder(self.dir.as_deref())?);
        let open = || {
            Snapshot::new(
                Arc::new(Disk),
                &host,
                Query::at(cwd.clone(), None, args::whole_env(), Some(false)),
                Choice::default(),
            )
        };
        let mut here = open()?;
        if !here.view().exists(&here.root.join(".git")) {
            bail!(
                "{} is not in a git repository. Tidy moves and removes files, and needs git as the way back",
                cwd.display()
            );
        }
        let pending = here.root.join(tidy::PENDING);
        if Batch::is_unfinished(&here.view(), &pending) {
            if !self.write || here.tracked.has(&pending) {
                bail!(
                    "an earlier write was cut short, and has left {}. `instructd tidy --write` finishes it, unless that folder is committed",
                    tidy::PENDING
                );
            }
            Batch::finish(&pending)?;
            terminal::tell("Finished an earlier write that was cut short.");
            here = open()?;
        }
        let here = here.laid_out(scan::scan(&here, &here.root, &progress_line()));
        let preferred = self.prefer.iter().map(|file| preferred(&here, file)).collect::<Result<Vec<_>>>()?;
        let request = Request { dialects: &self.dialects, preferred: &preferred, searched: Some(&Disk) };
        let plan = ProgressLine::during("Making the plan", || tidy::plan(&here, &request))?;
        let is_idle = |file: &&PathBuf| !plan.conflicts.is_empty() && !here.view().exists(file);
        if let Some(file) = preferred.iter().find(is_idle) {
            bail!("--prefer names {}, which does not exist", file.display());
        }
        let uncommitted = uncommitted(&host, &plan)?;
        let written = self.write && uncommitted.is_empty() && !plan.is_done();
        if written {
            plan.batch.apply()?;
        }
        let paths = Paths { root: &plan.root, home: &host.home };
        let report = Report { plan: &plan, paths: &paths, uncommitted: &uncommitted, written };
        if self.json {
            let files = plan.batch.swaps.iter().map(|swap| AbsPath::assert(&swap.path)).collect();
            terminal::print_json(&Json { plan: &plan, files, uncommitted: &uncommitted, written })?;
        } else if self.markdown {
            terminal::print(&report.markdown())?;
        } else {
            terminal::print(
                &(if self.diff { diffs(&plan, &paths) } else { String::new() }
                    + &report.text(terminal::width())),
            )?;
        }
        if self.write && !uncommitted.is_empty() {
            bail!("{}", report.refusal());
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The real path of a file that is named from the current folder, or else from the root.
fn preferred(here: &Snapshot, file: &PathBuf) -> Result<PathBuf> {
    let (view, given) = (here.view(), std::path::absolute(file)?);
    let is_inside = view.real_path(&given).is_some_and(|real| real.starts_with(&here.root));
    Ok(view.destination(&if is_inside { given } else { here.root.join(file) }, Follow::Existing))
}

/// The files that the plan would change, and that git could not bring back.
fn uncommitted(host: &Host, plan: &Plan) -> Result<Vec<AbsPath>> {
    let changed =
        Vec::from_iter(plan.batch.swaps.iter().filter_map(|swap| Some((&swap.path, swap.before.as_ref()?))));
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let head = match with_history(host, &plan.root, &|_| {}, |history| Ok(history.commit_tree("HEAD").ok())) {
        Ok(Some((_, tree))) => tree,
        // There is no commit yet.
        Ok(None) => return Ok(changed.into_iter().map(|(path, _)| AbsPath::assert(path)).collect()),
        Err(error) => return Err(error.into()),
    };
    let view = View::of(head.clone());
    // Git may change line ends on the way.
    let lines = |bytes: &[u8]| Vec::from_iter(bytes.iter().copied().filter(|byte| *byte != b'\r'));
    let is_committed = |(path, content): &(&PathBuf, &Content)| match (content, view.link_target(path)) {
        (Content::Link(target), committed) => committed.as_ref() == Some(target),
        (Content::File(bytes), None) => view.read(path).is_ok_and(|file| lines(&file.bytes) == lines(bytes)),
        (Content::File(_), Some(_)) => false,
    };
    let uncommitted =
        changed.into_iter().filter(|it| !is_committed(it)).map(|(path, _)| AbsPath::assert(path)).collect();
    head.failure().map_or(Ok(uncommitted), |(path, cause)| Err(Error::io(path, cause).into()))
}

/// A file that is renamed shows as that, as it does in git.
fn diffs(plan: &Plan, paths: &Paths<'_>) -> String {
    let swap_at = |path: &PathBuf| plan.batch.swaps.iter().find(|swap| swap.path == *path);
    let is_renamed = |to: &PathBuf, from: &PathBuf| {
        swap_at(from).is_some_and(|it| it.after.is_none())
            && swap_at(to).is_some_and(|it| it.before.is_none())
    };
    let renames = Vec::from_iter(plan.batch.models.iter().filter(|(to, from)| is_renamed(to, from)));
    let diff = |Swap { path, before, after }: &Swap| match renames
        .iter()
        .find(|(to, from)| path == *to || path == *from)
    {
        None => diff::text(&paths.show(path), before, after),
        Some((to, from)) if path == *to => diff::renamed(
            [&paths.show(from), &paths.show(to)],
            &swap_at(from).and_then(|it| it.before.clone()),
            after,
        ),
        Some(_) => String::new(),
    };
    plan.batch.swaps.iter().map(diff).collect()
}
