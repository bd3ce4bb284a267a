//! The block between two `---` lines at the top of a Markdown file.

use instructd_proto::limits::FRONTMATTER_BYTES;
use serde_json::{Map, Value};

use super::{Problem, braces, line_feeds, yaml};
use crate::text::without_mark;

/// A file, parted into its frontmatter and the rest.
#[derive(Debug, PartialEq, Eq)]
pub struct Document<'a> {
    /// What stands between the fences.
    pub head: Option<&'a str>,
    pub body: &'a str,
    /// The number of lines that come before `body` in the file.
    pub lines_before_body: usize,
}

/// Parts `text` at its fences. A byte-order mark, CRLF and spaces after a fence are fine; without a
/// closing fence it is all body.
pub fn split(text: &str) -> Document<'_> {
    let text = without_mark(text);
    let is_fence = |line: &str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    if let Some(opening) = lines.next().filter(|line| is_fence(line)) {
        let mut end = opening.len();
        for line in lines {
            if is_fence(line) {
                let (above, body) = text.split_at(end + line.len());
                let head = Some(&text[opening.len()..end]);
                return Document { head, body, lines_before_body: line_feeds(above) };
            }
            end += line.len();
        }
    }
    Document { head: None, body: text, lines_before_body: 0 }
}

impl Document<'_> {
    /// Whether its fences hold fields. Two horizontal rules around prose look the same.
    fn has_fields(&self) -> bool {
        let is_a_field = |line: &str| line.split_once(':').is_some_and(|(key, _)| is_key(key.trim()));
        let mut lines = self.head.unwrap_or_default().lines().map(str::trim);
        lines.find(|line| !line.is_empty() && !line.starts_with('#')).is_none_or(is_a_field)
    }
}

/// As [`split`], for a text that is passed on: prose between the fences is part of the body.
pub fn split_fields(text: &str) -> Document<'_> {
    let whole = Document { head: None, body: without_mark(text), lines_before_body: 0 };
    Some(split(text)).filter(Document::has_fields).unwrap_or(whole)
}

/// The keys and values of a frontmatter block.
#[derive(Debug, Default, Clone, PartialEq)]
pub struct Fields(Map<String, Value>);

/// Any value but a map has no fields.
impl From<Value> for Fields {
    fn from(value: Value) -> Self {
        if let Value::Object(fields) = value { Self(fields) } else { Self::default() }
    }
}

impl Fields {
    /// Reads `head` as YAML. A problem's line is that in the file, where the fence is line 1.
    pub fn strict(head: &str) -> Result<Self, Problem> {
        match yaml::parse(head) {
            Ok(Value::Object(fields)) => Ok(Self(fields)),
            Ok(Value::Null) => Ok(Self::default()),
            Ok(_) => Err(Problem { line: Some(2), ..Problem::new("it holds no `key: value` lines") }),
            Err(problem) => Err(Problem { line: problem.line.map(|line| line + 1), ..problem }),
        }
    }

    /// Reads `head` as people and editors write it: YAML if it is that, else one key a line
    /// with unquoted globs, colons in a value and lists. The problem is what even this cannot read.
    pub fn loose(head: &str) -> (Self, Option<Problem>) {
        match Self::strict(head) {
            Ok(fields) => (fields, None),
            Err(problem) if head.len() > FRONTMATTER_BYTES => (Self::default(), Some(problem)),
            Err(_) => Self::line_by_line(head),
        }
    }

    fn line_by_line(head: &str) -> (Self, Option<Problem>) {
        let mut fields: Vec<(&str, usize, Vec<&str>)> = Vec::new();
        let mut problem = None;
        let mut complain = |line: usize, message: String| {
            problem.get_or_insert(Problem { message, line: Some(line) });
        };
        for (number, line) in (2..).zip(head.lines()) {
            let text = without_comment(line).trim();
            let continues = line.starts_with([' ', '\t', '-', ']']);
            match (text.split_once(':').filter(|(key, _)| is_key(key.trim_end())), fields.last_mut()) {
                _ if text.is_empty() => {}
                (_, Some((_, _, lines))) if continues => lines.push(text),
                (Some((key, value)), _) => fields.push((key.trim_end(), number, vec![value.trim()])),
                (None, _) => complain(number, "this line is not `key: value`".into()),
            }
        }
        let mut map = Map::new();
        for (key, number, lines) in fields {
            let (value, closed) = loose_value(&lines);
            if !closed {
                complain(number, format!("a quote or bracket in `{}` is not closed", super::excerpt(key)));
            }
            map.insert(key.to_owned(), value);
        }
        (Self(map), problem)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0.get(key)
    }

    pub fn remove(&mut self, key: &str) {
        self.0.remove(key);
    }

    /// The value of `key`, if it is text that is not blank.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    /// Whether `key` is `true`, quoted or not, in any letter case.
    pub fn is_true(&self, key: &str) -> bool {
        self.get(key) == Some(&Value::Bool(true))
            || self.text(key).is_some_and(|text| text.eq_ignore_ascii_case("true"))
    }

