//! A diagnosis, laid out for a person.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use instructd_proto::wire::doctor::{Diagnosis, Finding, Severity};

use super::source_line::{SourceLine, SourceLines};
use crate::commands::report::{agent_name, words};
use crate::terminal::{GOOD, Paths, Plain, count, paragraph};

/// What stands before a remark besides its label and the line's number: ` = ` and `: `.
const MARGIN: usize = 5;

/// Without `with_notes`, the notes are only counted.
pub fn text(diagnosis: &Diagnosis, with_notes: bool, paths: &Paths<'_>, width: usize) -> String {
    let (mut text, mut lines) = (String::new(), SourceLines::within(&diagnosis.root));
    let renderer = Renderer::styled().term_width(width);
    // The gravest end up nearest to the prompt.
    let findings = diagnosis.findings.chunk_by(|a, b| a.severity == b.severity).rev().flatten();
    for finding in findings.filter(|finding| with_notes || finding.severity != Severity::Note) {
        text += &renderer.render(&[report(finding, lines.of(finding), paths, width)]);
        text += "\n\n";
    }
    text + &summary(diagnosis, width)
}

fn report(finding: &Finding, line: Option<SourceLine>, paths: &Paths<'_>, width: usize) -> Group<'static> {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(finding.code.summary().trim_end_matches('.')).id(finding.code.name());
    let (place, number) = (paths.show(&finding.path), finding.range.map(|range| range.start.line + 1));
    let group = match (line, number) {
        (Some(SourceLine { number, text, span }), _) => title.element(
            Snippet::source(text)
                .path(place)
                .line_start(number)
                .annotation(AnnotationKind::Primary.span(span)),
        ),
        (None, Some(number)) => title.element(Origin::path(place).line(number)),
        (None, None) => title.element(Origin::path(place)),
    };

    let gutter = number.unwrap_or(0).to_string().len();
    let wrapped = |label: &str, text: &str| {
        paragraph(&Plain::line(text).to_string(), "", "", width.min(100) - gutter - MARGIN - label.len())
    };
    let agents = Vec::from_iter(finding.dialects.iter().map(agent_name)).join(", ");
    let only_here = "this holds only on this machine; `--portable` leaves it out";
    let remarks = [
        ("cause", Some(finding.message.clone()), None),
        ("for", Some(agents).filter(|agents| !agents.is_empty()), None),
        ("note", finding.only_here.then(|| only_here.to_owned()), None),
        ("fix", finding.fix.as_ref().map(|fix| fix.message.clone()), None),
        (
            "or",
            finding
                .if_meant
                .as_ref()
                .map(|it| format!("if this is meant, say so in {}:", paths.show(&it.path))),
            finding.if_meant.as_ref().map(|it| Plain::lines(&it.text)),
        ),
    ];
    group.elements(remarks.into_iter().filter_map(|(label, words, verbatim)| {
        let text = wrapped(label, &words?) + &verbatim.map(|it| it.to_string()).unwrap_or_default();
        Some(Level::HELP.with_name(label).message(text.trim_end().to_owned()))
    }))
}

fn summary(diagnosis: &Diagnosis, width: usize) -> String {
    let tally = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
        (diagnosis.findings.iter().filter(|finding| finding.severity == severity).count(), words(severity))
    });
    let mut parts =
        Vec::from_iter((tally[0].0 + tally[1].0 == 0).then(|| format!("{GOOD}no warnings{GOOD:#}")));
    parts.extend(tally.iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(*number, noun)));
    let in_use: Vec<_> = diagnosis.in_use.iter().map(agent_name).collect();
    let in_use = if in_use.is_empty() { "no sign of any".to_owned() } else { in_use.join(", ") };
    let mut text = format!("{}: {}.\n", count(diagnosis.files, "instruction file"), parts.join(", "));
    text += &paragraph(&format!("Agents in use: {in_use}."), "", "  ", width);
    let gravest = diagnosis.findings.first().map(|finding| finding.code.name());
    text.extend(gravest.map(|code| format!("`instructd doctor --explain {code}` explains a code.\n")));
    text
}
