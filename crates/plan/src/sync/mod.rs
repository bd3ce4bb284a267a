//! Plans the few files that give each of a team's agents every instruction.
//!
//! The plan starts from the [`baseline`]: the repository as a clean clone has it, without what sync wrote before.
//! For each thing that an agent lacks there, the [`planner`] lays a bridge over the files and asks the dialects
//! again. What no bridge can bring gets a pointer. Only the result is compared with the files as they are.

pub(crate) mod baseline;
mod changes;
pub(crate) mod copy;
mod draft;
pub(crate) mod found;
mod goal;
pub(crate) mod hosts;
pub mod lock;
pub mod merge;
mod need;
mod nested;
mod plan;
mod planner;
mod pointers;
pub(crate) mod setting;
mod this_checkout;
mod trial;
mod ways;

use std::sync::Arc;

use instructd_context::{Choice, Snapshot};
use instructd_loader::Host;
use instructd_proto::wire::{AbsPath, Dialect, Env, Query, Result};
use instructd_vfs::FileSystem;

use baseline::Baseline;
use draft::Draft;

pub use baseline::TeamSource;
pub use draft::Twice;
pub use plan::{
    Action, AgentShare, Carried, Edited, LastCopy, Lines, Means, Plan, PlannedFile, Unclosed, Unmet,
};
pub use this_checkout::ThisCheckout;

pub struct SyncParams {
    /// A folder of the worktree.
    pub cwd: AbsPath,
    /// It says only which files git ignores.
    pub env: Env,
    /// Agents to add to the team.
    pub dialects: Vec<Dialect>,
}

/// What gives each of the team's agents every instruction. Nothing is written.
pub fn plan(files: Arc<dyn FileSystem>, host: &Host, params: &SyncParams) -> Result<Plan> {
    plan_for(&params.snapshot(files, host)?, &params.dialects)
}

/// The same for the worktree of `here`, with the agents `added` to the team.
pub fn plan_for(here: &Snapshot, added: &[Dialect]) -> Result<Plan> {
    let baseline = Baseline::of(here)?;
    let (team, team_source) = baseline.team(added)?;
    let goals = goal::all(&baseline.snapshot, &team)?;
    let expected = || goals.iter().flatten().map(|goal| &goal.expected);
    baseline.check_sources(expected().flat_map(|it| &it.unreadable))?;
    let (draft, rest) = planner::plan(&baseline, &team, &goals)?;
    let mut plan = changes::plan(&baseline, &draft, Some(&team));
    plan.describe(&baseline, &goals, draft, &rest, team_source);
    let offered = expected().flat_map(|it| &it.offered);
    plan.last_copies =
        changes::last_copies(&baseline, &offered.flat_map(|it| it.document.identities()).collect());
    baseline.check_readable()?;
    let is_output = |file: &&PlannedFile| {
        !file.carries.is_empty() || file.path.ends_with(found::ATTRIBUTES) && file.action != Action::Remove
    };
    let output = Vec::from_iter(plan.files.iter().filter(is_output).map(|file| &file.path));
    let (usual, _) = baseline.team(&[])?;
    let added = team.iter().copied().filter(|agent| !usual.contains(agent)).collect();
    Ok(Plan { this_checkout: ThisCheckout::of(&baseline, &output, false), added, ..plan })
}

/// What takes all the output of sync away. Nothing is written.
pub fn removal(files: Arc<dyn FileSystem>, host: &Host, params: &SyncParams) -> Result<Plan> {
    let baseline = Baseline::of(&params.snapshot(files, host)?)?;
    baseline.check()?;
    let plan = changes::plan(&baseline, &Draft::on(&baseline), None);
    let last_copies = changes::last_copies(&baseline, &Default::default());
    Ok(Plan { this_checkout: ThisCheckout::of(&baseline, &[], true), last_copies, ..plan })
}

impl SyncParams {
    fn snapshot(&self, files: Arc<dyn FileSystem>, host: &Host) -> Result<Snapshot> {
        Snapshot::new(
            files,
            host,
            Query::at(self.cwd.clone(), None, self.env.clone(), Some(false)),
            Choice::default(),
        )
    }
}
