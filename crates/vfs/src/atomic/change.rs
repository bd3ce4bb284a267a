//! A planned change to one file, which is made only if the file is still as the plan found it.

use std::path::{Path, PathBuf};

use instructd_proto::wire::{Error, ErrorKind, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::obstacle::Obstacle;
use crate::view::{Follow, View};

/// All that happens to one file.
pub struct Change {
    pub path: PathBuf,
    pub renamed_from: Option<PathBuf>,
    /// None for a new file.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

impl Change {
    /// Refuses if the files are no longer as the plan found them, or the change would do harm.
    pub fn check(&self) -> Result<()> {
        let (view, source) = (View::default(), self.renamed_from.as_ref().unwrap_or(&self.path));
        let now = super::read(source).map_err(|error| Error::io(source, error))?;
        if now != self.before || view.destination(source, Follow::Dangling) != *source {
            return Err(changed(source));
        }
        if *source != self.path && (view.exists(&self.path) || view.link_target(&self.path).is_some()) {
            return Err(changed(&self.path));
        }
        let to_naming = Obstacle::to_naming(&self.path, self.renamed_from.as_deref());
        let to_writing = || Obstacle::to_writing(source).filter(|_| now.as_ref() != Some(&self.after));
        to_naming.or_else(to_writing).map_or(Ok(()), |obstacle| Err(obstacle.refusal(&self.path)))
    }

    /// Makes the whole change, or none of it.
    pub fn apply(&self) -> Result<()> {
        let rename = |from: &Path, to: &Path| {
            renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE).map_err(|it| Error::io(from, it))
        };
        self.check()?;
        self.renamed_from.iter().try_for_each(|from| rename(from, &self.path))?;
        let written = super::update(&self.path, |now| {
            if now == self.before.as_deref() {
                Ok(Some(self.after.clone()))
            } else {
                Err(changed(&self.path))
            }
        });
        if written.is_err() {
            self.renamed_from.iter().try_for_each(|from| rename(&self.path, from))?;
        }
        written.map(drop)
    }
}

pub(super) fn changed(path: &Path) -> Error {
    Error::new(ErrorKind::Refused, format!("{} has changed meanwhile, and was left as it is", path.display()))
}
