//! Profiles, tool permissions and skills.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use crate::wire::profile::{
    CheckPermission, CreateProfile, Decision, DeleteProfile, FilterStep, ListProfiles, McpTools, Model,
    Permission, PermissionParams, PermissionRule, Profile, ProfileCreateParams, ProfileDeleteParams,
    ProfileList, ProfileListParams, ProfileResolveParams, ProfileUpdateParams, RemovedTool, ResolveProfile,
    ResolvedProfile, RuleKind, ServerSwitches, ServerTools, Skill, SkillList, SkillText, Switches,
    UpdateProfile,
};
use crate::wire::{AbsPath, Env};

method_types! {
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
