//! The questions to which an agent can give different answers.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use instructd_agents::{Agent, OnRead, Start, UNIVERSAL, names};

use super::Snapshot;
use crate::globs::{RuleScope, any_file_in};
use crate::when::When;

/// How many files are touched in one question.
const BATCH: usize = 64;
/// Up to this many folders, a sample has them all.
const FEW_FOLDERS: usize = 8;

/// An agent starts in a folder, and then reads some files. Each path is a real one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub agent: &'static Agent,
    pub start: PathBuf,
    pub touched: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Everywhere,
    /// Of many folders that have the same files on their way from the root, only the one with the most text.
    Sample,
}

impl Question {
    pub fn at_start(agent: &'static Agent, start: &Path) -> Self {
        Self { agent, start: start.to_owned(), touched: Vec::new() }
    }

    /// The agent is at work in `folder`: it starts there if it can, and otherwise reads a file there.
    pub fn at_work(agent: &'static Agent, root: &Path, folder: &Path) -> Self {
        let start = if agent.start == Start::Cwd { folder } else { root };
        Self::at_start(agent, start).touching((start != folder).then(|| any_file_in(folder)))
    }

    #[must_use]
    pub fn touching(self, files: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { touched: files.into_iter().collect(), ..self }
    }

    /// Whether it is asked for the sake of the texts that come at `when`. Its reads may bring in others too.
    pub fn is_about(&self, when: &When) -> bool {
        match when {
            When::Start => self.touched.is_empty(),
            When::InFolder(folder) => self.touched.contains(&any_file_in(folder)),
            When::ForFiles(scope) => self.touched.contains(&scope.witness),
        }
    }
}

impl Snapshot {
    /// All that can differ: each start, and from each the reads that bring in more.
    pub fn questions(&self, agent: &'static Agent) -> Vec<Question> {
        let (mut all, scopes) = (self.questions_from_the_root(agent), self.scopes());
        for start in self.starts(agent, &self.root, &self.all_folders()) {
            all.push(Question::at_start(agent, start));
            if agent.on_read != OnRead::Nothing {
                let for_rules = scopes.iter().filter_map(|scope| scope.witness_in(start)).take(BATCH);
                let in_folders = self.below(start).skip(1).map(any_file_in);
                all.extend(batches(agent, start, &Vec::from_iter(for_rules.chain(in_folders))));
            }
        }
        all
    }

    /// The start, then reads in each folder after those above it, and then a read for each scoped rule.
    pub fn questions_from_the_root(&self, agent: &'static Agent) -> Vec<Question> {
        let mut seen = HashSet::default();
        let witnesses =
            Vec::from_iter(self.scopes().iter().map(|it| &it.witness).filter(|it| seen.insert(*it)).cloned());
        let in_folders = start_and_reads(agent, &self.root, &self.all_folders());
        in_folders.chain(batches(agent, &self.root, &witnesses)).collect()
    }

    /// The start in `top`, reads in `folders` from there, and a start in each of them.
    pub fn questions_in(&self, agent: &'static Agent, top: &Path, folders: &[&Path]) -> Vec<Question> {
        let mut all = Vec::from_iter(start_and_reads(agent, top, folders));
        all.extend(
            self.starts(agent, top, folders).into_iter().map(|start| Question::at_start(agent, start)),
        );
        all
    }

    /// Those in which a change to these files could show. One that is no instruction by its name counts everywhere.
    pub fn questions_near<'p>(
        &self,
        agents: &[&'static Agent],
        changed: impl IntoIterator<Item = &'p Path>,
        extent: Extent,
    ) -> Vec<Question> {
        let folder_of = |path: &'p Path| {
            names::of(path).map(|_| names::folder_of(path)).filter(|it| it.starts_with(&self.root))
        };
        let changed: BTreeSet<&Path> =
            changed.into_iter().map(|path| folder_of(path).unwrap_or(&self.root)).collect();
        let tops = changed.iter().filter(|it| !it.ancestors().skip(1).any(|above| changed.contains(above)));
        let mut folders: BTreeSet<&Path> =
            tops.flat_map(|top| self.below(top)).chain(changed.iter().copied()).collect();
        if extent == Extent::Sample && folders.len() > FEW_FOLDERS {
            let mut largest: HashMap<(bool, &[&str]), (u64, &Path)> = HashMap::default();
            for folder in folders {
                let bytes = self.layout.ways.get(folder).map_or(0, |way| way.bytes);
                let known = largest
                    .entry((changed.contains(folder), self.kind_of(folder)))
                    .or_insert((bytes, folder));
                *known = (*known).max((bytes, folder));
            }
            folders = largest.into_values().map(|(_, folder)| folder).collect();
        }
        let folders = Vec::from_iter(folders);
        let mut all =
            Vec::from_iter(agents.iter().flat_map(|agent| self.questions_in(agent, &self.root, &folders)));
        all.retain(|asked| asked.touched.is_empty() || asked.agent.on_read != OnRead::Nothing);
        all
    }

    pub fn all_folders(&self) -> Vec<&Path> {
        self.folders().iter().map(|folder| &*folder.path).collect()
    }

    fn starts<'f>(&self, agent: &Agent, top: &Path, folders: &[&'f Path]) -> Vec<&'f Path> {
        folders.iter().copied().filter(|folder| agent.start == Start::Cwd && *folder != top).collect()
    }

    /// The folders with instructions from `top` down.
    fn below<'s>(&'s self, top: &'s Path) -> impl Iterator<Item = &'s Path> {
        let from_here = self.layout.ways.range(top.to_owned()..).map(|(folder, _)| &**folder);
        from_here.take_while(move |folder| folder.starts_with(top))
    }

    /// Those of all scoped rules, in the order of their paths.
    fn scopes(&self) -> &[Arc<RuleScope>] {
        self.layout.scopes.get_or_init(|| {
            let (view, mut rules) = (self.view(), BTreeSet::new());
            for asked in start_and_reads(&UNIVERSAL, &self.root, &self.all_folders()) {
                rules.extend(
                    self.applicable(&asked).iter().flat_map(|all| all.scoped_rules()).map(Path::to_owned),
                );
            }
            let scope =
                |rule: &PathBuf| self.documents.scope_of(&self.root, rule, &view.read(rule).ok()?.bytes);
            rules.iter().filter_map(scope).collect()
        })
    }
}

/// No folder of one question lies below another.
fn start_and_reads(
    agent: &'static Agent,
    top: &Path,
    folders: &[&Path],
) -> impl Iterator<Item = Question> + use<> {
    let mut files =
        Vec::from_iter(folders.iter().filter(|folder| **folder != top).map(|folder| any_file_in(folder)));
    files.sort_by_cached_key(|file| file.iter().count());
    let levels = files.chunk_by(|a, b| a.iter().count() == b.iter().count());
    let reads = Vec::from_iter(levels.flat_map(|level| batches(agent, top, level)));
    [Question::at_start(agent, top)].into_iter().chain(reads)
}

fn batches(agent: &'static Agent, start: &Path, files: &[PathBuf]) -> Vec<Question> {
    files
        .chunks(BATCH)
        .map(|batch| Question::at_start(agent, start).touching(batch.iter().cloned()))
        .collect()
}
