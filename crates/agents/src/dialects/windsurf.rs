//! Windsurf, now Devin Desktop, from its documentation alone. Its agent is that of Devin CLI.

use std::collections::BTreeMap;
use std::path::Path;

use instructd_loader::rule::{GlobSpelling, RuleFormat, When};
use instructd_loader::settings_file::{self, Origin};
use instructd_loader::skills::{Base, Rules, folder};
use instructd_loader::syntax::frontmatter::Fields;
use instructd_loader::syntax::markdown;
use instructd_loader::workspace::Workspace;
use instructd_loader::{Loader, Matcher, jsonc};
use instructd_proto::wire::{Reason, Result, Scope, Skipped};
use serde::Deserialize;
use serde_json::Value;

use super::cursor;
use crate::agent::{Agent, Evidence, FileSpec, Home, Load, OnRead, Role, file, rules, special};
use crate::declared::{Reader, Site};

pub static AGENT: Agent = Agent {
    id: "windsurf",
    name: "Windsurf",
    other_names: &["devin", "cascade"],
    evidence: Evidence::Docs("3.9.19"),
    home: Home::Folder(".config/devin"),
    traces: &[".devin", ".codeium/windsurf*"],
    files: &[
        file("AGENTS.md"),
        file("AGENTS.local.md").role(Role::Local),
        file("AGENT.md"),
        file("CLAUDE.md"),
        file(".windsurfrules").own(),
        file(".devin/global_rules.md").own().role(Role::Overrides(OLDER_GLOBAL_RULES)),
        file(OLDER_GLOBAL_RULES).own(),
        // Older versions read this folder too, so new rules go there.
        rules(".windsurf/rules", &RULES).own(),
        rules(".devin/rules", &RULES).own(),
        rules(".cursor/rules", &CURSORS_RULES),
    ],
    special: &[
        special(&[".windsurf/workflows", ".devin/workflows"], "a workflow of Windsurf"),
        special(&SUBAGENTS, "a subagent of Windsurf"),
    ],
    settings: &[".windsurf", ".devin"],
    needs_a_sign: true,
    on_read: OnRead::Files,
    skills: Some(&SKILLS),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

/// It sets this for each hook that it runs.
pub(super) const HOOK_VARIABLE: &str = "DEVIN_PROJECT_DIR";

/// From `$HOME`.
const PERSONAL: [FileSpec; 5] = [
    file(".config/devin/AGENTS.md").role(Role::Overrides(".config/devin/AGENT.md")),
    file(".config/devin/AGENT.md"),
    file(".claude/CLAUDE.md"),
    file(".devin/global_rules.md"),
    rules(".devin/rules", &RULES),
];
const OLDER_GLOBAL_RULES: &str = ".windsurf/global_rules.md";
const SUBAGENTS: [&str; 2] = [".windsurf/agents", ".devin/agents"];
/// Its docs do not say whether it reads these.
const DOUBTFUL: [&str; 4] = [".cursorrules", ".claude/CLAUDE.md", ".claude/AGENTS.md", ".claude/rules"];
const SHARED_FILE_BYTES: usize = 16_384;
const SWITCHES: &str = "read_config_from";

const RULES: RuleFormat = RuleFormat {
    keys: &["globs"],
    when,
    spelling: GlobSpelling::Bare,
    always: "trigger: always_on",
    for_files: "trigger: glob",
    on_request: "trigger: model_decision",
    ..RuleFormat::PLAIN
};
const CURSORS_RULES: RuleFormat =
    RuleFormat { endings: &[".mdc", ".md"], mistaken_endings: &[], ..cursor::RULES };

static SKILLS: Rules = Rules {
    folders: &[
        folder(Base::Root, ".windsurf/skills"),
        folder(Base::Root, ".devin/skills"),
        folder(Base::Root, ".agents/skills"),
        folder(Base::Root, ".claude/skills"),
        folder(Base::Root, ".cursor/skills"),
        folder(Base::Root, ".github/skills"),
        folder(Base::Own, "skills"),
        folder(Base::Home, ".agents/skills"),
        folder(Base::Home, ".codeium/windsurf/skills"),
    ],
    ..Rules::DEFAULTS
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    read_config_from: BTreeMap<String, Value>,
}

/// Each kind of file that is turned off, with the settings that do so.
type TurnedOff = BTreeMap<String, Origin>;

fn when(fields: &Fields, globs: &Matcher) -> When {
    match fields.text("trigger") {
        Some("always_on") => When::Always,
        Some("glob") if !globs.is_unlimited => When::OnRead,
        Some("model_decision") if fields.text("description").is_some() => When::ByModel,
        Some("manual" | "model_decision") => When::ByUser,
        // In Cursor's words, its author has said that it does not always apply.
        None if globs.is_unlimited
            && fields.get("alwaysApply").is_some()
            && !fields.is_true("alwaysApply") =>
        {
            When::NotKnown
        }
        None => When::by_globs(fields, globs),
        Some(_) => When::NotKnown,
    }
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let (workspace, home) = (Workspace::of(loader), loader.env.home());
    let turned_off = turned_off(loader, workspace.root);
    let mut reader = Reader::new(&AGENT, loader, &workspace)?;
    if let Some(home) = &home {
        read(&mut reader, &PERSONAL, &Site::personal(home), &turned_off);
    }
    for site in reader.sites(&workspace.cwd) {
        let folder = site.stop.folder;
        if folder.ancestors().any(|it| SUBAGENTS.iter().any(|name| it.ends_with(name))) {
            continue;
        }
        read(&mut reader, AGENT.files, &site, &turned_off);
        for path in DOUBTFUL.map(|name| folder.join(name)) {
            if reader.loader.lookup.exists(&path) {
                reader.doubt(&path);
            }
        }
    }
    Ok(())
}

fn turned_off(loader: &mut Loader<'_>, root: &Path) -> TurnedOff {
    let personal = AGENT.home.of(loader).map(|home| Origin::own(home.join("config.json"), Scope::Personal));
    let mut turned_off = TurnedOff::new();
    for origin in personal.into_iter().chain([loader.project_origin(root, ".devin/config.json")]) {
        let parse = |text: &str| settings_file::json::<Config>(text, &jsonc::SYNTAX);
        let config = loader.parse_settings(&origin, "Windsurf takes no settings from it", parse);
        for (kind, value) in config.unwrap_or_default().read_config_from {
            match value.as_bool() {
                Some(false) => turned_off.insert(kind, origin.clone()),
                Some(true) => turned_off.remove(&kind),
                None => None,
            };
        }
    }
    turned_off
}

/// The member of `read_config_from` that turns off the files of this name.
fn switch(name: &str) -> Option<&'static str> {
    match name.split('/').next()? {
        ".devin" | ".config" => None,
        ".windsurf" => Some("windsurf"),
        ".cursor" => Some("cursor"),
        ".claude" | "CLAUDE.md" => Some("claude"),
        _ => Some("agents_standard"),
    }
}

fn read(reader: &mut Reader<'_, '_>, specs: &[FileSpec], site: &Site<'_>, turned_off: &TurnedOff) {
    for spec in specs {
        let overrides = specs.iter().find(|it| it.role == Role::Overrides(spec.name));
        let rival =
            overrides.map(|it| site.stop.folder.join(it.name)).filter(|it| reader.loader.lookup.is_file(it));
        for path in reader.paths(spec, site) {
            if let Some((kind, origin)) = switch(spec.name).and_then(|kind| turned_off.get_key_value(kind)) {
                let key = format!("{SWITCHES}.{kind}");
                let entry = Skipped::new(&path, Reason::Disabled, format!("`{key}` is false"));
                reader.loader.skip(origin.causes(entry, &key));
            } else if let Some(rival) = &rival {
                reader.loader.shadow(&path, rival, "Windsurf takes only one of the two");
            } else if let Some(mut page) = reader.take(&path, spec, site) {
                if spec.name.ends_with("AGENTS.md") {
                    page.cut(AGENT.name, SHARED_FILE_BYTES);
                }
                reader.doubt_imports(&page.file, &site.reach, markdown::imports);
                reader.loader.push(page.into_source());
            }
        }
    }
}
