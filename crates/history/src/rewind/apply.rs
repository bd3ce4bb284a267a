//! Carries out the steps of a rewind: the only code that writes into a worktree.
//!
//! Each step opens its folder afresh, name by name and never through a symlink. Just before it destroys
//! anything, it reads that again and checks that the undo checkpoint holds those very bytes.

use std::fs;
use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;

use gix::bstr::BStr;
use gix::objs::Kind;
use rustix::fs::{AtFlags, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use super::plan::{Action, Step};
use crate::History;
use crate::disk::{self, Stat};
use crate::listing::{File, Id, LinkedText, Node};
use crate::store::Objects;

/// Why a step was not taken.
pub enum Fault {
    /// The path, or a folder above it, is no longer as the undo checkpoint has it.
    Changed,
    Io(io::Error),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        const CHANGED: [Errno; 6] =
            [Errno::NOENT, Errno::NOTDIR, Errno::ISDIR, Errno::LOOP, Errno::EXIST, Errno::NOTEMPTY];
        match Errno::from_io_error(&error) {
            Some(errno) if CHANGED.contains(&errno) => Self::Changed,
            _ => Self::Io(error),
        }
    }
}

impl From<Errno> for Fault {
    fn from(errno: Errno) -> Self {
        io::Error::from(errno).into()
    }
}

type Outcome<T = ()> = Result<T, Fault>;

pub struct Writer<'a> {
    pub history: &'a History<'a>,
    pub root: &'a OwnedFd,
    pub objects: &'a Objects,
    /// The name under which a file is made before it is renamed into place.
    pub temporary: String,
}

/// A name in an open folder.
struct Spot<'a> {
    folder: OwnedFd,
    name: &'a [u8],
}

impl Writer<'_> {
    pub fn apply(&self, step: &Step) -> Outcome {
        let path = step.path.as_ref();
        match step.action {
            Action::WriteBehindLink { text, over } => self.write_behind_link(path, text, over),
            Action::Remove { over } => {
                let spot = self.spot(path)?;
                self.check_held(Some(over))?;
                with_write_access(&spot.folder, || {
                    spot.expect(over)?;
                    Ok(rustix::fs::unlinkat(&spot.folder, spot.name, AtFlags::empty())?)
                })
            }
            Action::RemoveFolder => {
                let Spot { folder, name } = self.spot(path)?;
                with_write_access(&folder, || Ok(rustix::fs::unlinkat(&folder, name, AtFlags::REMOVEDIR)?))
            }
            Action::MakeFolder { permissions } => {
                let Spot { folder, name } = self.spot(path)?;
                let mode = disk::mode(permissions | 0o700);
                with_write_access(&folder, || Ok(rustix::fs::mkdirat(&folder, name, mode)?))
            }
            Action::Write { file, over } => self.write(&self.spot(path)?, file, over),
            Action::Symlink { target, over } => {
                let spot = self.spot(path)?;
                self.replace(&spot, over, || {
                    Ok(rustix::fs::symlinkat(target, &spot.folder, &self.temporary)?)
                })
            }
            Action::HardLink { to, current, file, over } => {
                let spot = self.spot(path)?;
                // Where the link cannot be made, a copy still brings the bytes back.
                self.hard_link(&spot, to, current, over).or_else(|_| self.write(&spot, file, over))
            }
            Action::WriteInPlace { file, over } => self.write_in_place(&self.spot(path)?, file, over),
            Action::SetFolderPermissions { permissions } => {
                let Spot { folder, name } = self.spot(path)?;
                Ok(rustix::fs::fchmod(disk::open_folder(folder, name)?, disk::mode(permissions))?)
            }
        }
    }

    fn spot<'p>(&self, path: &'p BStr) -> Outcome<Spot<'p>> {
        let (folder, name) = disk::open_parent(self.root, path)?;
        Ok(Spot { folder, name })
    }

    /// Has `make` create the temporary name, then renames that over `spot`.
    fn replace(&self, spot: &Spot, over: Option<&Node>, make: impl FnOnce() -> Outcome) -> Outcome {
        self.check_held(over)?;
        let (folder, temporary) = (&spot.folder, &self.temporary);
        let rename = || Ok(rustix::fs::renameat(folder, temporary, folder, spot.name)?);
        with_write_access(folder, || {
            let outcome = make().and_then(|()| match over {
                Some(over) => spot.expect(over).and_then(|()| rename()),
                None => match rustix::fs::renameat_with(
                    folder,
                    temporary,
                    folder,
                    spot.name,
                    RenameFlags::NOREPLACE,
                ) {
                    // Some network file systems do not know the flag.
                    Err(Errno::INVAL | Errno::NOTSUP) if Stat::at(folder, spot.name).is_err() => rename(),
                    result => Ok(result?),
                },
            });
            // Also after success: a rename between two names of one file does nothing.
            _ = rustix::fs::unlinkat(folder, temporary, AtFlags::empty());
            outcome
        })
    }

    fn write(&self, spot: &Spot, file: &File, over: Option<&Node>) -> Outcome {
        let bytes = self.objects.blob(file.id)?;
        self.replace(spot, over, || {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let private = Mode::RUSR | Mode::WUSR;
            let mut new = fs::File::from(rustix::fs::openat(&spot.folder, &self.temporary, flags, private)?);
            new.write_all(&bytes)?;
            // Only root can give a file away. For anyone else it is theirs, and must not run as them.
            let owned = std::os::unix::fs::fchown(&new, Some(file.stat.uid), Some(file.stat.gid)).is_ok();
            let permissions = file.stat.permissions() & if owned { 0o7777 } else { 0o1777 };
            Ok(rustix::fs::fchmod(&new, disk::mode(permissions))?)
        })
    }

    fn hard_link(&self, spot: &Spot, to: &BStr, current: &File, over: Option<&Node>) -> Outcome {
        let source = self.spot(to)?;
        source.expect(&Node::File(*current))?;
        self.replace(spot, over, || {
            Ok(rustix::fs::linkat(
                &source.folder,
                source.name,
                &spot.folder,
                &self.temporary,
                AtFlags::empty(),
            )?)
        })
    }

    fn write_in_place(&self, spot: &Spot, file: &File, over: &File) -> Outcome {
        let present = spot.read()?;
        if present.same_as(file) {
            // It was written through another of its names.
            return Ok(());
        }
        if !present.same_as(over) {
            return Err(Fault::Changed);
        }
        if present.stat.inode != file.stat.inode || (present.stat.names == 1 && present.id != file.id) {
            return self.write(spot, file, Some(&Node::File(*over)));
        }

        let open = |access: OFlags| -> Outcome<fs::File> {
            let flags = access | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
            let opened = rustix::fs::openat(&spot.folder, spot.name, flags, Mode::empty())?;
            if Stat::of(&opened)?.inode == present.stat.inode {
                Ok(opened.into())
            } else {
                Err(Fault::Changed)
            }
        };
        let handle = open(OFlags::RDONLY)?;
        if present.id != file.id {
            let (old, new) = (self.objects.blob(over.id)?, self.objects.blob(file.id)?);
            let target = with_write_access(&handle, || open(OFlags::WRONLY))?;
            spot.expect(&Node::File(*over))?;
            if let Err(error) = overwrite(&target, &new) {
                _ = overwrite(&target, &old);
                return Err(Fault::Io(error));
            }
        }
        if Stat::of(&handle)?.mode != file.stat.mode {
            rustix::fs::fchmod(&handle, disk::mode(file.stat.permissions()))?;
        }
        Ok(())
    }

    fn write_behind_link(&self, path: &BStr, text: &LinkedText, over: &File) -> Outcome {
        let real = disk::as_path(&text.real_path);
        let leads_to = self.history.real_root.join(disk::as_path(path)).canonicalize()?;
        match (real.parent(), real.file_name()) {
            (Some(folder), Some(name)) if leads_to == real => {
                let spot = Spot { folder: disk::open_real_folder(folder)?, name: name.as_encoded_bytes() };
                self.write_in_place(&spot, &text.file, over)
            }
            _ => Err(Fault::Changed),
        }
    }

    /// An undo checkpoint shares objects with older ones, and those may have rotted on disk.
    fn check_held(&self, over: Option<&Node>) -> Outcome {
        if let Some(Node::File(file)) = over {
            self.objects.blob(file.id)?;
        }
        Ok(())
    }
}

