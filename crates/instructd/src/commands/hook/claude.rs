//! One event of Claude Code becomes one step of a conversation.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use instructd_client::BlockingClient;
use instructd_core::view::View;
use instructd_core::{Host, place};
use instructd_proto::conversation::{Close, Compact, ConversationParams, Delivery, Open, OpenParams};
use instructd_proto::history::{CheckpointCreateParams, CreateCheckpoint};
use instructd_proto::{AbsPath, Dialect, Query};
use serde::Deserialize;
use serde_json::json;

use super::context;
use crate::args;
use crate::terminal::Plain;

/// The agent waits for us. A checkpoint that takes longer goes on in the daemon.
const PATIENCE: Duration = Duration::from_secs(2);
const LABEL_CHARS: usize = 60;

/// The events that the hook is installed for, each with its matcher.
pub const EVENTS: [(&str, Option<&str>); 4] = [
    ("SessionStart", None),
    ("SubagentStart", None),
    ("UserPromptSubmit", None),
    ("PostToolUse", Some("Read")),
];

#[derive(Args)]
pub struct Flags {
    /// Also take a checkpoint for each prompt
    #[arg(long)]
    pub checkpoints: bool,
}

#[derive(Deserialize)]
struct Event {
    hook_event_name: String,
    session_id: String,
    cwd: AbsPath,
    /// Set in a subagent, which has a context of its own.
    agent_id: Option<String>,
    agent_type: Option<String>,
    /// Why a session starts.
    source: Option<String>,
    prompt: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: ToolInput,
}

#[derive(Default, Deserialize)]
struct ToolInput {
    file_path: Option<PathBuf>,
    offset: Option<serde_json::Value>,
    limit: Option<serde_json::Value>,
}

/// Never fails the agent's turn: a fault goes to standard error, which the agent keeps in its debug log.
pub fn run(flags: &Flags) {
    if let Err(error) = answer(flags) {
        let _ = writeln!(io::stderr(), "instructd: {}", Plain::line(format!("{error:#}")));
    }
}

fn answer(flags: &Flags) -> Result<()> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let event: Event = serde_json::from_slice(&input)?;
    if !EVENTS.iter().any(|(name, _)| *name == event.hook_event_name) {
        return Ok(());
    }
    let endpoint = args::endpoint()?.giving_up_after(PATIENCE);
    if event.hook_event_name == "SessionStart" {
        endpoint.retire_older()?;
    }
    let mut client = BlockingClient::connect(&endpoint)?;
    let params = event.params();
    let mut delivery = event.step(&mut client, &params)?;

    // The model has just been shown these files whole.
    let is_whole = event.tool_input.offset.is_none() && event.tool_input.limit.is_none();
    let shown: Vec<&PathBuf> = params.paths.iter().filter(|_| is_whole).chain(&params.mentions).collect();
    delivery.sources.retain(|source| {
        !source.path.iter().chain(&source.real_path).any(|path| shown.iter().any(|it| **it == **path))
    });
    if let Some(text) = context::compose(&delivery) {
        let output = json!({"hookSpecificOutput": {"hookEventName": event.hook_event_name, "additionalContext": text}});
        writeln!(io::stdout(), "{output}")?;
    }
    if let (true, Some(prompt)) = (flags.checkpoints, &event.prompt) {
        let root = place::locate(&View::default(), &Host::from_process()?, &Query::new(params.cwd))?.root;
        let label = prompt.trim().lines().next().map(|line| line.chars().take(LABEL_CHARS).collect());
        client.call::<CreateCheckpoint>(&CheckpointCreateParams { root: root.try_into()?, label })?;
    }
    Ok(())
}

impl Event {
    fn params(&self) -> OpenParams {
        // The event's own folder follows each `cd` of the agent, but its instructions do not.
        let started_in =
            std::env::var_os("CLAUDE_PROJECT_DIR").and_then(|folder| PathBuf::from(folder).try_into().ok());
        let read = self.tool_input.file_path.iter().filter(|_| self.tool_name.as_deref() == Some("Read"));
        OpenParams {
            key: Some(format!("claude {} {}", self.session_id, self.agent_id.as_deref().unwrap_or_default())),
            dialect: Some(Dialect::Universal),
            options: [("beyond".to_owned(), json!({"claude": {"version": agent_version()}}))]
                .into_iter()
                .collect(),
            env: args::usual_env(),
            paths: read.map(|path| self.cwd.join(path)).collect(),
            mentions: mentions(self.prompt.as_deref().unwrap_or_default(), &self.cwd),
            ..OpenParams::new(started_in.unwrap_or_else(|| self.cwd.clone()))
        }
    }

    fn step(&self, client: &mut BlockingClient, params: &OpenParams) -> Result<Delivery> {
        let mut delivery = client.call::<Open>(params)?;
        let conversation = ConversationParams { conversation: delivery.conversation.clone() };
        match (self.hook_event_name.as_str(), self.source.as_deref().or(self.agent_type.as_deref())) {
            ("SessionStart", Some("compact")) => delivery = client.call::<Compact>(&conversation)?,
            ("SessionStart", Some("clear")) => {
                client.call::<Close>(&conversation)?;
                delivery = client.call::<Open>(params)?;
            }
            // A fork begins with its parent's context, and our text is in that.
            ("SessionStart" | "SubagentStart", Some("fork")) => delivery.sources.clear(),
            _ => {}
        }
        Ok(delivery)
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

/// The files that a prompt names as `@path`, `@path#L5` or `@"a path"`.
fn mentions(prompt: &str, cwd: &Path) -> Vec<PathBuf> {
    let starts_a_word = |at: usize| prompt[..at].chars().next_back().is_none_or(char::is_whitespace);
    let names = prompt.match_indices('@').filter(|(at, _)| starts_a_word(*at)).filter_map(|(at, _)| {
        let rest = &prompt[at + 1..];
        let name = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?.0,
            None => rest
                .split(char::is_whitespace)
                .next()?
                .trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_'),
        };
        name.split('#').next()
    });
    let home = std::env::home_dir();
    let paths = names.map(|name| instructd_core::loader::configured::locate(name, cwd, home.as_deref()));
    paths.filter(|path| path.is_file()).take(instructd_proto::limits::QUERY_PATHS).collect()
}
