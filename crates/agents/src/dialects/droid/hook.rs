//! Droid's hooks. With a prompt or after a tool, the model gets the text of only the first hook that has one.

use std::path::{Path, PathBuf};

use instructd_loader::{jsonc, settings_file, walk};
use instructd_proto::limits;
use instructd_proto::wire::hook::Change;
use instructd_vfs::View;
use jsonc_parser::ParseOptions;
use memchr::memmem;
use regex::Regex;
use serde_json::{Value, json};

use super::{AGENT, DOT_FOLDERS};
use crate::hook::{
    AMPLE_ROOM, Approval, Entries, Event, Fields, Form, HookPoint, Incoming, Installed, Moment, Setup,
    TIMEOUT, Tool, Trigger, specific_output,
};

const SHOWN_BYTES: usize = 30_000;
const SHOWN_IN_THE_SHELL: usize = 10_000;
/// Droid reads the first of these that exists. An event there hides the same event in `SETTINGS`.
const HOOK_FILES: [&str; 2] = ["hooks.json", "hooks/hooks.json"];
const SETTINGS: &str = "settings.json";

pub static POINT: HookPoint = HookPoint {
    triggers: &[
        Trigger::on("SessionStart"),
        Trigger::on("UserPromptSubmit"),
        Trigger::on("PostToolUse").matching("Read|Create|Edit|ApplyPatch|Execute"),
    ],
    tools: &[
        Tool::reads("Read", "file_path").showing(SHOWN_BYTES).loading(),
        Tool::writes("Create", "file_path").showing(SHOWN_BYTES),
        Tool::writes("Edit", "file_path"),
        Tool::patches("ApplyPatch", "input"),
        Tool::runs("Execute", "command").showing(SHOWN_IN_THE_SHELL),
    ],
    variables: &[],
    parse: Fields::parse,
    read,
    write: specific_output,
    setup: Setup {
        file: HOOK_FILES[0],
        form: Form::Entries(Entries {
            allows_comments: true,
            has_events_at_top: |file| file.ends_with(HOOK_FILES[0]),
            file_in_use,
            obstacle,
            ..Entries::in_groups(|command| json!({"type": "command", "command": command, "timeout": TIMEOUT}))
        }),
    },
    approval,
};

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let fields = incoming.fields;
    let mut event = incoming.event(AGENT.id, AMPLE_ROOM);
    match &*fields.name {
        // After `/compact` or `/clear`, the session has a new id.
        "SessionStart" => {
            event.occasion.change = Some(Change::Loaded);
            event.moment =
                if fields.source.as_deref() == Some("compact") { Moment::Other } else { Moment::Beginning };
        }
        "PostToolUse" => incoming.add_touches(&mut event, POINT.tools)?,
        _ => {}
    }
    // One of the two texts could be dropped, and nothing would tell which.
    if fields.name != "SessionStart" && has_a_rival(incoming) {
        event.occasion.room = 0;
    }
    event.key = Some(incoming.key(AGENT.id, last_compaction(incoming).as_deref()));
    Some(event)
}

