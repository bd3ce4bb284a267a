//! An explanation, laid out for a person: what each agent does with each file, then the reasons.

use anstyle::Style;
use instructd_agents::Agent;
use instructd_proto::wire::doctor::{Explanation, Row, Subject};
use textwrap::core::display_width;

use super::layout::{Layout, Word, grouped, word};
use super::{reasons, subagents};
use crate::terminal::{BOLD, DIM, GOOD, Plain, WARN, count, paragraph};

const GAP: usize = 2;

/// Files that each agent treats alike.
struct Fate {
    /// The name of each, and its size.
    files: Vec<(String, String)>,
    words: Vec<Word>,
}

pub fn text(mut explanation: Explanation, layout: &Layout<'_>) -> String {
    let Layout { paths, width, shows_all } = *layout;
    let hidden = if shows_all { 0 } else { keep_those_in_use(&mut explanation) };
    let Explanation { cwd, subject, files, agents, .. } = &explanation;
    let start = if *cwd == explanation.root { "the root".to_owned() } else { paths.show(cwd) };
    let title = match (subject, &explanation.path) {
        (Subject::SourceFile, Some(path)) => {
            format!("When an agent starts in {start} and reads {}:", paths.show(path))
        }
        _ => format!("When an agent starts in {start}:"),
    };
    let mut text = paragraph(&title, "", "", width) + "\n";
    let subagents = subagents::text(&explanation.subagents, layout);
    if files.is_empty() {
        return text + "No instruction file applies.\n" + &subagents;
    }
    let fates = fates(files, layout);
    let names: Vec<_> = agents.iter().map(|agent| agent.dialect.name()).collect();
    let totals = match subject {
        Subject::InstructionFile => None,
        Subject::Folder => Some("tokens at the start"),
        _ => Some("tokens in all"),
    };
    let totals =
        totals.map(|label| (label, Vec::from_iter(agents.iter().map(|it| format!("~{}", it.tokens)))));
    text += &table(&names, &fates, totals.as_ref(), width)
        .unwrap_or_else(|| list(&names, &fates, totals.as_ref(), width));
    text += &reasons::text(files, *subject == Subject::InstructionFile, layout);
    text += &subagents;
    if !explanation.kept.is_empty() {
        text += "\nThe hook and sync pass these on to no other agent:\n";
    }
    for entry in &explanation.kept {
        let words = Plain::line(format!("{}: {}", paths.show(&entry.path), entry.message)).to_string();
        text += &paragraph(&words, "  ", "    ", width);
    }
    if !explanation.complete {
        text += &format!("\n{WARN}A limit was reached, so there may be more.{WARN:#}\n");
    }
    let is_shown = |agent: &&Agent| agents.iter().any(|column| column.dialect == agent.dialect());
    let unchecked = instructd_agents::all().filter(|agent| !agent.is_checked()).filter(is_shown);
    let unchecked = Vec::from_iter(unchecked.map(|agent| agent.name)).join(", ");
    if !unchecked.is_empty() {
        let words = format!("Taken from docs, and not checked against the agent: {unchecked}.");
        text += &format!("\n{DIM}{}{DIM:#}\n", paragraph(&words, "", "", width).trim_end());
    }
    if hidden > 0 {
        text += &format!(
            "\n{DIM}`--all` adds {} of which there is no sign here.{DIM:#}\n",
            count(hidden, "agent")
        );
    }
    text
}

/// Takes out the columns that are not in use, unless none is. Returns how many real agents are not shown.
fn keep_those_in_use(explanation: &mut Explanation) -> usize {
    let Explanation { agents, files, in_use, .. } = explanation;
    if in_use.is_empty() {
        return 0;
    }
    files.iter_mut().for_each(|row| row.cells.retain(|cell| in_use.contains(&cell.dialect)));
    explanation.subagents.retain(|it| in_use.contains(&it.dialect));
    // Where the agents are named, all are in use.
    let are_named = agents.extract_if(.., |column| !in_use.contains(&column.dialect)).count() == 0;
    instructd_agents::all().filter(|it| !are_named && it.is_real() && !in_use.contains(&it.dialect())).count()
}

