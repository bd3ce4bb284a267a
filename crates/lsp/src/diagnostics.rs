//! Findings and cuts, as the editor shows them.

use std::collections::BTreeMap;

use instructd_doctor::live::{Checkup, Inspector};
use instructd_proto::wire::Result;
use instructd_proto::wire::doctor::{Finding, Severity};
use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location, Range,
};

use crate::documents::Document;
use crate::positions::as_given;
use crate::snapshot::Snapshot;

const SOURCE: &str = "instructd";
/// The code of the mark on the part past a cut, which is no finding.
const CUT: &str = "cut";
const RELATED_SHOWN: usize = 8;

/// By URI.
pub type Diagnostics = BTreeMap<String, Vec<Diagnostic>>;

pub fn of(snapshot: &Snapshot, checkup: &Checkup, findings: &[Finding]) -> Result<Diagnostics> {
    let mut all = Diagnostics::new();
    for finding in findings {
        let open = Vec::from_iter(snapshot.documents.at(&finding.path));
        for document in &open {
            all.entry(document.uri.0.clone()).or_default().push(in_document(snapshot, document, finding));
        }
        if open.is_empty() {
            // A column needs the text, and most findings are on whole lines.
            let range = finding.range.map_or_else(Range::default, |range| {
                match (range.start.character, range.end.character) {
                    (0, 0) => as_given(range),
                    _ => snapshot.positions(&snapshot.text(&finding.path)).of_doctor(range),
                }
            });
            all.entry(snapshot.uri(&finding.path).0).or_default().push(diagnostic(snapshot, finding, range));
        }
    }
    let inspector = Inspector::new(checkup, snapshot.files())?;
    for document in snapshot.documents.all().filter(|document| checkup.has_read(&document.real)) {
        for (agent, range) in inspector.cuts(&document.path, findings)? {
            all.entry(document.uri.0.clone()).or_default().push(Diagnostic {
                range: snapshot.positions(&document.text).of_doctor(range),
                severity: Some(DiagnosticSeverity::Hint),
                tags: Some(vec![DiagnosticTag::Unnecessary]),
                ..plain(CUT, format!("{} cuts the file here, and gets none of the rest", agent.name))
            });
        }
    }
    Ok(all)
}

/// A finding on the file as a whole stands on its first line.
pub fn in_document(snapshot: &Snapshot, document: &Document, finding: &Finding) -> Diagnostic {
    let positions = snapshot.positions(&document.text);
    diagnostic(
        snapshot,
        finding,
        finding.range.map_or_else(|| positions.first_line(), |it| positions.of_doctor(it)),
    )
}

fn diagnostic(snapshot: &Snapshot, finding: &Finding, range: Range) -> Diagnostic {
    let related = finding.related.iter().take(RELATED_SHOWN).map(|path| DiagnosticRelatedInformation {
        location: Location { uri: snapshot.uri(path), range: Range::default() },
        message: "this file has a part in it".into(),
    });
    let advice = finding.fix.iter().map(|fix| format!("\nFix: {}", fix.message)).collect::<String>();
    Diagnostic {
        range,
        severity: Some(match finding.severity {
            Severity::Error => DiagnosticSeverity::Error,
            Severity::Warning => DiagnosticSeverity::Warning,
            Severity::Note => DiagnosticSeverity::Information,
        }),
        related_information: Some(Vec::from_iter(related)).filter(|all| !all.is_empty()),
        ..plain(finding.code.name(), finding.message.clone() + &advice)
    }
}

fn plain(code: &str, message: String) -> Diagnostic {
    let (code, message) = (lsp_types::Code::String(code.into()), lsp_types::Message::String(message));
    Diagnostic { code: Some(code), source: Some(SOURCE.into()), message, ..Diagnostic::default() }
}
