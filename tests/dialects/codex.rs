//! Codex's budget, and the files that it passes over.

use serde_json::json;

use super::{ask_with, from, note, says, skipped, tree};
use crate::support::entry;

#[test]
fn codex_says_what_its_budget_loses() {
    let sandbox = tree(&[
        ("repo/AGENTS.md", &"x".repeat(32_750)),
        ("repo/a/AGENTS.md", "# Kept\nSome text.\n## Tests\n```\n# a comment\n```\nStyle\n=====\n"),
        ("repo/a/b/AGENTS.md", "# Starved\n"),
    ]);
    let answer = from(&sandbox, "codex", "repo/a/b");
    let cut = note(&answer, "a/AGENTS.md", "cut");
    says(cut, "41 of its 59 bytes are lost");
    says(cut, "has 18 left for it; headings lost: \"Tests\", \"Style\"");
    assert_eq!(
        (&cut["line"], &entry(&answer, "sources", "a/AGENTS.md")["cut_bytes"]),
        (&json!(3), &json!(41))
    );
    let starved = skipped(&answer, "b/AGENTS.md", "over_budget");
    says(starved, "\"Starved\"");
    assert_eq!(starved["by"], json!(sandbox.path("repo/AGENTS.md")));

    sandbox.write("home/.codex/config.toml", "project_doc_max_bytes = 40000");
    says(note(&from(&sandbox, "codex", "repo/a/b"), "a/AGENTS.md", "fragile"), "only for this user");
}

#[test]
fn codex_names_the_override_and_the_file_that_it_never_reaches() {
    let sandbox =
        tree(&[("repo/AGENTS.md", "A"), ("repo/AGENTS.override.md", ""), ("repo/a/AGENTS.md", "B")]);
    let answer = ask_with(&sandbox, "codex", json!({"paths": ["a/x.rs"]}));
    assert_eq!(
        skipped(&answer, "repo/AGENTS.md", "shadowed")["by"],
        json!(sandbox.path("repo/AGENTS.override.md"))
    );
    assert_eq!(entry(&answer, "sources", "override.md")["state"], "empty");
    skipped(&answer, "a/AGENTS.md", "out_of_reach");
}
