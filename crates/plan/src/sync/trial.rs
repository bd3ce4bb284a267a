//! Tries a proposal on the agents.

use instructd_agents::Agent;
use instructd_context::{Context, Extent, Impact, Question, Snapshot};

use super::baseline::Baseline;
use super::draft::{Draft, Proposal};
use super::goal::Goal;
use crate::skills_listed_twice;

pub struct Trial<'a> {
    pub baseline: &'a Baseline,
    /// The agents that must lose nothing: the team's, or all where its file does not name them.
    pub watched: Vec<&'static Agent>,
    /// The most bytes that an agent may start with.
    pub max_bytes: usize,
}

impl<'a> Trial<'a> {
    pub fn new(baseline: &'a Baseline, team: &[&'static Agent]) -> Self {
        Self {
            baseline,
            watched: crate::watched(&baseline.snapshot, team),
            max_bytes: baseline.snapshot.team.max_bytes(),
        }
    }

    /// On the team's agents, in the questions of `goals`.
    pub fn effects(&self, goals: &[Goal], draft: &Draft, proposal: &Proposal) -> Vec<Impact> {
        draft.files.impact(&proposal.files, &Vec::from_iter(goals.iter().map(|goal| goal.asked.clone())))
    }

    /// Where it does any, in one folder of each kind. The whole plan is tried in all of them at the end.
    pub fn harm(&self, draft: &Draft, proposal: &Proposal) -> Vec<Impact> {
        let changed = proposal.pieces.keys().map(|path| &**path);
        let questions = self.baseline.snapshot.questions_near(&self.watched, changed, Extent::Sample);
        let mut impacts = draft.files.impact(&proposal.files, &questions);
        impacts.retain(|impact| !impact.is_harmless());
        impacts
    }

    /// Whether an agent is no longer told of a skill, or one of the team is now told of one twice.
    pub fn harms_a_skill(&self, team: &[&'static Agent], draft: &Draft, proposal: &Proposal) -> bool {
        self.watched.iter().filter(|agent| agent.skills.is_some()).any(|agent| {
            let asked = Question::at_start(agent, self.baseline.root());
            !draft.files.skills_lost(&proposal.files, &asked).is_empty()
                || team.contains(agent)
                    && skills_listed_twice(&proposal.files, &asked)
                        > skills_listed_twice(&draft.files, &asked)
        })
    }
}

pub fn start_bytes(files: &Snapshot, agent: &'static Agent) -> usize {
    files.gets(&Question::at_start(agent, &files.root)).map_or(0, |context| context.start_bytes())
}

pub fn start_tokens(files: &Snapshot, agent: &'static Agent) -> usize {
    files.gets(&Question::at_start(agent, &files.root)).map_or(0, |context| context.tokens())
}

/// Whether the agent now gets more text that is for others only.
pub fn gets_forbidden(goals: &[Goal], Impact { asked, before, after, .. }: &Impact) -> bool {
    let forbidden =
        goals.iter().filter(|goal| goal.asked.agent == asked.agent).flat_map(|goal| &goal.expected.forbidden);
    let count =
        |context: &Context| forbidden.clone().filter(|section| context.sections().has(section)).count();
    count(after) > count(before)
}
