//! A client for short-lived programs, which have no time to start a runtime.

use std::io::{self, BufRead, BufReader, Write};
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
        let (name, params) = (M::NAME, serde_json::to_string(params)?);
        let request = format!("{{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"{name}\",\"params\":{params}}}\n");
        // A daemon that refuses the connection says why before it closes it.
        let sent = self.stream.get_mut().write_all(request.as_bytes());
        let mut line = String::new();
        if self.stream.read_line(&mut line)? == 0 {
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
