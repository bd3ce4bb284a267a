//! What loads, and why the rest does not.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wire::{AbsPath, Dialect, Error};

/// The instructions that apply to a query.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Answer {
    /// A hash of the answer: equal answers have equal revisions, across restarts too.
    pub revision: String,
    pub dialect: Dialect,
    pub root: AbsPath,
    pub trusted: bool,
    /// In the order in which the model sees them.
    pub sources: Vec<Source>,
    pub skipped: Vec<Skipped>,
    /// False if a limit kept us from looking everywhere that the agent looks.
    pub complete: bool,
    /// The variables that this answer depends on.
    pub env_read: Vec<String>,
    /// In a push, if the subscription asked for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// The dialect's skills: in a push, if the subscription asked for them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skills: Option<SkillList>,
    /// In a push, while no answer can be made. There are no sources then.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

/// A text that the agent takes, or tries to take.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    /// Unique in the answer, and stable across edits.
    pub id: String,
    /// As the agent spells it. For text from a setting, the settings file; null for an option.
    pub path: Option<AbsPath>,
    /// Where symlinks lead, if that is elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub real_path: Option<AbsPath>,
    /// The setting that holds the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub scope: Scope,
    pub state: State,
    pub why: Why,
    /// What brought it in: the importer, the settings file, or the file that was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<AbsPath>,
    /// The text as the agent sends it, if `state` is `loaded`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    /// The cause, if `state` is `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The size of `content` in UTF-8.
    pub bytes: usize,
    /// How many bytes the agent cuts off.
    pub cut_bytes: usize,
    /// A hash of `content`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// Files whose text the agent has put into `content`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imports: Vec<AbsPath>,
    /// What goes wrong with it, though it loads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    Managed,
    Personal,
    Project,
    Local,
    /// A value from a newer daemon.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Loaded,
    Empty,
    Error,
    /// A value from a newer daemon.
    #[serde(other)]
    Unknown,
}

/// Why a source is in the answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Why {
    /// The agent looks for it when it starts.
    Start,
    /// A setting or an option names it, or holds it.
    Setting,
    /// Another source imports it.
    Import,
    /// A file below its folder was read or mentioned.
    Nested,
    /// One of its globs matches a file that was read or mentioned.
    Glob,
    /// A value from a newer daemon.
    #[serde(other)]
    Unknown,
}

/// A file, or a part of one, that the agent passes over.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    pub path: AbsPath,
    pub reason: Reason,
    /// The file that causes it: the one that shadows or imports it, or a settings file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<AbsPath>,
    /// The setting, option or variable that causes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The line of the cause, from 1: in `by` if that is given, else in `path`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// For `on_read`: the globs that would bring it in.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub globs: Vec<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// Another file takes its place, or turns it off.
    Shadowed,
    /// It is a folder, a pipe or a device.
    NotAFile,
    /// It leads out of a worktree that `instructd trust` has not named.
    Untrusted,
    /// The same file or text is already there.
    Duplicate,
    /// It loads only when the model or the user asks for it.
    OnRequest,
    /// It loads when a file that matches its globs is read.
    OnRead,
    /// The agent's budget is spent.
    OverBudget,
    /// A glob or a folder spans more than our limit.
    TooBroad,
    /// It is larger than the agent takes.
    TooLarge,
    /// It is imported, or lies, deeper than the agent follows.
    TooDeep,
    /// The agent does not read files of this name.
    NotRead,
    /// The agent reads this folder, but not files with this ending.
    WrongExtension,
    /// The agent reads such files, but not in this place.
    OutOfReach,
    /// A pattern in a setting leaves it out.
    Excluded,
    /// A mode, a flag or a variable turns it off.
    Disabled,
    /// This version of the agent cannot load it, or not as it is set up. Nobody chose that.
    Unsupported,
    /// The agent's own trust or approval is missing.
    NeedsApproval,
    /// A symlink that dangles or loops.
    BrokenLink,
    /// An import of a file that is missing, or that the agent cannot follow.
    BrokenImport,
    /// A URL. Nothing is fetched.
    Remote,
    /// A configured name or glob that finds nothing.
    NoMatch,
    /// A folder that cannot be listed.
    Unreadable,
    /// A settings file or value that cannot be used.
    InvalidSettings,
    /// A setting in a place where the agent ignores it.
    IgnoredSetting,
    InvalidFrontmatter,
    InvalidGlob,
    InvalidSkill,
    /// A value from a newer daemon.
    #[serde(other)]
    Unknown,
}

