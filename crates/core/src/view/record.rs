//! All that an answer depends on: what the cache checks, and what the watcher watches.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::hash::{Hash, Hasher};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rustix::io::Errno;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::disk::{self, Entry, Stamp};
use super::{Fault, Kind, SeenFile, SeenFolder};

/// A glance at a longer record would hold up other clients.
const GLANCE_PROBES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    Current,
    Stale,
    /// Only `Record::verify` can tell.
    Unsure,
}

/// The names that matter in one folder.
#[derive(Debug, PartialEq, Eq)]
pub struct Names {
    /// Those that exist, with what they are.
    present: Box<[(Box<OsStr>, Entry)]>,
    /// The many that do not, each ended by a slash to keep them small.
    missing: Box<[u8]>,
    any_case: Box<[OsString]>,
    listed: bool,
}

impl Names {
    /// Whether this name was asked for. Letter case is ignored, as some file systems do.
    pub fn contains(&self, name: &OsStr) -> bool {
        let present = self.present.iter().map(|(name, _)| &**name);
        let any_case = self.any_case.iter().map(OsString::as_os_str);
        present.chain(self.missing()).chain(any_case).any(|known| known.eq_ignore_ascii_case(name))
    }

    /// Whether this name was there.
    pub fn had(&self, name: &OsStr) -> bool {
        self.present.iter().any(|(known, _)| **known == *name)
    }

    /// Whether any name that comes or goes matters.
    pub fn is_listed(&self) -> bool {
        self.listed
    }

    fn missing(&self) -> impl Iterator<Item = &OsStr> {
        self.missing.split(|byte| *byte == b'/').filter(|name| !name.is_empty()).map(OsStr::from_bytes)
    }

    fn are_unchanged(&self, folder: &Path) -> bool {
        self.present.iter().all(|(name, entry)| disk::probe(&folder.join(&**name)).0 == *entry)
            && self.missing().all(|name| disk::probe(&folder.join(name)).0 == Entry::Missing)
    }

    fn listing_hash(&self, listing: &[(OsString, Kind)]) -> u64 {
        let matters =
            |name: &OsStr| self.listed || self.any_case.iter().any(|it| it.eq_ignore_ascii_case(name));
        let mut hasher = Xxh3Default::new();
        listing.iter().filter(|(name, _)| matters(name)).for_each(|entry| entry.hash(&mut hasher));
        hasher.finish()
    }
}

/// One thing to watch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Folder(Arc<Names>),
    /// Watched by itself as well, since a write through a hard link tells no other folder.
    File,
}

struct Folder {
    path: Arc<Path>,
    stamp: Option<Stamp>,
    /// The stamp alone proves nothing yet.
    racy: bool,
    local: bool,
    names: Arc<Names>,
    listing: Option<Result<u64, Fault>>,
}

struct File {
    path: Arc<Path>,
    stamp: Option<Stamp>,
    racy: bool,
    local: bool,
    hash: Result<u128, Fault>,
}

pub struct Record {
    folders: Box<[Folder]>,
    files: Box<[File]>,
    /// A probe failed for a cause that passes without a trace on disk, such as too many open files.
    fleeting: bool,
}

fn is_racy(stamp: Option<Stamp>, seen: SystemTime) -> bool {
    stamp.is_none_or(|stamp| stamp.is_racy(seen))
}

fn is_fleeting(fault: &Fault) -> bool {
    matches!(fault, Fault::Io(errno) if ![Errno::ACCESS, Errno::PERM].contains(errno))
}

