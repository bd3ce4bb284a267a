//! The hash in a mark of version 1, by which such output is still known to be unedited.

use instructd_text::is_formatted;
use instructd_text::parser::parser;
use pulldown_cmark::{CodeBlockKind, Event, Options, Tag, TagEnd};
use xxhash_rust::xxh3::Xxh3;

use crate::syntax::frontmatter;

/// A formatter adds, drops or swaps these in the code of a language that it knows, and in frontmatter.
const LAYOUT_IN_CODE: &str = ";,'\"()\\|";

/// Eight hexadecimal digits for a Markdown text.
pub fn fingerprint(text: &str) -> String {
    let (document, mut hasher) = (frontmatter::split(text), Xxh3::new());
    add(&mut hasher, document.head.unwrap_or_default(), "'\"\\");
    let mut layout = "";
    for event in parser(document.body, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS) {
        match &event {
            Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) => {
                add(&mut hasher, words, layout);
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                add(&mut hasher, dest_url, "");
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) if is_formatted(language) => {
                layout = LAYOUT_IN_CODE;
            }
            Event::End(TagEnd::CodeBlock) => layout = "",
            Event::Start(Tag::Heading { level, .. }) => hasher.update(&[0, *level as u8]),
            Event::Start(Tag::Item) => hasher.update(b"\0-"),
            Event::Start(Tag::Strong) => hasher.update(b"\0*"),
            Event::TaskListMarker(is_done) => hasher.update(&[0, b'[', u8::from(*is_done)]),
            _ => {}
        }
    }
    digits(&hasher)
}

/// Eight more digits for what [`fingerprint`] overlooks in code: where words part, and which lines are indented
/// further than the one above. `None` if all of the text's code is of a kind that a formatter may respace.
pub fn fingerprint_of_spacing(text: &str) -> Option<String> {
    let (mut code, mut is_in_code) = (String::new(), false);
    for event in parser(text, Options::ENABLE_TABLES) {
        match event {
            Event::Code(words) => code.extend([words.trim(), "\n"]),
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) => {
                is_in_code = !is_formatted(&language)
            }
            Event::Text(words) if is_in_code => code += &words,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            _ => {}
        }
    }
    let (mut hasher, mut above) = (Xxh3::new(), 0);
    for line in code.lines().filter(|line| !line.trim().is_empty()) {
        let indent = line.len() - line.trim_start().len();
        hasher.update(&[0, indent.cmp(&above) as u8]);
        line.split_whitespace().for_each(|word| hasher.update(&word.len().to_le_bytes()[..2]));
        above = indent;
    }
    (!code.trim().is_empty()).then(|| digits(&hasher))
}

fn add(hasher: &mut Xxh3, words: &str, layout: &str) {
    let pieces = words.split(|c: char| c.is_whitespace() || layout.contains(c));
    pieces.for_each(|piece| hasher.update(piece.as_bytes()));
}

fn digits(hasher: &Xxh3) -> String {
    format!("{:08x}", hasher.digest() >> 32)
}
