//! Zed's settings in other places than the top of `settings.json`, and under old names.

use std::env::consts::OS;

use serde_json::{Value, json};

use super::{SETTINGS, set_agent};
use crate::support::{Ran, Sandbox};

const GLOBAL: &str = "home/.config/zed/global_settings.json";

fn default_of(decision: &str) -> Value {
    json!({"agent": {"tool_permissions": {"default": decision}}})
}

fn terminal(rules: Value) -> Value {
    json!({"tool_permissions": {"tools": {"terminal": rules}}})
}

fn decision(sandbox: &Sandbox, tool: &str, input: &str) -> Value {
    sandbox.run(&["permission", tool, input, "--json"]).json()["decision"].clone()
}

#[test]
fn each_layer_overrides_the_one_before() {
    let sandbox = Sandbox::new();
    sandbox.write(GLOBAL, json!({"agent": default_of("deny")["agent"], OS: default_of("allow")}).to_string());
    assert_eq!(decision(&sandbox, "fetch", "x"), "deny");
    let mut settings = json!({"windows": default_of("deny"), "preview": default_of("deny")});
    for (key, value, expected) in [
        ("agent", default_of("allow")["agent"].clone(), "allow"),
        ("stable", default_of("confirm"), "confirm"),
        (OS, default_of("deny"), "deny"),
    ] {
        settings[key] = value;
        sandbox.write(SETTINGS, settings.to_string());
        assert_eq!(decision(&sandbox, "fetch", "x"), expected, "{key}");
    }
}

#[test]
fn a_variable_chooses_the_release_channel() {
    let sandbox = Sandbox::new();
    sandbox
        .write(SETTINGS, json!({"stable": default_of("allow"), "preview": default_of("deny")}).to_string());
    let on = |channel: &str| {
        Ran::from(
            sandbox
                .command(&["permission", "fetch", "x"])
                .env("ZED_RELEASE_CHANNEL", channel)
                .output()
                .unwrap(),
        )
    };
    assert!(on("preview").ok().starts_with("deny") && on("stable").ok().starts_with("allow"));
    let unknown = on("beta");
    assert!(
        unknown.code == Some(1) && unknown.stdout.contains("ZED_RELEASE_CHANNEL must be"),
        "{unknown:#?}"
    );
}

#[test]
fn patterns_add_up_and_name_their_own_file() {
    let sandbox = Sandbox::new();
    let deny = |pattern: &str| json!({"always_deny": [{"pattern": pattern}]});
    sandbox.write(GLOBAL, json!({"agent": terminal(deny("^curl"))}).to_string());
    let user = terminal(json!({"default": "allow", "always_deny": []}));
    sandbox.write(SETTINGS, json!({"agent": user, OS: {"agent": terminal(deny("^sudo"))}}).to_string());
    for (command, file) in [("curl x", GLOBAL), ("sudo x", SETTINGS)] {
        let result = sandbox.run(&["permission", "terminal", command, "--json"]).json();
        assert_eq!(
            [&result["decision"], &result["rule"]["path"]],
            [&json!("deny"), &json!(sandbox.path(file))]
        );
    }
    assert_eq!(decision(&sandbox, "terminal", "ls"), "allow");
}

#[test]
fn old_keys_are_migrated() {
    let sandbox = Sandbox::new();
    let all =
        |permissions: Value| json!({"always_allow_tool_actions": true, "tool_permissions": permissions});
    for (agent, expected) in [
        (all(json!(null)), "allow"),
        (json!({"always_allow_tool_actions": false}), "confirm"),
        (all(json!({"default": "confirm"})), "confirm"),
        (all(json!({"default_mode": "deny"})), "deny"),
        (all(json!({"default": "confirm", "default_mode": "deny"})), "confirm"),
        (all(json!({"tools": {"search_web": {"default_mode": "deny"}}})), "deny"),
        (all(json!({"tools": {"web_search": {"default": "deny"}}})), "deny"),
    ] {
        set_agent(&sandbox, agent.clone());
        assert_eq!(decision(&sandbox, "search_web", "x"), expected, "{agent}");
    }
    sandbox.write(SETTINGS, json!({"assistant": default_of("deny")["agent"]}).to_string());
    sandbox.run(&["profile", "create", "Mine"]).ok();
    assert_eq!(decision(&sandbox, "fetch", "x"), "deny");
}

#[test]
fn a_broken_global_file_allows_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write(GLOBAL, "{").write(SETTINGS, default_of("allow").to_string());
    let ran = sandbox.run(&["permission", "fetch", "x"]);
    assert!(
        ran.code == Some(1) && ran.stdout.starts_with("deny") && ran.stdout.contains("global_settings.json")
    );
}

#[test]
fn profiles_merge_key_by_key_and_an_edit_that_would_not_count_is_refused() {
    let sandbox = Sandbox::new();
    let mine = |tools: Value| json!({"profiles": {"mine": {"name": "Mine", "tools": tools}}});
    sandbox.write(GLOBAL, json!({"agent": mine(json!({"grep": true, "fetch": true}))}).to_string());
    let before = json!({"agent": {"default_profile": "mine"}, OS: {"agent": mine(json!({"fetch": false}))}});
    sandbox.write(SETTINGS, before.to_string());
    let tools = || sandbox.run(&["profile", "show", "--trusted", "--json"]).json()["tools"].clone();
    assert_eq!(tools(), json!(["grep"]));
    for edit in [&["profile", "update", "mine", "--enable", "fetch"][..], &["profile", "delete", "mine"]] {
        assert!(sandbox.run(edit).failure(1).contains("would undo this change"));
        assert_eq!(sandbox.read(SETTINGS), before.to_string());
    }
    sandbox.run(&["profile", "update", "mine", "--disable", "grep"]).ok();
    assert_eq!(tools(), json!([]));
}
