//! Writes parsed Markdown in one form, in which all that does not change its meaning is gone.

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use xxhash_rust::xxh3::xxh3_64;

use crate::parser::{GITHUB, parsed_part, parser};

/// Neither byte occurs in UTF-8, so no text can pass for structure.
const TAG: u8 = 0xff;
const BREAK: u8 = 0xfe;
/// Prettier formats code in these languages.
const FORMATTED: &str = "cjs css graphql handlebars hbs html javascript js json json5 jsonc jsx less markdown md \
    mdx mjs scss ts tsx typescript vue yaml yml";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Strictness {
    /// Code counts to the letter.
    #[default]
    Strict,
    /// In a language that formatters know, only the words of code count. Use this for one question alone:
    /// whether more than a formatter has touched a copy of ours.
    Lenient,
}

/// A hash of all of `text`, with its comments, its link definitions and its title.
pub fn hash(text: &str, strictness: Strictness) -> u64 {
    let text = &text.replace("\r\n", "\n");
    let mut form = Canonical { strictness, ..Canonical::default() };
    let parser = parser(text, GITHUB);
    let definitions = parser.reference_definitions().iter();
    let mut definitions =
        Vec::from_iter(definitions.map(|(label, it)| format!("{label} {} {:?}", it.dest, it.title)));
    definitions.sort();
    for (event, range) in parser.into_offset_iter() {
        form.add(&event, &text[range]);
    }
    definitions.iter().for_each(|definition| form.tag(b'[', definition));
    form.tag(b'$', &text[parsed_part(text).len()..]);
    form.finish()
}

impl Strictness {
    /// Whether a formatter may rewrite some code of `text`.
    pub fn matters_in(text: &str) -> bool {
        parser(text, GITHUB)
            .any(|event| matches!(&event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) if is_formatted(info)))
    }
}

#[derive(Default)]
pub(crate) struct Canonical {
    strictness: Strictness,
    bytes: Vec<u8>,
    has_space: bool,
    /// The code block that is open, and whether only its words count.
    code: Option<(String, bool)>,
    /// How many the last table has.
    columns: usize,
    /// For each open list, the number of its next item.
    lists: Vec<Option<u64>>,
}

impl Canonical {
    /// `source` is the event as it is written.
    pub fn add(&mut self, event: &Event<'_>, source: &str) {
        match event {
            Event::Text(text) => match &mut self.code {
                Some((code, _)) => code.push_str(text),
                None => self.prose(text),
            },
            // A copy has its imports in backticks, so that they import nothing.
            Event::Code(word) if word.starts_with('@') && !word.contains(' ') => self.prose(word),
            Event::Code(code) => self.tag(b'`', code),
            Event::SoftBreak => self.prose(" "),
            Event::Html(line) => self.tag(b'<', line.trim_end()),
            Event::InlineHtml(html) => self.tag(b'<', &Vec::from_iter(html.split_whitespace()).join(" ")),
            Event::HardBreak => self.tag(b'\\', ""),
            Event::Rule => self.block(b'_', ""),
            Event::Start(tag) => self.open(tag, source),
            Event::End(tag) => self.close(*tag),
            _ => self.tag(b'?', source),
        }
    }

    /// The hash of what was added since the last call.
    pub fn finish(&mut self) -> u64 {
        self.part();
        xxh3_64(&std::mem::take(&mut self.bytes))
    }

    pub fn tag(&mut self, kind: u8, words: &str) {
        self.space();
        self.bytes.extend([TAG, kind]);
        self.bytes.extend(words.as_bytes());
        self.bytes.push(TAG);
    }

