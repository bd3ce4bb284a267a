//! The file system as one computation sees it, with every probe recorded.
//!
//! The view resolves paths itself, a name at a time, so the record holds each folder and symlink
//! on the way. Within one view, a probe gives the same result each time.

use std::cell::{Cell, RefCell};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

use foldhash::HashMap;
use instructd_proto::limits;
use path_clean::PathClean;

use crate::disk::Disk;
use crate::file_system::{Entry, Fault, FileSystem, Kind, Listing, Stamp, fitting};
use crate::folder_names::SeenFolder;
use crate::footprint::{self, Footprint};
use crate::record::{Recall, Record, SeenFile};

/// Where a path leads.
#[derive(Clone, Debug)]
pub struct Found {
    pub real: PathBuf,
    pub kind: Kind,
}

/// A file that was read.
#[derive(Clone, Debug)]
pub struct File {
    /// As it was asked for.
    pub path: PathBuf,
    pub real: PathBuf,
    /// Device and inode: equal for hard links.
    pub identity: (u64, u64),
    pub bytes: Rc<Vec<u8>>,
}

/// Where a path leads, and through how many links.
type Way = (Found, usize);

/// Which symlinks to follow in a path that may not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Follow {
    /// Those that lead somewhere.
    Existing,
    /// The same, but the last name stays even if it is a link.
    AllButLast,
    /// Also one that leads nowhere: to where a new file would be made.
    Dangling,
}

pub struct View {
    system: Arc<dyn FileSystem>,
    began: SystemTime,
    recall: Recall,
    /// Both by real path.
    folders: RefCell<HashMap<OsString, SeenFolder>>,
    files: RefCell<HashMap<OsString, SeenFile>>,
    /// Stamps from lookups, which come before any probe of what they stamp.
    stamps: RefCell<HashMap<OsString, Stamp>>,
    ways: RefCell<HashMap<OsString, Result<Rc<Way>, Fault>>>,
    probes_left: Cell<usize>,
    bytes_left: Cell<usize>,
    exhausted: Cell<bool>,
}

impl Default for View {
    fn default() -> Self {
        Self::of(Arc::new(Disk))
    }
}

impl View {
    /// A view of the disk that gives the same results as a new one, with fewer probes.
    pub fn recalling(recall: Recall) -> Self {
        Self { recall, ..Self::default() }
    }

    pub fn of(system: Arc<dyn FileSystem>) -> Self {
        Self {
            system,
            began: SystemTime::now(),
            recall: Recall::default(),
            folders: RefCell::default(),
            files: RefCell::default(),
            stamps: RefCell::default(),
            ways: RefCell::default(),
            probes_left: Cell::new(limits::ANSWER_PROBES),
            bytes_left: Cell::new(limits::ANSWER_BYTES),
            exhausted: Cell::new(false),
        }
    }

    /// Follows an absolute path as the kernel does.
    pub fn find(&self, path: &Path) -> Result<Found, Fault> {
        assert!(path.is_absolute(), "a relative path would depend on the daemon's own folder");
        let (way, last) = split_last(path.as_os_str().as_bytes());
        Ok(self.go_on(&*self.way(way)?, last)?.0)
    }

