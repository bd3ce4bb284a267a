//! The marks by which the output of `instructd sync` is known: a block in a person's file, or a whole file.
//!
//! The first mark holds the format's version and a hash, so output shows by itself whether it was edited. Where
//! a formatter may rewrite its code, a lenient hash stands before the strict one, and decides that.

pub mod parts;
#[cfg(test)]
mod tests;
mod version_1;

use std::ops::Range;

use instructd_text::Strictness;
use instructd_text::parser::events;
use pulldown_cmark::Event;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::syntax::frontmatter;
use parts::Part;

pub const VERSION: u32 = 2;

/// Each mark starts so.
const NAME: &str = "instructd sync";
const BLOCK: &str = "instructd sync wrote this block. Edit its sources, not the block.";
const FILE: &str = "instructd sync wrote this file. Edit its sources, not this file.";
const COPY: [&str; 2] = ["instructd sync copied this file from ", ". Edit that file, not this one."];
const END: &str = "instructd sync: end of the block.";

/// How a file writes a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Markdown,
    /// A line that starts with `#`.
    Hash,
}

/// Our output in one file.
pub struct Output<'a> {
    text: &'a str,
    syntax: Syntax,
    pub version: u32,
    pub is_whole_file: bool,
    /// What the first mark says.
    pub hash: &'a str,
    /// The file of which this one is a copy.
    original: Option<&'a str>,
    /// From the first mark to the last, without a line end.
    outer: Range<usize>,
    inner: Range<usize>,
    /// False if a mark is missing, or there is one too many.
    is_well_formed: bool,
}

impl Syntax {
    fn delimiters(self) -> [&'static str; 2] {
        match self {
            Self::Markdown => ["<!-- ", " -->"],
            Self::Hash => ["# ", ""],
        }
    }

    fn comment(self, words: &str) -> String {
        self.delimiters().join(words)
    }

    /// Each mark, with its words. It has its line to itself: one in a quote or in code is an example.
    fn marks(self, text: &str) -> Vec<(Range<usize>, &str)> {
        let body = body_start(text);
        let starts: Vec<usize> = match self {
            Self::Markdown => events(&text[body..])
                .filter(|(event, _)| matches!(event, Event::Html(_)))
                .map(|(_, range)| body + range.start)
                .collect(),
            Self::Hash => [body].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect(),
        };
        let [open, close] = self.delimiters();
        let mark = |start: usize| {
            let line = text[start..].lines().next()?;
            let words = line.trim().strip_prefix(open)?.strip_suffix(close)?;
            let is_alone =
                || text[body.min(start)..start].rsplit('\n').take(1).all(|it| it.trim().is_empty());
            (words.starts_with(NAME) && is_alone()).then(|| (start..start + line.len(), words))
        };
        starts.into_iter().filter_map(mark).collect()
    }
}

impl<'a> Output<'a> {
    pub fn find(text: &'a str, syntax: Syntax) -> Option<Self> {
        if !text.contains(NAME) {
            return None;
        }
        let marks = syntax.marks(text);
        let (at, (first, (words, version, hash))) = (marks.iter().enumerate())
            .find_map(|(at, (range, words))| Some((at, (range, opening(words)?))))?;
        let original = between(words, COPY);
        let is_whole_file = words == FILE || original.is_some();
        let last = marks[at..].iter().rfind(|(_, words)| *words == END && !is_whole_file).map(|it| &it.0);
        let end = last.cloned().unwrap_or(text.len()..text.len());
        Some(Self {
            text,
            syntax,
            version,
            is_whole_file,
            hash,
            original,
            outer: first.start..end.end,
            inner: first.end..end.start,
            is_well_formed: is_whole_file || last.is_some() && marks.len() == at + 2,
        })
    }

    /// The hashes of the output as it stands now.
    pub fn present_hash(&self) -> String {
        hash(self.syntax, self.above(), self.original, self.content())
    }

    /// Whether nobody but a formatter has changed it.
    pub fn is_intact(&self) -> bool {
        let lenient = |hash: &str| hash.split('-').next().map(str::to_owned);
        self.is_well_formed
            && match (self.version, self.syntax) {
                (1, Syntax::Markdown) => {
                    let source = parts::source_line(self.original.unwrap_or_default());
                    version_1::fingerprint(&[self.above(), &source, self.content()].join("\n\n")) == self.hash
                }
                (1 | VERSION, _) => lenient(&self.present_hash()) == lenient(self.hash),
                _ => false,
            }
    }

    /// Whether it is of version 1, and its code is spaced otherwise than the hash in its lock says.
    pub fn is_respaced(&self, locked: &str) -> bool {
        let spacing = locked.split_once('-').filter(|(words, _)| self.version == 1 && *words == self.hash);
        spacing
            .is_some_and(|(_, it)| version_1::fingerprint_of_spacing(self.content()).as_deref() != Some(it))
    }

