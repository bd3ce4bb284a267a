//! A fix as a unified diff.

use std::fmt::Write as _;

use anstyle::Style;
use anyhow::Result;
use instructd_core::doctor::Change;
use instructd_core::text;
use similar::TextDiff;

use crate::terminal::{BAD, BOLD, GOOD, Paths, Plain};

pub fn text(change: &Change, paths: &Paths<'_>) -> Result<String> {
    let new = paths.show(&change.path);
    let old = change.renamed_from.as_ref().map_or_else(|| new.clone(), |path| paths.show(path));
    let mut shown = format!("{BOLD}diff --git a/{old} b/{new}{BOLD:#}\n");
    if old != new {
        writeln!(shown, "rename from {old}\nrename to {new}")?;
    }
    let before = change.before.as_deref().unwrap_or_default();
    if before == change.after {
        return Ok(shown + "\n");
    }
    if text::strict(before).is_err() {
        writeln!(shown, "the same text, in UTF-8 instead of UTF-16")?;
    }
    let decode = |bytes| text::by_mark(bytes).unwrap_or_default();
    let (before, after) = (decode(before), decode(&change.after));
    let from = if change.before.is_some() { format!("a/{old}") } else { "/dev/null".to_owned() };
    if change.before.is_none() {
        writeln!(shown, "new file mode 100644")?;
    }
    let patch =
        TextDiff::from_lines(&*before, &*after).unified_diff().header(&from, &format!("b/{new}")).to_string();
    for line in patch.lines() {
        let style = match line.chars().next() {
            _ if line.starts_with("--- ") || line.starts_with("+++ ") => BOLD,
            Some('+') => GOOD,
            Some('-') => BAD,
            _ => Style::new(),
        };
        writeln!(shown, "{style}{}{style:#}", Plain::lines(line))?;
    }
    Ok(shown + "\n")
}
