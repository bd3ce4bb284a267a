//! Qwen Code's hooks. The text of a start goes into the system prompt, where it replaces that of the last start.

use instructd_proto::wire::hook::Change;
use serde_json::{Value, json};

use super::AGENT;
use crate::hook::{
    AMPLE_ROOM, Approval, Entries, Event, Fields, Form, HookPoint, Incoming, Moment, Setup, TIMEOUT, Tool,
    Trigger, specific_output,
};

/// It cuts a tool's result at 25,000 characters, and that with our text at twice as many.
const TOOL_ROOM: usize = 20_000;
const SHOWN_BYTES: usize = 20_000;

pub static POINT: HookPoint = HookPoint {
    // The text of `SubagentStart` does not reach a subagent's model, so that gets it with its first touch.
    triggers: &[
        Trigger::on("SessionStart"),
        Trigger::on("UserPromptSubmit"),
        Trigger::on("PostToolUse").matching("read_file|write_file|edit|notebook_edit|run_shell_command"),
        // A command that fails may have shown a file all the same.
        Trigger::on("PostToolUseFailure").matching("run_shell_command"),
        Trigger::on("PostCompact"),
    ],
    tools: &[
        Tool::reads("read_file", "file_path").showing(SHOWN_BYTES).loading_if(is_main),
        Tool::writes("write_file", "file_path").showing(SHOWN_BYTES).loading_if(is_main),
        Tool::writes("edit", "file_path").loading_if(is_main),
        Tool::writes("notebook_edit", "notebook_path").loading_if(is_main),
        Tool::runs("run_shell_command", "command").in_folder("directory").showing(SHOWN_BYTES),
    ],
    variables: &[],
    parse: Fields::parse,
    read,
    write: specific_output,
    setup: Setup {
        file: "settings.json",
        form: Form::Entries(Entries { allows_comments: true, ..Entries::in_groups(entry) }),
    },
    approval: Approval::unless_all_are_disabled,
};

/// Every version takes a timeout of 1,000 or more for milliseconds.
fn entry(command: &str) -> Value {
    json!({"name": "instructd", "type": "command", "command": command, "timeout": TIMEOUT * 1_000})
}

/// It gives each rule once for a session and all its subagents, so a subagent cannot count on getting one.
fn is_main(incoming: &Incoming<'_>) -> bool {
    incoming.fields.agent_id.is_none()
}

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let fields = incoming.fields;
    let mut event = incoming.event(AGENT.id, AMPLE_ROOM);
    event.occasion.escapes_brackets = true;
    match &*fields.name {
        "SessionStart" => {
            event.occasion.is_lost_on_resume = true;
            (event.occasion.change, event.moment) = match fields.source.as_deref() {
                Some("compact") => (Some(Change::Compacted), Moment::Other),
                Some("clear") => (Some(Change::Cleared), Moment::Other),
                _ => (Some(Change::Loaded), Moment::Beginning),
            };
        }
        // Only the main session starts again after a compaction.
        "PostCompact" if is_main(incoming) => return None,
        "PostCompact" => (event.occasion.change, event.occasion.room) = (Some(Change::Compacted), 0),
        "PostToolUse" | "PostToolUseFailure" => {
            incoming.add_touches(&mut event, POINT.tools)?;
            event.occasion.room = TOOL_ROOM;
        }
        // It fires after each tool too, without a prompt.
        _ if fields.prompt.as_deref().is_none_or(str::is_empty) => return None,
        _ => {
            let typed = fields.submitted_prompt.as_deref().or(fields.prompt.as_deref())?;
            let is_a_turn = is_main(incoming) && !typed.contains("<task-notification>");
            event.moment = if is_a_turn { Moment::Prompt(typed.to_owned()) } else { Moment::Other };
            // Without `submitted_prompt`, an `@path` may stand in the text of a file that was attached.
            incoming.add_mentions(
                &mut event,
                fields.submitted_prompt.as_deref().unwrap_or_default(),
                SHOWN_BYTES,
            );
        }
    }
    Some(event)
}
