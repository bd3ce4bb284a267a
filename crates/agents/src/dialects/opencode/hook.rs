//! opencode takes a plugin. Ours turns what it sees into events, and runs the hook for each.

use instructd_proto::wire::hook::Change;
use serde_json::json;

use super::AGENT;
use crate::hook::{AMPLE_ROOM, Approval, Event, Form, HookPoint, Incoming, Moment, Setup, TIMEOUT, Trigger};

const SHOWN_BYTES: usize = 40_000;

pub static POINT: HookPoint = HookPoint {
    triggers: &[
        Trigger::on("SessionStart"),
        Trigger::on("Request"),
        Trigger::on("UserPromptSubmit"),
        Trigger::on("PostToolUse"),
        Trigger::on("PostCompact"),
    ],
    variables: &[],
    read,
    write: |output| json!({"text": output.text, "warning": output.warning}),
    setup: Setup { file: "plugins/instructd.js", form: Form::Plugin(plugin) },
    approval: |_| Approval::NotNeeded,
};

fn plugin(command: &[String]) -> String {
    let with_timeout = include_str!("plugin.js").replacen("$TIMEOUT", &(TIMEOUT * 1_000).to_string(), 1);
    with_timeout.replacen("$COMMAND", &json!(command).to_string(), 1)
}

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let mut event = incoming.event(AGENT.id, AMPLE_ROOM);
    // Each request gets the whole start anew, so a session has to keep track only of what reads bring.
    event.occasion.only_reads = true;
    match &*incoming.fields.name {
        "Request" => (event.key, event.occasion.only_reads) = (None, false),
        "SessionStart" => (event.moment, event.occasion.room) = (Moment::Beginning, 0),
        "PostCompact" => (event.occasion.change, event.occasion.room) = (Some(Change::CompactedAndLoaded), 0),
        "PostToolUse" => incoming.add_read(&mut event, "filePath", SHOWN_BYTES),
        _ => {}
    }
    Some(event)
}
