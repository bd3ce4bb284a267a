//! The files that git tracks.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use gix_index::decode::Options;
use gix_index::entry::{Flags, Mode};
use gix_index::hash::Kind as HashKind;
use gix_index::{Entry, State};
use instructd_proto::limits;
use instructd_vfs::{Fault, Kind};

use super::{Unreadable, git_dir};
use crate::lookup::Lookup;

pub struct Index {
    top: PathBuf,
    state: State,
}

/// One entry of the index.
pub struct Staged<'a> {
    /// From the top of the repository.
    pub path: &'a Path,
    entry: &'a Entry,
}

impl Index {
    /// That of the checkout at the real path `top`. It is empty if nothing was ever added.
    pub fn of(lookup: Lookup<'_>, top: &Path) -> Result<Self, Unreadable> {
        let file = &git_dir(lookup, top).join("index");
        if lookup.find(file).is_err_and(|fault| fault == Fault::Absent) {
            return Ok(Self { top: top.to_owned(), state: State::new(HashKind::Sha1) });
        }
        let mut state = decode(lookup, file)?;
        if let Some(link) = state.link().filter(|link| !link.shared_index_checksum.is_null()) {
            let shared = file.with_file_name(format!("sharedindex.{}", link.shared_index_checksum));
            state = join(decode(lookup, &shared)?, &state).ok_or_else(|| damaged(file))?;
        }
        Ok(Self { top: top.to_owned(), state })
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Whether it has the file at this real path, or a file in this folder.
    pub fn has(&self, path: &Path) -> bool {
        let Ok(relative) = path.strip_prefix(&self.top) else { return false };
        let relative = relative.as_os_str().as_bytes().into();
        self.state.entry_index_by_path(relative).is_ok() || self.state.path_is_directory(relative)
    }

    pub fn entries(&self) -> impl Iterator<Item = Staged<'_>> {
        let path = |entry: &Entry| Path::new(OsStr::from_bytes(entry.path(&self.state)));
        self.state.entries().iter().map(move |entry| Staged { path: path(entry), entry })
    }
}

impl Staged<'_> {
    /// A folder is a submodule, or one whose files a sparse index does not list.
    pub fn kind(&self) -> Kind {
        match self.entry.mode {
            Mode::SYMLINK => Kind::Link,
            Mode::DIR | Mode::COMMIT => Kind::Folder,
            _ => Kind::File,
        }
    }

    /// Whether a sparse checkout would leave it out.
    pub fn is_skipped(&self) -> bool {
        self.entry.flags.contains(Flags::SKIP_WORKTREE) || self.entry.mode == Mode::DIR
    }
}

fn decode(lookup: Lookup<'_>, path: &Path) -> Result<State, Unreadable> {
    let file = lookup.0.read_large(path, limits::GIT_INDEX_BYTES).map_err(|fault| match fault {
        Fault::TooLarge => Unreadable::new(
            path,
            format!("it is larger than the limit of {} MiB", limits::GIT_INDEX_BYTES >> 20),
        ),
        fault => Unreadable::new(path, fault),
    })?;
    // An entry takes a little more room in memory than in the file.
    let alloc_limit_bytes = Some(limits::GIT_INDEX_BYTES.saturating_mul(2));
    let options = Options { thread_limit: Some(1), alloc_limit_bytes, ..Options::default() };
    let decode = |hash: HashKind| State::from_bytes(&file.bytes, UNIX_EPOCH.into(), hash, options).ok();
    let decoded = [HashKind::Sha1, HashKind::Sha256].into_iter().find_map(decode);
    decoded.map(|(state, _)| state).ok_or_else(|| damaged(path))
}

fn damaged(path: &Path) -> Unreadable {
    Unreadable::new(path, "it is damaged, or in a format that instructd does not know")
}

/// With `core.splitIndex`, most entries stand in a shared file. The index says which of them are gone, and
/// which its own first entries replace. gix joins the two only where it opens the files itself.
fn join(mut shared: State, own: &State) -> Option<State> {
    let mut entries = own.entries().iter();
    if let Some(bitmaps) = &own.link()?.bitmaps {
        bitmaps.replace.for_each_set_bit(|at| {
            let (old, new) = (shared.entries_mut().get_mut(at)?, entries.next()?);
            (old.id, old.flags, old.mode) = (new.id, new.flags, new.mode);
            Some(())
        })?;
        let entries = shared.entries_mut();
        bitmaps.delete.for_each_set_bit(|at| entries.get_mut(at).map(|it| it.flags.insert(Flags::REMOVE)))?;
    }
    shared.remove_entries(|_, _, entry| entry.flags.contains(Flags::REMOVE));
    entries
        .for_each(|new| shared.dangerously_push_entry(new.stat, new.id, new.flags, new.mode, new.path(own)));
    shared.sort_entries();
    Some(shared)
}
