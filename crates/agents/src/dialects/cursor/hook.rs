//! Cursor's hooks, from its docs and from its users' reports. Some versions drop the text of some events.

use std::path::PathBuf;

use instructd_proto::wire::hook::Change;
use serde::Deserialize;
use serde_json::{Value, json};

use super::AGENT;
use crate::hook::{
    Approval, Entries, Event, Fields, Form, HookPoint, Incoming, Moment, Output, Setup, TIMEOUT, Tool,
    Trigger, lossy,
};

/// It drops a longer text whole.
const ROOM: usize = 10_000;
/// From these versions on, the editor is not known to drop the text of a prompt, or of a tool.
const KEEPS_A_PROMPTS: [u32; 3] = [3, 20, 17];
const KEEPS_A_TOOLS: [u32; 3] = [3, 14, 8];
/// The CLI's versions are dates. The editor does not wait for the text of a start.
const FIRST_OF_THE_CLI: [u32; 3] = [2025, 0, 0];
const KEEPS_A_STARTS: [u32; 3] = [2026, 7, 17];
const FOLDER: &str = "working_directory";
const PROMPT: &str = "beforeSubmitPrompt";

pub static POINT: HookPoint = HookPoint {
    triggers: &[
        Trigger::on("sessionStart"),
        Trigger::on(PROMPT),
        Trigger::on("postToolUse").matching("Read|Write|Shell"),
        Trigger::on("preCompact"),
    ],
    tools: &[
        Tool::reads("Read", "file_path").loading(),
        Tool::writes("Write", "file_path").loading(),
        Tool::runs("Shell", "command").in_folder(FOLDER),
    ],
    variables: &[],
    parse,
    read,
    write,
    setup: Setup {
        file: "hooks.json",
        form: Form::Entries(Entries::in_version_1(|command| json!({"command": command, "timeout": TIMEOUT}))),
    },
    approval: |_| Approval::NotNeeded,
};

#[derive(Deserialize)]
struct Input {
    hook_event_name: String,
    conversation_id: String,
    cursor_version: Option<String>,
    #[serde(default)]
    workspace_roots: Vec<PathBuf>,
    /// Often absent or empty.
    cwd: Option<PathBuf>,
    #[serde(default, deserialize_with = "lossy")]
    prompt: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
}

/// Its instructions are those of the workspace's root, wherever a command runs.
fn parse(input: &[u8]) -> serde_json::Result<Fields> {
    let mut input: Input =
        serde_json::from_str(String::from_utf8_lossy(input).trim_start_matches('\u{feff}'))?;
    let cwd = input.cwd.filter(|cwd| cwd.is_absolute());
    if let Some(arguments) = input.tool_input.as_object_mut() {
        arguments.entry(FOLDER).or_insert_with(|| json!(cwd));
    }
    serde_json::from_value(json!({
        "hook_event_name": input.hook_event_name,
        "session_id": input.conversation_id,
        "cursor_version": input.cursor_version,
        "cwd": input.workspace_roots.first().or(cwd.as_ref()),
        "prompt": input.prompt,
        "tool_name": input.tool_name,
        "tool_input": input.tool_input,
    }))
}

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let fields = incoming.fields;
    let numbers =
        fields.cursor_version.iter().flat_map(|it| it.split(['.', '-'])).map_while(|it| it.parse().ok());
    let version: [u32; 3] = Vec::from_iter(numbers.take(3)).try_into().unwrap_or_default();
    let mut event = incoming.event(AGENT.id, ROOM);
    let keeps_the_text = match &*fields.name {
        "sessionStart" => {
            (event.occasion.change, event.moment) = (Some(Change::Loaded), Moment::Beginning);
            version >= KEEPS_A_STARTS
        }
        PROMPT => (KEEPS_A_PROMPTS..FIRST_OF_THE_CLI).contains(&version),
        "postToolUse" => {
            incoming.add_touches(&mut event, POINT.tools)?;
            version >= KEEPS_A_TOOLS
        }
        _ => {
            event.occasion.change = Some(Change::Compacted);
            false
        }
    };
    event.occasion.room = if keeps_the_text { ROOM } else { 0 };
    Some(event)
}

/// It shows a message to the user only if the prompt is stopped.
fn write(&Output { event, text, .. }: &Output<'_>) -> Value {
    let members = [
        ("continue", (event == PROMPT).then_some(true.into())),
        ("additional_context", text.map(Value::from)),
    ];
    members.into_iter().filter_map(|(name, value)| Some((name, value?))).collect()
}
