//! All that one agent can get from a worktree, file by file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use instructd_agents::{Agent, Start, inspect_skills};
use instructd_loader::{Cause, GlobStyle, Prediction, text};
use instructd_proto::wire::{NoteCode, Reason, Result, Skipped, Source, State};
use instructd_vfs::View;

use crate::inventory::Folder;
use crate::scan::Tree;
use crate::skills;
use crate::worktree::{Worktree, any_file_in};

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
    pub(crate) globs: Option<GlobStyle>,
}

#[derive(Default)]
pub struct Share {
    pub portions: BTreeMap<PathBuf, Portion>,
    /// Why it passes over each other file that it meets.
    pub refusals: BTreeMap<PathBuf, String>,
    /// The size of its instructions at the start.
    pub start_bytes: usize,
}

impl Arrival {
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

/// The folders of `tree`, which begins at `top`, that have instructions or skills.
pub fn giving_folders(worktree: &Worktree<'_>, tree: &Tree, top: &Path) -> BTreeSet<PathBuf> {
    let folders =
        tree.marked.iter().map(|(path, marks)| Folder::of(&worktree.view(), &worktree.root, path, marks));
    let folders =
        folders.filter(|it| !it.files.is_empty() || !it.misnamed.is_empty() || !it.signs.is_empty());
    folders.map(|it| it.path).chain(skills::givers(tree, top)).collect()
}

impl Share {
    /// What `agent` gets if it starts in the worktree's `cwd`, and what work in each of `folders` adds.
    pub(crate) fn of(worktree: &Worktree<'_>, agent: &Agent, folders: &BTreeSet<PathBuf>) -> Result<Self> {
        let (mut share, cwd) = (Self::default(), &*worktree.cwd);
        share.start_bytes = share.add(worktree, agent, cwd, &[], &Arrival::AtStart)?;
        // A folder comes before those below it, so each file is met first in the highest one that gives it.
        let others = || folders.iter().filter(|folder| *folder != cwd);
        for folder in others() {
            share.add(worktree, agent, cwd, &[any_file_in(folder)], &Arrival::Below(folder.clone()))?;
        }
        for folder in others().filter(|it| agent.start == Start::Cwd && worktree.view().is_folder(it)) {
            share.add(worktree, agent, folder, &[], &Arrival::StartedIn(folder.clone()))?;
        }
        Ok(share)
    }

    /// Asks the agent once, and returns how many bytes it loads.
    fn add(
        &mut self,
        worktree: &Worktree<'_>,
        agent: &Agent,
        cwd: &Path,
        reads: &[PathBuf],
        arrival: &Arrival,
    ) -> Result<usize> {
        let view = worktree.view();
        let Prediction { answer, causes } = worktree.ask(&view, agent, cwd, reads)?;
        let whole = |path: &Path, arrival: &Arrival| Portion {
            arrival: arrival.clone(),
            is_skill: false,
            text: text::unify_line_ends(&worktree.text(&view, path).unwrap_or_default()),
            cut_at: None,
            globs: None,
        };
        let mut loaded: BTreeMap<&Path, Portion> = BTreeMap::new();
        for source in answer.sources.iter().filter(|source| source.state == State::Loaded) {
            let Some(path) = source.path.as_deref().filter(|it| !self.portions.contains_key(*it)) else {
                continue;
            };
            let mut portion = Portion { cut_at: cut_at(worktree, &view, source), ..whole(path, arrival) };
            if source.imports.is_empty() {
                portion.text = text::unify_line_ends(source.content.as_deref().unwrap_or_default());
            }
            // A settings file can hold several texts.
            loaded.entry(path).and_modify(|known| known.text += &portion.text).or_insert(portion);
            for import in &source.imports {
                loaded.entry(import).or_insert_with(|| whole(import, arrival));
            }
        }
        loaded.into_iter().for_each(|(path, portion)| self.take(path, || portion));
        for entry in &answer.skipped {
            let waits = |usual: Arrival| {
                if matches!(arrival, Arrival::StartedIn(_)) { arrival.clone() } else { usual }
            };
            match (entry.reason, causes.of(entry)) {
                (Reason::OnRead, Some(Cause::Waits(style))) => self.take(&entry.path, || Portion {
                    globs: Some(*style),
                    ..whole(&entry.path, &waits(Arrival::ByGlobs(entry.globs.clone())))
                }),
                (Reason::OnRequest, _) => {
                    self.take(&entry.path, || whole(&entry.path, &waits(Arrival::OnRequest)))
                }
                _ => self.refuse(entry),
            }
        }
        for source in answer.sources.iter().filter(|source| source.state != State::Loaded) {
            let cause = source.error.as_deref().unwrap_or("it is empty");
            self.refusals.extend(source.path.as_deref().map(|path| (path.to_owned(), cause.to_owned())));
        }

        if agent.skills.is_some() {
            let mut query = worktree.query_of(agent, cwd);
            query.paths = reads.to_vec();
            let list = inspect_skills(&view, worktree.host, &query)?.list;
            let skill = |path: &Path, arrival: &Arrival| Portion { is_skill: true, ..whole(path, arrival) };
            for entry in list.skipped.iter().filter(|it| it.reason == Reason::OnRead && !it.globs.is_empty())
            {
                self.take(&entry.path, || skill(&entry.path, &Arrival::ByGlobs(entry.globs.clone())));
            }
            for it in &list.skills {
                self.take(&it.path, || {
                    skill(&it.path, if it.in_catalogue { arrival } else { &Arrival::OnRequest })
                });
            }
            list.skipped.iter().for_each(|entry| self.refuse(entry));
        }
        Ok(answer.sources.iter().map(|source| source.bytes).sum())
    }

    fn take(&mut self, path: &Path, portion: impl FnOnce() -> Portion) {
        self.portions.entry(path.to_owned()).or_insert_with(portion);
    }

    fn refuse(&mut self, entry: &Skipped) {
        self.refusals.entry(entry.path.to_path_buf()).or_insert_with(|| entry.message.clone());
    }
}

fn cut_at(worktree: &Worktree<'_>, view: &View, source: &Source) -> Option<usize> {
    source.notes.iter().find(|note| note.code == NoteCode::Cut)?;
    let file = worktree.read(view, source.path.as_deref()?)?;
    if source.bytes.abs_diff(file.bytes.len().checked_sub(source.cut_bytes)?) < '\u{fffd}'.len_utf8() {
        return Some(file.bytes.len() - source.cut_bytes);
    }
    // The agent has tidied the text before it cut it: no CR, and no space at the end.
    let mut counted =
        file.bytes.trim_ascii_end().iter().enumerate().rev().filter(|(_, byte)| **byte != b'\r');
    counted.nth(source.cut_bytes.checked_sub(1)?).map(|(at, _)| at)
}
