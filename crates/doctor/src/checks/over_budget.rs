//! A file that a budget cuts or drops.

use std::path::Path;

use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Note, NoteCode, Reason, Skipped};

use super::check::Check;
use crate::loss::Loss;
use crate::survey::run::Run;

const ADVICE: &str = "shorten it, or move parts to the folders that they are about";

pub static CHECK: Check = Check {
    skipped,
    noted,
    ..Check::of(Code::OverBudget, |_, loss| loss.remedy(Reason::OverBudget).unwrap_or(ADVICE).into())
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let by = entry.by.as_deref();
    match entry.reason {
        Reason::OverBudget => Some(loss(run, &entry.path, by, &entry.message)),
        Reason::TooLarge => Some(loss(run, &entry.path, None, &entry.message).related(by)),
        _ => None,
    }
}

fn noted(run: &Run<'_>, path: &Path, note: &Note) -> Option<Loss> {
    (note.code == NoteCode::Cut)
        .then(|| loss(run, path, note.related.as_deref(), &note.message).line(note.line))
}

/// The cause is the larger of the file and its rival, which has taken the most before it.
fn loss(run: &Run<'_>, path: &Path, rival: Option<&Path>, message: &str) -> Loss {
    let size = |path: &Path| run.snapshot.read(run.view, path).map_or(0, |file| file.bytes.len());
    let larger = rival.filter(|rival| size(rival) >= size(path));
    let most = larger.map(|it| format!("; {} takes the most", run.snapshot.show(it))).unwrap_or_default();
    let cause = run.snapshot.identity(run.view, larger.unwrap_or(path));
    let raises_it = |key: &str| run.agent.prevented_by(key) == Some(Reason::OverBudget);
    let unapproved = (run.answer.skipped.iter())
        .find(|entry| entry.reason == Reason::NeedsApproval && entry.key.as_deref().is_some_and(raises_it));
    let loss = Loss::new(Code::OverBudget, path, format!("{message}{most}"));
    loss.keyed(&cause).other(rival).related(unapproved.map(|entry| &*entry.path))
}
