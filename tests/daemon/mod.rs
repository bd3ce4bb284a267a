//! The daemon, through its socket.

mod freshness;
mod lifecycle;
mod protocol;
mod pushes;
mod random_changes;
mod templates;
mod typed_client;
mod worktrees;
