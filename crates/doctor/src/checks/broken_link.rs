//! A symlink that leads nowhere, or that git has checked out as text.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_agents::{Agent, names};
use instructd_loader::syntax::markdown;
use instructd_proto::wire::doctor::{Code, Edit};
use instructd_proto::wire::{AbsPath, NoteCode, Reason, Skipped};
use instructd_vfs::Follow;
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
    surveyed: |survey| [links_as_text(survey), folders_as_text(survey)].concat(),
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

/// Each file that stands where an agent looks for a folder of rules or skills, or for a skill.
fn folders_as_text(survey: &Survey<'_>) -> Vec<Loss> {
    let snapshot = survey.snapshot;
    let files = Vec::from_iter(survey.tree.notable.iter().filter(|file| file.extension().is_none()));
    let of_agent = |agent: &'static Agent| {
        let rules = agent.files.iter().filter(|spec| spec.is_folder()).map(|spec| spec.name);
        let skills = agent.skills.into_iter().flat_map(|it| it.project_folders());
        let folders = Vec::from_iter(rules.chain(skills).map(Path::new));
        let is_sought = move |file: &&&PathBuf| {
            folders.iter().any(|folder| {
                file.parent().is_some_and(|it| it.ends_with(folder))
                    || folder.ancestors().any(|step| step.file_name().is_some() && file.ends_with(step))
            })
        };
        let losses =
            files.iter().filter(is_sought).filter_map(|it| folder_as_text(snapshot, &snapshot.root.join(it)));
        losses.map(move |loss| loss.of(agent))
    };
    snapshot.agents.iter().copied().filter(|agent| agent.is_real()).flat_map(of_agent).collect()
}

fn folder_as_text(snapshot: &Snapshot, path: &Path) -> Option<Loss> {
    let view = snapshot.view();
    let text = snapshot.text(&view, path)?;
    let target = Some(text.trim_end()).filter(|it| !it.is_empty() && !it.contains('\n'))?;
    let target = view.real_path(&path.with_file_name(target)).filter(|it| view.is_folder(it))?;
    let message = "it holds only the path of a folder, as a symlink does that git checked out as text";
    Some(Loss::new(Code::BrokenLink, path, message).line(Some(1)).other(Some(&target)))
}

/// What to do, if `path` leads into a submodule that is not checked out.
pub fn submodule_advice(snapshot: &Snapshot, path: &Path) -> Option<String> {
    let view = snapshot.view();
    let target = view.destination(path, Follow::Dangling);
    let modules = snapshot.text(&view, &snapshot.root.join(".gitmodules"))?;
    let settings = modules.lines().filter_map(|line| line.split_once('='));
    let folders = settings.filter(|(key, _)| key.trim() == "path");
    let mut folders = folders.map(|(_, folder)| snapshot.root.join(folder.trim().trim_matches('"')));
    let folder = folders.find(|folder| target.starts_with(folder) && !view.exists(&folder.join(".git")))?;
    let shown = snapshot.show(&folder);
    Some(format!("run `git submodule update --init`, since the submodule {shown} is not checked out"))
}

fn advice(snapshot: &Snapshot, loss: &Loss) -> String {
    if let Some(advice) = submodule_advice(snapshot, &loss.path) {
        return advice;
    }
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
        && !loss.other.as_ref().is_some_and(|target| snapshot.view().is_folder(target))
        && names::owner(&loss.path).is_some_and(|owner| owner.importers().next().is_some())
        && snapshot.text(&snapshot.view(), &loss.path).is_some_and(|text| is_importable(text.trim_end()))
        // Git would commit the new text as a link's target, which breaks the link for everyone else.
        && !snapshot.links_as_text().contains_key(&loss.path)
}
