//! Messages on standard input and output. The library's own transport ends at the first one that is bad.

use std::io::{self, BufRead, Read, Write};
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Sender, bounded};
use lsp_server::{Connection, Message};
use serde_json::Value;

use crate::decode::{Decoded, decode};

const LENGTH_HEADER: &str = "content-length:";

/// The thread ends once the connection is dropped, and all that was sent is written.
pub fn connect() -> (Connection, JoinHandle<io::Result<()>>) {
    let ((sender, outgoing), (incoming, receiver)) = (bounded::<Message>(0), bounded(0));
    thread::spawn(move || read(&incoming));
    let writer = thread::spawn(move || outgoing.iter().try_for_each(|it| it.write(&mut io::stdout().lock())));
    (Connection { sender, receiver }, writer)
}

fn read(incoming: &Sender<Message>) -> io::Result<()> {
    let mut input = io::stdin().lock();
    loop {
        let Decoded { message, refusal } = decode(&next_body(&mut input)?);
        refusal.as_ref().map(write).transpose()?;
        message.map(|it| incoming.send(it).map_err(io::Error::other)).transpose()?;
    }
}

/// A header that gives no length has an empty body. The end of the input is an error.
fn next_body(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let (mut length, mut has_begun) = (0, false);
    loop {
        let mut line = Vec::new();
        if input.read_until(b'\n', &mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let line = String::from_utf8_lossy(line.trim_ascii()).to_ascii_lowercase();
        if line.is_empty() && has_begun {
            let mut body = Vec::new();
            return input.take(length).read_to_end(&mut body).map(|_| body);
        }
        has_begun |= !line.is_empty();
        // After a wrong length, the rest of that body stands before the next header, on its line.
        if let Some((_, value)) = line.rsplit_once(LENGTH_HEADER) {
            length = value.trim().parse().unwrap_or(0);
        }
    }
}

/// The library has no response with a null id.
fn write(response: &Value) -> io::Result<()> {
    let (body, mut out) = (response.to_string(), io::stdout().lock());
    write!(out, "Content-Length: {}\r\n\r\n{body}", body.len())?;
    out.flush()
}
