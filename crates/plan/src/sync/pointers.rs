//! The last bridge: a line that tells the model which file to read, and when.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_agents::Agent;
use instructd_agents::names::{self, SHARED_FILE};
use instructd_context::{Extent, Impact, Question, When};
use instructd_loader::marks::parts;
use instructd_loader::syntax::markdown;
use instructd_proto::wire::Result;

use super::draft::{Bridge, Draft, Form, Proposal, Twice, size_of_pointers};
use super::goal::Goal;
use super::need::{Need, Rest, Timing};
use super::trial::{Trial, start_bytes};
use super::ways::{Builder, Way};
use super::{copy, hosts, nested};

const BEFORE: &str = parts::POINTERS[0];
const FOR_A_TASK: &str = parts::POINTERS[1];
const DESCRIPTION_CHARS: usize = 400;
/// A pointer can push other text past a cut, which then needs a pointer too.
const ROUNDS: usize = 4;

pub enum Outcome {
    /// For each of the team's agents, what no bridge brings.
    Done(Vec<Rest>),
    /// The pointers fit only if this agent starts with no more than `room` bytes besides them.
    Crowded { agent: &'static Agent, room: usize, pointer_bytes: usize },
}

pub struct Pointers<'a> {
    trial: &'a Trial<'a>,
    team: &'a [&'static Agent],
    goals: &'a [Vec<Goal>],
    /// Indices in `team`.
    order: &'a [usize],
    /// What each of the team's agents starts with, but for the bridges that it can do without.
    least: Vec<usize>,
    common_names: HashSet<&'static str>,
}

