//! From a query to an agent's skills.

use instructd_loader::place::Place;
use instructd_loader::skills::{self, Catalogue, Rules, Search};
use instructd_loader::{Environment, Host, Loader, seal};
use instructd_proto::wire::profile::{SkillList, SkillReadParams, SkillText};
use instructd_proto::wire::{Answer, Dialect, Query, Result};
use instructd_vfs::View;

use crate::agent::Agent;
use crate::by_name;
use crate::dialects::zed;
use crate::registry::AGENTS;
use crate::skill_folders::{on_the_way, personal_folders};

/// The skills of the query's dialect, and why it lacks each other one.
///
/// A query that names no dialect gets Zed's, and nothing on the skills that lie where Zed does not look.
pub fn skills(view: &View, host: &Host, query: &Query) -> Result<SkillList> {
    list(view, host, &Environment::new(&query.env, host), query, query.dialect.as_ref())
}

/// Adds the skills of its dialect to the answer to `query`.
pub fn with_skills(view: &View, host: &Host, query: &Query, mut answer: Answer) -> Result<Answer> {
    let env = Environment::new(&query.env, host);
    answer.skills = Some(list(view, host, &env, query, Some(&answer.dialect))?);
    answer.env_read.extend(env.names_read());
    answer.env_read.sort();
    answer.env_read.dedup();
    Ok(seal(answer, query.content))
}

fn list(
    view: &View,
    host: &Host,
    env: &Environment<'_>,
    query: &Query,
    dialect: Option<&Dialect>,
) -> Result<SkillList> {
    let agent = agent_of(dialect)?;
    let place = Place::of(view, host, env, query)?;
    let mut loader = Loader::new(view.into(), env, &place, &query.options);
    let mut search = begin(&mut loader, agent);
    search.looks_beyond = dialect.is_some();
    let mut list = complete(search)?.list;
    list.skipped.extend(place.trust_fault);
    Ok(list)
}

/// A skill's instructions, or another file in its folder.
pub fn read_skill(view: &View, host: &Host, params: SkillReadParams) -> Result<SkillText> {
    let (query, name, path) = params.split();
    skills::read(view, skills(view, host, &query)?, &name, path.as_deref())
}

/// The same skills as they would be if the user let it use the project's, with the causes as types.
/// Without trust, still no link is followed out of the worktree.
pub fn inspect_skills(view: &View, host: &Host, query: &Query) -> Result<Catalogue> {
    let env = Environment::new(&query.env, host);
    let place = Place::of(view, host, &env, query)?;
    let mut loader = Loader::new(view.into(), &env, &place, &query.options);
    let mut search = begin(&mut loader, agent_of(query.dialect.as_ref())?);
    (search.looks_beyond, search.lacks_trust) = (true, false);
    complete(search)
}

/// The same, without a word on the skills that lie where the agent does not look.
pub fn without_others(view: &View, host: &Host, query: &Query) -> Result<SkillList> {
    let env = Environment::new(&query.env, host);
    let place = Place::of(view, host, &env, query)?;
    let mut loader = Loader::new(view.into(), &env, &place, &query.options);
    let mut search = begin(&mut loader, agent_of(query.dialect.as_ref())?);
    search.lacks_trust = false;
    Ok(complete(search)?.list)
}

fn agent_of(dialect: Option<&Dialect>) -> Result<&'static Agent> {
    dialect.map_or(Ok(&zed::AGENT), |dialect| by_name::find("dialect", dialect.name()))
}

fn begin<'l, 'a>(loader: &'l mut Loader<'a>, agent: &Agent) -> Search<'l, 'a> {
    let own = agent.home.of(loader);
    Search::new(loader, agent.name, own, agent.skills.unwrap_or(&Rules::DEFAULTS))
}

fn complete(mut search: Search<'_, '_>) -> Result<Catalogue> {
    search.run()?;
    if search.looks_beyond {
        let mut folders = on_the_way(search.loader);
        folders.extend(AGENTS.iter().flat_map(|agent| personal_folders(search.loader, agent)));
        search.list_elsewhere(&folders);
    }
    Ok(search.finish())
}
