//! All that an answer depends on: what the cache checks, and what the watcher watches.

use std::ffi::OsString;
use std::mem::take;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use instructd_proto::limits;
use rustix::io::Errno;
use xxhash_rust::xxh3::xxh3_128;

use crate::file_system::{Fault, FileSystem, Stamp};
use crate::folder_names::{Names, SeenFolder};

/// A glance at a longer record would hold up other clients.
const GLANCE_PROBES: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    Current,
    Stale,
    /// Only `Record::verify` can tell.
    Unsure,
}

/// One thing to watch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    Folder(Arc<Names>),
    /// Watched by itself as well, since a write through a hard link tells no other folder.
    File,
}

pub(crate) struct SeenFile {
    pub stamp: Option<Stamp>,
    pub bytes: Result<Rc<Vec<u8>>, Fault>,
}

#[derive(Clone)]
struct Folder {
    path: Arc<Path>,
    stamp: Option<Stamp>,
    /// The stamp alone proves nothing yet.
    racy: bool,
    local: bool,
    names: Arc<Names>,
}

#[derive(Clone)]
struct File {
    path: Arc<Path>,
    stamp: Option<Stamp>,
    racy: bool,
    local: bool,
    hash: Result<u128, Fault>,
}

#[derive(Clone)]
pub struct Record {
    system: Arc<dyn FileSystem>,
    /// Both sorted by path.
    folders: Box<[Folder]>,
    files: Box<[File]>,
    /// A probe failed for a cause that passes without a trace on disk, such as too many open files.
    fleeting: bool,
}

/// What a record knows of its folders. With it, the next view need not look for the same missing names
/// in a folder whose stamp is the same.
#[derive(Default)]
pub struct Recall(Box<[Folder]>);

impl Recall {
    pub(crate) fn names(&self, folder: &Path, now: Stamp) -> Option<Arc<Names>> {
        let then = &self.0[self.0.binary_search_by(|it| it.path.as_os_str().cmp(folder.as_os_str())).ok()?];
        (then.stamp == Some(now) && !then.racy).then(|| then.names.clone())
    }
}

fn is_racy(stamp: Option<Stamp>, seen: SystemTime) -> bool {
    stamp.is_none_or(|stamp| stamp.is_racy(seen))
}

fn is_fleeting(fault: &Fault) -> bool {
    matches!(fault, Fault::Io(errno) if ![Errno::ACCESS, Errno::PERM].contains(errno))
}

impl Folder {
    fn new(path: Arc<Path>, seen: SeenFolder, local: bool, began: SystemTime) -> Self {
        let stamp = seen.stamp;
        Self { path, stamp, racy: !local || is_racy(stamp, began), local, names: Names::of(seen).into() }
    }

    fn has_another_stamp(&self, system: &dyn FileSystem) -> bool {
        system.stamp(&self.path) != self.stamp
    }

    fn check(&mut self, system: &dyn FileSystem, now: SystemTime, may_read: bool) -> Freshness {
        let stamp = system.stamp(&self.path);
        if stamp == self.stamp && !self.racy {
            return Freshness::Current;
        }
        if !may_read && (self.names.need_listing() || self.names.asked_for().count() > GLANCE_PROBES) {
            return Freshness::Unsure;
        }
        let device = |stamp: Option<Stamp>| stamp.map(|stamp| stamp.device);
        if device(stamp) != device(self.stamp) || !self.names.are_unchanged(system, &self.path) {
            return Freshness::Stale;
        }
        self.stamp = stamp;
        self.racy = !self.local || is_racy(stamp, now) || self.has_another_stamp(system);
        Freshness::Current
    }
}

impl File {
    fn new(path: Arc<Path>, SeenFile { stamp, bytes }: SeenFile, local: bool, began: SystemTime) -> Self {
        let hash = bytes.map(|bytes| xxh3_128(&bytes));
        Self { path, stamp, racy: !local || is_racy(stamp, began), local, hash }
    }

    fn check(&mut self, system: &dyn FileSystem, now: SystemTime, may_read: bool) -> Freshness {
        if system.stamp(&self.path) != self.stamp {
            return Freshness::Stale;
        }
        if self.racy && matches!(self.hash, Ok(_) | Err(Fault::Io(_))) {
            if !may_read {
                return Freshness::Unsure;
            }
            if system.read(&self.path, limits::GIT_INDEX_BYTES).map(|bytes| xxh3_128(&bytes)) != self.hash {
                return Freshness::Stale;
            }
            self.racy = !self.local || is_racy(self.stamp, now);
        }
        Freshness::Current
    }
}

