//! `explain` and `doctor`.

use instructd_core::doctor;
use instructd_proto::wire::doctor::{Doctor, Explain};

use super::Table;

pub(super) fn register(table: &mut Table) {
    table.add::<Explain, _>(|daemon, params| async move {
        let (host, lane) = (daemon.host.clone(), params.root.as_ref().unwrap_or(&params.cwd).clone());
        daemon.workers.run_long(&lane, move || doctor::explain(&host, &params)).await
    });
    table.add::<Doctor, _>(|daemon, params| async move {
        let (host, lane) = (daemon.host.clone(), params.root.as_ref().unwrap_or(&params.cwd).clone());
        daemon.workers.run_long(&lane, move || doctor::diagnose(&host, &params, &|_| {})).await
    });
}
