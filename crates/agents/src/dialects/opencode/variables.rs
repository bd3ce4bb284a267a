//! Finds `{env:NAME}` and `{file:PATH}` in a text.

use std::sync::LazyLock;

use regex::{Captures, Regex};

pub static ENV: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\{env:([^}]+)\}").expect("a valid pattern"));
pub static FILE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{file:([^}]+)\}").expect("a valid pattern"));

/// The matches of `kind`, but for those on a line that starts with `//`.
pub fn find<'t>(kind: &'static Regex, text: &'t str) -> impl Iterator<Item = Captures<'t>> {
    let (mut line_end, mut is_comment) = (0, false);
    kind.captures_iter(text).filter(move |found| {
        let start = found.get_match().start();
        if start >= line_end {
            let line = &text[text[..start].rfind('\n').map_or(0, |at| at + 1)..];
            is_comment = line.trim_start().starts_with("//");
            line_end = text[start..].find('\n').map_or(text.len(), |at| start + at);
        }
        !is_comment
    })
}
