//! The last bridge: a line that tells the model which file to read, and when.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use instructd_agents::{Agent, names};
use instructd_loader::marks::parts;
use instructd_loader::syntax::markdown;
use instructd_proto::wire::Result;
use instructd_vfs::View;

use super::draft::{Bridge, Draft, Effect, Form, Piece, Proposal, Twice, size_of_pointers};
use super::harm::{Change, Loss};
use super::need::{Need, Rest, Timing};
use super::referee::{self, Referee};
use super::scene::{Reception, Scene, Wants};
use super::ways::{Builder, Way};
use super::{copy, hosts};
use crate::inventory::SHARED_FILE;

/// With more folders than this, one line points to all files of a name.
const NAMED_FOLDERS: usize = 100;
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
    referee: &'a Referee<'a>,
    team: &'a [&'static Agent],
    scenes: &'a [Scene],
    /// Indices in `team`.
    order: &'a [usize],
    /// What each of the team's agents starts with, but for the bridges that it can do without.
    least: Vec<usize>,
}

impl<'a> Pointers<'a> {
    pub fn new(
        referee: &'a Referee<'a>,
        team: &'a [&'static Agent],
        scenes: &'a [Scene],
        order: &'a [usize],
    ) -> Self {
        Self { referee, team, scenes, order, least: Vec::new() }
    }

    /// A first draft. An agent that reads no file of this repository needs the shared one, though other agents
    /// then load that in the place of what they load now. So it starts with their text.
    pub fn make_a_place(&mut self) -> Result<Draft> {
        let mut draft = Draft::on(self.referee.ground);
        for index in self.order {
            if let Some(proposal) = self.first_file(&draft, *index)? {
                let before = self.referee.receptions(&self.scenes[0], &draft)?;
                let effects = self.referee.effects(&self.scenes[0], &before, &draft, &proposal)?;
                draft.twice.extend(Twice::by_copies_in(&effects, &proposal.pieces));
                draft.accept(proposal.pieces);
            }
        }
        let start = self.referee.receptions(&self.scenes[0], &draft)?;
        self.least = start.iter().map(|it| it.start_bytes()).collect();
        Ok(draft)
    }

    fn first_file(&self, draft: &Draft, index: usize) -> Result<Option<Proposal>> {
        let (referee, ground, agent) = (self.referee, self.referee.ground, self.team[index]);
        let builder = Builder::new(ground, draft, self.team, agent);
        let &[spec] = &builder.hosts(ground.root())[..] else { return Ok(None) };
        if spec.name != SHARED_FILE || View::of(draft.files.clone()).exists(&ground.root().join(spec.name)) {
            return Ok(None);
        }
        let needs = self.needs(draft, index)?;
        let Some(first) = self.bridges(&builder, spec, needs.first().as_slice()) else { return Ok(None) };
        let harm = referee.harm(draft, &draft.propose(ground, &first))?;
        if harm.is_none() {
            return Ok(None);
        }
        let lost: BTreeSet<&Path> =
            harm.losses.iter().map(|it| &it.path).chain(&harm.shadowed).map(|it| &**it).collect();
        let is_displaced = |need: &&Need| lost.contains(&*need.path) || lost.contains(&*need.real);
        let at_start = needs.iter().filter(|need| need.timing == Timing::Start);
        let displaced = Vec::from_iter(at_start.clone().filter(is_displaced));
        let carried = if displaced.is_empty() { Vec::from_iter(at_start.take(1)) } else { displaced };
        let may_link = ground.worktree.team.links == Some(true) && carried.len() == 1;
        for way in may_link.then_some(Way::Link(spec)).into_iter().chain([Way::Block(spec)]) {
            let proposal = draft.propose(ground, &builder.bridges(way, &carried));
            let bytes = referee.reception(&self.scenes[0], agent, draft, Some(&proposal))?.start_bytes();
            if bytes > 0 && bytes <= referee.max_bytes && referee.harm(draft, &proposal)?.crowded.is_empty() {
                return Ok(Some(proposal));
            }
        }
        Ok(harm.crowded.is_empty().then(|| draft.propose(ground, &first)))
    }

    /// Points each agent to what it still lacks, and to what the draft costs it in any folder.
    pub fn add(&self, draft: &mut Draft, may_retry: bool) -> Result<Outcome> {
        for round in 0..=ROUNDS {
            let (mut rests, mut is_settled) = (Vec::new(), true);
            let place = |draft: &mut Draft, agent, needs: &[Need], may_retry| match round {
                ROUNDS => Ok(Placed::Nothing),
                _ => self.place(draft, agent, needs, may_retry),
            };
            for index in self.order {
                let (agent, needs) = (self.team[*index], self.needs(draft, *index)?);
                let seen = self.lines_at_start(agent, draft, None)?;
                let is_pointed_to = |need: &Need| self.line(need).is_some_and(|line| seen.contains(&line));
                let (pointed, unmet): (Vec<_>, Vec<_>) = needs.into_iter().partition(is_pointed_to);
                match place(draft, agent, &unmet, may_retry)? {
                    Placed::Crowded(outcome) => return Ok(outcome),
                    placed => is_settled &= matches!(placed, Placed::Nothing),
                }
                let start_bytes = self.referee.reception(&self.scenes[0], agent, draft, None)?.start_bytes();
                let disputed_lines = self.disputed_lines(draft, *index)?;
                rests.push(Rest { agent, pointed, unmet, disputed_lines, start_bytes });
            }
            for (agent, lost) in if is_settled { self.unpointed_losses(draft)? } else { Vec::new() } {
                is_settled &= matches!(place(draft, agent, &lost, false)?, Placed::Nothing);
                match rests.iter_mut().find(|rest| rest.agent == agent) {
                    Some(rest) => rest.unmet.extend(lost),
                    None => rests.push(Rest {
                        agent,
                        pointed: Vec::new(),
                        unmet: lost,
                        disputed_lines: 0,
                        start_bytes: 0,
                    }),
                }
            }
            if is_settled {
                return Ok(Outcome::Done(rests));
            }
        }
        unreachable!("the last round places nothing")
    }

    /// Writes the pointers to `needs` into the draft, unless another try could make more room for them.
    fn place(
        &self,
        draft: &mut Draft,
        agent: &'static Agent,
        needs: &[Need],
        may_retry: bool,
    ) -> Result<Placed> {
        if needs.is_empty() {
            return Ok(Placed::Nothing);
        }
        let before = self.referee.receptions(&self.scenes[0], draft)?;
        let Some(spot) = self.best_spot(draft, agent, needs, &before)? else { return Ok(Placed::Nothing) };
        if let Some(crowded) = self.room_to_make(&spot, &before).filter(|_| may_retry) {
            return Ok(Placed::Crowded(crowded));
        }
        if spot.cuts_text {
            return Ok(Placed::Nothing);
        }
        draft.twice.extend(Twice::by_copies_in(&spot.effects, &spot.pieces));
        draft.accept(spot.pieces);
        Ok(Placed::Pointers)
    }

    /// The first spot from which the pointers arrive and crowd nobody, else the first from which they arrive.
    fn best_spot(
        &self,
        draft: &Draft,
        agent: &'static Agent,
        needs: &[Need],
        before: &[Arc<Reception>],
    ) -> Result<Option<Spot>> {
        let (referee, ground) = (self.referee, self.referee.ground);
        let builder = Builder::new(ground, draft, self.team, agent);
        let (needs, mut first) = (Vec::from_iter(needs), None);
        let hosts = builder.hosts(ground.root()).into_iter();
        let choices = hosts.filter_map(|spec| self.bridges(&builder, spec, &needs));
        for bridges in choices {
            let proposal = draft.propose(ground, &bridges);
            let seen = self.lines_at_start(agent, draft, Some(&proposal))?;
            let arrive =
                bridges.iter().all(|it| matches!(&it.form, Form::Pointer(line) if seen.contains(line)));
            let harm = referee.harm(draft, &proposal)?;
            if harm.has_trouble || !harm.shadowed.is_empty() {
                continue;
            }
            let effects = referee.effects(&self.scenes[0], before, draft, &proposal)?;
            let too_large =
                effects.iter().filter(|it| it.grown_to.is_some_and(|bytes| bytes > referee.max_bytes));
            let losers = harm.losses.iter().map(|it| it.agent).chain(harm.crowded.iter().copied());
            let crowded =
                too_large.map(|it| it.agent).chain(losers).chain((!arrive).then_some(agent)).collect();
            let (pointer_bytes, cuts_text) =
                (size_of_pointers(&bridges), !arrive || !harm.crowded.is_empty());
            let spot = Spot { pieces: proposal.pieces, pointer_bytes, effects, crowded, cuts_text };
            if spot.crowded.is_empty() {
                return Ok(Some(spot));
            }
            first = first.into_iter().chain([spot]).min_by_key(|spot| spot.cuts_text);
        }
        Ok(first)
    }

    /// Which agent could start with less, so that the pointers crowd nobody.
    fn room_to_make(&self, spot: &Spot, before: &[Arc<Reception>]) -> Option<Outcome> {
        let Spot { crowded, pointer_bytes, .. } = spot;
        let can_shrink = |index: &usize| before[*index].start_bytes() > self.least[*index];
        let index = (0..self.team.len()).filter(|it| crowded.contains(&self.team[*it])).find(can_shrink)?;
        let room = before[index].start_bytes().saturating_sub(*pointer_bytes);
        Some(Outcome::Crowded { agent: self.team[index], room, pointer_bytes: *pointer_bytes })
    }

    /// All that the agent with this index in the team lacks.
    fn needs(&self, draft: &Draft, index: usize) -> Result<Vec<Need>> {
        let needs = self.referee.ground.worktree.in_parallel(self.scenes, |scene| {
            let wants @ Wants { agent, .. } = &scene.wants[index];
            Ok(scene.needs(wants, &*self.referee.reception(scene, agent, draft, None)?))
        });
        Ok(needs.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    fn disputed_lines(&self, draft: &Draft, index: usize) -> Result<usize> {
        let in_scene = |scene: &Scene| {
            let own = &self.referee.reception(scene, self.team[index], draft, None)?.own;
            Ok(scene.lacking(&scene.wants[index], own).iter().map(|need| need.disputed_lines).sum::<usize>())
        };
        self.scenes.iter().filter(|scene| !scene.wants[index].shares.conflicts.is_empty()).map(in_scene).sum()
    }

    /// The team's agents are asked in each folder, and the others in one of each kind.
    fn unpointed_losses(&self, draft: &Draft) -> Result<Vec<(&'static Agent, Vec<Need>)>> {
        let (referee, worktree) = (self.referee, &self.referee.ground.worktree);
        let change = Change { worktree, before: worktree.files.clone(), after: draft.files.clone() };
        let mut unpointed = Vec::new();
        for agent in referee.watched.iter().copied().filter(|agent| referee::may_read(agent, &draft.pieces)) {
            let few = if self.team.contains(&agent) { usize::MAX } else { 0 };
            let starts = referee.starts_after(&draft.pieces, few);
            let (losses, mut seen) = (change.harm(&[agent], &starts)?.losses, HashSet::default());
            let lost = Vec::from_iter(
                losses.iter().filter_map(|it| self.unpointed(it)).filter(|it| seen.insert(it.real.clone())),
            );
            unpointed.extend((!lost.is_empty()).then_some((agent, lost)));
        }
        Ok(unpointed)
    }

    fn unpointed(&self, Loss { start, path, texts, .. }: &Loss) -> Option<Need> {
        let worktree = &self.referee.ground.worktree;
        let folder = if names::of(path).is_some() { names::folder_of(path) } else { start };
        let timing =
            if folder == worktree.root { Timing::Start } else { Timing::InFolder(folder.to_owned()) };
        let need =
            Need { path: path.clone(), ..Need::of_file(&worktree.identity(&worktree.view(), path), timing) };
        let is_pointed_to =
            self.line(&need).is_some_and(|line| texts.iter().any(|text| text.contains(&line)));
        (!is_pointed_to).then_some(need)
    }

    fn lines_at_start(
        &self,
        agent: &Agent,
        draft: &Draft,
        proposal: Option<&Proposal>,
    ) -> Result<HashSet<String>> {
        let (worktree, files) =
            (&self.referee.ground.worktree, proposal.map_or(&draft.files, |it| &it.files));
        let answer = worktree.ask(&View::of(files.clone()), agent, &worktree.root, &[])?.answer;
        Ok(answer
            .sources
            .iter()
            .flat_map(|it| &it.content)
            .flat_map(|text| text.lines())
            .map(Into::into)
            .collect())
    }

    /// Pointers to `needs`, in the root's file for `spec`.
    fn bridges(
        &self,
        builder: &Builder<'_>,
        spec: &instructd_agents::FileSpec,
        needs: &[&Need],
    ) -> Option<Vec<Bridge>> {
        let (file, head) = builder.host(self.referee.ground.root(), spec)?;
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
        let ground = self.referee.ground;
        let name = hosts::name_of(ground, &need.real)?;
        let listed = |globs: &[String]| {
            let are_plain = globs.iter().all(|glob| !glob.contains(|c: char| c == '`' || c.is_control()));
            are_plain.then(|| format!("`{}`", globs.join("`, `")))
        };
        let line = match &need.timing {
            Timing::Start => format!("{BEFORE}start, read `{name}`."),
            Timing::InFolder(folder) => {
                match need.path.strip_prefix(folder).ok().zip(names::of(&need.path)) {
                    Some((own, known))
                        if ground.folders.len() > NAMED_FOLDERS && own == Path::new(known.spec.name) =>
                    {
                        format!(
                            "{BEFORE}work in a subfolder, read any `{}` in it and in the folders above it.",
                            known.spec.name
                        )
                    }
                    _ => format!("{BEFORE}work in `{}/`, read `{name}`.", hosts::name_of(ground, folder)?),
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
                let anywhere = ground.root().join(SHARED_FILE);
                copy::moved(ground, &ground.worktree.view(), line.trim_end(), &anywhere, &anywhere)?
            }
        };
        let kept = need.kept_headings.iter().map(|heading| markdown::as_code(heading));
        Some(match Vec::from_iter(kept).join(" and ") {
            none if none.is_empty() => line,
            headings => format!("{line} Skip what stands under {headings}, which is for another agent."),
        })
    }
}

enum Placed {
    Nothing,
    Pointers,
    Crowded(Outcome),
}

/// A file with the pointers in it.
struct Spot {
    pieces: BTreeMap<PathBuf, Piece>,
    pointer_bytes: usize,
    effects: Vec<Effect>,
    /// The agents that would pass their budget, or lose text to a cut.
    crowded: Vec<&'static Agent>,
    /// Whether the pointers, or what a person wrote, would lie past a cut.
    cuts_text: bool,
}
