//! All that a whole examination looked at. Unlike a view's record, it spans threads and the scan.

use std::ffi::OsString;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use instructd_vfs::{Entry, Fault, FileSystem, Kind, Obstacle, Stamp};

use instructd_context::inventory;

pub struct Trace {
    files: Arc<dyn FileSystem>,
    /// The folders above it are such as `/tmp`, whose other names change all day.
    root: PathBuf,
    probes: Mutex<HashMap<OsString, Entry>>,
    reads: Mutex<HashMap<OsString, Seen>>,
    listings: Mutex<HashMap<OsString, Seen>>,
}

#[derive(Clone, Copy)]
struct Seen {
    /// None while a write could still leave it as it is.
    stamp: Option<Stamp>,
    hash: Option<u64>,
    /// The most that was to be read of a file.
    room: usize,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("nothing panics with the lock")
}

impl Trace {
    pub fn of(files: Arc<dyn FileSystem>, root: &Path) -> Self {
        let (probes, reads, listings) = Default::default();
        Self { files, root: root.to_owned(), probes, reads, listings }
    }

    pub fn has_read(&self, real: &Path) -> bool {
        locked(&self.reads).contains_key(real.as_os_str())
    }

    /// Whether each look would give the same result now. That is one `stat` for each folder and file.
    pub fn holds(&self) -> bool {
        let all_hold = |known: &Mutex<HashMap<OsString, Seen>>, look: &dyn Fn(&Path, usize) -> Seen| {
            // A copy, so that a slow disk keeps nobody else waiting.
            let copy = locked(known).clone();
            copy.into_iter().all(|(path, then)| {
                if then.stamp.is_some() && then.stamp == self.files.stamp(path.as_ref()) {
                    return true;
                }
                let now = look(path.as_ref(), then.room);
                now.hash == then.hash && locked(known).insert(path, now).is_some()
            })
        };
        all_hold(&self.reads, &|path, room| self.look_at_file(path, room).1)
            && all_hold(&self.listings, &|path, _| self.look_at_folder(path).1)
            && self.probes_hold()
    }

    fn probes_hold(&self) -> bool {
        let (listings, mut probes) = (locked(&self.listings), locked(&self.probes));
        let is_listed = |folder: &Path| !self.is_above(folder) && listings.contains_key(folder.as_os_str());
        // A listing tells all but where a link leads.
        probes.retain(|path, entry| {
            matches!(entry, Entry::Link(_)) || !Path::new(path).parent().is_some_and(is_listed)
        });
        probes.iter().all(|(path, entry)| self.files.probe(path.as_ref()).0 == *entry)
    }

    fn is_above(&self, folder: &Path) -> bool {
        folder != self.root && self.root.starts_with(folder)
    }

    fn settled_stamp(&self, path: &Path) -> Option<Stamp> {
        let now = SystemTime::now();
        self.files.stamp(path).filter(|stamp| !stamp.is_racy(now))
    }

    fn look_at_file(&self, path: &Path, room: usize) -> (Result<Vec<u8>, Fault>, Seen) {
        let (stamp, bytes) = (self.settled_stamp(path), self.files.read(path, room));
        let hash = bytes.as_ref().ok().map(|bytes| FixedState::default().hash_one(bytes));
        (bytes, Seen { stamp, hash, room })
    }

    fn look_at_folder(&self, path: &Path) -> (Result<Vec<(OsString, Kind)>, Fault>, Seen) {
        let (stamp, entries, is_above) =
            (self.settled_stamp(path), self.files.list(path), self.is_above(path));
        let hash = entries.as_ref().ok().map(|entries| {
            let telling = entries.iter().filter(|(name, _)| !is_above || inventory::is_mark(name));
            FixedState::default().hash_one(Vec::from_iter(telling))
        });
        (entries, Seen { stamp, hash, room: 0 })
    }
}

/// The first look counts, so a change in mid-examination shows too.
impl FileSystem for Trace {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        let found = self.files.probe(path);
        locked(&self.probes).entry(path.into()).or_insert_with(|| found.0.clone());
        found
    }

    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        let (bytes, seen) = self.look_at_file(path, room);
        locked(&self.reads).entry(path.into()).or_insert(seen);
        bytes
    }

    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
        let (entries, seen) = self.look_at_folder(path);
        locked(&self.listings).entry(path.into()).or_insert(seen);
        entries
    }

    fn is_local(&self, path: &Path) -> bool {
        self.files.is_local(path)
    }

    fn obstacle(&self, path: &Path, renamed_from: Option<&Path>) -> Option<Obstacle> {
        self.files.obstacle(path, renamed_from)
    }
}
