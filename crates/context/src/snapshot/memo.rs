//! Answers, each with a record of what it looked at. A snapshot shares them with all that edits make of it.

use std::hash::Hash;
use std::path::PathBuf;
use std::sync::{Arc, RwLock};

use foldhash::HashMap;
use instructd_loader::skills::Catalogue;
use instructd_proto::wire::Result;
use instructd_proto::wire::profile::Skill;
use instructd_vfs::{Footprint, View};

use super::texts::Addressed;
use super::{Question, Snapshot};
use crate::expected::Applicable;
use crate::gets::Context;

/// How many answers to one question are kept, for as many states of the files.
const STATES: usize = 16;

#[derive(Default)]
pub(super) struct Memos {
    pub contexts: Memo<Question, Context>,
    pub skills: Memo<Question, Catalogue>,
    pub own_skills: Memo<Question, Vec<Skill>>,
    /// By the start and the touched files, since it is the same for each agent.
    pub applicable: Memo<(PathBuf, Vec<PathBuf>), Applicable>,
    pub audiences: Memo<PathBuf, Addressed>,
}

pub(super) struct Memo<K, V>(RwLock<HashMap<K, Vec<Known<V>>>>);

struct Known<V> {
    footprint: Footprint,
    /// What the edits had made of `footprint`.
    effect: u64,
    value: Arc<V>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<K: Hash + Eq + Clone, V> Memo<K, V> {
    /// `find` gets a view of its own, so that its record has nothing of another question.
    pub fn get(
        &self,
        Snapshot { files, documents, .. }: &Snapshot,
        key: &K,
        find: impl FnOnce(&View) -> Result<V>,
    ) -> Result<Arc<V>> {
        let holding = |all: &Vec<Known<V>>| {
            all.iter().rev().find(|it| files.effect_on(&it.footprint) == it.effect).map(|it| it.value.clone())
        };
        if let Some(value) = self.0.read().expect("no reader panics").get(key).and_then(holding) {
            return Ok(value);
        }
        let view = View::of(files.clone());
        let (value, footprint) = (Arc::new(documents.parsed.during(|| find(&view))?), view.footprint());
        let mut memo = self.0.write().expect("no writer panics");
        let all = memo.entry(key.clone()).or_default();
        // The first is mostly that of the files as they are, with which all others are compared.
        if all.len() == STATES {
            all.remove(1);
        }
        all.push(Known { effect: files.effect_on(&footprint), footprint, value: value.clone() });
        Ok(value)
    }
}
