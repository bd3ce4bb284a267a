//! Judges a proposal by asking the dialects.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::{Agent, names};
use instructd_context::{Held, Loaded, When};
use instructd_proto::wire::Result;
use instructd_text::{SectionMap, SectionSet};
use instructd_vfs::View;

use super::draft::{Draft, Effect, Piece, Proposal, State};
use super::ground::Ground;
use super::harm::{Change, Harm};
use super::memo::Memo;
use super::scene::{Reception, Scene, Wants};
use crate::starts::Starts;
use crate::worktree::any_file_in;

/// Up to this many folders, a change is tried in each of them.
const FEW_FOLDERS: usize = 4;

pub struct Referee<'a> {
    pub ground: &'a Ground,
    pub starts: Starts<'a>,
    /// The agents that must lose nothing: the team's, or all where its file does not name them.
    pub watched: Vec<&'static Agent>,
    /// The most bytes that an agent may start with.
    pub max_bytes: usize,
    in_the_root: PathBuf,
    /// By the state of the files before and after.
    harms: Memo<[State; 2], Harm>,
}

impl<'a> Referee<'a> {
    pub fn new(ground: &'a Ground, team: &[&'static Agent]) -> Self {
        let settings = &ground.worktree.team;
        let is_watched =
            |agent: &&Agent| team.contains(agent) || settings.agents.is_empty() && agent.is_real();
        Self {
            ground,
            starts: Starts::among(&ground.worktree, &ground.folders),
            watched: instructd_agents::all().filter(is_watched).collect(),
            max_bytes: settings.max_bytes(),
            in_the_root: any_file_in(ground.root()),
            harms: Memo::default(),
        }
    }

    /// What `agent` gets in `scene`, from the draft or from a proposal on top of it.
    pub fn reception(
        &self,
        scene: &Scene,
        agent: &Agent,
        draft: &Draft,
        proposal: Option<&Proposal>,
    ) -> Result<Arc<Reception>> {
        let view = View::of(proposal.map_or(&draft.files, |it| &it.files).clone());
        let source_of = |path: &Path| {
            let piece = proposal.and_then(|it| it.pieces.get(path)).or_else(|| draft.pieces.get(path))?;
            Some(piece.bridges[0].source.clone())
        };
        let ask = || {
            scene.reception(&self.ground.worktree, &view, agent, &self.ground.worktree.documents, source_of)
        };
        scene.receptions.get((proposal.map_or(draft.state, |it| it.state), agent.id), ask)
    }

    /// One for each of the team's agents.
    pub fn receptions(&self, scene: &Scene, draft: &Draft) -> Result<Vec<Arc<Reception>>> {
        let ask = |wants: &Wants| self.reception(scene, wants.agent, draft, None);
        self.ground.worktree.in_parallel(&scene.wants, ask).into_iter().collect()
    }

    /// `before` has what each of the team's agents gets in `scene` from the draft.
    pub fn effects(
        &self,
        scene: &Scene,
        before: &[Arc<Reception>],
        draft: &Draft,
        proposal: &Proposal,
    ) -> Result<Vec<Effect>> {
        let affected = scene.wants.iter().zip(before);
        let affected =
            Vec::from_iter(affected.filter(|(it, before)| is_affected(it.agent, before, &proposal.pieces)));
        let effects = self.ground.worktree.in_parallel(&affected, |(wants, before)| {
            let after = self.reception(scene, wants.agent, draft, Some(proposal))?;
            let forbidden = |own: &[Loaded]| {
                let has: SectionSet =
                    own.iter().flat_map(Loaded::all_held).flat_map(|held| &held.sections).collect();
                wants.shares.forbidden.iter().filter(|section| has.has(section)).count()
            };
            Ok(Effect {
                agent: wants.agent,
                grown_to: Some(after.start_bytes()).filter(|bytes| *bytes > before.start_bytes()),
                doubled: doubled(&after.own).saturating_sub(doubled(&before.own)),
                gets_forbidden: !wants.shares.forbidden.is_empty()
                    && forbidden(&after.own) > forbidden(&before.own),
            })
        });
        effects.into_iter().collect()
    }

    /// Where a start could show what `pieces` do. One that is no instruction file by its name counts everywhere.
    pub fn starts_after<'s>(&'s self, pieces: &'s BTreeMap<PathBuf, Piece>, few: usize) -> Vec<&'s Path> {
        let is_placed = |path: &&Path| {
            names::of(path).is_some() && !self.starts.kind_of(names::folder_of(path)).is_empty()
        };
        let changed = pieces.keys().map(|path| Some(&**path).filter(is_placed).unwrap_or(&self.in_the_root));
        self.starts.after(changed, few)
    }

    /// Tried in one folder of each kind. The whole plan is tried in all of them at the end.
    pub fn harm(&self, draft: &Draft, proposal: &Proposal) -> Result<Arc<Harm>> {
        self.harms.get([draft.state, proposal.state], || self.find_harm(draft, proposal))
    }

    fn find_harm(&self, draft: &Draft, proposal: &Proposal) -> Result<Harm> {
        let agents = Vec::from_iter(self.watched.iter().copied().filter(|it| may_read(it, &proposal.pieces)));
        let starts = self.starts_after(&proposal.pieces, FEW_FOLDERS);
        let worktree = &self.ground.worktree;
        Change { worktree, before: draft.files.clone(), after: proposal.files.clone() }.harm(&agents, &starts)
    }
}

/// Whether `pieces` may change the texts of an agent that gets `reception`.
pub fn is_affected(agent: &Agent, reception: &Reception, pieces: &BTreeMap<PathBuf, Piece>) -> bool {
    may_read(agent, pieces) || reception.own.iter().any(|it| pieces.contains_key(&it.held.real))
}

/// Whether `agent` looks for one of these files. One with an unknown name may lie behind a link, for anyone.
pub fn may_read(agent: &Agent, pieces: &BTreeMap<PathBuf, Piece>) -> bool {
    pieces.iter().any(|(path, piece)| {
        let lists = agent.file_list.iter().flat_map(|list| list.settings);
        let is_a_skill = instructd_agents::skill_folders()
            .iter()
            .any(|it| path.ancestors().any(|step| step.ends_with(it)));
        piece.bridges.iter().any(|bridge| bridge.agent == agent)
            || match names::of(path) {
                Some(name) => name.seekers.iter().any(|(seeker, _)| *seeker == agent),
                None if piece.items.is_some() => lists.into_iter().any(|name| path.ends_with(name)),
                None => !is_a_skill,
            }
    })
}

/// The size of the blocks with which sections begin that stand in more than one of the files that apply together.
fn doubled(own: &[Loaded]) -> usize {
    let mut texts: Vec<&Held> = own.iter().flat_map(Loaded::all_held).collect();
    texts.sort_by_key(|held| match &held.when {
        When::Start => 0,
        When::InFolder(folder) => folder.iter().count(),
        When::ForFiles(_) => usize::MAX,
    });
    let (mut seen, mut bytes) = (SectionMap::<&When>::default(), 0);
    for held in texts {
        bytes += held
            .sections
            .iter()
            .map(|it| seen.repeated_bytes(it, |when| when.covers(&held.when)))
            .sum::<usize>();
        held.sections.iter().for_each(|section| seen.insert(section, &held.when));
    }
    bytes
}
