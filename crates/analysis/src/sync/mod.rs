//! Plans the few files that give each of a team's agents every instruction.
//!
//! The plan starts from the [`ground`]: the repository as a clean clone has it, without what sync wrote before.
//! For each thing that an agent lacks there, the [`planner`] lays a bridge over the files and asks the dialects
//! again. What no bridge can bring gets a pointer. Only the result is compared with the files as they are.

mod changes;
mod copy;
mod coverage;
mod draft;
mod found;
mod ground;
mod harm;
mod hosts;
pub mod lock;
mod memo;
mod need;
mod plan;
mod planner;
mod pointers;
mod referee;
mod scene;
mod setting;
mod this_checkout;
mod ways;

use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::Result;
use instructd_vfs::FileSystem;

use draft::Draft;
use ground::Ground;

pub use coverage::Coverage;
pub use draft::Twice;
pub use ground::{SyncParams, TeamSource};
pub use plan::{Action, AgentShare, Carried, Edited, LastCopy, Lines, Means, Plan, PlannedFile, Unmet};
pub use this_checkout::ThisCheckout;

/// What gives each of the team's agents every instruction. Nothing is written.
pub fn plan(files: Arc<dyn FileSystem>, host: &Host, params: &SyncParams) -> Result<Plan> {
    let ground = Ground::of(files, host, params)?;
    let (team, team_source) = ground.team(&params.dialects)?;
    let scenes = scene::all(&ground, &team)?;
    ground
        .check_sources(scenes.iter().flat_map(|scene| &scene.wants).flat_map(|it| &it.shares.unreadable))?;
    let (draft, rest) = planner::plan(&ground, &team, &scenes)?;
    let mut plan = changes::plan(&ground, &draft, Some(&team));
    plan.describe(&scenes, draft, &rest, team_source);
    let offered = scenes.iter().flat_map(|scene| &scene.wants).flat_map(|wants| &wants.shares.offered);
    plan.last_copies =
        changes::last_copies(&ground, &offered.flat_map(|it| it.document.identities()).collect());
    ground.check_readable()?;
    let is_output = |file: &&PlannedFile| {
        !file.carries.is_empty() || file.path.ends_with(found::ATTRIBUTES) && file.action != Action::Remove
    };
    let output = Vec::from_iter(plan.files.iter().filter(is_output).map(|file| &file.path));
    Ok(Plan { this_checkout: ThisCheckout::of(&ground, &output, false), ..plan })
}

/// What each agent of `params.dialects` gets now. No plan is made, so this costs far less than [`plan`].
pub fn coverage(files: Arc<dyn FileSystem>, host: &Host, params: &SyncParams) -> Result<Vec<Coverage>> {
    let agents = params.dialects.iter().map(|dialect| instructd_agents::find("dialect", dialect.name()));
    coverage::of(&Ground::of(files, host, params)?, &agents.collect::<Result<Vec<_>>>()?)
}

/// What takes all the output of sync away. Nothing is written.
pub fn removal(files: Arc<dyn FileSystem>, host: &Host, params: &SyncParams) -> Result<Plan> {
    let ground = Ground::of(files, host, params)?;
    ground.check()?;
    let plan = changes::plan(&ground, &Draft::on(&ground), None);
    let last_copies = changes::last_copies(&ground, &Default::default());
    Ok(Plan { this_checkout: ThisCheckout::of(&ground, &[], true), last_copies, ..plan })
}
