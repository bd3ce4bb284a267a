//! Which files belong to which agent, and the signs that an agent is in use.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use instructd_proto::wire::Dialect;

use super::inventory::{self, Folder};
use super::site::{Site, any_file_in};
use crate::dialect::zed;
use crate::environment::Environment;
use crate::names;
use crate::view::View;

/// Instructions that are written for one agent, though others may read them. `AGENTS.md` is everyone's.
const OWNED: [(&str, Dialect); 12] = [
    (".claude/rules", Dialect::Claude),
    (".cursor/rules", Dialect::Cursor),
    (".github/instructions", Dialect::Copilot),
    (".rules", Dialect::Zed),
    ("CLAUDE.md", Dialect::Claude),
    ("CLAUDE.local.md", Dialect::Claude),
    (".claude/AGENTS.md", Dialect::Claude),
    ("AGENTS.override.md", Dialect::Codex),
    ("GEMINI.md", Dialect::Gemini),
    ("CONTEXT.md", Dialect::Opencode),
    (".github/copilot-instructions.md", Dialect::Copilot),
    (".cursorrules", Dialect::Cursor),
];

/// What else in a repository shows an agent. A bare `.gemini` also serves a review bot.
pub(super) const SETTINGS: [(&str, Dialect); 8] = [
    (".zed", Dialect::Zed),
    (".claude", Dialect::Claude),
    (".codex", Dialect::Codex),
    (".gemini/settings.json", Dialect::Gemini),
    (".opencode", Dialect::Opencode),
    ("opencode.json", Dialect::Opencode),
    ("opencode.jsonc", Dialect::Opencode),
    (".cursor", Dialect::Cursor),
];

/// The agent that the file at `path` is written for.
pub(super) fn owner(path: &Path) -> Option<Dialect> {
    let owns = |name: &str| {
        let steps = if names::RULE_FOLDERS.contains(&name) { usize::MAX } else { 1 };
        path.ancestors().take(steps).any(|step| names::ends_with(step, name))
    };
    OWNED.iter().find(|(name, _)| owns(name)).map(|(_, dialect)| *dialect)
}

/// Whether it is written for Windsurf or Cline, which no dialect predicts.
pub(super) fn is_unpredicted(path: &Path) -> bool {
    path.ancestors()
        .any(|step| [".windsurf/rules", ".windsurfrules", ".clinerules"].iter().any(|it| step.ends_with(it)))
}

/// The agents that look for this name. A file that is not where they look gets no verdict from them.
pub(super) fn seeking(name: &str) -> &'static [Dialect] {
    use Dialect::{Claude, Codex, Copilot, Cursor, Gemini, Opencode, Zed, Zett};
    match name {
        "AGENTS.md" => &[Zed, Zett, Claude, Codex, Opencode, Copilot, Cursor],
        "AGENTS.override.md" => &[Codex],
        "CLAUDE.md" => &[Zed, Claude, Opencode, Copilot, Cursor],
        "CLAUDE.local.md" | ".claude/CLAUDE.md" | ".claude/AGENTS.md" => &[Claude],
        ".claude/rules" => &[Claude, Copilot],
        "GEMINI.md" => &[Zed, Gemini, Copilot],
        ".github/copilot-instructions.md" => &[Zed, Copilot],
        ".github/instructions" => &[Copilot],
        ".cursorrules" => &[Zed, Cursor],
        ".cursor/rules" => &[Cursor],
        ".rules" | "AGENT.md" | ".windsurfrules" | ".clinerules" => &[Zed],
        _ => &[],
    }
}

/// What an agent leaves in the user's home once it has run.
pub(crate) fn home_folder(dialect: Dialect, env: &Environment<'_>) -> Option<PathBuf> {
    let moved = |variable: &str, name: &str| env.path(variable).or_else(|| Some(env.home()?.join(name)));
    match dialect {
        Dialect::Zed => zed::config_dir(env),
        Dialect::Claude => moved("CLAUDE_CONFIG_DIR", ".claude"),
        Dialect::Codex => moved("CODEX_HOME", ".codex"),
        Dialect::Gemini => Some(env.path("GEMINI_CLI_HOME").or_else(|| env.home())?.join(".gemini")),
        Dialect::Opencode => {
            env.path("OPENCODE_CONFIG_DIR").or_else(|| Some(env.xdg_config()?.join("opencode")))
        }
        Dialect::Copilot => moved("COPILOT_HOME", ".copilot"),
        Dialect::Cursor => Some(env.home()?.join(".cursor")),
        Dialect::Zett | Dialect::Universal => None,
    }
}

/// The agents in use.
pub(super) struct Usage(BTreeSet<Dialect>);

impl Usage {
    pub fn of(site: &Site<'_>, folders: &[Folder]) -> Self {
        let (view, env) = (View::default(), site.env());
        let own = folders.iter().filter(|it| !inventory::is_vendored(&site.root, &any_file_in(&it.path)));
        let in_repository: BTreeSet<Dialect> = own.flat_map(|it| &it.signs).copied().collect();
        let is_used = |dialect: &Dialect| {
            site.are_named
                || in_repository.contains(dialect)
                || home_folder(*dialect, &env).is_some_and(|folder| view.is_folder(&folder))
        };
        Self(site.dialects.iter().copied().filter(is_used).collect())
    }

    pub fn has(&self, dialect: Dialect) -> bool {
        self.0.contains(&dialect)
    }

    pub fn dialects(&self) -> Vec<Dialect> {
        self.0.iter().copied().collect()
    }
}
