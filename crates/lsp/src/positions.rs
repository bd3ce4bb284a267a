//! From bytes of a text to the editor's positions, and back.

use std::ops::Range as Span;

use instructd_loader::text::without_mark;
use instructd_proto::wire::doctor;
use lsp_types::{Position, Range};

/// What a column counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16,
}

pub struct Positions<'t> {
    text: &'t str,
    encoding: Encoding,
    line_starts: Vec<usize>,
}

impl Encoding {
    fn width(self, c: char) -> usize {
        if self == Self::Utf8 { c.len_utf8() } else { c.len_utf16() }
    }
}

impl<'t> Positions<'t> {
    pub fn of(text: &'t str, encoding: Encoding) -> Self {
        let ends = text.match_indices(['\n', '\r']).filter(|(at, _)| !text[*at..].starts_with("\r\n"));
        Self { text, encoding, line_starts: [0].into_iter().chain(ends.map(|(at, _)| at + 1)).collect() }
    }

    /// As in LSP, a column past the end of its line means that end.
    pub fn offset(&self, position: Position) -> usize {
        let Some(&start) = self.line_starts.get(position.line as usize) else { return self.text.len() };
        let mut column = 0;
        let found = self.text[start..].find(|c| {
            column += self.encoding.width(c);
            column > position.character as usize || c == '\n' || c == '\r'
        });
        found.map_or(self.text.len(), |at| start + at)
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|start| *start <= offset) - 1;
        let column: usize =
            self.text[self.line_starts[line]..offset].chars().map(|c| self.encoding.width(c)).sum();
        Position { line: line as u32, character: column as u32 }
    }

    pub fn range(&self, span: Span<usize>) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    pub fn first_line(&self) -> Range {
        self.range(0..self.offset(Position { line: 0, character: u32::MAX }))
    }

    /// The doctor counts in UTF-16, from after a byte-order mark.
    pub fn of_doctor(&self, range: doctor::Range) -> Range {
        let body = Positions::of(without_mark(self.text), Encoding::Utf16);
        let Range { start, end } = as_given(range);
        let [start, end] = [start, end].map(|it| body.offset(it) + self.text.len() - body.text.len());
        self.range(start..end)
    }
}

pub fn as_given(range: doctor::Range) -> Range {
    let position = |it: doctor::Position| Position { line: it.line as u32, character: it.character as u32 };
    Range { start: position(range.start), end: position(range.end) }
}
