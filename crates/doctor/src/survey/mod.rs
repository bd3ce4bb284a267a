//! Asks each agent in each folder that has instructions.

pub mod glob_search;
pub mod prose;
pub mod run;
pub mod skills;
pub mod strays;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use instructd_agents::{Agent, OnRead, Start, names};
use instructd_context::inventory::Folder;
use instructd_context::scan::{Progress, Tree};
use instructd_context::{Question, Snapshot};
use instructd_loader::{Cause, GlobStyle};
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Result, Skipped, State, Why};

use crate::loss::Loss;
use run::Run;
use skills::SkillRun;

/// Gives the losses of one run.
type Judge = fn(&Run<'_>) -> Vec<Loss>;

/// When a rule comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Timing {
    /// At the start, or with its folder.
    Always,
    /// The same, since an import or a setting names it.
    Brought,
    OnRead,
    OnRequest,
}

pub struct Survey<'a> {
    pub snapshot: &'a Snapshot,
    pub in_use: &'a [&'static Agent],
    pub tree: &'a Tree,
    pub folders: &'a [Folder],
    pub losses: BTreeSet<Loss>,
    /// The rules that wait for a read, with their globs.
    pub waiting: BTreeMap<(PathBuf, &'static Agent), (Vec<String>, GlobStyle)>,
    /// The files that a setting brings in, by their identity.
    pub listed: BTreeSet<PathBuf>,
    pub skills: Vec<SkillRun>,
    /// For each file in a folder of rules, when each agent takes it.
    pub timings: BTreeMap<PathBuf, Vec<(&'static Agent, Timing)>>,
    /// For each loss, a folder in which it shows.
    starts: HashMap<(Code, PathBuf), PathBuf>,
    /// For each file, by its identity, the agents whose model can get it.
    readers: BTreeMap<PathBuf, BTreeSet<&'static Agent>>,
}

impl<'a> Survey<'a> {
    pub fn of(
        snapshot: &'a Snapshot,
        in_use: &'a [&'static Agent],
        judge: Judge,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Self> {
        let folders = snapshot.all_folders();
        let questions =
            snapshot.agents.iter().flat_map(|agent| snapshot.questions_in(agent, &snapshot.root, &folders));
        let (questions, done) = (Vec::from_iter(questions.filter(can_tell_more)), AtomicUsize::new(0));
        let ask = |asked: &Question| {
            let done = done.fetch_add(1, Ordering::Relaxed) * folders.len() / questions.len();
            progress(Progress::Asking { done, folders: folders.len() });
            Self::empty(snapshot, in_use).with_answer(asked, judge)
        };
        let mut parts = snapshot.in_parallel(&questions, ask).into_iter();
        let mut survey =
            parts.try_fold(Self::empty(snapshot, in_use), |all, part| part.map(|it| all.join(it)))?;
        if snapshot.cwd != snapshot.root && folders.contains(&&*snapshot.cwd) {
            survey.open_as_workspace(&snapshot.cwd, judge)?;
        }
        Ok(survey)
    }

    pub fn with_skills(self) -> Self {
        Self { skills: skills::survey(self.snapshot), ..self }
    }

    pub fn readers(&self, identity: &Path) -> impl Iterator<Item = &'static Agent> + use<'_> {
        self.readers.get(identity).into_iter().flatten().copied()
    }

    pub fn start_of(&self, loss: &Loss) -> Option<&Path> {
        self.starts.get(&(loss.code, loss.path.clone())).map(PathBuf::as_path)
    }

    /// Whether another loss says that the frontmatter of this one's file cannot be read.
    pub fn has_bad_frontmatter(&self, loss: &Loss) -> bool {
        self.starts.contains_key(&(Code::BadFrontmatter, loss.path.clone()))
    }

    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        self.readers.keys()
    }

    /// The files and folders of rules that bear an instruction file's name, whoever reads them.
    pub fn files_named(&self) -> impl Iterator<Item = &PathBuf> {
        self.folders.iter().flat_map(|folder| &folder.files).map(|(path, _)| path)
    }

    /// Those of the worktree, with its rules and what they import.
    pub fn count_files(&self) -> usize {
        let named = self.folders.iter().flat_map(|it| &it.files).filter(|(_, name)| !name.spec.is_folder());
        let misnamed = self.folders.iter().flat_map(|it| &it.misnamed).map(|file| &file.path);
        let read = self.files_read().filter(|path| path.starts_with(&self.snapshot.root));
        let rules = self.rules();
        named.map(|(path, _)| path).chain(misnamed).chain(read).chain(&rules).collect::<BTreeSet<_>>().len()
    }

    /// The files with a rule's ending in each folder of rules, by their identity, whoever reads them.
    fn rules(&self) -> Vec<PathBuf> {
        let (snapshot, view) = (self.snapshot, self.snapshot.view());
        let folders = self.folders.iter().flat_map(|it| &it.files).filter(|(_, name)| name.spec.is_folder());
        let endings: HashMap<&Path, &[&str]> = folders
            .filter_map(|(path, name)| Some((snapshot.relative(path), name.spec.format?.endings)))
            .collect();
        let is_rule = |file: &&PathBuf| {
            let endings = file.ancestors().skip(1).find_map(|folder| endings.get(folder));
            endings.is_some_and(|all| all.iter().any(|ending| file.to_string_lossy().ends_with(ending)))
        };
        let rules = self.tree.notable.iter().filter(is_rule).map(|file| snapshot.root.join(file));
        let rules = rules.filter(|path| !snapshot.team.is_excluded(path, false));
        rules.map(|path| snapshot.identity(&view, &path)).collect()
    }

    fn empty(snapshot: &'a Snapshot, in_use: &'a [&'static Agent]) -> Self {
        let (losses, waiting, listed, skills, timings, starts, readers) = Default::default();
        let (tree, folders) = (snapshot.tree(), snapshot.folders());
        Self { snapshot, in_use, tree, folders, losses, waiting, listed, skills, timings, starts, readers }
    }

    fn with_answer(mut self, asked: &Question, judge: Judge) -> Result<Self> {
        let snapshot = self.snapshot;
        let context = match snapshot.gets(asked) {
            // The folder has gone since the scan.
            Err(_) if asked.start != snapshot.root => return Ok(self),
            context => context?,
        };
        let view = snapshot.view();
        let run = Run::new(snapshot, &view, asked, &context);
        // An agent that can start in each folder has said there what it loses, but for a smaller budget or a link.
        let is_news = |loss: &Loss| {
            !run.has_read
                || run.agent.start == Start::Root
                || loss.code == Code::OverBudget
                || loss.is_by_a_link()
        };
        self.take(&run, judge(&run).into_iter().filter(is_news));
        Ok(self)
    }

    /// An editor that is opened on the folder in which the doctor runs takes that for its root.
    fn open_as_workspace(&mut self, folder: &Path, judge: Judge) -> Result<()> {
        let (snapshot, opened) = (self.snapshot, self.snapshot.rooted_at(folder));
        for agent in snapshot.agents.iter().filter(|agent| agent.start == Start::Root && agent.is_real()) {
            let asked = Question::at_start(agent, folder);
            let losses = judge(&Run::new(snapshot, &snapshot.view(), &asked, &*opened.gets(&asked)?));
            // A link up into the worktree only seems to lead out of it.
            self.add_losses(folder, losses.into_iter().filter(|loss| loss.code != Code::Unchecked));
        }
        Ok(())
    }

    fn add_losses(&mut self, start: &Path, losses: impl Iterator<Item = Loss>) {
        for loss in losses {
            self.starts.entry((loss.code, loss.path.clone())).or_insert_with(|| start.to_owned());
            self.losses.insert(loss);
        }
    }

    fn time(&mut self, path: &Path, agent: &'static Agent, timing: Timing) {
        if !names::is_rule(path) {
            return;
        }
        let known = self.timings.entry(path.to_owned()).or_default();
        if !known.contains(&(agent, timing)) {
            known.push((agent, timing));
        }
    }

    fn take(&mut self, run: &Run<'_>, losses: impl IntoIterator<Item = Loss>) {
        let Run { snapshot, view, agent, answer, causes, .. } = *run;
        // Our own dialect is no agent: unasked, it speaks only for the files that no other knows.
        let counts = |path: &Path| agent.is_real() || snapshot.are_named || names::is_unpredicted(path);
        self.add_losses(run.cwd, losses.into_iter().filter(|loss| counts(&loss.path)));
        for (path, timing) in timings(run).filter(|(path, _)| counts(path)) {
            self.time(path, agent, timing);
        }

        let listed = answer.sources.iter().filter(|it| it.why == Why::Setting).flat_map(|it| &it.path);
        self.listed.extend(listed.map(|path| snapshot.identity(view, path)));
        let sent = answer.sources.iter().filter(|it| it.state == State::Loaded && it.key.is_none());
        let sent = sent.flat_map(|source| source.path.iter().chain(&source.imports));
        let kept = news(run)
            .filter(|entry| matches!(entry.reason, Reason::OnRead | Reason::OnRequest | Reason::Duplicate));
        for path in sent.chain(kept.clone().map(|entry| &entry.path)).filter(|path| counts(path)) {
            self.readers.entry(snapshot.identity(view, path)).or_default().insert(agent);
        }
        for rule in kept.filter(|it| counts(&it.path) && it.path.starts_with(&snapshot.root)) {
            let Some(Cause::Waits(style)) = causes.of(rule) else { continue };
            self.waiting
                .entry((rule.path.to_path_buf(), agent))
                .or_insert_with(|| (rule.globs.clone(), *style));
        }
    }

    fn join(mut self, other: Self) -> Self {
        self.losses.extend(other.losses);
        self.listed.extend(other.listed);
        self.waiting.extend(other.waiting);
        self.starts.extend(other.starts);
        for (path, timings) in other.timings {
            timings.into_iter().for_each(|(agent, timing)| self.time(&path, agent, timing));
        }
        for (path, agents) in other.readers {
            self.readers.entry(path).or_default().extend(agents);
        }
        self
    }
}

fn timings<'r>(run: &Run<'r>) -> impl Iterator<Item = (&'r Path, Timing)> + use<'r> {
    let has_read = run.has_read;
    let loaded = run.answer.sources.iter().filter(|it| it.state == State::Loaded).filter_map(move |source| {
        let timing = match source.why {
            Why::Start | Why::Nested => Timing::Always,
            Why::Import | Why::Setting if !has_read => Timing::Brought,
            _ => return None,
        };
        Some((source.path.as_deref()?, timing))
    });
    loaded.chain(news(run).filter_map(|entry| match entry.reason {
        Reason::OnRead if !entry.globs.is_empty() => Some((&*entry.path, Timing::OnRead)),
        Reason::OnRequest => Some((&*entry.path, Timing::OnRequest)),
        _ => None,
    }))
}

/// The skipped entries, but for the waiting rules of a folder above the start, of which that folder has told.
fn news<'r>(run: &Run<'r>) -> impl Iterator<Item = &'r Skipped> + Clone + use<'r> {
    let (start, is_root) = (run.cwd, run.cwd == run.snapshot.root);
    run.answer
        .skipped
        .iter()
        .filter(move |it| is_root || it.reason != Reason::OnRead || it.path.starts_with(start))
}

/// Whether the answer can have a cause that the agent's starts do not show.
fn can_tell_more(Question { agent, touched, .. }: &Question) -> bool {
    touched.is_empty()
        || !matches!((agent.start, agent.on_read), (_, OnRead::Nothing) | (Start::Cwd, OnRead::Files))
}
