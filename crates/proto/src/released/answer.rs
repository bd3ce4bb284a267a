//! A query and its answer, with the closed `Dialect`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dialect::Dialect;
use crate::wire::{self, AbsPath, Error, Skipped, Source};

query_params! {
    /// Where an agent runs, and what it has touched.
    pub struct Query {}
}

/// The instructions that apply to a query.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub revision: String,
    pub dialect: Dialect,
    pub root: AbsPath,
    pub trusted: bool,
    pub sources: Vec<Source>,
    pub skipped: Vec<Skipped>,
    pub complete: bool,
    pub env_read: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl From<Query> for wire::Query {
    fn from(Query { cwd, root, dialect, paths, mentions, options, env, content, trusted }: Query) -> Self {
        Self { cwd, root, dialect: dialect.map(Into::into), paths, mentions, options, env, content, trusted }
    }
}

impl TryFrom<wire::Answer> for Answer {
    type Error = Error;

    fn try_from(answer: wire::Answer) -> Result<Self, Error> {
        let dialect = Dialect::try_from(&answer.dialect)?;
        let wire::Answer {
            revision, root, trusted, sources, skipped, complete, env_read, prompt, error, ..
        } = answer;
        Ok(Self { revision, dialect, root, trusted, sources, skipped, complete, env_read, prompt, error })
    }
}
