//! Who reads what, and each loss that no agent reports.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::wire::{AbsPath, Dialect, Env, Note, Reason, Skipped};

methods! {
    /// What each agent does with each instruction file, and why.
    Explain = "explain": ExplainParams => Explanation;
    /// Walks the worktree, and reports the instructions that an agent loses without a word.
    Doctor = "doctor": DoctorParams => Diagnosis;
}

pub type DialectOptions = BTreeMap<Dialect, Map<String, Value>>;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ExplainParams {
    /// Where the agents start.
    pub cwd: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
    #[serde(default, skip_serializing_if = "Env::is_empty")]
    pub env: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    /// Default: the agents of the team's file, else all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialects: Option<Vec<Dialect>>,
    /// A source file, an instruction file, or a folder to start in: absolute, or relative to `cwd`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// Options for single dialects, such as `{"claude": {"version": "2.1.328"}}`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub options: DialectOptions,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Explanation {
    pub root: AbsPath,
    /// Where the agents start.
    pub cwd: AbsPath,
    pub subject: Subject,
    /// The file that was asked about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<AbsPath>,
    pub agents: Vec<Column>,
    /// Those of `agents` that were named, or of which there is a sign.
    pub in_use: Vec<Dialect>,
    pub files: Vec<Row>,
    /// The files with text that the hook and sync pass on to no other agent, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<Skipped>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub subagents: Vec<SubagentStart>,
    /// False if a limit kept us from looking everywhere.
    pub complete: bool,
}

/// What a subagent starts with.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SubagentStart {
    pub dialect: Dialect,
    pub name: String,
    /// The file that defines it, and holds its prompt.
    pub path: AbsPath,
    /// An estimate, for its prompt and all of the following.
    pub tokens: usize,
    /// The instruction files.
    pub files: Vec<AbsPath>,
    /// The skills whose whole text it preloads.
    pub skills: Vec<AbsPath>,
    /// Whether it is told of the other skills.
    pub lists_skills: bool,
    /// The names of the skills that it should preload, and cannot get.
    pub missing_skills: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// All that applies in `cwd` or below.
    Folder,
    /// What applies once `path` is read.
    SourceFile,
    /// What becomes of `path` itself.
    InstructionFile,
    /// A value from a newer daemon.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Column {
    pub dialect: Dialect,
    /// What its users call it.
    pub agent: String,
    /// All that its model gets at the start; for a source file, with what the read brings.
    pub bytes: usize,
    /// An estimate.
    pub tokens: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Row {
    pub path: AbsPath,
    /// The file's size; for one out of reach, the most that an agent takes of it.
    pub bytes: usize,
    pub tokens: usize,
    /// One for each of `agents`, in that order.
    pub cells: Vec<Cell>,
    /// The model is told of such a file, and loads it when it needs it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_skill: bool,
    /// `tokens`, without what each agent that loads the file strips. This is for printing, and is not sent.
    #[serde(skip)]
    pub sent_tokens: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Cell {
    pub dialect: Dialect,
    pub verdict: Verdict,
    /// Why not, if `verdict` is `skipped`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// What the model gets, with the files that the agent puts into it. 0 for one of those.
    pub bytes: usize,
    pub cut_bytes: usize,
    /// The chain of causes, the nearest first.
    pub causes: Vec<Cause>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub globs: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// What the model is told of a skill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The agent simply does not look for the file. This is for printing, and is not sent.
    #[serde(skip)]
    pub is_unsought: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Loaded,
    Cut,
    OnRead,
    OnRequest,
    Empty,
    Error,
    Skipped,
    /// A value from a newer daemon.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cause {
    /// The file that the message is about: the row's, or the `by` of the cause before.
    pub path: AbsPath,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<AbsPath>,
    /// The setting, option or variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// From 1: in `by` if that is given, else in `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DoctorParams {
    /// A folder of the worktree.
    pub cwd: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub root: Option<AbsPath>,
    #[serde(default, skip_serializing_if = "Env::is_empty")]
    pub env: Env,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trusted: Option<bool>,
    /// Only these are asked, and each counts as in use. Default: the agents of the team's file.
    /// If that names none, those of which there is a sign.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dialects: Option<Vec<Dialect>>,
    /// Also examines the agents that are not in use. Their losses are notes.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub all: bool,
    /// Examines the worktree as a clean clone has it, so that every machine gets the same findings.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub portable: bool,
    /// Codes that are not reported, besides those of the config.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<String>,
    /// Options for single dialects, such as `{"claude": {"version": "2.1.328"}}`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub options: DialectOptions,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Diagnosis {
    /// The gravest first, then by path.
    pub findings: Vec<Finding>,
    pub root: AbsPath,
    pub in_use: Vec<Dialect>,
    /// How many instruction files the worktree has.
    pub files: usize,
}

/// One cause, with all that is lost by it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub path: AbsPath,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub range: Option<Range>,
    /// The file that causes it, and the others that it costs.
    pub related: Vec<AbsPath>,
    /// The agents affected.
    pub dialects: Vec<Dialect>,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<Fix>,
    /// It holds only on this machine: a clean clone, with no personal files, does not have it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_here: bool,
    /// How the team can say that it wants things as they are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub if_meant: Option<Exception>,
}

/// Lines for the team's file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Exception {
    pub path: AbsPath,
    /// TOML, with the header of its table.
    pub text: String,
}

