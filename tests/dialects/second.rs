//! Reasons, bad input and limits for codex, gemini, opencode and copilot.

use serde_json::{Value, json};

use crate::support::{Sandbox, entry, texts, with};

const DIALECTS: [&str; 4] = ["codex", "gemini", "opencode", "copilot"];

/// A sandbox whose `.git` is whole enough for the agents that look inside it.
fn tree(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "--template="]);
    for (path, text) in files {
        sandbox.write(path, text.replace("{root}", sandbox.root.to_str().unwrap()));
    }
    sandbox
}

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

#[track_caller]
fn note<'a>(answer: &'a Value, suffix: &str, code: &str) -> &'a Value {
    let source = entry(answer, "sources", suffix);
    let found = source["notes"].as_array().into_iter().flatten().find(|note| note["code"] == code);
    found.unwrap_or_else(|| panic!("no note {code} on {source:#}"))
}

#[track_caller]
fn says(entry: &Value, words: &str) {
    assert!(entry["message"].as_str().unwrap().contains(words), "no {words:?} in {entry:#}");
}

#[test]
fn an_unknown_or_mistyped_option_is_named() {
    let sandbox = tree(&[]);
    let daemon = sandbox.daemon();
    let typos = DIALECTS.map(|dialect| (dialect, json!({"typo": 1}), "typo"));
    let mistyped = [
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
fn garbled_text_loads_with_a_note() {
    let sandbox = tree(&[]);
    sandbox.write("repo/AGENTS.md", b"One\ncaf\xe9").write("repo/GEMINI.md", b"One\ncaf\xe9");
    for dialect in DIALECTS {
        let answer = ask(&sandbox, dialect);
        assert_eq!(texts(&answer), ["One\ncaf\u{fffd}"]);
        assert_eq!(note(&answer, ".md", "garbled")["line"], 2);
    }
}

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

#[test]
fn a_missing_system_prompt_is_an_error_source() {
    let sandbox = tree(&[("home/.codex/config.toml", "model_instructions_file = 'system.md'")]);
    for dialect in ["codex", "gemini"] {
        let answer = ask_with(&sandbox, dialect, json!({"env": {"GEMINI_SYSTEM_MD": "1"}}));
        assert!(entry(&answer, "sources", "system.md")["error"].as_str().unwrap().contains("does not start"));
    }
}

#[test]
fn a_word_is_told_from_a_broken_import_and_a_url() {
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

#[test]
fn imports_that_multiply_meet_a_limit() {
    let many = "@./GEMINI.md ".repeat(100);
    let large = format!("{}{}", "@./GEMINI.md ".repeat(3), "x".repeat(2 << 20));
    for text in [many, large] {
        let answer = ask_with(&tree(&[("repo/GEMINI.md", &text)]), "gemini", json!({"content": false}));
        says(skipped(&answer, "GEMINI.md", "too_broad"), "limit");
        assert_eq!(answer["complete"], false);
        assert!(answer["sources"][0]["bytes"].as_u64().unwrap() < 20 << 20);
    }
    let answer = ask(&tree(&[("repo/AGENTS.md", &"@".repeat(1 << 20))]), "copilot");
    skipped(&answer, "AGENTS.md", "too_broad");
}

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
fn a_glob_over_too_many_folders_is_refused_and_the_rest_loads() {
    let sandbox = tree(&[
        ("repo/opencode.json", r#"{"instructions": ["**/x.md", "AGENTS.md"]}"#),
        ("repo/AGENTS.md", "Rule."),
    ]);
    for n in 0..1001 {
        std::fs::create_dir_all(sandbox.path(format!("repo/.claude/rules/{n}"))).unwrap();
    }
    for (dialect, path) in [("opencode", "opencode.json"), ("copilot", ".claude/rules")] {
        let answer = ask(&sandbox, dialect);
        says(skipped(&answer, path, "too_broad"), "1000 folders");
        assert_eq!((texts(&answer), &answer["complete"]), (vec!["Rule."], &json!(false)));
    }
}

/// Each tree gives `SECRET` with trust. Without it, the secret stays out and the answer says why.
#[test]
fn an_untrusted_worktree_brings_in_no_outside_text() {
    const CODEX: &str = "repo/.codex/config.toml";
    const GEMINI: &str = "repo/.gemini/settings.json";
    const OPENCODE: &str = "repo/opencode.json";
    // A text that starts with `->` makes a symlink.
    let trees: &[(&str, &[(&str, &str)])] = &[
        ("codex", &[("repo/AGENTS.md", "->../private/key.md")]),
        ("codex", &[("repo/AGENTS.md", "->.git/key.md")]),
        ("codex", &[(CODEX, "model_instructions_file = '../../private/key.md'")]),
        ("codex", &[(CODEX, "->../../private/config.toml")]),
        ("codex", &[(CODEX, "project_doc_fallback_filenames = ['above.md']"), ("top", "")]),
        (
            "codex",
            &[
                ("etc/codex/config.toml", "model_instructions_file = '{root}/repo/a'"),
                ("repo/a", "->../above.md"),
            ],
        ),
        ("gemini", &[("repo/GEMINI.md", "->../private/key.md")]),
        ("gemini", &[("repo/GEMINI.md", "@.git/key.md")]),
        ("gemini", &[(GEMINI, r#"{"context": {"fileName": "../private/key.md"}}"#)]),
        (
            "gemini",
            &[(GEMINI, r#"{"context": {"fileName": "token.json"}}"#), ("home/.gemini/token.json", "SECRET")],
        ),
        ("gemini", &[(GEMINI, r#"{"context": {"fileName": "$NAME"}}"#), ("repo/key.md", "SECRET")]),
        ("gemini", &[(GEMINI, r#"{"context": {"includeDirectories": ["../private"]}}"#)]),
        ("gemini", &[(GEMINI, r#"{"context": {"includeDirectories": ["l"]}}"#), ("repo/l", "->../private")]),
        (
            "gemini",
            &[
                (GEMINI, r#"{"context": {"memoryBoundaryMarkers": ["private"]}}"#),
                ("repo/GEMINI.md", "@../above.md"),
            ],
        ),
        (
            "gemini",
            &[(GEMINI, r#"{"context": {"memoryBoundaryMarkers": ["private"]}}"#), ("GEMINI.md", "SECRET")],
        ),
        ("gemini", &[("repo/.env", "GEMINI_SYSTEM_MD=../private/key.md")]),
        ("gemini", &[("home/.env", "GEMINI_SYSTEM_MD=1"), ("repo/.gemini/system.md", "->../../above.md")]),
        ("opencode", &[("repo/AGENTS.md", "->../private/key.md")]),
        ("opencode", &[("repo/sub", "->../private")]),
        ("opencode", &[(OPENCODE, r#"{"instructions": ["../private/key.md"]}"#)]),
        ("opencode", &[(OPENCODE, r#"{"instructions": ["{root}/private/*.md"]}"#)]),
        ("opencode", &[(OPENCODE, r#"{"instructions": ["~/../above.md"]}"#)]),
        ("opencode", &[(OPENCODE, r#"{"instructions": ["*/key.md"]}"#)]),
        ("opencode", &[(OPENCODE, r#"{"instructions": ["{env:NAME}"]}"#), ("repo/key.md", "SECRET")]),
        ("opencode", &[(OPENCODE, r#"{"instructions": ["{file:../above.md}"]}"#), ("repo/SECRET", "SECRET")]),
        (
            "opencode",
            &[
                ("home/.opencode/opencode.json", r#"{"instructions": ["a.md"]}"#),
                ("repo/a.md", "->../above.md"),
            ],
        ),
        ("copilot", &[("repo/agents.md", "->../private/key.md")]),
        ("copilot", &[("repo/AGENTS.md", "@.git/key.md")]),
        ("copilot", &[("repo/.claude/rules", "->../../private")]),
        ("copilot", &[("repo/.github/instructions/a.instructions.md", "->../../../above.md")]),
        ("copilot", &[("repo/sub/AGENTS.md", "->../.git/key.md")]),
    ];
    for (dialect, files) in trees {
        let (links, files): (Vec<_>, Vec<_>) = files.iter().partition(|(_, text)| text.starts_with("->"));
        let sandbox = tree(&files);
        for (path, target) in links {
            sandbox.link(path, &target[2..]);
        }
        for path in
            ["above.md", "private/key.md", "private/AGENTS.md", "private/GEMINI.md", "repo/.git/key.md"]
        {
            sandbox.write(path, "SECRET");
        }
        let markers = if sandbox.path("top").exists() { "top" } else { ".git" };
        let trust = format!("[projects.{:?}]\ntrust_level = 'trusted'", sandbox.path("repo"));
        sandbox.write("home/.codex/config.toml", format!("project_root_markers = ['{markers}']\n{trust}"));
        sandbox.write("private/config.toml", "developer_instructions = 'SECRET'");
        let query = json!({"env": {"NAME": "key.md"}, "paths": ["sub/x.rs"]});

        let trusted = ask_with(&sandbox, dialect, query.clone());
        assert!(texts(&trusted).concat().contains("SECRET"), "{files:?}: {trusted:#}");
        let untrusted = ask_with(&sandbox, dialect, with(&query, json!({"trusted": false})));
        assert!(!untrusted.to_string().contains("SECRET"), "{files:?}: {untrusted:#}");
        skipped(&untrusted, "", "untrusted");
    }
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