fn fates(rows: &[Row], layout: &Layout<'_>) -> Vec<Fate> {
    let groups = grouped(rows, |row| Vec::from_iter(row.cells.iter().map(word)));
    let fate = |(words, rows): (Vec<Word>, Vec<&Row>)| {
        let (named, rest) = layout.named(&rows);
        let size = |rows: &[&Row]| format!("~{}", rows.iter().map(|row| row.sent_tokens).sum::<usize>());
        let mut files = Vec::from_iter(named.iter().map(|row| (layout.paths.show(&row.path), size(&[row]))));
        files.extend((!rest.is_empty()).then(|| (format!("and {} more", rest.len()), size(rest))));
        Fate { files, words }
    };
    groups.into_iter().map(fate).collect()
}

/// A label, and a figure for each agent.
type Totals = (&'static str, Vec<String>);

/// A column for each agent, if that fits. A name that is too long gets a line of its own.
fn table(names: &[&str], fates: &[Fate], totals: Option<&Totals>, width: usize) -> Option<String> {
    let widest = |at: usize| {
        let words = fates.iter().map(|fate| fate.words[at].0.len());
        words.chain(totals.map(|(_, figures)| figures[at].len())).fold(names[at].len(), usize::max)
    };
    let columns: Vec<usize> = (0..names.len()).map(widest).collect();
    let files = || fates.iter().flat_map(|fate| &fate.files);
    let size_width = files().map(|(_, size)| size.len()).fold("tokens".len(), usize::max);
    let right = size_width + columns.iter().map(|column| column + GAP).sum::<usize>();
    let least = totals.map_or(0, |(label, _)| label.len().saturating_sub(size_width));
    let wanted = files().map(|(name, _)| display_width(name) + GAP).fold(least, usize::max);
    let margin = Some(wanted.min(width.checked_sub(right)?)).filter(|margin| *margin >= wanted.min(24))?;

    let cells = |cells: &mut dyn Iterator<Item = (&str, Style)>| {
        let (mut shown, mut padding) = (String::new(), 0);
        for ((word, style), column) in cells.zip(&columns) {
            shown += &format!("{:1$}{style}{word}{style:#}", "", padding + GAP);
            padding = column - word.len();
        }
        shown
    };
    let rule = format!("{DIM}{}{DIM:#}\n", "─".repeat(margin + right));
    let heads = cells(&mut names.iter().map(|name| (*name, BOLD)));
    let mut text = format!("{DIM}{:>1$}{DIM:#}{heads}\n{rule}", "tokens", margin + size_width);
    for fate in fates {
        let words = cells(&mut fate.words.iter().copied());
        for (name, size) in &fate.files {
            let (name, room) = match margin.checked_sub(display_width(name)) {
                Some(room @ 1..) => (name.clone(), room),
                _ => (format!("{name}\n"), margin),
            };
            text += &format!("{name}{DIM}{size:>0$}{DIM:#}{words}\n", room + size_width);
        }
    }
    if let Some((label, figures)) = totals {
        let figures = cells(&mut figures.iter().map(|figure| (figure.as_str(), Style::new())));
        text += &format!("{rule}{label:0$}{figures}\n", margin + size_width);
    }
    Some(text)
}

/// For more agents than fit side by side: the files, and below them the agents for each verdict.
fn list(names: &[&str], fates: &[Fate], totals: Option<&Totals>, width: usize) -> String {
    let mut blocks = Vec::new();
    for Fate { files, words } in fates {
        let mut block = String::new();
        for (name, size) in files {
            let size = format!("({size} tokens)");
            let gap = if display_width(name) + size.len() < width { ' ' } else { '\n' };
            block += &format!("{BOLD}{name}{BOLD:#}{gap}{DIM}{size}{DIM:#}\n");
        }
        let mut kinds: Vec<Word> = words.iter().copied().filter(|word| word.0 != "-").collect();
        kinds.sort_by_key(|(word, style)| (*style != GOOD, *word));
        kinds.dedup();
        for (kind, style) in &kinds {
            let agents = names.iter().zip(words).filter(|(_, word)| word.0 == *kind).map(|(name, _)| *name);
            let label = format!("  {style}{kind:8}{style:#}  ");
            block += &paragraph(&Vec::from_iter(agents).join(", "), &label, &" ".repeat(12), width);
        }
        block.extend(kinds.is_empty().then_some("  None of these agents looks for it.\n"));
        blocks.push(block);
    }
    blocks.extend(totals.map(|(label, figures)| {
        // A name stays on one line with its figure.
        let each = names.iter().zip(figures).map(|(name, figure)| format!("{name}\u{a0}{figure}"));
        let lines = paragraph(&Vec::from_iter(each).join(", "), "  ", "  ", width).replace('\u{a0}', " ");
        format!("{BOLD}{label}{BOLD:#}\n{lines}")
    }));
    blocks.join("\n")
}
