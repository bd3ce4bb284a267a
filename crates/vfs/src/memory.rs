//! Files that exist only in memory.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::io::Errno;
use xxhash_rust::xxh3::xxh3_64;

use crate::file_system::{Entry, Fault, FileSystem, Kind, Stamp, fitting};

#[derive(Clone, Debug)]
enum Node {
    File(Arc<[u8]>),
    Folder,
    Link(PathBuf),
}

/// Each path that is put in must be absolute and real: it may not lead through a symlink.
/// The folders above it are made with it.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// Bytes compare far quicker than paths.
    nodes: BTreeMap<Arc<OsStr>, Node>,
}

impl Memory {
    pub fn write(&mut self, path: &Path, bytes: impl Into<Vec<u8>>) {
        self.put(path, Node::File(bytes.into().into()));
    }

    pub fn link(&mut self, path: &Path, target: impl Into<PathBuf>) {
        self.put(path, Node::Link(target.into()));
    }

    pub fn make_folder(&mut self, path: &Path) {
        self.put(path, Node::Folder);
    }

    /// Removes `path`, with all below it.
    pub fn remove(&mut self, path: &Path) {
        self.nodes.retain(|known, _| !Path::new(known).starts_with(path));
    }

    fn put(&mut self, path: &Path, node: Node) {
        for folder in path.ancestors().skip(1) {
            self.nodes.insert(folder.as_os_str().into(), Node::Folder);
        }
        self.nodes.insert(path.as_os_str().into(), node);
    }
}

impl Node {
    fn kind(&self) -> Kind {
        match self {
            Self::File(_) => Kind::File,
            Self::Folder => Kind::Folder,
            Self::Link(_) => Kind::Link,
        }
    }
}

impl FileSystem for Memory {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        let (entry, size) = match self.nodes.get(path.as_os_str()) {
            None => return (Entry::Missing, None),
            Some(Node::File(bytes)) => (Entry::Is(Kind::File), bytes.len()),
            Some(Node::Folder) => (Entry::Is(Kind::Folder), 0),
            Some(Node::Link(target)) => (Entry::Link(target.as_path().into()), 0),
        };
        (entry, Some(Stamp::in_memory(xxh3_64(path.as_os_str().as_encoded_bytes()), size)))
    }

    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        match self.nodes.get(path.as_os_str()) {
            Some(Node::File(bytes)) => fitting(bytes.len() as u64, room).map(|_| bytes.to_vec()),
            Some(other) => Err(Fault::NotAFile(other.kind())),
            None => Err(Fault::Io(Errno::NOENT)),
        }
    }

    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
        let start = path.join("").into_os_string();
        let after = self.nodes.range::<OsStr, _>((Bound::Excluded(&*start), Bound::Unbounded));
        let below =
            after.map_while(|(other, node)| Some((other.as_bytes().strip_prefix(start.as_bytes())?, node)));
        let children = below.filter(|(rest, _)| !rest.contains(&b'/'));
        Ok(children.map(|(name, node)| (OsStr::from_bytes(name).to_owned(), node.kind())).collect())
    }

    fn is_local(&self, _: &Path) -> bool {
        true
    }
}
