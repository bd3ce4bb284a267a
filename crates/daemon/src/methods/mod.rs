//! The method table: one module for each family of methods.

mod conversation;
mod doctor;
mod history;
mod hook;
mod instructions;
mod profile;
mod server;

use std::sync::Arc;

use instructd_proto::wire::{Error, Method, Result, decode};
use jsonrpsee::types::Params;
use jsonrpsee::{Methods, RpcModule};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::Daemon;
use crate::transport::{Exchange, error_object};

pub fn all(daemon: Arc<Daemon>) -> Methods {
    let mut table = Table(RpcModule::from_arc(daemon));
    instructions::register(&mut table);
    profile::register(&mut table);
    doctor::register(&mut table);
    conversation::register(&mut table);
    hook::register(&mut table);
    history::register(&mut table);
    server::register(&mut table);
    table.0.into()
}

struct Table(RpcModule<Daemon>);

impl Table {
    /// Adds a method with the params and the result that `M` declares.
    fn add<M: Method, F>(
        &mut self,
        handler: impl Fn(Arc<Daemon>, M::Params) -> F + Clone + Send + Sync + 'static,
    ) where
        F: Future<Output = Result<M::Result>> + Send,
    {
        self.add_raw::<M, _, _>(move |daemon, _, params| {
            let call = named(&params).map(|params| handler(daemon, params));
            async move { call?.await }
        });
    }

    /// Adds a method that reads its own params, or needs its connection.
    fn add_raw<M: Method, R, F>(
        &mut self,
        handler: impl Fn(Arc<Daemon>, Arc<Exchange>, Params<'static>) -> F + Clone + Send + Sync + 'static,
    ) where
        R: Serialize + Clone + 'static,
        F: Future<Output = Result<R>> + Send,
    {
        let added = self.0.register_async_method(M::NAME, move |params, daemon, mut extensions| {
            let call = handler(daemon, extensions.remove().expect("the transport adds it"), params);
            async move { call.await.map_err(|error| error_object(&error)) }
        });
        added.expect("each method is added once");
    }
}

/// Reads params by name. Leaving them out is the same as naming none.
fn named<T: DeserializeOwned>(params: &Params<'_>) -> Result<T> {
    let json = match params.as_str() {
        None | Some("[]") => "{}",
        Some(json) if json.starts_with('{') => json,
        Some(_) => return Err(Error::param("params", "they must be named, in an object")),
    };
    decode(&mut serde_json::Deserializer::from_str(json), None)
}
