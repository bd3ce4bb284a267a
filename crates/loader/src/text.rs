//! The ways in which agents turn bytes into text, and its lines.

use std::borrow::Cow;

use encoding_rs::UTF_8;
use instructd_proto::wire::{Note, NoteCode};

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
    by_mark(bytes).map(|text| unify_line_ends(&text))
}

/// UTF-8 with U+FFFD for all else, and a note if that garbles it. A byte-order mark stays.
pub fn lossy(bytes: &[u8]) -> (Cow<'_, str>, Option<Note>) {
    match strict(bytes) {
        Ok(text) => (text.into(), None),
        Err(cause) => {
            let note = Note::new(NoteCode::Garbled, format!("it reaches the model garbled, since {cause}"));
            (String::from_utf8_lossy(bytes), Some(note.line(cause.line)))
        }
    }
}

/// `text` without a byte-order mark at its start.
pub fn without_mark(text: &str) -> &str {
    text.strip_prefix('\u{feff}').unwrap_or(text)
}

/// `text` with LF for CRLF and for a lone CR.
pub fn unify_line_ends(text: &str) -> String {
    if text.contains('\r') { without_crlf(text).replace('\r', "\n") } else { text.to_owned() }
}

/// `text` with LF for CRLF.
pub fn without_crlf(text: &str) -> Cow<'_, str> {
    // Looking for one character is many times quicker.
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// `text` with one space for each run of spaces, line ends and other control characters.
pub fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// The length as JavaScript and LSP count it.
pub fn utf16_length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// As much of the start of `text` as fits into `length`, counted in that way.
pub fn utf16_start(text: &str, length: usize) -> &str {
    let mut used = 0;
    let end = text.find(|it: char| {
        used += it.len_utf16();
        used > length
    });
    &text[..end.unwrap_or(text.len())]
}

/// The line, from 1, that holds the byte at `offset`.
pub fn line_at(bytes: &[u8], offset: usize) -> usize {
    1 + bytes.iter().take(offset).filter(|byte| **byte == b'\n').count()
}

/// The line, from 1, on which `needle` first stands in `text`.
pub fn line_of(text: &str, needle: &str) -> Option<usize> {
    text.find(needle).map(|at| line_at(text.as_bytes(), at))
}

/// Answers `line_at` for many offsets of one text.
pub struct Lines {
    ends: Vec<usize>,
}

impl Lines {
    pub fn of(text: &str) -> Self {
        Self { ends: text.match_indices('\n').map(|(at, _)| at).collect() }
    }

    pub fn at(&self, offset: usize) -> usize {
        1 + self.ends.partition_point(|end| *end < offset)
    }
}
