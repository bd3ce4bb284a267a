//! From the edits of findings to changed files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use instructd_proto::wire::doctor::{Edit, Finding};
use instructd_proto::wire::{Error, ErrorKind, Result};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::atomic::{self, Obstacle};
use crate::syntax::markdown;
use crate::text;
use crate::view::View;

/// All that happens to one file.
pub struct Change {
    pub path: PathBuf,
    pub renamed_from: Option<PathBuf>,
    /// None for a new file.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
}

/// What the edits of `findings` come to. Nothing is written.
pub fn plan(findings: &[Finding]) -> Vec<Change> {
    let mut edits: Vec<&Edit> = findings.iter().flat_map(|it| &it.fix).flat_map(|fix| &fix.edits).collect();
    // Renames come first, since a later edit may be meant for the new name.
    edits.sort();
    edits.dedup();
    let mut changes: BTreeMap<&Path, Change> = BTreeMap::new();
    let mut moved: BTreeMap<&Path, &Path> = BTreeMap::new();
    for edit in edits {
        let Some(path) = target(edit) else { continue };
        let path = moved.get(path).copied().unwrap_or(path);
        if let Some(change) = changes.get_mut(path) {
            change.after =
                edited(edit, Some(&change.after)).unwrap_or_else(|| std::mem::take(&mut change.after));
            continue;
        }
        let before = View::default().read(path).ok().map(|file| file.bytes.to_vec());
        let Some(after) = edited(edit, before.as_deref()) else { continue };
        let (path, renamed_from) = match edit {
            Edit::Rename { to, .. } if changes.contains_key(&**to) => continue,
            Edit::Rename { to, .. } => (*moved.entry(path).or_insert(to), Some(path.to_owned())),
            _ => (path, None),
        };
        changes.insert(path, Change { path: path.to_owned(), renamed_from, before, after });
    }
    changes.into_values().collect()
}

impl Change {
    /// Refuses if the files are no longer as the plan found them, or the change would do harm.
    pub fn check(&self) -> Result<()> {
        let (view, source) = (View::default(), self.renamed_from.as_ref().unwrap_or(&self.path));
        let now = atomic::read(source).map_err(|error| Error::io(source, error))?;
        if now != self.before || view.destination(source) != *source {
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
        let written = atomic::update(&self.path, |now| {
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

fn changed(path: &Path) -> Error {
    Error::new(ErrorKind::Refused, format!("{} has changed meanwhile, and was left as it is", path.display()))
}

/// Drops the edits that would be refused, and returns the file and the cause for the first.
pub(super) fn withhold(edits: &mut Vec<Edit>) -> Option<(PathBuf, Obstacle)> {
    let mut cause = None;
    edits.retain(|edit| {
        let Some(path) = target(edit) else { return true };
        let obstacle = match edit {
            Edit::Rename { to, .. } => Obstacle::to_naming(to, Some(path)),
            _ => Obstacle::to_writing(path),
        };
        let Some(obstacle) = obstacle else { return true };
        cause.get_or_insert((path.to_owned(), obstacle));
        false
    });
    cause
}

pub(super) fn target(edit: &Edit) -> Option<&Path> {
    match edit {
        Edit::Rename { path, .. }
        | Edit::Reencode { path }
        | Edit::Prepend { path, .. }
        | Edit::Append { path, .. } => Some(path),
        Edit::Unknown => None,
    }
}

/// The file's bytes after `edit`. None if that would lose text, or not help.
pub(super) fn edited(edit: &Edit, before: Option<&[u8]>) -> Option<Vec<u8>> {
    match edit {
        Edit::Rename { .. } => before.map(<[u8]>::to_vec),
        Edit::Reencode { .. } => {
            let bytes = before.filter(|bytes| text::strict(bytes).is_err())?;
            // UTF-32 starts with the mark of UTF-16, and decodes to NULs.
            text::by_mark(bytes).ok().filter(|text| !text.contains('\0')).map(|text| text.as_bytes().to_vec())
        }
        Edit::Prepend { text, .. } => Some([text.as_bytes(), before?].concat()),
        Edit::Append { line, .. } => {
            let old = text::strict(before.unwrap_or_default()).ok().filter(|old| !old.contains('\0'))?;
            let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
            let gap = end.repeat(if old.is_empty() { 0 } else { 2 - usize::from(old.ends_with('\n')) });
            let new = format!("{old}{gap}{line}{end}");
            // A fence that is never closed would swallow it.
            let is_import = |text: &str| markdown::imports(text).iter().any(|it| line[1..] == it.target);
            (is_import(&new) && !is_import(old)).then(|| new.into_bytes())
        }
        Edit::Unknown => None,
    }
}
