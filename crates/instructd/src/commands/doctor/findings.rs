//! A diagnosis, laid out for a person.

use std::fmt::Write as _;

use anyhow::Result;
use instructd_proto::wire::doctor::{Diagnosis, Severity};

use super::paragraph;
use crate::commands::report::words;
use crate::terminal::{BAD, BOLD, DIM, GOOD, Paths, Plain, WARN, count};

pub fn text(diagnosis: &Diagnosis, paths: &Paths<'_>, width: usize) -> Result<String> {
    let mut text = String::new();
    // The gravest end up nearest to the prompt.
    for group in diagnosis.findings.chunk_by(|a, b| a.severity == b.severity).rev() {
        for finding in group {
            let style = match finding.severity {
                Severity::Error => BAD,
                Severity::Warning => WARN,
                Severity::Note => DIM,
            };
            let (severity, code) = (words(finding.severity), finding.code.name());
            let line = finding.range.map(|range| format!(":{}", range.start.line + 1)).unwrap_or_default();
            let place = paths.show(&finding.path);
            writeln!(text, "{style}{severity}[{code}]{style:#} {BOLD}{place}{line}{BOLD:#}")?;
            text += &paragraph(&Plain::line(&finding.message).to_string(), "  ", "  ", width);
            if !finding.dialects.is_empty() {
                let names: Vec<_> = finding.dialects.iter().map(|dialect| dialect.name()).collect();
                text += &paragraph(&names.join(", "), "  for: ", "       ", width);
            }
            if let Some(fix) = &finding.fix {
                text += &paragraph(&Plain::line(&fix.message).to_string(), "  fix: ", "       ", width);
            }
            text.push('\n');
        }
    }
    let tally = [Severity::Error, Severity::Warning, Severity::Note].map(|severity| {
        (diagnosis.findings.iter().filter(|finding| finding.severity == severity).count(), words(severity))
    });
    let mut parts =
        Vec::from_iter((tally[0].0 + tally[1].0 == 0).then(|| format!("{GOOD}no warnings{GOOD:#}")));
    parts.extend(tally.iter().filter(|(number, _)| *number > 0).map(|(number, noun)| count(*number, noun)));
    let in_use: Vec<_> = diagnosis.in_use.iter().map(|dialect| dialect.name()).collect();
    let in_use = if in_use.is_empty() { "no sign of any".to_owned() } else { in_use.join(", ") };
    writeln!(text, "{}: {}.", count(diagnosis.files, "instruction file"), parts.join(", "))?;
    Ok(text + &paragraph(&format!("Agents in use: {in_use}."), "", "  ", width))
}
