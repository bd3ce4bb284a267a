//! `@path` imports and HTML comments in Markdown, for an agent that parses it.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use instructd_text::parser::{events, parsed_part};
use pulldown_cmark::{Event, Tag, TagEnd};
use regex::Regex;

use crate::parsed;
use crate::text::{Lines, one_line, unify_line_ends};

static IMPORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:^|[\s\x{feff}])@((?:[^\s\\]|\\ )+)").expect("a valid pattern"));

/// An `@word` outside code. Only the file system can say whether it names a file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Import {
    /// The path as written, without its `#fragment`.
    pub target: String,
    /// Counted from 1.
    pub line: usize,
}

impl Import {
    pub fn is_url(&self) -> bool {
        self.target.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(char::is_alphanumeric))
    }

    /// The target without the punctuation of a sentence around it.
    pub fn without_punctuation(&self) -> &str {
        self.target.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '}', '"', '\''])
    }

    /// Whether its author meant a file, and not a person (`@alice`), a package (`@types/node`), a
    /// decorator (`@app.route`) or a module alias (`@/components`).
    pub fn is_meant_as_a_file(&self) -> bool {
        const DOCUMENTS: [&str; 10] =
            ["md", "mdc", "mdx", "markdown", "txt", "rst", "json", "yaml", "yml", "toml"];
        let target = self.without_punctuation();
        let extension = Path::new(target).extension().and_then(|extension| extension.to_str());
        ["./", "../", "~/"].iter().any(|start| target.starts_with(start))
            || extension.is_some_and(|extension| {
                let in_folder = target.contains('/') && !target.starts_with('/') && !target.contains('@');
                DOCUMENTS.contains(&extension.to_ascii_lowercase().as_str())
                    || in_folder && extension.chars().all(|c| c.is_ascii_alphabetic())
            })
    }
}

/// Whether `text` has a word that is an import unless it stands in code. This parses nothing.
pub fn may_import(text: &str) -> bool {
    text.contains('@') && IMPORT.is_match(text)
}

/// Each import of `text` once, in order. Code and HTML hold none.
pub fn imports(text: &str) -> Vec<Import> {
    if !text.contains('@') {
        return Vec::new();
    }
    parsed::once("imports", text, || find_imports(text))
}

fn find_imports(text: &str) -> Vec<Import> {
    let lines = Lines::of(text);
    let mut seen = HashSet::new();
    let mut found = Vec::new();
    for span in prose(text).into_iter().filter(|span| text[span.clone()].contains('@')) {
        for word in IMPORT.captures_iter(&text[span.clone()]).filter_map(|captures| captures.get(1)) {
            let target = word.as_str().split('#').next().unwrap_or_default().replace("\\ ", " ");
            if starts_like_a_path(&target) && seen.insert(target.clone()) {
                found.push(Import { target, line: lines.at(span.start + word.start()) });
            }
        }
    }
    found
}

/// Markdown that shows `text` on one line, with no markup, link or mention of a person in it.
pub fn as_text(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in one_line(text).chars() {
        escaped.extend("\\`*_[]<>|~&#!$".contains(c).then_some('\\'));
        escaped.push(c);
        // Sites make links of addresses and mentions after they have parsed the Markdown.
        if c == '@' || escaped.ends_with(":/") || escaped.ends_with("www") {
            escaped += "&#8288;";
        }
    }
    escaped
}

/// A code span that shows `text` on one line.
pub fn as_code(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", one_line(text))
}

fn starts_like_a_path(target: &str) -> bool {
    target.starts_with(|c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'))
        || target.starts_with("~/")
        || target.starts_with('/') && target != "/"
}

/// The stretches of `text` in which an import may stand.
fn prose(text: &str) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut blocks: Vec<TagEnd> = Vec::new();
    // The text of a list item is also searched as it is written, code spans and all.
    let mut item_span: Option<usize> = None;
    let (mut after_text, mut image_end) = (false, 0);
    for (event, mut range) in events(text) {
        let joins = std::mem::take(&mut after_text);
        match &event {
            Event::Start(tag) if !is_inline(tag.to_end()) => {
                blocks.push(tag.to_end());
                item_span = None;
                if *tag == Tag::HtmlBlock && is_comment(&text[range.clone()]) {
                    spans.extend(outside_comments(text, range));
                }
                continue;
            }
            Event::End(tag) if !is_inline(*tag) => {
                blocks.pop();
                item_span = None;
                continue;
            }
            _ => {}
        }
        if matches!(blocks[..], [.., TagEnd::Item] | [.., TagEnd::Item, TagEnd::Paragraph]) {
            let index = *item_span.get_or_insert_with(|| {
                spans.push(range.start - usize::from(text[..range.start].ends_with('\\'))..range.end);
                spans.len() - 1
            });
            spans[index].end = spans[index].end.max(range.end);
        }
        if matches!(event, Event::Start(Tag::Image { .. })) {
            image_end = image_end.max(range.end);
        }
        if matches!(event, Event::Text(_))
            && range.start >= image_end
            && !matches!(blocks.last(), Some(TagEnd::CodeBlock | TagEnd::HtmlBlock))
        {
            after_text = true;
            match spans.last_mut() {
                Some(last) if joins && last.end == range.start => last.end = range.end,
                _ => {
                    // An escaped character is no part of the text after it.
                    let is_punctuation = text[range.clone()].starts_with(|c: char| c.is_ascii_punctuation());
                    range.start += usize::from(is_punctuation && text[..range.start].ends_with('\\'));
                    spans.push(range);
                }
            }
        }
    }
    spans
}

