//! Copilot CLI's hooks. They share their room with the user's other hooks.

use std::path::{Path, PathBuf};

use instructd_loader::{jsonc, text};
use instructd_proto::wire::hook::Change;
use serde_json::{Value, json};

use super::AGENT;
use crate::hook::{
    AMPLE_ROOM, Approval, Entries, Event, Fields, Form, HookPoint, Incoming, Moment, Setup, TIMEOUT, Tool,
    Trigger,
};

/// After a tool it cuts the text of all hooks together at 10,240 characters, without a word.
const TOOL_ROOM: usize = 10_000;
const SHOWN_BYTES: usize = 16_000;
/// Where hooks are set up, besides the folders of them.
const PERSONAL_FILES: [&str; 2] = ["settings.json", "config.json"];
const PROJECT_FILES: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];

pub static POINT: HookPoint = HookPoint {
    triggers: &[
        Trigger::on("SessionStart"),
        Trigger::on("UserPromptSubmit"),
        Trigger::on("PostToolUse").matching("Read|Write|Edit|Bash"),
        Trigger::on("PreCompact"),
    ],
    tools: &[
        Tool::reads("Read", "path").showing(SHOWN_BYTES).loading(),
        Tool::writes("Write", "path").showing(SHOWN_BYTES),
        Tool::writes("Edit", "path"),
        Tool::patches("Edit", ""),
        Tool::runs("Bash", "command").showing(SHOWN_BYTES),
    ],
    variables: &[],
    parse: Fields::parse,
    read,
    write: |output| output.text.map_or_else(|| json!({}), |text| json!({"additionalContext": text})),
    setup: Setup {
        file: "hooks/instructd.json",
        form: Form::Entries(Entries::in_version_1(
            |command| json!({"type": "command", "command": command, "timeoutSec": TIMEOUT}),
        )),
    },
    approval: |_| Approval::NotNeeded,
};

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    // It runs these hooks too, but loads other files and drops most of the text.
    if incoming.fields.is_from_vs_code() {
        return None;
    }
    let mut event = incoming.event(AGENT.id, AMPLE_ROOM);
    if incoming.fields.name == "PostToolUse" {
        incoming.add_touches(&mut event, POINT.tools)?;
    }
    if incoming.flag("--no-custom-instructions").is_some() {
        event.options.insert("no_custom_instructions".into(), true.into());
    }
    let occasion = &mut event.occasion;
    match &*incoming.fields.name {
        "SessionStart" => {
            (occasion.change, occasion.is_lost_on_resume) = (Some(Change::Loaded), true);
            event.moment = Moment::Beginning;
        }
        "PreCompact" => (occasion.change, occasion.room) = (Some(Change::Compacted), 0),
        // Of the texts for one prompt only the last survives, so ours waits for a touch.
        "UserPromptSubmit" if has_other_hook(incoming, ["UserPromptSubmit", "userPromptSubmitted"]) => {
            occasion.room = 0
        }
        "PostToolUse" => {
            occasion.room =
                TOOL_ROOM / if has_other_hook(incoming, ["PostToolUse", "postToolUse"]) { 2 } else { 1 };
        }
        _ => {}
    }
    Some(event)
}

/// Whether a hook that is not ours is set up for the event with these names.
fn has_other_hook(incoming: &Incoming<'_>, names: [&str; 2]) -> bool {
    let (view, cwd) = (incoming.view, &incoming.fields.cwd);
    let (home, root) = (AGENT.home.find(incoming.env, cwd), super::root(view.into(), cwd));
    let listed = |folder: PathBuf| {
        let entries = view.list(&folder).ok();
        Vec::from_iter(entries.iter().flat_map(|it| it.iter()).map(|(name, _)| folder.join(name)))
    };
    let folders = home.iter().map(|home| home.join("hooks")).chain([root.join(".github/hooks")]);
    let personal = home.iter().flat_map(|home| PERSONAL_FILES.map(|name| home.join(name)));
    let settings = |path: &Path| -> Option<Value> {
        let file = view.read(path).ok()?;
        jsonc_parser::parse_to_serde_value(&text::by_mark(&file.bytes).ok()?, &jsonc::SYNTAX).ok()
    };
    let holds_another = |item: &Value, path: &Path| {
        // In our own files, the program may have any name.
        let is_ours = path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("instructd"));
        let sign = if is_ours { " hook " } else { "instructd" };
        let is_other = |entry: &Value| entry["command"].as_str().is_none_or(|it| !it.contains(sign));
        item["hooks"].as_array().map_or_else(|| is_other(item), |it| it.iter().any(is_other))
    };
    let files = folders.flat_map(listed).filter(|path| path.extension().is_some_and(|it| it == "json"));
    (files.chain(personal).chain(PROJECT_FILES.map(|name| root.join(name))))
        .filter_map(|path| Some((settings(&path)?, path)))
        .any(|(it, path)| {
            let mut items = names.iter().filter_map(|name| it["hooks"][name].as_array()).flatten();
            items.any(|item| holds_another(item, &path))
        })
}
