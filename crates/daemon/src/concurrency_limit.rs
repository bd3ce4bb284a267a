//! Lets only so many at a time work on the same key.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct ConcurrencyLimit<K, const WIDTH: usize>(Mutex<HashMap<K, Weak<Semaphore>>>);

impl<K, const WIDTH: usize> Default for ConcurrencyLimit<K, WIDTH> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, const WIDTH: usize> ConcurrencyLimit<K, WIDTH> {
    pub async fn enter(&self, key: K) -> OwnedSemaphorePermit {
        self.semaphore(key).acquire_owned().await.expect("it is never closed")
    }

    fn semaphore(&self, key: K) -> Arc<Semaphore> {
        let mut by_key = self.0.lock().unwrap();
        if by_key.len() == by_key.capacity() {
            by_key.retain(|_, it| it.strong_count() > 0);
        }
        let known = by_key.entry(key).or_default();
        known.upgrade().unwrap_or_else(|| {
            let semaphore = Arc::new(Semaphore::new(WIDTH));
            *known = Arc::downgrade(&semaphore);
            semaphore
        })
    }
}
