//! What one conversation has touched, and what it has been given.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_loader::state::Stored;
use instructd_proto::wire::conversation::{Delivery, TextRef};
use instructd_proto::wire::{AbsPath, Answer, Error, Query, Result, limits};
use serde::{Deserialize, Serialize};

use super::ledger::{Debt, Ledger};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// Its `paths` and `mentions` are absolute, and hold all that was touched so far.
    pub query: Query,
    pub profile: Option<String>,
    pub forks: Vec<String>,
    /// The folders of those files, with the one that was touched last at the end.
    #[serde(default)]
    visited: Vec<PathBuf>,
    #[serde(flatten)]
    pub(super) ledger: Ledger,
}

impl Stored for Memory {
    /// Version 1 knows no visits, parts or deferred sources, and reads as if there were none.
    const FORMAT: u32 = 2;
}

impl Memory {
    pub fn new(cwd: AbsPath) -> Self {
        let (profile, forks, visited, ledger) = Default::default();
        Self { query: Query::new(cwd), profile, forks, visited, ledger }
    }

    /// Takes on a query, and keeps what was touched before.
    pub fn ask(&mut self, mut query: Query) -> Result<()> {
        let paths = std::mem::replace(&mut query.paths, std::mem::take(&mut self.query.paths));
        let mentions = std::mem::replace(&mut query.mentions, std::mem::take(&mut self.query.mentions));
        self.query = query;
        self.touch(&paths, &mentions)
    }

    pub fn touch(&mut self, paths: &[PathBuf], mentions: &[PathBuf]) -> Result<()> {
        let Query { cwd, paths: read, mentions: mentioned, .. } = &mut self.query;
        remember("paths", read, cwd, paths)?;
        remember("mentions", mentioned, cwd, mentions)?;
        let folders =
            mentions.iter().chain(paths).filter_map(|path| Some(cwd.join(path).parent()?.to_owned()));
        let (mut visited, mut seen): (Vec<_>, _) =
            (self.visited.drain(..).chain(folders).rev().collect(), HashSet::new());
        visited.retain(|folder| seen.insert(folder.clone()));
        self.visited.extend(visited.into_iter().take(limits::QUERY_PATHS).rev());
        Ok(())
    }

    /// For each folder that a file was touched in or below, a number that is larger the later that was.
    pub(super) fn recency(&self) -> HashMap<&Path, usize> {
        // A conversation from version 1 has only the order of its first reads.
        let first_reads =
            self.query.mentions.iter().chain(&self.query.paths).filter_map(|path| path.parent());
        let visits = first_reads.chain(self.visited.iter().map(PathBuf::as_path)).enumerate();
        visits.flat_map(|(number, folder)| folder.ancestors().map(move |it| (it, number))).collect()
    }

    pub fn forget_reads(&mut self) {
        (self.query.paths, self.query.mentions, self.visited) = Default::default();
    }

    pub fn move_to(&mut self, cwd: AbsPath) {
        self.query.root.take_if(|root| !cwd.starts_with(root));
        self.query.cwd = cwd;
    }

    /// Whether nothing has changed but the files that were read or mentioned.
    pub fn is_only_touched_since(&self, before: &Self) -> bool {
        let untouched = |query: &Query| {
            let mut query = query.clone();
            (query.paths, query.mentions) = Default::default();
            query
        };
        (&self.ledger, &self.profile) == (&before.ledger, &before.profile)
            && untouched(&self.query) == untouched(&before.query)
    }

    pub fn forget_deliveries(&mut self) {
        self.ledger = Ledger::default();
    }

    /// What `answer` has that this conversation has not had, which counts as delivered from now on.
    pub fn deliver(&mut self, conversation: &str, answer: Answer) -> Delivery {
        let (removed, mut sources, mut changed) = (self.ledger.removed(&answer), Vec::new(), Vec::new());
        removed.iter().for_each(|removed| self.ledger.strike(&removed.id));
        for source in answer.sources {
            let Some(debt) = self.ledger.debt(&source) else { continue };
            self.ledger.book(TextRef::of(&source));
            changed.extend((debt == Debt::Changed).then(|| source.id.clone()));
            sources.push(source);
        }
        let (conversation, profile) = (conversation.to_owned(), self.profile.clone());
        Delivery { conversation, sources, changed, removed, profile }
    }
}

/// Adds the paths that are new. Past the limit the oldest go, so a long conversation can go on.
fn remember(field: &str, known: &mut Vec<PathBuf>, cwd: &Path, paths: &[PathBuf]) -> Result<()> {
    if paths.len() > limits::QUERY_PATHS {
        return Err(Error::param(field, format!("more than the limit of {} paths", limits::QUERY_PATHS)));
    }
    let paths: Vec<PathBuf> = paths.iter().map(|path| cwd.join(path)).collect();
    known.extend_from_slice(&paths);
    let mut seen = HashSet::new();
    known.retain(|path| seen.insert(path.as_os_str().to_owned()));
    let (excess, now) = (known.len().saturating_sub(limits::QUERY_PATHS), HashSet::<_>::from_iter(&paths));
    known.extract_if(.., |path| !now.contains(path)).take(excess).for_each(drop);
    Ok(())
}
