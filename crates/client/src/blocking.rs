//! A client for short-lived programs, which have no time to start a runtime.

use std::io::{self, BufRead, BufReader, Write};
use std::marker::PhantomData;
use std::os::unix::net::UnixStream;

use instructd_proto::Method;
use jsonrpsee::types::ErrorObjectOwned;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Endpoint, Result};

/// Makes one call at a time. It cannot subscribe.
pub struct BlockingClient {
    stream: BufReader<UnixStream>,
}

/// A call that the daemon has been sent.
pub struct Pending<M> {
    client: BlockingClient,
    method: PhantomData<M>,
}

impl<M: Method> Pending<M> {
    pub fn wait(mut self) -> Result<M::Result> {
        self.client.receive::<M>(Ok(()))
    }
}

/// A socket reports its timeout as "Resource temporarily unavailable".
fn name_timeout(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::WouldBlock => io::Error::new(io::ErrorKind::TimedOut, "it did not answer in time"),
        _ => error,
    }
}

#[derive(Deserialize)]
struct Response<'a> {
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<ErrorObjectOwned>,
}

impl BlockingClient {
    pub fn connect(endpoint: &Endpoint) -> Result<Self> {
        let stream = endpoint.open()?;
        stream.set_read_timeout(endpoint.patience)?;
        stream.set_write_timeout(endpoint.patience)?;
        Ok(Self { stream: BufReader::new(stream) })
    }

    pub fn call<M: Method>(&mut self, params: &M::Params) -> Result<M::Result> {
        let sent = self.send::<M>(params)?;
        self.receive::<M>(sent)
    }

    /// Sends a call, and does not wait for its result. The daemon carries it out even if nobody ever does.
    pub fn begin<M: Method>(mut self, params: &M::Params) -> Result<Pending<M>> {
        match self.send::<M>(params)? {
            Ok(()) => Ok(Pending { client: self, method: PhantomData }),
            unsent => self.receive::<M>(unsent).and(Err(io::Error::from(io::ErrorKind::BrokenPipe).into())),
        }
    }

    /// The inner error is the socket's. A daemon that refuses the connection says why before it closes it.
    fn send<M: Method>(&mut self, params: &M::Params) -> Result<io::Result<()>> {
        let (name, params) = (M::NAME, serde_json::to_string(params)?);
        let request = format!("{{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"{name}\",\"params\":{params}}}\n");
        Ok(self.stream.get_mut().write_all(request.as_bytes()))
    }

    fn receive<M: Method>(&mut self, sent: io::Result<()>) -> Result<M::Result> {
        let mut line = String::new();
        if self.stream.read_line(&mut line).map_err(name_timeout)? == 0 {
            sent?;
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        match serde_json::from_str(&line)? {
            Response { error: Some(error), .. } => Err(error.into()),
            Response { result, .. } => Ok(serde_json::from_str(result.map_or("null", RawValue::get))?),
        }
    }

    /// Waits until the daemon ends the connection, as it does after `server.shutdown`.
    pub fn wait_for_close(mut self) {
        let _ = io::copy(&mut self.stream, &mut io::sink());
    }
}