fn is_inline(tag: TagEnd) -> bool {
    matches!(tag, TagEnd::Emphasis | TagEnd::Strong | TagEnd::Link | TagEnd::Image)
}

fn is_comment(html: &str) -> bool {
    html.trim_start().starts_with("<!--") && html.contains("-->")
}

fn outside_comments(text: &str, mut rest: Range<usize>) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    while let Some(open) = text[rest.clone()].find("<!--").map(|at| rest.start + at)
        && let Some(length) = text[open + 4..rest.end].find("-->")
    {
        spans.push(rest.start..open);
        rest.start = open + 4 + length + 3;
    }
    spans.push(rest);
    spans
}

/// `text` without the comments that start a block of their own. A text that has any comment is put
/// together again from its blocks, as the agent does it, so it also loses link definitions and carriage returns.
pub fn strip_comments(text: &str) -> Cow<'_, str> {
    if !text.contains("<!--") {
        return text.into();
    }
    parsed::once("comments", text, || without_comments(text).into_owned()).into()
}

fn without_comments(text: &str) -> Cow<'_, str> {
    let text = unify_line_ends(text);
    let (mut kept, mut end, mut depth) = (String::new(), 0, 0_usize);
    for (event, range) in events(&text) {
        if depth == 0 {
            let start = text[..range.start].trim_end_matches([' ', '\t']).len().max(end);
            kept += Some(&text[end..start]).filter(|gap| gap.trim().is_empty()).unwrap_or_default();
            end = (text.len() - text[range.end..].trim_start_matches('\n').len()).max(start);
            if event == Event::Start(Tag::HtmlBlock) && is_comment(&text[start..end]) {
                let rest: String =
                    outside_comments(&text, start..end).into_iter().map(|span| &text[span]).collect();
                kept += if rest.trim().is_empty() { "" } else { &rest };
            } else {
                kept += &text[start..end];
            }
        }
        depth = depth + usize::from(matches!(event, Event::Start(_)))
            - usize::from(matches!(event, Event::End(_)));
    }
    (kept + &text[parsed_part(&text).len().max(end)..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(text: &str) -> Vec<String> {
        imports(text).into_iter().map(|import| import.target).collect()
    }

    #[test]
    fn finds_imports_in_prose_alone() {
        let text = "# @a\n\n`@no` me@no (@no) \\@no ![@no](x) **@b** @my\\ c#part @a\n\n```\n@no\n```\n\n<div>\n@no\n</div>\n\n<!-- @no --> @d_e*f\n";
        assert_eq!(targets(text), ["a", "b", "my c", "d_e*f"]);
        assert_eq!(imports(text).iter().map(|import| import.line).collect::<Vec<_>>(), [1, 3, 3, 13]);
    }

    #[test]
    fn a_list_item_is_also_read_as_written() {
        assert_eq!(targets("- `see @a ` **@b**\n  - @c\n- \\@no\n"), ["a", "b", "c"]);
    }

    #[test]
    fn tells_a_file_from_a_word() {
        let meant = |target: &str| Import { target: target.into(), line: 1 }.is_meant_as_a_file();
        for file in ["README.md", "docs/a.md.", "./notes", "~/x", "src/main.rs", "package.json,"] {
            assert!(meant(file), "{file}");
        }
        for word in
            ["alice", "alice.", "types/node", "app.route", "/components/a.tsx", "scope/x@1.x", "a.com"]
        {
            assert!(!meant(word), "{word}");
        }
    }

    #[test]
    fn strips_block_comments() {
        let text = "a\r\n\r\n <!-- x\n\ny -->\n\n<!-- x --> b\n\n[r]: gone\n\nc <!-- stays -->\n\n> <!-- stays -->\n\n<!-- open";
        assert_eq!(strip_comments(text), "a\n\n b\n\nc <!-- stays -->\n\n> <!-- stays -->\n\n<!-- open");
    }
}