impl<'a> Pointers<'a> {
    pub fn new(
        trial: &'a Trial<'a>,
        team: &'a [&'static Agent],
        goals: &'a [Vec<Goal>],
        order: &'a [usize],
    ) -> Self {
        Self {
            trial,
            team,
            goals,
            order,
            least: Vec::new(),
            common_names: nested::common_names(trial.baseline),
        }
    }

    /// A first draft. An agent that reads no file of this repository needs the shared one, though other agents
    /// then load that in the place of what they load now. So it starts with their text.
    pub fn make_a_place(&mut self) -> Result<Draft> {
        let mut draft = Draft::on(self.trial.baseline);
        for index in self.order {
            if let Some(proposal) = self.first_file(&draft, *index)? {
                let effects = self.trial.effects(&self.goals[0], &draft, &proposal);
                draft.twice.extend(Twice::by_copies_in(&effects, &proposal.pieces));
                draft.accept(proposal);
            }
        }
        self.least = self.team.iter().map(|agent| start_bytes(&draft.files, agent)).collect();
        Ok(draft)
    }

    fn first_file(&self, draft: &Draft, index: usize) -> Result<Option<Proposal>> {
        let (trial, baseline, agent) = (self.trial, self.trial.baseline, self.team[index]);
        let builder = Builder::new(baseline, draft, self.team, agent);
        let &[spec] = &builder.hosts(baseline.root())[..] else { return Ok(None) };
        if spec.name != SHARED_FILE || draft.files.view().exists(&baseline.root().join(spec.name)) {
            return Ok(None);
        }
        let needs = self.needs(draft, index)?;
        let Some(first) = self.bridges(&builder, spec, needs.first().as_slice()) else { return Ok(None) };
        let harm = trial.harm(draft, &draft.propose(baseline, &first));
        if harm.is_empty() {
            return Ok(None);
        }
        let lost: BTreeSet<&Path> =
            harm.iter().flat_map(|it| it.lost.iter().chain(&it.displaced)).map(|it| &**it).collect();
        let is_displaced = |need: &&Need| lost.contains(&*need.path) || lost.contains(&*need.real);
        let at_start = needs.iter().filter(|need| need.timing == Timing::Start);
        let displaced = Vec::from_iter(at_start.clone().filter(is_displaced));
        let carried = if displaced.is_empty() { Vec::from_iter(at_start.take(1)) } else { displaced };
        let may_link = baseline.may_link() && carried.len() == 1;
        for way in may_link.then_some(Way::Link(spec)).into_iter().chain([Way::Block(spec)]) {
            let proposal = draft.propose(baseline, &builder.bridges(way, &carried));
            let bytes = start_bytes(&proposal.files, agent);
            if bytes > 0 && bytes <= trial.max_bytes && !cuts_earlier(&trial.harm(draft, &proposal)) {
                return Ok(Some(proposal));
            }
        }
        Ok((!cuts_earlier(&harm)).then(|| draft.propose(baseline, &first)))
    }

    /// Points each agent to what it still lacks, and to what the draft costs it in any folder.
    pub fn add(&self, draft: &mut Draft, may_retry: bool) -> Result<Outcome> {
        for round in 0..=ROUNDS {
            let (mut rests, mut is_settled) = (Vec::new(), true);
            let place = |draft: &mut Draft, agent, needs: &[Need], may_retry| match round {
                ROUNDS => Ok(Placed::Nothing),
                _ => self.place(
                    draft,
                    &Question::at_start(agent, self.trial.baseline.root()),
                    needs,
                    may_retry,
                ),
            };
            for index in self.order {
                let (agent, needs) = (self.team[*index], self.needs(draft, *index)?);
                let start = draft.files.gets(&self.goals[0][*index].asked)?;
                let is_pointed_to =
                    |need: &Need| self.line(need).is_some_and(|line| start.has_pointer(&line));
                let (pointed, unmet): (Vec<_>, Vec<_>) = needs.into_iter().partition(is_pointed_to);
                match place(draft, agent, &unmet, may_retry)? {
                    Placed::Crowded(outcome) => return Ok(outcome),
                    placed => is_settled &= matches!(placed, Placed::Nothing),
                }
                rests.push(Rest { agent, pointed, unmet });
            }
            for (agent, lost) in if is_settled { self.unpointed_losses(draft) } else { Vec::new() } {
                is_settled &= matches!(place(draft, agent, &lost, false)?, Placed::Nothing);
                match rests.iter_mut().find(|rest| rest.agent == agent) {
                    Some(rest) => rest.unmet.extend(lost),
                    None => rests.push(Rest { agent, pointed: Vec::new(), unmet: lost }),
                }
            }
            for agent in self.team.iter().copied().filter(|_| round < ROUNDS) {
                let Some((start, needs)) = is_settled.then(|| self.needs_elsewhere(draft, agent)).flatten()
                else {
                    continue;
                };
                is_settled &= matches!(
                    self.place(draft, &Question::at_start(agent, &start), &needs, false)?,
                    Placed::Nothing
                );
            }
            if is_settled {
                return Ok(Outcome::Done(rests));
            }
        }
        unreachable!("the last round places nothing")
    }

    /// Writes the pointers to `needs` into the draft, so that they arrive at `start`, unless another try could make
    /// more room for them.
    fn place(&self, draft: &mut Draft, start: &Question, needs: &[Need], may_retry: bool) -> Result<Placed> {
        if needs.is_empty() {
            return Ok(Placed::Nothing);
        }
        let Some(spot) = self.best_spot(draft, start, needs)? else { return Ok(Placed::Nothing) };
        if let Some(crowded) = self.room_to_make(&spot, draft).filter(|_| may_retry) {
            return Ok(Placed::Crowded(crowded));
        }
        if spot.cuts_text {
            return Ok(Placed::Nothing);
        }
        draft.twice.extend(Twice::by_copies_in(&spot.effects, &spot.proposal.pieces));
        draft.accept(spot.proposal);
        Ok(Placed::Pointers)
    }

    /// The first spot from which the pointers arrive and crowd nobody, else the first from which they arrive.
    fn best_spot(&self, draft: &Draft, start: &Question, needs: &[Need]) -> Result<Option<Spot>> {
        let (trial, baseline, agent) = (self.trial, self.trial.baseline, start.agent);
        let builder = Builder::new(baseline, draft, self.team, agent);
        let (needs, mut first) = (Vec::from_iter(needs), None);
        let hosts = builder.hosts(baseline.root()).into_iter();
        let choices = hosts.filter_map(|spec| self.bridges(&builder, spec, &needs));
        for bridges in choices {
            let proposal = draft.propose(baseline, &bridges);
            let seen = proposal.files.gets(start)?;
            let arrive =
                bridges.iter().all(|it| matches!(&it.form, Form::Pointer(line) if seen.has_pointer(line)));
            let harm = trial.harm(draft, &proposal);
            if harm.iter().any(|it| it.has_new_fault || !it.displaced.is_empty()) {
                continue;
            }
            let effects = trial.effects(&self.goals[0], draft, &proposal);
            let too_large =
                effects.iter().filter(|it| it.grown_to().is_some_and(|bytes| bytes > trial.max_bytes));
            let crowded =
                too_large.chain(&harm).map(|it| it.asked.agent).chain((!arrive).then_some(agent)).collect();
            let (pointer_bytes, cuts_text) = (size_of_pointers(&bridges), !arrive || cuts_earlier(&harm));
            let spot = Spot { proposal, pointer_bytes, effects, crowded, cuts_text };
            if spot.crowded.is_empty() {
                return Ok(Some(spot));
            }
            first = first.into_iter().chain([spot]).min_by_key(|spot| spot.cuts_text);
        }
        Ok(first)
    }

    /// Which agent could start with less, so that the pointers crowd nobody.
    fn room_to_make(&self, spot: &Spot, draft: &Draft) -> Option<Outcome> {
        let Spot { crowded, pointer_bytes, .. } = spot;
        let can_shrink = |index: &usize| start_bytes(&draft.files, self.team[*index]) > self.least[*index];
        let index = (0..self.team.len()).filter(|it| crowded.contains(&self.team[*it])).find(can_shrink)?;
        let room = start_bytes(&draft.files, self.team[index]).saturating_sub(*pointer_bytes);
        Some(Outcome::Crowded { agent: self.team[index], room, pointer_bytes: *pointer_bytes })
    }

    /// All that the agent with this index in the team lacks.
    fn needs(&self, draft: &Draft, index: usize) -> Result<Vec<Need>> {
        let needs = draft.files.in_parallel(self.goals, |goals| goals[index].needs(&draft.files));
        Ok(needs.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// The team's agents are asked in each folder, and the others in one of each kind.
    fn unpointed_losses(&self, draft: &Draft) -> Vec<(&'static Agent, Vec<Need>)> {
        let (baseline, mut unpointed) = (&self.trial.baseline.snapshot, Vec::new());
        for agent in self.trial.watched.iter().copied().filter(|_| !draft.pieces.is_empty()) {
            let extent = if self.team.contains(&agent) { Extent::Everywhere } else { Extent::Sample };
            let questions = baseline.questions_near(&[agent], draft.pieces.keys().map(|it| &**it), extent);
            let (impacts, mut seen) = (baseline.impact(&draft.files, &questions), HashSet::default());
            let lost = impacts
                .iter()
                .flat_map(|impact| impact.lost.iter().filter_map(|path| self.unpointed(impact, path)));
            let lost = Vec::from_iter(lost.filter(|it| seen.insert(it.real.clone())));
            unpointed.extend((!lost.is_empty()).then_some((agent, lost)));
        }
        unpointed
    }

    /// What `agent` lacks only after a start in a subfolder, with the first such start. No bridge is made for
    /// that, since it would repeat the text after a start in the root.
    fn needs_elsewhere(&self, draft: &Draft, agent: &'static Agent) -> Option<(PathBuf, Vec<Need>)> {
        let baseline = &self.trial.baseline.snapshot;
        let (mut lacks, mut seen) = (baseline.lacks_in(&draft.files, agent), HashSet::default());
        lacks
            .retain(|it| seen.insert(it.real.clone()) && it.start != baseline.root && it.when == When::Start);
        lacks.retain(|it| !it.is_pointed_to() && !it.awaits_approval && it.disputed_lines == 0);
        lacks.retain(|it| baseline.kept_back(&it.path).iter().all(|kept| kept.audience.0.contains(&agent)));
        let needs = lacks.iter().map(|it| Need {
            frame: it.frame.clone(),
            ..self.need_of(&it.path, names::folder_of(&it.origin))
        });
        Some((lacks.first()?.start.clone(), needs.collect()))
    }

    fn unpointed(&self, Impact { asked, after, .. }: &Impact, path: &Path) -> Option<Need> {
        let need =
            self.need_of(path, if names::of(path).is_some() { names::folder_of(path) } else { &asked.start });
        (!after.is_pointed_to(path, &need.real)).then_some(need)
    }

    /// The file at `path`, for work in `folder`.
    fn need_of(&self, path: &Path, folder: &Path) -> Need {
        let snapshot = &self.trial.baseline.snapshot;
        let timing =
            if folder == snapshot.root { Timing::Start } else { Timing::InFolder(folder.to_owned()) };
        Need { path: path.to_owned(), ..Need::of_file(&snapshot.identity(&snapshot.view(), path), timing) }
    }

    /// Pointers to `needs`, in the root's file for `spec`.
    fn bridges(
        &self,
        builder: &Builder<'_>,
        spec: &instructd_agents::FileSpec,
        needs: &[&Need],
    ) -> Option<Vec<Bridge>> {
        let (file, head) = builder.host(self.trial.baseline.root(), spec)?;
        let bridge = |need: &&Need| {
            let (file, head, source) = (file.clone(), head.clone(), need.real.clone());
            Some(Bridge {
                file,
                head,
                source,
                timing: need.timing.clone(),
                agent: builder.agent,
                form: Form::Pointer(self.line(need)?),
            })
        };
        Some(Vec::from_iter(needs.iter().filter_map(bridge))).filter(|bridges| !bridges.is_empty())
    }

    /// `None` if the file's name, its globs or its description cannot be written safely.
    fn line(&self, need: &Need) -> Option<String> {
        let baseline = self.trial.baseline;
        let name = hosts::name_of(baseline, &need.real)?;
        let listed = |globs: &[String]| {
            let are_plain = globs.iter().all(|glob| !glob.contains(|c: char| c == '`' || c.is_control()));
            are_plain.then(|| format!("`{}`", globs.join("`, `")))
        };
        let line = match &need.timing {
            Timing::Start => format!("{BEFORE}start, read `{name}`."),
            Timing::InFolder(folder) => {
                let own =
                    names::of(&need.path).map(|it| it.spec.name).filter(|it| need.path == folder.join(it));
                match own.filter(|own| self.common_names.contains(own)) {
                    Some(own) => format!(
                        "{BEFORE}work in a subfolder, read any `{own}` in it and in the folders between it and the root."
                    ),
                    None => {
                        format!("{BEFORE}work in `{}/`, read `{name}`.", hosts::name_of(baseline, folder)?)
                    }
                }
            }
            Timing::ForFiles(scope) => {
                let but = if scope.exceptions.is_empty() {
                    String::new()
                } else {
                    format!(" but not {}", listed(&scope.exceptions)?)
                };
                format!("{BEFORE}work on files that match {}{but}, read `{name}`.", listed(&scope.globs)?)
            }
            Timing::OnRequest { description } | Timing::Skill { description, .. } => {
                let words: String = description.chars().take(DESCRIPTION_CHARS).collect();
                let line = format!("{FOR_A_TASK}`{name}`: {}", words.replace('<', "\\<"));
                let anywhere = baseline.root().join(SHARED_FILE);
                copy::moved(baseline, &baseline.snapshot.view(), line.trim_end(), &anywhere, &anywhere)?
            }
        };
        let line = need.frame.iter().fold(line, |line, frame| format!("{line} {frame}"));
        let kept = need.kept_headings.iter().map(|heading| markdown::as_code(heading));
        Some(match Vec::from_iter(kept).join(" and ") {
            none if none.is_empty() => line,
            headings => format!("{line} Skip what stands under {headings}, which is for another agent."),
        })
    }
}

fn cuts_earlier(harm: &[Impact]) -> bool {
    harm.iter().any(|it| it.is_cut_earlier)
}

enum Placed {
    Nothing,
    Pointers,
    Crowded(Outcome),
}

/// A file with the pointers in it.
struct Spot {
    proposal: Proposal,
    pointer_bytes: usize,
    effects: Vec<Impact>,
    /// The agents that would pass their budget, or lose text to a cut.
    crowded: Vec<&'static Agent>,
    /// Whether the pointers, or what a person wrote, would lie past a cut.
    cuts_text: bool,
}