    fn open(&mut self, tag: &Tag<'_>, source: &str) {
        match tag {
            // Only a loose list has paragraphs, and it says the same as a tight one.
            Tag::Paragraph | Tag::HtmlBlock | Tag::TableCell => self.part(),
            Tag::Heading { level, .. } => self.block(b'#', &level.to_string()),
            Tag::BlockQuote(_) => self.block(b'>', ""),
            Tag::CodeBlock(kind) => {
                let language = if let CodeBlockKind::Fenced(info) = kind { info.trim() } else { "" };
                self.block(b'~', language);
                self.code =
                    Some((String::new(), self.strictness == Strictness::Lenient && is_formatted(language)));
            }
            Tag::List(first) => self.lists.push(*first),
            Tag::Item => {
                // The later numbers follow from the first, however they are written.
                let number =
                    self.lists.last_mut().and_then(|it| it.as_mut().map(|it| std::mem::replace(it, 1)));
                self.block(b'-', &format!("{} {number:?}", self.lists.len()));
            }
            Tag::Table(columns) => {
                self.columns = columns.len();
                self.block(b'|', &format!("{columns:?}"));
            }
            // The parser drops the cells that a row has too many, and a model still reads them.
            Tag::TableHead | Tag::TableRow => self.block(b'r', &cells_after(source, self.columns)),
            Tag::Emphasis => self.tag(b'*', ""),
            Tag::Strong => self.tag(b'!', ""),
            Tag::Strikethrough => self.tag(b'x', ""),
            Tag::Link { dest_url, title, .. } => self.tag(b'(', &format!("{dest_url} {title}")),
            Tag::Image { dest_url, title, .. } => self.tag(b'i', &format!("{dest_url} {title}")),
            _ => self.tag(b'?', source),
        }
    }

    fn close(&mut self, tag: TagEnd) {
        match tag {
            TagEnd::Paragraph | TagEnd::HtmlBlock | TagEnd::Item | TagEnd::Heading(_) => self.part(),
            TagEnd::List(_) => {
                self.lists.pop();
                self.part();
            }
            TagEnd::CodeBlock => {
                let (code, is_lenient) = self.code.take().unwrap_or_default();
                self.block(
                    b'c',
                    &if is_lenient { words_of_code(&code) } else { code.trim_end_matches('\n').into() },
                );
            }
            TagEnd::BlockQuote(_) | TagEnd::Table | TagEnd::TableCell => self.block(b')', ""),
            _ => self.tag(b')', ""),
        }
    }

    fn prose(&mut self, text: &str) {
        for (number, word) in text.split([' ', '\t', '\n']).enumerate() {
            self.has_space |= number > 0;
            if !word.is_empty() {
                // Chinese and Japanese are wrapped between any two letters.
                let last = self.bytes.last_chunk::<3>().and_then(|it| str::from_utf8(it).ok());
                self.has_space &=
                    !(word.starts_with(is_unspaced) && last.is_some_and(|it| it.ends_with(is_unspaced)));
                self.space();
                self.bytes.extend(word.as_bytes());
            }
        }
    }

    fn space(&mut self) {
        if std::mem::take(&mut self.has_space) && self.bytes.last().is_some_and(|last| *last != BREAK) {
            self.bytes.push(b' ');
        }
    }

    fn block(&mut self, kind: u8, words: &str) {
        self.part();
        self.tag(kind, words);
        self.part();
    }

    fn part(&mut self) {
        self.has_space = false;
        if self.bytes.last().is_some_and(|last| *last != BREAK) {
            self.bytes.push(BREAK);
        }
    }
}

/// Whether a formatter may rewrite code that has these words after its fence.
pub fn is_formatted(info: &str) -> bool {
    let language = info.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    FORMATTED.split(' ').any(|known| known.eq_ignore_ascii_case(language))
}

/// A formatter changes spacing and punctuation, and writes `#FFF` as `#fff` and `.50` as `0.5`.
fn words_of_code(code: &str) -> String {
    let words = code.split(|c: char| c.is_whitespace() || ";,'\"()\\|".contains(c));
    let pieces =
        words.flat_map(|word| word.split_inclusive(|c: char| !c.is_alphanumeric() && !"#.".contains(c)));
    let respelled = |piece: &str| {
        let digits = piece.len() - piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.').len();
        match piece[..digits].parse::<f64>() {
            Ok(number) => number.to_string() + &piece[digits..].to_lowercase(),
            Err(_) if piece.starts_with('#') => piece.to_lowercase(),
            Err(_) => piece.to_owned(),
        }
    };
    pieces.map(respelled).collect()
}

fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{3000}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ff00}'..='\u{ff9f}')
}

/// What `row` has after its first `count` cells, without padding.
fn cells_after(row: &str, count: usize) -> String {
    let row = row.trim().replace("\\|", "\\!");
    let cells = row.strip_prefix('|').unwrap_or(&row).split('|').skip(count);
    Vec::from_iter(cells.map(str::trim)).join("|").trim_end_matches('|').to_owned()
}
