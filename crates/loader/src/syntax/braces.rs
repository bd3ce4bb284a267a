//! `{a,b}` in a glob, expanded within a budget.

use std::ops::Range;

use instructd_proto::limits::{BRACE_WORK_BYTES, GLOB_PATTERNS};

use super::{Problem, excerpt};

/// Which `}` ends a group.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Nesting {
    /// Its partner, as in a shell.
    Balanced,
    /// The first one.
    Flat,
}

/// Parts `text` at the commas outside braces, and trims the parts. Blank ones are dropped.
pub fn split_commas(text: &str) -> Vec<&str> {
    top_level_parts(text).into_iter().filter(|part| !part.is_empty()).collect()
}

fn top_level_parts(text: &str) -> Vec<&str> {
    let mut depth = 0_isize;
    let parts = text.split(|c: char| {
        depth += isize::from(c == '{') - isize::from(c == '}');
        c == ',' && depth == 0
    });
    parts.map(str::trim).collect()
}

/// Expands every pattern. One that would pass the budget stays as it is, and is a problem.
pub fn expand(patterns: &[impl AsRef<str>], nesting: Nesting) -> (Vec<String>, Vec<Problem>) {
    let mut budget = Budget { patterns: GLOB_PATTERNS, bytes: BRACE_WORK_BYTES };
    let (mut expanded, mut problems) = (Vec::new(), Vec::new());
    for pattern in patterns.iter().map(AsRef::as_ref) {
        if !pattern.contains('{') {
            expanded.push(pattern.to_owned());
        } else if let Some(found) = budget.expand(pattern, nesting) {
            expanded.extend(found);
        } else {
            expanded.push(pattern.to_owned());
            problems.push(Problem::new(format!(
                "`{}` is not expanded: its braces pass the limit of {GLOB_PATTERNS} patterns",
                excerpt(pattern)
            )));
        }
    }
    (expanded, problems)
}

struct Budget {
    patterns: usize,
    bytes: usize,
}

impl Budget {
    fn expand(&mut self, pattern: &str, nesting: Nesting) -> Option<Vec<String>> {
        let (mut done, mut pending) = (Vec::new(), vec![pattern.to_owned()]);
        while let Some(next) = pending.pop() {
            let Some(group) = first_group(&next, nesting) else {
                done.push(next);
                continue;
            };
            let choices = match nesting {
                Nesting::Balanced => top_level_parts(&next[group.clone()]),
                Nesting::Flat => next[group.clone()].split(',').map(str::trim).collect(),
            };
            self.bytes = self.bytes.checked_sub(next.len())?;
            let count = done.len() + pending.len() + choices.len();
            if count > self.patterns || count * pattern.len() > self.bytes {
                return None;
            }
            let (before, after) = (&next[..group.start - 1], &next[group.end + 1..]);
            pending.extend(choices.iter().rev().map(|choice| format!("{before}{choice}{after}")));
        }
        self.patterns = self.patterns.saturating_sub(done.len());
        self.bytes = self.bytes.saturating_sub(done.len() * pattern.len());
        Some(done)
    }
}

/// What stands inside the first pair of braces.
fn first_group(pattern: &str, nesting: Nesting) -> Option<Range<usize>> {
    let start = match nesting {
        Nesting::Balanced => pattern.match_indices('{').find(|&(at, _)| !pattern[..at].ends_with('\\'))?.0,
        Nesting::Flat => pattern.find('{')?,
    } + 1;
    let mut depth = 1;
    let length = pattern[start..].find(|c: char| {
        depth += i32::from(c == '{' && nesting == Nesting::Balanced) - i32::from(c == '}');
        depth == 0
    })?;
    (length > 0).then_some(start..start + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expands_in_order() {
        assert_eq!(
            expand(&["{a,b}/*.{c, h}", "{"], Nesting::Balanced).0,
            ["a/*.c", "a/*.h", "b/*.c", "b/*.h", "{"]
        );
        assert_eq!(expand(&["x{,{b,c}}"], Nesting::Balanced).0, ["x", "xb", "xc"]);
        assert_eq!(expand(&["{a,{b,c}}"], Nesting::Flat).0, ["a}", "b", "c}"]);
    }

    #[test]
    fn one_pattern_past_the_budget_spares_the_others() {
        let bomb = "{a,b}".repeat(64);
        let (patterns, problems) = expand(&[&bomb, "{c,d}"], Nesting::Balanced);
        assert_eq!(patterns, [&bomb, "c", "d"]);
        assert!(problems[0].message.contains("limit of 1000"));
    }
}
