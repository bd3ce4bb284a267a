//! Bad input and limits for claude, cursor and universal.

use serde_json::{Value, json};

use crate::support::{Sandbox, entry, texts, with};

const USER_SETTINGS: &str = "home/.claude/settings.json";

fn resolve(sandbox: &Sandbox, dialect: &str, more: Value) -> Value {
    let daemon = sandbox.daemon();
    daemon.client().call("resolve", &with(&sandbox.query(dialect), more))
}

/// The reason and the line of a skipped file.
#[track_caller]
fn verdict<'a>(answer: &'a Value, suffix: &str) -> (&'a str, Option<u64>) {
    let entry = entry(answer, "skipped", suffix);
    (entry["reason"].as_str().unwrap(), entry["line"].as_u64())
}

#[track_caller]
fn note<'a>(answer: &'a Value, suffix: &str) -> (&'a str, Option<u64>) {
    let note = &entry(answer, "sources", suffix)["notes"][0];
    (note["code"].as_str().unwrap(), note["line"].as_u64())
}

fn reasons(answer: &Value) -> Vec<&str> {
    answer["skipped"].as_array().unwrap().iter().map(|entry| entry["reason"].as_str().unwrap()).collect()
}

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
fn bad_options_are_named() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    for (dialect, options, name) in [
        ("claude", json!({"version": "new"}), "options.version"),
        ("claude", json!({"settings": 1}), "options.settings"),
        ("claude", json!({"settings": {"claudeMdExcludes": "x"}}), "options.settings.claudeMdExcludes"),
        ("claude", json!({"setting_sources": ["team"]}), "options.setting_sources"),
        ("claude", json!({"add_dirs": ["relative"]}), "options.add_dirs"),
        ("cursor", json!({"bare": true}), "bare"),
        ("universal", json!({"max_bytes": -1}), "options.max_bytes"),
    ] {
        let error =
            daemon.client().error("resolve", &with(&sandbox.query(dialect), json!({"options": options})));
        assert_eq!(error["code"], -32602);
        assert!(error["message"].as_str().unwrap().contains(name), "{error}");
    }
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
    assert_eq!(note(&answer, "repo/CLAUDE.md"), ("link_as_text", Some(1)));
    assert_eq!(note(&answer, "CLAUDE.local.md"), ("garbled", Some(2)));
    assert_eq!(note(&answer, "yaml.md"), ("invalid_frontmatter", Some(3)));
    assert_eq!(verdict(&answer, "glob.md"), ("invalid_glob", Some(3)));
    assert_eq!(note(&answer, "a/CLAUDE.md").0, "cut");
    // The emoji counts twice, so 15,000 lines fit.
    assert_eq!(entry(&answer, "sources", "a/CLAUDE.md")["cut_bytes"], 24);
}

#[test]
fn a_broken_import_is_told_from_a_word() {
    for dialect in ["claude", "universal"] {
        let sandbox = Sandbox::new();
        let text = "---\na: 1\n---\nAsk @alice about @types/node.\n@docs/gone.md\nSee @a.md.\n@https://example.invalid/a.md\n@./docs";
        sandbox.write("repo/CLAUDE.md", text).write("repo/a.md", "a").write("repo/docs/b.md", "b");
        let answer = resolve(&sandbox, dialect, json!({}));
        assert_eq!(reasons(&answer), ["broken_import", "broken_import", "remote", "broken_import"]);
        assert_eq!(verdict(&answer, "gone.md").1, Some(5));
        assert_eq!(entry(&answer, "skipped", "gone.md")["by"], json!(sandbox.path("repo/CLAUDE.md")));
        assert!(entry(&answer, "skipped", "a.md.")["message"].as_str().unwrap().contains("punctuation"));
    }
}

#[test]
fn imports_that_multiply_load_once_and_meet_a_limit() {
    let sandbox = Sandbox::new();
    let all: String = (0..30).map(|n| format!("@{n}.md\n")).collect();
    sandbox.write("repo/CLAUDE.md", format!("root\n{all}"));
    for n in 0..30 {
        sandbox.write(format!("repo/{n}.md"), format!("file {n}\n{all}"));
    }
    for dialect in ["claude", "universal"] {
        let answer = resolve(&sandbox, dialect, json!({}));
        assert_eq!((texts(&answer).len(), &answer["complete"]), (31, &json!(true)), "{dialect}");
    }
    sandbox.write("repo/CLAUDE.md", (0..5_000).map(|n| format!("see @gone{n}.md\n")).collect::<String>());
    for dialect in ["claude", "universal"] {
        let answer = resolve(&sandbox, dialect, json!({}));
        assert_eq!(verdict(&answer, "CLAUDE.md"), ("too_broad", Some(2_001)));
        assert_eq!((texts(&answer).len(), &answer["complete"]), (1, &json!(false)));
    }
}

