//! Which questions are watched, for whom, and by which worktree's task.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use instructd_proto::wire::server::Worktree as Summary;
use instructd_proto::wire::{AbsPath, Error, ErrorKind, Query, Result, limits};

use super::FeedId;
use super::feed::{Feed, Subscriber};
use super::watcher::Watcher;
use super::worktree::Worktree;
use crate::cache::{Cache, Question, Reply, Slot};

struct Watched {
    feed: Arc<Feed>,
    worktree: Arc<Worktree>,
    subscribers: usize,
    registered: bool,
}

#[derive(Default)]
struct State {
    last_id: FeedId,
    watched: HashMap<Arc<Question>, Watched>,
    worktrees: HashMap<AbsPath, Arc<Worktree>>,
}

pub struct Hub {
    cache: Arc<Cache>,
    pub(super) watcher: Arc<Watcher>,
    state: Mutex<State>,
    /// Held while the registered worktrees are read and applied.
    pub(super) registering: tokio::sync::Mutex<()>,
}

/// Keeps a question watched for one subscriber.
struct Lease {
    hub: Arc<Hub>,
    question: Arc<Question>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.hub
            .release(&mut self.hub.state.lock().unwrap(), &self.question, |watched| watched.subscribers -= 1);
    }
}

impl Hub {
    pub fn new(cache: Arc<Cache>) -> Self {
        Self {
            cache,
            watcher: Arc::new(Watcher::new()),
            state: Mutex::default(),
            registering: Default::default(),
        }
    }

    /// `present` is the answer that the subscriber's request has just found.
    pub fn subscribe(self: &Arc<Self>, slot: Arc<Slot>, present: Option<&Reply>) -> Result<Subscriber> {
        let root = present.map_or(slot.question.place(), |reply| &reply.root).clone();
        let lease = |question: &Arc<Question>| Lease { hub: self.clone(), question: question.clone() };
        let mut state = self.state.lock().unwrap();
        let watched = self.watch(&mut state, slot, &root)?;
        watched.subscribers += 1;
        let Watched { feed, worktree, .. } = watched;
        let mut subscriber = Subscriber::new(feed, lease(&feed.slot.question));
        if present.is_none_or(|reply| feed.differs(reply)) {
            subscriber.await_next_look(feed);
            worktree.inbox.request(feed.id);
        }
        Ok(subscriber)
    }

    /// Keeps exactly these worktrees watched without a subscriber.
    pub(super) fn keep_registered(&self, roots: &BTreeSet<AbsPath>) -> Result<()> {
        let mut state = self.state.lock().unwrap();
        let registered =
            state.watched.iter().filter(|(_, watched)| watched.registered).map(|(question, _)| question);
        let (kept, dropped): (Vec<_>, Vec<_>) =
            registered.cloned().partition(|it| roots.contains(&it.query.cwd));
        for question in dropped {
            self.release(&mut state, &question, |watched| watched.registered = false);
        }
        let kept: BTreeSet<&AbsPath> = kept.iter().map(|question| &question.query.cwd).collect();
        for root in roots.iter().filter(|root| !kept.contains(root)) {
            let slot = self.cache.slot(Question::of(Query::new(root.clone())));
            let watched = self.watch(&mut state, slot, root)?;
            watched.registered = true;
            watched.worktree.inbox.request(watched.feed.id);
        }
        Ok(())
    }

    fn watch<'a>(&self, state: &'a mut State, slot: Arc<Slot>, root: &AbsPath) -> Result<&'a mut Watched> {
        if state.watched.len() >= limits::WATCHED_QUERIES && !state.watched.contains_key(&slot.question) {
            let message =
                format!("the daemon watches its limit of {} different queries", limits::WATCHED_QUERIES);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        Ok(state.watched.entry(slot.question.clone()).or_insert_with(|| {
            let worktree =
                state.worktrees.entry(root.clone()).or_insert_with(|| self.start_worktree(root)).clone();
            state.last_id += 1;
            let feed = Arc::new(Feed::new(state.last_id, slot));
            worktree.feeds.lock().unwrap().insert(feed.id, feed.clone());
            Watched { feed, worktree, subscribers: 0, registered: false }
        }))
    }

    fn start_worktree(&self, root: &AbsPath) -> Arc<Worktree> {
        let (cache, watcher) = (self.cache.clone(), self.watcher.clone());
        let worktree =
            Worktree { root: root.clone(), inbox: Arc::default(), feeds: Mutex::default(), cache, watcher };
        let worktree = Arc::new(worktree);
        tokio::spawn(worktree.clone().run());
        worktree
    }

    /// Applies `change`, and frees all that was kept for the question if nobody wants it now.
    fn release(&self, state: &mut State, question: &Question, change: impl FnOnce(&mut Watched)) {
        let Some(watched) = state.watched.get_mut(question) else { return };
        change(watched);
        if watched.subscribers > 0 || watched.registered {
            return;
        }
        let Some(Watched { feed, worktree, .. }) = state.watched.remove(question) else { return };
        feed.ended.store(true, Ordering::SeqCst);
        let mut feeds = worktree.feeds.lock().unwrap();
        feeds.remove(&feed.id);
        if feeds.is_empty() {
            worktree.inbox.close();
            state.worktrees.remove(&worktree.root);
        }
        self.watcher.forget(feed.id);
    }

    pub fn worktrees(&self) -> Vec<Summary> {
        let mut summaries: BTreeMap<AbsPath, Summary> = BTreeMap::new();
        for Watched { feed, worktree, subscribers, registered } in self.state.lock().unwrap().watched.values()
        {
            // A subscription's root moves when `.git` comes or goes.
            let root = match feed.latest() {
                _ if *registered => feed.slot.question.query.cwd.clone(),
                Some(latest) => latest.root.clone(),
                None => worktree.root.clone(),
            };
            let blank = Summary { root: root.clone(), registered: false, subscriptions: 0, polled: None };
            let summary = summaries.entry(root).or_insert(blank);
            summary.registered |= registered;
            summary.subscriptions += subscribers;
            summary.polled = summary.polled.take().or_else(|| feed.polled.lock().unwrap().clone());
        }
        summaries.into_values().collect()
    }

    pub fn watches(&self) -> usize {
        self.watcher.watches()
    }
}
