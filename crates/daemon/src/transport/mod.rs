//! JSON-RPC on one connection. jsonrpsee's own server speaks only HTTP and WebSocket.

mod framing;
mod message;
mod session;

use std::io::{self, Write};
use std::sync::Arc;

use futures_util::stream::SelectAll;
use futures_util::{FutureExt, StreamExt};
use instructd_proto::wire::{Error, Result, limits};
use jsonrpsee::Methods;
use tokio::io::AsyncWriteExt;
use tokio::net::UnixStream;
use tokio::task::JoinSet;
use tokio_util::bytes::{Buf, Bytes, BytesMut};
use tokio_util::codec::FramedRead;
use tokio_util::sync::CancellationToken;

pub use framing::Framing;
pub(crate) use message::error_object;
pub(crate) use session::Exchange;
use session::Pushes;

/// Most requests are short, and idle connections should stay small.
const READ_BUFFER: usize = 1024;

/// Serves a connection until its client has no more to say, or the daemon stops.
///
/// While a write waits for a client that does not read, nothing else of that connection moves:
/// no request is taken and no push is made. So it costs one message, and then gets the latest.
pub(crate) async fn serve(
    stream: UnixStream,
    methods: Methods,
    shutdown: CancellationToken,
) -> io::Result<()> {
    let mut frames = FramedRead::with_capacity(stream, Framing::default(), READ_BUFFER);
    let session = Arc::default();
    let mut running = JoinSet::new();
    let mut pushes: SelectAll<Pushes> = SelectAll::new();
    let mut stopping = std::pin::pin!(shutdown.cancelled());
    let mut listening = true;
    while listening || !running.is_empty() {
        let (text, opened) = tokio::select! {
            frame = frames.next(), if listening && running.len() < limits::REQUESTS_IN_FLIGHT => {
                let Some(frame) = frame.transpose()? else {
                    listening = false;
                    continue;
                };
                shrink(frames.read_buffer_mut(), &frame);
                let mut work = Box::pin(handle(methods.clone(), Exchange::new(Arc::clone(&session)), frame));
                // A warm answer is ready at once. Any other gets a task, so that it cannot hold a
                // lock while this loop waits to write.
                let Some(done) = work.as_mut().now_or_never() else {
                    running.spawn(work);
                    continue;
                };
                done
            }
            Some(done) = running.join_next() => done.map_err(io::Error::other)?,
            Some(push) = pushes.next() => (Some(push), Vec::new()),
            () = &mut stopping, if listening => {
                listening = false;
                continue;
            }
        };
        if let Some(text) = text {
            let (before, after) = frames.decoder().envelope(text.len());
            let mut bytes = Buf::chain(before.as_bytes(), text.as_bytes()).chain(after.as_bytes());
            frames.get_mut().write_all_buf(&mut bytes).await?;
        }
        pushes.extend(opened);
        tokio::task::consume_budget().await;
    }
    Ok(())
}

async fn handle(methods: Methods, exchange: Exchange, frame: Result<Bytes>) -> (Option<String>, Vec<Pushes>) {
    let exchange = Arc::new(exchange);
    let reply = match frame {
        Ok(bytes) => message::reply(&methods, &exchange, &bytes).await,
        Err(error) => Some(message::error_reply(None, &error)),
    };
    (reply, exchange.take_opened())
}

/// Gives back the room that one large request took.
fn shrink(buffer: &mut BytesMut, frame: &Result<Bytes>) {
    if buffer.is_empty() && !frame.as_ref().is_ok_and(|bytes| bytes.len() < 64 * READ_BUFFER) {
        *buffer = BytesMut::with_capacity(READ_BUFFER);
    }
}

/// Tells a client why it is not served, without waiting for it.
pub(crate) fn refuse(stream: UnixStream, error: Error) {
    if let Ok(mut stream) = stream.into_std() {
        let _ = stream.write_all((message::error_reply(None, &error) + "\n").as_bytes());
    }
}
