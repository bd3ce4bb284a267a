//! Cursor, from its documentation alone: it cannot be run against a stand-in model.

mod hook;

use instructd_loader::Matcher;
use instructd_loader::rule::{GlobSpelling, RuleFormat, When};
use instructd_loader::skills::{Base, Format, Layout, Name, Rules, folder};
use instructd_loader::syntax::frontmatter::Fields;

use crate::agent::{Agent, Evidence, Home, McpSetting, OnRead, Start, file, rules};

pub static AGENT: Agent = Agent {
    id: "cursor",
    name: "Cursor",
    evidence: Evidence::Docs("3.7"),
    home: Home::Folder(".cursor"),
    files: &[
        rules(".cursor/rules", &RULES).own(),
        file(".cursorrules").own().root_only(),
        file("AGENTS.md"),
        file("CLAUDE.md").root_only(),
    ],
    settings: &[".cursor"],
    start: Start::Root,
    on_read: OnRead::Files,
    hook_point: Some(&hook::POINT),
    mcp: Some(McpSetting::USUAL),
    extension: Some("run `cursor --install-extension instructd.vsix`, packed in editors/vscode"),
    skills: Some(&SKILLS),
    template: include_str!("../../../templates/cursor.hbs"),
    ..Agent::DEFAULTS
};

static SKILLS: Rules = Rules {
    folders: &[
        folder(Base::OnTheWay, ".cursor/skills"),
        folder(Base::OnTheWay, ".agents/skills"),
        folder(Base::Root, ".claude/skills"),
        folder(Base::Root, ".codex/skills"),
        folder(Base::Own, "skills"),
        folder(Base::Home, ".agents/skills"),
        folder(Base::Home, ".claude/skills"),
        folder(Base::Home, ".codex/skills"),
    ],
    layout: Layout { at_top: false, ..Layout::GROUPS },
    format: Format { name: Name::FieldOrPath, ..Format::DEFAULTS },
    ..Rules::DEFAULTS
};

pub(super) const RULES: RuleFormat = RuleFormat {
    endings: &[".mdc"],
    mistaken_endings: &[".md"],
    keys: &["globs"],
    when,
    spelling: GlobSpelling::Bare,
    always: "alwaysApply: true",
    ..RuleFormat::PLAIN
};

fn when(fields: &Fields, globs: &Matcher) -> When {
    if fields.is_true("alwaysApply") {
        When::Always
    } else if !globs.is_unlimited {
        When::OnRead
    } else if fields.text("description").is_some() {
        When::ByModel
    } else {
        When::ByUser
    }
}
