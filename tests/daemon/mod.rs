//! The daemon, through its socket.

mod dialect_names;
mod freshness;
mod hardship;
mod lifecycle;
mod protocol;
mod pushes;
mod random_changes;
mod scenarios;
mod templates;
mod typed_client;
mod worktrees;
