//! The arguments that several commands share, and how they become params.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use instructd_agents::Agent;
use instructd_client::Endpoint;
pub use instructd_loader::whole_env;
use instructd_proto::wire::{AbsPath, Answer, Dialect, Env, PromptOptions, Query};
use instructd_setup::hook::Hooked;
use serde_json::Value;

/// A folder from the command line; the current one if none is given.
pub fn folder(given: Option<&Path>) -> Result<AbsPath> {
    let path = std::path::absolute(given.unwrap_or(Path::new("."))).context("the current folder is gone")?;
    Ok(path.try_into()?)
}

pub fn dialect_parser() -> impl TypedValueParser<Value = Dialect> {
    PossibleValuesParser::new(instructd_agents::all().map(|agent| agent.id)).map(Dialect::new)
}

pub fn hooked_parser() -> impl TypedValueParser<Value = Hooked> {
    PossibleValuesParser::new(Hooked::all().map(|it| it.agent.id))
        .map(|name| Hooked::called(&name).expect("a possible value"))
}

pub fn all_dialects() -> Vec<Dialect> {
    instructd_agents::all().map(Agent::dialect).collect()
}

/// This process's values of the variables that dialects usually read.
pub fn usual_env() -> Env {
    env_of(instructd_agents::all())
}

/// The same for only these dialects.
pub fn env_of(agents: impl Iterator<Item = &'static Agent>) -> Env {
    let names = instructd_agents::variables(agents).into_iter();
    // Any number of these can set git's config, which says what is personal.
    let of_git = whole_env().into_iter().filter(|(name, _)| name.starts_with("GIT_CONFIG_"));
    names.map(|name| (name.to_owned(), std::env::var(name).ok())).chain(of_git).collect()
}

/// Adds the variables that an answer has read and `env` lacks. Returns whether to ask again.
pub fn learn_env(env: &mut Env, answer: &Answer) -> bool {
    let lacking = answer.env_read.iter().filter(|name| !env.contains_key(*name));
    let learnt: Env =
        lacking.filter_map(|name| Some((name.clone(), Some(std::env::var(name).ok()?)))).collect();
    let ask_again = !learnt.is_empty();
    env.extend(learnt);
    ask_again
}

/// The daemon's socket, with this program as the one to start.
pub fn endpoint() -> Result<Endpoint> {
    Ok(Endpoint::from_env()?.starting(std::env::current_exe()?))
}

#[derive(Args)]
pub struct TrustArgs {
    /// Treat the worktree as trusted, whatever `instructd trust` has stored
    #[arg(long)]
    trusted: bool,
    /// Treat the worktree as not trusted
    #[arg(long, conflicts_with = "trusted")]
    untrusted: bool,
}

impl TrustArgs {
    pub fn value(&self) -> Option<bool> {
        (self.trusted || self.untrusted).then_some(self.trusted)
    }
}

#[derive(Args)]
pub struct QueryArgs {
    /// Where the agent runs [default: the current folder]
    dir: Option<PathBuf>,
    /// Whose rules apply [default: zed, or default_dialect in the config]
    #[arg(long, short, value_parser = dialect_parser())]
    dialect: Option<Dialect>,
    /// The worktree [default: the nearest folder with .git]
    #[arg(long, value_name = "DIR")]
    root: Option<PathBuf>,
    /// A file that the agent has read; may be repeated
    #[arg(long = "read", visible_alias = "path", value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// A file that the prompt names with @; may be repeated
    #[arg(long = "mention", value_name = "FILE")]
    mentions: Vec<PathBuf>,
    /// An option of the dialect, with a JSON or plain value; may be repeated
    #[arg(long = "option", short, value_name = "NAME=VALUE", value_parser = assignment)]
    options: Vec<(String, Value)>,
    #[command(flatten)]
    trust: TrustArgs,
}

impl QueryArgs {
    pub fn into_query(self) -> Result<Query> {
        let absolute =
            |paths: Vec<PathBuf>| paths.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>();
        let root = self.root.map(|root| folder(Some(&root))).transpose()?;
        let mut query = Query::at(folder(self.dir.as_deref())?, root, usual_env(), self.trust.value());
        query.dialect = self.dialect;
        (query.paths, query.mentions) = (absolute(self.paths)?, absolute(self.mentions)?);
        query.options = self.options.into_iter().collect();
        Ok(query)
    }
}

#[derive(Args)]
pub struct PromptArgs {
    /// A built-in template, or NAME of templates/NAME.hbs in the config folder [default: the dialect's]
    #[arg(long, short, value_name = "NAME")]
    template: Option<String>,
    /// The profile that decides which tools are available
    #[arg(long, value_name = "ID")]
    profile: Option<String>,
    /// The tools that the client has
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// A value for the template, as vars.NAME; may be repeated
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = assignment)]
    vars: Option<Vec<(String, Value)>>,
}

impl From<PromptArgs> for PromptOptions {
    fn from(PromptArgs { template, profile, tools, vars }: PromptArgs) -> Self {
        Self { template, profile, tools, vars: vars.map(FromIterator::from_iter) }
    }
}

pub fn assignment(text: &str) -> Result<(String, Value), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    Ok((name.to_owned(), serde_json::from_str(value).unwrap_or_else(|_| value.into())))
}
