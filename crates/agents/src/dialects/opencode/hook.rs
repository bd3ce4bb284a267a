//! opencode takes a plugin. Ours turns what it sees into events, and runs the hook for each.

use instructd_proto::wire::hook::Change;
use serde_json::json;

use super::AGENT;
use crate::hook::{
    AMPLE_ROOM, Approval, Event, Form, HookPoint, Incoming, Moment, Setup, TIMEOUT, Tool, Trigger,
};

const SHOWN_BYTES: usize = 40_000;

pub static POINT: HookPoint = HookPoint {
    triggers: &[
        Trigger::on("SessionStart"),
        Trigger::on("Request"),
        Trigger::on("UserPromptSubmit"),
        Trigger::on("PostToolUse"),
        Trigger::on("PostCompact"),
    ],
    tools: &[
        Tool::reads("read", "filePath").showing(SHOWN_BYTES).loading(),
        // An installed plugin of 0.1 reports only reads, and names no tool.
        Tool::reads("", "filePath").showing(SHOWN_BYTES).loading(),
        Tool::writes("write", "filePath").showing(SHOWN_BYTES),
        Tool::writes("edit", "filePath"),
        Tool::patches("apply_patch", "patchText"),
        Tool::runs("bash", "command").in_folder("workdir").showing(SHOWN_BYTES),
    ],
    variables: &[],
    read,
    write: |output| json!({"text": output.text, "warning": output.warning}),
    setup: Setup { file: "plugins/instructd.js", form: Form::Plugin(plugin) },
    approval: |_| Approval::NotNeeded,
};

fn plugin(command: &[String]) -> String {
    let tools = Vec::from_iter(POINT.tools.iter().map(|tool| tool.name).filter(|name| !name.is_empty()));
    include_str!("plugin.js")
        .replacen("$TIMEOUT", &(TIMEOUT * 1_000).to_string(), 1)
        .replacen("$TOOLS", &json!(tools).to_string(), 1)
        .replacen("$COMMAND", &json!(command).to_string(), 1)
}

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let mut event = incoming.event(AGENT.id, AMPLE_ROOM);
    // Each request gets the whole start anew, so a session has to keep track only of what reads bring.
    event.occasion.only_reads = true;
    match &*incoming.fields.name {
        // No later event could bring a rest, so only `max_tokens` limits it.
        "Request" => (event.key, event.occasion.only_reads, event.occasion.room) = (None, false, usize::MAX),
        "SessionStart" => (event.moment, event.occasion.room) = (Moment::Beginning, 0),
        "PostCompact" => (event.occasion.change, event.occasion.room) = (Some(Change::CompactedAndLoaded), 0),
        "PostToolUse" => incoming.add_touches(&mut event, POINT.tools)?,
        _ => {}
    }
    Some(event)
}
