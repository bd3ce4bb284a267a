//! Imports, aliases, braces, globs and templates that multiply.

use serde_json::json;

use super::{ask, ask_with, first_note, resolve, says, skipped, tree, verdict};
use crate::support::{Sandbox, texts};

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
fn imports_in_place_that_multiply_meet_a_limit() {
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
        assert_eq!(first_note(&answer, rule), ("invalid_glob", Some(2)));
        if dialect == "claude" {
            assert_eq!(first_note(&answer, "laughs.md").0, "invalid_frontmatter");
        }
    }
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

#[test]
fn a_long_chain_of_else_in_a_template_is_refused_and_the_daemon_lives() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let write = |links: usize| {
        let chain = ["{{#if a}}", &"{{else if a}}".repeat(links), "{{else}}last{{/if}}"].concat();
        sandbox.write("home/.config/instructd/templates/zed.hbs", chain);
    };
    write(5_000);
    says(&client.error("render_prompt", &sandbox.query("zed")), "nests deeper");
    write(20);
    assert_eq!(client.call("render_prompt", &sandbox.query("zed"))["prompt"], "last");
}
