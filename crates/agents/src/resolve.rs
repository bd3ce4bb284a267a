//! From a query to an answer.

use instructd_loader::place::Place;
use instructd_loader::{Environment, Host, Loader, Prediction, seal};
use instructd_proto::wire::{AbsPath, Answer, Dialect, Error, PromptOptions, Query, Result};
use instructd_vfs::{Kind, View};

use crate::config::Config;
use crate::prompt::{self, Extras};
use crate::{Agent, by_name, declared, names};

/// Answers a query, with a prompt if `prompt` is given. All that this depends on ends up in `view`.
pub fn resolve(view: &View, host: &Host, query: &Query, prompt: Option<&PromptOptions>) -> Result<Answer> {
    load(view, host, query, |agent, mut loader| {
        let extras = prompt.map(|options| Extras::gather(view, &mut loader, agent, options)).transpose()?;
        let kind = |is_folder: bool| if is_folder { Kind::Folder } else { Kind::File };
        let names = Vec::from_iter(names::all().iter().map(|it| (it.spec.name, kind(it.spec.is_folder()))));
        loader.list_unread(agent.name, &names);

        let mut answer = loader.finish(agent.dialect()).answer;
        if let Some((options, extras)) = prompt.zip(extras) {
            answer.prompt = Some(prompt::render(view, host, &answer, &extras, options)?);
        }
        Ok(seal(answer, query.content))
    })
}

/// As [`resolve`], with the causes as types and without a revision. It does not look for the files that only
/// other agents read, so no change to those can touch it.
pub fn predict(view: &View, host: &Host, query: &Query) -> Result<Prediction> {
    load(view, host, query, |agent, loader| Ok(loader.finish(agent.dialect())))
}

fn load<T>(
    view: &View,
    host: &Host,
    query: &Query,
    finish: impl FnOnce(&'static Agent, Loader<'_>) -> Result<T>,
) -> Result<T> {
    let (config, config_fault) = Config::load(view, host);
    let agent = match &query.dialect {
        Some(dialect) => by_name::find("dialect", dialect.name())?,
        None => config.default_dialect,
    };
    let env = Environment::new(&query.env, host);
    let place = Place::of(view, host, &env, query)?;

    let mut loader = Loader::new(view.into(), &env, &place, &query.options);
    declared::load(agent, &mut loader)?;
    loader.note_repeats();
    loader.skipped.extend([config_fault, place.trust_fault.clone()].into_iter().flatten());
    finish(agent, loader)
}

/// What a subscriber gets while no answer can be made.
pub fn failure(dialect: Option<Dialect>, root: AbsPath, error: Error) -> Answer {
    let mut answer =
        Answer::new(dialect.unwrap_or_else(|| Config::default().default_dialect.dialect()), root);
    answer.error = Some(error);
    seal(answer, None)
}
