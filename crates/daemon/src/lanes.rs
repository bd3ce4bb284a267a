//! Lets only so many at a time work on the same key.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Lanes<K, const WIDTH: usize>(Mutex<HashMap<K, Weak<Semaphore>>>);

impl<K, const WIDTH: usize> Default for Lanes<K, WIDTH> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, const WIDTH: usize> Lanes<K, WIDTH> {
    pub async fn enter(&self, key: K) -> OwnedSemaphorePermit {
        self.lane(key).acquire_owned().await.expect("a lane is never closed")
    }

    fn lane(&self, key: K) -> Arc<Semaphore> {
        let mut lanes = self.0.lock().unwrap();
        if lanes.len() == lanes.capacity() {
            lanes.retain(|_, lane| lane.strong_count() > 0);
        }
        let known = lanes.entry(key).or_default();
        known.upgrade().unwrap_or_else(|| {
            let lane = Arc::new(Semaphore::new(WIDTH));
            *known = Arc::downgrade(&lane);
            lane
        })
    }
}
