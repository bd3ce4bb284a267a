//! Kilo CLI, a fork of opencode: it adds rule folders and `{file:…}`, and keeps a project to itself.

mod references;
mod rules;

use instructd_loader::Loader;
use instructd_loader::rule::RuleFormat;
use instructd_loader::skills::{Base, Rules, folder};
use instructd_proto::wire::{Reason, Result};

use super::opencode::session::{NAMES, Session, Variant};
use super::opencode::{hook, skills};
use crate::agent::{
    self, Agent, Evidence, FileList, FileSpec, Home, Imports, Load, McpSetting, OnRead, Role, file,
};
use crate::hook::HookPoint;

/// The three names, and then three places of rules for all modes and for each mode. Also the places for one mode.
macro_rules! files {
    ($($mode:literal),*) => {(
        files!(@all "", $($mode),*),
        &[$(concat!(".kilo/rules", $mode), concat!(".kilocode/rules", $mode), concat!(".kilocoderules", $mode)),*],
    )};
    (@all $($mode:literal),*) => {&[
        file(NAMES[0]).with_imports(),
        file(NAMES[1]).with_imports(),
        file(NAMES[2]).with_imports().role(Role::LastResort),
        $(
            agent::rules(concat!(".kilo/rules", $mode), &RuleFormat::PLAIN).own().with_imports(),
            agent::rules(concat!(".kilocode/rules", $mode), &RuleFormat::PLAIN).own().with_imports(),
            file(concat!(".kilocoderules", $mode)).own().with_imports(),
        )*
    ]};
}

const PLACES: (&[FileSpec], &[&str]) = files!["-code", "-architect", "-ask", "-debug", "-orchestrator"];
const FILES: &[FileSpec] = PLACES.0;

pub static AGENT: Agent = Agent {
    id: "kilo",
    name: "Kilo CLI",
    evidence: Evidence::Recorded("7.7.7"),
    home: Home::Custom(|env, cwd| VARIANT.home(env, cwd)),
    variables: &VARIANT.variables(),
    files: FILES,
    special: &[agent::special(PLACES.1, "a rule for one mode of Kilo")],
    misplaced: &[(".kilo/AGENTS.md", NAMES[0])],
    settings: &[".kilo", ".kilocode", "kilo.json", "kilo.jsonc"],
    file_list: Some(FileList {
        settings: &[
            "kilo.json",
            "kilo.jsonc",
            "opencode.json",
            "opencode.jsonc",
            ".kilo/kilo.json",
            ".kilo/kilo.jsonc",
            ".kilo/opencode.json",
            ".kilo/opencode.jsonc",
            ".kilocode/kilo.json",
            ".kilocode/kilo.jsonc",
            ".kilocode/opencode.json",
            ".kilocode/opencode.jsonc",
        ],
        key: &["instructions"],
        has_globs: true,
    }),
    remedies: &[(Reason::Unsupported, "write `${env:NAME}`, which Kilo CLI takes for text")],
    on_read: OnRead::Files,
    imports: Imports::Other(|text, _| references::find(text)),
    on_purpose: |own, sources| Ok(Session::new(own, &VARIANT).turned_off(sources)),
    hook_point: Some(&HookPoint { read: |incoming| hook::read(incoming, AGENT.id), ..hook::POINT }),
    mcp: Some(McpSetting {
        files: |_, home| vec![home.join("kilo.jsonc"), home.join("kilo.json")],
        key: "mcp",
        entry: |program, args| serde_json::json!({"type": "local", "command": ([&[program], args].concat())}),
        allows_comments: true,
    }),
    skills: Some(&SKILLS),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

static VARIANT: Variant = Variant {
    agent: &AGENT,
    folder: "kilo",
    config: "KILO_CONFIG",
    config_dir: "KILO_CONFIG_DIR",
    config_content: "KILO_CONFIG_CONTENT",
    no_project: "KILO_DISABLE_PROJECT_CONFIG",
    no_claude: ["KILO_DISABLE_CLAUDE_CODE", "KILO_DISABLE_CLAUDE_CODE_PROMPT"],
    no_skills: ["KILO_DISABLE_EXTERNAL_SKILLS", "KILO_DISABLE_CLAUDE_CODE_SKILLS"],
    stems: &["kilo", "opencode"],
    dot_folders: &[".kilocode", ".kilo"],
    folder_configs: &["kilo.jsonc", "kilo.json", "opencode.jsonc", "opencode.json"],
    if_broken: "Kilo CLI starts without this config",
    has_project_variables: false,
    follows_mentions: false,
};

static SKILLS: Rules = Rules {
    folders: &[
        folder(Base::Home, ".claude/skills").with_hidden(),
        folder(Base::Home, ".agents/skills").with_hidden(),
        folder(Base::Upward, ".claude/skills").with_hidden(),
        folder(Base::Upward, ".agents/skills").with_hidden(),
        folder(Base::Own, "skill"),
        folder(Base::Own, "skills"),
        folder(Base::Upward, ".kilocode/skill"),
        folder(Base::Upward, ".kilocode/skills"),
        folder(Base::Upward, ".kilo/skill"),
        folder(Base::Upward, ".kilo/skills"),
        folder(Base::Home, ".kilocode/skill"),
        folder(Base::Home, ".kilocode/skills"),
        folder(Base::Home, ".kilo/skill"),
        folder(Base::Home, ".kilo/skills"),
    ],
    run: |search| skills::run(search, &VARIANT),
    ..skills::SHARED
};

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let mut session = Session::new(loader, &VARIANT);
    session.run(rules::load)?;
    references::expand(session.loader, &session.named_by_user);
    rules::list_out_of_reach(loader);
    Ok(())
}
