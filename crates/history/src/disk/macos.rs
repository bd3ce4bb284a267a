//! What `linux.rs` does, with the calls that macOS has.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{AtFlags, Dir, FallocateFlags, FileType};

use super::{Inode, Stat, nanos};

impl Stat {
    pub fn at(folder: impl AsFd, name: &[u8]) -> io::Result<Self> {
        Ok(Self::from_raw(&rustix::fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    pub fn of(file: impl AsFd) -> io::Result<Self> {
        Ok(Self::from_raw(&rustix::fs::fstat(file)?))
    }

    fn from_raw(stat: &rustix::fs::Stat) -> Self {
        let origin = match stat.st_birthtime {
            ..=0 => stat.st_dev.into(),
            seconds => nanos(seconds, stat.st_birthtime_nsec),
        };
        Self {
            inode: Inode { number: stat.st_ino, origin },
            mode: stat.st_mode.into(),
            uid: stat.st_uid,
            gid: stat.st_gid,
            names: stat.st_nlink.into(),
            size: stat.st_size.cast_unsigned(),
            modified: nanos(stat.st_mtime, stat.st_mtime_nsec),
            changed: nanos(stat.st_ctime, stat.st_ctime_nsec),
        }
    }
}

pub fn names_in(folder: &OwnedFd, limit: usize) -> io::Result<Vec<(Vec<u8>, FileType)>> {
    Dir::read_from(folder)?
        .map(|entry| Ok(entry.map(|entry| (entry.file_name().to_bytes().to_vec(), entry.file_type()))?))
        .filter(|entry| !matches!(entry, Ok((name, _)) if name == b"." || name == b".."))
        .take(limit)
        .collect()
}

/// Here this also gives the file its new length, once the space is there.
pub fn reserve(file: impl AsFd, length: u64) -> io::Result<()> {
    Ok(rustix::fs::fallocate(file, FallocateFlags::empty(), 0, length)?)
}
