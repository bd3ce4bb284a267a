//! The code that hides an import from Qwen Code.

use std::ops::Range;

use instructd_loader::text;
use instructd_text::parser::parser;
use pulldown_cmark::{Event, Options, Tag};

/// Code spans and blocks, as the agent finds them in the tree of its Markdown parser. It enters no list,
/// no table, and no block whose lines a quote has changed. It counts CRLF as one character, and so do we.
pub fn spans(text: &str) -> Vec<Range<usize>> {
    let text = text::without_crlf(text);
    let (mut spans, mut passed, mut quote_end) = (Vec::new(), 0, 0);
    for (event, range) in parser(&text, Options::ENABLE_TABLES).into_offset_iter() {
        match event {
            _ if range.start < passed => {}
            Event::Start(Tag::List(_) | Tag::Table(_)) => passed = range.end,
            Event::Start(Tag::BlockQuote(_)) => quote_end = quote_end.max(range.end),
            Event::Start(_) if range.start < quote_end && text[range.clone()].contains("\n>") => {
                passed = quote_end;
            }
            Event::Code(_) | Event::Start(Tag::CodeBlock(_)) => spans.push(range),
            _ => {}
        }
    }
    spans
}