    pub fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.find(path).ok().map(|found| found.real)
    }

    /// The real path that `path` has, or would have if it existed.
    pub fn destination(&self, path: &Path, follow: Follow) -> PathBuf {
        let mut path = path.to_owned();
        for _ in 0..=limits::SYMLINK_HOPS {
            let (mut real, mut rest) = (PathBuf::new(), path.iter());
            let followed = path.iter().count() - usize::from(follow == Follow::AllButLast);
            for name in rest.by_ref().take(followed) {
                real.push(name);
                let Some(found) = self.real_path(&real) else { break };
                real = found;
            }
            match self.link_target(&real).filter(|_| follow == Follow::Dangling) {
                Some(target) => path = real.with_file_name("").join(target).join(rest.as_path()).clean(),
                None => return real.join(rest.as_path()).clean(),
            }
        }
        path
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.find(path).is_ok()
    }

    pub fn is_file(&self, path: &Path) -> bool {
        self.find(path).is_ok_and(|found| found.kind == Kind::File)
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.find(path).is_ok_and(|found| found.kind == Kind::Folder)
    }

    /// What the last name of `path` points to, if it is a symlink.
    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let folder = self.folder(path.parent()?).ok()?;
        match self.lookup(&folder, path.file_name()?) {
            Ok(Entry::Link(target)) => Some(target.into()),
            _ => None,
        }
    }

    /// Reads a regular file.
    pub fn read(&self, path: &Path) -> Result<File, Fault> {
        let file = self.read_once(path, |real, stamp| {
            let room = self.bytes_left.get().min(limits::FILE_BYTES);
            let is_too_large =
                room == limits::FILE_BYTES || stamp.is_some_and(|it| it.size > limits::FILE_BYTES as u64);
            match self.system.read(real, room) {
                Err(Fault::TooLarge) if !is_too_large => Err(Fault::OverLimit),
                read => read.inspect(|bytes| self.bytes_left.update(|left| left - bytes.len())),
            }
        })?;
        // `read_large` may have come first.
        fitting(file.bytes.len() as u64, limits::FILE_BYTES).map(|_| file)
    }

    /// Reads a file of at most `room` bytes that is no text of the answer, and so is not held to its limits.
    pub fn read_large(&self, path: &Path, room: usize) -> Result<File, Fault> {
        self.read_once(path, |real, _| self.system.read(real, room))
    }

    fn read_once(
        &self,
        path: &Path,
        read: impl FnOnce(&Path, Option<Stamp>) -> Result<Vec<u8>, Fault>,
    ) -> Result<File, Fault> {
        let Found { real, kind } = self.find(path)?;
        if kind != Kind::File {
            return Err(Fault::NotAFile(kind));
        }
        let mut files = self.files.borrow_mut();
        let seen = files.entry(real.clone().into()).or_insert_with(|| {
            let stamp = self.stamps.borrow().get(real.as_os_str()).copied();
            SeenFile { stamp, bytes: read(&real, stamp).map(Rc::new) }
        });
        let bytes = seen.bytes.clone().inspect_err(|fault| self.note(*fault))?;
        let identity = seen.stamp.map_or((0, 0), |stamp| (stamp.device, stamp.inode));
        Ok(File { path: path.to_owned(), real, identity, bytes })
    }

    /// Lists a folder. Any name that comes or goes there makes the answer stale.
    pub fn list(&self, path: &Path) -> Result<Listing, Fault> {
        let real = self.folder(path)?;
        self.in_folder(&real, |seen| {
            seen.listed = true;
            seen.listing(&*self.system, &real)
        })
    }

    /// The names in a folder that equal `name` but for ASCII letter case, sorted.
    /// Unlike `list`, this does not depend on the folder's other names.
    pub fn spellings(&self, folder: &Path, name: &str) -> Vec<OsString> {
        self.try_spellings(folder, name).unwrap_or_default()
    }

    /// The same, with why the folder cannot be listed.
    pub fn try_spellings(&self, folder: &Path, name: &str) -> Result<Vec<OsString>, Fault> {
        let real = self.folder(folder)?;
        self.in_folder(&real, |seen| seen.spellings(&*self.system, &real, name.as_ref()))
    }

    /// Whether a limit has refused a probe.
    pub fn is_exhausted(&self) -> bool {
        self.exhausted.get()
    }

    pub fn footprint(&self) -> Footprint {
        let mut hashes =
            Vec::from_iter(self.files.borrow().keys().map(|file| footprint::of_content(file.as_ref())));
        for (folder, seen) in self.folders.borrow().iter() {
            let listing = footprint::of_listing(folder.as_ref());
            hashes.extend(seen.listed.then_some(listing));
            hashes.extend(
                seen.entries.keys().chain(seen.any_case.keys()).map(|name| footprint::of_name(listing, name)),
            );
        }
        hashes.sort_unstable();
        hashes.dedup();
        Footprint(hashes.into())
    }

    pub fn into_record(self) -> Record {
        Record::new(self.system, self.began, self.folders.into_inner(), self.files.into_inner())
    }

    fn folder(&self, path: &Path) -> Result<PathBuf, Fault> {
        let found = self.find(path)?;
        if found.kind == Kind::Folder { Ok(found.real) } else { Err(Fault::NotAFolder) }
    }

    /// Many paths share their folders, so this is kept. `way` ends in a slash.
    fn way(&self, way: &[u8]) -> Result<Rc<Way>, Fault> {
        let known = |way: &[u8]| self.ways.borrow().get(OsStr::from_bytes(way)).cloned();
        if let Some(known) = known(way) {
            return known;
        }
        let (above, last) = split_last(&way[..way.len() - 1]);
        let followed = match known(above) {
            Some(above) => above.and_then(|above| self.go_on(&above, last)),
            None => self.go_on(&(Found { real: PathBuf::from("/"), kind: Kind::Folder }, 0), way),
        };
        let followed = match followed {
            Err(Fault::Dangling | Fault::Loop) => Err(Fault::Absent),
            other => other.map(Rc::new),
        };
        if !self.is_exhausted() {
            self.ways.borrow_mut().insert(OsStr::from_bytes(way).to_owned(), followed.clone());
        }
        followed
    }

    fn go_on(&self, (from, hops): &Way, rest: &[u8]) -> Result<Way, Fault> {
        let mut at = Found { real: with_room(&from.real, rest.len()), kind: from.kind };
        let mut hops = *hops;
        self.follow(&mut at, Path::new(OsStr::from_bytes(rest)), &mut hops)?;
        Ok((at, hops))
    }

    fn follow(&self, at: &mut Found, path: &Path, hops: &mut usize) -> Result<(), Fault> {
        let mut components = path.components();
        while let Some(component) = components.next() {
            if at.kind != Kind::Folder {
                return Err(Fault::Absent);
            }
            match component {
                Component::RootDir => at.real = PathBuf::from("/"),
                Component::ParentDir => drop(at.real.pop()),
                Component::CurDir | Component::Prefix(_) => {}
                Component::Normal(name) => match self.lookup(&at.real, name)? {
                    Entry::Missing => return Err(Fault::Absent),
                    Entry::Failed(errno) => return Err(Fault::Io(errno)),
                    Entry::Is(kind) => {
                        at.real.push(name);
                        at.kind = kind;
                    }
                    Entry::Link(_) if *hops == limits::SYMLINK_HOPS => return Err(Fault::Loop),
                    Entry::Link(target) => {
                        *hops += 1;
                        // A broken link on the way only means that the path is not there.
                        let is_last = components.clone().next().is_none();
                        self.follow(at, &target, hops).map_err(|fault| match fault {
                            Fault::Absent if is_last => Fault::Dangling,
                            Fault::Dangling | Fault::Loop if !is_last => Fault::Absent,
                            other => other,
                        })?;
                    }
                },
            }
        }
        Ok(())
    }

    fn lookup(&self, folder: &Path, name: &OsStr) -> Result<Entry, Fault> {
        self.in_folder(folder, |seen| {
            if let Some(entry) = seen.entries.get(name) {
                return Ok(entry.clone());
            }
            self.probes_left.set(self.probes_left.get().checked_sub(1).ok_or(Fault::OverLimit)?);
            let entry = match &seen.recalled {
                Some(names) if names.lacked(name) => Entry::Missing,
                _ => self.probe(folder, name),
            };
            seen.entries.insert(name.to_owned(), entry.clone());
            Ok(entry)
        })
    }

    fn probe(&self, folder: &Path, name: &OsStr) -> Entry {
        let mut path = with_room(folder, name.len());
        path.push(name);
        let (entry, stamp) = self.system.probe(&path);
        self.stamps.borrow_mut().extend(stamp.map(|stamp| (path.into(), stamp)));
        entry
    }

    fn in_folder<T>(
        &self,
        real: &Path,
        work: impl FnOnce(&mut SeenFolder) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let mut folders = self.folders.borrow_mut();
        let seen = match folders.get_mut(real.as_os_str()) {
            Some(seen) => seen,
            None => {
                let stamp =
                    self.stamps.borrow().get(real.as_os_str()).copied().or_else(|| self.system.stamp(real));
                let recalled = stamp.and_then(|stamp| self.recall.names(real, stamp));
                folders.entry(real.into()).or_insert(SeenFolder { stamp, recalled, ..SeenFolder::default() })
            }
        };
        work(seen).inspect_err(|fault| self.note(*fault))
    }

    fn note(&self, fault: Fault) {
        if fault == Fault::OverLimit {
            self.exhausted.set(true);
        }
    }
}

/// Parts a path after its last slash.
fn split_last(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(path.iter().rposition(|byte| *byte == b'/').map_or(0, |slash| slash + 1))
}

/// A copy of `folder` that takes a name of `length` bytes without growing.
fn with_room(folder: &Path, length: usize) -> PathBuf {
    let mut path = OsString::with_capacity(folder.as_os_str().len() + 1 + length);
    path.push(folder);
    path.into()
}
