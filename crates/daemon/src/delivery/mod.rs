//! Delivery: what an agent's hook gives its model, decided in the same way for every agent.
//!
//! A hook asks for an offer, prints it, and confirms it. Only then does its text count as delivered.

mod due;
mod earlier;
pub mod journal;
mod memo;
mod session;
mod sessions;
pub mod switch;
#[cfg(test)]
mod tests;
mod wording;

use std::sync::Arc;

use instructd_agents::personal::Sharing;
use instructd_context::{Conflict, Documents, Expected};
use instructd_loader::Host;
use instructd_proto::wire::hook::{Occasion, OfferParams};
use instructd_proto::wire::{Error, Query, Reason, Result, Skipped, limits};
use instructd_vfs::View;
use serde::Serialize;
use tokio::sync::OwnedSemaphorePermit;

use crate::concurrency_limit::ConcurrencyLimit;
use crate::conversation::id_for;
use crate::workers::Workers;
use due::Due;
use session::Session;
use sessions::{Ask, Pending, Sessions};

pub(crate) struct Deliveries {
    sessions: Arc<Sessions>,
    /// An offer waits until the one before it is confirmed or given up, or both would hold the same text.
    turns: ConcurrencyLimit<String, 1>,
    workers: Arc<Workers>,
    host: Arc<Host>,
}

/// An offer that is not confirmed yet. It keeps the next one for its session waiting.
pub(crate) struct OpenOffer {
    pending: Pending,
    _turn: Option<OwnedSemaphorePermit>,
}

impl Deliveries {
    pub fn new(host: Arc<Host>, workers: Arc<Workers>) -> Self {
        Self {
            sessions: Arc::new(Sessions::new(host.clone())),
            turns: ConcurrencyLimit::default(),
            workers,
            host,
        }
    }

    pub async fn offer(&self, mut params: OfferParams) -> Result<Option<(String, OpenOffer)>> {
        let mut occasion =
            params.occasion.take().ok_or_else(|| Error::param("occasion", "it is required"))?;
        let [id, parent] = [params.key.take(), params.fork_of.take()].map(|key| Some(id_for(Some(&key?))));
        let mut turn = None;
        if let Some(id) = &id {
            turn = tokio::time::timeout(limits::OFFER_WAIT, self.turns.enter(id.clone())).await.ok();
            // The event still counts, and its text comes with the next one.
            occasion.room = if turn.is_some() { occasion.room } else { 0 };
        }
        let (sessions, query) = (self.sessions.clone(), params.into_query());
        let place = query.root.as_ref().unwrap_or(&query.cwd).clone();
        let offer =
            self.workers.run(&place, move || sessions.offer(Ask { id, parent, query, occasion })).await?;
        Ok(offer.map(|(text, pending)| (text, OpenOffer { pending, _turn: turn })))
    }

    pub async fn confirm(&self, offer: OpenOffer) -> Result<()> {
        let sessions = self.sessions.clone();
        let book = move || {
            let OpenOffer { pending, _turn } = offer;
            sessions.confirm(pending);
            Ok(())
        };
        self.workers.run(&self.host.state_dir, book).await
    }

    /// Frees the memory. All that matters is stored.
    pub fn clear(&self) {
        self.sessions.clear();
    }
}

/// What a new session would get over all its events, after the query's reads.
#[derive(Serialize)]
pub struct Preview {
    /// Whether the user has switched the hooks off there. The rest is as if not.
    pub is_off: bool,
    pub text: String,
    pub files: Vec<journal::File>,
    pub conflicts: Vec<Conflict>,
    pub withheld: Vec<Skipped>,
}

pub fn preview(view: &View, host: &Host, query: &Query) -> Result<Preview> {
    let expected = Expected::of(view, host, query, &Documents::default())?;
    let (mut session, mut occasion) = (Session::default(), Occasion::default());
    occasion.room = usize::MAX;
    session.take_down(&expected);
    let due = Due::of(&session, &expected, &expected.met, false, true);
    let text = wording::compose(&due, &occasion).unwrap_or_default().0;
    let files = due
        .files
        .iter()
        .filter(|it| it.gap.fits)
        .map(|it| journal::File::new(&it.gap.file.path, it.text.len()));
    let files = files.collect();
    let kept = expected.kept.iter().map(|kept| kept.entry(&expected.real_root, &[expected.agent]));
    let unshared = unshared(view, host, query, &expected)?;
    let others =
        expected.withheld.into_iter().filter(|entry| unshared.iter().all(|it| it.path != entry.path));
    let mut withheld = Vec::from_iter(kept.chain(others).chain(expected.unreadable));
    withheld.extend(unshared);
    Ok(Preview {
        is_off: switch::is_off(view, host, query)?,
        text,
        files,
        conflicts: expected.conflicts,
        withheld,
    })
}

/// The personal files that the agent would get besides `expected`, if the user shared them.
fn unshared(view: &View, host: &Host, query: &Query, expected: &Expected) -> Result<Vec<Skipped>> {
    let paths = |expected: &Expected| {
        let mut session = Session::default();
        session.take_down(expected);
        let due = Due::of(&session, expected, &expected.met, false, true);
        let files = due.files.iter().map(|it| it.gap.file.path.clone());
        Vec::from_iter(files.chain(due.listed.iter().map(|it| it.path.clone())))
    };
    let personal = Sharing::new(&query.env, host).find(view, host);
    let (now, shared) =
        (paths(expected), Expected::sharing(view, host, query, &Documents::default(), personal)?);
    let message = "it is another agent's personal file; `instructd connect --share-personal` passes it on";
    let more = paths(&shared).into_iter().filter(|path| !now.contains(path));
    Ok(more.map(|path| Skipped::new(&path, Reason::Excluded, message)).collect())
}
