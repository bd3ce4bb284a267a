//! The overview, laid out to fit one screen.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use instructd_context::Share;
use instructd_doctor::AgentShares;
use instructd_proto::wire::doctor::{Finding, Severity};
use textwrap::core::display_width;

use super::cures::{self, Cure};
use super::facts::{Facts, Hook};
use crate::commands::report::words;
use crate::terminal::{BAD, BOLD, DIM, GOOD, Paths, Plain, WARN, count, paragraph, percent};

/// A screen of 24 lines also holds the next prompt.
const HEIGHT: usize = 23;
const CURES_SHOWN: usize = 2;
const PROBLEMS_SHOWN: usize = 3;
const LINES_OF_A_CAUSE: usize = 2;
/// More agents than this stand in two columns.
const ONE_COLUMN: usize = 7;
const BAR: usize = 12;
/// The most columns that a folder's name takes beside a share: in one column, and in two.
const FOLDER: [usize; 2] = [12, 7];
const INDENT: &str = "    ";

pub fn text(facts: &Facts, home: &Path, width: usize) -> String {
    let (root, width) = (&facts.overview.diagnosis.root, width.min(100));
    let name = Plain::line(root.file_name().unwrap_or_default().display()).to_string();
    let name = format!("{BOLD}{}{BOLD:#}", end_of(&name, width / 2));
    let top = match facts.overview.diagnosis.files {
        0 => paragraph(
            &format!(
                "{name} has no instruction files yet. Most agents read an AGENTS.md in its root, so write \
                 that one first, and run `instructd` again."
            ),
            "",
            "",
            width,
        ),
        files => format!("{name} has {}.\n\n{}", count(files, "instruction file"), shares(facts, width)),
    };
    let cures: String = cures::of(facts).take(CURES_SHOWN).map(|it| cure(&it, width)).collect();
    let next = if cures.is_empty() { cures } else { format!("What would help:\n{cures}") };
    let more = "`instructd explain` shows who reads what, and `instructd --help` all commands.";
    let more = format!("{DIM}{}{DIM:#}\n", paragraph(more, "", "", width).trim_end());

    let screen = |number, more: &str| {
        let problems = problems(facts, number, &Paths { root, home }, width);
        let parts = [&*top, &problems, &next, more].into_iter().filter(|part| !part.is_empty());
        Vec::from_iter(parts).join("\n")
    };
    let mut screens = (1..=PROBLEMS_SHOWN).rev().map(|number| screen(number, &more));
    screens.find(|screen| screen.lines().count() <= HEIGHT).unwrap_or_else(|| screen(1, ""))
}

fn shares(facts: &Facts, width: usize) -> String {
    let shares = &facts.overview.agents;
    if shares.iter().all(|it| it.shares[0].total == 0) {
        return paragraph(
            "None of their text is in a file that a clone has and an agent loads.",
            "",
            "",
            width,
        );
    }
    let title = match facts.overview.diagnosis.in_use[..] {
        [] => "There is no sign of any agent yet. Each would get this share, and these tokens:",
        _ if facts.problems().any(|it| it.only_here) => {
            "In a fresh clone, each agent in use gets this share. Its start's tokens follow:"
        }
        _ => "Each agent in use gets this share of the lines, and these tokens at its start:",
    };
    let is_compact = shares.len() > ONE_COLUMN || width < 80;
    let column = |part: Range<usize>| {
        let names = shares[part.clone()].iter().map(|it| it.agent.name.len()).max().unwrap_or(0);
        Vec::from_iter(part.map(|at| cell(&shares[at], facts.hooks[at], names, is_compact)))
    };
    let widest = |cells: &[String]| cells.iter().map(|cell| display_width(cell)).max().unwrap_or(0);
    let half = shares.len().div_ceil(2);
    let (left, right) = match (column(0..half), column(half..shares.len())) {
        (left, right) if is_compact && widest(&left) + widest(&right) <= width => (left, right),
        _ => (column(0..shares.len()), Vec::new()),
    };
    let margin = widest(&left).max((width / 2 - 2).min(width - widest(&right)));
    let rows = left.iter().enumerate().map(|(row, cell)| match right.get(row) {
        Some(right) => format!("{cell}{:1$}{right}\n", "", margin - display_width(cell)),
        None => format!("{cell}\n"),
    });
    paragraph(title, "", "", width) + &rows.collect::<String>()
}

