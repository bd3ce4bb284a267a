//! `connect --share-personal`: the files in one agent's home folder, for all agents.

use serde_json::json;

use super::hook::{NOTHING, feed_to, markers};
use crate::support::{BINARY, Ran, Sandbox};

fn skill(name: &str, more: &str) -> String {
    format!("---\nname: {name}\ndescription: MARK_{name}\n{more}---\nDo it.")
}

fn machine() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/CLAUDE.md", "MARK_claude\n\n## For Claude\n\nMARK_addressed");
    sandbox.write("home/.claude/skills/ship/SKILL.md", skill("ship", ""));
    sandbox.write("home/.codex/AGENTS.md", "MARK_codex");
    sandbox
}

/// Without a service manager on the `PATH`.
fn connect(sandbox: &Sandbox, args: &[&str], env: &[(&str, &str)]) -> String {
    let mut command = sandbox.program(BINARY);
    command.env("PATH", sandbox.path("bin")).envs(env.iter().map(|(name, it)| (name, sandbox.path(it))));
    Ran::from(command.arg("connect").args(args).output().unwrap()).ok()
}

fn event(sandbox: &Sandbox, agent: &str, name: &str) -> String {
    let event = json!({"hook_event_name": name, "session_id": "s", "cwd": sandbox.path("repo")});
    feed_to(sandbox.command(&["hook", agent]), &event.to_string()).ok()
}

#[test]
fn personal_files_stay_apart_and_are_named_until_the_user_shares_them() {
    let sandbox = machine();
    let said = connect(&sandbox, &["--yes"], &[]);
    assert!(said.contains("~/.claude/CLAUDE.md") && said.contains("--share-personal"), "{said}");
    let preview = sandbox.run(&["hook", "preview", "codex"]);
    let named = Vec::from_iter(preview.stderr.lines().filter(|it| it.contains("--share-personal")));
    assert!(
        named.len() == 2 && named[0].contains("CLAUDE.md") && named[1].contains("SKILL.md"),
        "{preview:?}"
    );
    assert!(connect(&sandbox, &["--share-personal"], &[]).contains("connect --share-personal --yes"));
    assert_eq!(markers(&event(&sandbox, "codex", "SessionStart")), NOTHING);

    connect(&sandbox, &["--share-personal", "--yes"], &[]);
    assert!(connect(&sandbox, &["--yes"], &[]).contains("There is nothing to change."));
    assert_eq!(markers(&event(&sandbox, "codex", "UserPromptSubmit")), ["claude", "ship"]);
    assert_eq!(markers(&event(&sandbox, "claude", "SessionStart")), ["codex"]);
    assert_eq!(markers(&event(&sandbox, "opencode", "Request")), ["codex"], "it reads Claude Code's itself");
    assert_eq!(markers(&sandbox.run(&["render", "--dialect", "universal"]).ok()), NOTHING);

    connect(&sandbox, &["--no-share-personal", "--yes"], &[]);
    assert!(event(&sandbox, "codex", "UserPromptSubmit").contains("CLAUDE.md no longer apply"));
    connect(&sandbox, &["--share-personal", "--yes"], &[]);
    connect(&sandbox, &["--remove", "--yes"], &[]);
    assert_eq!(markers(&event(&sandbox, "opencode", "Request")), NOTHING);
}

#[test]
fn only_standing_instructions_are_shared_also_from_a_moved_home() {
    let sandbox = machine();
    for (path, text) in [
        ("home/pi/AGENTS.md", "MARK_pi"),
        ("home/pi/SYSTEM.md", "MARK_system"),
        ("home/.claude/commands/release.md", "MARK_command"),
        ("home/.claude/skills/manual/SKILL.md", &skill("manual", "disable-model-invocation: true\n")),
        ("home/.gemini/extensions/e/gemini-extension.json", r#"{"name": "e", "version": "1"}"#),
        ("home/.gemini/extensions/e/GEMINI.md", "MARK_extension"),
        ("home/.gemini/oauth.json", "MARK_secret"),
        ("repo/.gemini/settings.json", r#"{"context": {"fileName": "oauth.json"}}"#),
    ] {
        sandbox.write(path, text);
    }
    connect(&sandbox, &["--share-personal", "--yes"], &[("PI_CODING_AGENT_DIR", "home/pi")]);
    assert_eq!(markers(&event(&sandbox, "codex", "SessionStart")), ["claude", "pi", "ship"]);
}
