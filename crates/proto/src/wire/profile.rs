//! Profiles, tool permissions and skills.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::method::or_default;
pub use crate::wire::answer::{Skill, SkillList};
use crate::wire::{AbsPath, Dialect, Env, Query, Skipped};

methods! {
    /// The built-in profiles and the user's, from Zed's `settings.json`.
    ListProfiles = "profile.list": ProfileListParams => ProfileList;
    /// The profile in force, the tools that reach the model, and the step that removes each other one.
    ResolveProfile = "profile.resolve": ProfileResolveParams => ResolvedProfile;
    /// Adds a profile to `settings.json`: an empty one, or a fork.
    CreateProfile = "profile.create": ProfileCreateParams => Profile;
    /// Changes the given parts of a profile.
    UpdateProfile = "profile.update": ProfileUpdateParams => Profile;
    /// Removes a profile that is not built in, and returns the others.
    DeleteProfile = "profile.delete": ProfileDeleteParams => ProfileList;
    /// Whether a tool call is allowed, denied or needs confirming, and by which rule.
    CheckPermission = "permission.check": PermissionParams => Permission;
    /// The skills that an agent has in a worktree, and why it lacks each other one.
    ListSkills = "skill.list": SkillListParams => SkillList;
    /// A skill's instructions, or another file in its folder.
    ReadSkill = "skill.read": SkillReadParams => SkillText;
}

/// `provider`, `model`, and whatever else Zed keeps with them.
pub type Model = Map<String, Value>;

/// Tool names by MCP server.
pub type McpTools = BTreeMap<String, Vec<String>>;

/// A profile, with the user's settings merged over the built-in ones.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    pub id: String,
    pub name: String,
    pub built_in: bool,
    /// A tool is on only if this says true.
    pub tools: BTreeMap<String, bool>,
    /// Decides for each MCP tool that `context_servers` does not name.
    pub enable_all_context_servers: bool,
    pub context_servers: BTreeMap<String, ServerTools>,
    pub default_model: Option<Model>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ServerTools {
    pub tools: BTreeMap<String, bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProfileListParams {
    /// It changes nothing: profiles are the same in every worktree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<AbsPath>,
    pub env: Env,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ProfileList {
    pub default_profile: String,
    /// The built-in ones first.
    pub profiles: Vec<Profile>,
    /// What is wrong with the settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileResolveParams {
    pub cwd: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    /// Default: `agent.default_profile`, else `write`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// Whether the user chose the profile for this thread. It then stays in an untrusted worktree.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub explicit: Option<bool>,
    /// The tools that the client has. Default: all that the profile names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<String>>,
    /// The MCP tools that the client has.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mcp_tools: Option<McpTools>,
    /// The model's provider, such as `zed.dev`. Default: one that supports every tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// Zed's feature flags that are on. Default: all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub flags: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ResolvedProfile {
    pub id: String,
    pub name: String,
    /// Whether `minimal` stands in for the chosen profile: for lack of trust, or because of `problem`.
    pub downgraded: bool,
    pub trusted: bool,
    /// Sorted.
    pub tools: Vec<String>,
    /// Sorted, and without servers that have no tool left.
    pub mcp_tools: McpTools,
    pub default_model: Option<Model>,
    pub removed: Vec<RemovedTool>,
    /// What is wrong with the settings, or with the stored trust.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RemovedTool {
    /// An MCP tool is `mcp:SERVER:TOOL`.
    pub tool: String,
    pub step: FilterStep,
    pub message: String,
}

/// The steps that a tool must pass to reach the model, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FilterStep {
    Client,
    Trust,
    Provider,
    Profile,
    FeatureFlag,
    /// A value from a newer daemon.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileCreateParams {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<AbsPath>,
    #[serde(default)]
    pub env: Env,
    /// The id is this in kebab case.
    pub name: String,
    /// The id of a profile to copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fork: Option<String>,
}

/// Switches by tool name; `null` removes one from the settings.
pub type Switches = BTreeMap<String, Option<bool>>;

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileUpdateParams {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<AbsPath>,
    #[serde(default)]
    pub env: Env,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(default)]
    pub tools: Switches,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enable_all_context_servers: Option<bool>,
    #[serde(default)]
    pub context_servers: BTreeMap<String, ServerSwitches>,
    /// `null` removes it.
    #[serde(default, deserialize_with = "present", skip_serializing_if = "Option::is_none")]
    pub default_model: Option<Option<Model>>,
    /// Also makes it `agent.default_profile`.
    #[serde(default)]
    pub make_default: bool,
}

