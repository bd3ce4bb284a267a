//! What edits do to the agents. Every plan and every piece of advice is judged by this.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use instructd_agents::Agent;
use instructd_proto::wire::profile::Skill;
use instructd_proto::wire::{Reason, Skipped, Source};
use instructd_text::{Identity, SectionSet};

use crate::gets::{Context, Loaded};
use crate::snapshot::{Question, Snapshot};

/// An entry for one of these is a fault that the doctor reports.
const FAULTS: [Reason; 9] = [
    Reason::BrokenImport,
    Reason::BrokenLink,
    Reason::InvalidFrontmatter,
    Reason::InvalidGlob,
    Reason::InvalidSettings,
    Reason::NoMatch,
    Reason::TooDeep,
    Reason::Untrusted,
    Reason::WrongExtension,
];

/// On the answer to one question.
pub struct Impact {
    pub asked: Question,
    pub before: Arc<Context>,
    pub after: Arc<Context>,
    /// The files with a section for the agent that it no longer gets, or only later.
    pub lost: Vec<PathBuf>,
    /// The files whose place another now takes, even if it has their text.
    pub displaced: BTreeSet<PathBuf>,
    /// Whether a budget cuts off more of a file than before.
    pub is_cut_earlier: bool,
    pub has_new_fault: bool,
}

impl Snapshot {
    /// For each of `questions` whose answer `after` may have changed.
    pub fn impact(&self, after: &Self, questions: &[Question]) -> Vec<Impact> {
        let is_its_own =
            |_: &Question, impact: &Option<Impact>| impact.as_ref().is_some_and(|it| !it.is_harmless());
        self.in_each(after, questions, |asked| Impact::of([self, after], asked), is_its_own)
            .into_iter()
            .flatten()
            .collect()
    }

    /// The skills that the agent's model is told of here, and not in `after`.
    pub fn skills_lost(&self, after: &Self, asked: &Question) -> Vec<PathBuf> {
        let [Some(before), Some(after)] =
            [self, after].map(|it| asked.agent.skills.and_then(|_| it.own_skills(asked).ok()))
        else {
            return Vec::new();
        };
        if Arc::ptr_eq(&before, &after) {
            return Vec::new();
        }
        let mut kept: HashMap<&str, Vec<&str>> = HashMap::default();
        for skill in after.iter().filter(|it| it.in_catalogue) {
            kept.entry(&skill.name).or_default().push(&skill.description);
        }
        let is_kept = |skill: &Skill| {
            kept.get(&*skill.name).is_some_and(|all| all.iter().any(|it| it.starts_with(&skill.description)))
        };
        let lost = before.iter().filter(|it| it.in_catalogue && !is_kept(it));
        lost.filter(|it| self.team.is_meant_for(&it.path, asked.agent))
            .map(|it| it.path.to_path_buf())
            .collect()
    }
}

