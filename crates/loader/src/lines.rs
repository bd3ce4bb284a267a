//! Texts are compared by their lines.

use std::collections::HashSet;

/// The lines that say something. An import does not, nor does the opening that only names file or agent.
pub fn said(text: &str) -> impl Iterator<Item = &str> {
    let is_one_word = |line: &str| !line.contains(char::is_whitespace);
    let is_filler = move |line: &str| {
        let title = line.strip_prefix("# ");
        line.is_empty()
            || line.starts_with('@') && is_one_word(line)
            || title.is_some_and(|title| title.ends_with(".md") && is_one_word(title))
            || line.starts_with("This file provides guidance to ") && line.ends_with(" repository.")
    };
    text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).filter(move |line| !is_filler(line))
}

/// Half of their lines are shared, and not all. Headings and fences are alike in unrelated texts too.
pub fn have_drifted(first: &HashSet<&str>, second: &HashSet<&str>) -> bool {
    let is_body = |line: &&&str| !line.starts_with(['#', '`']) && line.contains(char::is_alphanumeric);
    let shared = first.intersection(second).filter(is_body).count();
    let total = first.iter().chain(second).filter(is_body).count();
    first != second && shared >= 2 && 4 * shared >= total
}
