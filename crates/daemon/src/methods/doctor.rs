//! `explain` and `doctor`.

use std::sync::Arc;

use instructd_proto::wire::doctor::{Doctor, Explain};
use instructd_vfs::Disk;

use super::Table;

pub(super) fn register(table: &mut Table) {
    table.add::<Explain, _>(|daemon, params| async move {
        let (host, root) = (daemon.host.clone(), params.root.as_ref().unwrap_or(&params.cwd).clone());
        daemon
            .workers
            .run_long(&root, move || instructd_doctor::explain(Arc::new(Disk), &host, &params))
            .await
    });
    table.add::<Doctor, _>(|daemon, params| async move {
        let (host, root) = (daemon.host.clone(), params.root.as_ref().unwrap_or(&params.cwd).clone());
        daemon
            .workers
            .run_long(&root, move || instructd_doctor::diagnose(Arc::new(Disk), &host, &params, &|_| {}))
            .await
    });
}
