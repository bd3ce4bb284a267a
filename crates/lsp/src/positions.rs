//! From bytes of a text to the editor's positions, and back.

use std::ops::Range as Span;

use instructd_loader::text::without_mark;
use instructd_proto::wire::doctor;
use line_index::WideEncoding::Utf16;
use line_index::{LineIndex, TextSize, WideLineCol};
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
    index: LineIndex,
}

impl<'t> Positions<'t> {
    pub fn of(text: &'t str, encoding: Encoding) -> Self {
        // In LSP a lone CR ends a line too. Each byte keeps its offset.
        Self { text, encoding, index: LineIndex::new(&text.replace("\r\n", " \n").replace('\r', "\n")) }
    }

    /// As in LSP, a column past the end of its line means that end.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let Some(span) = self.index.line(line) else { return self.text.len() };
        let bytes = match self.encoding {
            Encoding::Utf8 => Some(character),
            Encoding::Utf16 => {
                self.index.to_utf8(Utf16, WideLineCol { line, col: character }).map(|it| it.col)
            }
        };
        let text = self.text[span].trim_end_matches(['\n', '\r']);
        usize::from(span.start()) + bytes.map_or(text.len(), |it| text.floor_char_boundary(it as usize))
    }

    pub fn position(&self, offset: usize) -> Position {
        let place = self.index.line_col(TextSize::new(offset as u32));
        let wide = self.index.to_wide(Utf16, place).filter(|_| self.encoding == Encoding::Utf16);
        Position { line: place.line, character: wide.map_or(place.col, |it| it.col) }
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
