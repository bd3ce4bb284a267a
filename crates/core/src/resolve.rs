//! From a query to an answer.

use instructd_proto::wire::{AbsPath, Answer, Dialect, Error, PromptOptions, Query, Result};

use crate::config::Config;
use crate::environment::Environment;
use crate::loader::{Loader, seal};
use crate::place::Place;
use crate::prompt::{self, Extras};
use crate::view::View;
use crate::{Host, dialect};

/// Answers a query, with a prompt if `prompt` is given. All that this depends on ends up in `view`.
pub fn resolve(view: &View, host: &Host, query: &Query, prompt: Option<&PromptOptions>) -> Result<Answer> {
    let (config, config_fault) = Config::load(view, host);
    let dialect = query.dialect.unwrap_or(config.default_dialect);
    let rules = dialect::rules(dialect);
    let env = Environment::new(&query.env, host);
    let place = Place::of(view, host, &env, query)?;

    let mut loader = Loader::new(view, &env, &place, &query.options);
    (rules.load)(&mut loader)?;
    loader.skipped.extend(config_fault.into_iter().chain(place.trust_fault.clone()));
    let extras = prompt.map(|options| Extras::gather(&mut loader, dialect, options)).transpose()?;

    let mut answer = loader.finish(dialect, rules.agent);
    if let Some((options, extras)) = prompt.zip(extras) {
        answer.prompt = Some(prompt::render(view, host, &answer, &extras, options)?);
    }
    Ok(seal(answer, query.content))
}

/// What a subscriber gets while no answer can be made.
pub fn failure(dialect: Dialect, root: AbsPath, error: Error) -> Answer {
    let answer = Answer {
        revision: String::new(),
        dialect,
        root,
        trusted: false,
        sources: Vec::new(),
        skipped: Vec::new(),
        complete: false,
        env_read: Vec::new(),
        prompt: None,
        error: Some(error),
    };
    seal(answer, None)
}
