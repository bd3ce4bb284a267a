//! The JSON that an agent gives its hook. The agents agree on most of its names.

use std::fmt;
use std::path::{Path, PathBuf};

use instructd_loader::Environment;
use instructd_loader::settings_file::locate;
use instructd_proto::wire::hook::Occasion;
use instructd_proto::wire::{AbsPath, limits};
use instructd_vfs::View;
use serde::de::{DeserializeOwned, Error, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Event, Moment};

/// Agents show this many lines of a file unless they are asked for others, and this much of a line.
const LINES_SHOWN: usize = 2_000;
const LINE_BYTES_SHOWN: usize = 2_000;
/// Instruction files have one of these endings, or none. No other is opened to see whether it was shown whole.
const TEXT_ENDINGS: [&str; 4] = ["md", "mdc", "markdown", "txt"];

#[derive(Deserialize)]
pub struct Fields {
    #[serde(rename = "hook_event_name")]
    pub name: String,
    pub session_id: String,
    pub cwd: AbsPath,
    /// Set in a subagent, which has a context of its own.
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    /// Why a session starts.
    pub source: Option<String>,
    /// Why a context is compacted.
    pub trigger: Option<String>,
    #[serde(default, deserialize_with = "lossy")]
    pub prompt: Option<String>,
    /// What the user typed, where `prompt` has more.
    #[serde(default, deserialize_with = "lossy")]
    pub submitted_prompt: Option<String>,
    pub transcript_path: Option<PathBuf>,
    pub timestamp: Option<Value>,
    pub tool_name: Option<String>,
    #[serde(default)]
    pub tool_input: Value,
    /// It can be large, and few hooks look into it.
    pub tool_response: Option<Box<RawValue>>,
    /// Cursor sets it, also for the hooks of other agents that it runs.
    pub cursor_version: Option<String>,
    /// Those of the agent's command line, if a plugin passes them on.
    #[serde(default)]
    pub flags: Vec<String>,
}

impl Fields {
    pub fn parse(input: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(input)
    }

    /// VS Code runs the hooks of other agents, and Copilot CLI runs those of VS Code. Nothing else tells the callers apart.
    pub(crate) fn is_from_vs_code(&self) -> bool {
        let folder = self.transcript_path.as_deref().and_then(Path::parent);
        folder.is_some_and(|it| {
            it.to_string_lossy().to_lowercase().ends_with("/github.copilot-chat/transcripts")
        })
    }
}

/// JavaScript can cut a text in the middle of an emoji. serde_json takes such a string only as bytes.
pub(crate) fn lossy<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    struct Text;

    impl<'de> Visitor<'de> for Text {
        type Value = Option<String>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a string")
        }

        fn visit_none<E: Error>(self) -> Result<Self::Value, E> {
            Ok(None)
        }

        fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
            input.deserialize_bytes(self)
        }

        fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<Self::Value, E> {
            Ok(Some(String::from_utf8_lossy(bytes).into_owned()))
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
            Ok(Some(text.to_owned()))
        }
    }

    input.deserialize_option(Text)
}

pub struct Incoming<'a> {
    pub fields: &'a Fields,
    pub view: &'a View,
    pub env: &'a Environment<'a>,
    /// The folder in which the agent has started the hook.
    pub process_folder: Option<AbsPath>,
    /// Words among which are those of the agent's own command line, as far as the system tells them.
    pub command_line: fn() -> Vec<String>,
}

impl Incoming<'_> {
    /// The event as far as all agents agree on it.
    pub(crate) fn event(&self, agent: &str, room: usize) -> Event {
        let Fields { cwd, agent_id, prompt, .. } = self.fields;
        let mut occasion = Occasion::default();
        occasion.room = room;
        Event {
            key: Some(self.key(agent, agent_id.as_deref())),
            fork_of: None,
            cwd: cwd.clone(),
            start: None,
            paths: Vec::new(),
            mentions: Vec::new(),
            options: Map::new(),
            occasion,
            is_inherited: false,
            // A subagent's prompt is the model's, and begins no turn.
            moment: prompt.clone().filter(|_| agent_id.is_none()).map_or(Moment::Other, Moment::Prompt),
        }
    }

    pub(crate) fn key(&self, agent: &str, subagent: Option<&str>) -> String {
        key(agent, &self.fields.session_id, subagent)
    }

    /// If the agent was started with `flag`: the word that follows it, or its `=`.
    pub(crate) fn flag(&self, flag: &str) -> Option<String> {
        let mut words = (self.command_line)().into_iter();
        let rest = words.find_map(|word| {
            word.strip_prefix(flag).filter(|it| it.is_empty() || it.starts_with('=')).map(String::from)
        })?;
        Some(rest.strip_prefix('=').map(String::from).or_else(|| words.next()).unwrap_or_default())
    }

    pub(crate) fn is_tool(&self, name: &str) -> bool {
        self.fields.tool_name.as_deref() == Some(name)
    }

    /// What the tool has answered, if it has this form.
    pub(crate) fn response<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.fields.tool_response.as_ref()?.get()).ok()
    }

    /// Adds the files that `prompt` names as `@path`, `@path#L5` or `@"a path"`.
    pub(crate) fn add_mentions(&self, event: &mut Event, prompt: &str, shown_bytes: usize) {
        let starts_a_word = |at: usize| prompt[..at].chars().next_back().is_none_or(char::is_whitespace);
        let words = prompt.match_indices('@').filter(|(at, _)| starts_a_word(*at)).filter_map(|(at, _)| {
            let rest = &prompt[at + 1..];
            let bare = || rest.split(char::is_whitespace).next();
            match rest.strip_prefix('"') {
                Some(quoted) => Some(quoted.split_once('"')?.0),
                None => Some(bare()?.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_')),
            }
        });
        for word in words.take(limits::QUERY_PATHS) {
            let name = word.split_once('#').map_or(word, |(name, _)| name);
            let path = locate(name, &self.fields.cwd, self.env.home().as_deref());
            if self.view.is_file(&path) {
                self.add_if_shown(event, &path, if name == word { shown_bytes } else { 0 });
                event.mentions.push(path);
            }
        }
    }

    pub(crate) fn add_if_shown(&self, event: &mut Event, path: &Path, shown_bytes: usize) {
        if shown_bytes == 0
            || path.extension().is_some_and(|ending| TEXT_ENDINGS.iter().all(|it| ending != *it))
        {
            return;
        }
        let is_short = |bytes: &[u8]| {
            let mut lines = bytes.split(|byte| *byte == b'\n').enumerate();
            bytes.len() <= shown_bytes
                && lines.all(|(at, line)| at < LINES_SHOWN && line.len() <= LINE_BYTES_SHOWN)
        };
        let shown: Option<PathBuf> =
            self.view.read(path).ok().filter(|it| is_short(&it.bytes)).map(|it| it.real);
        event.occasion.shown.extend(shown);
    }
}

/// Names the context of a session, or of one of its subagents.
pub fn key(agent: &str, session: &str, subagent: Option<&str>) -> String {
    format!("{agent} {session} {}", subagent.unwrap_or_default())
}
