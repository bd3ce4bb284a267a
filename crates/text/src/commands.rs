//! The shell commands that a text tells its reader to run: in backticks, and in blocks of code.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};

use crate::parser::events;
use crate::sentence::{Examples, before, has, is_hedged};

/// With one of these in its sentence, a command is an example, is forbidden, or need not exist.
const HEDGES: &str = "e.g eg example examples like such instead not no never don't doesn't isn't avoid unless \
    formerly previously old legacy removed was were would planned future todo upstream external their user's \
    available exists present configured defined equivalent similar whatever whichever etc typically usually \
    bad wrong incorrect";
const SHELLS: &str = "sh bash zsh shell console terminal fish shell-session shellscript";

/// The lines of one block, or the one line in a pair of backticks. They share a working folder.
pub type Snippet = Vec<Line>;

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    /// Without a prompt.
    pub text: String,
    pub span: Range<usize>,
}

/// The snippets in which one of `programs` is named.
pub fn find(text: &str, programs: &[&str]) -> Vec<Snippet> {
    if !programs.iter().any(|program| text.contains(program)) {
        return Vec::new();
    }
    let names_one = |code: &str| code.split_whitespace().any(|word| programs.contains(&word));
    let (mut found, mut examples, mut block) = (Vec::new(), Examples::default(), None::<Snippet>);
    let mut lead_in = 0;
    for (event, span) in events(text) {
        examples.follow(&event, &text[span.clone()]);
        match event {
            Event::Code(code) if names_one(&code) => {
                let is_conditional = before(text, span.start).trim_start().starts_with("If so");
                let is_meant = !examples.are_open() && !is_conditional && !is_hedged(text, &span, HEDGES);
                found.extend(is_meant.then(|| vec![Line { text: code.into_string(), span }]));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                let is_shell = info.split_whitespace().next().is_none_or(|it| has(SHELLS, it));
                let is_announced = text[..lead_in].trim_end_matches('*').ends_with(':');
                let is_excused = is_announced && is_hedged(&text[..lead_in], &(lead_in..lead_in), HEDGES);
                block = (is_shell && !examples.are_open() && !is_excused).then(Vec::new);
            }
            Event::Text(_) => match &mut block {
                Some(block) => block.extend(lines(text, span)),
                None => lead_in = span.end,
            },
            Event::End(TagEnd::CodeBlock) => {
                found.extend(block.take().filter(|lines| lines.iter().any(|line| names_one(&line.text))));
            }
            _ => {}
        }
    }
    found
}

fn lines(text: &str, span: Range<usize>) -> impl Iterator<Item = Line> {
    let mut end = span.start;
    text[span].split_inclusive('\n').filter_map(move |row| {
        end += row.len();
        let rest = row.trim_start().trim_start_matches("$ ");
        let (start, command) = (end - rest.len(), rest.trim_end().trim_end_matches('\\'));
        let remark = command.split_once('#').map_or("", |it| it.1);
        let is_excused =
            remark.split([' ', '(', ')', ',']).any(|word| has("if example e.g. not wrong bad", word));
        let is_one = !command.is_empty() && !command.starts_with('#') && !is_excused;
        is_one.then(|| Line { text: command.to_owned(), span: start..start + command.len() })
    })
}
