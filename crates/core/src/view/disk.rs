//! The system calls behind the view and its record.
#![allow(clippy::disallowed_methods, reason = "this is the one place that reads the disk")]

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use instructd_proto::limits;
use rustix::fs::{FileType, OFlags, SeekFrom, Stat, lstat, seek};
use rustix::io::Errno;

use super::{Fault, Kind};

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
    fn of(stat: &Stat) -> Self {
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Missing,
    Is(Kind),
    Link(Box<Path>),
    Failed(Errno),
}

fn errno(error: &io::Error) -> Errno {
    Errno::from_io_error(error).unwrap_or(Errno::INVAL)
}

fn kind(of: fs::FileType) -> Kind {
    match of {
        _ if of.is_file() => Kind::File,
        _ if of.is_dir() => Kind::Folder,
        _ if of.is_symlink() => Kind::Link,
        _ => Kind::Special,
    }
}

pub fn stamp(path: &Path) -> Option<Stamp> {
    lstat(path).ok().map(|stat| Stamp::of(&stat))
}

pub fn probe(path: &Path) -> (Entry, Option<Stamp>) {
    let found = lstat(path).and_then(|stat| {
        let entry = match FileType::from_raw_mode(stat.st_mode) {
            FileType::RegularFile => Entry::Is(Kind::File),
            FileType::Directory => Entry::Is(Kind::Folder),
            FileType::Symlink => Entry::Link(fs::read_link(path).map_err(|error| errno(&error))?.into()),
            _ => Entry::Is(Kind::Special),
        };
        Ok((entry, Some(Stamp::of(&stat))))
    });
    found.unwrap_or_else(|errno| match errno {
        Errno::NOENT | Errno::NOTDIR | Errno::NAMETOOLONG | Errno::INVAL => (Entry::Missing, None),
        other => (Entry::Failed(other), None),
    })
}

/// Reads a regular file of at most `room` bytes. A pipe that has taken its place is not waited for.
pub fn read(path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
    let failed = |error: io::Error| Fault::Io(errno(&error));
    let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::NOCTTY).bits().cast_signed();
    let file = fs::OpenOptions::new().read(true).custom_flags(flags).open(path).map_err(failed)?;
    let meta = file.metadata().map_err(failed)?;
    if !meta.is_file() {
        return Err(Fault::NotAFile(kind(meta.file_type())));
    }
    let fits = |size: u64| match size {
        _ if size > limits::FILE_BYTES as u64 => Err(Fault::TooLarge),
        _ if size > room as u64 => Err(Fault::OverLimit),
        _ => Ok(size as usize),
    };
    let mut bytes = Vec::with_capacity(fits(meta.len())? + 1);
    (&file).take(limits::FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(failed)?;
    fits(bytes.len() as u64)?;
    if bytes.is_empty() {
        await_truncation(&file);
    }
    Ok(bytes)
}

/// A save empties a file before the kernel changes its times and sends the event, so it would pass
/// for one that was empty all along. Seeking data waits for the lock that is held until then.
fn await_truncation(file: &fs::File) {
    let _ = seek(file, SeekFrom::Data(0));
}

/// A folder's entries, sorted by name.
pub fn list(path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
    let failed = |error: io::Error| Fault::Io(errno(&error));
    let mut entries = Vec::new();
    for entry in fs::read_dir(path).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        if entries.len() == limits::LISTING_ENTRIES {
            return Err(Fault::OverLimit);
        }
        entries.push((entry.file_name(), entry.file_type().map_or(Kind::Special, kind)));
    }
    entries.sort_unstable();
    Ok(entries)
}

/// Whether every change to this file system passes through our kernel, which then reports it.
#[cfg(target_os = "linux")]
pub fn is_local(path: &Path) -> bool {
    const ELSEWHERE: [u32; 16] = [
        0x0000_6969, // NFS
        0x0000_517b, // SMB
        0xfe53_4d42, // SMB2
        0xff53_4d42, // CIFS
        0x6573_5546, // FUSE and virtiofs
        0x0102_1997, // 9P
        0x00c3_6400, // Ceph
        0x5346_414f, // AFS
        0x6b41_4653, // kAFS
        0x0bd0_0bd0, // Lustre
        0x4750_4653, // GPFS
        0x0116_1970, // GFS2
        0x7461_636f, // OCFS2
        0x786f_4256, // VirtualBox shares
        0x0000_9fa0, // proc
        0x6265_6572, // sysfs
    ];
    rustix::fs::statfs(path).is_ok_and(|info| !ELSEWHERE.contains(&(info.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub fn is_local(path: &Path) -> bool {
    const MNT_LOCAL: u64 = 0x1000;
    rustix::fs::statfs(path).is_ok_and(|info| u64::from(info.f_flags) & MNT_LOCAL != 0)
}
