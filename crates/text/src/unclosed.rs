//! What a text opens and never closes takes in whatever is put after it.

use pulldown_cmark::{Event, Tag};

use crate::elements;
use crate::parser::{GITHUB, parsed_part, parser};

/// These have no closing tag, or only lay out a page.
const HARMLESS: [&str; 10] = ["br", "center", "div", "hr", "img", "input", "link", "meta", "p", "source"];

/// The offset of the code, the comment or the tag in which a text would stand that is put after `text`.
pub fn first(text: &str) -> Option<usize> {
    let probe = format!("{text}\n\n#");
    let blocks = parser(&probe, GITHUB)
        .into_offset_iter()
        .filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock)));
    let endless = blocks.map(|(_, range)| range).find(|range| range.end == probe.len());
    endless.map(|range| range.start).into_iter().chain(tags(text).first().map(|(at, _)| *at)).min()
}

/// Each tag that opens a block and is never closed, with its offset.
pub(crate) fn tags(text: &str) -> Vec<(usize, &str)> {
    let (mut open, mut depth) = (Vec::new(), 0);
    if !text.starts_with('<') && !text.contains("\n<") || parsed_part(text).len() < text.len() {
        return open;
    }
    let closed: foldhash::HashMap<String, usize> = text
        .match_indices("</")
        .map(|(at, _)| (elements::name(&text[at + 1..]).to_lowercase(), at))
        .collect();
    for (event, range) in parser(text, GITHUB).into_offset_iter() {
        // A tag with `_` in its name is no HTML, and opens a paragraph.
        if depth == 0 && matches!(event, Event::Start(Tag::HtmlBlock | Tag::Paragraph)) {
            let is_open = |name: &&str| closed.get(&name.to_lowercase()).is_none_or(|at| *at < range.start);
            open.extend(opened_by(&text[range.clone()]).filter(is_open).map(|name| (range.start, name)));
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    open
}

/// The name of the tag with which `block` begins. `<your name>` and `<https://a.b>` are none.
pub(crate) fn opened_by(block: &str) -> Option<&str> {
    let (tag, _) = Some(block.trim_start()).filter(|it| it.starts_with('<'))?.split_once('>')?;
    let name = elements::name(tag);
    let rest = &tag[1 + name.len()..];
    let is_a_tag = rest.is_empty() || rest.starts_with(' ') && rest.contains('=') && !rest.ends_with('/');
    (is_a_tag && name.starts_with(char::is_alphabetic) && !HARMLESS.contains(&name)).then_some(name)
}
