//! A symlink that leads nowhere, or that git has checked out as text.

use std::collections::HashSet;

use instructd_agents::names;
use instructd_loader::syntax::markdown;
use instructd_proto::wire::doctor::{Code, Edit};
use instructd_proto::wire::{AbsPath, NoteCode, Reason, Skipped};
use path_clean::PathClean;

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use crate::survey::run::Run;
use instructd_context::Snapshot;

pub static CHECK: Check = Check {
    is_error: true,
    skipped,
    noted: |run, path, note| run.if_noted(path, note, NoteCode::LinkAsText, Code::BrokenLink),
    surveyed: links_as_text,
    edit,
    ..Check::of(Code::BrokenLink, advice)
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let path = (entry.reason == Reason::BrokenLink).then_some(&*entry.path)?;
    let target = run.view.link_target(path).map(|target| path.with_file_name(target).clean());
    let named = target.as_ref().map(|it| format!(": {}", run.snapshot.show(it))).unwrap_or_default();
    let loss = Loss::new(Code::BrokenLink, path, format!("{}{named}", entry.message));
    Some(loss.other(target.as_deref()).weight(Weight::of_fault(path)))
}

/// Each file that holds only another's path, and that no dialect has reported.
fn links_as_text(survey: &Survey<'_>) -> Vec<Loss> {
    let snapshot = survey.snapshot;
    let known: HashSet<_> =
        survey.losses.iter().filter(|it| it.code == Code::BrokenLink).map(|it| &it.path).collect();
    let losses = survey.files_named().filter(|path| !known.contains(path)).filter_map(|path| {
        let view = snapshot.view();
        survey.readers(path).next()?;
        let text = snapshot.text(&view, path)?;
        let target = Some(text.trim_end()).filter(|it| !it.contains(char::is_whitespace))?;
        let target = snapshot.identity(&view, &path.with_file_name(target));
        snapshot.read(&view, &target).filter(|_| target != *path)?;
        let message =
            "it holds only the path of another file, as a symlink does that git checked out as text";
        let loss = Loss::new(Code::BrokenLink, path, message).line(Some(1)).other(Some(&target));
        Some(loss.weight(Weight::of_fault(path)).for_each(survey.readers(path)))
    });
    losses.flatten().collect()
}

fn advice(snapshot: &Snapshot, loss: &Loss) -> String {
    let advice = if can_become_an_import(snapshot, loss) {
        "put `@` before the path"
    } else if loss.range.is_some() {
        "make it a symlink again: set `core.symlinks` in git, and check the file out anew"
    } else {
        "point the link at a file that exists, or remove it"
    };
    advice.to_owned()
}

fn edit(snapshot: &Snapshot, loss: &Loss) -> Option<Edit> {
    can_become_an_import(snapshot, loss)
        .then(|| Edit::Prepend { path: AbsPath::assert(&loss.path), text: "@".into() })
}

/// Whether the link is text, in a file of an agent that follows `@path`, and an `@` would make it an import.
fn can_become_an_import(snapshot: &Snapshot, loss: &Loss) -> bool {
    let is_importable =
        |path: &str| markdown::imports(&format!("@{path}")).iter().any(|it| it.target == path);
    loss.range.is_some()
        && names::owner(&loss.path).is_some_and(|owner| owner.importers().next().is_some())
        && snapshot.text(&snapshot.view(), &loss.path).is_some_and(|text| is_importable(text.trim_end()))
        // Git would commit the new text as a link's target, which breaks the link for everyone else.
        && !snapshot.links_as_text().contains_key(&loss.path)
}
