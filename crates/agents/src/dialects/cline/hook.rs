//! Cline takes a plugin, which can add to any request. It loads nothing by itself when it touches a file.

use instructd_proto::wire::hook::Change;

use super::AGENT;
use crate::hook::plugin::{self, ADDITIONS, HOOK};
use crate::hook::{Approval, Event, Fields, Form, HookPoint, Incoming, Setup, Tool};

const SHOWN_BYTES: usize = 6_000;
const PLUGIN: &str = include_str!("../../../plugins/cline.js");

pub static POINT: HookPoint = HookPoint {
    triggers: plugin::TRIGGERS,
    // Besides the input that it asks for, it takes the forms that models often get wrong.
    tools: &[
        reads("files.path"),
        reads("files"),
        reads("file_paths"),
        reads("paths"),
        reads("path"),
        reads("file_path"),
        reads(""),
        Tool::writes("editor", "path"),
        Tool::patches("apply_patch", "input"),
        Tool::patches("apply_patch", ""),
        runs("commands"),
        runs("command"),
        runs(""),
    ],
    variables: &[],
    parse: Fields::parse,
    read,
    write: plugin::output,
    setup: Setup {
        file: "plugins/instructd.js",
        form: Form::Plugin(|command| plugin::joined(command, POINT.tools, &[HOOK, ADDITIONS], PLUGIN)),
    },
    approval: |_| Approval::NotNeeded,
};

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let mut event = plugin::read(incoming, AGENT.id, POINT.tools)?;
    // It reads its own rules again for each prompt.
    if incoming.fields.name == "UserPromptSubmit" {
        event.occasion.change = Some(Change::Loaded);
    }
    Some(event)
}

const fn reads(field: &'static str) -> Tool {
    Tool::reads("read_files", field).showing(SHOWN_BYTES)
}

const fn runs(field: &'static str) -> Tool {
    Tool::runs("run_commands", field).showing(SHOWN_BYTES)
}
