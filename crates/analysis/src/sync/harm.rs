//! Asks the agents before and after a change, in the folders where it could cost them something.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use instructd_agents::{Agent, Start};
use instructd_proto::wire::{Reason, Result, Skipped, Source};
use instructd_vfs::{FileSystem, View};

use crate::lost;
use crate::worktree::{Worktree, any_file_in};

/// How many starts share a view.
const BATCH: usize = 64;

/// If one of these is new, the doctor would blame our output.
const TROUBLES: [Reason; 9] = [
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

#[derive(Default)]
pub struct Harm {
    pub losses: Vec<Loss>,
    /// The files whose place another now takes, even if it has their text.
    pub shadowed: BTreeSet<PathBuf>,
    pub has_trouble: bool,
    /// The agents whose budget cuts off more of a file than before.
    pub crowded: Vec<&'static Agent>,
}

/// A file of which an agent no longer gets each section.
pub struct Loss {
    pub agent: &'static Agent,
    pub start: PathBuf,
    pub path: PathBuf,
    /// All that it gets there instead.
    pub texts: Arc<Vec<String>>,
}

/// The files before and after a change.
pub struct Change<'a> {
    pub worktree: &'a Worktree<'a>,
    pub before: Arc<dyn FileSystem>,
    pub after: Arc<dyn FileSystem>,
}

impl Harm {
    pub fn is_none(&self) -> bool {
        self.losses.is_empty() && self.shadowed.is_empty() && !self.has_trouble && self.crowded.is_empty()
    }

    pub fn add(&mut self, other: Self) {
        self.losses.extend(other.losses);
        self.shadowed.extend(other.shadowed);
        self.crowded.extend(other.crowded);
        self.has_trouble |= other.has_trouble;
    }
}

impl Change<'_> {
    /// What `agents` lose if they start in one of `starts`, or in the root and then read there.
    pub fn harm(&self, agents: &[&'static Agent], starts: &[&Path]) -> Result<Harm> {
        let root = &*self.worktree.root;
        let batches = starts.chunks(BATCH);
        let questions =
            Vec::from_iter(batches.flat_map(|batch| agents.iter().map(move |agent| (*agent, batch))));
        let harms = self.worktree.in_parallel(&questions, |(agent, starts)| {
            let views = [&self.before, &self.after].map(|files| View::of(files.clone()));
            let nested = starts.iter().filter(|start| **start != root);
            let reads = Vec::from_iter(nested.clone().map(|start| any_file_in(start)));
            let mut harm = self.harm_in(&views, agent, root, &reads)?;
            for start in nested.filter(|_| agent.start == Start::Cwd) {
                harm.add(self.harm_in(&views, agent, start, &[])?);
            }
            Ok(harm)
        });
        harms.into_iter().try_fold(Harm::default(), |mut all, harm: Result<Harm>| {
            all.add(harm?);
            Ok(all)
        })
    }

    fn harm_in(
        &self,
        views: &[View; 2],
        agent: &'static Agent,
        start: &Path,
        reads: &[PathBuf],
    ) -> Result<Harm> {
        let [before, after] = views.each_ref().map(|view| self.worktree.ask(view, agent, start, reads));
        let (before, after) = (before?.answer, after?.answer);
        let is_for_it = |path: &&Path| !self.worktree.sections_for(&views[0], path, agent).is_empty();
        let known: HashSet<_> = before.skipped.iter().map(|entry| (&entry.path, entry.reason)).collect();
        let new = Vec::from_iter(after.skipped.iter().filter(|it| !known.contains(&(&it.path, it.reason))));
        // A link that takes the place of its target takes nothing.
        let was_loaded = |entry: &&&Skipped| {
            let real = views[1].real_path(&entry.path);
            let is_it =
                |source: &Source| source.path.as_ref().is_some_and(|it| views[1].real_path(it) == real);
            before.sources.iter().any(is_it) && !after.sources.iter().any(is_it)
        };
        let shadowed = new.iter().filter(|entry| entry.reason == Reason::Shadowed).filter(was_loaded);
        let shadowed = shadowed.map(|entry| &*entry.path).filter(is_for_it).map(Path::to_owned).collect();
        // An import for one agent is only a line of text to another that shares the file.
        let is_unfollowed =
            |entry: &Skipped| entry.reason == Reason::BrokenImport && views[1].is_file(&entry.path);
        let has_trouble = new.iter().any(|entry| TROUBLES.contains(&entry.reason) && !is_unfollowed(entry));

        // A block stands at the end of its file, so it can only take from the files after that.
        let is_cut_earlier = |old: &Source| match after.sources.iter().find(|new| new.id == old.id) {
            Some(new) => new.cut_bytes > 0 && new.bytes < old.bytes,
            None => {
                new.iter().any(|it| it.reason == Reason::OverBudget && Some(&it.path) == old.path.as_ref())
            }
        };
        let has_a_cut = after.sources.iter().any(|it| it.cut_bytes > 0)
            || new.iter().any(|it| it.reason == Reason::OverBudget);
        let crowded =
            Vec::from_iter((has_a_cut && before.sources.iter().any(is_cut_earlier)).then_some(agent));
        let lost = lost::files(self.worktree, views, agent, [&before, &after], &[]);
        let texts = after.sources.iter().filter(|_| !lost.is_empty()).filter_map(|it| it.content.clone());
        let texts = Arc::new(texts.collect());
        let loss = |path| Loss { agent, start: start.into(), path, texts: Arc::clone(&texts) };
        Ok(Harm { losses: lost.into_iter().map(loss).collect(), shadowed, has_trouble, crowded })
    }
}