fn cell(
    of_agent @ AgentShares { agent, shares, start_tokens }: &AgentShares,
    hook: Hook,
    names: usize,
    is_compact: bool,
) -> String {
    let (shown @ &Share { total, gets, pointed, .. }, lowest) =
        (Share::telling(shares), Share::lowest(shares));
    let folder = Plain::line(lowest.start.strip_prefix(&shares[0].start).unwrap_or(&lowest.start).display())
        .to_string();
    let folder = end_of(&folder, FOLDER[usize::from(is_compact)]);
    let (style, short, long) = match hook {
        _ if shown.is_whole() => (GOOD, String::new(), String::new()),
        Hook::Delivers => (GOOD, " + hook".into(), "  its hook delivers the rest".to_owned()),
        _ if !of_agent.has_a_gap() => (GOOD, " + pointers".into(), "  it is pointed to the rest".to_owned()),
        _ if *shown != shares[0] => (WARN, format!(" in {folder}/"), format!("  when started in {folder}/")),
        _ if lowest != shown => (
            WARN,
            String::new(),
            format!("  {} when started in {folder}/", percent(lowest.gets, lowest.total)),
        ),
        _ if pointed > 0 => {
            (WARN, String::new(), format!("  it is pointed to {} more", percent(pointed, total)))
        }
        _ => (WARN, String::new(), String::new()),
    };
    let gap = if is_compact { " " } else { "  " };
    let (share, tokens) = (percent(gets, total), in_short(*start_tokens));
    let figures = format!("  {:names$}{gap}{style}{share:>4}{style:#}{gap}{tokens:>5}", agent.name);
    let Some(full) = (BAR * gets).checked_div(total).filter(|_| !is_compact) else {
        return figures + &short;
    };
    let (full, empty) = ("█".repeat(full), "░".repeat(BAR - full));
    format!("{figures}  {style}{full}{style:#}{DIM}{empty}{DIM:#}{long}")
}

/// A number of tokens, in five columns at most.
fn in_short(tokens: usize) -> String {
    match tokens {
        0..10_000 => format!("~{tokens}"),
        10_000..999_500 => format!("~{}k", (tokens + 500) / 1_000),
        _ => format!("~{}M", (tokens + 500_000) / 1_000_000),
    }
}

fn problems(facts: &Facts, number: usize, paths: &Paths<'_>, width: usize) -> String {
    let mut worst = Vec::from_iter(facts.problems());
    let all = worst.len();
    // The first codes are those by which whole files are lost. A second problem of one kind tells little.
    worst.sort_by_key(|it| (it.severity, it.code, std::cmp::Reverse(it.related.len())));
    let mut kinds = HashSet::new();
    let (first, repeats): (Vec<_>, Vec<_>) = worst.into_iter().partition(|it| kinds.insert(it.code));
    let title = match all {
        0 if facts.overview.diagnosis.files == 0 => return String::new(),
        0 => format!("`instructd doctor` finds {GOOD}no problems{GOOD:#}."),
        _ if all <= number => format!("`instructd doctor` finds {}:", count(all, "problem")),
        _ => format!("`instructd doctor` finds {all} problems. The worst:"),
    };
    let shown = first.into_iter().chain(repeats).take(number).map(|it| problem(it, paths, width));
    paragraph(&title, "", "", width) + &shown.collect::<String>()
}

fn problem(finding: &Finding, paths: &Paths<'_>, width: usize) -> String {
    let (label, style) =
        (words(finding.severity), if finding.severity == Severity::Error { BAD } else { WARN });
    let line = finding.range.map(|range| format!(":{}", range.start.line + 1)).unwrap_or_default();
    let place = end_of(&(paths.show(&finding.path) + &line), width - label.len() - "  : ".len());
    let scope = if finding.only_here { "only on this machine: " } else { "" };
    let cause = at_most(LINES_OF_A_CAUSE, &format!("{scope}{}", finding.message), INDENT, width);
    format!("  {style}{label}:{style:#} {place}\n{cause}")
}

fn cure(Cure { command, effect }: &Cure, width: usize) -> String {
    let effect = paragraph(effect, INDENT, INDENT, width);
    format!("  {BOLD}{command}{BOLD:#}\n{effect}")
}

/// Text from outside, cut to `lines` lines.
fn at_most(lines: usize, text: &str, indent: &str, width: usize) -> String {
    let options = textwrap::Options::new(width - 1).initial_indent(indent).subsequent_indent(indent);
    let text = Plain::line(text).to_string();
    let all = textwrap::wrap(&text, options.word_splitter(textwrap::WordSplitter::NoHyphenation));
    all[..lines.min(all.len())].join("\n") + if all.len() > lines { "…\n" } else { "\n" }
}

/// As much of the end of `name` as fits `width`.
fn end_of(name: &str, width: usize) -> String {
    let tails = name.char_indices().rev().map(|(at, _)| &name[at..]);
    match tails.take_while(|tail| display_width(tail) < width).last() {
        Some(tail) if display_width(name) > width => format!("…{tail}"),
        _ => name.to_owned(),
    }
}
