//! An answer, laid out for a person.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

use anstyle::Style;
use anyhow::Result;
use instructd_proto::wire::{Answer, Skipped, Source, State, Why};
use serde::Serialize;

use crate::terminal::{self, BAD, BOLD, DIM, GOOD, Paths, Plain, WARN, count, size};

/// A longer name pushes its own row to the right, not all rows.
const NAME_COLUMN: usize = 40;

struct Row {
    style: Style,
    verdict: String,
    name: String,
    summary: String,
    /// Each on a line of its own.
    details: Vec<String>,
}

pub fn print(answer: &Answer, home: &Path) -> Result<()> {
    let paths = Paths { root: &answer.root, home };
    let sources = answer.sources.iter().map(|source| source_row(source, &paths));
    let rows: Vec<Row> =
        sources.chain(answer.skipped.iter().map(|entry| skipped_row(entry, &paths))).collect();
    let width =
        rows.iter().map(|row| row.name.chars().count()).filter(|it| *it <= NAME_COLUMN).max().unwrap_or(0);

    let mut text = String::new();
    writeln!(text, "{BOLD}{}{BOLD:#} in {}", answer.dialect, paths.show(&answer.root))?;
    for Row { style, verdict, name, summary, details } in rows {
        writeln!(text, "  {style}{verdict:<7}{style:#}  {name:<width$}  {summary}")?;
        for detail in details {
            writeln!(text, "           {DIM}{}{DIM:#}", Plain::line(detail))?;
        }
    }
    let loaded = || answer.sources.iter().filter(|source| source.state == State::Loaded);
    let (number, bytes) =
        (count(loaded().count(), "source"), size(loaded().map(|source| source.bytes).sum()));
    match &answer.error {
        Some(error) => writeln!(text, "{BAD}no answer:{BAD:#} {}", Plain::line(error))?,
        None if answer.complete => writeln!(text, "{number} loaded, {bytes}")?,
        None => writeln!(
            text,
            "{number} loaded, {bytes}; {WARN}a limit was met, so the agent may load more{WARN:#}"
        )?,
    }
    Ok(terminal::stdout().write_all(text.as_bytes())?)
}

/// An enum value as it is on the wire, in words.
pub fn words(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

fn source_row(source: &Source, paths: &Paths<'_>) -> Row {
    let file = source.path.iter().map(|path| paths.show(path));
    let name = file
        .chain(source.key.iter().map(|key| format!("({})", Plain::line(key))))
        .collect::<Vec<_>>()
        .join(" ");
    let mut facts = Vec::from_iter((source.state == State::Loaded).then(|| size(source.bytes)));
    facts.push(words(source.scope));
    facts.extend(source.real_path.iter().map(|real| format!("a link to {}", paths.show(real))));
    facts.extend(source.by.iter().map(|by| match source.why {
        Why::Import => format!("imported by {}", paths.show(by)),
        Why::Setting => format!("named in {}", paths.show(by)),
        _ => format!("for {}", paths.show(by)),
    }));
    facts.extend(source.imports.iter().map(|import| format!("with {}", paths.show(import))));
    let (style, verdict) = match source.state {
        State::Loaded if source.cut_bytes > 0 => (WARN, "cut".to_owned()),
        State::Loaded => (GOOD, words(source.state)),
        State::Error => (BAD, words(source.state)),
        _ => (DIM, words(source.state)),
    };
    let details = source.error.iter().chain(source.notes.iter().map(|note| &note.message)).cloned().collect();
    Row { style, verdict, name, summary: facts.join(", "), details }
}

fn skipped_row(entry: &Skipped, paths: &Paths<'_>) -> Row {
    let line = entry.line.map(|line| format!(":{line}")).unwrap_or_default();
    let (name, summary) = match &entry.by {
        Some(by) => (paths.show(&entry.path), format!("{} ({}{line})", words(entry.reason), paths.show(by))),
        None => (paths.show(&entry.path) + &line, words(entry.reason)),
    };
    Row { style: WARN, verdict: "skipped".to_owned(), name, summary, details: vec![entry.message.clone()] }
}
