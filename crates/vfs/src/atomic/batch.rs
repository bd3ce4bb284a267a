//! Changes many files as one: all of them, or none.
//!
//! Each new file, and a copy of each old one, is first written to a folder of its own. Only renames follow,
//! and those can be undone without free space. After a crash, the journal in that folder says what was begun.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use instructd_proto::wire::{Error, ErrorKind, Result};

use super::change::changed;
use crate::obstacle::Obstacle;
use crate::view::{Follow, View};

/// The journal's name, in the folder of a batch.
pub const JOURNAL: &str = "journal";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Content {
    File(Vec<u8>),
    Link(PathBuf),
}

/// What is at a real path before and after. `None` is nothing.
#[derive(Clone, Debug)]
pub struct Swap {
    pub path: PathBuf,
    pub before: Option<Content>,
    pub after: Option<Content>,
}

pub struct Batch {
    /// Where the files wait. It lies beside them, and is there only while the batch is unfinished.
    pub folder: PathBuf,
    pub journal: Vec<u8>,
    /// They are made in this order.
    pub swaps: Vec<Swap>,
    /// For a new file that takes the mode and the owner of another, that one.
    pub models: BTreeMap<PathBuf, PathBuf>,
    /// A folder goes with its last file, unless it is one of these or lies above one.
    pub kept_folders: Vec<PathBuf>,
}

impl Batch {
    /// Refuses if a file is no longer as the plan found it. After an error, each file is as it was before.
    pub fn apply(&self) -> Result<()> {
        let failed = |error| Error::io(&self.folder, error);
        let turn = fs::File::open(self.top()).map_err(failed)?;
        turn.lock().map_err(failed)?;
        self.check()?;
        let was_unfinished = self.open().map_err(failed)?;

        let mut made = 0;
        let outcome = self.stage().and_then(|()| {
            (0..self.swaps.len()).try_for_each(|index| self.commit(index).map(|()| made += 1))
        });
        if let Err(error) = &outcome {
            (0..made).rev().try_for_each(|index| self.undo(index)).map_err(|cause| {
                let message = format!("{error}. Some files have changed, and could not be put back: {cause}");
                Error::new(ErrorKind::Io, message)
            })?;
        }
        let cleared = self.clear(outcome.is_err() && was_unfinished);
        outcome.and(cleared.map_err(failed))
    }

    /// Completes the batch that was cut short in `folder`. If it had changed no file yet, it is only cleared away.
    pub fn finish(folder: &Path) -> Result<()> {
        let (folder, (journal, swaps, models, kept_folders)) = (folder.to_owned(), Default::default());
        let batch = Self { folder, journal, swaps, models, kept_folders };
        let failed = |error| Error::io(&batch.folder, error);
        let turn = fs::File::open(batch.top()).map_err(failed)?;
        turn.lock().map_err(failed)?;
        if !fs::symlink_metadata(&batch.folder).is_ok_and(|found| found.is_dir()) {
            return Ok(());
        }
        let list = super::read(&batch.list()).map_err(failed)?.unwrap_or_default();
        for (index, entry) in list.split(|byte| *byte == 0).enumerate() {
            let Some((sign, name)) =
                entry.split_first().map(|(sign, name)| (sign, Path::new(OsStr::from_bytes(name))))
            else {
                continue;
            };
            let is_inside = |step: Component<'_>| matches!(step, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
            let (path, [old, new]) = (batch.top().join(name), batch.waiting(index));
            if !name.components().all(is_inside) {
                return Err(changed(&batch.list()));
            }
            let is_direct = View::default().destination(&path, Follow::AllButLast) == path;
            let is_open = if *sign == b'+' {
                new.symlink_metadata().is_ok()
            } else {
                is_direct && path.symlink_metadata().is_ok_and(|it| !it.is_dir())
            };
            if is_open {
                Swap { path: path.clone(), before: content_at(&old)?, after: None }.check()?;
                batch
                    .replace(&path, (*sign == b'+').then_some(&new))
                    .map_err(|error| Error::io(&path, error))?;
            }
        }
        batch.clear(false).map_err(failed)
    }

    /// Whether a batch has begun in `folder`, and not ended. What another program has put there is no sign.
    pub fn is_unfinished(view: &View, folder: &Path) -> bool {
        view.list(folder).is_ok_and(|entries| {
            entries.is_empty() || entries.iter().any(|(name, _)| name == JOURNAL || is_staged(name))
        })
    }

    fn top(&self) -> &Path {
        self.folder.parent().unwrap_or(&self.folder)
    }

    fn check(&self) -> Result<()> {
        let removed = Vec::from_iter(self.swaps.iter().filter(|it| it.after.is_none()).map(|it| &it.path));
        // A link can take the place of a folder, and the reverse. Those are checked once the way is free.
        let is_in_the_way = |path: &Path| {
            removed.iter().any(|gone| *gone != path && (gone.starts_with(path) || path.starts_with(gone)))
        };
        self.swaps
            .iter()
            .filter(|swap| swap.before.is_some() || !is_in_the_way(&swap.path))
            .try_for_each(Swap::check)
    }

