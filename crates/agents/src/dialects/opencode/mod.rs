//! opencode: one personal file, one name from `cwd` up to the root, and the configs' `instructions`.

mod config;
mod entries;
pub(super) mod hook;
pub(super) mod session;
pub(super) mod skills;
pub(super) mod variables;

use instructd_loader::Loader;
use instructd_proto::wire::Result;

use crate::agent::{Agent, Evidence, FileList, Home, Load, OnRead, Role, file};
use session::{NAMES, Session, Variant};

pub static AGENT: Agent = Agent {
    id: "opencode",
    name: "opencode",
    evidence: Evidence::Recorded("1.19.5"),
    home: Home::Custom(|env, cwd| VARIANT.home(env, cwd)),
    variables: &VARIANT.variables(),
    files: &[file(NAMES[0]), file(NAMES[1]), file(NAMES[2]).own().role(Role::LastResort)],
    settings: &[".opencode", "opencode.json", "opencode.jsonc"],
    file_list: Some(FileList {
        settings: &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
        key: &["instructions"],
        has_globs: true,
    }),
    on_read: OnRead::Files,
    on_purpose: |own, sources| Ok(Session::new(own, &VARIANT).turned_off(sources)),
    hook_point: Some(&hook::POINT),
    skills: Some(&skills::RULES),
    template: include_str!("../../../templates/opencode.hbs"),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

static VARIANT: Variant = Variant {
    agent: &AGENT,
    folder: "opencode",
    config: "OPENCODE_CONFIG",
    config_dir: "OPENCODE_CONFIG_DIR",
    config_content: "OPENCODE_CONFIG_CONTENT",
    no_project: "OPENCODE_DISABLE_PROJECT_CONFIG",
    no_claude: ["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"],
    no_skills: ["OPENCODE_DISABLE_EXTERNAL_SKILLS", "OPENCODE_DISABLE_CLAUDE_CODE_SKILLS"],
    stems: &["opencode"],
    dot_folders: &[".opencode"],
    folder_configs: &["opencode.json", "opencode.jsonc"],
    if_broken: "opencode does not start",
    has_project_variables: true,
    follows_mentions: true,
};

fn load(loader: &mut Loader<'_>) -> Result<()> {
    Session::new(loader, &VARIANT).run(|_| ())?;
    Ok(())
}
