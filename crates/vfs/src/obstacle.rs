//! What keeps a file from being made or replaced without harm.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use instructd_proto::wire::{Error, ErrorKind};
use rustix::fs::{Access, access};
use rustix::io::Errno;

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("it is read-only")]
    ReadOnly,
    #[error("it has another hard link, which would keep the old text")]
    HardLink,
    #[error(
        "{} and {} differ only in letter case, so macOS and Windows could not hold both",
        .new.display(),
        .present.display()
    )]
    OtherCase { new: OsString, present: OsString },
}

impl Obstacle {
    /// To writing the file at `path`, which is no symlink and need not exist.
    pub fn to_writing(path: &Path) -> Option<Self> {
        let Ok(file) = fs::metadata(path) else { return Self::to_naming(path, None) };
        // Root may write to anything, so the mode is asked as well.
        if file.permissions().readonly() || access(path, Access::WRITE_OK) == Err(Errno::ACCESS) {
            return Some(Self::ReadOnly);
        }
        (file.is_file() && file.nlink() > 1).then_some(Self::HardLink)
    }

    /// To a new file at `path`, with the folders that it needs. The file `leaving` gives up its name for it.
    pub fn to_naming(path: &Path, leaving: Option<&Path>) -> Option<Self> {
        let first_new = path.ancestors().take_while(|step| fs::symlink_metadata(step).is_err()).last()?;
        let (folder, new) = first_new.parent().zip(first_new.file_name())?;
        let lower = |name: &OsStr| name.to_str().map(str::to_lowercase);
        let wanted = lower(new)?;
        let mut others = fs::read_dir(folder).ok()?.flatten().filter(|it| it.file_name() != new);
        let present = others
            .find(|it| lower(&it.file_name()).as_ref() == Some(&wanted) && Some(&*it.path()) != leaving)?;
        Some(Self::OtherCase { new: new.to_owned(), present: present.file_name() })
    }

    pub fn refusal(&self, path: &Path) -> Error {
        Error::new(ErrorKind::Refused, format!("{} was not written: {self}", path.display()))
    }
}
