//! Options and agents' settings files that are wrong.

use serde_json::json;

use super::{ask, ask_with, from, says, skipped, tree};
use crate::support::{entry, texts, with};

const DIALECTS: [&str; 4] = ["codex", "gemini", "opencode", "copilot"];

#[test]
fn an_unknown_or_mistyped_option_is_named() {
    let sandbox = tree(&[]);
    let daemon = sandbox.daemon();
    let typos = DIALECTS.map(|dialect| (dialect, json!({"typo": 1}), "typo"));
    let mistyped = [
        ("claude", json!({"version": "new"}), "options.version"),
        ("claude", json!({"settings": 1}), "options.settings"),
        ("claude", json!({"settings": {"claudeMdExcludes": "x"}}), "options.settings.claudeMdExcludes"),
        ("claude", json!({"setting_sources": ["team"]}), "options.setting_sources"),
        ("claude", json!({"add_dirs": ["relative"]}), "options.add_dirs"),
        ("cursor", json!({"bare": true}), "bare"),
        ("universal", json!({"max_bytes": -1}), "options.max_bytes"),
        ("codex", json!({"config": {"project_doc_max_bytes": "9"}}), "project_doc_max_bytes"),
        ("codex", json!({"profile": "../x"}), "profile"),
        ("gemini", json!({"include_directories": ["relative"]}), "include_directories"),
        ("opencode", json!({"config": {"instructions": "a.md"}}), "instructions"),
    ];
    for (dialect, options, name) in typos.into_iter().chain(mistyped) {
        let error =
            daemon.client().error("resolve", &with(&sandbox.query(dialect), json!({"options": options})));
        assert_eq!(error["code"], -32602);
        says(&error, name);
    }
}

#[test]
fn a_broken_settings_file_is_located_and_the_rest_loads() {
    let deep = format!("\n{{\"a\": {}", "[".repeat(100_000));
    let deep_toml = format!("\na = {}", "[".repeat(100_000));
    for (dialect, path, text, line) in [
        ("codex", "home/.codex/config.toml", "a = 1\nb = [", 2),
        ("codex", "home/.codex/config.toml", "\nproject_doc_max_bytes = \"9\"", 2),
        ("codex", "home/.codex/config.toml", "profile = \"work\"", 1),
        ("codex", "home/.codex/config.toml", &deep_toml, 2),
        ("gemini", "repo/.gemini/settings.json", "{\n\"context\": {},}", 2),
        ("gemini", "home/.gemini/settings.json", "\u{feff}{}", 1),
        ("gemini", "home/.gemini/settings.json", &deep, 2),
        ("gemini", "home/.gemini/trustedFolders.json", "{\n\"/a\": \"YES\"}", 2),
        ("opencode", "repo/opencode.json", "{\n\"instructions\": \"a.md\"}", 2),
        ("opencode", "repo/opencode.jsonc", &deep, 2),
    ] {
        let sandbox = tree(&[(path, text), ("repo/AGENTS.md", "Rule."), ("repo/GEMINI.md", "Rule.")]);
        let answer = ask(&sandbox, dialect);
        let fault = skipped(&answer, path, "invalid_settings");
        says(fault, "does not start");
        assert_eq!((&fault["line"], texts(&answer)), (&json!(line), vec!["Rule."]), "{fault}");
    }
}

#[test]
fn a_setting_that_the_agent_ignores_is_located() {
    for (dialect, path, text, reason) in [
        ("codex", "home/.codex/config.toml", "[tui]\nproject_doc_max_bytes = 9", "ignored_setting"),
        (
            "codex",
            "home/.codex/config.toml",
            "\nproject_doc_fallback_filenames = ['a/b.md']",
            "ignored_setting",
        ),
        ("codex", "repo/.codex/config.toml", "\nproject_doc_max_bytes = 99999", "needs_approval"),
        ("gemini", "home/.gemini/settings.json", "{\n\"contextFileName\": \"AGENTS.md\"}", "ignored_setting"),
        ("gemini", "repo/.gemini/settings.json", "{\n\"context\": {}}", "ignored_setting"),
        ("opencode", "repo/opencode.json", "{\"instructions\": [\n\"gone.md\"]}", "no_match"),
    ] {
        let answer = from(&tree(&[(path, text)]), dialect, "repo/sub");
        assert_eq!(skipped(&answer, path, reason)["line"], 2, "{dialect} {text}");
    }
}

#[test]
fn odd_configured_paths_cost_nothing_else() {
    let odd = json!(["", "\0", "/", "~", "..", "a\nb", "[", "{", "x".repeat(5000), "**/**/**/**"]);
    let sandbox = tree(&[
        ("home/.codex/config.toml", &format!("project_doc_fallback_filenames = {odd}")),
        ("repo/.gemini/settings.json", &json!({"context": {"fileName": odd}}).to_string()),
        ("repo/opencode.json", &json!({"instructions": odd}).to_string()),
        ("repo/AGENTS.md", "Rule. @\0.md @./"),
        ("repo/GEMINI.md", "Rule. @a\0.md @./"),
    ]);
    for dialect in DIALECTS {
        assert!(texts(&from(&sandbox, dialect, "repo/sub"))[0].starts_with("Rule."), "{dialect}");
        assert!(texts(&ask(&sandbox, dialect))[0].starts_with("Rule."), "{dialect}");
    }
}

#[test]
fn a_missing_system_prompt_is_an_error_source() {
    let sandbox = tree(&[("home/.codex/config.toml", "model_instructions_file = 'system.md'")]);
    for dialect in ["codex", "gemini"] {
        let answer = ask_with(&sandbox, dialect, json!({"env": {"GEMINI_SYSTEM_MD": "1"}}));
        assert!(entry(&answer, "sources", "system.md")["error"].as_str().unwrap().contains("does not start"));
    }
}
