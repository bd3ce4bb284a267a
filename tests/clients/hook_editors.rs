//! The hooks of Cursor and of VS Code, fed with events in the form that their docs and source give.

use serde_json::{Value, json};

use super::hook::{NOTHING, feed_to, markers};
use super::hook_agents::{Step, numbered, play};
use crate::support::{Sandbox, with};

const EDITOR: &str = "3.24.9";
const CLI: &str = "2026.09.15-d2fe57e";

fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    sandbox.write("repo/AGENTS.md", "MARK_root").write("repo/.windsurfrules", "MARK_start");
    for folder in ["a", "b", "c", "d"] {
        sandbox
            .write(format!("repo/{folder}/AGENTS.md"), format!("MARK_own{folder}"))
            .write(format!("repo/{folder}/GEMINI.md"), format!("MARK_other{folder}"))
            .write(format!("repo/{folder}/x.sql"), "");
    }
    sandbox.run(&["hook", "install", "cursor", "vscode", "copilot", "claude"]).ok();
    sandbox
}

fn texts(sandbox: &Sandbox, agent: &str, event: Value) -> Vec<String> {
    play(sandbox, agent, &Step { gives: Vec::new(), env: Default::default(), event })
}

fn of_cursor(sandbox: &Sandbox, version: &str, name: &str, fields: Value) -> Value {
    let usual = json!({
        "hook_event_name": name, "conversation_id": version, "generation_id": "g", "cursor_version": version,
        "workspace_roots": [sandbox.path("repo")], "transcript_path": null, "cwd": "",
    });
    with(&usual, fields)
}

fn cursor(sandbox: &Sandbox, version: &str, name: &str, fields: Value) -> Vec<String> {
    markers(&texts(sandbox, "cursor", of_cursor(sandbox, version, name, fields)).concat())
}

fn of_vs_code(sandbox: &Sandbox, name: &str, fields: Value) -> Value {
    let usual = json!({
        "hook_event_name": name, "session_id": "s", "cwd": sandbox.path("repo"), "timestamp": "2026-10-01T00:00:00Z",
        "transcript_path": sandbox.path("home/storage/1f/GitHub.copilot-chat/transcripts/s.jsonl"),
    });
    with(&usual, fields)
}

fn vs_code(sandbox: &Sandbox, name: &str, fields: Value) -> Vec<String> {
    markers(&texts(sandbox, "vscode", of_vs_code(sandbox, name, fields)).concat())
}

fn tool(name: &str, input: Value) -> Value {
    json!({"tool_name": name, "tool_input": input})
}

#[test]
fn cursor_gets_each_text_once_on_each_touch_and_again_after_a_compaction() {
    let sandbox = repository();
    let event = |name: &str, fields: Value| cursor(&sandbox, EDITOR, name, fields);
    assert_eq!(event("beforeSubmitPrompt", json!({"prompt": "one"})), ["start"]);
    assert_eq!(event("sessionStart", json!({})), NOTHING, "the editor does not wait for it");
    let in_d = with(&tool("Shell", json!({"command": "cat x.sql"})), json!({"cwd": sandbox.path("repo/d")}));
    for (touch, wanted) in [
        (tool("Read", json!({"file_path": sandbox.path("repo/a/x.sql")})), &["othera"][..]),
        (tool("Write", json!({"file_path": sandbox.path("repo/b/new.sql"), "content": ""})), &["otherb"]),
        (tool("Shell", json!({"command": "cat x.sql", "working_directory": "c"})), &["ownc", "otherc"]),
        (in_d, &["ownd", "otherd"]),
    ] {
        assert_eq!(event("postToolUse", touch.clone()), wanted, "{touch}");
        assert_eq!(event("postToolUse", touch), NOTHING);
    }
    assert_eq!(event("beforeSubmitPrompt", json!({"prompt": "two"})), NOTHING);
    assert_eq!(event("preCompact", json!({"trigger": "auto"})), NOTHING);
    assert!(event("beforeSubmitPrompt", json!({"prompt": "three"})).contains(&"start".into()));
}

#[test]
fn a_text_waits_for_an_event_of_cursor_that_is_not_known_to_drop_it() {
    let sandbox = repository();
    let read = tool("Read", json!({"file_path": sandbox.path("repo/AGENTS.md")}));
    let events =
        [("sessionStart", json!({})), ("beforeSubmitPrompt", json!({"prompt": "x"})), ("postToolUse", read)];
    for (version, carrier) in [
        (CLI, Some(0)),
        (EDITOR, Some(1)),
        ("3.15.0", Some(2)),
        ("2026.01.28-fd13201", Some(2)),
        ("3.7.27", None),
    ] {
        let given = events.clone().map(|(name, fields)| cursor(&sandbox, version, name, fields));
        assert_eq!(given.iter().position(|it| *it == ["start"]), carrier, "{version}");
    }
}

