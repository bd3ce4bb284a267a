//! What a view needs of a file system.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use instructd_proto::limits;
use rustix::fs::Stat;
use rustix::io::Errno;

use crate::obstacle::Obstacle;

/// Every path is absolute and real. The view follows symlinks itself, so none of these calls does.
pub trait FileSystem: Send + Sync {
    /// What `path` is, and its stamp if it exists.
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>);

    /// The bytes of a regular file, or `TooLarge` if they are more than `room`.
    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault>;

    /// A folder's entries, sorted by name.
    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault>;

    /// The same, for a view, which may share it with others.
    fn listing(&self, path: &Path) -> Result<Listing, Fault> {
        self.list(path).map(Listing::from)
    }

    /// Whether every change to `path` shows in its stamp at once, and a probe cannot hang.
    fn is_local(&self, path: &Path) -> bool;

    /// What would keep a file from being written at `path`, or from being renamed to it.
    fn obstacle(&self, _path: &Path, _renamed_from: Option<&Path>) -> Option<Obstacle> {
        None
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        self.probe(path).1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    File,
    Folder,
    /// Only in a listing: everything else follows links.
    Link,
    /// A pipe, a socket or a device.
    Special,
}

/// Why a path gave nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it does not exist")]
    Absent,
    #[error("it is a symlink that leads nowhere")]
    Dangling,
    #[error("it is a symlink that loops")]
    Loop,
    #[error("it is {}, not a file", if *.0 == Kind::Folder { "a folder" } else { "a pipe, socket or device" })]
    NotAFile(Kind),
    #[error("it is not a folder")]
    NotAFolder,
    #[error("it is larger than the limit of {} MiB", limits::FILE_BYTES >> 20)]
    TooLarge,
    #[error("it passes the limit on what is read for one answer")]
    OverLimit,
    #[error("{0}")]
    Io(Errno),
}

/// A folder's entries, sorted by the bytes of their names.
pub type Listing = Arc<[(OsString, Kind)]>;

const NANOS: i64 = 1_000_000_000;

/// What shows that a file or folder is unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    mode: u32,
    mtime: i64,
    ctime: i64,
}

impl Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ from system to system")]
    pub(crate) fn of(stat: &Stat) -> Self {
        let nanos = |seconds: i64, nanos: i64| seconds.wrapping_mul(NANOS).wrapping_add(nanos);
        Self {
            device: stat.st_dev as u64,
            inode: stat.st_ino as u64,
            size: stat.st_size as u64,
            mode: stat.st_mode as u32,
            mtime: nanos(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            ctime: nanos(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
        }
    }

    /// For a file that never changes, on a device of its own.
    pub(crate) fn in_memory(inode: u64, size: usize) -> Self {
        Self { device: u64::MAX, inode, size: size as u64, mode: 0, mtime: 0, ctime: 0 }
    }

    pub fn changed_at(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_nanos(self.ctime.try_into().unwrap_or(0))
    }

    /// Whether a write after `seen` could leave this stamp as it is: file system clocks tick coarsely.
    pub fn is_racy(&self, seen: SystemTime) -> bool {
        let whole_seconds = self.ctime % NANOS == 0;
        self.changed_at() + Duration::from_millis(if whole_seconds { 2_100 } else { 30 }) >= seen
    }
}

/// What one name in a folder is, without following it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    Missing,
    Is(Kind),
    Link(Box<Path>),
    Failed(Errno),
}

/// The size of a file, if it is within `room`.
pub(crate) fn fitting(size: u64, room: usize) -> Result<usize, Fault> {
    if size > room as u64 { Err(Fault::TooLarge) } else { Ok(size as usize) }
}
