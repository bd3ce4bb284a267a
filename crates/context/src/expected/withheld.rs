//! What an agent never lacks, though it is among the audience: what its user has turned off, and what is not the
//! project's.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use instructd_agents::personal::Personal;
use instructd_agents::{Agent, Role, names};
use instructd_loader::Loader;
use instructd_proto::wire::{AbsPath, Reason, Result, Scope, Skipped, Source, Why};

use crate::audience::Audiences;

const DEPENDENCY_FOLDERS: [&str; 7] =
    ["node_modules", "site-packages", ".venv", "third-party", "third_party", "vendor", "vendored"];

/// Why each of `sources` is not for `agent`, by its path. `own` holds what the agent has loaded.
pub fn among(
    sources: &[Source],
    agent: &Agent,
    own: &mut Loader<'_>,
    audiences: &Audiences<'_>,
    shared: &Personal,
) -> Result<HashMap<PathBuf, Skipped>> {
    let on_purpose = (agent.on_purpose)(own, sources)?.into_iter();
    let mut withheld: HashMap<_, _> = on_purpose.map(|entry| (entry.path.to_path_buf(), entry)).collect();
    for source in sources {
        let Some(path) = source.path.as_deref() else { continue };
        let real = source.real_path.as_deref().unwrap_or(path);
        let importer = source.by.as_deref().filter(|_| source.why == Why::Import);
        let because = |message: &str| Some(Skipped::new(path, Reason::Excluded, message));
        let entry = if let Some(entry) = importer.and_then(|importer| withheld.get(importer)) {
            Some(Skipped { path: AbsPath::assert(path), ..entry.clone() })
        } else if importer.is_none() && is_overridden(path, agent, own, audiences) {
            because("a personal override takes its place")
        } else if !shared.has(path) && is_personal_to_another(source, real, agent, own) {
            because("it is another agent's personal file")
        } else if importer.is_none() && is_in_a_dependency(path, own) {
            because("it lies in a dependency")
        } else {
            None
        };
        withheld.extend(entry.map(|entry| (path.to_owned(), entry)));
    }
    Ok(withheld)
}

fn is_overridden(path: &Path, agent: &Agent, own: &Loader<'_>, audiences: &Audiences<'_>) -> bool {
    let overrides =
        agent.files.iter().filter(|it| matches!(it.role, Role::Overrides(name) if path.ends_with(name)));
    let mut files = overrides.map(|spec| path.with_file_name(spec.name));
    files.any(|file| own.lookup.real_path(&file).is_some_and(|real| audiences.is_personal(&file, &real)))
}

/// Our own personal file is for every agent, wherever it leads.
fn is_personal_to_another(source: &Source, real: &Path, agent: &Agent, own: &Loader<'_>) -> bool {
    if source.scope == Scope::Personal {
        let (path, ours) = (source.path.as_deref().unwrap_or(real), own.env.own_config());
        let is_in = |folder: Option<PathBuf>| folder.is_some_and(|folder| path.starts_with(folder));
        let is_shared = own.env.home().map(|home| home.join(".agents"));
        return source.why != Why::Import && !is_in(ours) && !is_in(is_shared) && !is_in(agent.home.of(own));
    }
    let mut homes =
        instructd_agents::all().filter(|other| *other != agent).filter_map(|other| other.home.of(own));
    !real.starts_with(&own.place.real_root)
        && homes.any(|home| own.lookup.real_path(&home).is_some_and(|home| real.starts_with(home)))
}

/// An agent that is started inside a dependency works on that.
fn is_in_a_dependency(path: &Path, own: &Loader<'_>) -> bool {
    let place = own.place;
    let Ok(relative) = path.strip_prefix(&place.root) else { return false };
    let start = place.real_cwd.strip_prefix(&place.real_root).unwrap_or(Path::new(""));
    let is_dependency = |folder: &Path| DEPENDENCY_FOLDERS.iter().any(|name| folder.ends_with(name));
    names::folder_of(relative).ancestors().any(|folder| is_dependency(folder) && !start.starts_with(folder))
}
