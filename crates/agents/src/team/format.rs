//! The team's file as it is written, and its JSON Schema.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use instructd_proto::wire::doctor::Code;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use toml::Spanned;

use crate::registry::AGENTS;

const FORMAT: i64 = 1;

type Names = Spanned<Vec<Spanned<String>>>;

/// Read first, since a later version may have keys that this one does not know.
#[derive(Deserialize)]
pub struct Versioned {
    pub version: Option<Spanned<i64>>,
}

/// What a team tells instructd about its repository. The file stands in the root.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = ".instructd.toml")]
pub struct Document {
    /// The version of this format.
    #[serde(default, rename = "version")]
    #[schemars(extend("const" = FORMAT, "default" = FORMAT))]
    _version: i64,
    /// The agents that the team uses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "AgentList")]
    pub agents: Option<Names>,
    /// What only looks like instructions, in patterns as in `.gitignore`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<String>")]
    pub exclude: Vec<Spanned<String>>,
    /// The doctor warns if an agent starts with more tokens of instructions than this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "NonZeroUsize")]
    pub max_tokens: Option<NonZeroUsize>,
    /// True lets sync make symlinks. False also keeps the doctor from advising one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "bool")]
    pub links: Option<bool>,
    /// Differences that are meant: a file, a folder or a glob from the root, and the agents that it is for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(with = "BTreeMap<String, AgentList>")]
    pub only: BTreeMap<Spanned<String>, Names>,
    /// Single findings that the doctor does not report.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<Ignored>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ignored {
    /// The finding's code.
    #[schemars(with = "String", extend("enum" = Vec::from_iter(Code::ALL.iter().map(|code| code.name()))))]
    pub code: Spanned<String>,
    /// The finding's file, or a folder or a glob, from the root.
    #[schemars(with = "String")]
    pub path: Spanned<String>,
}

struct AgentList;

impl JsonSchema for AgentList {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Agents".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> Schema {
        let names = Vec::from_iter(AGENTS.iter().map(|agent| agent.id).chain(["universal"]));
        schemars::json_schema!({"type": "array", "minItems": 1, "items": {"enum": names}})
    }
}

pub fn check_version(version: &i64) -> Result<(), String> {
    match *version {
        FORMAT => Ok(()),
        ..FORMAT => Err(format!("there is no version {version}; write `version = {FORMAT}`")),
        _ => Err(format!("version {version} needs a newer instructd")),
    }
}

/// In the draft that editors of TOML understand.
pub fn schema() -> Schema {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<Document>()
}
