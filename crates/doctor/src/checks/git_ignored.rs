//! An instruction file that git ignores, so that a new worktree or clone lacks it.

use std::path::Path;

use instructd_agents::{Role, names};
use instructd_loader::git;
use instructd_proto::wire::doctor::Code;

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;

pub static CHECK: Check = Check {
    surveyed: |survey| [in_this_checkout(survey), in_the_main_checkout(survey)].concat(),
    may_be_meant: true,
    ..Check::of(Code::GitIgnored, |_, loss| {
        let advice = if is_local(&loss.path) { "link to it from each worktree" } else { "commit it" };
        format!("{advice}, or copy it whenever you make a worktree")
    })
};

fn in_this_checkout(survey: &Survey<'_>) -> Vec<Loss> {
    let (snapshot, view) = (survey.snapshot, survey.snapshot.view());
    let git_dir = snapshot.root.join(".git");
    if !git::is_repository((&view).into(), &git_dir) {
        return Vec::new();
    }
    let clone = snapshot.clean_clone(&snapshot.root);
    let has_worktrees = view.list(&git_dir.join("worktrees")).is_ok_and(|all| !all.is_empty());
    let ignored =
        survey.files_read().filter(|path| clone.is_ignored(path, false) && names::of(path).is_some());
    let losses = ignored.filter(|path| has_worktrees || !is_local(path)).map(|path| {
        let loss = Loss::new(Code::GitIgnored, path, "git ignores it, so a new worktree or clone lacks it");
        let weight = if is_local(path) { Weight::Never } else { Weight::IfNamed };
        loss.keyed(&snapshot.root).weight(weight).for_each(survey.readers(path))
    });
    losses.flatten().collect()
}

/// From a linked worktree, the ignored files of its main checkout.
fn in_the_main_checkout(survey: &Survey<'_>) -> Vec<Loss> {
    let (snapshot, view) = (survey.snapshot, survey.snapshot.view());
    let Some(main) = git::confirmed_main_checkout((&view).into(), &snapshot.root) else { return Vec::new() };
    let clone = snapshot.clean_clone(&main);
    let mut losses = Vec::new();
    for folder in survey.folders {
        let (view, twin) = (snapshot.view(), main.join(snapshot.relative(&folder.path)));
        for name in names::all().iter().filter(|name| name.spec.role != Role::LastResort) {
            let (there, here) = (twin.join(name.spec.name), folder.path.join(name.spec.name));
            let is_of_its_kind = view.exists(&there) && view.is_folder(&there) == name.spec.is_folder();
            if !is_of_its_kind || view.exists(&here) || !clone.is_ignored(&there, name.spec.is_folder()) {
                continue;
            }
            let message = "git ignores it, so this worktree lacks it, though the main checkout has it";
            let loss = Loss::new(Code::GitIgnored, &there, message).keyed(&here);
            let lacks_it =
                |agent: &_| snapshot.agents.contains(agent) && !survey.readers(&there).any(|it| it == *agent);
            losses.extend(
                name.seekers.iter().map(|(agent, _)| *agent).filter(lacks_it).map(|it| loss.clone().of(it)),
            );
        }
    }
    losses
}

fn is_local(path: &Path) -> bool {
    names::of(path).is_some_and(|name| matches!(name.spec.role, Role::Local | Role::Overrides(_)))
}
