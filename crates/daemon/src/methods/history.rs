//! `checkpoint.*`, `diff` and `rewind`.

use std::sync::Arc;

use instructd_history::History;
use instructd_proto::wire::history::{CreateCheckpoint, GetDiff, ListCheckpoints, Rewind};
use instructd_proto::wire::{AbsPath, Result};

use super::Table;
use crate::{Daemon, with_history};

pub(super) fn register(table: &mut Table) {
    table.add::<CreateCheckpoint, _>(|daemon, params| {
        run(daemon, params.root, move |history| history.create(params.label.as_deref()))
    });
    table.add::<ListCheckpoints, _>(|daemon, params| {
        run(daemon, params.root, move |history| history.list(params.label.as_deref()))
    });
    table.add::<GetDiff, _>(|daemon, params| {
        run(daemon, params.root, move |history| history.diff(&params.baseline, params.only))
    });
    table.add::<Rewind, _>(|daemon, params| {
        run(daemon, params.root, move |history| {
            history.rewind(&params.checkpoint, params.only, params.dry_run)
        })
    });
}

/// Runs `call` apart from all that answers a query.
async fn run<T: Send + 'static>(
    daemon: Arc<Daemon>,
    root: AbsPath,
    call: impl FnOnce(&History) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (host, lane) = (daemon.host.clone(), root.clone());
    daemon.workers.run_long(&lane, move || with_history(&host, &root, &|_| {}, call)).await
}
