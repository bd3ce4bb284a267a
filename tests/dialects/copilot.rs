//! Copilot CLI's budget for imports, and the rules that it loses.

use serde_json::json;

use super::{ask_with, note, says, skipped, tree};
use crate::support::texts;

#[test]
fn copilot_has_a_budget_for_one_files_imports() {
    let part = "x".repeat(250_000);
    let sandbox = tree(&[
        ("repo/AGENTS.md", "@a.md @b.md @c.md"),
        ("repo/a.md", &part),
        ("repo/b.md", &part),
        ("repo/c.md", &part),
    ]);
    let answer = ask_with(&sandbox, "copilot", json!({"content": false}));
    assert_eq!(answer["sources"][0]["imports"].as_array().unwrap().len(), 2);
    skipped(&answer, "c.md", "over_budget");
}

#[test]
fn copilot_says_why_a_rule_is_lost() {
    let rule = |front: &str| format!("---\n{front}\n---\nRule: {front}");
    let laughs: String =
        (1..12).map(|n| format!("\na{n}: &a{n} [{}]", vec![format!("*a{}", n - 1); 9].join(","))).collect();
    let rules = [
        ("plain.md", rule("a: 1"), "wrong_extension"),
        ("waits.instructions.md", rule("applyTo: **/*.go"), "on_read"),
        ("off.instructions.md", rule("excludeAgent: coding-agent"), "disabled"),
        ("open.instructions.md", rule("applyTo: [\"*.py\""), "invalid_frontmatter"),
        ("slash.instructions.md", rule("applyTo: src/"), "invalid_glob"),
        ("class.instructions.md", rule("applyTo: \"*.[\""), "invalid_glob"),
        ("braces.instructions.md", rule(&format!("applyTo: x{}", "{a,b}".repeat(40))), "invalid_glob"),
        ("laughs.instructions.md", rule(&format!("applyTo: x\na0: &a0 [x]{laughs}")), "on_read"),
    ];
    let sandbox = tree(&[
        ("repo/.claude/CLAUDE.md", "Lost."),
        ("repo/.claude/rules/late.md", &format!("\n{}", rule("paths: x"))),
        ("repo/a/.claude/rules/between.md", "Lost."),
        ("repo/a/b/.claude/rules/nested.md", &rule("paths: src/*.py")),
        ("repo/a/b/src/x.py", ""),
    ]);
    for (name, text, _) in &rules {
        sandbox.write(format!("repo/.github/instructions/{name}"), text);
    }
    let answer =
        ask_with(&sandbox, "copilot", json!({"cwd": sandbox.path("repo/a/b"), "paths": ["src/x.py"]}));
    for (name, _, reason) in &rules {
        skipped(&answer, name, reason);
    }
    assert_eq!(skipped(&answer, "waits.instructions.md", "on_read")["globs"], json!(["**/*.go"]));
    skipped(&answer, ".claude/CLAUDE.md", "out_of_reach");
    skipped(&answer, "between.md", "out_of_reach");
    says(skipped(&answer, "nested.md", "invalid_glob"), "put `a/b/` before it");
    says(note(&answer, "late.md", "invalid_frontmatter"), "always loads");
    assert_eq!(texts(&answer).len(), 1);
}

#[test]
fn what_comes_on_a_read_is_escaped_and_says_so() {
    let sandbox = tree(&[("repo/AGENTS.md", "Box<T>"), ("repo/a/AGENTS.md", "Vec<T> & \"it's\"")]);
    let answer = super::ask_with(&sandbox, "copilot", serde_json::json!({"paths": ["a/x"]}));
    assert_eq!(crate::support::texts(&answer), ["Box<T>", "Vec&lt;T&gt; &amp; &quot;it&apos;s&quot;"]);
    says(super::note(&answer, "a/AGENTS.md", "rewritten"), "&lt;T&gt;");
}