/// Tells `null` from a field that is left out.
fn present<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Option<T>, D::Error> {
    T::deserialize(input).map(Some)
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ServerSwitches {
    pub tools: Switches,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileDeleteParams {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<AbsPath>,
    #[serde(default)]
    pub env: Env,
    pub id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PermissionParams {
    pub cwd: AbsPath,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: Env,
    /// An MCP tool is `mcp:SERVER:TOOL`.
    pub tool: String,
    /// What the call acts on: a command, a URL, or each of its paths.
    pub inputs: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Permission {
    pub decision: Decision,
    pub rule: PermissionRule,
}

/// From the most lenient to the strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Allow,
    Confirm,
    Deny,
}

/// The rule that decided.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PermissionRule {
    pub kind: RuleKind,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<String>,
    /// The input, or the part of a command, that it turned on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input: Option<String>,
    /// The settings file, if the rule stands there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<AbsPath>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RuleKind {
    /// No setting allows this `rm`, or this path without the user's word.
    BuiltIn,
    InvalidSettings,
    InvalidPattern,
    Substitution,
    /// The command does not parse, so a deny or confirm pattern could miss a part of it.
    Unparsable,
    /// The call is too large or too intricate to judge.
    Limit,
    AlwaysDeny,
    AlwaysConfirm,
    AlwaysAllow,
    ToolDefault,
    GlobalDefault,
    /// A value from a newer daemon.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SkillListParams {
    pub cwd: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    /// Default: `zed`, and then nothing is said of skills that lie where Zed does not look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialect: Option<Dialect>,
    /// Files that the agent has read: absolute, or relative to `cwd`.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<PathBuf>,
    /// The dialect's own options.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Map::is_empty")]
    pub options: Map<String, Value>,
}

impl SkillListParams {
    pub fn of(Query { cwd, root, env, trusted, dialect, paths, options, .. }: Query) -> Self {
        Self { cwd, root, env, trusted, dialect, paths, options }
    }

    pub fn into_query(self) -> Query {
        let Self { cwd, root, env, trusted, dialect, paths, options } = self;
        Query { dialect, paths, options, ..Query::at(cwd, root, env, trusted) }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SkillReadParams {
    pub cwd: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    /// Default: `zed`, and then nothing is said of skills that lie where Zed does not look.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialect: Option<Dialect>,
    /// Files that the agent has read: absolute, or relative to `cwd`.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<PathBuf>,
    /// The dialect's own options.
    #[serde(default, deserialize_with = "or_default", skip_serializing_if = "Map::is_empty")]
    pub options: Map<String, Value>,
    pub name: String,
    /// A file in the skill's folder. Default: `SKILL.md`, without its frontmatter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
}

impl SkillReadParams {
    pub fn of(query: Query, name: String, path: Option<PathBuf>) -> Self {
        let Query { cwd, root, env, trusted, dialect, paths, options, .. } = query;
        Self { cwd, root, env, trusted, dialect, paths, options, name, path }
    }

    /// The query, the skill's name and the file.
    pub fn split(self) -> (Query, String, Option<PathBuf>) {
        let Self { cwd, root, env, trusted, dialect, paths, options, name, path } = self;
        (SkillListParams { cwd, root, env, trusted, dialect, paths, options }.into_query(), name, path)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SkillText {
    pub skill: Skill,
    /// The file that was read.
    pub path: AbsPath,
    pub content: String,
}
