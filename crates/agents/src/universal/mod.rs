//! All that the user and the team have written, once, whatever agent it was written for.

mod candidates;
mod gather;
mod skills;
mod synced;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_loader::Loader;
use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::workspace::Workspace;
use instructd_proto::wire::{Error, Reason, Result, Skipped, Source};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::agent::{Agent, Evidence, Load, OnRead, Start};
use crate::names;
use crate::registry::AGENTS;
use crate::team::Team;
use gather::Gatherer;

pub static AGENT: Agent = Agent {
    id: "universal",
    name: "The universal dialect",
    evidence: Evidence::Specified,
    variables: &["GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM", "GIT_CONFIG_SYSTEM"],
    ignores_case: true,
    start: Start::Root,
    on_read: OnRead::Files,
    skills: Some(&skills::RULES),
    template: include_str!("../../templates/universal.hbs"),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    max_bytes: Option<usize>,
    /// The agent that will get the answer. It also gets what the team's file keeps for it.
    reader: Option<String>,
    /// Keeps only what this agent loses by accident.
    beyond: Option<Beyond>,
}

/// An agent that declares [`Agent::beyond`], with its options.
#[derive(Deserialize)]
#[serde(try_from = "BTreeMap<String, Map<String, Value>>")]
struct Beyond(&'static Agent, Map<String, Value>);

impl TryFrom<BTreeMap<String, Map<String, Value>>> for Beyond {
    type Error = String;

    fn try_from(mut given: BTreeMap<String, Map<String, Value>>) -> Result<Self, String> {
        let able = || AGENTS.iter().filter(|agent| agent.beyond.is_some());
        let found = able().find_map(|agent| Some(Self(agent, given.remove(agent.id)?)));
        found.filter(|_| given.is_empty()).ok_or_else(|| {
            format!("expected exactly one key: {}", Vec::from_iter(able().map(|it| it.id)).join(" or "))
        })
    }
}

impl Options {
    fn reader(&self) -> Result<&'static Agent> {
        match (&self.reader, &self.beyond) {
            (Some(id), _) => agent_called(id),
            (None, Some(Beyond(agent, _))) => Ok(agent),
            (None, None) => Ok(&AGENT),
        }
    }
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let options: Options = loader.options()?;
    let (_, ranks) = gather(loader, Some(options.reader()?), &[])?;
    if let Some(max_bytes) = options.max_bytes {
        fit(loader, &ranks, max_bytes);
    }
    if let Some(Beyond(Agent { beyond: Some(keep_only_losses), .. }, options)) = &options.beyond {
        keep_only_losses(loader, options, names::folder_of, names::parse)?;
    }
    Ok(())
}

/// Fills `loader` with each file that applies, whomever it is for, and as often as it is named or imported.
/// `shared` are personal files from the agents' home folders. Returns the team's file.
pub fn gather_to_pass_on(loader: &mut Loader<'_>, shared: &[PathBuf]) -> Result<Team> {
    Ok(gather(loader, None, shared)?.0)
}

/// Fills `loader`, for `reader` or to be passed on. Returns the team's file, and how specific each source is.
fn gather(
    loader: &mut Loader<'_>,
    reader: Option<&'static Agent>,
    shared: &[PathBuf],
) -> Result<(Team, Vec<usize>)> {
    let workspace = Workspace::of(loader);
    let stops = workspace.folders(&workspace.cwd);
    let mut listed = candidates::named_in_settings(loader, workspace.root, reader.is_none(), &stops)?;
    let team = Team::of(loader, &AGENT);
    loader.skipped.extend(team.faults.iter().cloned());
    let Loader { lookup, env, place, .. } = *loader;
    let is_personal = |real: PathBuf| IgnoredFiles::new(lookup, env, &place.real_root).is_personal(&real);
    let is_for_all = |path: &Path| reader.is_some() || !lookup.real_path(path).is_some_and(is_personal);
    let mut gatherer = Gatherer::new(loader, &workspace, &team, reader);
    let personal = candidates::personal(gatherer.loader, shared);
    gatherer.add_group(None, personal, Vec::new());
    for stop in stops {
        let own = candidates::in_folder(gatherer.loader, stop, stop.folder == workspace.root, is_for_all);
        gatherer.add_group(Some(stop.folder), own, listed.remove(stop.folder).unwrap_or_default());
    }
    let ranks = gatherer.ranks;
    let loaded: HashSet<_> = loader.sources.iter().filter_map(|source| source.path.clone()).collect();
    loader.skipped.retain(|entry| {
        !loaded.contains(&entry.path) || matches!(entry.reason, Reason::Remote | Reason::TooBroad)
    });
    Ok((team, ranks))
}

fn agent_called(id: &str) -> Result<&'static Agent> {
    let known = AGENTS.iter().copied().find(|agent| agent.id == id);
    known.ok_or_else(|| Error::param("options.reader", format!("`{id:.80}` is not an agent's dialect")))
}

/// Drops whole files, the most general first, until the rest fits.
fn fit(loader: &mut Loader<'_>, ranks: &[usize], max_bytes: usize) {
    let mut total: usize = loader.sources.iter().map(|source| source.bytes).sum();
    let mut sources: Vec<Option<Source>> = loader.sources.drain(..).map(Some).collect();
    let mut order: Vec<usize> = (0..sources.len()).collect();
    order.sort_by_key(|&index| ranks[index]);
    for index in order {
        if let Some(Source { path: Some(path), bytes, .. }) =
            sources[index].take_if(|it| total > max_bytes && it.bytes > 0)
        {
            total -= bytes;
            let message = format!("its {bytes} bytes do not fit into the {max_bytes} that are allowed");
            loader.skip(Skipped::new(&path, Reason::OverBudget, message).key("max_bytes"));
        }
    }
    loader.sources = sources.into_iter().flatten().collect();
}
