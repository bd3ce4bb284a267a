//! The files that `universal` tries: by their names, and because an agent's settings name them.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use instructd_loader::rule::RuleFormat;
use instructd_loader::workspace::Stop;
use instructd_loader::{Loader, Lookup};
use instructd_proto::wire::{Reason, Result, Scope, Skipped, Why};
use instructd_vfs::Fault;
use serde_json::Map;

use crate::agent::{Agent, Finder, Role};
use crate::declared;
use crate::names::{self, Name};
use crate::registry::AGENTS;

pub struct Candidate {
    pub path: PathBuf,
    pub scope: Scope,
    pub format: Option<&'static RuleFormat>,
    pub why: Why,
    pub by: Option<PathBuf>,
    /// Whether an import or a setting names it, and not its own name.
    pub is_indirect: bool,
    /// How the agents that read it find imports, where that is not as Markdown has it.
    pub finders: Vec<Finder>,
}

impl Candidate {
    pub fn new(path: PathBuf, scope: Scope, why: Why, by: Option<&Path>) -> Self {
        let by = by.map(Path::to_owned);
        Self { path, scope, format: None, why, by, is_indirect: false, finders: Vec::new() }
    }
}

pub fn personal(loader: &mut Loader<'_>, shared: &[PathBuf]) -> Vec<Candidate> {
    let first = own_or_lent(loader);
    let paths = first.iter().chain(shared.iter().filter(|path| Some(*path) != first.as_ref()));
    paths.map(|path| Candidate::new(path.clone(), Scope::Personal, Why::Start, None)).collect()
}

/// Our own personal file, else the one that an agent lends.
fn own_or_lent(loader: &mut Loader<'_>) -> Option<PathBuf> {
    let homes = AGENTS.iter().filter(|agent| agent.lends_personal_file).map(|agent| agent.home.of(loader));
    let (lookup, folders) =
        (loader.lookup, Vec::from_iter([loader.env.own_config()].into_iter().chain(homes)));
    let mut paths = folders.iter().flatten().filter_map(|folder| spelled(lookup, folder, "AGENTS.md", true));
    let (path, other) = (paths.next()?, paths.next());
    if let Some(other) = other {
        loader.shadow(&other, &path, "instructd's own personal file takes its place");
    }
    Some(path)
}

/// The shared files of a folder, then its rules, then its local files. Only an override for which `is_for_all`
/// holds takes another file's place.
pub fn in_folder(
    loader: &mut Loader<'_>,
    stop: Stop<'_>,
    is_root: bool,
    mut is_for_all: impl FnMut(&Path) -> bool,
) -> Vec<Candidate> {
    let (lookup, folder) = (loader.lookup, stop.folder);
    loader.visit(folder);
    let mut found = Vec::new();
    let mut overridden: Option<(&str, PathBuf)> = None;
    for name @ Name { spec, .. } in names::all() {
        // Below the root, `agents.md` is a page about agents.
        let any_case = is_root && spec.role != Role::LastResort;
        let otherwise = || name.other_spellings().find_map(|other| spelled(lookup, folder, other, false));
        let Some(path) = spelled(lookup, folder, spec.name, any_case).or_else(otherwise) else { continue };
        let scope = if spec.role == Role::Local { Scope::Local } else { Scope::Project };
        let candidate = |path: PathBuf| Candidate {
            format: spec.format,
            finders: name.finders(),
            ..Candidate::new(path, scope, stop.why, stop.by)
        };
        if let Some(format) = spec.format {
            found.extend(rules_in(loader, folder, &path, spec.name, format).into_iter().map(candidate));
        } else if let Some((_, by)) = overridden.as_ref().filter(|(plain, _)| *plain == spec.name) {
            let message = format!("{} takes its place", by.file_name().unwrap_or_default().display());
            loader.shadow(&path, by, &message);
        } else if !is_also_a_rule_folder(lookup, name, &path) && !is_needless(lookup, folder, name) {
            if let Role::Overrides(plain) = spec.role
                && lookup.is_file(&path)
                && is_for_all(&path)
            {
                overridden = Some((plain, path.clone()));
            }
            shadow_other_spellings(loader, &path);
            found.push(candidate(path));
        }
    }
    found.sort_by_key(|candidate| candidate.scope == Scope::Local);
    found
}

