//! Answers one event of an agent: the daemon says what is due, and this prints it.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::io::{self, Read, Write};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use instructd_agents::Agent;
use instructd_agents::hook::{Event, HookPoint, Incoming, Moment, Output};
use instructd_client::{BlockingClient, Endpoint, Error};
use instructd_loader::{Environment, Host};
use instructd_proto::wire::hook::{Change, Confirm, MakeOffer, Occasion, Offer, OfferParams, Part};
use instructd_proto::wire::{ErrorKind, NoParams, Query};
use instructd_setup::program::PROGRAM;
use instructd_vfs::View;

use super::checkout::Whereabouts;
use super::{Flags, PATIENCE, ancestors, checkpoint, log};
use crate::args;
use crate::terminal::Plain;

/// For all that one event takes, whatever hangs. The agent would end the hook later, and call that a fault.
const DEADLINE: Duration = Duration::from_secs(5);

/// Tells a team's further entries from the user's with the same `--part`.
const TEAMS_OFFSET: u8 = 100;

/// Never fails the agent's turn, even by a panic.
pub fn run(agent: &'static Agent, point: &'static HookPoint, flags: Flags, part: u8) {
    let (done, wait) = mpsc::channel();
    let started = std::thread::Builder::new().spawn(move || done.send(answer(agent, point, &flags, part)));
    match started.map(|_| wait.recv_timeout(DEADLINE)) {
        Ok(Ok(outcome)) => outcome.unwrap_or_else(log),
        Ok(Err(_)) => log(format_args!("this event got no answer within {DEADLINE:?}")),
        Err(cause) => log(cause),
    }
}

fn answer(agent: &'static Agent, point: &HookPoint, flags: &Flags, part: u8) -> Result<()> {
    let mut input = Vec::new();
    io::stdin().read_to_end(&mut input)?;
    let fields = (point.parse)(&input).context("standard input holds no event of this agent")?;
    if !point.triggers.iter().any(|trigger| trigger.event == fields.name) {
        return Ok(());
    }
    let (host, view) = (Host::from_process()?, View::default());
    let mut env = args::env_of([agent].into_iter().chain(instructd_agents::all().filter(|it| !it.is_real())));
    let asked = env.clone();
    env.extend(point.variables.iter().map(|name| ((*name).to_owned(), std::env::var(name).ok())));
    let process_folder = std::env::current_dir().ok().and_then(|folder| folder.try_into().ok());
    let incoming = Incoming {
        fields: &fields,
        view: &view,
        env: &Environment::new(&env, &host),
        process_folder,
        command_line: ancestors::words,
    };
    let Some(mut event) = (point.read)(&incoming) else { return Ok(()) };
    // The entries in a team's settings name no path, and may run beside the user's own.
    let is_teams = std::env::args_os().next().is_some_and(|program| program == PROGRAM);
    let number = match part {
        1 if is_teams => 0,
        _ if is_teams => part.saturating_add(TEAMS_OFFSET),
        _ => part,
    };
    event.occasion.part = Some(Part { event: hash(&input) as u32, number });

    let endpoint = args::endpoint()?.giving_up_after(PATIENCE);
    let whereabouts = Whereabouts::of(&view, &host, &event);
    let mut query = Query::at(whereabouts.folder.clone(), whereabouts.moved_to.clone(), asked, None);
    query.dialect = Some(agent.dialect());
    if event.moment == Moment::Beginning && part == 1 {
        endpoint.retire_older().map_or_else(log, drop);
    }

    // Neither the checkpoint nor the delivery stops the other by failing.
    let warning = flags.checkpoints.then(|| {
        let author = checkpoint::author(agent, &fields.session_id);
        checkpoint::take(&endpoint, &host, &query, &event.moment, &whereabouts, &author)
    });
    let warning = warning.flatten().inspect(|it| log(it)).map(|it| format!("instructd: {}", Plain::line(it)));
    let is_inherited = event.is_inherited;
    let offered = ask(&endpoint, params(query, event));
    let text = offered.as_ref().ok().and_then(|(_, offer)| offer.text.as_deref()).filter(|_| !is_inherited);
    if text.is_some() || warning.is_some() {
        let output = (point.write)(&Output { event: &fields.name, text, warning: warning.as_deref() });
        writeln!(io::stdout(), "{output}")?;
    }
    let (mut client, offer) = offered.context("no instructions were added")?;
    if offer.text.is_some() {
        client.call::<Confirm>(&NoParams {}).context("the next event may repeat these instructions")?;
    }
    Ok(())
}

fn params(mut query: Query, mut event: Event) -> OfferParams {
    // JSON holds only text. With a stand-in for a stray byte, a file still has its folder and its ending.
    let Occasion { shown, written, unnoticed, .. } = &mut event.occasion;
    for path in [&mut event.paths, &mut event.mentions, shown, written, unnoticed].into_iter().flatten() {
        *path = path.to_string_lossy().into_owned().into();
    }
    (query.paths, query.mentions, query.options) = (event.paths, event.mentions, event.options);
    let mut params = OfferParams::of(query);
    (params.key, params.fork_of, params.occasion) = (event.key, event.fork_of, Some(event.occasion));
    params
}

/// Asks the daemon what is due.
fn ask(endpoint: &Endpoint, mut params: OfferParams) -> Result<(BlockingClient, Offer), Error> {
    // A compaction that the daemon never heard of is kept in this file, for the next event to report.
    let missed = endpoint.socket().with_added_extension(format!("missed-{:x}", hash(&params.key)));
    let occasion = params.occasion.get_or_insert_default();
    // Of the entries for one event, the first keeps its note. Whichever takes a note must put it back.
    let mut keeps_a_note = occasion.part.is_none_or(|part| part.number <= 1);
    if let Ok(note) = fs::read(&missed)
        && fs::remove_file(&missed).is_ok()
    {
        keeps_a_note = true;
        if occasion.change.is_none_or(|change| change == Change::Loaded) {
            occasion.change = serde_json::from_slice(&note).unwrap_or(Some(Change::Compacted));
        }
    }
    let loss = occasion.change.filter(|change| keeps_a_note && *change != Change::Loaded);
    let offered = call(endpoint, &params);
    if let Some(change) = loss.filter(|_| offered.is_err()) {
        let _ = fs::write(&missed, serde_json::to_vec(&change)?);
    }
    offered
}

fn call(endpoint: &Endpoint, params: &OfferParams) -> Result<(BlockingClient, Offer), Error> {
    let mut client = BlockingClient::connect(endpoint)?;
    match client.call::<MakeOffer>(params) {
        // The program was upgraded in the middle of a session. Another hook may be ending that daemon too.
        Err(Error::Call(it)) if matches!(it.kind, ErrorKind::MethodNotFound | ErrorKind::InvalidParams) => {
            drop(client);
            let _ = endpoint.retire_older();
            let mut client = BlockingClient::connect(endpoint)?;
            client.call::<MakeOffer>(params).map(|offer| (client, offer))
        }
        offer => offer.map(|offer| (client, offer)),
    }
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}
