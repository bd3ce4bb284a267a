//! `conversation.*`.

use std::sync::Arc;

use instructd_proto::wire::conversation::{
    Close, Compact, Delivery, Fork, Forked, Move, Open, OpenParams, Touch, TouchParams,
};
use instructd_proto::wire::{Env, Error, ErrorKind, Result};
use instructd_zed::profiles;

use super::Table;
use super::profile::{SETTINGS, run};
use crate::Daemon;
use crate::conversation::{Memory, id_for};

pub(super) fn register(table: &mut Table) {
    table.add::<Open, _>(open);
    table.add::<Touch, _>(touch);
    table.add::<Fork, _>(|daemon, params| async move {
        let conversation = id_for(None);
        daemon
            .conversations
            .fork(&params.conversation, conversation.clone())
            .await
            .map(|()| Forked { conversation })
    });
    table.add::<Compact, _>(|daemon, params| async move {
        let forget = |memory: &mut Memory| {
            memory.forget_deliveries();
            Ok(())
        };
        daemon.conversations.advance(&params.conversation, None, forget).await
    });
    table.add::<Move, _>(|daemon, params| async move {
        let go = |memory: &mut Memory| {
            memory.move_to(params.cwd);
            Ok(())
        };
        daemon.conversations.advance(&params.conversation, None, go).await
    });
    table.add::<Close, _>(|daemon, params| async move {
        daemon.conversations.close(&params.conversation).await.map(|()| true)
    });
}

async fn open(daemon: Arc<Daemon>, mut params: OpenParams) -> Result<Delivery> {
    let (id, profile) = (id_for(params.key.as_deref()), params.profile.take());
    if let Some(profile) = &profile {
        require_profile(&daemon, params.env.clone(), profile).await?;
    }
    fork_if_new(&daemon, params.fork_of.as_deref(), &id).await?;
    let fresh = Memory::new(params.cwd.clone());
    let change = |memory: &mut Memory| {
        memory.profile = profile.or(memory.profile.take());
        memory.ask(params.into_query())
    };
    daemon.conversations.advance(&id, Some(fresh), change).await
}

async fn fork_if_new(daemon: &Daemon, parent_key: Option<&str>, id: &str) -> Result<()> {
    let Some(parent) = parent_key else { return Ok(()) };
    match daemon.conversations.fork(&id_for(Some(parent)), id.to_owned()).await {
        // Without its parent it has had nothing.
        Err(Error { kind: ErrorKind::NotFound, .. }) => Ok(()),
        forked => forked,
    }
}

async fn touch(daemon: Arc<Daemon>, params: TouchParams) -> Result<Delivery> {
    let TouchParams { conversation, paths, mentions, profile } = params;
    if let Some(profile) = &profile {
        require_profile(&daemon, daemon.conversations.env(&conversation).await?, profile).await?;
    }
    let change = |memory: &mut Memory| {
        memory.profile = profile.or(memory.profile.take());
        memory.touch(&paths, &mentions)
    };
    daemon.conversations.advance(&conversation, None, change).await
}

async fn require_profile(daemon: &Arc<Daemon>, env: Env, id: &str) -> Result<()> {
    let params = (env, id.to_owned());
    run(daemon.clone(), SETTINGS.into(), params, |view, host, (env, id)| {
        profiles::require(view, host, &env, &id)
    })
    .await
}
