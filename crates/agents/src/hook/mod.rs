//! The place where an agent lets a program add to its model's context.
//!
//! An agent declares only shapes here: of its events, its output and its settings. What is due is decided
//! elsewhere, in the same way for all.

mod incoming;
pub(crate) mod patch;
pub(crate) mod plugin;
pub(crate) mod shell;
mod tool;
mod touch;

use std::path::{Path, PathBuf};

use instructd_loader::settings_file::locate;
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::hook::Occasion;
use instructd_vfs::View;
use serde_json::{Map, Value, json};

pub use incoming::{Fields, Incoming};
pub(crate) use incoming::{key, lossy};
pub use tool::Tool;

/// Seconds after which an agent ends our hook. The hook gives up sooner by itself.
pub const TIMEOUT: u32 = 10;
/// For an agent that has no cap of its own. This much was seen to arrive whole.
pub(crate) const AMPLE_ROOM: usize = 100_000;

pub struct HookPoint {
    pub triggers: &'static [Trigger],
    /// Those of the agent's tools that touch files, each with what the agent then loads by itself.
    pub tools: &'static [Tool],
    /// The variables that `read` needs, besides those of the dialect.
    pub variables: &'static [&'static str],
    /// From standard input.
    pub parse: fn(&[u8]) -> serde_json::Result<Fields>,
    /// `None` for an event that is none of our business, such as a tool's call that touches no file.
    pub read: fn(&Incoming<'_>) -> Option<Event>,
    /// What the hook prints.
    pub write: fn(&Output<'_>) -> Value,
    pub setup: Setup,
    /// Whether the agent will run what is installed.
    pub approval: fn(&Installed<'_>) -> Approval,
}

/// An event that the hook is installed for.
pub struct Trigger {
    pub event: &'static str,
    pub matcher: Option<&'static str>,
    /// More than one where each entry has a cap of its own.
    pub entries: u8,
}

impl Trigger {
    pub(crate) const fn on(event: &'static str) -> Self {
        Self { event, matcher: None, entries: 1 }
    }

    pub(crate) const fn matching(self, matcher: &'static str) -> Self {
        Self { matcher: Some(matcher), ..self }
    }

    pub(crate) const fn times(self, entries: u8) -> Self {
        Self { entries, ..self }
    }
}

/// An agent's event, in terms that are the same for all.
pub struct Event {
    /// Names the model's context. `None` if the text is for one request alone.
    pub key: Option<String>,
    pub fork_of: Option<String>,
    /// Where the agent is now.
    pub cwd: AbsPath,
    /// Where its session started, if it can have left that folder.
    pub start: Option<AbsPath>,
    /// The files that it has touched.
    pub paths: Vec<PathBuf>,
    pub mentions: Vec<PathBuf>,
    /// Those of the agent's dialect.
    pub options: Map<String, Value>,
    pub occasion: Occasion,
    /// Whether the model has this event's text already, from the context that it was forked from.
    pub is_inherited: bool,
    pub moment: Moment,
}

/// What an event means for checkpoints.
#[derive(PartialEq, Eq)]
pub enum Moment {
    /// A session begins or is resumed.
    Beginning,
    /// The user begins a turn with this text.
    Prompt(String),
    Other,
}

pub struct Output<'a> {
    pub event: &'a str,
    /// For the model.
    pub text: Option<&'a str>,
    /// For the user.
    pub warning: Option<&'a str>,
}

/// The output that Claude Code defined, and others have taken on.
pub(crate) fn specific_output(&Output { event, text, warning }: &Output<'_>) -> Value {
    let addition = text.map(|text| json!({"hookEventName": event, "additionalContext": text}));
    let members = [("systemMessage", warning.map(Value::from)), ("hookSpecificOutput", addition)];
    members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}

pub struct Setup {
    /// From the agent's home folder, or with `~/` from the user's.
    pub file: &'static str,
    pub form: Form,
}

impl Setup {
    pub fn path(&self, agents_home: &Path, users_home: &Path) -> PathBuf {
        locate(self.file, agents_home, Some(users_home))
    }
}

pub enum Form {
    /// Entries in a JSON file, in a list for each event under `hooks`.
    Entries(Entries),
    /// A `[[hooks]]` table for each event in a TOML file, with `event`, `command` and `timeout`.
    Tables,
    /// A file of ours alone. This gives its text, for the words of our command.
    Plugin(fn(&[String]) -> String),
}

pub struct Entries {
    /// The entry that runs a shell command.
    pub entry: fn(&str) -> Value,
    /// Whether an event's list holds groups of entries, each group with the matcher.
    pub has_groups: bool,
    /// The `version` that the file must state.
    pub version: Option<u32>,
    /// Whether the agent reads a file that has comments.
    pub allows_comments: bool,
    /// Whether the file at this path has the events themselves as its keys, without `hooks` around them.
    pub has_events_at_top: fn(&Path) -> bool,
    /// The file that has its user's hooks, given the usual one.
    pub file_in_use: fn(&View, PathBuf) -> PathBuf,
    /// Why our entries must not go into the file at this path.
    pub obstacle: fn(&View, &Path) -> Option<String>,
}

impl Entries {
    /// The form that Claude Code defined, and others have taken on.
    pub(crate) const fn in_groups(entry: fn(&str) -> Value) -> Self {
        Self {
            entry,
            has_groups: true,
            version: None,
            allows_comments: false,
            has_events_at_top: |_| false,
            file_in_use: |_, usual| usual,
            obstacle: |_, _| None,
        }
    }

    /// The form without groups, in a file that states `"version": 1`.
    pub(crate) const fn in_version_1(entry: fn(&str) -> Value) -> Self {
        Self { has_groups: false, version: Some(1), ..Self::in_groups(entry) }
    }
}

/// Our entries as they stand in a user's file.
pub struct Installed<'a> {
    pub view: &'a View,
    pub file: &'a Path,
    pub settings: &'a Value,
    pub entries: &'a [Placed],
}

pub struct Placed {
    pub event: String,
    /// Its index in the event's list, and in its group.
    pub position: (usize, usize),
    pub matcher: Option<String>,
    pub entry: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approval {
    NotNeeded,
    Given,
    /// With what the user has to do.
    Missing(&'static str),
}

impl Approval {
    /// For an agent that has the switch that Claude Code defined.
    pub(crate) fn unless_all_are_disabled(installed: &Installed<'_>) -> Self {
        match installed.settings["disableAllHooks"].as_bool() {
            Some(true) => Self::Missing("remove `disableAllHooks` from that file"),
            _ => Self::NotNeeded,
        }
    }
}
