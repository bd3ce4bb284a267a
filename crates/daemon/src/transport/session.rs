//! What a connection remembers between calls: its subscriptions, and the offer that it has not confirmed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use futures_util::stream::{self, AbortHandle, BoxStream};
use instructd_proto::wire::instructions::{CHANGED, SubscriptionId};
use instructd_proto::wire::{Error, ErrorKind, Result, limits};

use crate::cache::Json;
use crate::delivery::OpenOffer;
use crate::watch::Subscriber;

/// The `changed` notifications of one subscription.
pub type Pushes = BoxStream<'static, String>;

#[derive(Default)]
pub struct Session {
    last_id: SubscriptionId,
    subscriptions: HashMap<SubscriptionId, AbortHandle>,
    offer: Option<OpenOffer>,
}

/// One message on its way through a connection.
pub struct Exchange {
    session: Arc<Mutex<Session>>,
    /// Held back until the reply is out, so that an id comes before its first push.
    opened: Mutex<Vec<Pushes>>,
    /// The result of the call that is running, if that is JSON already.
    ready: Mutex<Option<Json>>,
}

impl Exchange {
    pub(super) fn new(session: Arc<Mutex<Session>>) -> Self {
        Self { session, opened: Mutex::default(), ready: Mutex::default() }
    }

    pub fn subscribe(&self, join: impl FnOnce() -> Result<Subscriber>) -> Result<SubscriptionId> {
        let mut session = self.session.lock().unwrap();
        if session.subscriptions.len() >= limits::CONNECTION_SUBSCRIPTIONS {
            let limit = limits::CONNECTION_SUBSCRIPTIONS;
            return Err(Error::new(
                ErrorKind::Limit,
                format!("this connection has its limit of {limit} subscriptions"),
            ));
        }
        let subscriber = join()?;
        session.last_id += 1;
        let id = session.last_id;
        let replies = stream::unfold(subscriber, |mut it| async { Some((it.next().await?, it)) });
        let head =
            format!(r#"{{"jsonrpc":"2.0","method":"{CHANGED}","params":{{"subscription":{id},"result":"#);
        let (pushes, handle) =
            stream::abortable(replies.map(move |reply| [&head, &*reply.answer, "}}"].concat()));
        session.subscriptions.insert(id, handle);
        self.opened.lock().unwrap().push(pushes.boxed());
        Ok(id)
    }

    /// Whether this connection had such a subscription.
    pub fn unsubscribe(&self, id: SubscriptionId) -> bool {
        self.session.lock().unwrap().subscriptions.remove(&id).inspect(|handle| handle.abort()).is_some()
    }

    /// Holds `offer` until the connection ends or this is called again, and returns the one before.
    pub fn hold_offer(&self, offer: Option<OpenOffer>) -> Option<OpenOffer> {
        std::mem::replace(&mut self.session.lock().unwrap().offer, offer)
    }

    /// Sends `json` as the call's result. Through jsonrpsee it would be copied and parsed once more.
    pub fn reply_with(&self, json: Json) {
        *self.ready.lock().unwrap() = Some(json);
    }

    pub(super) fn take_ready(&self) -> Option<Json> {
        self.ready.lock().unwrap().take()
    }

    pub(super) fn take_opened(&self) -> Vec<Pushes> {
        std::mem::take(&mut self.opened.lock().unwrap())
    }
}
