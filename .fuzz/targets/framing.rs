//! The same bytes give the same frames in any chunking, and a framed message comes back whole.
#![no_main]

#[path = "../../crates/daemon/src/transport/framing.rs"]
mod framing;

use framing::Framing;
use instructd_proto::Result;
use tokio_util::bytes::{Bytes, BytesMut};
use tokio_util::codec::Decoder;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (whole, framing) = frames([input]);
    for size in [1, 2, 7, 64] {
        assert_eq!(frames(input.chunks(size)).0, whole, "in chunks of {size}");
    }

    let has_headers = !framing.envelope(0).0.is_empty();
    let messages: Vec<Result<Bytes>> = whole.into_iter().filter(Result::is_ok).collect();
    let mut replies = Vec::new();
    for message in messages.iter().flatten() {
        let (before, after) = framing.envelope(message.len());
        replies.extend([before.as_bytes(), message, after.as_bytes()].concat());
    }
    assert_eq!(frames([&replies[..]]).0, messages, "with headers: {has_headers}");
});

fn frames<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> (Vec<Result<Bytes>>, Framing) {
    let (mut framing, mut buffer, mut frames) = (Framing::default(), BytesMut::new(), Vec::new());
    for chunk in chunks {
        buffer.extend_from_slice(chunk);
        frames.extend(std::iter::from_fn(|| framing.decode(&mut buffer).unwrap()));
    }
    frames.extend(std::iter::from_fn(|| framing.decode_eof(&mut buffer).unwrap()));
    (frames, framing)
}
