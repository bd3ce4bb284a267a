//! What one conversation has touched, and what it has been given.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_core::state::Stored;
use instructd_proto::wire::conversation::{Delivery, Removed};
use instructd_proto::wire::{AbsPath, Answer, Error, Query, Result, State, limits};
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// Its `paths` and `mentions` are absolute, and hold all that was touched so far.
    pub query: Query,
    pub profile: Option<String>,
    pub forks: Vec<String>,
    /// By source id. Only hashes: instruction text is never stored.
    delivered: BTreeMap<String, Delivered>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Delivered {
    path: Option<AbsPath>,
    digest: String,
}

impl Stored for Memory {
    const FORMAT: u32 = 1;
}

impl Memory {
    pub fn new(cwd: AbsPath) -> Self {
        Self { query: Query::new(cwd), profile: None, forks: Vec::new(), delivered: BTreeMap::new() }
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
        let untouched = |query: &Query| Query { paths: Vec::new(), mentions: Vec::new(), ..query.clone() };
        (&self.delivered, &self.profile) == (&before.delivered, &before.profile)
            && untouched(&self.query) == untouched(&before.query)
    }

    pub fn forget_deliveries(&mut self) {
        self.delivered.clear();
    }

    /// What `answer` has that this conversation has not had, which counts as delivered from now on.
    pub fn deliver(&mut self, conversation: &str, answer: Answer) -> Delivery {
        let mut before = std::mem::take(&mut self.delivered);
        let (mut sources, mut changed) = (Vec::new(), Vec::new());
        for source in answer.sources {
            if source.state == State::Error {
                // What the model has of a file that cannot be read just now still applies.
                self.delivered.extend(before.remove_entry(&source.id));
            }
            let Some(digest) = source.digest.clone() else { continue };
            let earlier = before.remove(&source.id).map(|earlier| earlier.digest);
            self.delivered.insert(source.id.clone(), Delivered { path: source.path.clone(), digest });
            if earlier != source.digest {
                changed.extend(earlier.map(|_| source.id.clone()));
                sources.push(source);
            }
        }
        let reasons: HashMap<_, _> = answer.skipped.iter().map(|entry| (&entry.path, entry.reason)).collect();
        let removed = before.into_iter().map(|(id, Delivered { path, .. })| {
            let reason = path.as_ref().and_then(|path| reasons.get(path).copied());
            Removed { id, path, reason }
        });
        let (conversation, profile) = (conversation.to_owned(), self.profile.clone());
        Delivery { conversation, sources, changed, removed: removed.collect(), profile }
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
