//! An explanation, laid out for a person: the table, then the reasons.

use std::fmt::Write as _;

use anstyle::Style;
use anyhow::Result;
use instructd_proto::wire::doctor::{Cause, Cell, Explanation, Row, Subject, Verdict};
use instructd_proto::wire::{Dialect, Reason};
use textwrap::core::display_width;

use super::paragraph;
use crate::terminal::{BAD, BOLD, DIM, GOOD, Paths, Plain, WARN};

/// A line of the table.
struct Line {
    label: String,
    size: String,
    cells: Vec<(String, Style)>,
}

pub fn text(explanation: &Explanation, paths: &Paths<'_>, width: usize) -> Result<String> {
    let Explanation { cwd, subject, files, agents, .. } = explanation;
    let start = if *cwd == explanation.root { "the root".to_owned() } else { paths.show(cwd) };
    let title = match (subject, &explanation.path) {
        (Subject::SourceFile, Some(path)) => {
            format!("When an agent starts in {start} and reads {}:", paths.show(path))
        }
        _ => format!("When an agent starts in {start}:"),
    };
    let mut text = paragraph(&title, "", "", width) + "\n";
    if files.is_empty() {
        return Ok(text + "No instruction file applies.\n");
    }
    let mut lines: Vec<Line> = files.iter().map(|row| line(row, paths)).collect();
    if *subject != Subject::InstructionFile {
        let when = if *subject == Subject::Folder { "at the start" } else { "in all" };
        let total = |label: String, cells: Vec<String>| Line {
            label,
            size: String::new(),
            cells: cells.into_iter().map(|it| (it, Style::new())).collect(),
        };
        lines.push(total(format!("bytes {when}"), agents.iter().map(|it| it.bytes.to_string()).collect()));
        lines.push(total(
            "tokens, estimated".into(),
            agents.iter().map(|it| format!("~{}", it.tokens)).collect(),
        ));
    }
    let names: Vec<_> = agents.iter().map(|agent| agent.dialect.name()).collect();
    text += &table(&names, &lines, width)?;
    for row in files {
        text += &reasons(row, *subject == Subject::InstructionFile, paths, width)?;
    }
    if !explanation.complete {
        writeln!(text, "\n{WARN}A limit was met, so there may be more.{WARN:#}")?;
    }
    Ok(text)
}

fn line(row: &Row, paths: &Paths<'_>) -> Line {
    let cells = row.cells.iter().map(word).map(|(word, style)| (word.to_owned(), style)).collect();
    Line { label: paths.show(&row.path), size: format!("{} bytes, ~{} tokens", row.bytes, row.tokens), cells }
}

fn word(cell: &Cell) -> (&'static str, Style) {
    match (cell.verdict, cell.reason.unwrap_or(Reason::Unknown)) {
        (Verdict::Loaded, _) => ("loaded", GOOD),
        (Verdict::Cut, _) => ("cut", WARN),
        (Verdict::OnRead, _) => ("on read", GOOD),
        (Verdict::OnRequest, _) => ("on call", GOOD),
        (Verdict::Empty, _) => ("empty", DIM),
        (Verdict::Error, _) | (_, Reason::NotAFile | Reason::Unreadable) => ("error", BAD),
        (_, Reason::NotRead) => ("-", DIM),
        (_, Reason::Duplicate) => ("copy", DIM),
        (_, Reason::NoMatch) => ("no match", DIM),
        (_, Reason::Shadowed) => ("shadowed", WARN),
        (_, Reason::Excluded | Reason::Disabled | Reason::Unsupported) => ("off", WARN),
        (_, Reason::NeedsApproval | Reason::Untrusted) => ("blocked", WARN),
        (_, Reason::OverBudget | Reason::TooLarge | Reason::TooBroad) => ("no room", WARN),
        (_, Reason::OutOfReach | Reason::TooDeep) => ("too far", WARN),
        (_, Reason::WrongExtension) => ("ending", WARN),
        (_, Reason::IgnoredSetting) => ("ignored", WARN),
        (_, Reason::BrokenLink | Reason::BrokenImport) => ("broken", BAD),
        (_, Reason::InvalidSettings | Reason::InvalidFrontmatter | Reason::InvalidGlob) => ("invalid", BAD),
        _ => ("skipped", WARN),
    }
}

