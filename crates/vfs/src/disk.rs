//! The system calls behind the real file system.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use instructd_proto::limits;
use rustix::fs::{FileType, OFlags, SeekFrom, lstat, seek};
use rustix::io::Errno;

use crate::file_system::{Entry, Fault, FileSystem, Kind, Stamp, fitting};
use crate::obstacle::Obstacle;

pub struct Disk;

impl FileSystem for Disk {
    fn obstacle(&self, path: &Path, renamed_from: Option<&Path>) -> Option<Obstacle> {
        if renamed_from.is_some() {
            Obstacle::to_naming(path, renamed_from)
        } else {
            Obstacle::to_writing(path)
        }
    }

    fn stamp(&self, path: &Path) -> Option<Stamp> {
        lstat(path).ok().map(|stat| Stamp::of(&stat))
    }

    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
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

    /// A pipe that has taken the file's place is not waited for.
    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        let failed = |error: io::Error| Fault::Io(errno(&error));
        let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::NOCTTY).bits().cast_signed();
        let file = fs::OpenOptions::new().read(true).custom_flags(flags).open(path).map_err(failed)?;
        let meta = file.metadata().map_err(failed)?;
        if !meta.is_file() {
            return Err(Fault::NotAFile(kind(meta.file_type())));
        }
        let mut bytes = Vec::with_capacity(fitting(meta.len(), room)? + 1);
        (&file).take((room as u64).saturating_add(1)).read_to_end(&mut bytes).map_err(failed)?;
        fitting(bytes.len() as u64, room)?;
        if bytes.is_empty() {
            await_truncation(&file);
        }
        Ok(bytes)
    }

    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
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
    fn is_local(&self, path: &Path) -> bool {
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
    fn is_local(&self, path: &Path) -> bool {
        const MNT_LOCAL: u64 = 0x1000;
        rustix::fs::statfs(path).is_ok_and(|info| u64::from(info.f_flags) & MNT_LOCAL != 0)
    }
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

/// A save empties a file before the kernel changes its times and sends the event, so it would pass
/// for one that was empty all along. Seeking data waits for the lock that is held until then.
fn await_truncation(file: &fs::File) {
    let _ = seek(file, SeekFrom::Data(0));
}
