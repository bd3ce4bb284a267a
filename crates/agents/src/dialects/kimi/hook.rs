//! Kimi Code's hooks. After a tool, one could add text only by replacing a result of which it sees just the start.

use instructd_proto::wire::AbsPath;
use instructd_proto::wire::hook::Change;
use serde::Deserialize;
use serde_json::json;

use super::AGENT;
use crate::hook::{
    AMPLE_ROOM, Approval, Event, Fields, Form, HookPoint, Incoming, Moment, Setup, Trigger, lossy,
    specific_output,
};

pub static POINT: HookPoint = HookPoint {
    triggers: &[Trigger::on("SessionStart"), Trigger::on("UserPromptSubmit"), Trigger::on("PostCompact")],
    tools: &[],
    variables: &[],
    parse,
    read,
    write: specific_output,
    setup: Setup { file: "config.toml", form: Form::Tables },
    approval: |_| Approval::NotNeeded,
};

#[derive(Deserialize)]
struct Input {
    hook_event_name: String,
    session_id: String,
    cwd: AbsPath,
    agent_id: Option<String>,
    prompt: Option<Vec<Part>>,
}

/// Of a prompt. An image has no text.
#[derive(Deserialize)]
struct Part {
    #[serde(default, deserialize_with = "lossy")]
    text: Option<String>,
}

fn parse(input: &[u8]) -> serde_json::Result<Fields> {
    let Input { hook_event_name, session_id, cwd, agent_id, prompt } = serde_json::from_slice(input)?;
    let prompt = prompt.map(|parts| Vec::from_iter(parts.into_iter().filter_map(|it| it.text)).join("\n"));
    let usual = json!({
        "hook_event_name": hook_event_name,
        "session_id": session_id,
        "cwd": cwd,
        "agent_id": agent_id.filter(|it| it != "main"),
        "prompt": prompt,
    });
    Fields::parse(usual.to_string().as_bytes())
}

fn read(incoming: &Incoming<'_>) -> Option<Event> {
    let mut event = incoming.event(AGENT.id, AMPLE_ROOM);
    match &*incoming.fields.name {
        "SessionStart" => (event.occasion.change, event.moment) = (Some(Change::Loaded), Moment::Beginning),
        "PostCompact" => (event.occasion.change, event.occasion.room) = (Some(Change::Compacted), 0),
        // Kimi Code does not attach such a file, so the model has seen none of it.
        _ => incoming.add_mentions(&mut event, incoming.fields.prompt.as_deref()?, 0),
    }
    Some(event)
}
