//! A text that the model gets more than once.

use std::path::Path;

use instructd_agents::names;
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Note, NoteCode};

use crate::check::Check;
use crate::loss::{Loss, Weight};
use crate::run::Run;

pub static CHECK: Check = Check {
    noted,
    ..Check::of(Code::LoadsTwice, |_, _| {
        "bring the text in one way only; a symlink in place of an import loads once".into()
    })
};

fn noted(run: &Run<'_>, path: &Path, note: &Note) -> Option<Loss> {
    let first = (note.code == NoteCode::LoadsTwice).then(|| note.related.as_deref().unwrap_or(path))?;
    // The agent that the importing file is written for needs that import.
    let importers = run.answer.sources.iter().filter(|it| !it.imports.is_empty()).flat_map(|it| &it.path);
    let is_needed = (importers.filter(|it| ***it == *path || ***it == *first))
        .any(|importer| names::owner(importer).is_some_and(|owner| owner != run.agent));
    let message = format!("with {}, {}", run.agent.name, note.message);
    let loss = Loss::new(Code::LoadsTwice, path, message).other(Some(first));
    Some(if is_needed {
        loss.keyed(&run.worktree.root).weight(Weight::Never)
    } else {
        loss.keyed(&run.worktree.identity(run.view, first))
    })
}
