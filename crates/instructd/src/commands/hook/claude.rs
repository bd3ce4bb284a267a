//! One event of Claude Code becomes one step of a conversation.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read, Write};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use instructd_client::{BlockingClient, Endpoint, Error};
use instructd_core::view::View;
use instructd_core::{Host, place};
use instructd_proto::wire::Query;
use instructd_proto::wire::conversation::{Close, Compact, ConversationParams, Delivery, Open, OpenParams};
use instructd_proto::wire::history::{CheckpointCreateParams, CreateCheckpoint};
use serde_json::json;

use super::context;
use super::event::Event;
use crate::args;
use crate::terminal::Plain;

/// The agent waits for us. A checkpoint that takes longer goes on in the daemon.
const PATIENCE: Duration = Duration::from_secs(2);
const LABEL_CHARS: usize = 60;

/// The events that the hook is installed for, each with its matcher.
pub const EVENTS: [(&str, Option<&str>); 4] = [
    ("SessionStart", None),
    ("SubagentStart", None),
    ("UserPromptSubmit", None),
    ("PostToolUse", Some("Read")),
];

#[derive(Args)]
pub struct Flags {
    /// Also take a checkpoint for each prompt
    #[arg(long)]
    pub checkpoints: bool,
}

/// Never fails the agent's turn: a fault goes to standard error, which the agent keeps in its debug log.
pub fn run(flags: &Flags) {
    if let Err(error) = answer(flags) {
        let _ = writeln!(io::stderr(), "instructd: {}", Plain::line(format!("{error:#}")));
    }
}

fn answer(flags: &Flags) -> Result<()> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let event: Event = serde_json::from_slice(&input)?;
    if !EVENTS.iter().any(|(name, _)| *name == event.name) {
        return Ok(());
    }
    let (endpoint, params) = (args::endpoint()?.giving_up_after(PATIENCE), event.params());
    // The daemon may count as delivered what came too late for us. Then the next event sends all again.
    let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(event.key());
    let missed = endpoint.socket().with_added_extension(format!("missed-{key:x}"));
    let was_missed = fs::remove_file(&missed).is_ok();
    let (mut client, mut delivery) = step(&endpoint, &event, &params, was_missed).inspect_err(|error| {
        if was_missed || matches!(error, Error::Connection(_)) || event.source.is_some() {
            let _ = fs::File::create_new(&missed);
        }
    })?;

    delivery.sources.retain(|source| !event.shows_whole(source));
    if let Some(text) = context::compose(&delivery) {
        let output = json!({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}});
        writeln!(io::stdout(), "{output}")?;
    }
    if let (true, Some(prompt)) = (flags.checkpoints, &event.prompt) {
        let root = place::locate(&View::default(), &Host::from_process()?, &Query::new(params.cwd))?.root;
        let label = prompt.trim().lines().next().map(|line| line.chars().take(LABEL_CHARS).collect());
        client.call::<CreateCheckpoint>(&CheckpointCreateParams { root: root.try_into()?, label })?;
    }
    Ok(())
}

fn step(
    endpoint: &Endpoint,
    event: &Event,
    params: &OpenParams,
    repeat: bool,
) -> Result<(BlockingClient, Delivery), Error> {
    if event.name == "SessionStart" {
        endpoint.retire_older()?;
    }
    let mut client = BlockingClient::connect(endpoint)?;
    let mut delivery = client.call::<Open>(params)?;
    let conversation = ConversationParams { conversation: delivery.conversation.clone() };
    match event.source.as_deref() {
        Some("clear") => {
            client.call::<Close>(&conversation)?;
            delivery = client.call::<Open>(params)?;
        }
        // It begins with its parent's context, and our text is in that. The parent is not named.
        Some("fork") => delivery.sources.clear(),
        source if repeat || source == Some("compact") => delivery = client.call::<Compact>(&conversation)?,
        _ => {}
    }
    Ok((client, delivery))
}
