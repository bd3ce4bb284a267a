//! The one way to the Markdown parser, which takes about 64 bytes of memory for each mark and line.

use std::ops::Range;

use instructd_proto::limits::MARKDOWN_MARKS;
use pulldown_cmark::{Event, Options, Parser};

/// What GitHub adds to CommonMark, as far as it changes what a text says.
pub const GITHUB: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

/// The start of `text` that is parsed. This is all of it, unless it passes the limit.
pub fn parsed_part(text: &str) -> &str {
    if text.len() <= MARKDOWN_MARKS {
        return text;
    }
    let mut marks = text.bytes().enumerate().filter(|(_, byte)| b"\n\r[]*_~`<>&\\|!-+#".contains(byte));
    marks.nth(MARKDOWN_MARKS).map_or(text, |(at, _)| &text[..at])
}

pub fn parser(text: &str, options: Options) -> Parser<'_> {
    Parser::new_ext(parsed_part(text), options)
}

/// The events of `text` as CommonMark, each with its bytes.
pub fn events(text: &str) -> impl Iterator<Item = (Event<'_>, Range<usize>)> {
    parser(text, Options::empty()).into_offset_iter()
}

/// `text` with each range replaced. The edits are in order, and one that overlaps an earlier one is passed over.
pub fn spliced(text: &str, edits: &[(Range<usize>, String)]) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (range, new) in edits {
        if range.start >= done {
            result.extend([&text[done..range.start], new]);
            done = range.end;
        }
    }
    result + &text[done..]
}
