//! What Claude Code tells a hook.

use std::path::{Path, PathBuf};

use instructd_agents::Agent;
use instructd_loader::settings_file::locate;
use instructd_proto::wire::conversation::{OfferParams, Restart};
use instructd_proto::wire::{AbsPath, Dialect, Query, Source, limits};
use serde::Deserialize;
use serde_json::{Value, json};

use super::checkout::Whereabouts;
use crate::args;

/// Claude Code shows this many lines of a file, unless it is asked for others.
const LINES_SHOWN: usize = 2_000;

#[derive(Deserialize)]
pub struct Event {
    #[serde(rename = "hook_event_name")]
    pub name: String,
    session_id: String,
    /// It follows each `cd` of the agent.
    pub cwd: AbsPath,
    /// Set in a subagent, which has a context of its own. Its compaction has this too.
    agent_id: Option<String>,
    agent_type: Option<String>,
    /// Why a session starts.
    pub source: Option<String>,
    prompt: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: ToolInput,
}

#[derive(Default, Deserialize)]
struct ToolInput {
    file_path: Option<PathBuf>,
    offset: Option<Value>,
    limit: Option<Value>,
}

/// A file that the model is shown.
struct Shown {
    path: PathBuf,
    /// No range of lines was asked for.
    from_the_top: bool,
}

impl Event {
    pub fn key(&self) -> String {
        self.key_of(self.agent_id.as_deref().unwrap_or_default())
    }

    fn key_of(&self, agent: &str) -> String {
        format!("claude {} {agent}", self.session_id)
    }

    /// Not a compaction or `/clear`.
    pub fn begins_a_session(&self) -> bool {
        self.name == "SessionStart" && self.restart().is_none()
    }

    /// The report of a background task comes as a prompt too. It begins no turn, and its `@path` brings no file.
    pub fn users_prompt(&self) -> Option<&str> {
        self.prompt.as_deref().filter(|prompt| !prompt.starts_with("<task-notification>"))
    }

    fn restart(&self) -> Option<Restart> {
        match self.source.as_deref()? {
            "compact" => Some(Restart::Compacted),
            "clear" => Some(Restart::Cleared),
            _ => None,
        }
    }

    /// A main session has a type too, if it was started with `--agent`.
    pub fn subagent_type(&self) -> Option<&str> {
        self.agent_type.as_deref().filter(|_| self.agent_id.is_some())
    }

    pub fn params(&self, whereabouts: &Whereabouts) -> OfferParams {
        // A conversation stores its query, and other agents' variables may hold secrets.
        let is_asked = |agent: &&Agent| ["claude", "zed", "universal"].contains(&agent.id);
        let env = args::env_of(instructd_agents::all().filter(is_asked));
        let mut query = Query::at(whereabouts.folder.clone(), whereabouts.moved_to.clone(), env, None);
        query.dialect = Some(Dialect::new("universal"));
        query.options.insert("beyond".to_owned(), json!({"claude": {"version": agent_version()}}));
        query.paths = self.read().map(|file| file.path).into_iter().collect();
        query.mentions = self.mentions().map(|file| file.path).collect();

        let mut params = OfferParams::of(query);
        params.key = Some(self.key());
        params.fork_of = (self.subagent_type() == Some("fork")).then(|| self.key_of(""));
        params.restart = self.restart();
        params
    }

    /// Whether this very event shows the model all of `source`.
    pub fn shows_whole(&self, source: &Source) -> bool {
        let is_it = |path: &Path| source.path.iter().chain(&source.real_path).any(|it| **it == *path);
        source.content.as_ref().is_some_and(|text| text.lines().count() < LINES_SHOWN)
            && self
                .read()
                .into_iter()
                .chain(self.mentions())
                .any(|file| file.from_the_top && is_it(&file.path))
    }

    fn read(&self) -> Option<Shown> {
        let ToolInput { file_path, offset, limit } = &self.tool_input;
        let path = self.cwd.join(file_path.as_ref().filter(|_| self.tool_name.as_deref() == Some("Read"))?);
        Some(Shown { path, from_the_top: offset.is_none() && limit.is_none() })
    }

    /// The files that the prompt names as `@path`, `@path#L5` or `@"a path"`.
    fn mentions(&self) -> impl Iterator<Item = Shown> {
        let (prompt, home) = (self.users_prompt().unwrap_or_default(), std::env::home_dir());
        let starts_a_word = |at: usize| prompt[..at].chars().next_back().is_none_or(char::is_whitespace);
        let words =
            prompt.match_indices('@').filter(move |(at, _)| starts_a_word(*at)).filter_map(|(at, _)| {
                let rest = &prompt[at + 1..];
                match rest.strip_prefix('"') {
                    Some(quoted) => Some(quoted.split_once('"')?.0),
                    None => Some(
                        rest.split(char::is_whitespace)
                            .next()?
                            .trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_'),
                    ),
                }
            });
        let files = words.map(move |word| {
            let name = word.split_once('#').map_or(word, |(name, _)| name);
            Shown { path: locate(name, &self.cwd, home.as_deref()), from_the_top: name == word }
        });
        files.filter(|file| file.path.is_file()).take(limits::QUERY_PATHS)
    }
}

/// Claude Code tells its hooks, as in `AI_AGENT=claude-code_2-1-328_harness`.
fn agent_version() -> Option<String> {
    let agent = std::env::var("AI_AGENT").ok()?;
    let version = agent.strip_prefix("claude-code")?.split(['_', '/']).nth(1)?;
    let numbers: Vec<u32> = version.split(['-', '.']).map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let [major, minor, patch] = numbers[..] else { return None };
    Some(format!("{major}.{minor}.{patch}"))
}
