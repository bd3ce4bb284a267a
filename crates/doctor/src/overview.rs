//! How the instructions of a repository stand: the findings, each agent's share, and whether tidy or sync would help.

use std::sync::Arc;

use instructd_agents::Agent;
use instructd_context::{Question, Share};
use instructd_loader::Host;
use instructd_plan::sync::Plan;
use instructd_plan::tidy;
use instructd_proto::wire::Result;
use instructd_proto::wire::doctor::{Code, Diagnosis, DoctorParams};
use instructd_vfs::FileSystem;

use crate::examination::{Depth, Examination, OnProgress};
use crate::findings::cures;

pub struct Overview {
    pub diagnosis: Diagnosis,
    /// For the agents in use, or for all if none is.
    pub agents: Vec<AgentShares>,
    pub tidy: Option<TidyAdvice>,
    pub sync: Option<SyncAdvice>,
}

pub struct AgentShares {
    pub agent: &'static Agent,
    /// In a new clone. The first is for a start in the root.
    pub shares: Vec<Share>,
    /// What it is sent at a start in the root, on this machine.
    pub start_tokens: usize,
}

pub struct TidyAdvice {
    pub command: String,
    pub helped: Vec<&'static Agent>,
    /// Whether nothing is left for sync.
    pub closes_all_gaps: bool,
}

pub enum SyncAdvice {
    /// The command brings these agents more, or only renews what it wrote before.
    Write { command: String, helped: Vec<&'static Agent>, closes_all_gaps: bool },
    /// It writes nothing while someone's edits stand in its output.
    MoveEdits,
}

/// `is_served` says that an agent gets the rest in another way, and needs no sync.
pub fn overview(
    files: Arc<dyn FileSystem>,
    host: &Host,
    params: &DoctorParams,
    progress: OnProgress<'_>,
    is_served: &dyn Fn(&Agent) -> bool,
) -> Result<Overview> {
    let examination = Examination::begin(files, host, params, progress)?;
    let Examination { snapshot, in_use, .. } = &examination;
    let clone = &snapshot.in_a_clone()?.snapshot;
    let shares = || {
        let shown = snapshot.agents.iter().copied().filter(|agent| agent.is_real());
        let of_agent = |agent| {
            let start_tokens = snapshot.tokens_sent(&Question::at_start(agent, &snapshot.root))?;
            Ok(AgentShares { agent, shares: clone.shares_in(clone, agent), start_tokens })
        };
        shown.map(of_agent).collect::<Result<Vec<_>>>()
    };
    let diagnose = || Ok(examination.diagnose(&examination.survey(progress)?, &Depth::whole(params)));
    let (diagnosed, agents): (Result<_>, Result<_>) = snapshot.threads.join(diagnose, shares);
    let ((diagnosis, cures), agents) = (diagnosed?, agents?);

    let is_in_need = |it: &&AgentShares| {
        it.has_a_gap() || cures.by_tidy.iter().chain(&cures.by_sync).any(|agent| *agent == it.agent)
    };
    let needy = Vec::from_iter(
        agents.iter().filter(|it| in_use.contains(&it.agent) && !is_served(it.agent)).filter(is_in_need),
    );
    let wanted = Vec::from_iter(needy.iter().map(|it| it.agent));
    // The doctor's plans serve if they are for the same team.
    let is_alike = |added: &[&Agent], team: Vec<&str>| {
        added.iter().all(|it| wanted.contains(it)) && wanted.iter().all(|it| team.contains(&it.id))
    };

    let known = cures
        .tidy
        .clone()
        .filter(|it| is_alike(&it.added, it.agents.iter().map(|it| it.dialect.name()).collect()));
    let tidy = (!needy.is_empty()).then(|| known.or_else(|| cures::plan_tidy(snapshot, &wanted))).flatten();
    let tidy = tidy.and_then(|plan| tidy_advice(&plan, &wanted, &cures.by_tidy));

    let is_stale = diagnosis.findings.iter().any(|finding| finding.code == Code::StaleCopy);
    let is_needed = is_stale || !needy.is_empty() && tidy.as_ref().is_none_or(|it| !it.closes_all_gaps);
    let known = cures
        .sync
        .clone()
        .filter(|it| is_alike(&it.added, it.agents.iter().map(|it| it.dialect.name()).collect()));
    let plan = is_needed.then(|| known.or_else(|| cures::plan_sync(snapshot, &wanted))).flatten();
    let sync = plan.and_then(|plan| advice(&plan, &needy, is_stale, |agent| cures.by_sync.contains(&agent)));
    Ok(Overview { diagnosis, agents, tidy, sync })
}

fn tidy_advice(plan: &tidy::Plan, needy: &[&'static Agent], cured: &[&'static Agent]) -> Option<TidyAdvice> {
    let change = |agent: &Agent| plan.agents.iter().find(|it| it.dialect == agent.dialect());
    let is_helped = |agent: &&Agent| {
        cured.contains(agent) || change(agent).is_some_and(|it| it.after.gap < it.before.gap)
    };
    let helped = Vec::from_iter(needy.iter().copied().filter(is_helped));
    let closes_all_gaps = needy.iter().all(|agent| change(agent).is_some_and(|it| it.after.gap == 0));
    (!plan.is_done() && !helped.is_empty()).then(|| TidyAdvice {
        command: plan.command(),
        helped,
        closes_all_gaps,
    })
}

fn advice(
    plan: &Plan,
    needy: &[&AgentShares],
    is_stale: bool,
    is_cured: impl Fn(&Agent) -> bool,
) -> Option<SyncAdvice> {
    if !plan.edited.is_empty() {
        return Some(SyncAdvice::MoveEdits);
    }
    let gap_after = |it: &AgentShares| {
        let planned = plan.agents.iter().find(|planned| planned.dialect == it.agent.dialect());
        planned.map_or(usize::MAX, |planned| planned.shares.iter().map(Share::gap).sum())
    };
    let is_helped =
        |it: &&&AgentShares| is_cured(it.agent) || gap_after(it) < it.shares.iter().map(Share::gap).sum();
    let helped = Vec::from_iter(needy.iter().filter(is_helped));
    (plan.writes() && (is_stale || !helped.is_empty())).then(|| SyncAdvice::Write {
        command: plan.command(),
        closes_all_gaps: helped.iter().all(|it| gap_after(it) == 0),
        helped: helped.iter().map(|it| it.agent).collect(),
    })
}

impl AgentShares {
    pub fn has_a_gap(&self) -> bool {
        self.shares.iter().any(|share| share.gap() > 0)
    }
}
