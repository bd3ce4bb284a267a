//! Claude Code's hooks. Each entry has a cap of its own, so several of them carry one event's text.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::walk;
use instructd_proto::wire::hook::Change;
use instructd_vfs::View;
use serde_json::{Value, json};

use super::{AGENT, shell_reads};
use crate::dialects::windsurf;
use crate::hook::{
    self, Approval, Entries, Event, Form, HookPoint, Incoming, Moment, Setup, TIMEOUT, Tool, Trigger, shell,
    specific_output,
};

/// It replaces a longer text by a short preview.
const ROOM: usize = 10_000;
/// Enough for the usual limit on a start, and for a large file on a read. Each entry costs a process.
const AT_START: u8 = 10;
const LATER: u8 = 3;
const SHOWN_BYTES: usize = 60_000;
const SHOWN_IN_THE_SHELL: usize = 25_000;
/// The built-in subagents that start without `CLAUDE.md`.
const BARE: [&str; 2] = ["Explore", "Plan"];
/// How many levels of an `agents` folder are searched.
const DEPTH: usize = 4;

pub static POINT: HookPoint = HookPoint {
    triggers: &[
        Trigger::on("SessionStart").times(AT_START),
        Trigger::on("SubagentStart").times(AT_START),
        Trigger::on("UserPromptSubmit").times(LATER),
        Trigger::on("PostToolUse").matching("Read|Write|Edit|Bash").times(LATER),
        // A command that fails in the end may have shown or written a file before.
        Trigger::on("PostToolUseFailure").matching("Bash"),
    ],
    tools: &[
        Tool::reads("Read", "file_path").showing(SHOWN_BYTES).loading(),
        Tool::writes("Write", "file_path").showing(SHOWN_BYTES).loading(),
        Tool::writes("Edit", "file_path").loading(),
        Tool::runs("Bash", "command").showing(SHOWN_IN_THE_SHELL).loading_if(was_a_read),
    ],
    variables: &["AI_AGENT", "CLAUDE_PROJECT_DIR", "COPILOT_CLI", windsurf::HOOK_VARIABLE],
    parse: hook::Fields::parse,
    read,
    write: specific_output,
    setup: Setup { file: "settings.json", form: Form::Entries(Entries::in_groups(entry)) },
    approval: Approval::unless_all_are_disabled,
};

fn entry(command: &str) -> Value {
    json!({"type": "command", "command": command, "timeout": TIMEOUT})
}

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let fields = incoming.fields;
    // Copilot CLI runs a repository's hooks for Claude Code, and drops their text. Only its events have a time,
    // which tells them from those of a Claude Code that was started in Copilot's shell.
    let is_claudes = incoming.env.get("AI_AGENT").is_some_and(|it| it.starts_with("claude-code"));
    if incoming.env.get("COPILOT_CLI").is_some() && (fields.timestamp.is_some() || !is_claudes) {
        return None;
    }
    // They run these hooks too, but load other files than Claude Code does.
    if fields.is_from_vs_code() || fields.cursor_version.is_some() {
        return None;
    }
    // So does Windsurf, and what it does with their text is not known. Either may run in the other's shell.
    if incoming.env.get(windsurf::HOOK_VARIABLE).is_some()
        && (!is_claudes || fields.transcript_path.is_none())
    {
        return None;
    }
    let mut event = incoming.event(AGENT.id, ROOM);
    if fields.name.starts_with("PostToolUse") {
        incoming.add_touches(&mut event, POINT.tools)?;
    }
    event.start = incoming.env.path("CLAUDE_PROJECT_DIR").and_then(|folder| folder.try_into().ok());
    event.options.extend(version(incoming).map(|version| ("version".to_owned(), version.into())));
    if let Some(list) = incoming.flag("--setting-sources") {
        let sources = ["user", "project", "local"]
            .into_iter()
            .filter(|it| list.split(',').any(|word| word.trim() == *it));
        event.options.insert("setting_sources".into(), sources.collect());
    }
    match (&*fields.name, fields.source.as_deref()) {
        ("SessionStart", Some("compact")) => event.occasion.change = Some(Change::CompactedAndLoaded),
        ("SessionStart", Some("clear")) => event.occasion.change = Some(Change::Cleared),
        ("SessionStart", source) => {
            (event.occasion.change, event.moment) = (Some(Change::Loaded), Moment::Beginning);
            event.is_inherited = source == Some("fork");
        }
        _ => match fields.prompt.as_deref().unwrap_or_default() {
            // The report of a background task begins no turn, and its `@path` brings no file.
            report if report.starts_with("<task-notification>") => event.moment = Moment::Other,
            prompt => incoming.add_mentions(&mut event, prompt, SHOWN_BYTES),
        },
    }
    // A main session has a type too, if it was started with `--agent`.
    if let Some(kind) = fields.agent_type.as_deref().filter(|_| fields.agent_id.is_some()) {
        event.fork_of = (kind == "fork").then(|| incoming.key(AGENT.id, None));
        event.occasion.only_reads = starts_bare(incoming, kind, event.start.as_ref().unwrap_or(&event.cwd));
    }
    Some(event)
}

