//! `conversation.*`.

use std::sync::Arc;

use instructd_proto::Result;
use instructd_proto::conversation::{
    Close, Compact, Delivery, Fork, Forked, Move, Open, OpenParams, Touch, TouchParams,
};

use super::Table;
use crate::Daemon;
use crate::conversation::{Memory, id_for};

pub(super) fn register(table: &mut Table) {
    table.add::<Open, _>(open);
    table.add::<Touch, _>(touch);
    table.add::<Fork, _>(|daemon, params| async move {
        Ok(Forked {
            conversation: daemon.conversations.fork(&params.conversation, params.key.as_deref()).await?,
        })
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
    let fresh = Memory::new(params.cwd.clone());
    let change = |memory: &mut Memory| {
        memory.profile = profile.or(memory.profile.take());
        memory.ask(params.into_query())
    };
    daemon.conversations.advance(&id, Some(fresh), change).await
}

async fn touch(daemon: Arc<Daemon>, params: TouchParams) -> Result<Delivery> {
    let TouchParams { conversation, paths, mentions, profile } = params;
    let change = |memory: &mut Memory| {
        memory.profile = profile.or(memory.profile.take());
        memory.touch(&paths, &mentions)
    };
    daemon.conversations.advance(&conversation, None, change).await
}
