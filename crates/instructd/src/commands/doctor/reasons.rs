//! Why the cells of an explanation say what they do.

use indexmap::IndexMap;
use instructd_proto::wire::doctor::{Cause, Cell, Row};

use super::layout::{self, Layout};
use crate::commands::report::agent_name;
use crate::terminal::{BOLD, DIM, GOOD, Paths, Plain, paragraph};

/// A cause, and then the causes of that.
type Chain = Vec<String>;

/// Each reason is told once, with all its agents and below all its files. Unless `in_full`, only losses are told.
pub fn text(rows: &[Row], in_full: bool, layout: &Layout<'_>) -> String {
    let mut files_of: IndexMap<(Chain, Vec<&str>), Vec<usize>> = IndexMap::new();
    for (index, row) in rows.iter().enumerate() {
        let mut agents_of: IndexMap<Chain, Vec<&str>> = IndexMap::new();
        for cell in &row.cells {
            for chain in chains(cell, row, in_full, layout.paths) {
                agents_of.entry(chain).or_default().push(agent_name(&cell.dialect));
            }
        }
        agents_of.into_iter().for_each(|reason| files_of.entry(reason).or_default().push(index));
    }
    let mut reasons_of: IndexMap<Vec<usize>, String> = IndexMap::new();
    for ((chain, agents), files) in files_of {
        *reasons_of.entry(files).or_default() += &reason(&chain, &agents, layout.width);
    }
    let mut text = String::new();
    for (files, reasons) in reasons_of {
        let (named, rest) = layout.named(&files);
        text.push('\n');
        text.extend(named.iter().map(|at| format!("{BOLD}{}{BOLD:#}\n", layout.paths.show(&rows[*at].path))));
        text.extend((!rest.is_empty()).then(|| format!("and {} more\n", rest.len())));
        text += &reasons;
    }
    text
}

fn reason(chain: &[String], agents: &[&str], width: usize) -> String {
    let first = match agents {
        [agent] if chain[0].contains(agent) => chain[0].clone(),
        _ => format!("{}: {}", agents.join(", "), chain[0]),
    };
    let line =
        |words: &str, bullet: &str| paragraph(&Plain::line(words).to_string(), bullet, "      ", width);
    line(&first, "  ") + &String::from_iter(chain[1..].iter().map(|step| line(step, "    - ")))
}

/// Why the agent gets the file or does not, and then each note on it.
fn chains(cell: &Cell, row: &Row, in_full: bool, paths: &Paths<'_>) -> Vec<Chain> {
    let is_loss = ![GOOD, DIM].contains(&layout::word(cell).1);
    let is_told = is_loss || in_full || cell.causes.iter().any(|cause| cause.key.is_some());
    let mut steps: Chain = match cell.is_unsought {
        true if in_full => vec!["it is not among the files that they look for here".to_owned()],
        _ => cell.causes.iter().filter(|_| is_told).map(|cause| step(cause, row, paths)).collect(),
    };
    steps
        .extend((in_full && !cell.globs.is_empty()).then(|| format!("its globs: {}", cell.globs.join(", "))));
    steps.extend(cell.description.as_ref().filter(|_| in_full).map(|text| match text.as_str() {
        "" => "the model is told only its name".to_owned(),
        text => format!("the model is told: {text}"),
    }));
    let root = format!(" {}/", paths.root.display());
    let notes =
        indexmap::IndexSet::<_>::from_iter(cell.notes.iter().map(|it| vec![it.message.replace(&root, " ")]));
    [steps].into_iter().chain(notes).filter(|chain| !chain.is_empty()).collect()
}

fn step(cause: &Cause, row: &Row, paths: &Paths<'_>) -> String {
    let about = if cause.path == row.path { String::new() } else { format!("{}: ", paths.show(&cause.path)) };
    let place = match (&cause.by, cause.line) {
        (Some(by), Some(line)) => format!(" (by {}:{line})", paths.show(by)),
        (Some(by), None) => format!(" (by {})", paths.show(by)),
        (None, Some(line)) => format!(" (line {line})"),
        (None, None) => String::new(),
    };
    format!("{about}{}{place}", cause.message)
}
