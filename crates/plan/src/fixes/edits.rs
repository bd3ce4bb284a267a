//! From the edits of findings to changed files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use instructd_agents::{FileSpec, names};
use instructd_loader::marks::{Output, Syntax};
use instructd_loader::syntax::markdown;
use instructd_loader::text;
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::doctor::Edit;
use instructd_text::{parser, references};
use instructd_vfs::atomic::{Change, Content};
use instructd_vfs::{Fault, FileSystem, Obstacle};

use instructd_context::Snapshot;

/// What `edits` come to. Nothing is written.
pub fn plan(snapshot: &Snapshot, mut edits: Vec<&Edit>) -> Vec<Change> {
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
        let before = snapshot.view().read(path).ok().map(|file| file.bytes.to_vec());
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

/// The files as they would be after `changes`.
pub fn lay_over(snapshot: &Snapshot, changes: &[Change]) -> Snapshot {
    let contents = Vec::from_iter(changes.iter().map(|change| Content::File(change.after.clone())));
    let removed = changes.iter().flat_map(|change| &change.renamed_from).map(|path| (&**path, None));
    snapshot.with(
        removed.chain(changes.iter().zip(&contents).map(|(change, content)| (&*change.path, Some(content)))),
    )
}

/// Makes `importer` import the file at `path`, in the folder that this applies to.
pub fn import(importer: &FileSpec, path: &Path) -> Option<Edit> {
    let folder = names::folder_of(path);
    path.to_str().map(|_| import_into(&folder.join(importer.name), path))
}

/// Makes the file at `importer` import that at `path`.
pub fn import_into(importer: &Path, path: &Path) -> Edit {
    Edit::Append { path: AbsPath::assert(importer), line: crate::import_line(importer, path) }
}

/// Whether it helps, loses no text, stays inside the worktree, and passes through no symlink.
pub fn is_safe(snapshot: &Snapshot, edit: &Edit) -> bool {
    let view = snapshot.view();
    let is_direct = |it: &Path| {
        it.starts_with(&snapshot.root)
            && view.real_path(it).is_some_and(|real| real == it)
            && !snapshot.links_as_text().contains_key(it)
    };
    let is_free = |it: &Path| {
        it.ancestors()
            .skip(1)
            .find(|above| view.exists(above) || view.link_target(above).is_some())
            .is_some_and(|above| is_direct(above) && view.is_folder(above))
            && view.find(it).err() == Some(Fault::Absent)
            && !snapshot.may_be_left_out(it)
    };
    match (edit, target(edit)) {
        (Edit::Rename { to, .. }, _) if !is_free(to) => false,
        (_, Some(path)) if is_free(path) => edited(edit, None).is_some(),
        (_, Some(path)) if is_direct(path) => {
            snapshot.read(&view, path).is_some_and(|file| edited(edit, Some(&file.bytes)).is_some())
        }
        _ => false,
    }
}

/// Drops the edits that would be refused, and returns the file and the cause for the first.
pub fn withhold(snapshot: &Snapshot, edits: &mut Vec<Edit>) -> Option<(PathBuf, Obstacle)> {
    let mut cause = None;
    edits.retain(|edit| {
        let Some((path, obstacle)) = target(edit).zip(obstacle(snapshot, edit)) else { return true };
        cause.get_or_insert((path.to_owned(), obstacle));
        false
    });
    cause
}

pub fn obstacle(snapshot: &Snapshot, edit: &Edit) -> Option<Obstacle> {
    match edit {
        Edit::Rename { path, to } => snapshot.files.obstacle(to, Some(path)),
        _ => snapshot.files.obstacle(target(edit)?, None),
    }
}

pub fn target(edit: &Edit) -> Option<&Path> {
    match edit {
        Edit::Rename { path, .. }
        | Edit::Reencode { path }
        | Edit::Prepend { path, .. }
        | Edit::Repoint { path, .. }
        | Edit::Append { path, .. } => Some(path),
        Edit::Unknown => None,
    }
}

/// The file's bytes after `edit`. None if that would lose text, or not help.
fn edited(edit: &Edit, before: Option<&[u8]>) -> Option<Vec<u8>> {
    match edit {
        Edit::Rename { .. } => before.map(<[u8]>::to_vec),
        Edit::Reencode { .. } => {
            let bytes = before.filter(|bytes| text::strict(bytes).is_err())?;
            // UTF-32 starts with the mark of UTF-16, and decodes to NULs.
            text::by_mark(bytes).ok().filter(|text| !text.contains('\0')).map(|text| text.as_bytes().to_vec())
        }
        Edit::Prepend { text: start, .. } => {
            let old = text::strict(before?).ok()?;
            let (mark, path) = old.split_at(old.len() - text::without_mark(old).len());
            Some(format!("{mark}{start}{path}").into_bytes())
        }
        Edit::Append { line, .. } => {
            let old = text::strict(before.unwrap_or_default()).ok().filter(|old| !old.contains('\0'))?;
            let end = if old.contains("\r\n") { "\r\n" } else { "\n" };
            let gap = end.repeat(if old.is_empty() { 0 } else { 2 - usize::from(old.ends_with('\n')) });
            let new = format!("{old}{gap}{line}{end}");
            // A fence that is never closed would swallow it.
            let is_import = |text: &str| markdown::imports(text).iter().any(|it| line[1..] == it.target);
            (is_import(&new) && !is_import(old)).then(|| new.into_bytes())
        }
        Edit::Repoint { from, to, .. } => {
            let old = text::strict(before?).ok()?;
            // What sync wrote follows its original, and an edit there would count as the user's.
            let own = Output::find(old, Syntax::Markdown).filter(Output::is_intact).map(|it| it.blanked());
            let is_own = |at: usize| {
                let line = |own: &String| {
                    own.lines().nth(old[..at].matches('\n').count()).is_some_and(|it| !it.is_empty())
                };
                own.as_ref().is_none_or(line)
            };
            let mut edits = references::repointed(old, from, to);
            edits.retain(|(span, _)| is_own(span.start));
            (!edits.is_empty()).then(|| parser::spliced(old, &edits).into_bytes())
        }
        Edit::Unknown => None,
    }
}
