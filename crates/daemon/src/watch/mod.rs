//! Turns file events into pushes.
//!
//! One `Watcher` sorts events into each worktree's `Inbox`. That worktree's task waits until the writing
//! has settled, brings its `Feed`s up to date and publishes those that changed. All who ask the same
//! question share one feed. An event is only a hint to look again: the record decides.

mod events;
mod feed;
mod git;
mod hub;
mod inbox;
pub mod personal;
mod routes;
mod settle;
mod watcher;
mod worktree;

pub use feed::Subscriber;
pub use hub::Hub;

/// Names one record in the watcher and in an inbox.
type FeedId = u64;
