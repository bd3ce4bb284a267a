//! `profile.*`, `permission.check` and `skill.*`.

use std::path::PathBuf;
use std::sync::Arc;

use instructd_core::Host;
use instructd_core::view::View;
use instructd_core::zed_agent::skills;
use instructd_proto::Result;
use instructd_proto::profile::{ListSkills, ReadSkill};

use super::Table;
use crate::Daemon;

pub(super) fn register(table: &mut Table) {
    table.add::<ListSkills, _>(|daemon, params| run(daemon, params.cwd.to_path_buf(), params, skills::list));
    table.add::<ReadSkill, _>(|daemon, params| run(daemon, params.cwd.to_path_buf(), params, skills::read));
}

/// Runs `call` on a worker of `lane`. It reads the files anew, so its result is never stale.
async fn run<P: Send + 'static, T: Send + 'static>(
    daemon: Arc<Daemon>,
    lane: PathBuf,
    params: P,
    call: fn(&View, &Host, P) -> Result<T>,
) -> Result<T> {
    let host = daemon.host.clone();
    daemon.workers.run(&lane, move || call(&View::default(), &host, params)).await
}