    /// The globs of `key`: a list or a string, each parted at the commas outside braces.
    pub fn patterns(&self, key: &str) -> Vec<String> {
        fn gather(value: &Value) -> Vec<String> {
            match value {
                Value::String(text) => braces::split_commas(text).into_iter().map(String::from).collect(),
                Value::Array(items) => items.iter().flat_map(gather).collect(),
                _ => Vec::new(),
            }
        }
        self.get(key).map(gather).unwrap_or_default()
    }
}

fn is_key(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-' | '.'))
}

fn without_comment(line: &str) -> &str {
    let starts_comment = |&(at, _): &(usize, &str)| at == 0 || line[..at].ends_with([' ', '\t']);
    let after_quotes = line.rfind(['"', '\'']).filter(|_| !line.trim_start().starts_with('#'));
    let mut marks = line.match_indices('#').filter(|&(at, _)| after_quotes.is_none_or(|quote| at > quote));
    marks.find(starts_comment).map_or(line, |(at, _)| &line[..at])
}

/// The value that a key's lines spell, and whether its quotes and brackets are closed.
fn loose_value(lines: &[&str]) -> (Value, bool) {
    let joined = lines.join(" ");
    let text = joined.trim();
    let mut closed = true;
    let items: Vec<&str> = if lines[0].is_empty() && text.starts_with('-') {
        lines[1..].iter().map(|line| line.trim_start_matches('-').trim()).collect()
    } else if let Some(inner) =
        text.strip_prefix('[').filter(|rest| rest.ends_with(']') || !rest.contains(']'))
    {
        closed = inner.ends_with(']');
        braces::split_commas(inner.strip_suffix(']').unwrap_or(inner))
    } else if text.starts_with(['"', '\'']) && braces::split_commas(text).iter().all(|item| is_quoted(item)) {
        braces::split_commas(text)
    } else {
        vec![text]
    };
    closed &= items.iter().all(|item| !item.starts_with(['"', '\'']) || item[1..].contains(&item[..1]));
    let mut values: Vec<Value> = items.iter().map(|item| item.trim_matches(['"', '\'']).into()).collect();
    (if values.len() == 1 { values.remove(0) } else { Value::Array(values) }, closed)
}

fn is_quoted(text: &str) -> bool {
    text.len() > 1 && ['"', '\''].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn splits_as_files_are_saved() {
        let document = split("\u{feff}--- \r\na: 1\r\n---\r\nbody\r\n");
        assert_eq!(document, Document { head: Some("a: 1\r\n"), body: "body\r\n", lines_before_body: 3 });
        assert_eq!(split("---\n---").head, Some(""));
        for text in ["---\na: 1\n", "text\n---\na: 1\n---\n", "----\n---\n"] {
            assert_eq!((split(text).head, split(text).body), (None, text));
        }
    }

    #[test]
    fn strict_names_the_line_in_the_file() {
        assert_eq!(Fields::strict("a: 1\nglobs: *.py\n").unwrap_err().line, Some(3));
        assert!(Fields::strict("- a\n").is_err());
    }

    #[test]
    fn loose_reads_every_spelling_of_globs() {
        for spelling in [
            "*.py,*.{c,h}",
            "*.py, *.{c,h} # sources",
            "\"*.py, *.{c,h}\"",
            "\"*.py\", '*.{c,h}'",
            "[*.py, *.{c,h}]",
            "[\n  \"*.py\",\n  \"*.{c,h}\"\n]",
            "\n  - *.py\n  - \"*.{c,h}\"",
            "\r\n- *.py\r\n\t- *.{c,h}\r",
        ] {
            let head = format!("description: Use when: testing\nglobs: {spelling}\nalwaysApply: True\n");
            let (fields, problem) = Fields::loose(&head);
            assert_eq!(fields.patterns("globs"), ["*.py", "*.{c,h}"], "{spelling}");
            assert_eq!(fields.text("description"), Some("Use when: testing"));
            assert_eq!((fields.is_true("alwaysApply"), problem), (true, None), "{spelling}");
        }
    }

    #[test]
    fn loose_keeps_what_it_can_and_names_the_rest() {
        let (fields, problem) = Fields::loose("a: 1\nglobs: \"*.py\n");
        assert_eq!((fields.patterns("globs"), problem.unwrap().line), (vec!["*.py".into()], Some(3)));
        assert_eq!(Fields::loose("stray words\nglobs: *.py\n").1.unwrap().line, Some(2));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_readable_key_survives_any_neighbour(noise in r#"[-aé:\[\]{}"', #\n\t*]{0,30}"#) {
            let (fields, _) = Fields::loose(&format!("globs: *.py\nb: {noise}"));
            prop_assert_eq!(fields.patterns("globs"), ["*.py"]);
        }
    }
}
