//! Factory Droid's hook beside other hooks: in its files, and at an event that takes only one text.

use serde_json::{Value, json};

use super::hook::{NOTHING, markers};
use super::hook_agents::{Step, play, recording, repository_with_a_link};
use crate::support::Sandbox;

const OWN: &str = "home/.factory/hooks.json";
const SETTINGS: &str = "home/.factory/settings.json";

fn theirs(event: &str, matcher: &str) -> Value {
    json!({event: [{"matcher": matcher, "hooks": [{"type": "command", "command": "true"}]}]})
}

fn gives(sandbox: &Sandbox, name: &str, mut event: Value) -> Vec<String> {
    (event["hook_event_name"], event["session_id"], event["cwd"]) =
        (name.into(), "s".into(), json!(sandbox.path("repo")));
    markers(&play(sandbox, "droid", &Step { gives: Vec::new(), env: Default::default(), event }).concat())
}

#[test]
fn a_recorded_session() {
    let sandbox = repository_with_a_link();
    sandbox.run(&["hook", "install", "droid"]).ok();
    for step in recording(&sandbox, "droid") {
        if step.event["prompt"] == "two" {
            sandbox.write("repo/.cursorrules", "MARK_edited\n");
        }
        if step.event["transcript_path"].as_str().unwrap().ends_with("/compacted.jsonl") {
            sandbox.write(
                "compacted.jsonl",
                r#"{"type":"compaction_state","id":"1","anchorMessage":{"index":4}}"#,
            );
        }
        assert_eq!(markers(&play(&sandbox, "droid", &step).concat()), step.gives, "{}", step.event);
    }
}

#[test]
fn beside_another_hook_the_text_waits_for_an_event_without_one() {
    let sandbox = repository_with_a_link();
    sandbox.write("repo/.factory/hooks.json", theirs("PostToolUse", "Read|Edit").to_string());
    sandbox.run(&["hook", "install", "droid"]).ok();
    assert_eq!(gives(&sandbox, "SessionStart", json!({})), ["start"]);
    let read = json!({"tool_name": "Read", "tool_input": {"file_path": "api/a.sql"}});
    assert_eq!(gives(&sandbox, "PostToolUse", read), NOTHING);
    assert_eq!(gives(&sandbox, "UserPromptSubmit", json!({"prompt": "Go on"})), ["nested", "scoped"]);
    let command = json!({"tool_name": "Execute", "tool_input": {"command": "cat web/c.txt"}});
    assert_eq!(gives(&sandbox, "PostToolUse", command), ["web"]);
}

#[test]
fn it_goes_into_the_file_that_has_the_users_hooks() {
    let hooks = theirs("SessionStart", "*");
    for (file, before) in [(SETTINGS, json!({"hooks": hooks})), ("home/.factory/hooks/hooks.json", hooks)] {
        let sandbox = Sandbox::new();
        sandbox.write(file, before.to_string()).run(&["hook", "install", "droid"]).ok();
        let after: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
        assert_eq!(after.get("hooks").unwrap_or(&after)["SessionStart"].as_array().unwrap().len(), 2);
        assert!(!sandbox.path(OWN).exists());
        assert!(sandbox.run(&["hook", "status"]).ok().contains("Factory Droid: installed in"));
        sandbox.run(&["hook", "uninstall", "droid"]).ok();
        assert_eq!(sandbox.read(file), before.to_string());
    }
}

#[test]
fn it_is_not_installed_where_it_would_turn_off_a_hook() {
    let sandbox = Sandbox::new();
    sandbox.write(OWN, "{}").write(SETTINGS, json!({"hooks": theirs("PostToolUse", "*")}).to_string());
    assert!(
        sandbox.run(&["hook", "install", "droid"]).failure(1).contains("turn off your hooks for PostToolUse")
    );
    assert_eq!(sandbox.read(OWN), "{}");
}

#[test]
fn status_says_when_droid_will_not_run_it() {
    for (text, task) in [
        (r#"{"hooksDisabled": true}"#, Some("turn hooks on again")),
        ("\u{feff}{}", Some("take any trailing comma or byte-order mark out")),
        (r#"{"Stop": [{"hooks": []},]}"#, Some("take any trailing comma")),
        ("{\n  // Mine\n}", None),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write(OWN, text).run(&["hook", "install", "droid"]).ok();
        let status = sandbox.run(&["hook", "status"]).ok();
        assert!(
            task.map_or(!status.contains("still to do"), |task| status.contains(task)),
            "{text}: {status}"
        );
    }
}
