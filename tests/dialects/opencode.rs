//! The entries of opencode's `instructions`.

use serde_json::json;

use super::{ask_with, from, says, skipped, tree};
use crate::support::texts;

#[test]
fn opencode_says_why_an_entry_gives_nothing() {
    let entries = json!(["https://example.invalid/a.md", "[", "{a,b}".repeat(40), "notes.md", "ok.md"]);
    let config = "home/.config/opencode/opencode.json";
    let sandbox = tree(&[
        (config, &json!({"instructions": entries}).to_string()),
        ("home/.config/opencode/notes.md", "Beside."),
        ("repo/AGENTS.md", ""),
        ("repo/a/CLAUDE.md", "Hidden."),
        ("repo/ok.md", "Rule."),
    ]);
    let answer = from(&sandbox, "opencode", "repo/a");
    says(skipped(&answer, config, "remote"), "https://example.invalid/a.md");
    says(skipped(&answer, config, "invalid_glob"), "`[`");
    assert!(answer["skipped"].to_string().contains("limit of 1000 patterns"));
    assert_eq!(skipped(&answer, "notes.md", "out_of_reach")["by"], json!(sandbox.path(config)));
    assert_eq!(skipped(&answer, "CLAUDE.md", "shadowed")["by"], json!(sandbox.path("repo/AGENTS.md")));
    assert_eq!((texts(&answer), &answer["complete"]), (vec!["Rule."], &json!(true)));
}

#[test]
fn opencode_asks_only_for_the_variables_of_its_entries() {
    let config = r#"{"key": "{env:API_KEY}", "port": {env:PORT}, "instructions": ["{env:TEAM}.md"]}"#;
    let sandbox = tree(&[("repo/opencode.json", config), ("repo/web.md", "Rule.")]);
    let answer = ask_with(&sandbox, "opencode", json!({"env": {"TEAM": "web"}}));
    assert_eq!(texts(&answer), ["Rule."]);
    let read = answer["env_read"].to_string();
    assert!(read.contains("TEAM") && !read.contains("API_KEY") && !read.contains("PORT"), "{read}");
}

#[test]
fn without_a_repository_an_untrusted_entry_is_not_tried_above() {
    let sandbox = tree(&[("home/app/opencode.json", r#"{"instructions": [".ssh/key", "own.md"]}"#)]);
    sandbox.write("home/.ssh/key", "SECRET").write("home/app/own.md", "Rule.");
    let answer = ask_with(&sandbox, "opencode", json!({"cwd": sandbox.path("home/app"), "trusted": false}));
    assert_eq!(texts(&answer), ["Rule."]);
    skipped(&answer, ".ssh/key", "untrusted");
    assert_eq!(texts(&from(&sandbox, "opencode", "home/app")), ["SECRET", "Rule."]);
}
