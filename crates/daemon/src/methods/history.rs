//! `checkpoint.*`, `diff` and `rewind`.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use instructd_history::{History, Part};
use instructd_proto::wire::history::{
    CheckpointCreateParams, CheckpointCreated, CreateCheckpoint, GetDiff, ListCheckpoints, Rewind,
};
use instructd_proto::wire::{AbsPath, Result};

use super::Table;
use crate::concurrency_limit::ConcurrencyLimit;
use crate::workers::panicked;
use crate::{Daemon, with_history};

/// The calls for one worktree pass this one at a time, so each knows of the checkpoints asked for before it.
type Door = Arc<ConcurrencyLimit<PathBuf, 1>>;

pub(super) fn register(table: &mut Table) {
    let shared = Door::default();
    let door = shared.clone();
    table.add::<CreateCheckpoint, _>(move |daemon, params| {
        // A task of its own goes on when the connection breaks.
        let task = tokio::spawn(create(daemon, door.clone(), params, SystemTime::now()));
        async { task.await.unwrap_or_else(|_| Err(panicked())) }
    });
    let door = shared.clone();
    table.add::<ListCheckpoints, _>(move |daemon, params| {
        run(daemon, door.clone(), params.root, move |history| history.list(params.label.as_deref()))
    });
    let door = shared.clone();
    table.add::<GetDiff, _>(move |daemon, params| {
        run(daemon, door.clone(), params.root, move |history| {
            history.diff(
                &params.baseline,
                params.to.as_deref(),
                Part { only: params.only, paths: &params.paths },
            )
        })
    });
    table.add::<Rewind, _>(move |daemon, params| {
        run(daemon, shared.clone(), params.root, move |history| {
            history.rewind(
                &params.checkpoint,
                Part { only: params.only, paths: &params.paths },
                params.dry_run,
            )
        })
    });
}

async fn create(
    daemon: Arc<Daemon>,
    door: Door,
    CheckpointCreateParams { root, label, author }: CheckpointCreateParams,
    asked: SystemTime,
) -> Result<CheckpointCreated> {
    let passing = door.enter(root.to_path_buf()).await;
    let announce = tokio::task::spawn_blocking(job(&daemon, &root, move |history| history.request(asked)));
    let request = announce.await.unwrap_or_else(|_| Err(panicked()))?;
    drop(passing);
    let create =
        job(&daemon, &root, move |history| history.create(request, label.as_deref(), author.as_deref()));
    daemon.workers.run_checkpoint(&root, create).await
}

/// Runs `call` apart from all that answers a query.
async fn run<T: Send + 'static>(
    daemon: Arc<Daemon>,
    door: Door,
    root: AbsPath,
    call: impl FnOnce(&History) -> Result<T> + Send + 'static,
) -> Result<T> {
    // This too is a task, or it would reach the door before a checkpoint whose task has yet to start.
    let key = root.to_path_buf();
    tokio::spawn(async move { drop(door.enter(key).await) }).await.map_err(|_| panicked())?;
    daemon.workers.run_long(&root, job(&daemon, &root, call)).await
}

fn job<T, F: FnOnce(&History) -> Result<T>>(
    daemon: &Daemon,
    root: &AbsPath,
    call: F,
) -> impl FnOnce() -> Result<T> + use<T, F> {
    let (host, root) = (daemon.host.clone(), root.clone());
    move || with_history(&host, &root, &|_| {}, call)
}
