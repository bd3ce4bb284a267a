//! Takes, for each thing that an agent lacks, the first bridge that the agent really honours.

use std::mem::discriminant;

use foldhash::{HashMap, HashSet};
use instructd_agents::{Agent, names};
use instructd_context::Impact;
use instructd_proto::wire::Result;

use super::baseline::Baseline;
use super::draft::{Bridge, Draft, Form, Proposal, Twice};
use super::goal::Goal;
use super::need::{Need, Rest, Timing};
use super::pointers::{Outcome, Pointers};
use super::trial::{self, Trial};
use super::ways::{Builder, Way};

/// How often the plan starts over to make room for its pointers.
const RETRIES: usize = 4;
/// After this many of a kind have failed in a row, the others are left to pointers.
const FAILURES: usize = 8;
/// A file may repeat one part in this many of what an agent has, and still be loaded rather than copied.
const REPEATS_ALLOWED: usize = 50;

/// The plan, and what it leaves to pointers.
pub fn plan(baseline: &Baseline, team: &[&'static Agent], goals: &[Vec<Goal>]) -> Result<(Draft, Vec<Rest>)> {
    let trial = Trial::new(baseline, team);
    // What an agent with few ways is given, the others can often share.
    let mut order = Vec::from_iter(0..team.len());
    order.sort_by_key(|index| match team[*index] {
        agent if agent.own_rules().is_some() => 2,
        agent => usize::from(agent.importers().next().is_some()),
    });
    let mut room: HashMap<&Agent, usize> = team.iter().map(|agent| (*agent, trial.max_bytes)).collect();
    let (mut retries, mut reserved) = (RETRIES, 0);
    let mut pointers = Pointers::new(&trial, team, goals, &order);
    let first_draft = pointers.make_a_place()?;
    loop {
        let mut draft = first_draft.clone();
        for goals in goals {
            let mut planner = Planner { trial: &trial, team, room: &room, goals, draft: &mut draft };
            order.iter().try_for_each(|index| planner.serve(*index))?;
        }
        match pointers.add(&mut draft, retries > 0)? {
            Outcome::Done(rest) => return Ok((draft, rest)),
            Outcome::Crowded { agent, room: bytes, pointer_bytes } => {
                // The others may share the file with the pointers.
                reserved += pointer_bytes;
                room.insert(agent, bytes.min(room[agent]));
                room.values_mut()
                    .for_each(|room| *room = trial.max_bytes.saturating_sub(reserved).min(*room));
            }
        }
        retries -= 1;
    }
}

struct Planner<'a> {
    trial: &'a Trial<'a>,
    team: &'a [&'static Agent],
    /// The most that each agent may start with. It is less than the budget where pointers need some of that.
    room: &'a HashMap<&'static Agent, usize>,
    /// One for each of the team's agents.
    goals: &'a [Goal],
    draft: &'a mut Draft,
}

/// Bridges that hold.
struct Offer {
    bridges: Vec<Bridge>,
    proposal: Proposal,
    /// The agents that then get more text twice, with its size.
    twice: Vec<(&'static Agent, usize)>,
}

impl Planner<'_> {
    /// Bridges what it can for the agent with this index in the team.
    fn serve(&mut self, index: usize) -> Result<()> {
        let (baseline, goal, agent) = (&self.trial.baseline.snapshot, &self.goals[index], self.team[index]);
        let family = |need: &Need| {
            let folder = need.folder(&baseline.root).map(|folder| baseline.kind_of(folder));
            (
                names::of(&need.path).map(|name| name.spec.name),
                discriminant(&need.timing),
                need.is_whole,
                folder,
            )
        };
        let (mut tried, mut failed) = (HashSet::default(), HashMap::<_, Vec<usize>>::default());
        let mut needs = goal.needs(&self.draft.files)?;
        loop {
            // What cannot fit by any way is not worth a trial.
            let room = self.room[agent].saturating_sub(trial::start_bytes(&self.draft.files, agent));
            needs.retain(|need| need.timing != Timing::Start || need.text.len() <= room);
            let Some(first) = needs.iter().find(|need| !tried.contains(&need.key())) else { return Ok(()) };
            // Things of one kind are tried together, and an offer is for as many of them as hold.
            let kind = family(first);
            let alike = needs.iter().filter(|need| !tried.contains(&need.key()) && family(need) == kind);
            let group = Vec::from_iter(alike);
            match self.best_offer(index, &group)? {
                Some(offer) => {
                    tried.extend(offer.bridges.iter().map(Bridge::key));
                    failed.remove(&kind);
                    self.accept(offer);
                    needs = goal.needs(&self.draft.files)?;
                }
                None => {
                    tried.insert(first.key());
                    let sizes = failed.entry(kind).or_default();
                    sizes.push(first.text.len());
                    // Where one after another fails, there is no way or no room, and only a far smaller one may pass.
                    let too_large = sizes
                        .iter()
                        .min()
                        .filter(|_| sizes.len() >= FAILURES)
                        .map_or(usize::MAX, |it| it / 2);
                    tried.extend(
                        group.iter().filter(|need| need.text.len() >= too_large).map(|need| need.key()),
                    );
                }
            }
        }
    }

