//! `explain`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use instructd_agents::team::Team;
use instructd_loader::{Host, place};
use instructd_proto::wire::doctor::ExplainParams;
use instructd_proto::wire::{AbsPath, Error, Query};
use instructd_vfs::{Disk, View};

use super::layout::Layout;
use super::since::Since;
use super::{Common, cost, table};
use crate::args::{self, whole_env};
use crate::progress::ProgressLine;
use crate::terminal::{self, Paths, Plain, print, width};

const ASKING: &str = "Working out what each agent gets";

#[derive(Args)]
pub struct Explain {
    /// A source file, an instruction file, or a folder to start in [default: the current folder]
    path: Option<PathBuf>,
    /// Where the agents start, if PATH is a file [default: the current folder]
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Show every agent and every file, not only the agents in use and the first files of each kind
    #[arg(long)]
    all: bool,
    /// Rank what each agent is sent by its tokens, with the repeats
    #[arg(long)]
    cost: bool,
    /// Compare this commit with the worktree: what each agent gains and loses
    #[arg(long, value_name = "REF")]
    since: Option<String>,
    /// Print the comparison for a pull request
    #[arg(long, requires = "since", conflicts_with = "json")]
    markdown: bool,
    #[command(flatten)]
    common: Common,
}

impl Explain {
    pub fn run(self, host: &Host) -> Result<()> {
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
        params.dialects = self.common.dialects.or_else(|| self.all.then(args::all_dialects));
        if let Some(folder) = params.path.take_if(|_| self.cost || self.since.is_some()) {
            if !View::default().is_folder(&folder) {
                let flag = if self.since.is_some() { "--since" } else { "--cost" };
                return Err(Error::param("PATH", format!("with {flag} it must be a folder")).into());
            }
            params.cwd = folder.try_into()?;
        }
        if let Some(revision) = &self.since {
            return match ProgressLine::during(ASKING, || Since::of(host, revision, &params))? {
                since if self.common.json => terminal::print_json(&since),
                since if self.markdown => print(&since.markdown(host)),
                since => print(&since.text(host)),
            };
        }
        if self.cost {
            let costs =
                ProgressLine::during(ASKING, || instructd_doctor::costs(Arc::new(Disk), host, &params))?;
            if self.common.json {
                return terminal::print_json(&costs);
            }
            let paths = Paths { root: &costs.root, home: &host.home };
            return print(&cost::text(
                &costs,
                &Layout { paths: &paths, width: width(), shows_all: self.all },
            ));
        }
        let explanation =
            ProgressLine::during(ASKING, || instructd_doctor::explain(Arc::new(Disk), host, &params))?;
        if self.common.json {
            return terminal::print_json(&explanation);
        }
        let root = explanation.root.clone();
        let paths = Paths { root: &root, home: &host.home };
        for fault in Team::load(&View::default(), &root).faults {
            let line = fault.line.map(|line| format!(":{line}")).unwrap_or_default();
            terminal::warn(format_args!(
                "{}{line}: {}",
                paths.show(&fault.path),
                Plain::line(&fault.message)
            ));
        }
        print(&table::text(explanation, &Layout { paths: &paths, width: width(), shows_all: self.all }))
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
