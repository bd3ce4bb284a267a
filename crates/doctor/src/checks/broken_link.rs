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
    surveyed: |survey| [links_as_text(survey), folders_as_text(survey), empty_submodules(survey)].concat(),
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
    let of_files = survey.files_named().filter(|path| !known.contains(path)).filter_map(|path| {
        survey.readers(path).next()?;
        Some(file_as_text(snapshot, path)?.weight(Weight::of_fault(path)).for_each(survey.readers(path)))
    });
    let of_skills = survey.skills.iter().flat_map(|run| {
        // An agent that needs no frontmatter takes the first line for the description.
        let taken = run.skills().filter(|it| it.description.ends_with(".md")).map(|it| &it.path);
        let refused = run.skipped().filter(|it| it.reason == Reason::InvalidSkill).map(|it| &it.path);
        taken.chain(refused).filter_map(|path| Some(file_as_text(snapshot, path)?.of(run.agent)))
    });
    of_files.flatten().chain(of_skills).collect()
}

fn file_as_text(snapshot: &Snapshot, path: &Path) -> Option<Loss> {
    let view = snapshot.view();
    let text = snapshot.text(&view, path)?;
    let target = Some(text.trim_end()).filter(|it| !it.contains(char::is_whitespace))?;
    let target = snapshot.identity(&view, &path.with_file_name(target));
    snapshot.read(&view, &target).filter(|_| target != *path)?;
    let message = "it holds only the path of another file, as a symlink does that git checked out as text";
    Some(Loss::new(Code::BrokenLink, path, message).line(Some(1)).other(Some(&target)))
}

/// The folders of a project in which `agent` looks for rules or skills.
fn folders_of(agent: &'static Agent) -> Vec<&'static Path> {
    let rules = agent.files.iter().filter(|spec| spec.is_folder()).map(|spec| spec.name);
    rules.chain(agent.skills.into_iter().flat_map(|it| it.project_folders())).map(Path::new).collect()
}

/// Each file that stands for an agent's folder, or for one within it.
fn folders_as_text(survey: &Survey<'_>) -> Vec<Loss> {
    let snapshot = survey.snapshot;
    // A skill may be called `next.js`.
    let may_be_one = |file: &&PathBuf| {
        file.extension().is_none_or(|it| it != "md" && file.parent().is_some_and(|it| it.ends_with("skills")))
    };
    let files = Vec::from_iter(survey.tree.notable.iter().filter(may_be_one));
    let of_agent = |agent: &'static Agent| {
        let steps = folders_of(agent).into_iter().flat_map(Path::ancestors);
        let steps = Vec::from_iter(steps.filter(|step| step.file_name().is_some()));
        let is_sought = move |file: &&&PathBuf| {
            file.ancestors().take(2).any(|it| steps.iter().any(|step| it.ends_with(step)))
        };
        let losses =
            files.iter().filter(is_sought).filter_map(|it| folder_as_text(snapshot, &snapshot.root.join(it)));
        losses.map(move |loss| loss.of(agent))
    };
    snapshot.agents.iter().copied().filter(|agent| agent.is_real()).flat_map(of_agent).collect()
}

/// Each folder of rules or skills, and each skill, that is a submodule which is not checked out, or links to one.
fn empty_submodules(survey: &Survey<'_>) -> Vec<Loss> {
    let (snapshot, mut losses) = (survey.snapshot, Vec::new());
    let (view, modules) = (snapshot.view(), absent_submodules(snapshot));
    for &agent in snapshot.agents.iter().filter(|agent| agent.is_real() && !modules.is_empty()) {
        for folder in folders_of(agent).into_iter().map(|it| snapshot.root.join(it)) {
            let entries = view.list(&folder).unwrap_or_default();
            for path in entries.iter().map(|(name, _)| folder.join(name)).chain([folder.clone()]) {
                let Some(module) = view.real_path(&path).filter(|it| modules.contains(it)) else { continue };
                let (message, weight) = match module == path {
                    true => ("it is a submodule, and is empty", Weight::Never),
                    false => ("it is a symlink to a submodule that is empty", Weight::IfUsed),
                };
                losses.push(Loss::new(Code::BrokenLink, &path, message).weight(weight).of(agent));
            }
        }
    }
    losses
}

fn folder_as_text(snapshot: &Snapshot, path: &Path) -> Option<Loss> {
    let view = snapshot.view();
    let text = snapshot.text(&view, path)?;
    let target = Some(text.trim_end()).filter(|it| !it.is_empty() && !it.contains('\n'))?;
    let target = view.real_path(&path.with_file_name(target)).filter(|it| view.is_folder(it))?;
    let message = "it holds only the path of a folder, as a symlink does that git checked out as text";
    Some(Loss::new(Code::BrokenLink, path, message).line(Some(1)).other(Some(&target)))
}

/// The folders of the submodules that are not checked out.
fn absent_submodules(snapshot: &Snapshot) -> Vec<PathBuf> {
    let view = snapshot.view();
    let modules = snapshot.text(&view, &snapshot.root.join(".gitmodules")).unwrap_or_default();
    let settings = modules.lines().filter_map(|line| line.split_once('='));
    let folders = settings.filter(|(key, _)| key.trim() == "path");
    let folders = folders.map(|(_, folder)| snapshot.root.join(folder.trim().trim_matches('"')).clean());
    // A copy without git's data has the files all the same.
    let is_empty = |folder: &Path| view.list(folder).ok().is_none_or(|entries| entries.is_empty());
    folders.filter(|folder| folder.starts_with(&snapshot.root) && is_empty(folder)).collect()
}

/// What to do, if `path` leads into a submodule that is not checked out.
pub fn submodule_advice(snapshot: &Snapshot, path: &Path) -> Option<String> {
    let target = snapshot.view().destination(path, Follow::Dangling);
    let folder = absent_submodules(snapshot).into_iter().find(|folder| target.starts_with(folder))?;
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
        && !loss.path.ends_with(instructd_loader::skills::FILE)
        && names::owner(&loss.path).is_some_and(|owner| owner.importers().next().is_some())
        && snapshot.text(&snapshot.view(), &loss.path).is_some_and(|text| is_importable(text.trim_end()))
        // Git would commit the new text as a link's target, which breaks the link for everyone else.
        && !snapshot.links_as_text().contains_key(&loss.path)
}
