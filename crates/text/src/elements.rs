//! Prompts are often parted by tags, such as `<bad_examples>`. One that holds headings stands above them.

use foldhash::HashMap;
use pulldown_cmark::{Event, Tag};

use crate::parser::{GITHUB, parser};

/// These only lay out a page.
const LAYOUT: [&str; 3] = ["center", "div", "p"];
/// As many as there are levels of headings. A deeper one is plain text.
const DEPTH: usize = 6;

/// For each block that opens an element with a heading in it, by its offset: the offset of the closing tag.
pub fn around_headings(text: &str) -> HashMap<usize, usize> {
    let (mut found, mut ends) = (HashMap::default(), HashMap::<&str, Vec<usize>>::default());
    for (at, _) in text.match_indices("</") {
        let name = name(&text[at + 1..]);
        let after =
            text[at + 2 + name.len()..].strip_prefix('>').map(|it| it.trim_start_matches([' ', '\t']));
        if after.is_some_and(|it| it.is_empty() || it.starts_with('\n')) && !LAYOUT.contains(&name) {
            ends.entry(name).or_default().push(at);
        }
    }
    if ends.is_empty() {
        return found;
    }
    let (mut open, mut depth) = (Vec::<(usize, usize)>::new(), 0);
    for (event, range) in parser(text, GITHUB).into_offset_iter() {
        open.retain(|(_, end)| *end > range.start);
        match &event {
            Event::Start(Tag::Heading { .. }) if depth == 0 => found.extend(open.iter().copied()),
            // A tag with `_` in its name is no HTML, and opens a paragraph.
            Event::Start(Tag::HtmlBlock | Tag::Paragraph) if depth == 0 && open.len() < DEPTH => {
                let block = text[range.clone()].trim_start();
                let name = Some(block).filter(|it| it.starts_with('<') && !it.starts_with("</")).map(name);
                let ends = name.and_then(|name| ends.get(name)).map_or(&[][..], Vec::as_slice);
                let closed = ends.get(ends.partition_point(|end| *end < range.start));
                open.extend(closed.map(|end| (range.start, *end)));
            }
            _ => {}
        }
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    found
}

/// What follows the `<` or `/` with which `tag` begins.
pub fn name(tag: &str) -> &str {
    tag[1..].split(|c: char| !c.is_alphanumeric() && !"_-:".contains(c)).next().unwrap_or_default()
}
