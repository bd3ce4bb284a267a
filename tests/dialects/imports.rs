//! `@path` imports that are broken, or repeat a file.

use serde_json::json;

use super::{ask, note, reasons, resolve, says, skipped, tree, verdict};
use crate::support::{Sandbox, entry, texts};

#[test]
fn where_imports_follow_their_file_a_broken_one_is_told_from_a_word() {
    for dialect in ["claude", "universal"] {
        let sandbox = Sandbox::new();
        let text = "---\na: 1\n---\nAsk @alice about @types/node.\n@docs/gone.md\nSee @a.txt.\n@https://example.invalid/a.md\n@./docs";
        sandbox.write("repo/CLAUDE.md", text).write("repo/docs/b.md", "b");
        let answer = resolve(&sandbox, dialect, json!({}));
        assert_eq!(reasons(&answer), ["broken_import", "broken_import", "remote", "broken_import"]);
        assert_eq!(verdict(&answer, "gone.md").1, Some(5));
        assert_eq!(entry(&answer, "skipped", "gone.md")["by"], json!(sandbox.path("repo/CLAUDE.md")));
    }
}

#[test]
fn the_advice_on_punctuation_follows_the_version_of_claude_code() {
    let sandbox =
        tree(&[("repo/CLAUDE.md", "See @a.md. And @b.txt."), ("repo/a.md", "a"), ("repo/b.txt", "b")]);
    let newest = ask(&sandbox, "claude");
    assert_eq!(reasons(&newest), ["broken_import"]);
    says(skipped(&newest, "b.txt.", "broken_import"), "put a space before");
    let older = resolve(&sandbox, "claude", json!({"options": {"version": "2.1.328"}}));
    says(skipped(&older, "a.md.", "broken_import"), "before version 2.1.358");
}

#[test]
fn where_imports_stand_in_place_a_broken_one_is_told_from_a_word() {
    let text = "Install @types/node\n@docs/gone.md\n@https://example.invalid/a.md\n@../out.md\n";
    for (dialect, name) in [("gemini", "repo/GEMINI.md"), ("copilot", "repo/AGENTS.md")] {
        let sandbox = tree(&[(name, text), ("out.md", "Outside.")]);
        let answer = ask(&sandbox, dialect);
        let broken = skipped(&answer, "docs/gone.md", "broken_import");
        assert_eq!((&broken["by"], &broken["line"]), (&json!(sandbox.path(name)), &json!(2)));
        assert_eq!(skipped(&answer, name, "remote")["line"], 3);
        says(skipped(&answer, "out.md", "broken_import"), "may not leave");
        assert_eq!(answer["skipped"].as_array().unwrap().len(), 3);
        if dialect == "gemini" {
            assert_eq!(note(&answer, name, "rewritten")["line"], 1);
            assert!(texts(&answer)[0].starts_with("Install <!-- Import failed: types/node - ENOENT"));
        } else {
            assert_eq!(texts(&answer), [text]);
        }
    }
}

#[test]
fn a_stub_beside_its_target_loads_twice() {
    let sandbox = tree(&[("repo/AGENTS.md", "Rule."), ("repo/CLAUDE.md", "@AGENTS.md")]);
    let target = json!(sandbox.path("repo/AGENTS.md"));
    let answer = ask(&sandbox, "copilot");
    assert_eq!(note(&answer, "CLAUDE.md", "loads_twice")["related"], target);
    assert_eq!(entry(&answer, "sources", "CLAUDE.md")["imports"], json!([target]));

    assert_eq!(skipped(&ask(&sandbox, "gemini"), "AGENTS.md", "not_read")["key"], "context.fileName");
    sandbox.write("repo/GEMINI.md", "@AGENTS.md");
    assert!(!ask(&sandbox, "gemini")["skipped"].to_string().contains("AGENTS.md"));
    sandbox.write("repo/.gemini/settings.json", r#"{"context": {"fileName": "AGENTS.md"}}"#);
    assert_eq!(note(&ask(&sandbox, "gemini"), "GEMINI.md", "loads_twice")["related"], target);
}
