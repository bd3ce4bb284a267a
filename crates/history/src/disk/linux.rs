//! The calls that are particular to Linux.

use std::io;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::{AtFlags, FallocateFlags, FileType, StatxFlags, StatxTimestamp};

use super::{Inode, Stat, nanos};

impl Stat {
    pub fn at(folder: impl AsFd, name: &[u8]) -> io::Result<Self> {
        let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::EMPTY_PATH;
        let stat = rustix::fs::statx(folder, name, flags, StatxFlags::BASIC_STATS | StatxFlags::BTIME)?;
        let time = |time: StatxTimestamp| nanos(time.tv_sec, time.tv_nsec.into());
        let origin = match stat.stx_mask & StatxFlags::BTIME.bits() {
            0 => rustix::fs::makedev(stat.stx_dev_major, stat.stx_dev_minor).cast_signed(),
            _ => time(stat.stx_btime),
        };
        Ok(Self {
            inode: Inode { number: stat.stx_ino, origin },
            mode: stat.stx_mode.into(),
            uid: stat.stx_uid,
            gid: stat.stx_gid,
            names: stat.stx_nlink,
            size: stat.stx_size,
            modified: time(stat.stx_mtime),
            changed: time(stat.stx_ctime),
        })
    }

    pub fn of(file: impl AsFd) -> io::Result<Self> {
        Self::at(file, b"")
    }
}

/// The names in a folder, in no order, up to `limit` of them. Some file systems give no types.
pub fn names_in(folder: &OwnedFd, limit: usize) -> io::Result<Vec<(Vec<u8>, FileType)>> {
    let mut buffer = Vec::with_capacity(32 * 1024);
    rustix::fs::seek(folder, rustix::fs::SeekFrom::Start(0))?;
    let mut entries = rustix::fs::RawDir::new(folder, buffer.spare_capacity_mut());
    let mut names = Vec::new();
    while names.len() < limit
        && let Some(entry) = entries.next()
    {
        let entry = entry?;
        let name = entry.file_name().to_bytes();
        if name != b"." && name != b".." {
            names.push((name.to_vec(), entry.file_type()));
        }
    }
    Ok(names)
}

/// Sets aside the space for a file that is about to become `length` bytes long.
pub fn reserve(file: impl AsFd, length: u64) -> io::Result<()> {
    Ok(rustix::fs::fallocate(file, FallocateFlags::KEEP_SIZE, 0, length)?)
}
