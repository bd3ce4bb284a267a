//! What one conversation has touched, and what it has been given. Only hashes: instruction text is never stored.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_loader::state::Stored;
use instructd_proto::wire::conversation::{Delivery, Removed};
use instructd_proto::wire::{AbsPath, Answer, Error, Query, Result, State, limits};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// Its `paths` and `mentions` are absolute, and hold all that was touched so far.
    pub query: Query,
    pub profile: Option<String>,
    pub forks: Vec<String>,
    /// By a source's id.
    delivered: BTreeMap<String, Delivered>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Delivered {
    path: Option<AbsPath>,
    digest: String,
}

impl Stored for Memory {
    /// Version 1 has the same fields. Version 2 may have more, which are passed over.
    const FORMAT: u32 = 2;
}

impl Memory {
    pub fn new(cwd: AbsPath) -> Self {
        let (profile, forks, delivered) = Default::default();
        Self { query: Query::new(cwd), profile, forks, delivered }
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
        remember("mentions", mentioned, cwd, mentions)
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
        (&self.delivered, &self.profile) == (&before.delivered, &before.profile)
            && untouched(&self.query) == untouched(&before.query)
    }

    /// The digest of the text that the conversation has had of the source `id`.
    fn delivered(&self, id: &str) -> Option<&str> {
        self.delivered.get(id).map(|it| &*it.digest)
    }

    pub fn forget_deliveries(&mut self) {
        self.delivered.clear();
    }

    /// What `answer` has that this conversation has not had, which counts as delivered from now on.
    pub fn deliver(&mut self, conversation: &str, answer: Answer) -> Delivery {
        let (removed, mut sources, mut changed) = (self.take_removed(&answer), Vec::new(), Vec::new());
        for source in answer.sources {
            let Some(digest) = source.digest.clone().filter(|it| self.delivered(&source.id) != Some(it))
            else {
                continue;
            };
            let earlier =
                self.delivered.insert(source.id.clone(), Delivered { path: source.path.clone(), digest });
            changed.extend(earlier.map(|_| source.id.clone()));
            sources.push(source);
        }
        let (conversation, profile) = (conversation.to_owned(), self.profile.clone());
        Delivery { conversation, sources, changed, removed, profile }
    }

    /// What was delivered and is not in `answer`.
    fn take_removed(&mut self, answer: &Answer) -> Vec<Removed> {
        // What the model has of a file that cannot be read just now still applies.
        let applying = answer.sources.iter().filter(|it| it.digest.is_some() || it.state == State::Error);
        let applying: HashSet<&String> = applying.map(|source| &source.id).collect();
        let reasons: HashMap<_, _> = answer.skipped.iter().map(|entry| (&entry.path, entry.reason)).collect();
        let gone = self.delivered.extract_if(.., |id, _| !applying.contains(id));
        gone.map(|(id, Delivered { path, .. })| {
            let reason = path.as_ref().and_then(|path| reasons.get(path).copied());
            Removed { id, path, reason }
        })
        .collect()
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
