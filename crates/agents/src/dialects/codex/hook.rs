//! Codex's hooks. It reads through the shell, and runs an entry only once its user has trusted it.

use instructd_loader::syntax::parse_toml;
use instructd_loader::text;
use instructd_proto::wire::hook::Change;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::AGENT;
use crate::hook::{
    AMPLE_ROOM, Approval, Entries, Event, Fields, Form, HookPoint, Incoming, Installed, Moment, Placed,
    Setup, TIMEOUT, Tool, Trigger, key, patch, specific_output,
};

/// It cuts the middle out of a command's longer output.
const SHOWN_BYTES: usize = 8_000;

pub static POINT: HookPoint = HookPoint {
    triggers: &[
        Trigger::on("SessionStart"),
        Trigger::on("SubagentStart"),
        Trigger::on("UserPromptSubmit"),
        // Codex applies a patch in a command by itself, and no event follows that.
        Trigger::on("PreToolUse").matching("Bash"),
        Trigger::on("PostToolUse").matching("Bash|apply_patch"),
    ],
    tools: &[Tool::runs("Bash", "command").showing(SHOWN_BYTES), Tool::patches("apply_patch", "command")],
    variables: &[],
    parse: Fields::parse,
    read,
    write: specific_output,
    setup: Setup { file: "hooks.json", form: Form::Entries(Entries::in_groups(entry)) },
    approval,
};

/// Without a limit of 0, a text of more than 10,000 bytes loses its middle.
fn entry(command: &str) -> Value {
    json!({"type": "command", "command": command, "timeout": TIMEOUT, "additionalContextLimit": 0})
}

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let fields = incoming.fields;
    let mut event = incoming.event(AGENT.id, AMPLE_ROOM);
    if fields.name == "SubagentStart" || fields.source.as_deref() == Some("fork") {
        event.fork_of = forked_from(incoming);
    }
    match (&*fields.name, fields.source.as_deref()) {
        ("SessionStart", Some("compact")) => event.occasion.change = Some(Change::Compacted),
        ("SessionStart", Some("clear")) => event.occasion.change = Some(Change::Cleared),
        ("SessionStart", _) => {
            (event.occasion.change, event.moment) = (Some(Change::Loaded), Moment::Beginning)
        }
        ("PreToolUse", _) if !fields.tool_input["command"].as_str()?.contains(patch::OPENING) => return None,
        ("PreToolUse" | "PostToolUse", _) => {
            incoming.add_touches(&mut event, POINT.tools)?;
            // Here `cwd` is the command's, while the hook runs in the session's folder.
            event.cwd = incoming.process_folder.clone().unwrap_or(event.cwd);
            event.occasion.keeps_folder = true;
        }
        _ => {}
    }
    Some(event)
}

/// The context that this one began as a copy of. Only the first line of its transcript tells.
fn forked_from(incoming: &Incoming<'_>) -> Option<String> {
    let fields = incoming.fields;
    let transcript = incoming.view.read(&fields.cwd.join(fields.transcript_path.as_ref()?)).ok()?;
    let first: Value = serde_json::Deserializer::from_slice(&transcript.bytes).into_iter().next()?.ok()?;
    let parent = first["payload"]["forked_from_id"].as_str()?;
    let is_a_subagent = fields.agent_id.is_some() && parent != fields.session_id;
    Some(if is_a_subagent { incoming.key(AGENT.id, Some(parent)) } else { key(AGENT.id, parent, None) })
}

fn approval(installed: &Installed<'_>) -> Approval {
    let config = installed.view.read(&installed.file.with_file_name("config.toml")).ok();
    let config = config.and_then(|file| parse_toml::<Value>(&text::by_mark(&file.bytes).ok()?).ok());
    let config = config.unwrap_or_default();
    let paths = [Some(installed.file.to_owned()), installed.view.real_path(installed.file)];
    let is_trusted = |placed: &Placed| {
        let (event, (group, index)) = (snake_case(&placed.event), placed.position);
        paths.iter().flatten().any(|path| {
            let state = &config["hooks"]["state"][format!("{}:{event}:{group}:{index}", path.display())];
            state["trusted_hash"] == hash(&event, placed) && state["enabled"] != false
        })
    };
    if config["features"]["hooks"] == false {
        Approval::Missing("turn `features.hooks` on in Codex's config.toml")
    } else if installed.entries.iter().all(is_trusted) {
        Approval::Given
    } else {
        Approval::Missing("start Codex, and trust the new hooks when it asks, or with /hooks")
    }
}

/// What Codex records when its user trusts an entry. We only ever compare it.
fn hash(event: &str, placed: &Placed) -> String {
    let mut entry = json!({"async": false, "timeout": 600});
    for (name, value) in placed.entry.as_object().into_iter().flatten() {
        entry[name] = value.clone();
    }
    let mut group = json!({"event_name": event, "hooks": [entry]});
    if let Some(matcher) = &placed.matcher {
        group["matcher"] = json!(matcher);
    }
    group.sort_all_objects();
    Sha256::digest(group.to_string())
        .iter()
        .fold("sha256:".to_owned(), |text, byte| text + &format!("{byte:02x}"))
}

fn snake_case(name: &str) -> String {
    let words =
        name.chars().flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()));
    words.skip_while(|c| *c == '_').collect()
}
