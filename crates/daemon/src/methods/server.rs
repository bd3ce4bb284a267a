//! `worktree.*`, `trust.*`, `server.*` and `rpc.discover`.

use std::sync::{Arc, LazyLock};

use instructd_loader::trust;
use instructd_proto::openrpc;
use instructd_proto::wire::server::{
    Discover, Info, ListTrust, ListWorktrees, RegisterWorktree, ServerInfo, SetTrust, Shutdown, Trust,
    TrustList, UnregisterWorktree, Worktrees,
};
use instructd_proto::wire::{Method, NoParams, Result};
use instructd_vfs::View;

use super::{Table, named};
use crate::Daemon;
use crate::cache::{Json, json};
use crate::watch::personal;

/// This comes last, since `server.info` lists the methods before it.
pub(super) fn register(table: &mut Table) {
    table.add::<RegisterWorktree, _>(|daemon, params| async move {
        personal::register(&daemon, params.root, true).await.map(|_| true)
    });
    table.add::<UnregisterWorktree, _>(|daemon, params| async move {
        personal::register(&daemon, params.root, false).await
    });
    table.add::<ListWorktrees, _>(|daemon, params| async move {
        // A registry that does not parse is a fault in `server.info`; subscriptions are still listed.
        let _ = personal::apply_registry(&daemon).await;
        let mut worktrees = daemon.hub.worktrees();
        worktrees.retain(|worktree| params.root.as_ref().is_none_or(|root| worktree.root.starts_with(root)));
        Ok(Worktrees { worktrees })
    });
    table.add::<SetTrust, _>(|daemon, params| async move {
        let host = daemon.host.clone();
        daemon
            .workers
            .run(&params.root.clone(), move || {
                trust::set(&host, Trust { root: params.root, trusted: params.trusted })
            })
            .await
    });
    table.add::<ListTrust, _>(|daemon, _| async move {
        let host = daemon.host.clone();
        let folders =
            daemon.workers.run(&daemon.host.state_dir, move || trust::list(&View::default(), &host));
        Ok(TrustList { folders: folders.await? })
    });
    table.add::<Shutdown, _>(|daemon, _| async move {
        daemon.shutdown.cancel();
        Ok(true)
    });
    table.add_raw::<Discover, _, _>(|_, exchange, params| async move {
        static DOCUMENT: LazyLock<Json> = LazyLock::new(|| json(&openrpc::document()));
        named::<NoParams>(&params).map(|_| exchange.reply_with(DOCUMENT.clone()))
    });

    let mut methods: Vec<&'static str> = table.0.method_names().chain([ServerInfo::NAME]).collect();
    methods.sort_unstable();
    table.add::<ServerInfo, _>(move |daemon, _| info(daemon, methods.clone()));
}

async fn info(daemon: Arc<Daemon>, methods: Vec<&'static str>) -> Result<Info> {
    let host = daemon.host.clone();
    let faults =
        daemon.workers.run(&daemon.host.state_dir, move || Ok(personal::faults(&View::default(), &host)));
    let mut faults = faults.await.unwrap_or_else(|error| vec![error.message]);
    let worktrees = daemon.hub.worktrees();
    faults.extend(
        worktrees.iter().filter_map(|it| Some(format!("{} is polled: {}", it.root, it.polled.as_ref()?))),
    );
    let mut info = Info::new(std::process::id(), daemon.socket.clone());
    info.methods = methods.into_iter().map(String::from).collect();
    info.dialects = instructd_agents::all().map(|agent| agent.id.to_owned()).collect();
    info.env = instructd_agents::variables(instructd_agents::all()).into_iter().map(String::from).collect();
    info.connections = daemon.connections();
    info.subscriptions = worktrees.iter().map(|worktree| worktree.subscriptions).sum();
    info.watches = daemon.hub.watches();
    info.entries = daemon.cache.entries();
    info.computations = daemon.cache.computations();
    info.faults = faults;
    info.config_dir = daemon.host.config_dir.clone().try_into().ok();
    info.state_dir = daemon.host.state_dir.clone().try_into().ok();
    Ok(info)
}
