//! Keeps what is parsed from a text, where many answers are made from the same files.
//!
//! Each function that uses this is pure, and its input is the key. So it changes no answer, and a single answer,
//! as the daemon makes it, runs without it.

use std::any::Any;
use std::cell::RefCell;
use std::hash::Hash;
use std::sync::{Arc, RwLock};

use foldhash::HashMap;
use xxhash_rust::xxh3::Xxh3Default;

/// By the function that has made each value, and the hash of its input.
#[derive(Default)]
pub struct Parsed(RwLock<HashMap<(&'static str, u128), Value>>);

type Value = Box<dyn Any + Send + Sync>;

thread_local! {
    static IN_USE: RefCell<Option<Arc<Parsed>>> = const { RefCell::new(None) };
}

impl Parsed {
    /// Keeps here all that this thread parses from now on.
    pub fn use_on_this_thread(self: &Arc<Self>) {
        IN_USE.set(Some(self.clone()));
    }

    /// Keeps here all that `work` parses.
    pub fn during<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        struct Restore(Option<Arc<Parsed>>);
        impl Drop for Restore {
            fn drop(&mut self) {
                IN_USE.set(self.0.take());
            }
        }
        let _restore = Restore(IN_USE.replace(Some(self.clone())));
        work()
    }
}

/// What `parse` gives. `name` tells it from the other parsers, and `input` must hold all that it uses.
pub fn once<T: Clone + Send + Sync + 'static>(
    name: &'static str,
    input: impl Hash,
    parse: impl FnOnce() -> T,
) -> T {
    let Some(store) = IN_USE.with_borrow(Clone::clone) else { return parse() };
    let mut hasher = Xxh3Default::new();
    input.hash(&mut hasher);
    let key = (name, hasher.digest128());
    if let Some(known) =
        store.0.read().expect("no reader panics").get(&key).and_then(|it| it.downcast_ref::<T>())
    {
        return known.clone();
    }
    let value = parse();
    store.0.write().expect("no writer panics").insert(key, Box::new(value.clone()));
    value
}
