//! Moves skills to the folder that most agents read, with a link for each agent that needs one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use instructd_agents::{Agent, skill_folders};
use instructd_context::{Question, Snapshot};
use instructd_loader::skills::FILE;
use instructd_vfs::atomic::Content;

use super::draft::{Draft, FileEdit, content_at};
use super::plan::{Bridge, Left, Move, MoveKind};
use super::trial::{Attempt, Trial};
use crate::sync::{Means, found, hosts};
use crate::{path_between, skills_listed_twice};

const SHARED_FOLDER: &str = ".agents/skills";

/// `here` has the files of this checkout, personal ones too.
pub fn share(trial: &Trial<'_>, here: &Snapshot, attempt: &mut Attempt, left: &mut Vec<Left>) {
    let before = attempt.draft.files.clone();
    let givers = before.tree().skill_givers(&before.root);
    for giver in givers.iter().filter(|it| **it == before.root || !before.team.is_excluded(it, true)) {
        let shared = giver.join(SHARED_FOLDER);
        if before.view().destination(&shared, instructd_vfs::Follow::Dangling) != shared {
            continue;
        }
        let (mut draft, mut moves) = (attempt.draft.clone(), Vec::new());
        for skill in movable(trial, here, &before, giver) {
            let to = shared.join(skill.file_name().unwrap_or_default());
            let (own, theirs) = (contents(&before, &skill), contents(&draft.files, &to));
            let is_new = hosts::free(trial.baseline, &draft.files.view(), &to).is_some()
                && own.keys().all(|file| trial.baseline.clone.may_share(&to.join(file)));
            if own != theirs && !is_new {
                left.extend(draft.files.view().link_target(&to).is_none().then(|| {
                    Left::new(
                        &skill,
                        format!("it differs from {}, or git would ignore it there", before.show(&to)),
                    )
                }));
                continue;
            }
            let removed = own.keys().map(|file| (skill.join(file), None));
            let added = own.iter().filter(|_| is_new).map(|(file, content)| (to.join(file), content.clone()));
            draft = draft.with(removed.chain(added));
            moves.push(Move::new(&skill, &to, if is_new { MoveKind::Skill } else { MoveKind::Copy }));
        }
        let (draft, bridges) = linked(trial, here, &before, draft, giver, &moves);
        let questions =
            Vec::from_iter(trial.watched.iter().map(|agent| Question::at_work(agent, &before.root, giver)));
        let is_worse = |asked: &&Question| {
            !before.skills_lost(&draft.files, asked).is_empty()
                || skills_listed_twice(&draft.files, asked) > skills_listed_twice(&before, asked)
        };
        match questions.iter().filter(|_| !moves.is_empty() || !bridges.is_empty()).find(is_worse) {
            Some(asked) => left.extend(moves.iter().map(|it| {
                Left::new(
                    &it.from,
                    format!("{} would then lose a skill, or list one twice", asked.agent.name),
                )
            })),
            None => {
                attempt.draft = draft;
                attempt.moves.extend(moves);
                attempt.bridges.extend(bridges);
            }
        }
    }
}

/// The folders of the skills in `giver` that any agent may be told of, and in which nothing is personal.
fn movable(trial: &Trial<'_>, here: &Snapshot, files: &Snapshot, giver: &Path) -> BTreeSet<PathBuf> {
    let agents = trial.watched.iter().filter(|it| it.skills.is_some());
    let catalogues = Vec::from_iter(
        agents.flat_map(|agent| files.own_skills(&Question::at_work(agent, &files.root, giver))),
    );
    let skills = Vec::from_iter(catalogues.iter().flat_map(|it| it.iter()));
    let manual: BTreeSet<&Path> =
        skills.iter().filter(|it| it.disable_model_invocation).map(|it| &*it.path).collect();
    let homes = Vec::from_iter(
        skill_folders().iter().filter(|name| **name != SHARED_FOLDER).map(|name| giver.join(name)),
    );
    let paths =
        skills.iter().map(|it| &*it.path).filter(|path| path.ends_with(FILE) && !manual.contains(path));
    let paths = paths.filter(|path| {
        files.team.only(path).is_none()
            && hosts::editable(trial.baseline, &files.view(), path).as_deref() == Some(*path)
    });
    let folders = paths
        .filter_map(Path::parent)
        .filter(|folder| homes.iter().any(|home| folder.parent() == Some(home)));
    let mut folders: BTreeSet<PathBuf> = folders.map(Path::to_owned).collect();
    folders.retain(|folder| {
        is_all_shared(here, files, folder) && contents(files, folder).values().all(Option::is_some)
    });
    folders
}