/// The project's files that an agent has only because a setting names them, by the folder that gives them.
/// `lists_faults` has `loader` list each file of settings that cannot be read, and so may name more.
pub fn named_in_settings<'w>(
    loader: &mut Loader<'_>,
    root: &Path,
    lists_faults: bool,
    stops: &[Stop<'w>],
) -> Result<HashMap<&'w Path, Vec<Candidate>>> {
    let has_settings = |agent: &&&Agent| {
        let at_start = stops.iter().filter(|stop| stop.why == Why::Start);
        let in_project = at_start.flat_map(|stop| agent.settings.iter().map(|name| stop.folder.join(name)));
        in_project.chain(agent.home.of(loader)).any(|path| loader.lookup.exists(&path))
    };
    let by_folder: HashMap<&Path, &Stop<'w>> = stops.iter().map(|stop| (stop.folder, stop)).collect();
    let (options, mut listed) = (Map::new(), HashMap::<&Path, Vec<Candidate>>::default());
    let mut faults = Vec::new();
    for agent in AGENTS.iter().filter(|agent| agent.file_list.is_some()).filter(has_settings) {
        let mut theirs = loader.for_another(&options);
        declared::load(agent, &mut theirs)?;
        let is_unusable = |it: &&Skipped| it.reason == Reason::InvalidSettings && it.key.is_none();
        faults.extend(theirs.skipped.iter().filter(is_unusable).filter(|_| lists_faults).cloned());
        let sources = theirs.sources.iter().filter(|it| it.scope == Scope::Project && it.key.is_none());
        for source in
            sources.filter(|it| !theirs.system_prompts.iter().any(|path| it.path.as_deref() == Some(path)))
        {
            let relative = source.path.as_ref().and_then(|it| it.strip_prefix(&loader.place.real_root).ok());
            let is_listed = source.why == Why::Setting;
            let Some(relative) = relative.filter(|it| is_listed || !names::is_instruction_path(it)) else {
                continue;
            };
            let path = root.join(relative);
            let beside = path.parent().and_then(|folder| by_folder.get(folder)).filter(|_| !is_listed);
            let Some(stop) = beside.copied().or(stops.first()) else { continue };
            let (why, by) = if stop.why == Why::Start {
                (Why::Setting, source.by.as_deref())
            } else {
                (stop.why, stop.by)
            };
            let finders = Vec::from_iter(agent.imports.finder());
            let candidate =
                Candidate { is_indirect: true, finders, ..Candidate::new(path, Scope::Project, why, by) };
            listed.entry(stop.folder).or_default().push(candidate);
        }
    }
    loader.skipped.extend(faults);
    Ok(listed)
}

/// Sorted by path. Other files in the folder are listed as skipped.
fn rules_in(
    loader: &mut Loader<'_>,
    folder: &Path,
    top: &Path,
    name: &str,
    format: &RuleFormat,
) -> Vec<PathBuf> {
    let endings = [format.endings, format.mistaken_endings].concat();
    let mut paths = loader.files_below(top, &loader.reach(folder));
    paths.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    let is_other = |path: &mut PathBuf| {
        let path = path.to_string_lossy().to_ascii_lowercase();
        !endings.iter().any(|ending| path.ends_with(ending))
    };
    for path in paths.extract_if(.., is_other) {
        let message = format!("a rule in {name} ends in {}", endings.join(" or "));
        loader.skip(Skipped::new(&path, Reason::WrongExtension, message));
    }
    paths
}

fn is_also_a_rule_folder(lookup: Lookup<'_>, file: &Name, path: &Path) -> bool {
    lookup.is_folder(path)
        && names::all().iter().any(|it| it.spec.is_folder() && it.spec.name == file.spec.name)
}

/// Whether `name` is a last resort, and each agent that knows it has an earlier name in `folder`.
fn is_needless(lookup: Lookup<'_>, folder: &Path, name: &Name) -> bool {
    name.spec.role == Role::LastResort
        && name.seekers.iter().all(|(agent, _)| {
            let mut earlier = agent.files.iter().take_while(|spec| spec.name != name.spec.name);
            earlier.any(|spec| lookup.exists(&folder.join(spec.name)))
        })
}

/// The path of `name` in `folder`, if there is one. With `any_case`, another spelling stands in for a missing one.
fn spelled(lookup: Lookup<'_>, folder: &Path, name: &str, any_case: bool) -> Option<PathBuf> {
    name.split('/').try_fold(folder.to_owned(), |folder, name| {
        // On some file systems a name opens a file that is spelled otherwise, so the listing decides.
        let spellings = lookup.try_spellings(&folder, name);
        if spellings.as_ref().is_ok_and(|all| !all.iter().any(|it| any_case || it == name)) {
            return None;
        }
        let exact = folder.join(name);
        if lookup.find(&exact).err() != Some(Fault::Absent) {
            return Some(exact);
        }
        spellings.ok()?.first().map(|other| folder.join(other))
    })
}

fn shadow_other_spellings(loader: &mut Loader<'_>, path: &Path) {
    let Some((folder, name)) = path.parent().zip(path.file_name()) else { return };
    let spellings = loader.lookup.spellings(folder, &name.to_string_lossy());
    // Where letter case does not matter, the one spelling is the file itself.
    for other in spellings.iter().filter(|other| spellings.len() > 1 && *other != name) {
        loader.shadow(&folder.join(other), path, "its name differs only in letter case");
    }
}
