//! A file system as it was at the first look, for many views to share.

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock, RwLock};

use foldhash::HashMap;
use instructd_proto::limits;

use crate::file_system::{Entry, Fault, FileSystem, Kind, Listing, Stamp, fitting};
use crate::obstacle::Obstacle;

pub struct Frozen {
    base: Arc<dyn FileSystem>,
    probes: ByPath<(Entry, Option<Stamp>)>,
    contents: ByPath<Arc<OnceLock<Bytes>>>,
    listings: ByPath<Result<Listing, Fault>>,
}

type Bytes = Result<Vec<u8>, Fault>;

/// Values that many threads read, each of which is kept from the first time that it is found.
pub struct ByPath<T>(RwLock<HashMap<OsString, T>>);

impl<T> Default for ByPath<T> {
    fn default() -> Self {
        Self(RwLock::default())
    }
}

impl<T: Clone> ByPath<T> {
    pub fn get(&self, path: &Path, find: impl FnOnce() -> T) -> T {
        if let Some(known) = self.0.read().expect("no reader panics").get(path.as_os_str()) {
            return known.clone();
        }
        let found = find();
        self.0.write().expect("no writer panics").entry(path.into()).or_insert(found).clone()
    }
}

impl Frozen {
    pub fn of(base: Arc<dyn FileSystem>) -> Self {
        Self { base, probes: ByPath::default(), contents: ByPath::default(), listings: ByPath::default() }
    }
}

impl FileSystem for Frozen {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        self.probes.get(path, || self.base.probe(path))
    }

    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        match self.contents.get(path, Arc::default).get_or_init(|| self.base.read(path, limits::FILE_BYTES)) {
            Ok(bytes) => fitting(bytes.len() as u64, room).map(|_| bytes.clone()),
            Err(Fault::TooLarge) if room > limits::FILE_BYTES => self.base.read(path, room),
            Err(fault) => Err(*fault),
        }
    }

    /// This is not kept, since a walk lists each folder of a repository once.
    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
        self.base.list(path)
    }

    fn listing(&self, path: &Path) -> Result<Listing, Fault> {
        self.listings.get(path, || self.base.listing(path))
    }

    fn is_local(&self, path: &Path) -> bool {
        self.base.is_local(path)
    }

    fn obstacle(&self, path: &Path, renamed_from: Option<&Path>) -> Option<Obstacle> {
        self.base.obstacle(path, renamed_from)
    }
}
