//! One watched question, and a subscriber's place in it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use instructd_proto::wire::{AbsPath, Result};
use tokio::sync::watch;

use super::FeedId;
use crate::cache::{Reply, Slot};

pub struct Feed {
    pub id: FeedId,
    pub slot: Arc<Slot>,
    /// Why it is polled, if it is.
    pub polled: Mutex<Option<String>>,
    /// Nobody wants it any more.
    pub ended: AtomicBool,
    latest: watch::Sender<Option<Arc<Reply>>>,
    /// A subscriber takes a ticket, and hears nothing before a look that began after that.
    tickets: AtomicU64,
    served: watch::Sender<u64>,
}

impl Feed {
    pub fn new(id: FeedId, slot: Arc<Slot>) -> Self {
        let (polled, ended, latest, tickets, served) = Default::default();
        Self { id, slot, polled, ended, latest, tickets, served }
    }

    pub fn latest(&self) -> Option<Arc<Reply>> {
        self.latest.borrow().clone()
    }

    pub fn last_ticket(&self) -> u64 {
        self.tickets.load(Ordering::Relaxed)
    }

    /// The push for an outcome: an error becomes an answer with no sources.
    pub fn push_for(&self, outcome: Result<Arc<Reply>>, worktree: &AbsPath) -> Arc<Reply> {
        outcome.unwrap_or_else(|error| {
            let named = self.slot.question.query.dialect.clone();
            let dialect = named.or_else(|| Some(self.latest()?.dialect.clone()));
            Arc::new(instructd_agents::failure(dialect, worktree.clone(), error).into())
        })
    }

    pub fn differs(&self, reply: &Reply) -> bool {
        self.latest.borrow().as_ref().is_none_or(|latest| latest.revision != reply.revision)
    }

    /// Publishes what a look found that began when `ticket` was the last.
    pub fn publish(&self, reply: Arc<Reply>, ticket: u64) {
        if self.differs(&reply) {
            self.latest.send_replace(Some(reply));
        }
        self.served.send_if_modified(|served| std::mem::replace(served, ticket) != ticket);
    }
}

pub struct Subscriber {
    latest: watch::Receiver<Option<Arc<Reply>>>,
    waiting: Option<(watch::Receiver<u64>, u64)>,
    sent: String,
    /// Keeps the question watched until it is dropped.
    _lease: Box<dyn Send + Sync>,
}

impl Subscriber {
    pub(super) fn new(feed: &Feed, lease: impl Send + Sync + 'static) -> Self {
        Self { latest: feed.latest.subscribe(), waiting: None, sent: String::new(), _lease: Box::new(lease) }
    }

    /// For a feed whose latest answer is not the present one.
    pub(super) fn await_next_look(&mut self, feed: &Feed) {
        let ticket = feed.tickets.fetch_add(1, Ordering::Relaxed) + 1;
        self.waiting = Some((feed.served.subscribe(), ticket));
    }

    /// The present answer, and after that the latest one that differs from the last.
    pub async fn next(&mut self) -> Option<Arc<Reply>> {
        if let Some((mut served, ticket)) = self.waiting.take() {
            served.wait_for(|served| *served >= ticket).await.ok()?;
        }
        let is_new =
            |reply: &Option<Arc<Reply>>| reply.as_ref().is_some_and(|reply| reply.revision != self.sent);
        let reply = self.latest.wait_for(is_new).await.ok()?.clone()?;
        self.sent.clone_from(&reply.revision);
        Some(reply)
    }
}
