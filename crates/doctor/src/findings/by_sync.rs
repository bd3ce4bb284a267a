//! Which findings sync would remove. It is planned, and its result is examined, before it is advised.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::{Agent, names};
use instructd_context::Snapshot;
use instructd_loader::rule::RuleTime;
use instructd_plan::fixes::edits;
use instructd_plan::sync::{self, Means, Plan};
use instructd_proto::wire::doctor::{Edit, Severity};

use super::Group;
use crate::loss::{Loss, is_about_lacking};

pub struct BySync {
    pub plan: Arc<Plan>,
    /// The agents that it rids of a warning.
    pub cured: Vec<&'static Agent>,
    /// The files that an agent still lacks afterwards, with a warning. `None` if it would write nothing.
    left: Option<HashSet<(PathBuf, &'static Agent)>>,
}

impl BySync {
    /// `None` if no warning is of a kind that sync can remove, or if it cannot plan here.
    pub fn of(
        snapshot: &Snapshot,
        groups: &[Group],
        examine: impl Fn(Snapshot) -> Option<Vec<Group>>,
    ) -> Option<Self> {
        let curable = || groups.iter().filter(|group| is_curable(snapshot, group));
        let lacking = Vec::from_iter(curable().flat_map(warnings).map(|(_, agent)| agent));
        let plan = Self::plan(snapshot, Some(&lacking).filter(|it| !it.is_empty())?)?;
        let left = || {
            let swaps = || plan.batch.swaps.iter().map(|swap| (&*swap.path, swap.after.as_ref()));
            let groups = examine(snapshot.with(swaps()).laid_out_with(swaps().map(|it| it.0)))?;
            Some(groups.iter().flat_map(warnings).map(|(path, agent)| (path.to_owned(), agent)).collect())
        };
        let mut by_sync = Self { left: plan.writes().then(left).flatten(), plan, cured: Vec::new() };
        by_sync.cured =
            curable().filter(|it| by_sync.removes(snapshot, it)).flat_map(warnings).map(|it| it.1).collect();
        Some(by_sync)
    }

    /// For the team and `agents`.
    pub fn plan(snapshot: &Snapshot, agents: &[&'static Agent]) -> Option<Arc<Plan>> {
        let added =
            instructd_agents::all().filter(|it| it.is_real() && agents.contains(it)).map(Agent::dialect);
        sync::plan_for(snapshot, &Vec::from_iter(added)).ok().map(Arc::new)
    }

    /// Whether a plan for the team and `agents` would be this one.
    pub fn is_for(&self, agents: &[&'static Agent]) -> bool {
        self.plan.added.iter().all(|agent| agents.contains(agent))
            && agents.iter().all(|agent| self.plan.agents.iter().any(|it| it.dialect == agent.dialect()))
    }

    pub fn removes(&self, snapshot: &Snapshot, group: &Group) -> bool {
        let is_rid_of_it = |left: &HashSet<_>| {
            warnings(group).all(|(path, agent)| !left.contains(&(path.to_owned(), agent)))
        };
        is_curable(snapshot, group) && self.left.as_ref().is_some_and(is_rid_of_it)
    }

    /// The import by which sync would mend `loss`, as an edit of its own.
    pub fn import_for(&self, snapshot: &Snapshot, loss: &Loss) -> Option<Edit> {
        let (source, dialect) = (snapshot.identity(&snapshot.view(), &loss.path), loss.agent?.dialect());
        let file = self.plan.files.iter().find(|file| {
            file.carries
                .iter()
                .any(|it| it.means == Means::Import && it.source == source && it.dialect == dialect)
        })?;
        let head = names::of(&file.path)?.spec.format.and_then(|format| format.head(RuleTime::Always));
        head.is_none_or(|head| head.is_empty()).then(|| edits::import_into(&file.path, &source))
    }
}

fn is_curable(snapshot: &Snapshot, group: &Group) -> bool {
    is_about_lacking(group.code())
        && warnings(group).next().is_some()
        && warnings(group).all(|(path, _)| path.starts_with(&snapshot.root))
}

fn warnings(group: &Group) -> impl Iterator<Item = (&Path, &'static Agent)> {
    let losses = group.losses.iter().zip(&group.severities);
    let grave = losses.filter(|(loss, severity)| **severity != Severity::Note && is_about_lacking(loss.code));
    grave.filter_map(|(loss, _)| Some((&*loss.path, loss.agent?)))
}
