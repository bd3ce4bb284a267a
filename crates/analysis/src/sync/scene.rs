//! The questions that the planner asks. In each, an agent starts in the root and reads some files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use instructd_agents::Agent;
use instructd_context::{
    Documents, Expected, Gap, Has, Listed, ListedKind, Loaded, Offered, RuleScope, When,
};
use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::{hidden, text};
use instructd_proto::wire::{Query, Reason, Result};
use instructd_vfs::View;

use super::draft::State;
use super::ground::Ground;
use super::memo::Memo;
use super::need::{Need, Timing};
use crate::worktree::{Worktree, any_file_in};

/// How many folders or rules share a scene.
const BATCH: usize = 64;

pub struct Scene {
    pub reads: Vec<PathBuf>,
    subject: Subject,
    /// One for each of the team's agents.
    pub wants: Vec<Wants>,
    /// By the state of the files and the agent's id.
    pub receptions: Memo<(State, &'static str), Reception>,
}

/// A scene answers only for these, though its reads may bring in more.
enum Subject {
    Start,
    /// None of them lies below another.
    Folders(BTreeSet<PathBuf>),
    Rules(BTreeMap<PathBuf, Arc<RuleScope>>),
    /// The rules on request and the skills.
    Listed,
}

/// What one agent should have.
pub struct Wants {
    pub agent: &'static Agent,
    /// On the ground.
    pub shares: Expected,
    listed: Vec<Need>,
}

/// What one agent gets.
#[derive(Default)]
pub struct Reception {
    pub own: Vec<Loaded>,
    /// The sources of the rules that it can ask for.
    pub on_request: HashSet<PathBuf>,
    pub skills: HashSet<String>,
}

/// The start comes first, and each folder after those above it.
pub fn all(ground: &Ground, team: &[&'static Agent]) -> Result<Vec<Scene>> {
    let worktree = &ground.worktree;
    let mut nested = Vec::from_iter(ground.folders.iter().skip(1).map(|folder| &folder.path));
    nested.sort_by_key(|path| path.iter().count());
    let levels = nested.chunk_by(|a, b| a.iter().count() == b.iter().count());
    let folders = levels.flat_map(|level| level.chunks(BATCH));
    let folders = folders.map(|batch| Subject::Folders(batch.iter().copied().cloned().collect()));
    let mut scenes = Scene::of_each(ground, team, [Subject::Start].into_iter().chain(folders))?;

    let rules = Vec::from_iter(BTreeSet::from_iter(scenes.iter().flat_map(Scene::scoped_rules)));
    let scopes = worktree.in_parallel(&rules, |path| {
        ground.worktree.documents.scope_of(ground.root(), path, &worktree.view().read(path).ok()?.bytes)
    });
    let rules =
        Vec::from_iter(rules.iter().zip(scopes).filter_map(|(path, it)| Some((path.to_path_buf(), it?))));
    let batches = rules.chunks(BATCH).map(|batch| Subject::Rules(batch.iter().cloned().collect()));
    let mut more = Scene::of_each(ground, team, batches.chain([Subject::Listed]))?;
    let mut needs = HashMap::default();
    for (index, wants) in more.last_mut().into_iter().flat_map(|scene| scene.wants.iter_mut().enumerate()) {
        let listed = scenes.iter().flat_map(|scene| &scene.wants[index].shares.listed);
        let listed: BTreeMap<_, _> = listed.map(|listed| (&listed.path, listed)).collect();
        let need =
            |(path, listed)| needs.entry(path).or_insert_with(|| listed_need(worktree, listed)).clone();
        wants.listed = listed.into_iter().filter_map(need).collect();
    }
    scenes.extend(more);
    Ok(scenes)
}

impl Scene {
    fn of_each(
        ground: &Ground,
        team: &[&'static Agent],
        subjects: impl Iterator<Item = Subject>,
    ) -> Result<Vec<Self>> {
        let worktree = &ground.worktree;
        let mut scenes = Vec::from_iter(subjects.map(|subject| {
            let reads = match &subject {
                Subject::Start | Subject::Listed => Vec::new(),
                Subject::Folders(folders) => folders.iter().map(|folder| any_file_in(folder)).collect(),
                Subject::Rules(rules) => rules.values().map(|scope| scope.witness.clone()).collect(),
            };
            Self { reads, subject, wants: Vec::new(), receptions: Memo::default() }
        }));
        let questions =
            Vec::from_iter(scenes.iter().flat_map(|scene| team.iter().map(move |it| (scene, *it))));
        let answers = worktree.in_parallel(&questions, |(scene, agent)| {
            let shares = Expected::of(
                &worktree.view(),
                worktree.host,
                &scene.query(worktree, agent),
                &ground.worktree.documents,
            )?;
            Ok(Wants { agent, shares, listed: Vec::new() })
        });
        let mut answers = answers.into_iter();
        for scene in &mut scenes {
            scene.wants = answers.by_ref().take(team.len()).collect::<Result<_>>()?;
        }
        Ok(scenes)
    }

    pub fn query(&self, worktree: &Worktree<'_>, agent: &Agent) -> Query {
        let mut query = worktree.query_of(agent, &worktree.root);
        query.paths.clone_from(&self.reads);
        query
    }

    /// What `agent` gets from the files of `view`. `source_of` says what a file of ours is a copy of.
    pub fn reception(
        &self,
        worktree: &Worktree<'_>,
        view: &View,
        agent: &Agent,
        texts: &Documents,
        source_of: impl Fn(&Path) -> Option<PathBuf>,
    ) -> Result<Reception> {
        let query = self.query(worktree, agent);
        let mut reception = Reception {
            own: instructd_context::loaded(view, worktree.host, &query, texts)?,
            ..Reception::default()
        };
        if matches!(self.subject, Subject::Listed) {
            let skipped = worktree.ask(view, agent, &worktree.root, &[])?.answer.skipped.into_iter();
            let on_request = skipped.filter(|entry| entry.reason == Reason::OnRequest);
            reception.on_request = on_request.filter_map(|entry| source_of(&entry.path)).collect();
            let skills = instructd_agents::skills(view, worktree.host, &query)?.skills.into_iter();
            reception.skills = skills.filter(|skill| skill.in_catalogue).map(|skill| skill.name).collect();
        }
        Ok(reception)
    }

    /// What an agent that gets `reception` lacks, the most widely shared first.
    pub fn needs(&self, wants: &Wants, reception: &Reception) -> Vec<Need> {
        let is_lacking = |need: &&Need| match &need.timing {
            Timing::Skill { name, .. } => !reception.skills.contains(name),
            _ => !reception.on_request.contains(&need.real),
        };
        let mut needs = self.lacking(wants, &reception.own);
        needs.retain(|need| !need.text.is_empty());
        needs.sort_by_key(|need| std::cmp::Reverse(need.readers));
        needs.extend(wants.listed.iter().filter(is_lacking).cloned());
        needs
    }

    /// The texts that an agent with the files `own` lacks.
    pub fn lacking(&self, wants: &Wants, own: &[Loaded]) -> Vec<Need> {
        let need = |gap: Gap<'_>| {
            let (Offered { path, real, readers, .. }, undisputed) = (gap.file, gap.undisputed());
            Some(Need {
                timing: self.timing(gap.file)?,
                path: path.clone(),
                real: real.clone(),
                text: undisputed.text(),
                lines: undisputed.lines(),
                is_whole: undisputed.is_whole(),
                disputed_lines: gap.lines() - undisputed.lines(),
                kept_headings: gap.file.kept_headings().map(Into::into).collect(),
                readers: *readers,
            })
        };
        wants.shares.gaps(Has::of(own), |_| true).into_iter().filter_map(need).collect()
    }

    /// How many lines an agent with the files `own` lacks.
    pub fn lacking_lines(&self, wants: &Wants, own: &[Loaded]) -> usize {
        self.lacking(wants, own).iter().map(|need| need.lines + need.disputed_lines).sum()
    }

    /// `None` if another scene answers for the file.
    fn timing(&self, file: &Offered) -> Option<Timing> {
        match (&self.subject, &file.when) {
            (Subject::Start, When::Start) => Some(Timing::Start),
            (Subject::Folders(folders), When::InFolder(it)) => folders.get(it).cloned().map(Timing::InFolder),
            (Subject::Rules(rules), When::ForFiles(_)) => {
                rules.get(&file.origin).cloned().map(Timing::ForFiles)
            }
            _ => None,
        }
    }

    fn scoped_rules(&self) -> impl Iterator<Item = &Path> {
        self.wants.iter().flat_map(|Wants { shares, .. }| {
            let matched = shares.offered.iter().filter(|file| matches!(file.when, When::ForFiles(_)));
            shares.waiting.iter().map(|entry| &*entry.path).chain(matched.map(|file| &*file.origin))
        })
    }
}

impl Wants {
    pub fn listed(&self) -> &[Need] {
        &self.listed
    }
}

impl Reception {
    pub fn start_bytes(&self) -> usize {
        start_bytes(&self.own)
    }
}

pub fn start_bytes(own: &[Loaded]) -> usize {
    own.iter().filter(|own| own.held.when == When::Start).map(|own| own.held.bytes).sum()
}

fn listed_need(worktree: &Worktree<'_>, listed: &Listed) -> Option<Need> {
    let view = worktree.view();
    let (text, description) = (worktree.text(&view, &listed.path)?, listed.description.clone());
    let document = frontmatter::split(&text);
    let timing = if listed.kind == ListedKind::Skill && !listed.is_nested {
        let fields = Fields::loose(document.head.unwrap_or_default()).0;
        let name = fields.text("name").or(listed.path.parent()?.file_name()?.to_str())?;
        Timing::Skill { name: name.to_owned(), description }
    } else {
        Timing::OnRequest { description }
    };
    // Its imports stay, since nothing else passes on what they name.
    let text = hidden::removed(&text::unify_line_ends(document.body));
    let text = instructd_text::self_contained(text.trim());
    Some(Need { path: listed.path.clone(), text, ..Need::of_file(&view.real_path(&listed.path)?, timing) })
}
