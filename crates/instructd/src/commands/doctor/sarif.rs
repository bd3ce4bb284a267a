//! A diagnosis in SARIF 2.1.0, for code scanning.

use std::path::Path;

use instructd_loader::file_uri;
use instructd_proto::wire::VERSION;
use instructd_proto::wire::doctor::{Code, Diagnosis, Finding, Range};
use serde_json::{Value, json};

use super::long_form;

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const ROOT: &str = "SRCROOT";

pub fn log(diagnosis: &Diagnosis) -> Value {
    let rules: Vec<_> = Code::ALL.iter().map(rule).collect();
    let results: Vec<_> = diagnosis.findings.iter().map(|finding| result(finding, &diagnosis.root)).collect();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "instructd", "version": VERSION, "rules": rules}},
            "originalUriBaseIds": {ROOT: {"uri": file_uri::of(&diagnosis.root.join(""))}},
            "columnKind": "utf16CodeUnits",
            "results": results,
        }],
    })
}

/// GitHub's code scanning requires all three texts.
fn rule(code: &Code) -> Value {
    json!({
        "id": code.name(),
        "shortDescription": {"text": code.summary()},
        "fullDescription": {"text": long_form::meaning(*code)},
        "help": {"text": long_form::remedy(*code), "markdown": long_form::markdown(*code)},
    })
}

fn result(finding: &Finding, root: &Path) -> Value {
    let fix = finding.fix.as_ref().map(|fix| format!(" Fix: {}.", fix.message)).unwrap_or_default();
    // Braces mark a placeholder, and brackets a link.
    let text = format!("{}.{fix}", finding.message).replace('{', "{{").replace('}', "}}");
    let text = text.replace('[', "\\[").replace(']', "\\]");
    let related = |(id, path): (usize, &Path)| json!({"id": id, "physicalLocation": {"artifactLocation": artifact(path, root)}});
    let related: Vec<_> = finding.related.iter().map(|path| &**path).enumerate().map(related).collect();
    json!({
        "ruleId": finding.code.name(),
        "level": finding.severity,
        "message": {"text": text},
        "locations": [{
            "physicalLocation": {"artifactLocation": artifact(&finding.path, root), "region": region(finding.range)},
        }],
        "relatedLocations": related,
        "properties": {"dialects": finding.dialects},
    })
}

/// Code scanning wants a line for each result.
fn region(range: Option<Range>) -> Value {
    match range {
        Some(Range { start, end }) if start.line == end.line => {
            json!({"startLine": start.line + 1, "startColumn": start.character + 1, "endColumn": end.character + 1})
        }
        _ => json!({"startLine": range.map_or(1, |range| range.start.line + 1)}),
    }
}

fn artifact(path: &Path, root: &Path) -> Value {
    match path.strip_prefix(root) {
        Ok(inside) => json!({"uri": file_uri::escaped(inside), "uriBaseId": ROOT}),
        Err(_) => json!({"uri": file_uri::of(path)}),
    }
}
