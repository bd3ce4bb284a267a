//! Reading the file system by folder handle, never through a symlink.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use gix::bstr::{BStr, BString, ByteSlice};
use instructd_proto::limits::CHECKPOINT_FILE_BYTES;
use rustix::fs::{FileType, Mode, OFlags, RawMode};
use serde::{Deserialize, Serialize};

pub use self::system::{names_in, reserve};
use crate::tuning::{CLOCK_TICK, COARSE_CLOCK_TICK};

pub const NANOS_PER_SECOND: i64 = 1_000_000_000;

/// Names one file, under all its names. File systems reuse numbers at once, hence the second part.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Inode {
    pub number: u64,
    /// The birth time, or the device where that is not kept.
    origin: i64,
}

/// What `stat` says. Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stat {
    pub inode: Inode,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub names: u32,
    pub size: u64,
    pub modified: i64,
    pub changed: i64,
}

impl Stat {
    pub fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode as RawMode)
    }

    pub fn permissions(&self) -> u32 {
        self.mode & 0o7777
    }

    /// Whether nothing has touched the file between two looks at it.
    pub fn is_same_version(&self, other: &Self) -> bool {
        (self.changed, self.modified, self.size) == (other.changed, other.modified, other.size)
    }

    /// Whether the last change came after `moment`. A time in the future is another clock's, and proves nothing.
    pub fn changed_since(&self, moment: i64) -> bool {
        self.changed > moment && self.changed <= now()
    }

    /// Whether any write after `moment` is sure to give the file another change time.
    pub fn settled_before(&self, moment: i64) -> bool {
        let tick = if self.changed % NANOS_PER_SECOND == 0 { COARSE_CLOCK_TICK } else { CLOCK_TICK };
        self.changed < moment - tick.as_nanos() as i64
    }
}

/// Modes are stored in 32 bits, and macOS takes 16.
pub fn mode(permissions: u32) -> Mode {
    Mode::from_raw_mode(permissions as RawMode)
}

fn nanos(seconds: i64, fraction: i64) -> i64 {
    seconds.wrapping_mul(NANOS_PER_SECOND).wrapping_add(fraction)
}

/// Nanoseconds since 1970.
pub fn now() -> i64 {
    since_1970(SystemTime::now())
}

pub fn since_1970(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_nanos() as i64)
}

pub fn open_folder(parent: impl AsFd, name: &[u8]) -> io::Result<OwnedFd> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::openat(parent, name, flags, Mode::empty())?)
}

pub fn open_real_folder(path: &Path) -> io::Result<OwnedFd> {
    open_folder(rustix::fs::CWD, as_bytes(path))
}

/// Opens the folder that holds `path`, and gives the last name with it.
pub fn open_parent<'p>(root: &OwnedFd, path: &'p BStr) -> io::Result<(OwnedFd, &'p [u8])> {
    let mut folder = root.try_clone()?;
    let (parents, name) = path.rsplit_once_str("/").unwrap_or((b"", path));
    for parent in parents.split_str("/").filter(|parent| !parent.is_empty()) {
        folder = open_folder(&folder, parent)?;
    }
    Ok((folder, name))
}

pub fn stat_below(root: &OwnedFd, path: &BStr) -> io::Result<Stat> {
    let (folder, name) = open_parent(root, path)?;
    Stat::at(folder, name)
}

/// A regular file's bytes, and its `stat` from before they were read.
pub fn read_file(folder: impl AsFd, name: &[u8]) -> io::Result<(Vec<u8>, Stat)> {
    let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = std::fs::File::from(rustix::fs::openat(folder, name, flags, Mode::empty())?);
    let stat = Stat::of(&file)?;
    if stat.kind() != FileType::RegularFile {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file"));
    }
    if stat.size <= CHECKPOINT_FILE_BYTES {
        let mut bytes = Vec::with_capacity(stat.size as usize + 1);
        if file.take(CHECKPOINT_FILE_BYTES + 1).read_to_end(&mut bytes)? as u64 <= CHECKPOINT_FILE_BYTES {
            return Ok((bytes, stat));
        }
    }
    Err(io::ErrorKind::FileTooLarge.into())
}

pub fn read_link(folder: impl AsFd, name: &[u8]) -> io::Result<Vec<u8>> {
    Ok(rustix::fs::readlinkat(folder, name, Vec::new())?.into_bytes())
}

pub fn is_full(error: &io::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    matches!(error.kind(), StorageFull | QuotaExceeded | FileTooLarge)
}

pub fn is_in_git_folder(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == ".git")
}

pub fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub fn as_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// Joins relative paths, of which either may be empty.
pub fn join(folder: &[u8], name: &[u8]) -> BString {
    let slash: &[u8] = if folder.is_empty() || name.is_empty() { b"" } else { b"/" };
    [folder, slash, name].concat().into()
}

pub fn is_below(path: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.starts_with(b"/"))
}

pub fn paths_below<'a, T>(
    paths: &'a BTreeMap<BString, T>,
    folder: &BStr,
) -> impl Iterator<Item = &'a BStr> + use<'a, T> {
    let prefix = BString::from([folder, &b"/"[..]].concat());
    paths
        .range(prefix.clone()..)
        .map(|(path, _)| path.as_bstr())
        .take_while(move |path| path.starts_with(&prefix))
}

/// The folders above a relative path, nearest first, without the root.
pub fn ancestors(path: &BStr) -> impl Iterator<Item = &BStr> {
    path.rfind_iter("/").map(|slash| path[..slash].as_bstr())
}
