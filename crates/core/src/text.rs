//! The ways in which agents turn bytes into text.

use std::borrow::Cow;

use encoding_rs::UTF_8;
use instructd_proto::{Note, NoteCode};

#[derive(Debug, thiserror::Error)]
#[error("it is not valid {encoding}{}: save it as UTF-8", .line.map(|line| format!(" at line {line}")).unwrap_or_default())]
pub struct Undecodable {
    encoding: &'static str,
    pub line: Option<usize>,
}

/// UTF-8 or nothing. A byte-order mark stays.
pub fn strict(bytes: &[u8]) -> Result<&str, Undecodable> {
    let undecodable = |at: usize| Undecodable { encoding: "UTF-8", line: Some(line_at(bytes, at)) };
    str::from_utf8(bytes).map_err(|error| undecodable(error.valid_up_to()))
}

/// UTF-8, or what a byte-order mark says. The mark goes.
pub fn by_mark(bytes: &[u8]) -> Result<Cow<'_, str>, Undecodable> {
    match UTF_8.decode(bytes) {
        (text, _, false) => Ok(text),
        (text, encoding, true) => {
            let line = text.find('\u{fffd}').map(|at| line_at(text.as_bytes(), at));
            Err(Undecodable { encoding: encoding.name(), line })
        }
    }
}

/// As `by_mark`, with LF for every kind of line end.
pub fn with_line_feeds(bytes: &[u8]) -> Result<String, Undecodable> {
    by_mark(bytes).map(|text| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// UTF-8 with U+FFFD for all else, and a note if that garbles it. A byte-order mark stays.
pub fn lossy(bytes: &[u8]) -> (Cow<'_, str>, Option<Note>) {
    let note = strict(bytes).err().map(|cause| {
        Note::new(NoteCode::Garbled, format!("it reaches the model garbled, since {cause}")).line(cause.line)
    });
    (String::from_utf8_lossy(bytes), note)
}

/// The line, from 1, that holds the byte at `offset`.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|byte| **byte == b'\n').count()
}
