//! `checkpoint.*`, `diff` and `rewind`.

use std::sync::Arc;

use instructd_core::config::Config;
use instructd_core::view::View;
use instructd_core::{names, trust};
use instructd_history::{History, Retention, Settings};
use instructd_proto::history::{CreateCheckpoint, GetDiff, ListCheckpoints, Rewind};
use instructd_proto::{AbsPath, Result};

use super::Table;
use crate::Daemon;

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
    let job = move || {
        let view = View::default();
        let settings = Settings {
            state: &host.state_dir,
            home: Some(&host.home),
            retention: match Config::load(&view, &host) {
                (Config { checkpoints, .. }, None) => {
                    Ok(Retention { keep: checkpoints.keep, days: checkpoints.days })
                }
                (_, Some(_)) => Err(format!("{} has an error", Config::path(&host).display())),
            },
            trusted: view
                .real_path(&root)
                .is_some_and(|real| trust::is_trusted(&view, &host, &real) == Ok(true)),
            is_instruction: &names::is_instruction_path,
            progress: &|_| {},
        };
        call(&History::open(&root, settings)?)
    };
    daemon.workers.run_long(&lane, job).await
}
