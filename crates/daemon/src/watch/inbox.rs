//! What the watcher leaves for a task. Events merge here, so a storm takes no more memory than one.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::FeedId;
use super::settle::{Change, Settle};

/// How often a record is checked where events cannot be had.
const POLL_EVERY: Duration = Duration::from_secs(1);

/// Why a feed needs a look.
#[derive(Clone, Copy, Default)]
pub struct Dirt {
    /// A file event, rather than a new subscriber.
    pub disturbed: bool,
    /// A name came or went, so a watch may have been lost.
    pub reshaped: bool,
}

#[derive(Default)]
pub struct Pending {
    pub dirty: HashMap<FeedId, Dirt>,
    pub settle: Settle,
    closed: bool,
}

pub enum Turn {
    Look(HashMap<FeedId, Dirt>),
    /// Time to check what is polled.
    Poll,
    Closed,
}

#[derive(Default)]
pub struct Inbox {
    pending: Mutex<Pending>,
    wake: Notify,
}

impl Inbox {
    pub fn lock(&self) -> MutexGuard<'_, Pending> {
        self.pending.lock().unwrap()
    }

    pub fn event(&self, feed: FeedId, path: &Path, change: Change, asked_for: bool, reshaped: bool) {
        let mut pending = self.lock();
        let dirt = pending.dirty.entry(feed).or_default();
        *dirt = Dirt { disturbed: true, reshaped: dirt.reshaped | reshaped };
        pending.settle.note(path, change, asked_for, Instant::now());
        self.wake.notify_one();
    }

    /// Asks for a look at one feed as soon as no save is under way.
    pub fn request(&self, feed: FeedId) {
        let mut pending = self.lock();
        pending.dirty.entry(feed).or_default();
        pending.settle.hurry(Instant::now());
        self.wake.notify_one();
    }

    pub fn close(&self) {
        self.lock().closed = true;
        self.wake.notify_one();
    }

    /// Waits for the next thing to do. With nothing pending and nothing polled, no timer runs.
    pub async fn next(&self, poll_at: Option<Instant>) -> Turn {
        loop {
            let now = Instant::now();
            let due = {
                let mut pending = self.lock();
                match pending.settle.due(now) {
                    _ if pending.closed => return Turn::Closed,
                    Some(due) if due <= now => {
                        pending.settle.start_look();
                        return Turn::Look(std::mem::take(&mut pending.dirty));
                    }
                    _ if poll_at.is_some_and(|at| at <= now) => return Turn::Poll,
                    due => due,
                }
            };
            match due.into_iter().chain(poll_at).min() {
                Some(at) => drop(timeout_at(at, self.wake.notified()).await),
                None => self.wake.notified().await,
            }
        }
    }
}

pub fn next_poll() -> Instant {
    Instant::now() + POLL_EVERY
}