/// With a link to all of the shared folder where an agent's own is empty, and else with one for each skill.
fn linked(
    trial: &Trial<'_>,
    here: &Snapshot,
    before: &Snapshot,
    mut draft: Draft,
    giver: &Path,
    moves: &[Move],
) -> (Draft, Vec<Bridge>) {
    let (shared, mut bridges) = (giver.join(SHARED_FOLDER), Vec::new());
    let mut agents = trial.watched.clone();
    agents.sort_by_key(|agent| !trial.team.contains(agent));
    for agent in agents {
        let Some(own) = own_folder(agent).map(|name| giver.join(name)) else { continue };
        let (asked, view) = (Question::at_work(agent, &before.root, giver), draft.files.view());
        let Ok(skills_found) = draft.files.own_skills(&asked) else { continue };
        let lost = before.skills_lost(&draft.files, &asked);
        let has = |skill: &Path| {
            skills_found.iter().any(|it| it.path.parent().and_then(Path::file_name) == skill.file_name())
        };
        let is_due = |skill: &Path| {
            trial.team.contains(&agent) && before.team.is_meant_for(&skill.join(FILE), agent)
                || moves.iter().any(|it| *it.to == *skill && lost.contains(&it.from.join(FILE)))
        };
        let all = Vec::from_iter(
            view.list(&shared)
                .unwrap_or_default()
                .iter()
                .map(|(name, _)| shared.join(name))
                .filter(|it| view.is_file(&it.join(FILE))),
        );
        let lacking = Vec::from_iter(
            all.iter().filter(|skill| !has(skill) && is_due(skill) && !before.team.is_excluded(skill, true)),
        );
        let is_empty = found::files_below(&view, &own).is_empty() && is_all_shared(here, before, &own);
        let links = match is_empty && lacking.len() == all.len() && !all.is_empty() {
            true => vec![(own, shared.clone())],
            false => Vec::from_iter(
                lacking
                    .iter()
                    .map(|skill| (own.join(skill.file_name().unwrap_or_default()), (*skill).clone())),
            ),
        };
        let is_free = |path: &Path| {
            view.destination(path, instructd_vfs::Follow::Dangling) == path
                && content_at(&draft.files, path).is_none()
                && found::files_below(&view, path).is_empty()
                && trial.baseline.clone.may_share(path)
        };
        let links: Vec<FileEdit> = links
            .iter()
            .filter(|it| is_free(&it.0))
            .map(|(path, to)| (path.clone(), Some(Content::Link(path_between(path, to)))))
            .collect();
        bridges.extend(links.iter().map(|(path, _)| Bridge::new(path, agent, Some(Means::Link))));
        draft = draft.with(links);
    }
    (draft, bridges)
}

/// Its usual folder of skills, unless it reads the shared one.
fn own_folder(agent: &Agent) -> Option<&'static str> {
    let folders = Vec::from_iter(agent.skills?.project_folders());
    folders.first().copied().filter(|_| !folders.contains(&SHARED_FOLDER))
}

/// Whether this checkout has no file in `folder` but those of a clone.
fn is_all_shared(here: &Snapshot, clone: &Snapshot, folder: &Path) -> bool {
    found::files_below(&here.view(), folder).iter().all(|file| content_at(clone, file).is_some())
}

/// By the path from `folder`. A file that cannot be read has `None`.
fn contents(files: &Snapshot, folder: &Path) -> BTreeMap<PathBuf, Option<Content>> {
    let entry = |file: PathBuf| Some((file.strip_prefix(folder).ok()?.to_owned(), content_at(files, &file)));
    found::files_below(&files.view(), folder).into_iter().filter_map(entry).collect()
}
