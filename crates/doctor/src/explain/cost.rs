//! What each agent is sent, the costliest first.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use instructd_agents::Agent;
use instructd_context::{Arrival, Choice, Portion, Snapshot, scan};
use instructd_loader::Host;
use instructd_proto::wire::doctor::ExplainParams;
use instructd_proto::wire::{AbsPath, Dialect, Query, Result};
use instructd_vfs::FileSystem;
use serde::Serialize;

#[derive(Serialize)]
pub struct Costs {
    pub root: AbsPath,
    /// Where the agents start.
    pub cwd: AbsPath,
    pub agents: Vec<AgentCost>,
    /// Those of `agents` that were named, or of which there is a sign.
    pub in_use: Vec<Dialect>,
}

#[derive(Serialize)]
pub struct AgentCost {
    pub dialect: Dialect,
    /// What its users call it.
    pub agent: &'static str,
    /// With the skills' descriptions.
    pub start_tokens: usize,
    /// Among all of `items`.
    pub repeated_tokens: usize,
    pub items: Vec<CostItem>,
}

#[derive(PartialEq, Eq, Serialize)]
pub struct CostItem {
    pub path: AbsPath,
    pub when: Moment,
    /// The same in words, with the folder or the globs.
    pub arrival: String,
    pub tokens: usize,
    pub repeated_tokens: usize,
    /// If so, only its name and its description count.
    pub is_skill: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Moment {
    Start,
    OnRead,
}

/// For a start in `params.cwd`, and for reads below it. `params.path` is not used.
pub fn costs(files: Arc<dyn FileSystem>, host: &Host, params: &ExplainParams) -> Result<Costs> {
    let ExplainParams { cwd, root, env, trusted, dialects, options, .. } = params.clone();
    let snapshot =
        Snapshot::new(files, host, Query::at(cwd, root, env, trusted), Choice { dialects, options })?;
    // Signs of an agent may lie above the start.
    let mut snapshot = snapshot.laid_out(scan::scan(&snapshot, &snapshot.root, &|_| {}));
    let in_use = snapshot.agents_in_use(snapshot.folders());
    snapshot.leave_out_unseen(&in_use);
    let givers = snapshot.tree().skill_givers(&snapshot.cwd);
    let folders = snapshot.all_folders().into_iter().chain(givers.iter().map(|it| &**it));
    let folders = Vec::from_iter(BTreeSet::from_iter(folders.filter(|it| it.starts_with(&snapshot.cwd))));
    let of_agent = |agent: &&'static Agent| {
        let portions = snapshot.portions(agent, &folders)?;
        let mut items = Vec::from_iter(portions.sent().map(|(path, it)| item(&snapshot, path, it)));
        items.sort_by_key(|item| Reverse(item.tokens));
        Ok(AgentCost {
            dialect: agent.dialect(),
            agent: agent.name,
            start_tokens: portions.start_tokens,
            repeated_tokens: portions.repeated_tokens(),
            items,
        })
    };
    Ok(Costs {
        root: AbsPath::assert(&snapshot.root),
        cwd: AbsPath::assert(&snapshot.cwd),
        agents: snapshot.in_parallel(&snapshot.agents, of_agent).into_iter().collect::<Result<_>>()?,
        in_use: in_use.into_iter().map(Agent::dialect).collect(),
    })
}

fn item(snapshot: &Snapshot, path: &Path, portion: &Portion) -> CostItem {
    CostItem {
        path: AbsPath::assert(path),
        when: if portion.arrival == Arrival::AtStart { Moment::Start } else { Moment::OnRead },
        arrival: portion.arrival.describe(&snapshot.root),
        tokens: portion.cost.tokens,
        repeated_tokens: portion.cost.repeated,
        is_skill: portion.is_skill,
    }
}