fn was_a_read(incoming: &Incoming<'_>) -> bool {
    let command = incoming.fields.tool_input["command"].as_str().unwrap_or_default();
    // An empty file counts as read, unlike lines that a file does not have.
    let has_shown_nothing =
        !shell::is_plain_cat(command) && incoming.response::<Value>().is_some_and(|it| it["stdout"] == "");
    incoming.fields.name == "PostToolUse" && !has_shown_nothing && shell_reads::is_a_read(command)
}

/// Claude Code tells its hooks, as in `AI_AGENT=claude-code_2-1-328_harness`.
fn version(incoming: &Incoming<'_>) -> Option<String> {
    let version = incoming.env.get("AI_AGENT")?.strip_prefix("claude-code")?.split(['_', '/']).nth(1)?;
    let numbers: Vec<u32> = version.split(['-', '.']).map(|part| part.parse().ok()).collect::<Option<_>>()?;
    let [major, minor, patch] = numbers[..] else { return None };
    Some(format!("{major}.{minor}.{patch}"))
}

/// Whether a subagent starts without `CLAUDE.md` on purpose. It still gets a folder's files when it reads there.
fn starts_bare(incoming: &Incoming<'_>, kind: &str, start: &Path) -> bool {
    let view = incoming.view;
    let root = walk::nearest(view.into(), start, &[".git"]).unwrap_or(start);
    let folders = walk::down(root, start).into_iter().rev().map(|folder| folder.join(".claude"));
    let mut definitions = (folders.chain(AGENT.home.find(incoming.env, start)))
        .flat_map(|folder| markdown_below(view, folder.join("agents"), DEPTH, &mut HashSet::new()))
        .filter_map(|path| {
            let text = String::from_utf8_lossy(&view.read(&path).ok()?.bytes).into_owned();
            Some(Fields::loose(frontmatter::split(&text).head?).0)
        });
    match definitions.find(|fields| fields.text("name") == Some(kind)) {
        Some(fields) => fields.is_true("omitClaudeMd"),
        None => BARE.contains(&kind),
    }
}

/// Each real folder is entered once, since links among folders multiply the ways to it.
fn markdown_below(view: &View, path: PathBuf, depth: usize, entered: &mut HashSet<PathBuf>) -> Vec<PathBuf> {
    if path.extension().is_some_and(|ending| ending == "md") {
        return vec![path];
    }
    if depth == 0 || !view.real_path(&path).is_some_and(|real| entered.insert(real)) {
        return Vec::new();
    }
    let entries = view.list(&path).unwrap_or_default();
    entries.iter().flat_map(|(name, _)| markdown_below(view, path.join(name), depth - 1, entered)).collect()
}
