//! `profile.*`, `permission.check` and `skill.*`.

use std::path::PathBuf;
use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::Result;
use instructd_proto::wire::profile::{
    CheckPermission, CreateProfile, DeleteProfile, ListProfiles, ListSkills, ReadSkill, ResolveProfile,
    UpdateProfile,
};
use instructd_vfs::View;
use instructd_zed::{edit, permissions, profiles};

use super::Table;
use crate::Daemon;

/// Calls that touch only Zed's settings belong to no worktree. These keys are no path, so no root shares them.
pub(super) const SETTINGS: &str = "Zed's settings";
const PERMISSIONS: &str = "tool permissions";

pub(super) fn register(table: &mut Table) {
    table.add::<ListProfiles, _>(|daemon, params| run(daemon, SETTINGS.into(), params, profiles::list));
    table.add::<ResolveProfile, _>(|daemon, params| {
        run(daemon, params.cwd.to_path_buf(), params, profiles::resolve)
    });
    table.add::<CreateProfile, _>(|daemon, params| {
        run(daemon, SETTINGS.into(), params, |_, host, params| edit::create(host, params))
    });
    table.add::<UpdateProfile, _>(|daemon, params| {
        run(daemon, SETTINGS.into(), params, |_, host, params| edit::update(host, params))
    });
    table.add::<DeleteProfile, _>(|daemon, params| {
        run(daemon, SETTINGS.into(), params, |_, host, params| edit::delete(host, params))
    });
    table.add::<CheckPermission, _>(|daemon, params| {
        // Paths are followed on the disk, where a dead mount must cost only its own worktree.
        let follows_paths = permissions::takes_paths(&params.tool);
        let key = if follows_paths { params.cwd.to_path_buf() } else { PERMISSIONS.into() };
        run(daemon, key, params, permissions::check)
    });
    table.add::<ListSkills, _>(|daemon, params| {
        run(daemon, params.cwd.to_path_buf(), params.into_query(), |view, host, query| {
            instructd_agents::skills(view, host, &query)
        })
    });
    table.add::<ReadSkill, _>(|daemon, params| {
        run(daemon, params.cwd.to_path_buf(), params, instructd_agents::read_skill)
    });
}

/// Runs `call` on a worker of `key`. It reads the files anew, so its result is never stale.
pub(super) async fn run<P: Send + 'static, T: Send + 'static>(
    daemon: Arc<Daemon>,
    key: PathBuf,
    params: P,
    call: fn(&View, &Host, P) -> Result<T>,
) -> Result<T> {
    let host = daemon.host.clone();
    daemon.workers.run(&key, move || call(&View::default(), &host, params)).await
}
