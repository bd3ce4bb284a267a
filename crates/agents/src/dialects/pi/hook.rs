//! Pi takes an extension. It loads nothing by itself when it touches a file.

use super::AGENT;
use crate::hook::plugin::{self, ADDITIONS, HOOK};
use crate::hook::{Approval, Event, Fields, Form, HookPoint, Incoming, Setup, Tool};

const SHOWN_BYTES: usize = 40_000;
const PLUGIN: &str = include_str!("../../../plugins/pi.js");

pub static POINT: HookPoint = HookPoint {
    triggers: plugin::TRIGGERS,
    tools: &[
        Tool::reads("read", "path").showing(SHOWN_BYTES),
        Tool::writes("write", "path").showing(SHOWN_BYTES),
        Tool::writes("edit", "path"),
        Tool::runs("bash", "command").showing(SHOWN_BYTES),
    ],
    variables: &[],
    parse: Fields::parse,
    read,
    write: plugin::output,
    setup: Setup {
        file: "extensions/instructd.js",
        form: Form::Plugin(|command| plugin::joined(command, POINT.tools, &[HOOK, ADDITIONS], PLUGIN)),
    },
    approval: |_| Approval::NotNeeded,
};

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let mut event = plugin::read(incoming, AGENT.id, POINT.tools)?;
    if incoming.fields.flags.iter().any(|flag| flag == "--no-context-files" || flag == "-nc") {
        event.options.insert("no_context_files".into(), true.into());
    }
    Some(event)
}
