//! Which paths a diff or a rewind covers.

use std::collections::BTreeSet;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use gix::bstr::{BStr, BString, ByteSlice};
use instructd_proto::wire::history::Only;
use instructd_proto::wire::{Error, ErrorKind, Result, limits};
use path_clean::PathClean;

use crate::{History, disk};

/// The part of a worktree that the caller asks for. The default is all of it.
#[derive(Clone, Copy, Default)]
pub struct Part<'a> {
    pub only: Option<Only>,
    /// Files and folders, absolute or relative to the root.
    pub paths: &'a [PathBuf],
}

pub struct Selection<'a> {
    history: &'a History<'a>,
    /// From the root. Empty if the caller named none, or the root itself.
    pub paths: BTreeSet<BString>,
    /// With `only`, what counts as instructions whatever its name: imports, links and their targets.
    pub instructions: Option<BTreeSet<BString>>,
}

impl<'a> Selection<'a> {
    pub fn new(history: &'a History<'a>, part: Part) -> Result<Self> {
        if part.paths.len() > limits::QUERY_PATHS {
            return Err(Error::param("paths", format!("there are more than {}", limits::QUERY_PATHS)));
        }
        let mut paths: BTreeSet<_> =
            part.paths.iter().map(|path| from_root(history, path)).collect::<Result<_>>()?;
        if paths.contains(b"".as_bstr()) {
            paths.clear();
        }
        Ok(Self { history, paths, instructions: part.only.map(|Only::Instructions| BTreeSet::new()) })
    }

    /// Refuses a path that is neither on disk nor `known`, so that a typing error is not taken for success.
    pub fn check_paths(&self, root: &OwnedFd, known: impl Fn(&BStr) -> bool) -> Result<()> {
        let exists = |path: &BStr| known(path) || disk::stat_below(root, path).is_ok();
        match self.paths.iter().find(|path| !exists(path.as_ref())) {
            Some(path) => {
                let path = self.history.absolute(path.as_ref());
                let message = format!("{path} is neither in the worktree nor in what it is compared with");
                Err(Error::new(ErrorKind::NotFound, message))
            }
            None => Ok(()),
        }
    }

    pub fn is_narrowed(&self) -> bool {
        self.instructions.is_some() || !self.paths.is_empty()
    }

    pub fn selects(&self, path: &BStr) -> bool {
        self.is_in_paths(path)
            && self
                .instructions
                .as_ref()
                .is_none_or(|it| it.contains(path) || self.history.is_instruction(path))
    }

    /// Whether a folder counts in its own right, with its mode, and even if it is empty.
    pub fn selects_folder(&self, path: &BStr) -> bool {
        self.instructions.is_none() && self.is_in_paths(path)
    }

    /// Whether something in this folder could be selected.
    pub fn reaches_into(&self, folder: &BStr) -> bool {
        self.is_in_paths(folder) || self.paths.iter().any(|path| disk::is_below(path, folder))
    }

    fn is_in_paths(&self, path: &BStr) -> bool {
        self.paths.is_empty() || disk::ancestors(path).chain([path]).any(|step| self.paths.contains(step))
    }
}

fn from_root(history: &History, given: &Path) -> Result<BString> {
    if given.as_os_str().is_empty() {
        return Err(Error::param("paths", "a path is empty"));
    }
    let path = history.root.join(given).clean();
    // The way to the root may be spelled through other links than the root itself is.
    let mut ways: Vec<_> = path.ancestors().collect();
    ways.reverse();
    let root = ways.into_iter().find(|way| way.canonicalize().is_ok_and(|real| real == history.real_root));
    match root.and_then(|root| path.strip_prefix(root).ok()) {
        Some(inside) if !disk::is_in_git_folder(inside) => Ok(disk::as_bytes(inside).into()),
        _ => Err(Error::param(
            "paths",
            format!("{} is not part of the worktree {}", path.display(), history.root),
        )),
    }
}
