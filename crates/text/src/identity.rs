//! When two sections are equal, and when a model has one.

use std::cmp::Reverse;
use std::sync::Arc;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

/// A section as hashes. It holds no text, so a session can store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// Of its heading and all that it stands under.
    pub(crate) headings: u64,
    pub(crate) blocks: Arc<[BlockIdentity]>,
}

/// The hash of a block without the targets of its links to files, those as written and as resolved, and its size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct BlockIdentity(pub u64, pub Box<[[u64; 2]]>, pub usize);

impl BlockIdentity {
    fn says(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1.iter().zip(&other.1).all(|(a, b)| a[0] == b[0] || a[1] == b[1])
    }
}

impl Identity {
    /// Whether a model that has this section has `other`: it has the same headings, and begins with all its blocks.
    pub fn covers(&self, other: &Self) -> bool {
        self.shared_blocks(other) == Some(other.blocks.len())
    }

    /// With how many blocks both begin. `None` if their headings differ.
    pub fn shared_blocks(&self, other: &Self) -> Option<usize> {
        let pairs = self.blocks.iter().zip(other.blocks.iter());
        (self.headings == other.headings).then(|| pairs.take_while(|(a, b)| a.says(b)).count())
    }

    /// Whether they have the same headings, and each has a block that the other lacks.
    pub(crate) fn differs_from(&self, other: &Self) -> bool {
        let has_more = |one: &Self, other: &Self| {
            let known: HashMap<u64, &BlockIdentity> = other.blocks.iter().map(|it| (it.0, it)).collect();
            one.blocks.iter().any(|block| known.get(&block.0).is_none_or(|it| !it.says(block)))
        };
        self.headings == other.headings && has_more(self, other) && has_more(other, self)
    }

    /// The section as far as its first `count` blocks.
    #[must_use]
    pub fn cut_to(&self, count: usize) -> Self {
        Self { headings: self.headings, blocks: self.blocks[..count].into() }
    }

    /// The same blocks, wherever they stand.
    #[must_use]
    pub fn without_headings(&self) -> Self {
        Self { headings: 0, blocks: self.blocks.clone() }
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    /// The size of its blocks.
    pub fn bytes(&self) -> usize {
        self.blocks.iter().map(|block| block.2).sum()
    }

    fn key(&self) -> Key {
        (self.headings, self.blocks.first().map(|block| block.0))
    }
}

/// Whether `now` only adds to `earlier`: new sections anywhere, and new blocks at the end of a section.
pub fn is_extended_by<'n>(earlier: &[Identity], now: impl IntoIterator<Item = &'n Identity>) -> bool {
    let mut now = now.into_iter();
    earlier.iter().all(|section| now.any(|it| it.covers(section)))
}

/// Sections, each with a value.
pub struct SectionMap<T>(HashMap<Key, Vec<(Identity, T)>>);

/// The hashes of the headings and of the first block.
type Key = (u64, Option<u64>);

pub type SectionSet = SectionMap<()>;

impl<T> Default for SectionMap<T> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<T: Clone> SectionMap<T> {
    pub fn insert(&mut self, section: &Identity, value: T) {
        if !section.blocks.is_empty() {
            self.0.entry((section.headings, None)).or_default().push((section.clone(), value.clone()));
        }
        self.0.entry(section.key()).or_default().push((section.clone(), value));
    }

    /// The value of each section that [covers](Identity::covers) `section`.
    pub fn covering<'m>(&'m self, section: &'m Identity) -> impl Iterator<Item = &'m T> {
        let alike = self.0.get(&section.key()).into_iter().flatten();
        alike.filter(|(known, _)| known.covers(section)).map(|(_, value)| value)
    }

    /// The size of the most blocks with which `section` begins, and one whose value `counts` too, with that value.
    pub fn repeated(&self, section: &Identity, counts: impl Fn(&T) -> bool) -> Option<(usize, &T)> {
        let alike = self.0.get(&section.key()).into_iter().flatten().filter(|(_, value)| counts(value));
        let shared = alike.filter_map(|(known, value)| Some((known.shared_blocks(section)?, value)));
        let (blocks, value) = shared.min_by_key(|(blocks, _)| Reverse(*blocks))?;
        Some((section.blocks[..blocks].iter().map(|block| block.2).sum(), value))
            .filter(|(bytes, _)| *bytes > 0)
    }

    pub fn has(&self, section: &Identity) -> bool {
        self.covering(section).next().is_some()
    }
}

impl<'i> Extend<&'i Identity> for SectionSet {
    fn extend<I: IntoIterator<Item = &'i Identity>>(&mut self, sections: I) {
        sections.into_iter().for_each(|section| self.insert(section, ()));
    }
}

impl<'i> FromIterator<&'i Identity> for SectionSet {
    fn from_iter<I: IntoIterator<Item = &'i Identity>>(sections: I) -> Self {
        let mut set = Self::default();
        set.extend(sections);
        set
    }
}
