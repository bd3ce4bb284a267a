//! Skills: folders with a `SKILL.md`, which the prompt names and the model loads when it needs one.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_proto::profile::{Skill, SkillList, SkillListParams, SkillReadParams, SkillText};
use instructd_proto::{AbsPath, Error, ErrorKind, Query, Reason, Result, Scope, Skipped};
use path_clean::PathClean;
use serde_json::Value;

use crate::environment::Environment;
use crate::loader::{Loader, Reach};
use crate::place::Place;
use crate::syntax::Problem;
use crate::syntax::frontmatter::{self, Fields};
use crate::view::{Fault, View};
use crate::{Host, text};

pub(super) const FOLDER: &str = ".agents/skills";
pub(super) const FILE: &str = "SKILL.md";

// Zed's limits.
pub(super) const NAME_CHARS: usize = 64;
pub(super) const FILE_BYTES: usize = 100 * 1024;
const DESCRIPTION_CHARS: usize = 1024;
const CATALOGUE_BYTES: usize = 50 * 1024;

pub fn list(view: &View, host: &Host, params: SkillListParams) -> Result<SkillList> {
    let SkillListParams { cwd, root, env, trusted } = params;
    let query = Query { root, env, trusted, ..Query::new(cwd) };
    let env = Environment::new(&query.env, host);
    let place = Place::of(view, host, &env, &query)?;
    let mut list = available(view, &env, std::slice::from_ref(&place.root), place.trusted);
    list.skipped.extend(place.trust_fault);
    Ok(list)
}

pub fn read(view: &View, host: &Host, params: SkillReadParams) -> Result<SkillText> {
    let SkillReadParams { cwd, root, env, trusted, name, path } = params;
    let SkillList { skills, skipped } = list(view, host, SkillListParams { cwd, root, env, trusted })?;
    let skill =
        skills.into_iter().find(|skill| skill.name == name).ok_or_else(|| unknown(&name, &skipped))?;
    let file = match &path {
        Some(path) => inside(view, &skill, path)?,
        None => skill.path.to_path_buf(),
    };
    let bytes = view.read(&file).map_err(|fault| match fault {
        Fault::Absent => Error::new(ErrorKind::NotFound, format!("{}: {fault}", file.display())),
        _ => Error::io(&file, fault),
    })?;
    let text = text::by_mark(&bytes.bytes).map_err(|cause| Error::io(&file, cause))?;
    let content = if path.is_some() { &text } else { frontmatter::split(text.trim_start()).body.trim() };
    Ok(SkillText { content: content.to_owned(), path: AbsPath::assert(file), skill })
}

/// The personal skills and the worktree's, as they would be with trust.
/// Without it, no link is followed out of the worktree.
pub fn inspect(view: &View, env: &Environment<'_>, place: &Place) -> SkillList {
    let reach = if place.trusted { Reach::Anywhere } else { Reach::Within(place.real_root.clone()) };
    discover(view, env, std::slice::from_ref(&place.root), Some(&reach))
}

/// The skills that an agent gets in a project with these roots.
pub(crate) fn available(view: &View, env: &Environment<'_>, roots: &[PathBuf], trusted: bool) -> SkillList {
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
    let skill = parse(&path, scope, &file.bytes);
    skill.map(Some).map_err(|problem| invalid(&path, problem.message).line(problem.line).into())
}

fn parse(path: &Path, scope: Scope, bytes: &[u8]) -> Result<Skill, Problem> {
    let problem = |message: String, line: Option<usize>| Problem { message, line };
    if bytes.len() > FILE_BYTES {
        return Err(problem(format!("it is larger than Zed's limit of {} KiB", FILE_BYTES >> 10), None));
    }
    let text = text::by_mark(bytes).map_err(|cause| problem(cause.to_string(), cause.line))?;
    let head = frontmatter::split(text.trim_start()).head;
    let head =
        head.ok_or_else(|| problem("it has no frontmatter between two `---` lines".into(), Some(1)))?;
    let fields = Fields::strict(head)
        .map_err(|cause| problem(format!("its frontmatter is not valid YAML: {cause}"), cause.line))?;
    let wrong = |key: &str, fault: &str| {
        let line = text.lines().position(|line| line.split_once(':').is_some_and(|(it, _)| it == key));
        problem(format!("`{key}` {fault}"), line.map(|index| index + 1))
    };
    let required = |key: &str| match fields.get(key) {
        Some(value @ (Value::Number(_) | Value::Bool(_))) => Ok(value.to_string()),
        _ => fields.text(key).map(String::from).ok_or_else(|| wrong(key, "is missing, empty or not text")),
    };

    let (name, description) = (required("name")?, required("description")?);
    if !is_valid_name(&name) {
        return Err(wrong(
            "name",
            &format!("must be 1 to {NAME_CHARS} of a-z, 0-9 and single inner hyphens"),
        ));
    }
    if folder_of(path).file_name().is_none_or(|folder| folder != name.as_str()) {
        return Err(wrong("name", &format!("is {name}, which is not the name of its folder")));
    }
    if description.chars().count() > DESCRIPTION_CHARS {
        return Err(wrong("description", &format!("is longer than {DESCRIPTION_CHARS} characters")));
    }
    let disable_model_invocation = match fields.get("disable-model-invocation") {
        None => false,
        Some(value) => {
            value.as_bool().ok_or_else(|| wrong("disable-model-invocation", "must be true or false"))?
        }
    };
    let path = AbsPath::assert(path);
    Ok(Skill { name, description, path, scope, disable_model_invocation, in_catalogue: false })
}

fn is_valid_name(name: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9'));
    name.len() <= NAME_CHARS && name.split('-').all(is_word)
}

/// A project's skill beats a personal one. Of two worktrees, the first wins.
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
                if kept.scope == Scope::Personal {
                    std::mem::swap(kept, &mut skill);
                }
                let message = "a skill of the project has the same name";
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

/// `text` with one space for each run of spaces, line ends and other control characters.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

fn folder_of(skill_file: &Path) -> &Path {
    skill_file.parent().unwrap_or(skill_file)
}

/// The file that `path` names in a skill's folder.
fn inside(view: &View, skill: &Skill, path: &Path) -> Result<PathBuf> {
    let folder = folder_of(&skill.path).clean();
    let file = folder.join(path).clean();
    // The nearest part that exists decides, so that the error tells nothing of what lies outside.
    let stays = || {
        let real = file.ancestors().find_map(|part| view.real_path(part));
        real.zip(view.real_path(&folder)).is_some_and(|(real, folder)| real.starts_with(folder))
    };
    // `SKILL.md` is the skill itself, wherever a link keeps it.
    let is_short = path.as_os_str().len() <= instructd_proto::limits::PATH_BYTES;
    if is_short && file.starts_with(&folder) && (file == folder.join(FILE) || stays()) {
        return Ok(file);
    }
    Err(Error::param("path", format!("it names no file in the folder of the skill {}", skill.name)))
}

fn unknown(name: &str, skipped: &[Skipped]) -> Error {
    let is_about_it = |entry: &&Skipped| folder_of(&entry.path).file_name().is_some_and(|it| it == name);
    let cause = skipped.iter().find(is_about_it).or(skipped.iter().find(|it| it.reason == Reason::Untrusted));
    let cause = cause.map(|entry| format!(" ({}: {})", entry.path, entry.message)).unwrap_or_default();
    Error::new(ErrorKind::NotFound, format!("no skill {name:?}{cause}"))
}