impl Record {
    pub(super) fn new(
        began: SystemTime,
        folders: HashMap<OsString, SeenFolder>,
        files: HashMap<OsString, SeenFile>,
    ) -> Self {
        let mut devices: HashMap<u64, bool> = HashMap::new();
        let mut is_local = |path: &Path, stamp: Option<Stamp>| {
            stamp.is_some_and(|stamp| *devices.entry(stamp.device).or_insert_with(|| disk::is_local(path)))
        };
        let mut fleeting = false;
        let mut folders: Box<[Folder]> = (folders.into_iter())
            .map(|(path, seen)| {
                let (mut present, mut missing) = (Vec::new(), Vec::new());
                for (name, entry) in seen.entries {
                    fleeting |= matches!(entry, Entry::Failed(errno) if is_fleeting(&Fault::Io(errno)));
                    match entry {
                        Entry::Missing => missing.extend(name.as_bytes().iter().chain(b"/")),
                        entry => present.push((name.into_boxed_os_str(), entry)),
                    }
                }
                let (present, missing, any_case) = (present.into(), missing.into(), seen.any_case.into());
                let names = Names { present, missing, any_case, listed: seen.listed };
                let listing = seen.listing.map(|listing| listing.map(|listing| names.listing_hash(&listing)));
                fleeting |= matches!(&listing, Some(Err(fault)) if is_fleeting(fault));
                let (path, stamp) = (Arc::from(PathBuf::from(path)), seen.stamp);
                let local = is_local(&path, stamp);
                Folder {
                    path,
                    stamp,
                    racy: !local || is_racy(stamp, began),
                    local,
                    names: names.into(),
                    listing,
                }
            })
            .collect();
        let mut files: Box<[File]> = (files.into_iter())
            .map(|(path, SeenFile { stamp, bytes })| {
                fleeting |= bytes.as_ref().is_err_and(is_fleeting);
                let (path, hash) = (Arc::from(PathBuf::from(path)), bytes.map(|bytes| xxh3_128(&bytes)));
                let local = is_local(&path, stamp);
                File { path, stamp, racy: !local || is_racy(stamp, began), local, hash }
            })
            .collect();
        // A folder sorts before all that it holds, so a check never passes through one that was replaced.
        folders.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        files.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        Self { folders, files, fleeting }
    }

    /// Checks by `stat` alone, and only where that cannot block.
    pub fn glance(&mut self) -> Freshness {
        if self.folders.len() + self.files.len() > GLANCE_PROBES || !self.is_local() {
            return Freshness::Unsure;
        }
        self.check(false)
    }

    /// Whether every probe would give the same result now. May read files, and block.
    pub fn verify(&mut self) -> bool {
        self.check(true) == Freshness::Current
    }

    fn check(&mut self, may_read: bool) -> Freshness {
        if self.fleeting {
            return Freshness::Stale;
        }
        let now = SystemTime::now();
        for folder in &mut self.folders {
            let stamp = disk::stamp(&folder.path);
            if stamp == folder.stamp && !folder.racy {
                continue;
            }
            if !may_read && (folder.listing.is_some() || folder.names.missing.len() > GLANCE_PROBES * 8) {
                return Freshness::Unsure;
            }
            let device = |stamp: Option<Stamp>| stamp.map(|stamp| stamp.device);
            let relisted = || disk::list(&folder.path).map(|listing| folder.names.listing_hash(&listing));
            if device(stamp) != device(folder.stamp)
                || !folder.names.are_unchanged(&folder.path)
                || folder.listing.is_some_and(|before| before != relisted())
            {
                return Freshness::Stale;
            }
            (folder.stamp, folder.racy) = (stamp, !folder.local || is_racy(stamp, now));
        }
        for file in &mut self.files {
            if disk::stamp(&file.path) != file.stamp {
                return Freshness::Stale;
            }
            if let (true, Ok(hash)) = (file.racy, file.hash) {
                if !may_read {
                    return Freshness::Unsure;
                }
                if disk::read(&file.path, usize::MAX).map(|bytes| xxh3_128(&bytes)) != Ok(hash) {
                    return Freshness::Stale;
                }
                file.racy = !file.local || is_racy(file.stamp, now);
            }
        }
        Freshness::Current
    }

    /// Whether all of it lies on file systems that report their changes.
    pub fn is_local(&self) -> bool {
        self.folders.iter().all(|folder| folder.local) && self.files.iter().all(|file| file.local)
    }

    /// Whether it must be computed again even though nothing changes on disk.
    pub fn is_fleeting(&self) -> bool {
        self.fleeting
    }

    /// The real paths to watch, each folder before what it holds. Those that are not local are left out.
    pub fn inputs(&self) -> Vec<(Arc<Path>, Input)> {
        let folders = self.folders.iter().filter(|folder| folder.local);
        let files = self.files.iter().filter(|file| file.local);
        (folders.map(|folder| (folder.path.clone(), Input::Folder(folder.names.clone()))))
            .chain(files.map(|file| (file.path.clone(), Input::File)))
            .collect()
    }

    /// Each file that was read, with its size and the time of its last change.
    pub fn files(&self) -> impl Iterator<Item = (&Arc<Path>, u64, SystemTime)> {
        self.files.iter().filter_map(|file| file.stamp.map(|it| (&file.path, it.size, it.changed_at())))
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let names = |names: &Names| names.missing.len() + names.present.len() * 64;
        let folders = self.folders.iter().map(|folder| folder.path.as_os_str().len() + names(&folder.names));
        let files = self.files.iter().map(|file| file.path.as_os_str().len());
        folders.chain(files).map(|bytes| bytes + 192).sum()
    }
}
