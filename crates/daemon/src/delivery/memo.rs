//! Values that were computed from files, kept with their records. Each use checks the record first.

use std::sync::{Arc, Mutex, PoisonError};

use instructd_proto::wire::{Query, Result, limits};
use instructd_vfs::{Recall, Record, View};
use lru::LruCache;

const ENTRIES: usize = 256;

type Entry<T> = Arc<Mutex<Option<(Record, Arc<T>)>>>;

pub struct Memo<T> {
    /// With each entry's size in bytes.
    entries: Mutex<LruCache<Query, (Entry<T>, usize)>>,
    size: fn(&T) -> usize,
}

impl<T> Memo<T> {
    pub fn new(size: fn(&T) -> usize) -> Self {
        Self { entries: Mutex::new(LruCache::unbounded()), size }
    }

    /// The present value. Those who ask at once share one computation, which `recall` may speed up.
    pub fn get(
        &self,
        query: &Query,
        recall: impl FnOnce() -> Recall,
        compute: impl FnOnce(&View) -> Result<T>,
    ) -> Result<Arc<T>> {
        let entry = self.entries.lock().unwrap().get_or_insert_ref(query, Default::default).0.clone();
        let mut known = entry.lock().unwrap_or_else(PoisonError::into_inner);
        let stale = known.take_if(|(record, _)| !record.verify());
        if let Some((_, value)) = &*known {
            return Ok(value.clone());
        }
        let view = View::recalling(stale.map_or_else(recall, |(record, _)| record.recall()));
        let value = compute(&view).map(Arc::new);
        *known = value.as_ref().ok().map(|value| (view.into_record(), value.clone()));

        let mut entries = self.entries.lock().unwrap();
        if let Some(((_, bytes), (record, value))) = entries.peek_mut(query).zip(known.as_ref()) {
            *bytes = record.bytes() + (self.size)(value);
        }
        let mut bytes: usize = entries.iter().map(|(_, (_, bytes))| bytes).sum();
        while entries.len() > ENTRIES || bytes > limits::CACHE_BYTES && entries.len() > 1 {
            bytes -= entries.pop_lru().map_or(0, |(_, (_, bytes))| bytes);
        }
        value
    }

    /// The record of `value`, unless another has become the one for `query`.
    pub fn record(&self, query: &Query, value: &Arc<T>) -> Option<Record> {
        let entry = self.entries.lock().unwrap().peek(query)?.0.clone();
        let known = entry.try_lock().ok()?;
        known.as_ref().filter(|(_, it)| Arc::ptr_eq(it, value)).map(|(record, _)| record.clone())
    }

    /// What the value for `query` knows of the files.
    pub fn recall(&self, query: &Query) -> Recall {
        let entry = self.entries.lock().unwrap().peek(query).map(|(entry, _)| entry.clone());
        entry.and_then(|it| Some(it.try_lock().ok()?.as_ref()?.0.recall())).unwrap_or_default()
    }

    /// Drops a value that will not be asked for again.
    pub fn forget(&self, query: &Query) {
        self.entries.lock().unwrap().pop(query);
    }

    #[cfg(test)]
    pub fn queries(&self) -> Vec<Query> {
        self.entries.lock().unwrap().iter().map(|(query, _)| query.clone()).collect()
    }

    pub fn clear(&self) {
        self.entries.lock().unwrap().clear();
    }
}
