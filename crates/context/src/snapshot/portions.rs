//! All that one agent can get from a worktree, file by file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use instructd_agents::{Agent, names};
use instructd_loader::skills::Subagent;
use instructd_loader::syntax::frontmatter;
use instructd_loader::{Cause, GlobStyle, text};
use instructd_proto::wire::{NoteCode, Reason, Result, Skipped, Source, State};
use instructd_text::tokens;
use instructd_vfs::View;

use super::{Cost, Question, Snapshot};
use crate::gets::{ListedSkill, listed_skills};
use crate::when::When;
use crate::worktree::SkillFolder;

/// When a file reaches the model. Where several hold, the first counts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Arrival {
    AtStart,
    /// When a file below this folder is read.
    Below(PathBuf),
    /// When a file that matches these globs is read.
    ByGlobs(Vec<String>),
    OnRequest,
    /// Only if the agent starts in this folder.
    StartedIn(PathBuf),
}

/// What an agent gets of one file.
#[derive(Clone, Debug)]
pub struct Portion {
    pub arrival: Arrival,
    /// For a skill, this is when its description arrives.
    pub is_skill: bool,
    /// Without the files that the agent puts into it, and with LF for each line end.
    pub text: String,
    /// Where the part that the agent cuts off begins, in bytes of the file.
    pub cut_at: Option<usize>,
    pub globs: Option<GlobStyle>,
    /// Of what the model is sent when it arrives. For a skill, that is its entry in the list.
    pub cost: Cost,
}

#[derive(Default)]
pub struct Portions {
    pub files: BTreeMap<PathBuf, Portion>,
    /// Why it passes over each other file that it meets.
    pub refusals: BTreeMap<PathBuf, String>,
    /// The tokens of its instructions at the start.
    pub instruction_tokens: usize,
    /// The same, with its lists of skills and subagents.
    pub start_tokens: usize,
}

impl Portion {
    fn whole(snapshot: &Snapshot, view: &View, path: &Path, arrival: Arrival) -> Self {
        let text = text::unify_line_ends(&snapshot.text(view, path).unwrap_or_default());
        let cost = Cost::of_new(tokens(frontmatter::split_fields(&text).body));
        Self { arrival, is_skill: false, text, cut_at: None, globs: None, cost }
    }

    /// Those of `text`.
    pub fn tokens(&self) -> usize {
        tokens(&self.text)
    }
}

impl Arrival {
    /// That of a file of `folder`, if `asked` is the first question that brings it.
    fn by(snapshot: &Snapshot, asked: &Question, folder: &Path) -> Self {
        match asked.touched[..] {
            _ if asked.start != snapshot.cwd => Self::StartedIn(asked.start.clone()),
            [] => Self::AtStart,
            _ => Self::Below(folder.to_owned()),
        }
    }

    /// In words, with folders counted from `root`.
    pub fn describe(&self, root: &Path) -> String {
        let show = |folder: &Path| match folder.strip_prefix(root).unwrap_or(folder) {
            inside if inside == Path::new("") => "the root".to_owned(),
            inside => format!("{}/", inside.display()),
        };
        match self {
            Self::AtStart => "at the start".into(),
            Self::Below(folder) => format!("on a read in {}", show(folder)),
            Self::ByGlobs(globs) => format!("on a read of {}", globs.join(", ")),
            Self::OnRequest => "on request".into(),
            Self::StartedIn(folder) => format!("if started in {}", show(folder)),
        }
    }
}

impl Snapshot {
    /// What `agent` gets if it starts in `cwd`, and what work in each of `folders` adds.
    pub fn portions(&self, agent: &'static Agent, folders: &[&Path]) -> Result<Portions> {
        let start = Question::at_start(agent, &self.cwd);
        let mut portions = Portions {
            instruction_tokens: self.gets(&start)?.tokens(),
            start_tokens: self.tokens_sent(&start)?,
            ..Portions::default()
        };
        // A folder comes before those below it, so each file is met first in the highest one that gives it.
        for asked in
            self.questions_in(agent, &self.cwd, folders).iter().filter(|it| self.view().is_folder(&it.start))
        {
            portions.add_texts(self, asked)?;
            portions.add_skills(self, asked)?;
        }
        Ok(portions)
    }
}

impl Portions {
    /// The repeats among all that it is sent from its start on.
    pub fn repeated_tokens(&self) -> usize {
        self.sent().map(|(_, portion)| portion.cost.repeated).sum()
    }

    /// What comes at the start or on a read, without the model's asking.
    pub fn sent(&self) -> impl Iterator<Item = (&PathBuf, &Portion)> {
        self.files.iter().filter(|(_, it)| !matches!(it.arrival, Arrival::OnRequest | Arrival::StartedIn(_)))
    }

