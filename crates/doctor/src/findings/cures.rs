//! Which findings tidy or sync would remove. Each is planned, and its result is examined, before it is advised.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::Agent;
use instructd_agents::names::{self, SHARED_FILE};
use instructd_context::Snapshot;
use instructd_loader::rule::RuleTime;
use instructd_plan::fixes::edits;
use instructd_plan::sync::{self, Means};
use instructd_plan::tidy;
use instructd_proto::wire::Dialect;
use instructd_proto::wire::doctor::{Code, Edit, Severity};
use instructd_vfs::atomic::Batch;

use super::Group;
use crate::loss::{Loss, is_about_lacking};

#[derive(Default)]
pub struct Cures {
    /// Each is for the team and for the agents with a warning.
    pub tidy: Option<Arc<tidy::Plan>>,
    pub sync: Option<Arc<sync::Plan>>,
    /// The agents that each rids of a warning.
    pub by_tidy: Vec<&'static Agent>,
    pub by_sync: Vec<&'static Agent>,
    /// The warnings after each, if it would write something.
    after_tidy: Option<Warnings>,
    after_sync: Option<Warnings>,
}

type Warnings = HashSet<(PathBuf, &'static Agent)>;

impl Cures {
    /// `examine` gives the findings in other files.
    pub fn of(
        snapshot: &Snapshot,
        groups: &[Group],
        examine: impl Fn(Snapshot) -> Option<Vec<Group>>,
    ) -> Self {
        let (mut cures, curable) =
            (Self::default(), Vec::from_iter(groups.iter().filter(|it| is_curable(snapshot, it))));
        let agents_of = |groups: &[&Group]| {
            Vec::from_iter(groups.iter().flat_map(|group| warnings(group)).map(|(_, agent)| agent))
        };
        let after = |batch: &Batch| {
            let swaps = || batch.swaps.iter().map(|swap| (&*swap.path, swap.after.as_ref()));
            let groups = examine(snapshot.with(swaps()).laid_out_with(swaps().map(|it| it.0)))?;
            Some(groups.iter().flat_map(warnings).map(|(path, agent)| (path.to_owned(), agent)).collect())
        };
        if curable.is_empty() {
            return cures;
        }
        cures.tidy = plan_tidy(snapshot, &agents_of(&curable));
        cures.after_tidy =
            cures.tidy.as_ref().filter(|plan| !plan.is_done()).and_then(|plan| after(&plan.batch));
        let (tidied, mut rest): (Vec<&Group>, Vec<_>) =
            curable.iter().partition(|it| is_gone(&cures.after_tidy, it));
        rest.retain(|group| is_about_lacking(group.code()));
        // A fix takes its import from sync's plan.
        let may_import =
            |group: &&Group| group.code() == Code::Shadowed || group.losses[0].key.setting().is_some();
        if !rest.is_empty() || curable.iter().any(may_import) {
            cures.sync = plan_sync(snapshot, &agents_of(&curable));
            cures.after_sync = cures
                .sync
                .as_ref()
                .filter(|plan| plan.writes() && !rest.is_empty())
                .and_then(|plan| after(&plan.batch));
        }
        rest.retain(|group| is_gone(&cures.after_sync, group));
        Self { by_tidy: agents_of(&tidied), by_sync: agents_of(&rest), ..cures }
    }

    /// The words for the command that removes `group`. Tidy comes first, since it adds no copy.
    pub fn advice(&self, snapshot: &Snapshot, group: &Group) -> Option<String> {
        let by_tidy = || {
            Some(format!(
                "`{}` move the text",
                self.tidy.as_ref().filter(|_| is_gone(&self.after_tidy, group))?.command()
            ))
        };
        let is_for_sync =
            |_: &&Arc<sync::Plan>| is_about_lacking(group.code()) && is_gone(&self.after_sync, group);
        let by_sync =
            || Some(format!("`{}` pass the text on", self.sync.as_ref().filter(is_for_sync)?.command()));
        is_curable(snapshot, group).then(|| by_tidy().or_else(by_sync))?
    }

    /// The import by which sync would mend `loss`, as an edit of its own.
    pub fn import_for(&self, snapshot: &Snapshot, loss: &Loss) -> Option<Edit> {
        let (source, dialect) = (snapshot.identity(&snapshot.view(), &loss.path), loss.agent?.dialect());
        let file = self.sync.as_ref()?.files.iter().find(|file| {
            file.carries
                .iter()
                .any(|it| it.means == Means::Import && it.source == source && it.dialect == dialect)
        })?;
        let head = names::of(&file.path)?.spec.format.and_then(|format| format.head(RuleTime::Always));
        head.is_none_or(|head| head.is_empty()).then(|| edits::import_into(&file.path, &source))
    }
}

/// For the team and `agents`. `None` if it cannot plan here.
pub fn plan_tidy(snapshot: &Snapshot, agents: &[&'static Agent]) -> Option<Arc<tidy::Plan>> {
    tidy::plan(snapshot, &tidy::Request { dialects: &dialects(agents), ..Default::default() })
        .ok()
        .map(Arc::new)
}

pub fn plan_sync(snapshot: &Snapshot, agents: &[&'static Agent]) -> Option<Arc<sync::Plan>> {
    sync::plan_for(snapshot, &dialects(agents)).ok().map(Arc::new)
}

fn dialects(agents: &[&'static Agent]) -> Vec<Dialect> {
    instructd_agents::all().filter(|it| it.is_real() && agents.contains(it)).map(Agent::dialect).collect()
}

/// A text that has moved to the shared file may be lacking there.
fn is_gone(left: &Option<Warnings>, group: &Group) -> bool {
    let places = |(path, agent): (&Path, &'static Agent)| {
        [path.to_owned(), names::folder_of(path).join(SHARED_FILE)].map(|it| (it, agent))
    };
    left.as_ref().is_some_and(|left| warnings(group).flat_map(places).all(|it| !left.contains(&it)))
}

fn is_curable(snapshot: &Snapshot, group: &Group) -> bool {
    is_about_a_place(group.code())
        && warnings(group).next().is_some()
        && warnings(group).all(|(path, _)| path.starts_with(&snapshot.root))
}

fn is_about_a_place(code: Code) -> bool {
    is_about_lacking(code) || code == Code::LoadsTwice
}

fn warnings(group: &Group) -> impl Iterator<Item = (&Path, &'static Agent)> {
    let losses = group.losses.iter().zip(&group.severities);
    let grave = losses.filter(|(loss, severity)| **severity != Severity::Note && is_about_a_place(loss.code));
    grave.filter_map(|(loss, _)| Some((&*loss.path, loss.agent?)))
}