impl Spot<'_> {
    /// The file as it is now, if it held still while it was read.
    fn read(&self) -> Outcome<File> {
        let (bytes, stat) = disk::read_file(&self.folder, self.name).map_err(|error| match error.kind() {
            io::ErrorKind::FileTooLarge | io::ErrorKind::InvalidInput => Fault::Changed,
            _ => error.into(),
        })?;
        let id = Id::of(Kind::Blob, &bytes)?;
        if Stat::at(&self.folder, self.name)? == stat { Ok(File { id, stat }) } else { Err(Fault::Changed) }
    }

    fn expect(&self, node: &Node) -> Outcome {
        let same = match node {
            Node::File(file) => self.read()?.same_as(file),
            Node::Link(link) => disk::read_link(&self.folder, self.name).is_ok_and(|to| to == link.target),
            Node::Folder(_) | Node::LeftOut(_) => false,
        };
        if same { Ok(()) } else { Err(Fault::Changed) }
    }
}

/// Reserves the space first, so that a full disk shows before any byte has changed.
fn overwrite(file: &fs::File, bytes: &[u8]) -> io::Result<()> {
    let length = bytes.len() as u64;
    match disk::reserve(file, length) {
        Err(error) if disk::is_full(&error) => Err(error),
        _ => file.write_all_at(bytes, 0).and_then(|()| file.set_len(length)),
    }
}

/// Lets the owner write to a read-only file or folder while `work` runs.
fn with_write_access<T>(handle: impl AsFd, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let mode = disk::mode(Stat::of(&handle)?.permissions());
    let opened = !mode.contains(Mode::WUSR) && rustix::fs::fchmod(&handle, mode | Mode::WUSR).is_ok();
    let outcome = work();
    if opened {
        rustix::fs::fchmod(&handle, mode)?;
    }
    outcome
}
