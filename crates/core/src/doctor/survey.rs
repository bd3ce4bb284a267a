//! Asks each dialect in each folder that has instructions.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Answer, Dialect, Reason, Result, State, Why};

use super::inventory::Folder;
use super::loss::Loss;
use super::site::{Site, any_file_in};
use super::walk::Tree;
use super::{Progress, agents, verdicts};
use crate::names::RULE_FOLDERS;
use crate::view::View;

/// A thread takes this many folders at a time, and reads in them with one query.
const BATCH: usize = 64;

#[derive(Default)]
pub(super) struct Survey {
    pub folders: Vec<Folder>,
    pub losses: BTreeSet<Loss>,
    /// The rules that wait for a read, with their globs.
    pub waiting: BTreeMap<(PathBuf, Dialect), Vec<String>>,
    /// The files that a setting brings in, by their identity.
    pub listed: BTreeSet<PathBuf>,
    /// For each file, by its identity, the agents whose model can get it.
    readers: BTreeMap<PathBuf, BTreeSet<Dialect>>,
}

pub(super) fn survey(site: &Site<'_>, tree: &Tree, progress: &(dyn Fn(Progress) + Sync)) -> Result<Survey> {
    let marked: Vec<_> = tree.marked.iter().collect();
    let next = AtomicUsize::new(0);
    let work = || {
        let (mut survey, mut view) = (Survey::default(), View::default());
        loop {
            let done = next.fetch_add(BATCH, Ordering::Relaxed);
            let Some(batch) = marked.get(done..).and_then(|rest| rest.chunks(BATCH).next()) else {
                return Ok(survey);
            };
            progress(Progress::Asking { done, folders: marked.len() });
            survey.batch(site, &mut view, batch)?;
        }
    };
    let threads =
        thread::available_parallelism().map_or(1, NonZeroUsize::get).min(marked.len().div_ceil(BATCH));
    thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
        let mut all: Survey = work()?;
        for other in others {
            all.absorb(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(all)
    })
}

impl Survey {
    pub fn readers(&self, identity: &Path) -> impl Iterator<Item = Dialect> + use<'_> {
        self.readers.get(identity).into_iter().flatten().copied()
    }

    pub fn files_read(&self) -> impl Iterator<Item = &PathBuf> {
        self.readers.keys()
    }

    /// Those of the worktree, with its rules and what they import.
    pub fn count_files(&self, site: &Site<'_>) -> usize {
        let named =
            self.folders.iter().flat_map(|it| &it.files).filter(|(_, name)| !RULE_FOLDERS.contains(name));
        let misnamed = self.folders.iter().flat_map(|it| &it.misnamed).map(|file| &file.path);
        let read = self.files_read().filter(|path| path.starts_with(&site.root));
        named.map(|(path, _)| path).chain(misnamed).chain(read).collect::<BTreeSet<_>>().len()
    }

    fn batch(
        &mut self,
        site: &Site<'_>,
        view: &mut View,
        batch: &[(&PathBuf, &Vec<OsString>)],
    ) -> Result<()> {
        let mut reads = Vec::new();
        for (path, marks) in batch {
            let folder = Folder::of(view, &site.root, path, marks);
            let is_root = **path == site.root;
            if folder.is_empty() && !is_root {
                continue;
            }
            // The others start in the root, wherever they are told to.
            let starts_here =
                |it: &Dialect| is_root || !matches!(it, Dialect::Zed | Dialect::Cursor | Dialect::Universal);
            for dialect in site.dialects.iter().copied().filter(starts_here) {
                match ask(site, view, dialect, path, &[]) {
                    Ok(answer) => self.take(site, view, &answer, path, |_| true),
                    Err(error) if is_root => return Err(error),
                    // The folder has gone since the walk.
                    Err(_) => break,
                }
            }
            reads.extend((!is_root).then(|| any_file_in(path)));
            self.folders.push(folder);
        }
        for dialect in site.dialects.iter().copied().filter(|_| !reads.is_empty()) {
            let is_news: fn(&Loss) -> bool = match dialect {
                Dialect::Cursor | Dialect::Universal => |_| true,
                // It has smaller budgets for what comes on a read.
                Dialect::Claude => |loss| loss.code == Code::OverBudget,
                _ => continue,
            };
            let answer = ask(site, view, dialect, &site.root, &reads)?;
            self.take(site, view, &answer, &site.root, is_news);
        }
        Ok(())
    }

    fn take(
        &mut self,
        site: &Site<'_>,
        view: &View,
        answer: &Answer,
        cwd: &Path,
        is_news: fn(&Loss) -> bool,
    ) {
        let dialect = answer.dialect;
        // Our own dialect is no agent: unasked, it speaks only for the files that no other knows.
        let counts =
            |path: &Path| dialect != Dialect::Universal || site.are_named || agents::is_unpredicted(path);
        let losses = verdicts::losses(site, view, answer, cwd).into_iter();
        self.losses.extend(losses.filter(|loss| is_news(loss) && counts(&loss.path)));

        let listed =
            answer.sources.iter().filter(|source| source.why == Why::Setting).flat_map(|it| &it.path);
        self.listed.extend(listed.map(|path| site.identity(view, path)));
        let sent =
            answer.sources.iter().filter(|source| source.state == State::Loaded && source.key.is_none());
        let sent = sent.flat_map(|source| source.path.iter().chain(&source.imports));
        let kept = answer
            .skipped
            .iter()
            .filter(|entry| matches!(entry.reason, Reason::OnRead | Reason::OnRequest | Reason::Duplicate));
        for path in sent.chain(kept.clone().map(|entry| &entry.path)).filter(|path| counts(path)) {
            self.readers.entry(site.identity(view, path)).or_default().insert(dialect);
        }
        for rule in kept
            .filter(|it| it.reason == Reason::OnRead && counts(&it.path) && it.path.starts_with(&site.root))
        {
            self.waiting.entry((rule.path.to_path_buf(), dialect)).or_insert_with(|| rule.globs.clone());
        }
    }

    fn absorb(&mut self, other: Self) {
        self.folders.extend(other.folders);
        self.losses.extend(other.losses);
        self.listed.extend(other.listed);
        self.waiting.extend(other.waiting);
        for (path, dialects) in other.readers {
            self.readers.entry(path).or_default().extend(dialects);
        }
    }
}

/// One view serves many answers, so the folders above are listed once. Its limits are meant for one.
fn ask(site: &Site<'_>, view: &mut View, dialect: Dialect, cwd: &Path, reads: &[PathBuf]) -> Result<Answer> {
    let answer = site.ask(view, dialect, cwd, reads);
    if !view.is_exhausted() {
        return answer;
    }
    *view = View::default();
    site.ask(view, dialect, cwd, reads)
}
