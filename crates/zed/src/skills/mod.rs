//! Skills: folders with a `SKILL.md`, which the prompt names and the model loads when it needs one.

mod file;
mod read;

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_loader::place::Place;
use instructd_loader::{Environment, Host, Loader, Reach};
use instructd_proto::wire::profile::{Skill, SkillList, SkillListParams};
use instructd_proto::wire::{Query, Reason, Result, Scope, Skipped};
use instructd_vfs::{Fault, View};

pub(super) use file::{FILE_BYTES, NAME_CHARS};
pub use read::read;

pub(super) const FOLDER: &str = ".agents/skills";
pub(super) const FILE: &str = "SKILL.md";

/// Zed's limit on the names and descriptions in a prompt.
const CATALOGUE_BYTES: usize = 50 * 1024;

pub fn list(view: &View, host: &Host, params: SkillListParams) -> Result<SkillList> {
    let SkillListParams { cwd, root, env, trusted } = params;
    let query = Query::at(cwd, root, env, trusted);
    let env = Environment::new(&query.env, host);
    let place = Place::of(view, host, &env, &query)?;
    let mut list = available(view, &env, std::slice::from_ref(&place.root), place.trusted);
    list.skipped.extend(place.trust_fault);
    Ok(list)
}

/// The personal skills and the worktree's, as they would be with trust.
/// Without it, no link is followed out of the worktree.
pub fn inspect(view: &View, env: &Environment<'_>, place: &Place) -> SkillList {
    let reach = if place.trusted { Reach::Anywhere } else { Reach::Within(place.real_root.clone()) };
    discover(view, env, std::slice::from_ref(&place.root), Some(&reach))
}

/// The skills that an agent gets in a project with these roots.
pub fn available(view: &View, env: &Environment<'_>, roots: &[PathBuf], trusted: bool) -> SkillList {
    discover(view, env, roots, trusted.then_some(&Reach::Anywhere))
}

/// Without `project_reach`, the roots' skills are not read at all.
fn discover(
    view: &View,
    env: &Environment<'_>,
    roots: &[PathBuf],
    project_reach: Option<&Reach>,
) -> SkillList {
    let personal = env.home().map(|home| (home.join(FOLDER), Scope::Personal, Some(&Reach::Anywhere)));
    let project = roots.iter().map(|root| (root.join(FOLDER), Scope::Project, project_reach));
    let (mut list, mut seen) = (SkillList::default(), HashSet::new());
    for (folder, scope, reach) in personal.into_iter().chain(project) {
        let Some(real) = view.real_path(&folder).filter(|real| seen.insert(real.clone())) else { continue };
        match reach {
            Some(reach) if reach.allows(&real) => scan(view, &folder, scope, reach, &mut list),
            Some(_) => list.skipped.push(Loader::untrusted(&folder)),
            None => {
                let message = "a worktree's skills load only after `instructd trust`";
                list.skipped.push(Skipped::new(&folder, Reason::Untrusted, message));
            }
        }
    }
    apply_overrides(&mut list);
    fill_catalogue(&mut list);
    list
}

fn scan(view: &View, folder: &Path, scope: Scope, reach: &Reach, list: &mut SkillList) {
    let entries = match view.list(folder) {
        Ok(entries) => entries,
        Err(fault) => return list.skipped.push(Skipped::new(folder, Reason::Unreadable, fault.to_string())),
    };
    for (name, _) in entries.iter() {
        match load(view, &folder.join(name), scope, reach) {
            Ok(skill) => list.skills.extend(skill),
            Err(entry) => list.skipped.push(*entry),
        }
    }
}

/// The skill in `folder`, if it is meant to hold one.
fn load(view: &View, folder: &Path, scope: Scope, reach: &Reach) -> Result<Option<Skill>, Box<Skipped>> {
    let path = folder.join(FILE);
    let invalid = |path: &Path, message: String| Skipped::new(path, Reason::InvalidSkill, message);
    if [folder, &path].iter().any(|path| view.real_path(path).is_some_and(|real| !reach.allows(&real))) {
        return Err(Loader::untrusted(&path).into());
    }
    let file = match view.find(folder).and_then(|_| view.read(&path)) {
        Ok(file) => file,
        Err(Fault::Absent) => {
            let message = format!("Zed reads only the spelling {FILE}");
            let other = view.spellings(folder, FILE).pop();
            return other.map_or(Ok(None), |name| Err(invalid(&folder.join(name), message).into()));
        }
        Err(fault) => return Err(invalid(&path, fault.to_string()).into()),
    };
    let skill = file::parse(&path, scope, &file.bytes);
    skill.map(Some).map_err(|problem| invalid(&path, problem.message).line(problem.line).into())
}

/// A project's skill beats a personal one. Otherwise the first of a name wins.
fn apply_overrides(list: &mut SkillList) {
    let mut places = HashMap::new();
    for mut skill in std::mem::take(&mut list.skills) {
        match places.entry(skill.name.clone()) {
            Entry::Vacant(place) => {
                place.insert(list.skills.len());
                list.skills.push(skill);
            }
            Entry::Occupied(place) => {
                let kept = &mut list.skills[*place.get()];
                if kept.scope == Scope::Personal && skill.scope == Scope::Project {
                    std::mem::swap(kept, &mut skill);
                }
                let message = "another skill has the same name";
                list.skipped.push(Skipped::new(&skill.path, Reason::Shadowed, message).by(&kept.path));
            }
        }
    }
}

fn fill_catalogue(list: &mut SkillList) {
    let mut bytes = 0;
    for skill in list.skills.iter_mut().filter(|skill| !skill.disable_model_invocation) {
        bytes += skill.name.len() + skill.description.len();
        skill.in_catalogue = bytes <= CATALOGUE_BYTES;
        if !skill.in_catalogue {
            let message = format!("the prompt's {} KiB for skills are spent", CATALOGUE_BYTES >> 10);
            list.skipped.push(Skipped::new(&skill.path, Reason::OverBudget, message));
        }
    }
}

fn folder_of(skill_file: &Path) -> &Path {
    skill_file.parent().unwrap_or(skill_file)
}
