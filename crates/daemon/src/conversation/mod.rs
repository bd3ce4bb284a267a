//! Conversations: each call reads one's memory, changes it, asks the cache, and stores the difference.

mod memory;

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::conversation::Delivery;
use instructd_proto::wire::{Answer, Env, Error, ErrorKind, Result, limits};
use xxhash_rust::xxh3::xxh3_128;

pub use memory::Memory;

use crate::cache::{Cache, Question, Slot};
use crate::concurrency_limit::ConcurrencyLimit;
use crate::store::{self, unknown};
use crate::workers::Workers;

type Store = store::Store<Memory>;

pub struct Conversations {
    store: Store,
    /// Calls on one conversation take turns, or two of them would deliver the same file.
    turns: ConcurrencyLimit<String, 1>,
    workers: Arc<Workers>,
    cache: Arc<Cache>,
}

/// The same key gives the same id, and no key a new one.
pub fn id_for(key: Option<&str>) -> String {
    let random = || RandomState::new().hash_one(());
    key.map_or_else(
        || format!("{:016x}{:016x}", random(), random()),
        |key| format!("{:032x}", xxh3_128(key.as_bytes())),
    )
}

impl Conversations {
    pub fn new(host: &Host, workers: Arc<Workers>, cache: Arc<Cache>) -> Self {
        Self {
            store: Store::new(host.state_dir.join("conversations")),
            turns: ConcurrencyLimit::default(),
            workers,
            cache,
        }
    }

    /// Applies `change`, and returns what the conversation has not had. If it is unknown, it begins
    /// as `fresh`. A call that fails changes nothing.
    pub async fn advance(
        &self,
        id: &str,
        fresh: Option<Memory>,
        change: impl FnOnce(&mut Memory) -> Result<()>,
    ) -> Result<Delivery> {
        let turn = self.turns.enter(id.to_owned()).await;
        let before = self.on_disk(id, |store, id| store.load(id)).await?;
        let mut memory = before.clone().or(fresh).ok_or_else(|| unknown(id))?;
        change(&mut memory)?;

        let slot = self.cache.slot(Question::of(memory.query.clone()));
        if let Some(before) = before.as_ref().filter(|before| before.query != memory.query) {
            self.cache.supersede(&Question::of(before.query.clone()), &slot);
        }
        let outcome = memory.deliver(id, self.answer(&slot).await?);
        if before.as_ref() == Some(&memory) {
            return Ok(outcome);
        }
        let switched = before.as_ref().is_some_and(|before| before.profile != memory.profile);
        let forks = if switched { memory.forks.clone() } else { Vec::new() };
        let profile = memory.profile.clone();
        let only_touched = before.as_ref().is_some_and(|before| memory.is_only_touched_since(before));
        let saving = self.on_disk(id, move |store, id| store.save(id, &memory));
        if only_touched {
            // Most reads bring nothing, and the agent need not wait until that is stored.
            tokio::spawn(async move {
                let _ = saving.await.inspect_err(|error| tracing::warn!("{:?}", error.message));
                drop(turn);
            });
            return Ok(outcome);
        }
        saving.await?;
        drop(turn);
        self.pass_profile_on(forks, profile.as_deref()).await?;
        Ok(outcome)
    }

    async fn answer(&self, slot: &Arc<Slot>) -> Result<Answer> {
        serde_json::from_str(&self.cache.answer(slot).await?.answer)
            .map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))
    }

    /// Begins `fork` as a copy of `id`, unless it has begun already.
    pub async fn fork(&self, id: &str, fork: String) -> Result<()> {
        let _turn = self.turns.enter(id.to_owned()).await;
        self.on_disk(id, move |store, id| {
            let mut memory = store.load(id)?.ok_or_else(|| unknown(id))?;
            if store.load(&fork)?.is_some() {
                return Ok(());
            }
            let mut forks = std::mem::take(&mut memory.forks);
            store.save(&fork, &memory)?;
            forks.drain(..forks.len().saturating_sub(limits::CONVERSATIONS));
            memory.forks = [forks, vec![fork]].concat();
            store.save(id, &memory)
        })
        .await
    }

    /// The variables that the conversation's client has sent.
    pub async fn env(&self, id: &str) -> Result<Env> {
        self.on_disk(id, |store, id| Ok(store.load(id)?.ok_or_else(|| unknown(id))?.query.env)).await
    }

    pub async fn close(&self, id: &str) -> Result<()> {
        let _turn = self.turns.enter(id.to_owned()).await;
        self.on_disk(id, |store, id| store.remove(id)).await
    }

    async fn pass_profile_on(&self, mut forks: Vec<String>, profile: Option<&str>) -> Result<()> {
        let mut reached = HashSet::new();
        while let Some(id) = forks.pop() {
            if !reached.insert(id.clone()) {
                continue;
            }
            let (_turn, profile) = (self.turns.enter(id.clone()).await, profile.map(String::from));
            let switch = move |store: &Store, id: &str| {
                let Some(mut memory) = store.load(id)? else { return Ok(Vec::new()) };
                memory.profile = profile;
                store.save(id, &memory).map(|()| memory.forks)
            };
            forks.extend(self.on_disk(&id, switch).await?);
        }
        Ok(())
    }

    fn on_disk<T, J>(&self, id: &str, job: J) -> impl Future<Output = Result<T>> + use<T, J>
    where
        T: Send + 'static,
        J: FnOnce(&Store, &str) -> Result<T> + Send + 'static,
    {
        let (workers, store, id) = (self.workers.clone(), self.store.clone(), id.to_owned());
        async move { workers.run(&store.folder.clone(), move || job(&store, &id)).await }
    }
}
