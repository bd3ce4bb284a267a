//! What an answer depends on in one folder.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use xxhash_rust::xxh3::Xxh3Default;

use crate::file_system::{Entry, Fault, FileSystem, Kind, Listing, Stamp};
use crate::name_set::NameSet;

/// What a view has seen of one folder so far.
#[derive(Default)]
pub(crate) struct SeenFolder {
    pub stamp: Option<Stamp>,
    pub entries: HashMap<OsString, Entry>,
    pub listing: Option<Result<Listing, Fault>>,
    /// Whether the whole listing matters, or only the spellings of `any_case`.
    pub listed: bool,
    pub any_case: BTreeMap<OsString, Vec<OsString>>,
    /// What an earlier view found here, if the folder has not changed since.
    pub recalled: Option<Arc<Names>>,
}

impl SeenFolder {
    pub fn listing(&mut self, files: &dyn FileSystem, real: &Path) -> Result<Listing, Fault> {
        self.listing.get_or_insert_with(|| files.listing(real)).clone()
    }

    pub fn spellings(
        &mut self,
        files: &dyn FileSystem,
        real: &Path,
        name: &OsStr,
    ) -> Result<Vec<OsString>, Fault> {
        let spellings = match self.recalled.as_ref().and_then(|names| names.spellings(name)) {
            Some(spellings) => Ok(spellings.clone()),
            None => self.listing(files, real).map(|listing| spellings_in(&listing, name)),
        };
        self.any_case.insert(name.into(), spellings.clone().unwrap_or_default());
        spellings
    }
}

/// The names that matter in one folder. Each list is sorted.
#[derive(Debug, PartialEq, Eq)]
pub struct Names {
    /// Those that were looked up and exist, with what they are.
    present: Box<[(Box<OsStr>, Entry)]>,
    missing: NameSet,
    /// Those that count in any letter case, each with its spellings there.
    any_case: Box<[(OsString, Vec<OsString>)]>,
    /// Whether any name that comes or goes matters.
    listed: bool,
    /// If the folder had to be listed: why that failed, or the hash of a listing that matters whole.
    listing: Result<Option<u64>, Fault>,
}

/// The entries that equal `name` but for ASCII letter case.
fn spellings_in(listing: &[(OsString, Kind)], name: &OsStr) -> Vec<OsString> {
    listing.iter().map(|(other, _)| other).filter(|other| other.eq_ignore_ascii_case(name)).cloned().collect()
}

fn union<N: Clone + Ord, T: Clone + PartialEq>(first: &[(N, T)], second: &[(N, T)]) -> Box<[(N, T)]> {
    let mut all = [first, second].concat();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all.dedup();
    all.into()
}

fn hash(listing: &[(OsString, Kind)]) -> u64 {
    let mut hasher = Xxh3Default::new();
    listing.hash(&mut hasher);
    hasher.finish()
}

impl Names {
    pub(crate) fn of(SeenFolder { entries, listing, listed, any_case, .. }: SeenFolder) -> Self {
        let (mut present, mut missing) = (Vec::new(), Vec::new());
        for (name, entry) in entries {
            match entry {
                Entry::Missing => missing.push(name),
                entry => present.push((name.into_boxed_os_str(), entry)),
            }
        }
        present.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Self {
            present: present.into(),
            missing: NameSet::new(missing),
            any_case: any_case.into_iter().collect(),
            listed,
            listing: listing.transpose().map(|listing| listing.filter(|_| listed).map(|it| hash(&it))),
        }
    }

    /// Those of both. If they disagree on a name, no folder matches the result. `None` if they disagree on the listing.
    pub(crate) fn joined(self: &Arc<Self>, other: &Self) -> Option<Arc<Self>> {
        if **self == *other {
            return Some(self.clone());
        }
        ((self.listed, self.listing) == (other.listed, other.listing)).then(|| {
            let missing = self.missing.iter().chain(other.missing.iter().filter(|name| !self.lacked(name)));
            Arc::new(Self {
                present: union(&self.present, &other.present),
                missing: NameSet::new(missing.map(OsString::from).collect()),
                any_case: union(&self.any_case, &other.any_case),
                ..**self
            })
        })
    }

    /// Whether this name was asked for. Letter case is ignored, as some file systems do.
    pub fn contains(&self, name: &OsStr) -> bool {
        self.asked_for().any(|known| known.eq_ignore_ascii_case(name))
    }

    /// Whether this name was there.
    pub fn had(&self, name: &OsStr) -> bool {
        self.present.binary_search_by(|(known, _)| (**known).cmp(name)).is_ok()
    }

    /// Whether any name that was looked up was there.
    pub(crate) fn had_any(&self) -> bool {
        !self.present.is_empty()
    }

    /// Whether any name that comes or goes matters.
    pub fn is_listed(&self) -> bool {
        self.listed
    }

    /// Whether this name was looked up in vain.
    pub(crate) fn lacked(&self, name: &OsStr) -> bool {
        self.missing.contains(name)
    }

    /// `None` if they are not known.
    pub(crate) fn spellings(&self, name: &OsStr) -> Option<&Vec<OsString>> {
        let (_, spellings) = self.any_case.iter().find(|(known, _)| known == name)?;
        self.listing.is_ok().then_some(spellings)
    }

    pub fn asked_for(&self) -> impl Iterator<Item = &OsStr> {
        let looked_up = self.present.iter().map(|(name, _)| &**name).chain(self.missing.iter());
        looked_up.chain(self.any_case.iter().map(|(name, _)| name.as_os_str()))
    }

    /// Each probe that failed.
    pub(crate) fn faults(&self) -> impl Iterator<Item = Fault> {
        let failed = self.present.iter().filter_map(|(_, entry)| match entry {
            Entry::Failed(errno) => Some(Fault::Io(*errno)),
            _ => None,
        });
        failed.chain(self.listing.err())
    }

    /// Whether checking them means reading the folder.
    pub(crate) fn need_listing(&self) -> bool {
        self.listed || !self.any_case.is_empty()
    }

    pub(crate) fn are_unchanged(&self, files: &dyn FileSystem, folder: &Path) -> bool {
        let now = |name: &OsStr| files.probe(&folder.join(name)).0;
        self.present.iter().all(|(name, entry)| now(name) == *entry)
            && self.missing.iter().all(|name| now(name) == Entry::Missing)
            && (!self.need_listing() || self.are_listed_alike(files, folder))
    }

    fn are_listed_alike(&self, files: &dyn FileSystem, folder: &Path) -> bool {
        match files.list(folder) {
            Err(fault) => self.listing == Err(fault),
            Ok(now) => {
                self.listing == Ok(self.listed.then(|| hash(&now)))
                    && self.any_case.iter().all(|(name, spellings)| spellings_in(&now, name) == *spellings)
            }
        }
    }
}
