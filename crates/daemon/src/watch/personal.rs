//! The task of the personal folders: our config, our state and our socket.
//!
//! An agent's personal files need no task of their own, since they are in each answer's record.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use instructd_agents::config::Config;
use instructd_loader::state::{self, Stored};
use instructd_loader::{Host, trust};
use instructd_proto::wire::{AbsPath, Error, ErrorKind, Result, limits};
use instructd_vfs::{Follow, View};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;

use super::FeedId;
use super::inbox::{Inbox, Turn, next_poll};
use crate::Daemon;
use crate::listener::SocketFile;

/// The hub counts from 1.
const ID: FeedId = 0;

#[derive(Default, Serialize, Deserialize)]
struct Registered {
    roots: BTreeSet<AbsPath>,
}

impl Stored for Registered {
    const FORMAT: u32 = 1;
}

fn registry(host: &Host) -> PathBuf {
    host.state_dir.join("worktrees.json")
}

/// Follows the registered worktrees, logs a file that breaks, and stops a daemon that has lost its socket.
pub(crate) async fn run(daemon: Arc<Daemon>, socket: SocketFile) {
    let inbox = Arc::new(Inbox::default());
    let mut logged = Vec::new();
    loop {
        let (shared, own_inbox, socket) = (daemon.clone(), inbox.clone(), socket.clone());
        let look = daemon.workers.run(&daemon.host.state_dir, move || {
            let view = View::default();
            let faults = faults(&view, &shared.host);
            view.exists(&socket.path);
            let following = shared.hub.watcher.follow(ID, &own_inbox, &mut view.into_record(), true);
            if !socket.is_ours() && !shared.shutdown.is_cancelled() {
                tracing::error!("{:?} no longer leads to this daemon, which stops", &*socket.path);
                shared.shutdown.cancel();
            }
            Ok((faults, following))
        });
        let mut poll_at = Some(next_poll());
        if let Ok((faults, following)) = look.await {
            faults
                .iter()
                .filter(|fault| !logged.contains(*fault))
                .for_each(|fault| tracing::warn!("{fault:?}"));
            logged = faults;
            poll_at.take_if(|_| following.polled.is_none() && !following.missed_a_change);
        }
        // A registry that does not parse is among the faults.
        let _ = apply_registry(&daemon).await;
        inbox.lock().settle.end_look(false, Instant::now());
        if matches!(inbox.next(poll_at).await, Turn::Closed) {
            return;
        }
    }
}

/// What is wrong with our own files.
pub(crate) fn faults(view: &View, host: &Host) -> Vec<String> {
    let config = Config::load(view, host).1.map(|entry| {
        let line = entry.line.map(|line| format!(":{line}")).unwrap_or_default();
        format!("{}{line}: {}", entry.path, entry.message)
    });
    let state = [trust::list(view, host).err(), state::load::<Registered>(view, &registry(host)).err()];
    config.into_iter().chain(state.into_iter().flatten().map(|error| error.message)).collect()
}

/// Adds a worktree to the registry or removes it, and returns whether that changed anything.
pub(crate) async fn register(daemon: &Arc<Daemon>, root: AbsPath, wanted: bool) -> Result<bool> {
    let (path, key) = (registry(&daemon.host), root.clone());
    let store = move || {
        let view = View::default();
        if wanted && !view.is_folder(&root) {
            return Err(Error::param("root", format!("{root} is not a folder")));
        }
        if wanted && state::load::<Registered>(&view, &path)?.roots.len() >= limits::WATCHED_QUERIES {
            let limit = limits::WATCHED_QUERIES;
            return Err(Error::new(
                ErrorKind::Limit,
                format!("the limit of {limit} worktrees is registered"),
            ));
        }
        let real = AbsPath::assert(view.destination(&root, Follow::Dangling));
        if wanted {
            state::check_name("root", &real)?;
        }
        state::update(&path, |registered: &mut Registered| {
            // A symlink may have taken the place of a folder since it was registered.
            registered.roots.retain(|known| *known != root && *known != real);
            registered.roots.extend(wanted.then(|| real.clone()));
        })
    };
    let changed = daemon.workers.run(&key, store).await?;
    apply_registry(daemon).await?;
    Ok(changed)
}

/// Makes the hub keep what the registry names now.
pub(crate) async fn apply_registry(daemon: &Daemon) -> Result<()> {
    let _turn = daemon.hub.registering.lock().await;
    let path = registry(&daemon.host);
    let registered: Registered =
        daemon.workers.run(&daemon.host.state_dir, move || state::load(&View::default(), &path)).await?;
    daemon.hub.keep_registered(&registered.roots)
}
