//! A file that loads only thanks to a setting that teammates may lack.

use std::path::Path;

use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Note, NoteCode};

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::run::Run;

pub static CHECK: Check = Check {
    noted,
    ..Check::of(Code::Fragile, |_, _| {
        "make it load without that setting, or tell your teammates to set it".into()
    })
};

fn noted(run: &Run<'_>, path: &Path, note: &Note) -> Option<Loss> {
    let loss = run.if_noted(path, note, NoteCode::Fragile, Code::Fragile)?;
    Some(loss.keyed(note.related.as_deref().unwrap_or(path)).weight(Weight::Never))
}
