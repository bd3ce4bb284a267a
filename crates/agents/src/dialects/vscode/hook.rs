//! The hooks of VS Code's Local agent, from its source. It loads nothing by itself when it touches a file.

use instructd_proto::wire::hook::{Change, Delegation};
use serde_json::json;

use super::AGENT;
use crate::hook::{
    AMPLE_ROOM, Approval, Entries, Event, Fields, Form, HookPoint, Incoming, Moment, Setup, TIMEOUT, Tool,
    Trigger, specific_output,
};

/// It replaces a text of more than 8,192 characters, with its wrapper, by the path of a copy.
const TOOL_ROOM: usize = 8_000;
const READ: &str = "read_file";

pub static POINT: HookPoint = HookPoint {
    triggers: &[
        Trigger::on("SessionStart"),
        Trigger::on("UserPromptSubmit"),
        // It does not wait for `PostToolUse`. It ignores the matcher, which keeps Copilot CLI from running this.
        Trigger::on("PreToolUse").matching("read_file|create_file|run_in_terminal"),
        Trigger::on("PreCompact"),
        Trigger::on("SubagentStart"),
        Trigger::on("SubagentStop"),
        Trigger::on("Stop"),
    ],
    tools: &[
        Tool::reads(READ, "filePath"),
        Tool::writes("create_file", "filePath"),
        Tool::writes("replace_string_in_file", "filePath"),
        Tool::writes("multi_replace_string_in_file", "replacements.filePath"),
        Tool::writes("insert_edit_into_file", "filePath"),
        Tool::writes("edit_notebook_file", "filePath"),
        Tool::patches("apply_patch", "input"),
        Tool::runs("run_in_terminal", "command"),
    ],
    variables: &[],
    parse: Fields::parse,
    read,
    write: specific_output,
    setup: Setup {
        // It has no folder of its own for hooks.
        file: "~/.copilot/hooks/instructd-vscode.json",
        form: Form::Entries(Entries::in_version_1(
            |command| json!({"type": "command", "command": command, "timeout": TIMEOUT}),
        )),
    },
    approval: |_| Approval::NotNeeded,
};

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    if !incoming.fields.is_from_vs_code() {
        return None;
    }
    // A subagent's tools do not name it, so it has the key of its caller.
    let mut event = Event { key: Some(incoming.key(AGENT.id, None)), ..incoming.event(AGENT.id, AMPLE_ROOM) };
    let occasion = &mut event.occasion;
    match &*incoming.fields.name {
        "SessionStart" => (occasion.change, event.moment) = (Some(Change::Loaded), Moment::Beginning),
        "PreCompact" => (occasion.change, occasion.room) = (Some(Change::Compacted), 0),
        "SubagentStart" => occasion.delegation = Some(Delegation::Begins),
        "SubagentStop" => (occasion.delegation, occasion.room) = (Some(Delegation::Ends), 0),
        // A prompt may be a subagent's, so only the end of a turn shows that none runs.
        "Stop" => (occasion.delegation, occasion.room) = (Some(Delegation::Over), 0),
        "PreToolUse" => {
            occasion.room = TOOL_ROOM;
            incoming.add_touches(&mut event, POINT.tools)?;
            // A tool that fails takes our text with it.
            if incoming.is_tool(READ) && !event.paths.iter().all(|path| incoming.view.is_file(path)) {
                return None;
            }
        }
        _ => {}
    }
    Some(event)
}
