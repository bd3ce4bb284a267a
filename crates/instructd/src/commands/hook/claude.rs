//! One event of Claude Code becomes one step of a conversation.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, Read, Write};
use std::time::Duration;

use anyhow::{Context, Result};
use clap::Args;
use instructd_client::{BlockingClient, Endpoint, Error};
use instructd_proto::wire::conversation::{
    Confirm, ConfirmParams, MakeOffer, Offer, OfferParams, Restart, TextRef,
};
use instructd_proto::wire::server::Shutdown;
use instructd_proto::wire::{ErrorKind, NoParams};
use serde_json::{Map, json};

use super::checkout::Whereabouts;
use super::event::Event;
use super::{checkpoint, context, subagent};
use crate::args;
use crate::terminal::Plain;

/// The agent waits for us, so we wait only this long for each answer of the daemon.
pub const PATIENCE: Duration = Duration::from_secs(2);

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

/// Never fails the agent's turn.
pub fn run(flags: &Flags) {
    answer(flags).unwrap_or_else(log);
}

/// The agent keeps standard error in its debug log.
pub fn log(fault: impl std::fmt::Display) {
    let _ = writeln!(io::stderr(), "instructd: {}", Plain::line(format!("{fault:#}")));
}

fn answer(flags: &Flags) -> Result<()> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let event: Event = serde_json::from_slice(&input)?;
    if !EVENTS.iter().any(|(name, _)| *name == event.name) {
        return Ok(());
    }
    let endpoint = args::endpoint()?.giving_up_after(PATIENCE);
    let whereabouts = Whereabouts::of(&event);
    if event.name == "SessionStart" {
        endpoint.retire_older().map_or_else(log, drop);
    }

    // Neither the checkpoint nor the delivery stops the other by failing.
    let mut output = Map::new();
    if flags.checkpoints
        && let Some(warning) = checkpoint::take(&endpoint, &event, &whereabouts)
    {
        log(&warning);
        output.insert("systemMessage".into(), format!("instructd: {}", Plain::line(warning)).into());
    }
    let delivery = ask(&endpoint, &event, event.params(&whereabouts)).map(|(client, offer)| {
        let (text, receipt) = respond(&event, &whereabouts, offer);
        if let Some(text) = text {
            let addition = json!({"hookEventName": event.name, "additionalContext": text});
            output.insert("hookSpecificOutput".into(), addition);
        }
        (client, receipt)
    });
    if !output.is_empty() {
        writeln!(io::stdout(), "{}", json!(output))?;
    }
    let (mut client, receipt) = delivery.context("no instructions were added")?;
    if receipt != ConfirmParams::new(receipt.conversation.clone()) {
        client.call::<Confirm>(&receipt).context("the next event may repeat these instructions")?;
    }
    Ok(())
}

/// Asks the daemon what is due.
fn ask(
    endpoint: &Endpoint,
    event: &Event,
    mut params: OfferParams,
) -> Result<(BlockingClient, Offer), Error> {
    // A compaction that the daemon never heard of is kept in this file, for the next event to report.
    let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(event.key());
    let missed = endpoint.socket().with_added_extension(format!("missed-{key:x}"));
    if fs::remove_file(&missed).is_ok() {
        params.restart.get_or_insert(Restart::Compacted);
    }
    let call = || {
        let mut client = BlockingClient::connect(endpoint)?;
        client.call::<MakeOffer>(&params).map(|offer| (client, offer))
    };
    let offered = call().or_else(|error| match &error {
        // The program was upgraded in the middle of a session: a newer daemon would have the method.
        Error::Call(refusal) if refusal.kind == ErrorKind::MethodNotFound => {
            let mut older = BlockingClient::connect(endpoint)?;
            older.call::<Shutdown>(&NoParams {})?;
            older.wait_for_close();
            call()
        }
        _ => Err(error),
    });
    if offered.is_err() && params.restart.is_some() {
        let _ = fs::File::create_new(&missed);
    }
    offered
}

/// The text for the model, and what to tell the daemon once that is out.
fn respond(event: &Event, whereabouts: &Whereabouts, mut offer: Offer) -> (Option<String>, ConfirmParams) {
    let mut receipt = ConfirmParams::new(offer.conversation.clone());
    let shown = offer.due.extract_if(.., |due| event.shows_whole(&due.source));
    receipt.sent.extend(shown.map(|due| TextRef::of(&due.source)));
    if offer.due.iter().any(|due| !due.on_read) && subagent::starts_bare(event, whereabouts) {
        receipt
            .deferred
            .extend(offer.due.extract_if(.., |due| !due.on_read).map(|due| TextRef::of(&due.source)));
    }
    let text = context::compose(&offer, &mut receipt);
    // A forked session begins with its parent's context, which has this first text already.
    (text.filter(|_| event.source.as_deref() != Some("fork")), receipt)
}
