//! What a client asks.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::wire::{AbsPath, Dialect};

/// The client's values of environment variables; `null` unsets one.
pub type Env = BTreeMap<String, Option<String>>;

query_params! {
    /// Where an agent runs, and what it has touched.
    #[non_exhaustive]
    pub struct Query {}
}

impl Query {
    /// A query that says only where it is asked.
    pub fn at(cwd: AbsPath, root: Option<AbsPath>, env: Env, trusted: Option<bool>) -> Self {
        Self { root, env, trusted, ..Self::new(cwd) }
    }
}

/// How a prompt is made from an answer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromptOptions {
    /// A built-in template, or `NAME` of `templates/NAME.hbs` in the config folder. Default: the dialect's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// The profile that decides which tools are available.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// The tools that the client has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// Values for the template, as `vars.NAME`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vars: Option<Map<String, Value>>,
}
