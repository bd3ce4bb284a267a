//! What a client asks.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The client's values of environment variables; `null` unsets one.
pub type Env = BTreeMap<String, Option<String>>;

/// Whose rules decide what loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Zed,
    Zett,
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    Cursor,
    Universal,
}

impl Dialect {
    pub const ALL: [Self; 9] = [
        Self::Zed,
        Self::Zett,
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Copilot,
        Self::Cursor,
        Self::Universal,
    ];

    /// The name on the wire and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zed => "zed",
            Self::Zett => "zett",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
            Self::Universal => "universal",
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

/// Declares params that hold a query's fields beside their own.
/// `#[serde(flatten)]` would do, but it cannot name the field at fault.
macro_rules! query_params {
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            /// Where the agent runs. It must exist.
            pub cwd: $crate::AbsPath,
            /// The worktree. Default: the nearest folder at or above `cwd` that holds `.git`, else `cwd`.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub root: Option<$crate::AbsPath>,
            /// Default: `default_dialect` in the config, else `zed`.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub dialect: Option<$crate::wire::Dialect>,
            /// Files that the agent has read, in order: absolute, or relative to `cwd`.
            #[serde(default, deserialize_with = "crate::method::or_default")]
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub paths: Vec<std::path::PathBuf>,
            /// Files that the prompt names with `@`.
            #[serde(default, deserialize_with = "crate::method::or_default")]
            #[serde(skip_serializing_if = "Vec::is_empty")]
            pub mentions: Vec<std::path::PathBuf>,
            /// The dialect's own options.
            #[serde(default, deserialize_with = "crate::method::or_default")]
            #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
            pub options: serde_json::Map<String, serde_json::Value>,
            /// The client's values of the variables that the dialect reads; `null` unsets one.
            #[serde(default, deserialize_with = "crate::method::or_default")]
            #[serde(skip_serializing_if = "std::collections::BTreeMap::is_empty")]
            pub env: $crate::wire::Env,
            /// `false` leaves the texts out.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub content: Option<bool>,
            /// Default: whether `instructd trust` has named the root or a folder above it.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub trusted: Option<bool>,
            $(
                $(#[$field_meta])*
                #[serde(skip_serializing_if = "Option::is_none")]
                pub $field: $type,
            )*
        }

        impl $name {
            /// These params with only `cwd` set.
            pub fn new(cwd: $crate::AbsPath) -> Self {
                Self {
                    cwd,
                    root: None,
                    dialect: None,
                    paths: Vec::new(),
                    mentions: Vec::new(),
                    options: Default::default(),
                    env: Default::default(),
                    content: None,
                    trusted: None,
                    $($field: None,)*
                }
            }

            /// These params with the fields of `query`, and none of their own.
            pub fn of(query: $crate::wire::Query) -> Self {
                let $crate::wire::Query { cwd, root, dialect, paths, mentions, options, env, content, trusted } = query;
                Self { cwd, root, dialect, paths, mentions, options, env, content, trusted, $($field: None,)* }
            }

            pub fn into_query(self) -> $crate::wire::Query {
                let Self { cwd, root, dialect, paths, mentions, options, env, content, trusted, .. } = self;
                $crate::wire::Query { cwd, root, dialect, paths, mentions, options, env, content, trusted }
            }
        }
    };
}

query_params! {
    /// Where an agent runs, and what it has touched.
    pub struct Query {}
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