    /// Makes the folder, or empties that of an unfinished batch, and says which.
    fn open(&self) -> io::Result<bool> {
        let is_there = fs::symlink_metadata(&self.folder).is_ok_and(|found| found.is_dir());
        if is_there { self.clear(true) } else { fs::create_dir(&self.folder) }.map(|()| is_there)
    }

    fn stage(&self) -> Result<()> {
        let journal = self.folder.join(JOURNAL);
        self.put(&journal, &Content::File(self.journal.clone()), &journal)?;
        for (index, Swap { path, before, after }) in self.swaps.iter().enumerate() {
            let [old, new] = self.waiting(index);
            before.iter().try_for_each(|content| self.put(&old, content, path))?;
            after
                .iter()
                .try_for_each(|content| self.put(&new, content, self.models.get(path).unwrap_or(path)))?;
        }
        // With this list, all that is needed to finish the batch lies in its folder.
        let names = self.swaps.iter().map(|swap| {
            let name = swap.path.strip_prefix(self.top()).unwrap_or(&swap.path).as_os_str().as_bytes();
            [if swap.after.is_some() { b"+" } else { b"-" }, name, b"\0"].concat()
        });
        self.put(&self.list(), &Content::File(names.flatten().collect()), &self.list())?;
        fs::File::open(&self.folder)
            .and_then(|it| it.sync_all())
            .map_err(|error| Error::io(&self.folder, error))
    }

    /// A file takes the mode and the owner of the one at `model`.
    fn put(&self, path: &Path, content: &Content, model: &Path) -> Result<()> {
        let is_a_file = fs::symlink_metadata(model).is_ok_and(|found| found.is_file());
        let written = match content {
            Content::Link(target) => symlink(target, path),
            Content::File(bytes) => super::stage(if is_a_file { model } else { path }, &self.folder, bytes)
                .and_then(|staged| Ok(staged.persist(path).map(drop)?)),
        };
        written.map_err(|error| Error::io(model, error))
    }

    fn list(&self) -> PathBuf {
        self.folder.join(format!("{}list", super::STAGED))
    }

    /// Where the old and the new content of a swap wait.
    fn waiting(&self, index: usize) -> [PathBuf; 2] {
        ["old", "new"].map(|state| self.folder.join(format!("{}{index}.{state}", super::STAGED)))
    }

    fn commit(&self, index: usize) -> Result<()> {
        let (swap, [_, new]) = (&self.swaps[index], self.waiting(index));
        swap.check()?;
        self.replace(&swap.path, swap.after.as_ref().map(|_| &*new))
            .map_err(|error| Error::io(&swap.path, error))
    }

    fn undo(&self, index: usize) -> io::Result<()> {
        let (swap, [old, _]) = (&self.swaps[index], self.waiting(index));
        self.replace(&swap.path, swap.before.as_ref().map(|_| &*old))
    }

    fn replace(&self, path: &Path, with: Option<&Path>) -> io::Result<()> {
        let replaced = match with {
            Some(new) => fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::rename(new, path)),
            None => fs::remove_file(path),
        };
        let is_ours = |folder: &&Path| {
            *folder != self.top() && !self.kept_folders.iter().any(|kept| kept.starts_with(folder))
        };
        // This stops at the first folder that is not empty.
        let _ = path.ancestors().skip(1).take_while(is_ours).try_for_each(fs::remove_dir);
        replaced
    }

    fn clear(&self, keeps_journal: bool) -> io::Result<()> {
        // The list goes first, since it vouches for the others.
        let _ = fs::remove_file(self.list());
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let name = entry.file_name();
            if is_staged(&name) || name == JOURNAL && !keeps_journal {
                fs::remove_file(entry.path())?;
            }
        }
        let stays = keeps_journal || fs::read_dir(&self.folder)?.next().is_some();
        if stays { Ok(()) } else { fs::remove_dir(&self.folder) }
    }
}

fn content_at(path: &Path) -> Result<Option<Content>> {
    Ok(match View::default().link_target(path) {
        Some(target) => Some(Content::Link(target)),
        None => super::read(path).map_err(|error| Error::io(path, error))?.map(Content::File),
    })
}

fn is_staged(name: &OsStr) -> bool {
    name.to_string_lossy().starts_with(super::STAGED)
}

impl Swap {
    fn check(&self) -> Result<()> {
        let (view, path) = (View::default(), &self.path);
        if view.destination(path, Follow::AllButLast) != *path {
            return Err(changed(path));
        }
        let now = content_at(path)?;
        if now != self.before {
            return Err(changed(path));
        }
        let is_written = self.after.is_some() && !matches!(now, Some(Content::Link(_)));
        Obstacle::to_writing(path).filter(|_| is_written).map_or(Ok(()), |it| Err(it.refusal(path)))
    }
}
