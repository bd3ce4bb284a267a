//! What Claude Code loses, and what the answer says of it.

use serde_json::{Value, json};

use super::{first_note, reasons, resolve, verdict};
use crate::support::{Sandbox, entry, texts, with};

const USER_SETTINGS: &str = "home/.claude/settings.json";

fn mode(mode: &str) -> Value {
    json!({"pluginConfigs": {"agents-md@builtin": {"options": {"instructionFiles": mode}}}})
}

#[test]
fn claude_tells_a_loss_by_accident_from_one_on_purpose() {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/CLAUDE.local.md", "mine")
        .write("repo/AGENTS.md", "root")
        .write("repo/a/AGENTS.md", "nested");
    let daemon = sandbox.daemon();
    let plugin_off = json!({"enabledPlugins": {"agents-md@builtin": false}});
    for (more, reason, key) in [
        (json!({}), "shadowed", None),
        (json!({"options": {"version": "2.1.276"}}), "unsupported", Some("version")),
        (
            json!({"options": {"version": "2.1.300"}, "env": {"DISABLE_TELEMETRY": "1"}}),
            "unsupported",
            Some("DISABLE_TELEMETRY"),
        ),
        (
            json!({"options": {"settings": {"claudeMdExcludes": ["**/AGENTS.md"]}}}),
            "excluded",
            Some("claudeMdExcludes"),
        ),
        (json!({"options": {"settings": mode("claude-md")}}), "disabled", Some("instructionFiles")),
        (
            json!({"options": {"settings": mode("managed-only"), "version": "2.1.0"}}),
            "disabled",
            Some("instructionFiles"),
        ),
        (json!({"options": {"settings": plugin_off}}), "disabled", Some("enabledPlugins")),
        (json!({"options": {"setting_sources": ["local"]}}), "disabled", Some("setting_sources")),
        (json!({"options": {"bare": true}}), "disabled", Some("bare")),
        (
            json!({"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}}),
            "disabled",
            Some("CLAUDE_CODE_DISABLE_CLAUDE_MDS"),
        ),
    ] {
        let query = with(&with(&sandbox.query("claude"), json!({"paths": ["a/x"]})), more);
        let answer = daemon.client().call("resolve", &query);
        for file in ["repo/AGENTS.md", "repo/a/AGENTS.md"] {
            let path = json!(sandbox.path(file));
            let entries = answer["skipped"].as_array().unwrap().iter().filter(|entry| entry["path"] == path);
            let verdicts: Vec<_> =
                entries.map(|entry| (entry["reason"].as_str(), entry["key"].as_str())).collect();
            assert_eq!(verdicts, [(Some(reason), key)], "{file} for {query}");
        }
    }
}

#[test]
fn claude_counts_an_agents_md_that_arrives_another_way_as_no_loss() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "root").write("repo/CLAUDE.md", "@AGENTS.md");
    sandbox.write("repo/a/AGENTS.md", "linked").link("repo/a/CLAUDE.md", "AGENTS.md");
    let answer = resolve(&sandbox, "claude", json!({"paths": ["a/x"]}));
    assert_eq!(texts(&answer), ["@AGENTS.md", "root", "linked"]);
    assert_eq!(reasons(&answer), ["duplicate"]);

    let answer = resolve(&sandbox, "claude", json!({"cwd": sandbox.path("repo/a")}));
    assert_eq!(verdict(&answer, "repo/AGENTS.md"), ("needs_approval", Some(1)));
    assert_eq!(entry(&answer, "skipped", "repo/AGENTS.md")["by"], json!(sandbox.path("repo/CLAUDE.md")));
}

#[test]
fn claude_names_broken_and_misplaced_settings() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.md", "root").write(USER_SETTINGS, "{\n  // why\n}");
    sandbox.write("repo/.claude/settings.json", format!("{:#}", mode("claude-md-and-agents-md")));
    sandbox.write("repo/.claude/settings.local.json", "{\n\n\"claudeMdExcludes\": \"**\"}");
    sandbox.write("etc/claude-code/managed-settings.json", r#"{"claudeMdExcludes": ["[a"]}"#);
    let answer = resolve(&sandbox, "claude", json!({}));
    assert_eq!(texts(&answer), ["root"]);
    assert_eq!(verdict(&answer, USER_SETTINGS), ("invalid_settings", Some(2)));
    assert_eq!(verdict(&answer, "repo/.claude/settings.json"), ("ignored_setting", Some(5)));
    assert_eq!(verdict(&answer, "settings.local.json"), ("invalid_settings", Some(3)));
    assert_eq!(verdict(&answer, "managed-settings.json"), ("invalid_glob", Some(1)));
}

#[test]
fn claude_notes_what_a_loaded_file_suffers() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.md", "AGENTS.md").write("repo/AGENTS.md", "root");
    sandbox.write("repo/CLAUDE.local.md", b"fine\ncaf\xe9");
    sandbox.write("repo/.claude/rules/yaml.md", "---\npaths:\n  - *.py\n---\nrule");
    sandbox.write("repo/.claude/rules/glob.md", "---\na: 1\npaths: \"[a\"\n---\nnever");
    sandbox.write("repo/a/CLAUDE.md", "0123456\u{1f600}\n".repeat(15_002));
    let answer = resolve(&sandbox, "claude", json!({"paths": ["a/x"]}));
    assert_eq!(first_note(&answer, "repo/CLAUDE.md"), ("link_as_text", Some(1)));
    assert_eq!(first_note(&answer, "CLAUDE.local.md"), ("garbled", Some(2)));
    assert_eq!(first_note(&answer, "yaml.md"), ("invalid_frontmatter", Some(3)));
    assert_eq!(verdict(&answer, "glob.md"), ("invalid_glob", Some(3)));
    assert_eq!(first_note(&answer, "a/CLAUDE.md").0, "cut");
    // The emoji counts twice, so 15,000 lines fit.
    assert_eq!(entry(&answer, "sources", "a/CLAUDE.md")["cut_bytes"], 24);
}
