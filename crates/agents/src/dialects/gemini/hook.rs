//! Gemini CLI's hooks.

use instructd_proto::limits;
use instructd_proto::wire::hook::{Change, Delegation};
use serde_json::{Value, json};

use super::AGENT;
use crate::hook::{
    AMPLE_ROOM, Approval, Entries, Event, Fields, Form, HookPoint, Incoming, Installed, Moment, Setup,
    TIMEOUT, Tool, Trigger, specific_output,
};

const SHOWN_BYTES: usize = 30_000;
const SHELL: &str = "run_shell_command";
/// It cuts a tool's result at these sizes, with our text and the tags around that.
const RESULT_BYTES: usize = 64 * 1024;
const SHELL_RESULT_BYTES: usize = 40_000;
const TAGS: &str = "\n\n<hook_context></hook_context>";
/// The tool that runs a subagent. Nothing else tells its events from those of its caller.
const SUBAGENT: &str = "invoke_agent";
/// The files that a prompt names follow it, after this line.
const REFERENCED: &str = "\n--- Content from referenced files ---";

pub static POINT: HookPoint = HookPoint {
    triggers: &[
        Trigger::on("SessionStart"),
        Trigger::on("BeforeAgent"),
        Trigger::on("BeforeTool").matching(SUBAGENT),
        Trigger::on("AfterTool")
            .matching("read_file|write_file|replace|run_shell_command|list_directory|invoke_agent"),
        // With `auto` it fires before every request, whether or not anything is compressed.
        Trigger::on("PreCompress").matching("manual"),
    ],
    tools: &[
        Tool::reads("read_file", "file_path").showing(SHOWN_BYTES).loading(),
        Tool::writes("write_file", "file_path").showing(SHOWN_BYTES).loading(),
        Tool::writes("replace", "file_path").loading(),
        Tool::runs(SHELL, "command").in_folder("dir_path").showing(SHOWN_BYTES),
    ],
    variables: &[],
    parse: Fields::parse,
    read,
    write: specific_output,
    setup: Setup {
        file: "settings.json",
        form: Form::Entries(Entries { allows_comments: true, ..Entries::in_groups(entry) }),
    },
    approval,
};

fn entry(command: &str) -> Value {
    json!({"name": "instructd", "type": "command", "command": command, "timeout": TIMEOUT * 1_000})
}

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let fields = incoming.fields;
    let mut event = incoming.event(AGENT.id, AMPLE_ROOM);
    match (&*fields.name, fields.source.as_deref()) {
        // The text waits for the first prompt. Given here, it can come a request late, and a resume loses it.
        ("SessionStart", Some("clear")) => {
            (event.occasion.change, event.occasion.room) = (Some(Change::Cleared), 0)
        }
        ("SessionStart", _) => {
            (event.occasion.change, event.occasion.room) = (Some(Change::Loaded), 0);
            event.moment = Moment::Beginning;
        }
        ("PreCompress", _) if fields.trigger.as_deref() != Some("manual") => return None,
        ("PreCompress", _) => (event.occasion.change, event.occasion.room) = (Some(Change::Compacted), 0),
        ("BeforeTool", _) if incoming.is_tool(SUBAGENT) => {
            (event.occasion.delegation, event.occasion.room) = (Some(Delegation::Begins), 0);
        }
        ("BeforeTool", _) => return None,
        ("AfterTool", _) => after_a_tool(incoming, &mut event)?,
        _ => {
            event.occasion.delegation = Some(Delegation::Over);
            let typed = fields.prompt.as_deref().and_then(|prompt| prompt.split_once(REFERENCED));
            incoming.add_mentions(&mut event, typed.map_or("", |(typed, _)| typed), SHOWN_BYTES);
        }
    }
    Some(event)
}

fn after_a_tool(incoming: &Incoming<'_>, event: &mut Event) -> Option<()> {
    let response: Value = incoming.response().unwrap_or_default();
    let text = response["llmContent"].as_str();
    if incoming.is_tool(SUBAGENT) {
        event.occasion.delegation = Some(Delegation::Ends);
    } else if incoming.is_tool("list_directory") {
        // A listing is no touch, but what Gemini CLI loads on it must not be sent again.
        let loaded =
            text?.lines().filter_map(|it| it.strip_prefix("--- Context from: ")?.strip_suffix(" ---"));
        event.paths = loaded.map(|path| event.cwd.join(path)).take(limits::QUERY_PATHS).collect();
        event.paths.first()?;
    } else if response["error"].is_null() || incoming.is_tool(SHELL) {
        incoming.add_touches(event, POINT.tools)?;
    } else {
        return None;
    }
    // The JSON is longer than the text in it, whatever form that has. An image takes none of the room.
    let whole = || incoming.fields.tool_response.as_ref().map_or(0, |it| it.get().len());
    let is_an_image = response["llmContent"]["inlineData"].is_object();
    let taken = if is_an_image { 0 } else { text.map_or_else(whole, str::len) };
    let cap = if incoming.is_tool(SHELL) { SHELL_RESULT_BYTES } else { RESULT_BYTES };
    event.occasion.room = cap.saturating_sub(taken + TAGS.len());
    event.occasion.escapes_brackets = true;
    Some(())
}

fn approval(installed: &Installed<'_>) -> Approval {
    let switches = &installed.settings["hooksConfig"];
    let is_listed = switches["disabled"].as_array().is_some_and(|names| names.contains(&"instructd".into()));
    if switches["enabled"] == false || is_listed {
        return Approval::Missing("turn the hook on again under `hooksConfig` in that file");
    }
    Approval::NotNeeded
}