    fn add_texts(&mut self, snapshot: &Snapshot, asked: &Question) -> Result<()> {
        let (view, context) = (snapshot.view(), snapshot.gets(asked)?);
        let whole = |path: &Path, arrival: Arrival| Portion::whole(snapshot, &view, path, arrival);
        let mut loaded: BTreeMap<&Path, Portion> = BTreeMap::new();
        for (source, sent) in context.answer.sources.iter().zip(&context.texts) {
            let Some(path) = source.path.as_deref().filter(|it| !self.files.contains_key(*it)) else {
                continue;
            };
            if source.state != State::Loaded {
                self.refusals
                    .insert(path.to_owned(), source.error.as_deref().unwrap_or("it is empty").to_owned());
                continue;
            }
            let when = context.loaded.iter().find(|it| it.path == path).map(|it| &it.received.when);
            let folder =
                if let Some(When::InFolder(folder)) = when { folder } else { names::folder_of(path) };
            let arrival = Arrival::by(snapshot, asked, folder);
            let mut portion =
                Portion { cut_at: cut_at(snapshot, &view, source), ..whole(path, arrival.clone()) };
            if source.imports.is_empty() {
                portion.text = text::unify_line_ends(&sent.text);
            }
            // A settings file can hold several texts.
            loaded.entry(path).and_modify(|known| known.text += &portion.text).or_insert(portion);
            for import in &source.imports {
                loaded.entry(import).or_insert_with(|| whole(import, arrival.clone()));
            }
        }
        let costs = if loaded.is_empty() { Default::default() } else { snapshot.cost_by_file(&context) };
        for (path, portion) in loaded {
            self.take(path, || Portion { cost: costs.get(path).copied().unwrap_or_default(), ..portion });
        }
        for entry in &context.answer.skipped {
            let waiting = |usual| {
                whole(
                    &entry.path,
                    if asked.start == snapshot.cwd { usual } else { Arrival::StartedIn(asked.start.clone()) },
                )
            };
            match (entry.reason, context.causes.of(entry)) {
                (Reason::OnRead, Some(Cause::Waits(style))) => self.take(&entry.path, || Portion {
                    globs: Some(*style),
                    ..waiting(Arrival::ByGlobs(entry.globs.clone()))
                }),
                (Reason::OnRequest, _) => self.take(&entry.path, || waiting(Arrival::OnRequest)),
                _ => self.refuse(entry),
            }
        }
        Ok(())
    }

    fn add_skills(&mut self, snapshot: &Snapshot, asked: &Question) -> Result<()> {
        let Some(catalogue) = asked.agent.skills.map(|_| snapshot.skills(asked)).transpose()? else {
            return Ok(());
        };
        let (view, list) = (snapshot.view(), &catalogue.list);
        let listed = listed_skills(list);
        let costs = BTreeMap::from_iter(listed.iter().map(|it| (&*it.skill.path, Cost::of_skill(it))));
        let waiting = |path: &Path| {
            let skill = list.skills.iter().find(|it| *it.path == *path);
            Cost::of_new(skill.map_or(0, ListedSkill::tokens_of))
        };
        let skill = |path: &Path, arrival| Portion {
            is_skill: true,
            cost: costs.get(path).copied().unwrap_or_else(|| waiting(path)),
            ..Portion::whole(snapshot, &view, path, arrival)
        };
        for entry in list.skipped.iter().filter(|it| it.reason == Reason::OnRead && !it.globs.is_empty()) {
            self.take(&entry.path, || skill(&entry.path, Arrival::ByGlobs(entry.globs.clone())));
        }
        for it in &list.skills {
            let giver =
                || SkillFolder::around(&snapshot.root, &it.path).map_or(&*asked.start, |folder| folder.giver);
            self.take(&it.path, || {
                skill(
                    &it.path,
                    if it.in_catalogue { Arrival::by(snapshot, asked, giver()) } else { Arrival::OnRequest },
                )
            });
        }
        for Subagent { path, entry, .. } in &catalogue.subagents {
            let (arrival, cost) = (Arrival::by(snapshot, asked, &asked.start), Cost::of_new(tokens(entry)));
            self.take(path, || Portion {
                arrival,
                is_skill: false,
                text: entry.clone(),
                cut_at: None,
                globs: None,
                cost,
            });
        }
        list.skipped.iter().for_each(|entry| self.refuse(entry));
        Ok(())
    }

    fn take(&mut self, path: &Path, portion: impl FnOnce() -> Portion) {
        if !self.files.contains_key(path) {
            self.files.insert(path.to_owned(), portion());
        }
    }

    fn refuse(&mut self, entry: &Skipped) {
        self.refusals.entry(entry.path.to_path_buf()).or_insert_with(|| entry.message.clone());
    }
}

fn cut_at(snapshot: &Snapshot, view: &View, source: &Source) -> Option<usize> {
    source.notes.iter().find(|note| note.code == NoteCode::Cut)?;
    let file = snapshot.read(view, source.path.as_deref()?)?;
    if source.bytes.abs_diff(file.bytes.len().checked_sub(source.cut_bytes)?) < '\u{fffd}'.len_utf8() {
        return Some(file.bytes.len() - source.cut_bytes);
    }
    // The agent has tidied the text before it cut it: no CR, and no space at the end.
    let mut counted =
        file.bytes.trim_ascii_end().iter().enumerate().rev().filter(|(_, byte)| **byte != b'\r');
    counted.nth(source.cut_bytes.checked_sub(1)?).map(|(at, _)| at)
}
