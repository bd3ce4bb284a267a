//! An answer, laid out for a person.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

use anstyle::Style;
use anyhow::Result;
use indexmap::IndexMap;
use instructd_proto::wire::{Answer, Dialect, Skipped, Source, State, Why};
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
    let mut skipped: IndexMap<&str, Vec<Row>> = IndexMap::new();
    for entry in &answer.skipped {
        skipped.entry(&entry.message).or_default().push(skipped_row(entry, &paths));
    }
    let rows =
        Vec::from_iter(sources.chain(skipped.into_iter().flat_map(|(why, rows)| explained(rows, why))));
    let width =
        rows.iter().map(|row| row.name.chars().count()).filter(|it| *it <= NAME_COLUMN).max().unwrap_or(0);

    let mut text = String::new();
    writeln!(text, "{BOLD}{}{BOLD:#} in {}", agent_name(&answer.dialect), paths.show(&answer.root))?;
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
            "{number} loaded, {bytes}; {WARN}a limit was reached, so the agent may load more{WARN:#}"
        )?,
    }
    Ok(terminal::stdout().write_all(text.as_bytes())?)
}

/// The agent's own name, such as "Claude Code" for `claude`.
pub fn agent_name(dialect: &Dialect) -> &str {
    instructd_agents::all()
        .find(|it| it.is_real() && it.id == dialect.name())
        .map_or(dialect.name(), |it| it.name)
}

/// An enum value as it is on the wire, in words.
pub fn words(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().replace('_', " ")
}

/// Files that are skipped for one reason have it below the last of them.
fn explained(mut rows: Vec<Row>, why: &str) -> Vec<Row> {
    let why =
        if rows.len() > 1 { format!("for each of the {} above: {why}", rows.len()) } else { why.to_owned() };
    rows.last_mut().into_iter().for_each(|last| last.details.push(why.clone()));
    rows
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
    Row { style: WARN, verdict: "skipped".to_owned(), name, summary, details: Vec::new() }
}