    /// The first way that costs nothing, else the copy that makes the least text arrive twice.
    fn best_offer(&self, index: usize, needs: &[&Need]) -> Result<Option<Offer>> {
        let builder = Builder::new(self.trial.baseline, self.draft, self.team, self.team[index]);
        let cost =
            |offer: &Offer| offer.twice.iter().map(|it| it.1).sum::<usize>().div_ceil(offer.bridges.len());
        let mut best: Option<Offer> = None;
        for way in builder.ways(needs[0]) {
            let Some(offer) = self.offer(index, way, builder.bridges(way, needs), needs)? else { continue };
            if !way.is_a_copy() || offer.twice.is_empty() {
                return Ok(Some(offer));
            }
            best = best.into_iter().chain([offer]).min_by_key(cost);
        }
        Ok(best)
    }

    /// Those of `bridges` that arrive, or the first few of them if all together would do harm.
    fn offer(
        &self,
        index: usize,
        way: Way,
        mut bridges: Vec<Bridge>,
        needs: &[&Need],
    ) -> Result<Option<Offer>> {
        let trial = self.trial;
        while !bridges.is_empty() {
            if self.overfills_a_reader(&bridges, needs) {
                bridges.pop();
                continue;
            }
            let proposal = self.draft.propose(trial.baseline, &bridges);
            let (lacking, count) = (self.goals[index].unmet(&proposal.files)?, bridges.len());
            bridges.retain(|it| !lacking.contains(&it.key()) && proposal.pieces.contains_key(&it.file));
            if bridges.len() < count {
                continue;
            }
            let carried = Vec::from_iter(needs.iter().filter(|it| !lacking.contains(&it.key())));
            let size: usize = carried.iter().map(|need| need.text.len()).sum();
            let is_bearable = |effect: &Impact| {
                let room = self.room[effect.asked.agent];
                let may_grow =
                    |bytes: usize| bytes <= room && carried.iter().all(|need| need.may_come_at_start());
                effect.grown_to().is_none_or(may_grow)
                    && !trial::gets_forbidden(self.goals, effect)
                    && (way.is_a_copy() || effect.repeated_bytes() <= size / REPEATS_ALLOWED)
            };
            let effects = trial.effects(self.goals, self.draft, &proposal);
            let is_a_skill = matches!(way, Way::LinkedSkill(_) | Way::Stub(_));
            if effects.iter().all(is_bearable)
                && trial.harm(self.draft, &proposal).is_empty()
                && !(is_a_skill && trial.harms_a_skill(self.team, self.draft, &proposal))
            {
                let twice = effects
                    .iter()
                    .map(|it| (it.asked.agent, it.repeated_bytes()))
                    .filter(|it| it.1 > 0)
                    .collect();
                return Ok(Some(Offer { bridges, proposal, twice }));
            }
            bridges.truncate(count / 2);
        }
        Ok(None)
    }

    /// Whether an agent that starts with the files of `bridges` has no room for their copies. This needs no trial.
    fn overfills_a_reader(&self, bridges: &[Bridge], needs: &[&Need]) -> bool {
        let overfills = |goal: &Goal| {
            let Ok(before) = self.draft.files.gets(&goal.asked) else { return false };
            let size = |bridge: &Bridge| if let Form::Copy(text) = &bridge.form { text.len() } else { 0 };
            let added: usize = bridges.iter().filter(|bridge| before.loads(&bridge.file)).map(size).sum();
            added > 0 && before.start_bytes() + added > self.room[goal.asked.agent]
        };
        needs[0].timing == Timing::Start && self.goals.iter().any(overfills)
    }

    fn accept(&mut self, Offer { bridges, proposal, twice }: Offer) {
        self.draft.twice.extend(twice.into_iter().map(|(agent, bytes)| Twice::new(agent, bytes, &bridges)));
        self.draft.accept(proposal);
    }
}