/// Where names and cells do not fit side by side, each name stands above its cells.
fn table(names: &[&str], lines: &[Line], width: usize) -> Result<String> {
    let widest =
        |at: usize| lines.iter().map(|line| line.cells[at].0.len()).fold(names[at].len(), usize::max);
    let columns: Vec<usize> = (0..names.len()).map(widest).collect();
    let needed = |gap: usize| columns.iter().map(|column| column + gap).sum::<usize>();
    let gap = if needed(2) <= width { 2 } else { 1 };
    let label_width = lines.iter().map(|line| display_width(&line.label)).max().unwrap_or(0);
    let size_width = lines.iter().map(|line| line.size.len()).max().unwrap_or(0);
    let margin = Some(label_width + 2 + size_width).filter(|margin| margin + needed(gap) <= width);
    // Cells that stand below their name are set off from it.
    let indent = margin.unwrap_or(width.saturating_sub(needed(gap)).min(4 - gap));
    let rule = format!("{DIM}{}{DIM:#}\n", "─".repeat(indent + needed(gap)));
    let cells = |cells: &[(String, Style)]| {
        let (mut shown, mut padding) = (String::new(), if margin.is_some() { 0 } else { indent });
        for ((word, style), column) in cells.iter().zip(&columns) {
            shown += &format!("{:1$}{style}{word}{style:#}", "", padding + gap);
            padding = column - word.len();
        }
        shown
    };
    let heads: Vec<_> = names.iter().map(|name| ((*name).to_owned(), BOLD)).collect();
    let mut text = format!("{:1$}{2}\n{rule}", "", margin.unwrap_or(0), cells(&heads));
    let totals = lines.iter().position(|line| line.size.is_empty());
    for (at, Line { label, size, cells: row }) in lines.iter().enumerate() {
        text.extend((Some(at) == totals).then_some(rule.as_str()));
        let (taken, row) = (display_width(label), cells(row));
        match margin {
            Some(margin) => writeln!(text, "{label}{DIM}{size:>0$}{DIM:#}{row}", margin - taken)?,
            None if size.is_empty() => writeln!(text, "{DIM}{label}{DIM:#}\n{row}")?,
            None if taken + size.len() + 3 > width => {
                writeln!(text, "{BOLD}{label}{BOLD:#}\n{DIM}({size}){DIM:#}\n{row}")?
            }
            None => writeln!(text, "{BOLD}{label}{BOLD:#} {DIM}({size}){DIM:#}\n{row}")?,
        }
    }
    Ok(text)
}

/// Why a row's cells say what they do; agents with the same reason share it. Unless `in_full`, only losses.
fn reasons(row: &Row, in_full: bool, paths: &Paths<'_>, width: usize) -> Result<String> {
    let mut groups: Vec<(Vec<&Dialect>, Vec<String>)> = Vec::new();
    for cell in &row.cells {
        let is_loss = ![GOOD, DIM].contains(&word(cell).1);
        let is_told = is_loss || in_full || cell.causes.iter().any(|cause| cause.key.is_some());
        let mut steps: Vec<String> = match cell.is_unsought {
            true if in_full => vec!["it is not among the files that they look for here".to_owned()],
            _ => cell.causes.iter().filter(|_| is_told).map(|cause| step(cause, row, paths)).collect(),
        };
        steps.extend(
            (in_full && !cell.globs.is_empty()).then(|| format!("its globs: {}", cell.globs.join(", "))),
        );
        steps.extend(
            cell.notes.iter().map(|note| note.message.replace(&format!(" {}/", paths.root.display()), " ")),
        );
        match groups.iter_mut().find(|(_, known)| *known == steps) {
            Some((dialects, _)) => dialects.push(&cell.dialect),
            None if steps.is_empty() => {}
            None => groups.push((vec![&cell.dialect], steps)),
        }
    }
    let mut text = String::new();
    if !groups.is_empty() {
        writeln!(text, "\n{BOLD}{}{BOLD:#}", paths.show(&row.path))?;
    }
    for (dialects, steps) in groups {
        let names: Vec<_> = dialects.iter().map(|dialect| dialect.name()).collect();
        text +=
            &paragraph(&format!("{}: {}", names.join(", "), Plain::line(&steps[0])), "  ", "      ", width);
        text.extend(
            steps[1..]
                .iter()
                .map(|step| paragraph(&Plain::line(step).to_string(), "    - ", "      ", width)),
        );
    }
    Ok(text)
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
