//! A file on its way to becoming a source.

use instructd_loader::syntax::frontmatter::{self, Document};
use instructd_loader::text;
use instructd_proto::wire::{Note, NoteCode, Source};
use instructd_vfs::File;

pub struct Page {
    pub file: File,
    pub source: Source,
    /// What the model is to get, with LF for each line end.
    pub text: String,
    /// How many lines of the file stand above `text`.
    pub lines_above: usize,
}

impl Page {
    pub(super) fn new(file: File, source: Source, text: String) -> Self {
        Self { file, source, text, lines_above: 0 }
    }

    pub fn document(&self) -> Document<'_> {
        frontmatter::split(&self.text)
    }

    pub(super) fn without_frontmatter(self) -> Self {
        let Document { body, lines_before_body, .. } = self.document();
        Self { text: body.to_owned(), lines_above: lines_before_body, ..self }
    }

    /// Keeps what `agent` does of a text that is longer than `limit` bytes.
    pub fn cut(&mut self, agent: &str, limit: usize) {
        // The agent counts each line end as it is saved.
        let extra = usize::from(self.file.bytes.windows(2).any(|pair| pair == b"\r\n"));
        let mut size = 0;
        let passes = |(_, letter): &(usize, char)| {
            size += letter.len_utf8() + if *letter == '\n' { extra } else { 0 };
            size > limit
        };
        let Some((end, _)) = self.text.trim_end().char_indices().find(passes) else { return };
        self.source.cut_bytes = self.text.len() - end;
        let has_imports = !self.source.imports.is_empty();
        let counted = if has_imports { ", with its imports," } else { "" };
        let message = format!(
            "its last {} bytes are lost: {agent} cuts it{counted} at {limit} bytes",
            self.source.cut_bytes
        );
        let line = (!has_imports).then(|| self.lines_above + text::line_at(self.text.as_bytes(), end));
        self.source.notes.push(Note::new(NoteCode::Cut, message).line(line));
        self.text.truncate(end);
    }

    pub fn into_source(self) -> Source {
        self.source.text(self.text.trim())
    }
}
