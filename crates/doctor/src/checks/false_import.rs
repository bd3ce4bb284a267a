//! A word in prose that an agent takes for an import.

use std::path::Path;

use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Note, NoteCode};

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::run::Run;

pub static CHECK: Check =
    Check { noted, ..Check::of(Code::FalseImport, |_, _| "put the word in backticks".into()) };

fn noted(run: &Run<'_>, path: &Path, note: &Note) -> Option<Loss> {
    let holder = (note.code == NoteCode::Rewritten).then(|| note.related.as_deref().unwrap_or(path))?;
    Some(run.in_file(Code::FalseImport, holder, &note.message).line(note.line).weight(Weight::Never))
}