#[test]
fn cursors_prompt_goes_on_and_its_input_may_begin_with_byte_order_marks() {
    let sandbox = repository();
    let event = of_cursor(&sandbox, EDITOR, "beforeSubmitPrompt", json!({"prompt": "x"}));
    let output = feed_to(sandbox.command(&["hook", "cursor"]), &format!("\u{feff}\u{feff}{event}")).json();
    assert_eq!((&output["continue"], markers(&output.to_string())), (&json!(true), markers("MARK_start")));
    let without_a_folder = with(&event, json!({"workspace_roots": []})).to_string();
    assert_eq!(feed_to(sandbox.command(&["hook", "cursor"]), &without_a_folder).ok(), "");
}

#[test]
fn a_long_text_comes_in_parts_that_neither_editor_drops() {
    let (sandbox, long) = (repository(), numbered("r", 30_000));
    sandbox.write("repo/e/GEMINI.md", &long).write("repo/e/x", "");
    let path = sandbox.path("repo/e/x");
    for (agent, cap, event) in [
        (
            "cursor",
            10_000,
            of_cursor(&sandbox, EDITOR, "postToolUse", tool("Read", json!({"file_path": path}))),
        ),
        (
            "vscode",
            8_192 - 46,
            of_vs_code(&sandbox, "PreToolUse", tool("read_file", json!({"filePath": path}))),
        ),
    ] {
        let parts = Vec::from_iter((0..6).flat_map(|_| texts(&sandbox, agent, event.clone())));
        assert!(parts.iter().all(|part| part.len() <= cap), "{agent}");
        assert_eq!(markers(&parts.concat().replace("MARK_start", "")), markers(&long), "{agent}");
    }
}

#[test]
fn vs_code_gets_each_text_once_before_each_touch() {
    let sandbox = repository();
    let event = |name: &str, fields: Value| vs_code(&sandbox, name, fields);
    let path = |name: &str| sandbox.path("repo").join(name);
    assert_eq!(event("SessionStart", json!({"source": "new"})), ["start"]);
    assert_eq!(event("UserPromptSubmit", json!({"prompt": "one"})), NOTHING);
    assert_eq!(event("PreToolUse", tool("read_file", json!({"filePath": path("a/gone")}))), NOTHING);
    let edits = json!({"replacements": [{"filePath": path("d/x.sql"), "oldString": "", "newString": "x"}]});
    for (touch, folder) in [
        (tool("read_file", json!({"filePath": path("a/x.sql"), "startLine": 1, "endLine": 9})), "a"),
        (tool("create_file", json!({"filePath": path("b/new.sql"), "content": ""})), "b"),
        (tool("run_in_terminal", json!({"command": "cat c/x.sql"})), "c"),
        (tool("multi_replace_string_in_file", edits), "d"),
    ] {
        assert_eq!(event("PreToolUse", touch.clone()), [format!("own{folder}"), format!("other{folder}")]);
        assert_eq!(event("PreToolUse", touch), NOTHING);
    }
    assert_eq!(event("PreCompact", json!({"trigger": "auto"})), NOTHING);
    assert_eq!(event("UserPromptSubmit", json!({"prompt": "two"})).len(), 9);
}

#[test]
fn what_a_subagent_of_vs_code_gets_is_not_booked_to_its_caller_even_if_it_is_cancelled() {
    for (end, folder) in [("SubagentStop", "a"), ("Stop", "b")] {
        let sandbox = repository();
        let event = |name: &str, fields: Value| vs_code(&sandbox, name, fields);
        let touch = || {
            event("PreToolUse", tool("run_in_terminal", json!({"command": format!("cat {folder}/x.sql")})))
        };
        event("SessionStart", json!({"source": "new"}));
        assert_eq!(event("SubagentStart", json!({"agent_id": "1", "agent_type": "default"})), ["start"]);
        assert_eq!(event("UserPromptSubmit", json!({"prompt": "task"})), NOTHING);
        assert_eq!((touch().len(), event(end, json!({})).len(), touch().len()), (2, 0, 2), "{end}");
    }
}

#[test]
fn a_hook_that_another_program_runs_prints_nothing_and_books_nothing() {
    let sandbox = repository();
    let start = of_vs_code(&sandbox, "SessionStart", json!({"source": "new"}));
    let of_the_cli = with(&start, json!({"transcript_path": null}));
    for (agent, event) in [
        ("copilot", start.clone()),
        ("claude", start),
        ("claude", with(&of_the_cli, json!({"cursor_version": EDITOR}))),
        ("vscode", of_the_cli.clone()),
    ] {
        assert_eq!(texts(&sandbox, agent, event), NOTHING, "{agent}");
    }
    assert!(!sandbox.socket().exists());

    // Our hook for VS Code is no rival for the one text that Copilot CLI takes with a prompt.
    let prompt = with(&of_the_cli, json!({"hook_event_name": "UserPromptSubmit", "prompt": "one"}));
    assert_eq!(markers(&texts(&sandbox, "copilot", prompt).concat()), ["start"]);
}

#[test]
fn status_says_which_hooks_were_not_tried() {
    let status = repository().run(&["hook", "status", "--json"]).json();
    let untried = status["agents"].as_array().unwrap().iter().filter(|it| it["proven"] == false);
    assert_eq!(Vec::from_iter(untried.map(|it| &it["dialect"])), ["cursor", "vscode"]);
}
