//! How the instructions of a repository stand: the findings, each agent's share, and whether sync would help.

use std::sync::Arc;

use instructd_agents::Agent;
use instructd_context::{Question, Share};
use instructd_loader::Host;
use instructd_plan::sync::{self, Plan};
use instructd_proto::wire::Result;
use instructd_proto::wire::doctor::{Code, Diagnosis, DoctorParams};
use instructd_vfs::FileSystem;

use crate::examination::{Depth, Examination, OnProgress};
use crate::findings::by_sync::BySync;

pub struct Overview {
    pub diagnosis: Diagnosis,
    /// For the agents in use, or for all if none is.
    pub agents: Vec<AgentShares>,
    pub sync: Option<SyncAdvice>,
}

pub struct AgentShares {
    pub agent: &'static Agent,
    /// In a new clone. The first is for a start in the root.
    pub shares: Vec<Share>,
    /// What it is sent at a start in the root, on this machine.
    pub start_tokens: usize,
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
    let shares = || {
        let clone = sync::as_in_a_clone(snapshot)?;
        let shown = snapshot.agents.iter().copied().filter(|agent| agent.is_real());
        let of_agent = |agent| {
            let start_tokens = snapshot.tokens_sent(&Question::at_start(agent, &snapshot.root))?;
            Ok(AgentShares { agent, shares: clone.shares_in(&clone, agent), start_tokens })
        };
        shown.map(of_agent).collect::<Result<Vec<_>>>()
    };
    let diagnose = || Ok(examination.diagnose(&examination.survey(progress)?, &Depth::whole(params)));
    let (diagnosed, agents): (Result<_>, Result<_>) = snapshot.threads.join(diagnose, shares);
    let ((diagnosis, by_sync), agents) = (diagnosed?, agents?);

    let is_cured = |agent: &Agent| by_sync.as_ref().is_some_and(|it| it.cured.contains(&agent));
    let is_in_need = |it: &&AgentShares| it.has_a_gap() || is_cured(it.agent);
    let needy = Vec::from_iter(
        agents.iter().filter(|it| in_use.contains(&it.agent) && !is_served(it.agent)).filter(is_in_need),
    );
    let is_stale = diagnosis.findings.iter().any(|finding| finding.code == Code::StaleCopy);
    let wanted = Vec::from_iter(needy.iter().map(|it| it.agent));
    let known = by_sync.as_ref().filter(|it| it.is_for(&wanted)).map(|it| it.plan.clone());
    let plan =
        (is_stale || !needy.is_empty()).then(|| known.or_else(|| BySync::plan(snapshot, &wanted))).flatten();
    let sync = plan.and_then(|plan| advice(&plan, &needy, is_stale, is_cured));
    Ok(Overview { diagnosis, agents, sync })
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
