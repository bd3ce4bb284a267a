//! Profiles, tool permissions and skills.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AbsPath, Env, Scope, Skipped};

methods! {
    /// The skills that apply in a worktree, and why each other one does not.
    ListSkills = "skill.list": SkillListParams => SkillList;
    /// A skill's instructions, or another file in its folder.
    ReadSkill = "skill.read": SkillReadParams => SkillText;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillListParams {
    pub cwd: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct SkillList {
    /// Personal ones first. A project's skill takes the place of the one that it overrides.
    pub skills: Vec<Skill>,
    /// What is invalid, overridden, untrusted or over the catalogue's budget.
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Its `SKILL.md`.
    pub path: AbsPath,
    pub scope: Scope,
    /// Whether only the user may call on it.
    pub disable_model_invocation: bool,
    /// Whether the prompt names it.
    pub in_catalogue: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillReadParams {
    pub cwd: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub env: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    pub name: String,
    /// A file in the skill's folder. Default: `SKILL.md`, without its frontmatter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SkillText {
    pub skill: Skill,
    /// The file that was read.
    pub path: AbsPath,
    pub content: String,
}
