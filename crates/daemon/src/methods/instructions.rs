//! `resolve`, `render_prompt`, `subscribe` and `unsubscribe`.

use std::sync::Arc;

use instructd_proto::wire::instructions::{
    RenderParams, RenderPrompt, Resolve, ResolveParams, Resolved, Subscribe, SubscribeParams, SubscriptionId,
    Unsubscribe, UnsubscribeParams,
};
use instructd_proto::wire::{Error, ErrorKind, Result};
use jsonrpsee::types::Params;

use super::{Table, named};
use crate::Daemon;
use crate::cache::{Question, json};
use crate::transport::Exchange;

pub(super) fn register(table: &mut Table) {
    table.add_raw::<Resolve, _, _>(resolve);
    table.add_raw::<RenderPrompt, _, _>(render_prompt);
    table.add_raw::<Subscribe, _, _>(subscribe);
    table.add_raw::<Unsubscribe, _, _>(unsubscribe);
}

async fn resolve(daemon: Arc<Daemon>, exchange: Arc<Exchange>, params: Params<'static>) -> Result<()> {
    let mut params: ResolveParams = named(&params)?;
    let known = params.if_revision.take();
    let slot = daemon.cache.slot(Question::of(params.into_query()));
    let reply = daemon.cache.answer(&slot).await?;
    exchange.reply_with(match known {
        Some(revision) if revision == reply.revision => {
            json(&Resolved::Unchanged { revision, unchanged: true })
        }
        _ => reply.answer.clone(),
    });
    Ok(())
}

async fn render_prompt(daemon: Arc<Daemon>, exchange: Arc<Exchange>, params: Params<'static>) -> Result<()> {
    let (query, options) = named::<RenderParams>(&params)?.split();
    let slot = daemon.cache.slot(Question { prompt: Some(options), ..Question::of(query) });
    let rendered = daemon.cache.answer(&slot).await?.rendered.clone();
    exchange.reply_with(rendered.expect("the question has a prompt"));
    Ok(())
}

async fn subscribe(
    daemon: Arc<Daemon>,
    exchange: Arc<Exchange>,
    params: Params<'static>,
) -> Result<SubscriptionId> {
    let mut params: SubscribeParams = named(&params)?;
    let (prompt, has_skills) = (params.prompt.take(), params.skills == Some(true));
    let slot = daemon.cache.slot(Question { query: params.into_query(), prompt, has_skills });
    let present = match daemon.cache.answer(&slot).await {
        Ok(reply) => Some(reply),
        Err(error @ Error { kind: ErrorKind::InvalidParams | ErrorKind::Timeout, .. }) => return Err(error),
        // A broken template can be mended: its error is the first push.
        Err(_) => None,
    };
    exchange.subscribe(|| daemon.hub.subscribe(slot, present.as_deref()))
}

async fn unsubscribe(_: Arc<Daemon>, exchange: Arc<Exchange>, params: Params<'static>) -> Result<bool> {
    let id = match params.parse::<[SubscriptionId; 1]>() {
        Ok([id]) => id,
        Err(_) => named::<UnsubscribeParams>(&params)?.subscription,
    };
    Ok(exchange.unsubscribe(id))
}
