//! The two framings: one JSON text a line, or `Content-Length` headers as in LSP.

use std::io;

use instructd_proto::wire::{Error, ErrorKind, Result, limits};
use tokio_util::bytes::{Buf, Bytes, BytesMut};
use tokio_util::codec::{AnyDelimiterCodec, AnyDelimiterCodecError, Decoder};

const HEADER_START: &[u8] = b"content-";
const HEADER_BYTES: usize = 4096;

/// Splits a connection's bytes into messages. A bad frame is an item, so the connection lives on.
#[derive(Default)]
pub struct Framing(State);

#[derive(Default)]
enum State {
    /// The first bytes have not come yet.
    #[default]
    Undecided,
    Lines(AnyDelimiterCodec),
    Header,
    Body(usize),
    /// Dropping the rest of a body that is too large.
    Skip(usize),
    /// Looking for the next header after a bad one.
    Lost,
}

impl Framing {
    /// What goes before and after a message of `length` bytes.
    pub fn envelope(&self, length: usize) -> (String, &'static str) {
        match self.0 {
            State::Undecided | State::Lines(_) => (String::new(), "\n"),
            _ => (format!("Content-Length: {length}\r\n\r\n"), ""),
        }
    }
}

impl Decoder for Framing {
    type Item = Result<Bytes>;
    type Error = io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        loop {
            self.0 = match &mut self.0 {
                State::Undecided => {
                    input.advance(input.len() - input.trim_ascii_start().len());
                    match starts_a_header(input) {
                        None => return Ok(None),
                        Some(true) => State::Header,
                        Some(false) => {
                            let newline = b"\n".to_vec();
                            State::Lines(AnyDelimiterCodec::new_with_max_length(
                                newline,
                                vec![],
                                limits::REQUEST_BYTES,
                            ))
                        }
                    }
                }
                State::Lines(lines) => match lines.decode(input) {
                    Ok(Some(line)) if line.trim_ascii().is_empty() => continue,
                    Ok(line) => return Ok(line.map(Ok)),
                    Err(AnyDelimiterCodecError::MaxChunkLengthExceeded) => return Ok(Some(Err(too_large()))),
                    Err(AnyDelimiterCodecError::Io(error)) => return Err(error),
                },
                State::Header => match header(input) {
                    Ok(None) => return Ok(None),
                    Ok(Some(length)) if length <= limits::REQUEST_BYTES => State::Body(length),
                    Ok(Some(length)) => {
                        self.0 = State::Skip(length);
                        return Ok(Some(Err(too_large())));
                    }
                    Err(error) => {
                        self.0 = State::Lost;
                        return Ok(Some(Err(error)));
                    }
                },
                State::Body(length) if input.len() < *length => return Ok(None),
                State::Body(length) => {
                    let body = input.split_to(*length).freeze();
                    self.0 = State::Header;
                    return Ok(Some(Ok(body)));
                }
                State::Skip(left) if input.len() < *left => {
                    *left -= input.len();
                    input.clear();
                    return Ok(None);
                }
                State::Skip(left) => {
                    input.advance(*left);
                    State::Header
                }
                State::Lost => {
                    let noise =
                        (0..input.len()).take_while(|at| starts_a_header(&input[*at..]) == Some(false));
                    input.advance(noise.count());
                    match starts_a_header(input) {
                        Some(true) => State::Header,
                        _ => return Ok(None),
                    }
                }
            };
        }
    }

    /// The last line needs no line end; the rest of a frame that was cut short is dropped.
    fn decode_eof(&mut self, input: &mut BytesMut) -> io::Result<Option<Self::Item>> {
        if matches!(self.0, State::Undecided | State::Lines(_))
            && input.last().is_some_and(|last| *last != b'\n')
        {
            input.extend_from_slice(b"\n");
        }
        self.decode(input)
    }
}

/// `None` while there are too few bytes to tell.
fn starts_a_header(bytes: &[u8]) -> Option<bool> {
    let shared = bytes.len().min(HEADER_START.len());
    let matches = bytes[..shared].eq_ignore_ascii_case(&HEADER_START[..shared]);
    (!matches || shared == HEADER_START.len()).then_some(matches)
}

/// Takes a whole header from `input`, and returns the length of its body.
fn header(input: &mut BytesMut) -> Result<Option<usize>> {
    input.advance(input.len() - input.trim_ascii_start().len());
    let mut fields = [httparse::EMPTY_HEADER; 16];
    let (used, length) = match httparse::parse_headers(&input[..input.len().min(HEADER_BYTES)], &mut fields) {
        Ok(httparse::Status::Partial) if input.len() < HEADER_BYTES => return Ok(None),
        Ok(httparse::Status::Complete((used, fields))) => {
            let field = fields.iter().find(|field| field.name.eq_ignore_ascii_case("content-length"));
            (used, field.and_then(|field| str::from_utf8(field.value).ok()?.parse::<usize>().ok()))
        }
        _ => (1, None),
    };
    input.advance(used);
    length
        .map(Some)
        .ok_or_else(|| Error::new(ErrorKind::ParseError, "a frame has no valid Content-Length header"))
}

fn too_large() -> Error {
    let message = format!("the request is larger than the limit of {} MiB", limits::REQUEST_BYTES >> 20);
    Error::new(ErrorKind::TooLarge, message)
}
