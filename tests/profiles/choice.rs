use serde_json::json;

use super::{SETTINGS, in_repo, prompt, set_agent, skill};
use crate::support::{Sandbox, with};

#[test]
fn settings_trust_and_skills_push_a_new_prompt() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let (id, first) = client.subscribe(&with(&sandbox.query("zed"), json!({"prompt": {}})));
    assert!(!prompt(&first).contains("`grep`"));

    sandbox.run(&["trust"]).ok();
    assert!(prompt(&client.push(&id)).contains("`terminal`"));
    set_agent(&sandbox, json!({"profiles": {"write": {"name": "Write", "tools": {"terminal": false}}}}));
    let pushed = client.push_where(&id, |answer| !prompt(answer).contains("`terminal`"));
    assert!(prompt(&pushed).contains("`grep`"));
    sandbox.write("repo/.agents/skills/ship/SKILL.md", skill("ship", "Ships it"));
    client.push_where(&id, |answer| prompt(answer).contains("- ship: Ships it\n"));
    sandbox.run(&["profile", "update", "write", "--disable", "skill"]).ok();
    assert!(!prompt(&client.push(&id)).contains("Ships it"));
}

#[test]
fn each_removed_tool_names_its_step() {
    let sandbox = Sandbox::new();
    let tools =
        json!({"fetch": true, "grep": true, "read_file": true, "rename_symbol": true, "search_web": true});
    set_agent(&sandbox, json!({"profiles": {"mine": {"name": "Mine", "tools": tools}}}));
    let params = json!({
        "profile": "mine",
        "tools": ["edit_file", "fetch", "grep", "rename_symbol", "search_web"],
        "mcp_tools": {"db": ["query"]},
        "provider": "ollama",
        "flags": ["lsp-tool"],
    });
    let resolved = sandbox.daemon().client().call("profile.resolve", &in_repo(&sandbox, params));
    assert_eq!(resolved["tools"], json!(["grep"]));
    let steps: Vec<_> =
        resolved["removed"].as_array().unwrap().iter().map(|it| [&it["tool"], &it["step"]]).collect();
    let expected = [
        ["edit_file", "profile"],
        ["fetch", "trust"],
        ["read_file", "client"],
        ["rename_symbol", "feature_flag"],
        ["search_web", "provider"],
        ["mcp:db:query", "profile"],
    ];
    assert_eq!(json!(steps), json!(expected));
}

#[test]
fn only_an_unmodified_profile_drops_and_only_to_an_unmodified_minimal() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "repo/.zed/settings.json",
        r#"{"agent": {"profiles": {"minimal": {"tools": {"grep": true}}}}}"#,
    );
    for (profiles, id) in [
        (json!({"write": {"name": "Write", "tools": {"grep": true}}}), "minimal"),
        (json!({"ask": {"name": "Ask", "tools": {"grep": false}}}), "minimal"),
        (json!({"minimal": {"name": "Minimal", "tools": {"grep": true}}}), "write"),
    ] {
        set_agent(&sandbox, json!({"profiles": profiles}));
        assert_eq!(sandbox.run(&["profile", "show", "--json"]).json()["id"], id, "{profiles}");
    }
    assert_eq!(sandbox.run(&["profile", "show", "minimal", "--json"]).json()["downgraded"], false);
}

