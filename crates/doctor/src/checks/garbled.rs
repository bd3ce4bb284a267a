//! A file whose encoding is not the one that an agent assumes.

use std::path::Path;

use instructd_loader::Cause;
use instructd_proto::wire::doctor::{Code, Edit};
use instructd_proto::wire::{AbsPath, Note, NoteCode, Skipped, Source};

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::run::Run;

pub static CHECK: Check = Check {
    skipped,
    noted,
    failed,
    edit: |_, loss| Some(Edit::Reencode { path: AbsPath::assert(&loss.path) }),
    ..Check::of(Code::Garbled, |_, _| "save it as UTF-8".into())
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let is_lost = run.causes.of(entry) == Some(&Cause::Undecodable) && !run.has_text_of(&entry.path);
    is_lost.then(|| run.in_file(Code::Garbled, &entry.path, &entry.message))
}

fn noted(run: &Run<'_>, path: &Path, note: &Note) -> Option<Loss> {
    // The fault may lie in a file that it imports.
    let holder = (note.code == NoteCode::Garbled).then(|| note.related.as_deref().unwrap_or(path))?;
    Some(run.in_file(Code::Garbled, holder, &note.message).line(note.line).weight(Weight::of_fault(path)))
}

fn failed(run: &Run<'_>, source: &Source) -> Option<Loss> {
    run.failure(source, Code::Garbled).filter(|_| run.is_undecodable(source))
}
