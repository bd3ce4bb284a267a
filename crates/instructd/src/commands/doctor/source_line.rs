//! The line of a file that a finding points to, made safe to print.

use std::ops::Range;
use std::path::{Path, PathBuf};

use instructd_loader::{hidden, text};
use instructd_proto::wire::doctor::Finding;
use instructd_vfs::View;
use line_index::{LineIndex, WideEncoding, WideLineCol};

use crate::terminal::Plain;

pub struct SourceLine {
    /// From 1.
    pub number: usize,
    pub text: String,
    /// The bytes of `text` that the finding is about.
    pub span: Range<usize>,
}

/// Keeps the last file, since the findings in one file follow each other.
pub struct SourceLines<'a> {
    root: &'a Path,
    last: Option<(PathBuf, Vec<String>)>,
}

impl<'a> SourceLines<'a> {
    pub fn within(root: &'a Path) -> Self {
        Self { root, last: None }
    }

    pub fn of(&mut self, finding: &Finding) -> Option<SourceLine> {
        let (range, view) = (finding.range?, View::default());
        let real = view.real_path(&finding.path).filter(|real| real.starts_with(self.root))?;
        // Settings that are not committed may hold a key, and this output ends up in logs.
        if finding.only_here && real.extension().is_none_or(|ending| ending != "md" && ending != "mdc") {
            return None;
        }
        if self.last.as_ref().is_none_or(|(known, _)| *known != real) {
            let bytes = view.read(&real).ok()?.bytes;
            let text = text::by_mark(&bytes).ok()?;
            self.last =
                Some((real, text.lines().flat_map(|line| line.split('\r')).map(String::from).collect()));
        }
        let line = self.last.as_ref()?.1.get(range.start.line).filter(|line| !line.trim().is_empty())?;
        let (start, end) = match range.end.line == range.start.line {
            true => (offset(line, range.start.character), offset(line, range.end.character)),
            false => (offset(line, range.start.character), line.trim_end().len()),
        };
        let end = end.max(start);
        let [before, marked, after] = [0..start, start..end, end..line.len()].map(|part| visible(line, part));
        let span = before.len()..before.len() + marked.len();
        Some(SourceLine { number: range.start.line + 1, text: before + &marked + &after, span })
    }
}

/// The byte at which this many UTF-16 code units of `line` end.
fn offset(line: &str, units: usize) -> usize {
    let place = LineIndex::new(line).to_utf8(WideEncoding::Utf16, WideLineCol { line: 0, col: units as u32 });
    place.map_or(line.len(), |it| line.floor_char_boundary(it.col as usize))
}

/// That part of `line`, with its hidden and its control characters spelled out.
fn visible(line: &str, part: Range<usize>) -> String {
    let (mut shown, mut from) = (String::new(), part.start);
    for (at, c) in hidden::in_line(line).filter(|(at, _)| part.contains(at)) {
        shown += &format!("{}{}", &line[from..at], c.escape_unicode());
        from = at + c.len_utf8();
    }
    Plain::lines(shown + &line[from..part.end]).to_string()
}