#[test]
fn broken_settings_allow_nothing_name_their_line_and_stay_as_they_are() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let deep = format!("{{\n\"a\": {}", "[".repeat(100_000));
    for text in [
        &b"{\n\"agent\": {\"default_profile\" \"ask\"}}"[..],
        b"{\n\"agent\": []}",
        b"{\"agent\": {},\n\"agent\": {}}",
        b"{\"theme\":\n\"\xff\"}",
        b"{\"agent\": {\"profiles\": {\"write\": {\"tools\":\n{\"terminal\": \"false\"}}}}}",
        b"{\"agent\": {\"tool_permissions\": {\"default\":\n\"Deny\"}}}",
        b"{\"agent\": {\"tool_permissions\": {\"default\": \"allow\", \"tools\": {\"fetch\": {\"always_deny\": [\n\"x\"]}}}}}",
        deep.as_bytes(),
    ] {
        sandbox.write(SETTINGS, text);
        let write = in_repo(&sandbox, json!({"trusted": true, "profile": "write"}));
        let resolved = client.call("profile.resolve", &with(&write, json!({"mcp_tools": {"db": ["drop"]}})));
        assert_eq!(json!([resolved["tools"], resolved["mcp_tools"], resolved["problem"]["line"]]), json!([[], {}, 2]));
        assert!(!prompt(&client.call("render_prompt", &write)).contains("`grep`"));
        let permission = client.call("permission.check", &in_repo(&sandbox, json!({"tool": "fetch", "inputs": ["x"]})));
        assert_eq!(json!([permission["decision"], permission["rule"]["line"]]), json!(["deny", 2]));
        assert!(sandbox.run(&["profile"]).failure(1).contains("settings.json:2"));
        assert!(sandbox.run(&["profile", "create", "New"]).failure(1).contains("line 2"));
        assert_eq!(std::fs::read(sandbox.path(SETTINGS)).unwrap(), text);
    }
}

#[test]
fn an_unknown_profile_is_refused_and_an_unknown_default_gives_no_tools() {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/AGENTS.md", "text")
        .write("other/zed/settings.json", r#"{"agent": {"profiles": {"far": {}}}}"#);
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    for method in ["profile.resolve", "render_prompt"] {
        assert_eq!(
            client.error(method, &in_repo(&sandbox, json!({"profile": "far"})))["data"]["kind"],
            "not_found"
        );
    }

    let open = in_repo(&sandbox, json!({"key": "k", "env": {"XDG_CONFIG_HOME": sandbox.path("other")}}));
    client.error("conversation.open", &with(&open, json!({"profile": "nope"})));
    let opened = client.call("conversation.open", &with(&open, json!({"profile": "ask"})));
    assert_eq!(opened["sources"][0]["content"], "text");
    let talk = json!({"conversation": opened["conversation"]});
    client.error("conversation.touch", &with(&talk, json!({"profile": "nope"})));
    assert_eq!(client.call("conversation.touch", &talk)["profile"], "ask");
    assert_eq!(client.call("conversation.touch", &with(&talk, json!({"profile": "far"})))["profile"], "far");

    set_agent(&sandbox, json!({"default_profile": "gone"}));
    let resolved = client.call("profile.resolve", &in_repo(&sandbox, json!({"trusted": true})));
    assert_eq!(json!([resolved["tools"], resolved["problem"]["line"]]), json!([[], 3]));
}

#[test]
fn the_table_fits_80_columns_however_many_profiles_there_are() {
    let sandbox = Sandbox::new();
    for name in ["Careful review", "Documentation only", "Release manager", "Database work"] {
        sandbox.run(&["profile", "create", name, "--fork", "ask"]).ok();
    }
    let table = sandbox.run(&["profile"]).ok();
    assert!(table.lines().all(|line| line.len() <= 80) && table.contains("database-work"), "{table}");
    let row = table.lines().find(|line| line.starts_with("terminal")).unwrap();
    assert_eq!(row.split_whitespace().collect::<Vec<_>>()[..4], ["terminal", "on", "-", "-"]);
}

#[test]
fn the_table_aligns_wide_letters() {
    let sandbox = Sandbox::new();
    set_agent(&sandbox, json!({"profiles": {"調査": {}, "z": {"tools": {"grep": true}}}}));
    let table = sandbox.run(&["profile"]).ok();
    let row = |label: &str| table.lines().find(|line| line.starts_with(label)).unwrap();
    assert!(row("tool").ends_with("調査  z") && row("grep").ends_with("-     on"), "{table}");
}
