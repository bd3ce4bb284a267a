//! What the cases cannot show: reasons, bad input and limits.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod imports;
mod limits;
mod opencode;
mod settings;
mod text;
mod trust;
mod zed;
mod zett;

use serde_json::{Value, json};

use crate::support::{Sandbox, entry, with};

/// A sandbox whose `.git` is whole enough for the agents that look inside it.
fn tree(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "--template="]);
    for (path, text) in files {
        sandbox.write(path, text.replace("{root}", sandbox.root.to_str().unwrap()));
    }
    sandbox
}

/// Asks without trust.
fn resolve(sandbox: &Sandbox, dialect: &str, more: Value) -> Value {
    let daemon = sandbox.daemon();
    daemon.client().call("resolve", &with(&sandbox.query(dialect), more))
}

/// Asks with trust.
fn ask_with(sandbox: &Sandbox, dialect: &str, more: Value) -> Value {
    let query = with(&with(&sandbox.query(dialect), json!({"trusted": true})), more);
    sandbox.daemon().client().call("resolve", &query)
}

fn ask(sandbox: &Sandbox, dialect: &str) -> Value {
    ask_with(sandbox, dialect, json!({}))
}

fn from(sandbox: &Sandbox, dialect: &str, cwd: &str) -> Value {
    std::fs::create_dir_all(sandbox.path(cwd)).unwrap();
    ask_with(sandbox, dialect, json!({"cwd": sandbox.path(cwd)}))
}

#[track_caller]
fn skipped<'a>(answer: &'a Value, suffix: &str, reason: &str) -> &'a Value {
    let mut entries = answer["skipped"].as_array().unwrap().iter();
    let found = entries.find(|it| it["path"].as_str().unwrap().ends_with(suffix) && it["reason"] == reason);
    found.unwrap_or_else(|| panic!("{suffix} is not skipped as {reason} in {:#}", answer["skipped"]))
}

/// The reason and the line of a skipped file.
#[track_caller]
fn verdict<'a>(answer: &'a Value, suffix: &str) -> (&'a str, Option<u64>) {
    let entry = entry(answer, "skipped", suffix);
    (entry["reason"].as_str().unwrap(), entry["line"].as_u64())
}

fn reasons(answer: &Value) -> Vec<&str> {
    answer["skipped"].as_array().unwrap().iter().map(|entry| entry["reason"].as_str().unwrap()).collect()
}

#[track_caller]
fn note<'a>(answer: &'a Value, suffix: &str, code: &str) -> &'a Value {
    let source = entry(answer, "sources", suffix);
    let found = source["notes"].as_array().into_iter().flatten().find(|note| note["code"] == code);
    found.unwrap_or_else(|| panic!("no note {code} on {source:#}"))
}

/// The code and the line of a source's first note.
#[track_caller]
fn first_note<'a>(answer: &'a Value, suffix: &str) -> (&'a str, Option<u64>) {
    let note = &entry(answer, "sources", suffix)["notes"][0];
    (note["code"].as_str().unwrap(), note["line"].as_u64())
}

#[track_caller]
fn says(entry: &Value, words: &str) {
    assert!(entry["message"].as_str().unwrap().contains(words), "no {words:?} in {entry:#}");
}