impl Record {
    pub(crate) fn new(
        system: Arc<dyn FileSystem>,
        began: SystemTime,
        folders: HashMap<OsString, SeenFolder>,
        files: HashMap<OsString, SeenFile>,
    ) -> Self {
        let mut devices: HashMap<u64, bool> = HashMap::default();
        let mut locate = |path: OsString, stamp: Option<Stamp>| {
            let path = Arc::from(PathBuf::from(path));
            let local =
                stamp.is_some_and(|it| *devices.entry(it.device).or_insert_with(|| system.is_local(&path)));
            (path, local)
        };
        let mut folders: Box<[Folder]> = (folders.into_iter())
            .map(|(path, seen)| {
                let (path, local) = locate(path, seen.stamp);
                Folder::new(path, seen, local, began)
            })
            .collect();
        let mut files: Box<[File]> = (files.into_iter())
            .map(|(path, seen)| {
                let (path, local) = locate(path, seen.stamp);
                File::new(path, seen, local, began)
            })
            .collect();
        folders.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        files.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        // Probes go by path. Those below a folder that was moved or locked for a moment went astray,
        // and only that folder's stamp shows it.
        if folders
            .iter()
            .any(|folder| folder.local && folder.names.had_any() && folder.has_another_stamp(&*system))
        {
            folders.iter_mut().for_each(|folder| folder.racy = true);
            files.iter_mut().for_each(|file| file.racy = true);
        }
        let fleeting = folders.iter().flat_map(|folder| folder.names.faults()).any(|it| is_fleeting(&it))
            || files.iter().any(|file| file.hash.as_ref().is_err_and(is_fleeting));
        Self { system, folders, files, fleeting }
    }

    /// Checks by `stat` alone, and only where that cannot block.
    pub fn glance(&mut self) -> Freshness {
        if self.fleeting || self.folders.len() + self.files.len() > GLANCE_PROBES || !self.is_local() {
            return Freshness::Unsure;
        }
        // A folder comes before all that it holds, so this never passes through one that was replaced.
        let now = SystemTime::now();
        let folders = self.folders.iter_mut().map(|folder| folder.check(&*self.system, now, false));
        let mut checks =
            folders.chain(self.files.iter_mut().map(|file| file.check(&*self.system, now, false)));
        checks.find(|check| *check != Freshness::Current).unwrap_or(Freshness::Current)
    }

    /// Whether every probe would give the same result now. May read files, and block.
    pub fn verify(&mut self) -> bool {
        // Most changes are edits, so the files come first.
        let now = SystemTime::now();
        !self.fleeting
            && self.files.iter_mut().all(|file| file.check(&*self.system, now, true) == Freshness::Current)
            && self
                .folders
                .iter_mut()
                .all(|folder| folder.check(&*self.system, now, true) == Freshness::Current)
    }

    /// Makes this the record of `other`'s answer too. It is current only while both would be.
    pub fn add(&mut self, other: &Self) {
        let (mut folders, mut files) = (take(&mut self.folders).into_vec(), take(&mut self.files).into_vec());
        for new in &other.folders {
            let at = folders.partition_point(|it| it.path.as_os_str() < new.path.as_os_str());
            let mut same = folders[at..].iter_mut().take_while(|it| it.path == new.path);
            match same.find_map(|it| Some((it.names.joined(&new.names)?, it))) {
                Some((names, known)) => {
                    known.names = names;
                    known.racy |= new.racy || known.stamp != new.stamp;
                }
                None => folders.insert(at, new.clone()),
            }
        }
        for new in &other.files {
            let at = files.partition_point(|it| it.path.as_os_str() < new.path.as_os_str());
            match files
                .get_mut(at)
                .filter(|it| it.path == new.path && (it.stamp, it.hash) == (new.stamp, new.hash))
            {
                Some(known) => known.racy |= new.racy,
                None => files.insert(at, new.clone()),
            }
        }
        (self.folders, self.files) = (folders.into(), files.into());
        self.fleeting |= other.fleeting;
    }

    pub fn recall(&self) -> Recall {
        Recall(self.folders.clone())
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
        let names = |names: &Names| names.asked_for().map(|name| name.len() + 48).sum::<usize>();
        let folders = self.folders.iter().map(|folder| folder.path.as_os_str().len() + names(&folder.names));
        let files = self.files.iter().map(|file| file.path.as_os_str().len());
        folders.chain(files).map(|bytes| bytes + 192).sum()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{Disk, View};

    #[test]
    fn a_record_that_another_is_added_to_follows_both() {
        for changed in ["first", "second", "not first", "not second"] {
            let top = tempfile::tempdir().unwrap();
            let record_of = |name: &str| {
                let view = View::default();
                assert!(view.read(&top.path().join(name)).is_ok());
                assert!(!view.exists(&top.path().join(format!("not {name}"))));
                view.into_record()
            };
            ["first", "second"].iter().for_each(|name| fs::write(top.path().join(name), "old").unwrap());
            let mut record = record_of("first");
            record.add(&record_of("second"));
            assert!(record.verify());
            fs::write(top.path().join(changed), "new").unwrap();
            assert!(!record.verify(), "{changed}");
        }
    }

    #[test]
    fn a_name_that_was_missed_while_a_folder_above_was_away_is_looked_for_again() {
        let top = tempfile::tempdir().unwrap();
        let [above, away, folder, file] = ["a", "z", "a/b", "a/b/AGENTS.md"].map(|it| top.path().join(it));
        fs::create_dir_all(&folder).unwrap();
        fs::write(&file, "").unwrap();
        while is_racy(Disk.stamp(&folder), SystemTime::now()) {
            std::thread::yield_now();
        }
        let view = View::default();
        assert!(!view.exists(&folder.join("CLAUDE.md")));
        fs::rename(&above, &away).unwrap();
        assert!(!view.exists(&file));
        fs::rename(&away, &above).unwrap();

        let mut record = view.into_record();
        assert!(View::recalling(record.recall()).exists(&file));
        assert!(!record.verify());
    }
}
