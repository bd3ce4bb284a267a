//! jsonrpsee's client over the socket, with typed calls and subscriptions.

use std::io;
use std::time::Duration;

use instructd_proto::wire::instructions::{Subscribe, SubscribeParams, Unsubscribe};
use instructd_proto::wire::{Answer, Method};
use jsonrpsee::async_client::ClientBuilder;
use jsonrpsee::core::client::{self as rpc, ClientT, ReceivedMessage, SubscriptionClientT};
use jsonrpsee::core::traits::ToRpcParams;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

use crate::{Endpoint, Error, Result};

/// The daemon has its own deadline for an answer; a first checkpoint may take long.
const CALL_TIME: Duration = Duration::from_secs(3600);

/// One connection. Calls may overlap.
pub struct Client(jsonrpsee::async_client::Client);

/// Dropping it unsubscribes.
pub struct Subscription(rpc::Subscription<Answer>);

impl Client {
    pub async fn connect(endpoint: &Endpoint) -> Result<Self> {
        let endpoint = endpoint.clone();
        let stream =
            tokio::task::spawn_blocking(move || endpoint.open()).await.map_err(io::Error::other)??;
        stream.set_nonblocking(true)?;
        let (reader, writer) = UnixStream::from_std(stream)?.into_split();
        let builder = ClientBuilder::new().request_timeout(CALL_TIME);
        Ok(Self(builder.build_with_tokio(Sender(writer), Receiver(BufReader::new(reader).lines()))))
    }

    pub async fn call<M: Method>(&self, params: M::Params) -> Result<M::Result> {
        Ok(self.0.request(M::NAME, Named(params)).await?)
    }

    pub async fn subscribe_to(&self, params: SubscribeParams) -> Result<Subscription> {
        Ok(Subscription(self.0.subscribe(Subscribe::NAME, Named(params), Unsubscribe::NAME).await?))
    }

    pub fn is_connected(&self) -> bool {
        self.0.is_connected()
    }
}

impl Subscription {
    /// The present answer, then each different one. `None` once the connection or its `Client` is gone.
    pub async fn next(&mut self) -> Option<Result<Answer>> {
        Some(self.0.next().await?.map_err(Error::from))
    }
}

impl From<rpc::Error> for Error {
    fn from(error: rpc::Error) -> Self {
        match error {
            rpc::Error::Call(error) => error.into(),
            rpc::Error::ParseError(error) => error.into(),
            other => io::Error::other(other).into(),
        }
    }
}

struct Named<P>(P);

impl<P: Serialize> ToRpcParams for Named<P> {
    fn to_rpc_params(self) -> serde_json::Result<Option<Box<RawValue>>> {
        to_raw_value(&self.0).map(Some)
    }
}

struct Sender(OwnedWriteHalf);

impl rpc::TransportSenderT for Sender {
    type Error = io::Error;

    async fn send(&mut self, message: String) -> io::Result<()> {
        self.0.write_all((message + "\n").as_bytes()).await
    }
}

struct Receiver(Lines<BufReader<OwnedReadHalf>>);

impl rpc::TransportReceiverT for Receiver {
    type Error = io::Error;

    async fn receive(&mut self) -> io::Result<ReceivedMessage> {
        self.0
            .next_line()
            .await?
            .map(ReceivedMessage::Text)
            .ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }
}