/// The id of the last automatic compaction, which begins a new context. Only the transcript tells of one.
fn last_compaction(Incoming { fields, view, .. }: &Incoming<'_>) -> Option<String> {
    let transcript =
        view.read_large(&fields.cwd.join(fields.transcript_path.as_ref()?), limits::TRANSCRIPT_BYTES).ok()?;
    let states = memmem::rfind_iter(&transcript.bytes, br#"{"type":"compaction_state""#)
        .map(|at| &transcript.bytes[at..]);
    let mut states = states
        .filter_map(|rest| serde_json::Deserializer::from_slice(rest).into_iter::<Value>().next()?.ok());
    // One without an anchor is the summary with which the session began.
    states.find(|it| it["anchorMessage"].is_object())?["id"].as_str().map(String::from)
}

/// Whether another hook of the project or of the user runs for this event.
fn has_a_rival(Incoming { fields, view, env, .. }: &Incoming<'_>) -> bool {
    let root = walk::nearest((*view).into(), &fields.cwd, &[".git"]).unwrap_or(&fields.cwd);
    let in_project = walk::down(root, &fields.cwd).into_iter().map(|it| it.join(DOT_FOLDERS[0]));
    let fits = |pattern: &Value, subject: Option<&str>| match (pattern.as_str(), subject) {
        (None | Some("*"), _) | (_, None) => true,
        // JavaScript knows patterns that we do not.
        (Some(pattern), Some(subject)) => Regex::new(pattern).map_or(true, |it| it.is_match(subject)),
    };
    let is_a_rival = |group: &Value| {
        let is_ours = |entry: &Value| {
            entry["command"]
                .as_str()
                .is_some_and(|it| it.trim_end_matches(" --checkpoints").ends_with(" hook droid"))
        };
        fits(&group["matcher"], fields.tool_name.as_deref())
            && fits(&group["commandRegex"], Some(fields.tool_input["command"].as_str().unwrap_or_default()))
            && items(&group["hooks"]).iter().any(|entry| !is_ours(entry))
    };
    let mut folders = in_project.chain(AGENT.home.find(env, &fields.cwd)).filter(|it| view.is_folder(it));
    folders.any(|folder| items(&in_force(view, &folder, &fields.name)).iter().any(is_a_rival))
}

/// What the files in one of Droid's folders say under `key`, which is an event or a switch.
fn in_force(view: &View, folder: &Path, key: &str) -> Value {
    let own = hook_file(view, folder).map(|file| json_at(view, &file)[key].clone());
    own.filter(|it| !it.is_null())
        .unwrap_or_else(|| json_at(view, &folder.join(SETTINGS))["hooks"][key].clone())
}

fn hook_file(view: &View, folder: &Path) -> Option<PathBuf> {
    HOOK_FILES.iter().map(|name| folder.join(name)).find(|file| view.is_file(file))
}

/// A new `hooks.json` would turn off the hooks that its user keeps in another file.
fn file_in_use(view: &View, usual: PathBuf) -> PathBuf {
    let settings = usual.with_file_name(SETTINGS);
    let with_hooks = || json_at(view, &settings)["hooks"].is_object().then_some(settings);
    usual.parent().and_then(|folder| hook_file(view, folder)).or_else(with_hooks).unwrap_or(usual)
}

fn obstacle(view: &View, file: &Path) -> Option<String> {
    let name = HOOK_FILES.iter().rfind(|name| file.ends_with(name))?;
    let settings = file.ancestors().nth(name.split('/').count())?.join(SETTINGS);
    let (own, theirs) = (json_at(view, file), json_at(view, &settings));
    let hides = |event: &&str| own[event].is_null() && !items(&theirs["hooks"][event]).is_empty();
    let event = POINT.triggers.iter().map(|it| it.event).find(hides)?;
    Some(format!(
        "an entry here would turn off your hooks for {event} in {}; move those here first",
        settings.display()
    ))
}

fn approval(Installed { view, file, settings, .. }: &Installed<'_>) -> Approval {
    if json_at(view, file).is_null() {
        return Approval::Missing(
            "take any trailing comma or byte-order mark out of that file, or Droid ignores it",
        );
    }
    let beside = file.parent().map(|folder| in_force(view, folder, "hooksDisabled")).unwrap_or_default();
    if settings["hooksDisabled"] == true || beside == true {
        return Approval::Missing("turn hooks on again in Droid, which removes `hooksDisabled`");
    }
    Approval::NotNeeded
}

/// Null for a file that Droid ignores.
fn json_at(view: &View, path: &Path) -> Value {
    let syntax = ParseOptions { allow_comments: true, ..jsonc::PLAIN_JSON };
    let parse = |bytes: &[u8]| settings_file::json(&String::from_utf8_lossy(bytes), &syntax).ok();
    view.read(path).ok().and_then(|file| parse(&file.bytes)).unwrap_or_default()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
