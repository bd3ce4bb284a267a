//! Profiles, tool permissions and skills.

pub use crate::wire::profile::{
    CheckPermission, CreateProfile, Decision, DeleteProfile, FilterStep, ListProfiles, ListSkills, McpTools,
    Model, Permission, PermissionParams, PermissionRule, Profile, ProfileCreateParams, ProfileDeleteParams,
    ProfileList, ProfileListParams, ProfileResolveParams, ProfileUpdateParams, ReadSkill, RemovedTool,
    ResolveProfile, ResolvedProfile, RuleKind, ServerSwitches, ServerTools, Skill, SkillList,
    SkillListParams, SkillReadParams, SkillText, Switches, UpdateProfile,
};
