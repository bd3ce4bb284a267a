//! What each of the doctor's codes means, for a reader who has no finding at hand.

use instructd_proto::wire::doctor::Code;

/// A sentence that follows the code's summary, and what to do about it.
pub fn example_and_remedy(code: Code) -> (&'static str, &'static str) {
    match code {
        Code::Shadowed => (
            "For example, Zed loads only .cursorrules where that lies beside AGENTS.md.",
            "Merge the two files and link one to the other. For Claude Code, import AGENTS.md in CLAUDE.md.",
        ),
        Code::TurnedOff => (
            "For example, a pattern in the agent's settings excludes the file.",
            "If that is not meant, change the setting or give the approval.",
        ),
        Code::OverBudget => (
            "For example, Codex stops reading once the files of a project pass its limit.",
            "Shorten the largest file, move parts to the folders that they are about, or raise the budget.",
        ),
        Code::NotRead => (
            "For example, Gemini CLI reads AGENTS.md only if it is told to.",
            "Keep the text in AGENTS.md, and import it or link to it under the name that the agent reads.",
        ),
        Code::OutOfReach => (
            "For example, the file lies in a folder that the agent does not search.",
            "Move the file, or link to it from a place where the agent looks.",
        ),
        Code::NeverLoaded => (
            "For example, a file named .rules counts only in the root.",
            "Move its text into an AGENTS.md in the same folder.",
        ),
        Code::WrongCase => (
            "For example, an agent that looks for AGENTS.md does not find agents.md on Linux.",
            "Rename the file to the spelling that the agent looks for.",
        ),
        Code::WrongExtension => (
            "For example, no agent reads AGENTS.txt.",
            "Rename the file to the ending that the agent looks for.",
        ),
        Code::Garbled => {
            ("For example, a file in UTF-16 reaches most models as noise.", "Save the file as UTF-8.")
        }
        Code::Unreadable => (
            "For example, it is a folder, or permission is lacking.",
            "Make it a file that can be read, or remove it.",
        ),
        Code::BrokenLink => (
            "For example, its target was renamed, or git has checked the link out as text.",
            "Point the link at a file that exists, or remove it.",
        ),
        Code::BrokenImport => (
            "For example, the imported file is missing, or lies too many imports deep.",
            "Correct the path, which starts at the importing file's folder, or put it in backticks.",
        ),
        Code::FalseImport => {
            ("For example, Gemini CLI replaces @types/node with an error.", "Put the word in backticks.")
        }
        Code::BadGlob => (
            "For example, a rule names a folder that has since been renamed.",
            "Correct the glob, or remove it.",
        ),
        Code::BadFrontmatter => (
            "For example, a glob that starts with a star is not valid YAML without quotes.",
            "Write valid YAML between two lines of three hyphens, with each glob in quotes.",
        ),
        Code::Drifted => (
            "For example, CLAUDE.md began as a copy of AGENTS.md, and only one of them was edited.",
            "Merge the differences into one file, and link each copy to it.",
        ),
        Code::LoadsTwice => (
            "For example, an agent loads a file both by its name and through an import.",
            "Bring the text in one way only. A symlink in place of an import loads once.",
        ),
        Code::IgnoredSetting => (
            "For example, the agent takes it only from the user's own settings, and not from a project's.",
            "Move the setting to the file and the table in which the agent reads it.",
        ),
        Code::InvalidSettings => (
            "For example, the file is not valid JSON, so the agent ignores it or does not start.",
            "Correct the file at the line that the finding names.",
        ),
        Code::Fragile => (
            "For example, only your personal settings tell the agent of this file name.",
            "Make the file load without that setting, or tell your teammates to set it.",
        ),
        Code::OutdatedWorkaround => (
            "For example, CLAUDE.md asks in words to read AGENTS.md, or a hook prints it.",
            "Add the line @AGENTS.md to CLAUDE.md, and remove the hook if there is one.",
        ),
        Code::BadSkill => (
            "For example, its SKILL.md has no description.",
            "Give SKILL.md frontmatter with a name in lower case and a description.",
        ),
        Code::HiddenCharacters => (
            "For example, tag characters can carry text that a model reads and a person does not see.",
            "Look at the file in an editor that shows such characters, and remove them.",
        ),
        Code::Unchecked | Code::Unknown => (
            "For example, a link leads out of a worktree that is not trusted.",
            "Run `instructd trust` if you trust the worktree, or narrow what a glob spans.",
        ),
    }
}
