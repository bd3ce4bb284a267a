//! One file or symlink, with its bytes.

use std::io;
use std::os::fd::OwnedFd;

use gix::bstr::BStr;
use gix::objs::tree::EntryKind;
use rustix::fs::FileType;
use rustix::io::Errno;

use crate::disk::{self, Stat};

pub const LINK_MODE: u32 = EntryKind::Link as u32;

#[derive(PartialEq)]
pub struct Version {
    pub mode: u32,
    /// For a symlink, its target.
    pub bytes: Vec<u8>,
}

impl Version {
    /// What is at `path` now. `None` if that is a folder, or nothing.
    pub fn on_disk(root: &OwnedFd, path: &BStr) -> io::Result<Option<Self>> {
        let read = disk::open_parent(root, path).and_then(|(folder, name)| {
            Ok(match Stat::at(&folder, name)?.kind() {
                FileType::Directory => None,
                FileType::Symlink => Some(Self { mode: LINK_MODE, bytes: disk::read_link(folder, name)? }),
                FileType::RegularFile => {
                    let (bytes, stat) = disk::read_file(folder, name)?;
                    Some(Self { mode: stat.mode, bytes })
                }
                _ => return Err(io::Error::new(io::ErrorKind::InvalidInput, "not a regular file")),
            })
        });
        match read.as_ref().err().and_then(Errno::from_io_error) {
            Some(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => Ok(None),
            _ => read,
        }
    }
}
