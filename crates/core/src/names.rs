//! The names that some agent takes for instructions.

use std::path::Path;

/// Files, relative to the folder that they apply to.
pub(crate) const FILES: [&str; 14] = [
    "AGENTS.override.md",
    "AGENTS.md",
    "AGENT.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    ".claude/AGENTS.md",
    "GEMINI.md",
    "CONTEXT.md",
    ".github/copilot-instructions.md",
    ".rules",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    "CLAUDE.local.md",
];

/// Folders of rules, relative to the folder that they apply to.
pub(crate) const RULE_FOLDERS: [&str; 5] =
    [".claude/rules", ".cursor/rules", ".github/instructions", ".windsurf/rules", ".clinerules"];

/// Whether a path inside a worktree bears one of these names. In the root any letter case counts; below it,
/// `docs/agents.md` is a page about agents. `context.md` is one anywhere.
pub fn is_instruction_path(relative: &Path) -> bool {
    let is_named = |path: &Path, name: &str| {
        path.ends_with(name) || name != "CONTEXT.md" && path.as_os_str().eq_ignore_ascii_case(name)
    };
    FILES.iter().any(|name| is_named(relative, name))
        || (relative.ancestors().skip(1)).any(|folder| RULE_FOLDERS.iter().any(|name| is_named(folder, name)))
}

pub(crate) fn ends_with(path: &Path, suffix: &str) -> bool {
    let mut names = path.iter().rev();
    suffix.rsplit('/').all(|wanted| names.next().is_some_and(|name| name.eq_ignore_ascii_case(wanted)))
}