impl Impact {
    fn of(states: [&Snapshot; 2], asked: &Question) -> Option<Self> {
        // A folder that is not there cannot be a start.
        let (before, after) = (states[0].gets(asked).ok()?, states[1].gets(asked).ok()?);
        if Arc::ptr_eq(&before, &after) {
            return None;
        }
        let (view, old, new) = (states[1].view(), &before.answer, &after.answer);
        let known: HashSet<_> =
            old.skipped.iter().map(|entry| (entry.path.as_os_str(), entry.reason)).collect();
        let added = Vec::from_iter(
            new.skipped.iter().filter(|it| !known.contains(&(it.path.as_os_str(), it.reason))),
        );

        // A link that takes the place of its target takes nothing.
        let was_loaded = |path: &&Path| {
            let real = view.real_path(path);
            let is_it = |source: &Source| source.path.as_ref().is_some_and(|it| view.real_path(it) == real);
            old.sources.iter().any(is_it) && !new.sources.iter().any(is_it)
        };
        let shadowed =
            added.iter().filter(|entry| entry.reason == Reason::Shadowed).map(|entry| &*entry.path);
        let displaced =
            shadowed.filter(was_loaded).filter(|path| !states[0].sections_for(path, asked.agent).is_empty());
        // An import for one agent is only a line of text to another that shares the file.
        let is_unfollowed =
            |entry: &Skipped| entry.reason == Reason::BrokenImport && view.is_file(&entry.path);
        let is_dropped =
            |path: &Path| added.iter().any(|it| it.reason == Reason::OverBudget && *it.path == *path);
        let is_shorter = |cut: &Source| old.sources.iter().any(|it| it.id == cut.id && cut.bytes < it.bytes);
        Some(Self {
            lost: lost(states, asked.agent, [&before, &after]),
            displaced: displaced.map(Path::to_owned).collect(),
            is_cut_earlier: new.sources.iter().any(|it| it.cut_bytes > 0 && is_shorter(it))
                || old.sources.iter().flat_map(|it| &it.path).any(|path| is_dropped(path)),
            has_new_fault: added.iter().any(|entry| FAULTS.contains(&entry.reason) && !is_unfollowed(entry)),
            asked: asked.clone(),
            before,
            after,
        })
    }

    pub fn is_harmless(&self) -> bool {
        self.lost.is_empty() && self.displaced.is_empty() && !self.is_cut_earlier && !self.has_new_fault
    }

    /// How many more bytes the agent gets twice.
    pub fn repeated_bytes(&self) -> usize {
        Some(self.after.repeated_bytes())
            .filter(|bytes| *bytes > 0)
            .map_or(0, |it| it.saturating_sub(self.before.repeated_bytes()))
    }

    /// What it starts with, if that has grown.
    pub fn grown_to(&self) -> Option<usize> {
        Some(self.after.start_bytes()).filter(|bytes| *bytes > self.before.start_bytes())
    }
}

fn lost(states: [&Snapshot; 2], agent: &Agent, [before, after]: [&Context; 2]) -> Vec<PathBuf> {
    let (views, mut lost) = (states.map(Snapshot::view), Vec::<PathBuf>::new());
    let mut check = |path: &Path, gone: Vec<&Identity>| {
        let for_others = || SectionSet::from_iter(&states[0].sections_where(path, |it| !it.includes(agent)));
        if !gone.is_empty()
            && !lost.iter().any(|it| it == path)
            && Some(for_others()).is_some_and(|kept| gone.iter().any(|it| !kept.has(it)))
        {
            lost.push(path.to_owned());
        }
    };
    let has: SectionSet =
        after.loaded.iter().flat_map(Loaded::all_received).flat_map(|received| &received.sections).collect();
    for file in before.loaded.iter() {
        check(
            &file.path,
            file.all_received().flat_map(|received| &received.sections).filter(|it| !has.has(it)).collect(),
        );
    }

    // A rule that waits for a read or a request may go on waiting under another name.
    let [waited, waits] = [before, after].map(|context| {
        let entries = context
            .answer
            .skipped
            .iter()
            .filter(|it| matches!(it.reason, Reason::OnRead | Reason::OnRequest));
        BTreeSet::from_iter(entries.map(|entry| entry.path.as_os_str()))
    });
    let is_edited =
        |path: &Path| views[1].real_path(path).is_none_or(|real| states[1].files.has_written(&real));
    let mut in_store = None;
    for path in
        waited.iter().map(Path::new).filter(|path| !waits.contains(path.as_os_str()) || is_edited(path))
    {
        let Some(text) = states[0].file_text(&views[0], path) else { continue };
        let in_store: &SectionSet = in_store.get_or_insert_with(|| {
            let texts =
                Vec::from_iter(waits.iter().filter_map(|path| states[1].file_text(&views[1], path.as_ref())));
            texts.iter().flat_map(|text| text.identities()).collect()
        });
        check(path, text.identities().filter(|it| !has.has(it) && !in_store.has(it)).collect());
    }
    lost
}