    /// The copies in it, and what stands between them.
    pub fn parts(&self) -> Vec<Part<'a>> {
        parts::split(self.original, self.content())
    }

    fn content(&self) -> &'a str {
        &self.text[self.inner.clone()]
    }

    /// The frontmatter of a file that is all ours.
    fn above(&self) -> &'a str {
        if self.is_whole_file { &self.text[..self.outer.start] } else { "" }
    }

    /// The bytes of the file that are ours. In a whole file, they come after the frontmatter.
    pub fn range(&self) -> Range<usize> {
        self.outer.clone()
    }

    /// The file as it was before [`insert`], and the offset at which the block stood.
    pub fn take_out(&self) -> (String, usize) {
        if self.is_whole_file {
            return (String::new(), 0);
        }
        let (mut above, mut below) = (&self.text[..self.outer.start], &self.text[self.outer.end..]);
        let is_on_top = above.len() == body_start(self.text);
        for _ in 0..2 {
            if is_on_top {
                below = below.strip_prefix("\r\n").or(below.strip_prefix('\n')).unwrap_or(below);
            } else {
                above = without_line_end(above);
            }
        }
        ([above, below].concat(), above.len())
    }

    /// The file with a blank line for each of the output's, so that the others keep their numbers.
    pub fn blanked(&self) -> String {
        let (start, end) = (self.outer.start, self.outer.end);
        [&self.text[..start], &"\n".repeat(self.text[start..end].matches('\n').count()), &self.text[end..]]
            .concat()
    }
}

/// The offset at which a block comes after all of `text`.
pub fn end_of(text: &str) -> usize {
    without_line_end(text).len()
}

/// `text` with a block that holds `content`, in the line ends that `text` has. `at` is the end of a line.
pub fn insert(text: &str, at: usize, content: &str, syntax: Syntax) -> String {
    let line_end = if text.contains("\r\n") || text.ends_with('\r') { "\r\n" } else { "\n" };
    let gap = if syntax == Syntax::Markdown { "\n\n" } else { "\n" };
    let first = first_mark(syntax, BLOCK, &hash(syntax, "", None, content));
    let block = [&first, content, &syntax.comment(END)].join(gap).replace('\n', line_end);
    match text.split_at(at) {
        ("", "") => block + line_end,
        (above, below) => [above, line_end, line_end, &block, below].concat(),
    }
}

/// A Markdown file that is all ours. `head` is its frontmatter, without the fences.
pub fn whole_file(head: &str, original: Option<&str>, content: &str) -> String {
    let above = if head.is_empty() { String::new() } else { format!("---\n{head}\n---\n\n") };
    let words = original.map_or(FILE.to_owned(), |path| COPY.join(path));
    let mark = first_mark(Syntax::Markdown, &words, &hash(Syntax::Markdown, &above, original, content));
    format!("{above}{mark}\n\n{content}\n")
}

/// Whether `text` still has a part of the block with this hash: a mark, or the first one even in code.
pub fn has_remains(text: &str, syntax: Syntax, hash: &str) -> bool {
    let start = hash.split('-').next().unwrap_or_default();
    (1..=VERSION).any(|version| text.contains(&format!("{BLOCK} (v{version} {start}")))
        || !syntax.marks(text).is_empty()
}

/// Eight hexadecimal digits for lines that no formatter knows.
pub fn hash_of_words(text: &str) -> String {
    digits(xxh3_64(String::from_iter(text.split_whitespace().flat_map(|word| [word, " "])).as_bytes()))
}

/// `hash` joined with that of some frontmatter, in which a formatter changes quotes and spacing.
pub fn hash_with_head(hash: u64, head: &str) -> u64 {
    let words =
        head.lines().flat_map(|line| line.trim().chars().filter(|c| !"'\"\\".contains(*c)).chain([' ']));
    let words = String::from_iter(words).replace(", ", ",").replace("[ ", "[").replace(" ]", "]");
    xxh3_64_with_seed(words.trim().as_bytes(), hash)
}

fn first_mark(syntax: Syntax, words: &str, hash: &str) -> String {
    syntax.comment(&format!("{words} (v{VERSION} {hash})"))
}

/// The words, the version and the hash of a first mark.
fn opening(mark: &str) -> Option<(&str, u32, &str)> {
    let (words, stamp) = mark.strip_suffix(')')?.rsplit_once(" (v")?;
    let (version, hash) = stamp.split_once(' ')?;
    Some((words, version.parse().ok()?, hash))
}

fn hash(syntax: Syntax, above: &str, original: Option<&str>, content: &str) -> String {
    let input = (std::mem::discriminant(&syntax), above, original, content);
    crate::parsed::once("mark", input, || new_hash(syntax, above, original, content))
}

fn new_hash(syntax: Syntax, above: &str, original: Option<&str>, content: &str) -> String {
    match syntax {
        Syntax::Markdown => {
            let document = frontmatter::split(above);
            let text =
                [document.body, &parts::source_line(original.unwrap_or_default()), content].join("\n\n");
            let one = |strictness| {
                hash_with_head(instructd_text::hash(&text, strictness), document.head.unwrap_or_default())
            };
            let lenient = Strictness::matters_in(&text).then(|| digits(one(Strictness::Lenient)) + "-");
            lenient.unwrap_or_default() + &digits(one(Strictness::Strict))
        }
        Syntax::Hash => hash_of_words(content),
    }
}

fn digits(hash: u64) -> String {
    format!("{:08x}", hash >> 32)
}

fn between<'t>(text: &'t str, [start, end]: [&str; 2]) -> Option<&'t str> {
    text.strip_prefix(start)?.strip_suffix(end)
}

fn body_start(text: &str) -> usize {
    text.len() - frontmatter::split(text).body.len()
}

fn without_line_end(text: &str) -> &str {
    text.strip_suffix("\r\n").or(text.strip_suffix('\n')).unwrap_or(text)
}
