//! The plugins, for agents that run no commands as hooks. Their modules are in this crate's `plugins` folder.

use std::collections::BTreeSet;

use instructd_proto::wire::hook::Change;
use serde_json::{Value, json};

use super::{AMPLE_ROOM, Event, Incoming, Moment, Output, TIMEOUT, Tool, Trigger};

/// By this line, a file is known as ours.
const OPENING: &str =
    "// Written by `instructd hook install`, which overwrites it. `instructd hook uninstall` removes it.";
pub const HOOK: &str = include_str!("../../plugins/hook.js");
pub const ADDITIONS: &str = include_str!("../../plugins/additions.js");

/// The events that `additions.js` reports.
pub const TRIGGERS: &[Trigger] = &[
    Trigger::on("SessionStart"),
    Trigger::on("UserPromptSubmit"),
    Trigger::on("PostToolUse"),
    Trigger::on("PostCompact"),
];

/// One file, since an agent takes each file in its folder, and each export of that, for a plugin.
pub fn joined(command: &[String], tools: &[Tool], shared: &[&str], main: &str) -> String {
    let names = BTreeSet::from_iter(tools.iter().map(|tool| tool.name).filter(|name| !name.is_empty()));
    let (command, tools, timeout) = (json!(command), Value::from_iter(names), TIMEOUT * 1_000);
    let shared = shared.iter().flat_map(|it| it.lines()).map(|it| it.strip_prefix("export ").unwrap_or(it));
    let is_local_import = |line: &&str| line.starts_with("import ") && line.contains(" from \"./");
    let code = Vec::from_iter(shared.chain(main.lines()).filter(|line| !is_local_import(line))).join("\n");
    format!(
        "{OPENING}\nconst command = {command};\nconst timeout = {timeout};\nconst tools = {tools};\n\n{code}\n"
    )
}

pub fn output(output: &Output<'_>) -> Value {
    json!({"text": output.text, "warning": output.warning})
}

/// Reads one of [`TRIGGERS`].
pub fn read(incoming: &Incoming<'_>, agent: &str, tools: &[Tool]) -> Option<Event> {
    let mut event = incoming.event(agent, AMPLE_ROOM);
    match &*incoming.fields.name {
        // The plugin has our texts only in memory, so a session that is resumed has none of them.
        "SessionStart" => {
            (event.occasion.change, event.occasion.room) = (Some(Change::CompactedAndLoaded), 0);
            event.moment = if incoming.fields.agent_id.is_none() { Moment::Beginning } else { Moment::Other };
        }
        "PostCompact" => event.occasion.change = Some(Change::Compacted),
        "PostToolUse" => incoming.add_touches(&mut event, tools)?,
        _ => {}
    }
    Some(event)
}