#[test]
fn aliases_and_braces_that_multiply_meet_a_limit() {
    let sandbox = Sandbox::new();
    let level = |n: usize| format!("a{n}:\n  - &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","));
    let laughs = format!("---\na0:\n  - &a0 [x]\n{}---\nlaughs", (1..20).map(level).collect::<String>());
    sandbox.write("repo/.claude/rules/laughs.md", laughs);
    let braces = format!("\"{}, *.py\"", "{a,b}".repeat(60));
    sandbox.write("repo/.claude/rules/braces.md", format!("---\npaths: {braces}\n---\nbraces"));
    sandbox.write("repo/.cursor/rules/braces.mdc", format!("---\nglobs: {braces}\n---\nmore"));
    for (dialect, rule) in [("claude", "braces.md"), ("universal", "braces.md"), ("cursor", "braces.mdc")] {
        let answer = resolve(&sandbox, dialect, json!({"paths": ["x.py"]}));
        assert_eq!(note(&answer, rule), ("invalid_glob", Some(2)));
        if dialect == "claude" {
            assert_eq!(note(&answer, "laughs.md").0, "invalid_frontmatter");
        }
    }
}

#[test]
fn an_untrusted_worktree_reaches_nothing_outside() {
    let sandbox = Sandbox::new();
    sandbox.write("home/secret.md", "secret").write("repo/.git/secret.md", "secret");
    sandbox
        .write("home/rules/a.md", "secret")
        .write("home/rules/a.mdc", "---\nalwaysApply: true\n---\nsecret");
    let root = sandbox.path("repo").to_str().unwrap().to_owned();
    sandbox.write(
        "home/.claude.json",
        json!({"projects": {root: {"hasClaudeMdExternalIncludesApproved": true}}}).to_string(),
    );
    sandbox
        .write("repo/CLAUDE.md", "own\n@~/secret.md @.git/secret.md @link.md")
        .link("repo/link.md", "../home/secret.md");
    sandbox.link("repo/CLAUDE.local.md", "../home/secret.md").link("repo/.cursorrules", ".git/secret.md");
    sandbox.link("repo/.claude/rules", "../../home/rules").link("repo/.cursor/rules", "../../home/rules");
    sandbox.write("home/other/AGENTS.md", "secret").link("repo/a", "../home/other");
    for dialect in ["claude", "cursor", "universal"] {
        let leaks = |answer: &Value| texts(answer).contains(&"secret");
        let answer = resolve(&sandbox, dialect, json!({"paths": ["a/x"]}));
        assert!(!leaks(&answer) && reasons(&answer).contains(&"untrusted"), "{answer:#}");
        assert!(leaks(&resolve(&sandbox, dialect, json!({"trusted": true}))), "{dialect}");
    }
}

#[test]
fn a_rule_that_cannot_be_read_spares_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.cursor/rules/a.mdc", b"caf\xe9").link("repo/.cursor/rules/b.mdc", "b.mdc");
    sandbox.write("repo/.cursor/rules/c.mdc", "---\nalwaysApply: true\nstray words\n---\nloads");
    sandbox.write("repo/.cursor/rules/d.mdc", "---\nglobs: *.py, [a\n---\nwaits");
    for dialect in ["cursor", "universal"] {
        let answer = resolve(&sandbox, dialect, json!({}));
        assert_eq!(texts(&answer), ["loads"]);
        assert_eq!(entry(&answer, "sources", "a.mdc")["state"], "error");
        assert_eq!(note(&answer, "c.mdc"), ("invalid_frontmatter", Some(3)));
        assert_eq!(reasons(&answer), ["broken_link", "on_read", "invalid_glob"]);
        assert_eq!(entry(&answer, "skipped", "d.mdc")["globs"], json!(["*.py", "[a"]));
    }
}

#[test]
fn a_cwd_that_is_a_symlink_still_brings_nested_files() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/app/a/AGENTS.md", "nested").link("link", "repo/app");
    for dialect in ["cursor", "universal"] {
        let answer = resolve(&sandbox, dialect, json!({"cwd": sandbox.path("link"), "paths": ["a/x"]}));
        assert_eq!(texts(&answer), ["nested"]);
    }
}
