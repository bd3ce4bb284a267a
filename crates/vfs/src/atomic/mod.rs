//! Replaces a file in one step, keeping its mode, owner, ACL and extended attributes, and any symlink that
//! leads to it. Where something cannot be kept, the file is left alone.

mod attributes;
mod batch;
mod change;

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use instructd_proto::wire::{Error, ErrorKind, Result, limits};

pub use batch::{Batch, Content, JOURNAL, Swap};
pub use change::Change;

use crate::file_system::Fault;
use crate::obstacle::Obstacle;
use crate::view::{Follow, View};

/// How often an edit starts over because someone else wrote the file meanwhile.
const ATTEMPTS: usize = 20;
/// How the name of each file starts that waits to be renamed.
const STAGED: &str = ".instructd-";
/// The same, while it is written. No file of the user's has such a name.
const BEING_WRITTEN: &str = ".instructd-being-written-";

/// Passes the file's bytes (`None` if it is missing) to `edit`, and stores what that returns, if anything.
///
/// Our own writers take turns. If another program changes the file meanwhile, `edit` runs again on
/// what that wrote. Returns whether the file changed.
pub fn update(path: &Path, mut edit: impl FnMut(Option<&[u8]>) -> Result<Option<Vec<u8>>>) -> Result<bool> {
    let failed = |error: io::Error| Error::io(path, error);
    let target = behind_links(path).map_err(failed)?;
    let folder = target.parent().ok_or_else(|| Error::io(path, "it is not a file"))?;
    clear_leftovers(folder);
    // Once taken, the turn is kept: no number of our own writers can use up the attempts.
    let mut turn = None;
    for _ in 0..ATTEMPTS {
        let before = read(&target).map_err(failed)?;
        let Some(after) = edit(before.as_deref())?.filter(|after| Some(after) != before.as_ref()) else {
            return Ok(false);
        };
        check(path)?;
        fs::create_dir_all(folder).map_err(failed)?;
        if turn.is_none() {
            turn.insert(fs::File::open(folder).map_err(failed)?).lock().map_err(failed)?;
        }
        let staged = stage(&target, folder, &after).map_err(failed)?;
        if read(&target).map_err(failed)? == before {
            staged.persist(&target).map_err(|error| failed(error.error))?;
            return Ok(true);
        }
    }
    Err(Error::new(ErrorKind::Refused, format!("{} keeps changing, and was left as it is", path.display())))
}

/// Removes what a killed `update` has left. A living one has such a file only while it holds the folder's lock.
fn clear_leftovers(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut found =
        entries.filter(|it| it.file_name().to_string_lossy().starts_with(BEING_WRITTEN)).peekable();
    if found.peek().is_some()
        && let Ok(turn) = fs::File::open(folder)
        && turn.try_lock().is_ok()
    {
        found.for_each(|entry| _ = fs::remove_file(entry.path()));
    }
}

/// Refuses a file that `update` would refuse to write. Nothing is changed.
pub fn check(path: &Path) -> Result<()> {
    let target = behind_links(path).map_err(|error| Error::io(path, error))?;
    Obstacle::to_writing(&target).map_or(Ok(()), |obstacle| Err(obstacle.refusal(path)))
}

/// The error for a file that an edit must leave alone.
pub fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidFile, format!("{} was left as it is: {cause}", path.display()))
}

/// `None` if it is missing.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(meta) if !meta.is_file() => Err(io::Error::other("it is not a file")),
        Ok(meta) if meta.len() > limits::FILE_BYTES as u64 => Err(io::ErrorKind::FileTooLarge.into()),
        _ => fs::read(path).map(Some),
    }
}

fn stage(target: &Path, folder: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
    let old = fs::metadata(target).ok();
    let mode = fs::Permissions::from_mode(if old.is_some() { 0o600 } else { 0o666 });
    let mut staged = tempfile::Builder::new().prefix(BEING_WRITTEN).permissions(mode).tempfile_in(folder)?;
    if cfg!(target_os = "macos") && old.is_some() {
        attributes::copy_macos_acl(target, &staged)?;
    }
    staged.write_all(bytes)?;
    if let Some(old) = old {
        attributes::copy(target, &old, staged.as_file())?;
    }
    staged.as_file().sync_all()?;
    Ok(staged)
}

/// Unlike `canonicalize`, this also finds the target of a link that dangles.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let view = View::default();
    let target = view.destination(&std::path::absolute(path)?, Follow::Dangling);
    if view.link_target(&target).is_some() { Err(io::Error::other(Fault::Loop)) } else { Ok(target) }
}