impl Exception {
    pub fn new(path: AbsPath, text: String) -> Self {
        Self { path, text }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// As in LSP.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

/// Both count from 0, and `character` in UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

impl ExplainParams {
    pub fn new(cwd: AbsPath) -> Self {
        let (root, env, trusted, dialects, path, options) = Default::default();
        Self { cwd, root, env, trusted, dialects, path, options }
    }
}

impl Explanation {
    pub fn new(root: AbsPath, cwd: AbsPath, subject: Subject, agents: Vec<Column>, files: Vec<Row>) -> Self {
        Self {
            root,
            cwd,
            subject,
            path: None,
            agents,
            in_use: Vec::new(),
            files,
            kept: Vec::new(),
            subagents: Vec::new(),
            complete: true,
        }
    }
}

impl SubagentStart {
    pub fn new(dialect: Dialect, name: &str, path: AbsPath) -> Self {
        let (tokens, files, skills, lists_skills, missing_skills) = Default::default();
        Self { dialect, name: name.to_owned(), path, tokens, files, skills, lists_skills, missing_skills }
    }
}

impl Column {
    pub fn new(dialect: Dialect, agent: &str, bytes: usize, tokens: usize) -> Self {
        Self { dialect, agent: agent.to_owned(), bytes, tokens }
    }
}

impl Row {
    pub fn new(path: AbsPath, bytes: usize, tokens: usize, cells: Vec<Cell>) -> Self {
        Self { path, bytes, tokens, cells, is_skill: false, sent_tokens: tokens }
    }
}

impl Cell {
    pub fn new(dialect: Dialect, verdict: Verdict, causes: Vec<Cause>) -> Self {
        let (reason, bytes, cut_bytes, globs, notes, description) = Default::default();
        Self {
            dialect,
            verdict,
            reason,
            bytes,
            cut_bytes,
            causes,
            globs,
            notes,
            description,
            is_unsought: false,
        }
    }
}

impl DoctorParams {
    pub fn new(cwd: AbsPath) -> Self {
        let (root, env, trusted, dialects, all, portable, ignore, options) = Default::default();
        Self { cwd, root, env, trusted, dialects, all, portable, ignore, options }
    }
}

impl Diagnosis {
    pub fn new(root: AbsPath, findings: Vec<Finding>, in_use: Vec<Dialect>, files: usize) -> Self {
        Self { findings, root, in_use, files }
    }
}

impl Finding {
    pub fn new(code: Code, severity: Severity, path: AbsPath, message: String) -> Self {
        let (range, related, dialects, fix, only_here, if_meant) = Default::default();
        Self { code, severity, path, range, related, dialects, message, fix, only_here, if_meant }
    }
}

impl Range {
    /// The bytes `span` of `text`.
    pub fn of(text: &str, span: std::ops::Range<usize>) -> Self {
        let position = |offset: usize| {
            let (before, row) =
                text[..offset].rsplit_once('\n').map_or((None, &text[..offset]), |(a, b)| (Some(a), b));
            let line = before.map_or(0, |before| before.matches('\n').count() + 1);
            Position { line, character: row.encode_utf16().count() }
        };
        Self { start: position(span.start), end: position(span.end) }
    }

    /// All of the line with this number, from 1.
    pub fn line(number: usize) -> Self {
        let line = number.saturating_sub(1);
        Self { start: Position { line, character: 0 }, end: Position { line: line + 1, character: 0 } }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Fix {
    /// What to do.
    pub message: String,
    /// What `doctor --fix --write` does. None of them loses text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Edit {
    Rename {
        path: AbsPath,
        to: AbsPath,
    },
    /// From UTF-16 to UTF-8.
    Reencode {
        path: AbsPath,
    },
    Prepend {
        path: AbsPath,
        text: String,
    },
    /// Adds a last line, to a file that need not exist.
    Append {
        path: AbsPath,
        line: String,
    },
    /// Puts `to` in the place of the path `from`, wherever the file refers to that.
    Repoint {
        path: AbsPath,
        from: String,
        to: String,
    },
    /// A kind from a newer daemon.
    #[serde(other)]
    Unknown,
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
    BadSkill = "bad_skill", "An agent refuses a skill, or offers it only in part.";
    HiddenCharacters = "hidden_characters", "It has invisible or bidirectional characters.";
    Unchecked = "unchecked", "Missing trust or a limit kept instructd from looking.";
    WrongTime = "wrong_time", "A rule loads at another time than its author means.";
    PastTheEdge = "past_the_edge", "It lies above a `.git` at which an agent stops.";
    GitIgnored = "git_ignored", "Git ignores it, so a new worktree or clone lacks it.";
    DeadReference = "dead_reference", "It points to a file that does not exist.";
    DeadCommand = "dead_command", "It names a script, a target or a recipe that does not exist.";
    TooCostly = "too_costly", "An agent starts with too many tokens of instructions.";
    SkillOutOfReach = "skill_out_of_reach", "A skill lies where an agent does not look.";
    MissingSkill = "missing_skill", "A subagent starts without a skill that it preloads.";
    StaleCopy = "stale_copy", "What sync wrote no longer says what its source says.";
}

impl Code {
    /// As [`Self::named`], with a message for the user.
    pub fn parse(name: &str) -> Result<Self, String> {
        Self::named(name).ok_or_else(|| format!("`{name:.80}` is not the code of any finding"))
    }
}
