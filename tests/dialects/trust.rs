//! Without trust, no dialect brings in text from outside the worktree.

use serde_json::{Value, json};

use super::{ask_with, reasons, resolve, skipped, tree};
use crate::support::{Sandbox, texts, with};

#[test]
fn claude_cursor_and_universal_reach_nothing_outside() {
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

/// Each tree gives `SECRET` with trust. Without it, the secret stays out and the answer says why.
#[test]
fn codex_gemini_opencode_and_copilot_reach_nothing_outside() {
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
fn zed_and_zett_reach_nothing_outside() {
    let sandbox = Sandbox::new();
    sandbox.write("home/copilot-instructions.md", "secret").write("repo/.git/config", "secret");
    sandbox.link("repo/.github", "../home").link("lib/.rules", "../repo/.git/config");
    sandbox
        .link("repo/app/AGENTS.md", "../.git/config")
        .link("repo/vendor", "../home")
        .write("home/AGENTS.md", "secret");
    let worktrees = format!("worktrees={}", json!([sandbox.path("lib"), sandbox.path("repo/vendor")]));
    let zed = [
        ("copilot-instructions.md", "out_of_reach"),
        (".rules", "untrusted"),
        ("vendor/AGENTS.md", "untrusted"),
    ];
    for (args, causes) in
        [(["-o", &worktrees, "."], &zed[..]), (["-d", "zett", "app"], &[("AGENTS.md", "untrusted")])]
    {
        let answer = sandbox.run(&[&["resolve", "--json"], &args[..]].concat()).json();
        assert_eq!(texts(&answer), [""; 0]);
        for (name, reason) in causes {
            skipped(&answer, name, reason);
        }
    }
}

#[test]
fn a_cwd_that_is_a_link_out_of_the_root_gives_nothing() {
    let sandbox = tree(&[("private/AGENTS.md", "secret"), ("private/GEMINI.md", "secret")]);
    sandbox.write("private/in/AGENTS.md", "secret").write("private/in/GEMINI.md", "secret");
    sandbox.link("repo/app", "../private/in");
    let query = json!({"root": sandbox.path("repo"), "cwd": sandbox.path("repo/app")});
    for dialect in ["zett", "claude", "codex", "gemini", "opencode", "copilot"] {
        assert!(texts(&ask_with(&sandbox, dialect, query.clone())).contains(&"secret"), "{dialect}");
        let untrusted = resolve(&sandbox, dialect, query.clone());
        assert_eq!(texts(&untrusted), [""; 0], "{dialect}");
        skipped(&untrusted, ".md", "untrusted");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_folder_whose_name_is_not_utf8_is_refused_by_name() {
    use std::os::unix::ffi::OsStrExt;

    let sandbox = Sandbox::new();
    let folder = sandbox.path(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    std::fs::create_dir(&folder).unwrap();
    let ran = sandbox.command(&["trust"]).arg(&folder).output().unwrap();
    let message = String::from_utf8_lossy(&ran.stderr);
    assert!(!ran.status.success() && message.contains("caf\u{fffd} cannot be stored"), "{message}");
    assert!(!message.contains("trust.json"), "{message}");

    sandbox.link("alias", &folder);
    let daemon = sandbox.daemon();
    let error = daemon.client().error("worktree.register", &json!({"root": sandbox.path("alias")}));
    assert_eq!(error["data"]["field"], "root");
}
