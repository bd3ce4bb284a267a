//! The instructd daemon: transport, cache, watcher, subscriptions, conversations and delivery.
//!
//! This crate knows no dialect's rules: it sees an answer only as JSON and a record. One thread runs
//! all tasks, and never blocks; whatever may wait on a file system goes through `Workers`.
//! Instruction text is never logged.

mod cache;
mod concurrency_limit;
mod conversation;
pub mod delivery;
mod history;
mod idle;
mod listener;
mod methods;
mod server;
mod shared_log;
mod standby;
mod store;
pub mod transport;
mod watch;
mod workers;

use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::AbsPath;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use history::{host_with_history, with_history};
pub use server::{Options, serve};

/// What every connection and task shares.
struct Daemon {
    host: Arc<Host>,
    socket: AbsPath,
    workers: Arc<workers::Workers>,
    cache: Arc<cache::Cache>,
    hub: Arc<watch::Hub>,
    conversations: conversation::Conversations,
    deliveries: delivery::Deliveries,
    /// One permit for each connection that may still open.
    seats: Arc<Semaphore>,
    max_connections: usize,
    shutdown: CancellationToken,
}

impl Daemon {
    fn connections(&self) -> usize {
        self.max_connections - self.seats.available_permits()
    }
}
