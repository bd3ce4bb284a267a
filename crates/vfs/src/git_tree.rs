//! The files of a commit, in the place of its worktree.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{io, iter};

use foldhash::HashMap;
use rustix::io::Errno;
use xxhash_rust::xxh3::xxh3_64;

use crate::disk::Disk;
use crate::file_system::{Entry, Fault, FileSystem, Kind, Stamp, fitting};

/// Gives the bytes of the file, or the target of the link, at a path from the top of the commit.
type Blobs = dyn Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync;

/// Nothing outside the root exists, as in a new clone on a bare machine. A blob is read when it is asked for.
pub struct GitTree {
    root: PathBuf,
    folders: HashMap<PathBuf, BTreeMap<OsString, Kind>>,
    /// What a commit does not hold, and is shown as the disk has it.
    borrowed: Vec<PathBuf>,
    blobs: Box<Blobs>,
    failure: OnceLock<(PathBuf, io::Error)>,
}

impl GitTree {
    /// `root` is a real path. `entries` are the commit's files and links, and `borrowed` are such as `.git`
    /// and the submodules. Both count from the root.
    pub fn new<'p>(
        root: &Path,
        entries: impl Iterator<Item = (&'p Path, Kind)>,
        borrowed: impl Iterator<Item = &'p Path>,
        blobs: impl Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Arc<Self> {
        let (folders, failure) = Default::default();
        let mut tree =
            Self { root: root.into(), folders, borrowed: Vec::new(), blobs: Box::new(blobs), failure };
        tree.add(root, Kind::Folder);
        // Git stores a tree with an entry named `..` or `.git`, but never checks it out.
        let is_plain = |step: Component<'_>| matches!(step, Component::Normal(name) if name != ".git");
        for (path, kind) in entries.filter(|(path, _)| path.components().all(is_plain)) {
            tree.add(&root.join(path), kind);
        }
        for path in borrowed.map(|path| root.join(path)) {
            if let (None, Entry::Is(kind)) = (tree.kind(&path), Disk.probe(&path).0) {
                tree.add(&path, kind);
                tree.borrowed.push(path);
            }
        }
        tree.into()
    }

    /// The first blob that was asked for and could not be had. What was made of the tree is then wrong.
    pub fn failure(&self) -> Option<&(PathBuf, io::Error)> {
        self.failure.get()
    }

    fn add(&mut self, path: &Path, kind: Kind) {
        for (step, kind) in path.ancestors().zip(iter::once(kind).chain(iter::repeat(Kind::Folder))) {
            let Some((folder, name)) = step.parent().zip(step.file_name()) else { return };
            if self.folders.entry(folder.into()).or_default().insert(name.into(), kind).is_some() {
                return;
            }
        }
    }

    fn kind(&self, path: &Path) -> Option<Kind> {
        let Some(folder) = path.parent() else { return Some(Kind::Folder) };
        self.folders.get(folder)?.get(path.file_name()?).copied()
    }

    fn is_borrowed(&self, path: &Path) -> bool {
        self.borrowed.iter().any(|top| path.starts_with(top))
    }

    fn blob(&self, path: &Path) -> Result<Vec<u8>, Fault> {
        (self.blobs)(path.strip_prefix(&self.root).map_err(|_| Fault::Absent)?).map_err(|error| {
            if error.kind() == io::ErrorKind::FileTooLarge {
                return Fault::TooLarge;
            }
            self.failure.get_or_init(|| (path.into(), error));
            Fault::Io(Errno::IO)
        })
    }
}

impl FileSystem for GitTree {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        let entry = match self.kind(path) {
            _ if self.is_borrowed(path) => return Disk.probe(path),
            None => return (Entry::Missing, None),
            Some(Kind::Link) => match self.blob(path) {
                Ok(target) => Entry::Link(Path::new(OsStr::from_bytes(&target)).into()),
                Err(_) => Entry::Failed(Errno::IO),
            },
            Some(kind) => Entry::Is(kind),
        };
        // The size is not known until the blob is read.
        (entry, Some(Stamp::in_memory(xxh3_64(path.as_os_str().as_bytes()), 0)))
    }

    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        match self.kind(path) {
            _ if self.is_borrowed(path) => Disk.read(path, room),
            Some(Kind::File) => self.blob(path).and_then(|it| fitting(it.len() as u64, room).map(|_| it)),
            Some(other) => Err(Fault::NotAFile(other)),
            None => Err(Fault::Io(Errno::NOENT)),
        }
    }

    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
        if self.is_borrowed(path) {
            return Disk.list(path);
        }
        Ok(self.folders.get(path).into_iter().flatten().map(|(name, kind)| (name.clone(), *kind)).collect())
    }

    fn is_local(&self, _: &Path) -> bool {
        true
    }
}
