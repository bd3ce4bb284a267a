//! The words around a path or a command, which tell whether it is meant to exist.

use std::ops::Range;

use pulldown_cmark::{Event, Tag, TagEnd};

/// With one of these in a heading, or in the line that opens a list, what follows need not exist.
const OPENERS: &str = "example examples e.g template naming generates generated";

/// Follows a text, to tell whether it is among examples.
#[derive(Default)]
pub struct Examples {
    heading_has_examples: bool,
    /// The last paragraph ends in a colon, and announces examples.
    list_has_examples: bool,
    lists_open: usize,
}

impl Examples {
    pub fn follow(&mut self, event: &Event<'_>, source: &str) {
        let has_examples = |text: &str| words(text).any(|word| has(OPENERS, word));
        match event {
            Event::Start(Tag::Heading { .. }) => self.heading_has_examples = has_examples(source),
            Event::Start(Tag::List(_)) => self.lists_open += 1,
            Event::End(TagEnd::List(_)) => {
                self.lists_open -= 1;
                self.list_has_examples &= self.lists_open > 0;
            }
            Event::End(TagEnd::Paragraph) if self.lists_open == 0 => {
                let last_line = source.trim_end().lines().last().unwrap_or_default();
                self.list_has_examples =
                    last_line.trim_end_matches('*').ends_with(':') && has_examples(last_line);
            }
            _ => {}
        }
    }

    pub fn are_open(&self) -> bool {
        self.heading_has_examples || self.list_has_examples && self.lists_open > 0
    }
}

/// Whether the sentence around `span` has one of `hedges`.
pub fn is_hedged(text: &str, span: &Range<usize>, hedges: &str) -> bool {
    words(before(text, span.start)).chain(words(after(text, span.end))).any(|word| has(hedges, word))
}

/// How far a sentence is followed to each side, so that a long line costs no more than a short one.
const REACH: usize = 240;

/// The part of the sentence that comes before `at`. In hard-wrapped text it spans lines.
pub fn before(text: &str, at: usize) -> &str {
    let near = &text[text.ceil_char_boundary(at.saturating_sub(REACH))..at];
    &near[(0..near.len()).rev().find(|at| ends_a_sentence(near.as_bytes(), *at)).map_or(0, |end| end + 1)..]
}

fn after(text: &str, at: usize) -> &str {
    let near = &text[at..text.floor_char_boundary(at + REACH)];
    &near[..(0..near.len()).find(|at| ends_a_sentence(near.as_bytes(), *at)).unwrap_or(near.len())]
}

fn ends_a_sentence(text: &[u8], at: usize) -> bool {
    let rest = &text[at + 1..];
    match text[at] {
        b'.' => rest.first().is_some_and(u8::is_ascii_whitespace) && !text[..at].ends_with(b".g"),
        b'\n' => (rest.iter().find(|byte| !b" \t\r".contains(byte)))
            .is_some_and(|next| b"\n-*|#".contains(next) || next.is_ascii_digit()),
        _ => false,
    }
}

/// Paths are no words: `src/new/a.rs` says nothing of a new file.
pub fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let words = text.split_whitespace().filter(|word| !word.contains(['/', '`']));
    words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
}

pub fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}
