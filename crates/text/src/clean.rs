//! Makes a text fit to be passed on in pieces.
//!
//! Comments go, and so do the opening imports, whose files are passed on by themselves. Each link holds its
//! own target, since its definition may stand in another section, and its label may mean something else in
//! another file. Code or a tag that is left open is closed, so that it takes in nothing that comes after it.

use std::ops::Range;

use foldhash::HashSet;
use pulldown_cmark::{CodeBlockKind, Event, HeadingLevel, LinkType, Tag};

use crate::lead_in::points_ahead;
use crate::parser::{GITHUB, parser, spliced};
use crate::{links, unclosed};

pub type Edit = (Range<usize>, String);

/// `text` as it is passed on whole, with its imports.
pub fn self_contained(text: &str) -> String {
    spliced(text, &edits(text, false)).trim_end().to_owned()
}

/// In the order of the text.
pub fn edits(text: &str, drops_imports: bool) -> Vec<Edit> {
    let (mut edits, mut defined, mut depth, mut is_opening) =
        (Vec::new(), HashSet::default(), 0, drops_imports);
    let mut events = parser(text, GITHUB).into_offset_iter();
    while let Some((event, range)) = events.next() {
        let source = &text[range.clone()];
        is_opening &= depth > 0 || unclosed::opened_by(source).is_none();
        match &event {
            Event::Start(Tag::Heading { level, .. }) => is_opening &= *level == HeadingLevel::H1,
            Event::Start(Tag::Paragraph) if depth == 0 && is_boilerplate(source) => {
                edits.push(removal(text, range))
            }
            Event::Start(Tag::Paragraph) if depth == 0 && is_opening => edits.extend(imports(text, range)),
            Event::Start(Tag::HtmlBlock) if depth == 0 && source.starts_with("<!--") => {
                if !source.contains("-->") {
                    edits.push((range.end..range.end, "\n-->".into()));
                } else if is_all_comments(source) {
                    edits.push(removal(text, range));
                }
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if depth == 0 => {
                let (fence, code) = (fence_of(source), source.trim_end());
                let is_closed = code.rsplit_once('\n').is_some_and(|(_, last)| {
                    last.trim().starts_with(fence) && last.trim().len() == fence_of(last).len()
                });
                let end = range.start + code.len();
                edits.extend((!is_closed).then(|| (end..end, format!("\n{fence}"))));
            }
            Event::Start(
                Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
            ) => {
                let label = match link_type {
                    // A footnote of one word looks like a link's definition.
                    _ if id.starts_with('^') => None,
                    LinkType::Reference => source.rfind('[').map(|at| range.start + at..range.end),
                    LinkType::Collapsed if source.ends_with("[]") => Some(range.end - 2..range.end),
                    LinkType::Collapsed => Some(range.end..range.end + 2),
                    LinkType::Shortcut => Some(range.end..range.end),
                    _ => None,
                };
                if let Some((label, definition)) = label.zip(events.reference_definitions().get(id)) {
                    edits.push((label, links::inline(dest_url, title)));
                    let span = definition.span.clone();
                    edits.extend(defined.insert(span.start).then(|| removal(text, span)));
                }
            }
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    let closings = unclosed::tags(text).into_iter().rev().map(|(_, name)| format!("\n\n</{name}>"));
    edits.extend(closings.map(|tag| (text.len()..text.len(), tag)));
    edits.sort_by_key(|(range, _)| range.start);
    edits
}

/// The backticks or tildes with which `code` begins.
pub fn fence_of(code: &str) -> &str {
    let code = code.trim_start();
    let letter = if code.starts_with('~') { '~' } else { '`' };
    &code[..code.len() - code.trim_start_matches(letter).len()]
}

/// Takes out a block, and leaves one blank line between its neighbours.
fn removal(text: &str, block: Range<usize>) -> Edit {
    let above = &text[..block.start];
    let is_apart = above.is_empty() || above.ends_with("\n\n");
    let end = text.len() - text[block.end..].trim_start_matches('\n').len();
    (block.start..end, if is_apart { "" } else { "\n" }.into())
}

/// The sentence with which an agent begins each file that it generates.
fn is_boilerplate(paragraph: &str) -> bool {
    let sentence = Vec::from_iter(paragraph.split_whitespace()).join(" ");
    let rest = sentence
        .strip_prefix("This file provides guidance to ")
        .and_then(|it| it.split_once(" when working "));
    rest.is_some_and(|(reader, end)| {
        !reader.contains(". ") && ["with code in this repository.", "in this repository."].contains(&end)
    })
}

fn is_all_comments(html: &str) -> bool {
    let comments = html.trim_end().strip_suffix("-->");
    comments.is_some_and(|it| it.split("-->").all(|comment| comment.trim_start().starts_with("<!--")))
}

/// Takes out the lines of a paragraph that only import, unless the text speaks of them.
fn imports(text: &str, paragraph: Range<usize>) -> Vec<Edit> {
    let is_import = |word: &str| {
        let ending = word.rsplit_once('.').map_or("", |(_, ending)| ending);
        word.starts_with('@') && !ending.is_empty() && ending.bytes().all(|it| it.is_ascii_alphabetic())
    };
    if !text[paragraph.clone()].contains('@') || points_ahead(&text[..paragraph.start]) {
        return Vec::new();
    }
    let (mut edits, mut at, mut are_all) = (Vec::new(), paragraph.start, true);
    for line in text[paragraph.clone()].split_inclusive('\n') {
        let only_imports = line.contains('@') && line.replace("\\ ", "_").split_whitespace().all(is_import);
        if !only_imports && (points_ahead(line) || !line.trim_end().ends_with(['.', '!', '。'])) {
            return edits;
        }
        edits.extend(only_imports.then(|| (at..at + line.len(), String::new())));
        are_all &= only_imports;
        at += line.len();
    }
    if are_all { vec![removal(text, paragraph)] } else { edits }
}