/// A loss within a source that loads.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub code: NoteCode,
    /// The line in the source's file, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Another file that has a part in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub related: Option<AbsPath>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoteCode {
    /// Its encoding is not the one that the agent assumes.
    Garbled,
    /// A budget cuts its end off.
    Cut,
    /// The model gets this text more than once.
    LoadsTwice,
    /// The agent changes the text: it takes a word such as `@types/node` for an import, or escapes `<`.
    Rewritten,
    /// It holds only the path of another file: a symlink that git checked out as text.
    LinkAsText,
    /// It loads only thanks to a setting that teammates may lack.
    Fragile,
    InvalidFrontmatter,
    InvalidGlob,
    /// A value from a newer daemon.
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkillList {
    /// Those that the agent has. For Zed, personal ones come first.
    pub skills: Vec<Skill>,
    /// Each other skill, and each of `skills` that waits for a read or loses some of its description.
    pub skipped: Vec<Skipped>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Skill {
    pub name: String,
    /// As the agent sends it, cut where it cuts. Empty if the model gets only the name.
    pub description: String,
    /// Its `SKILL.md`.
    pub path: AbsPath,
    pub scope: Scope,
    /// Whether only the user may invoke it.
    pub disable_model_invocation: bool,
    /// Whether the prompt names it.
    pub in_catalogue: bool,
}

impl Answer {
    /// An answer with nothing in it yet.
    pub fn new(dialect: Dialect, root: AbsPath) -> Self {
        let (revision, sources, skipped, env_read, prompt, skills, error) = Default::default();
        Self {
            revision,
            dialect,
            root,
            trusted: false,
            sources,
            skipped,
            complete: false,
            env_read,
            prompt,
            skills,
            error,
        }
    }
}

impl Source {
    /// An `empty` source. Its `id` and `digest` are filled in when the answer is complete.
    pub fn new(path: Option<&Path>, scope: Scope) -> Self {
        Self {
            id: String::new(),
            path: path.map(AbsPath::assert),
            real_path: None,
            key: None,
            scope,
            state: State::Empty,
            why: Why::Start,
            by: None,
            content: None,
            error: None,
            bytes: 0,
            cut_bytes: 0,
            digest: None,
            imports: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Makes it `loaded`, or `empty` if `text` is blank.
    #[must_use]
    pub fn text(mut self, text: impl Into<String>) -> Self {
        self.content = Some(text.into()).filter(|text| !text.trim().is_empty());
        self.bytes = self.content.as_ref().map_or(0, String::len);
        self.state = if self.content.is_some() { State::Loaded } else { State::Empty };
        self
    }

    #[must_use]
    pub fn failed(mut self, cause: impl ToString) -> Self {
        (self.state, self.content, self.bytes) = (State::Error, None, 0);
        self.error = Some(cause.to_string());
        self
    }

    #[must_use]
    pub fn because(mut self, why: Why, by: Option<&Path>) -> Self {
        (self.why, self.by) = (why, by.map(AbsPath::assert));
        self
    }

    #[must_use]
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    #[must_use]
    pub fn notes(mut self, notes: impl IntoIterator<Item = Note>) -> Self {
        self.notes.extend(notes);
        self
    }
}

impl Skipped {
    pub fn new(path: &Path, reason: Reason, message: impl Into<String>) -> Self {
        let (path, message) = (AbsPath::assert(path), message.into());
        Self { path, reason, by: None, key: None, line: None, globs: Vec::new(), message }
    }

    #[must_use]
    pub fn by(mut self, cause: &Path) -> Self {
        self.by = Some(AbsPath::assert(cause));
        self
    }

    #[must_use]
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    #[must_use]
    pub fn line(mut self, line: impl Into<Option<usize>>) -> Self {
        self.line = line.into();
        self
    }

    #[must_use]
    pub fn globs(mut self, globs: impl IntoIterator<Item = String>) -> Self {
        self.globs.extend(globs);
        self
    }
}

impl Note {
    pub fn new(code: NoteCode, message: impl Into<String>) -> Self {
        Self { code, line: None, related: None, message: message.into() }
    }

    #[must_use]
    pub fn line(mut self, line: impl Into<Option<usize>>) -> Self {
        self.line = line.into();
        self
    }

    #[must_use]
    pub fn related(mut self, path: &Path) -> Self {
        self.related = Some(AbsPath::assert(path));
        self
    }
}
