//! opencode and its forks take a plugin. Ours turns what it sees into events, and runs the hook for each.

use instructd_proto::wire::hook::Change;

use super::AGENT;
use crate::hook::plugin::{self, HOOK};
use crate::hook::{
    AMPLE_ROOM, Approval, Event, Fields, Form, HookPoint, Incoming, Moment, Setup, Tool, Trigger,
};

const PLUGIN: &str = include_str!("../../../plugins/opencode.js");
const REPEATS: &str = include_str!("../../../plugins/repeats.js");
const SHOWN_BYTES: usize = 40_000;

pub const POINT: HookPoint = HookPoint {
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
    parse: Fields::parse,
    read: |incoming| read(incoming, AGENT.id),
    write: plugin::output,
    setup: Setup {
        file: "plugins/instructd.js",
        form: Form::Plugin(|command| plugin::joined(command, POINT.tools, &[HOOK, REPEATS], PLUGIN)),
    },
    approval: |_| Approval::NotNeeded,
};

pub fn read(incoming: &Incoming<'_>, agent: &str) -> Option<Event> {
    let mut event = incoming.event(agent, AMPLE_ROOM);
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
