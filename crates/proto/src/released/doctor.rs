//! Who reads what, and each loss that no agent reports.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::dialect::Dialect;
pub use crate::wire::doctor::{Cause, Edit, Fix, Position, Range, Severity, Subject, Verdict};
use crate::wire::{AbsPath, Env, Note, Reason};

method_types! {
    /// What each agent does with each instruction file, and why.
    Explain = "explain": ExplainParams => Explanation;
    /// Walks the worktree, and reports the instructions that an agent loses without a word.
    Doctor = "doctor": DoctorParams => Diagnosis;
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ExplainParams {
    pub cwd: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
    #[serde(default, skip_serializing_if = "Env::is_empty")]
    pub env: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialects: Option<Vec<Dialect>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Explanation {
    pub root: AbsPath,
    pub cwd: AbsPath,
    pub subject: Subject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<AbsPath>,
    pub agents: Vec<Column>,
    pub files: Vec<Row>,
    pub complete: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Column {
    pub dialect: Dialect,
    pub agent: String,
    pub bytes: usize,
    pub tokens: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub path: AbsPath,
    pub bytes: usize,
    pub tokens: usize,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Cell {
    pub dialect: Dialect,
    pub verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    pub bytes: usize,
    pub cut_bytes: usize,
    pub causes: Vec<Cause>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub globs: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DoctorParams {
    pub cwd: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
    #[serde(default, skip_serializing_if = "Env::is_empty")]
    pub env: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialects: Option<Vec<Dialect>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diagnosis {
    pub findings: Vec<Finding>,
    pub root: AbsPath,
    pub in_use: Vec<Dialect>,
    pub files: usize,
}

/// One cause, with all that is lost by it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub path: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    pub related: Vec<AbsPath>,
    pub dialects: Vec<Dialect>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
}

codes! {
    Shadowed = "shadowed", "Another file takes its place, or turns it off.";
    TurnedOff = "turned_off", "A setting or a missing approval leaves it out.";
    OverBudget = "over_budget", "A budget cuts it or drops it.";
    NotRead = "not_read", "An agent does not read files of this name.";
    OutOfReach = "out_of_reach", "An agent reads such files, but not in this place.";
    NeverLoaded = "never_loaded", "No agent loads it.";
    WrongCase = "wrong_case", "Its name is in the wrong letter case.";
    WrongExtension = "wrong_extension", "Its name has the wrong ending.";
    Garbled = "garbled", "Its encoding is not the one that an agent assumes.";
    Unreadable = "unreadable", "It cannot be read.";
    BrokenLink = "broken_link", "It is a symlink that leads nowhere.";
    BrokenImport = "broken_import", "An agent cannot follow one of its imports.";
    FalseImport = "false_import", "An agent takes a word in prose for an import.";
    BadGlob = "bad_glob", "A glob is invalid, or matches nothing.";
    BadFrontmatter = "bad_frontmatter", "An agent cannot read its frontmatter.";
    Drifted = "drifted", "Copies of one text have come to differ.";
    LoadsTwice = "loads_twice", "The model gets a text more than once.";
    IgnoredSetting = "ignored_setting", "A setting stands in a place where it is ignored.";
    InvalidSettings = "invalid_settings", "A settings file or value cannot be used.";
    Fragile = "fragile", "It loads only thanks to a setting that teammates may lack.";
    OutdatedWorkaround = "outdated_workaround", "An old way to make Claude Code read AGENTS.md.";
    BadSkill = "bad_skill", "A skill is not offered to the model.";
    HiddenCharacters = "hidden_characters", "It has invisible or bidirectional characters.";
    Unchecked = "unchecked", "Missing trust or a limit kept instructd from looking.";
}
