use std::fs;
use std::os::unix::fs::PermissionsExt;

use instructd_loader::jsonc;
use serde_json::{Value, json};

use super::{SETTINGS, set_agent};
use crate::support::{Sandbox, with};

#[test]
fn an_edit_keeps_all_that_it_is_not_about() {
    let sandbox = Sandbox::new();
    let before = "\u{feff}// mine\n{\n\t\"z\": 1, // last\n\t\"agent\": {\n\t\t\"profiles\": {\n\t\t\t\"old\": {\n\t\t\t\t\"name\": \"Old\",\n\t\t\t\t\"tools\": { \"grep\": true /* why */ },\n\t\t\t},\n\t\t},\n\t},\n\t\"a\": 2,\n}\n";
    let before = before.replace('\n', "\r\n");
    sandbox.write("dotfiles/zed.json", &before).link(SETTINGS, sandbox.path("dotfiles/zed.json"));
    fs::set_permissions(sandbox.path(SETTINGS), fs::Permissions::from_mode(0o640)).unwrap();

    sandbox.run(&["profile", "create", "Code Review", "--fork", "old"]).ok();
    let text = sandbox.read(SETTINGS);
    assert!(
        text.contains("\t\t\t\"code-review\": {\r\n") && !text.replace("\r\n", "").contains('\n'),
        "{text:?}"
    );
    sandbox.run(&["profile", "update", "old", "--disable", "grep"]).ok();
    sandbox.run(&["profile", "delete", "code-review"]).ok();
    assert_eq!(sandbox.read("dotfiles/zed.json"), before.replace("true", "false"));
    assert!(sandbox.path(SETTINGS).is_symlink());
    assert_eq!(fs::metadata(sandbox.path(SETTINGS)).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn profiles_are_created_forked_changed_and_deleted() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let change = json!({
        "id": "ask",
        "tools": {"fetch": false},
        "enable_all_context_servers": true,
        "context_servers": {"db": {"tools": {"drop": false}}},
        "default_model": {"provider": "ollama", "model": "small", "effort": "low"},
    });
    let ask = client.call("profile.update", &change);
    assert_eq!(json!([ask["tools"]["grep"], ask["tools"]["fetch"]]), json!([true, false]));
    let stored: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    assert_eq!(stored["agent"]["profiles"]["ask"]["name"], "Ask");
    let fork = client.call("profile.create", &json!({"name": "My Copy", "fork": "ask"}));
    assert_eq!(fork, with(&ask, json!({"id": "my-copy", "name": "My Copy", "built_in": false})));

    let ask =
        client.call("profile.update", &json!({"id": "ask", "tools": {"fetch": null}, "default_model": null}));
    assert_eq!(json!([ask["tools"]["fetch"], ask["default_model"]]), json!([true, null]));
    client.call("profile.update", &json!({"id": "my-copy", "make_default": true}));
    assert_eq!(client.call("profile.list", &json!({}))["default_profile"], "my-copy");

    let before = sandbox.read(SETTINGS);
    for (method, params, kind) in [
        ("profile.create", json!({"name": "my copy"}), "refused"),
        ("profile.create", json!({"name": "Write"}), "refused"),
        ("profile.create", json!({"name": " ?! "}), "invalid_params"),
        ("profile.create", json!({"name": "x", "fork": "nope"}), "not_found"),
        ("profile.update", json!({"id": "nope", "name": "x"}), "not_found"),
        ("profile.update", json!({"id": "ask", "default_model": {"model": "x"}}), "invalid_params"),
        ("profile.delete", json!({"id": "ask"}), "refused"),
    ] {
        assert_eq!(client.error(method, &params)["data"]["kind"], kind, "{params}");
    }
    assert_eq!(sandbox.read(SETTINGS), before);
    let list = client.call("profile.delete", &json!({"id": "my-copy"}));
    assert_eq!((&list["default_profile"], list["profiles"].as_array().unwrap().len()), (&json!("write"), 3));
}

#[test]
fn a_file_without_settings_takes_a_profile() {
    let sandbox = Sandbox::new();
    for text in ["", "// nothing yet", "{\"agent\": null}"] {
        sandbox.write(SETTINGS, text).run(&["profile", "create", "New"]).ok();
        assert_eq!(sandbox.run(&["profile", "--json"]).json()["profiles"][3]["id"], "new");
        assert_eq!(sandbox.read(SETTINGS).contains("// nothing yet"), text.starts_with("//"));
    }
}

#[test]
fn edits_at_the_same_time_all_arrive() {
    let sandbox = &Sandbox::new();
    std::thread::scope(|scope| {
        for number in 0..30 {
            scope.spawn(move || sandbox.run(&["profile", "create", &format!("p{number}")]).ok());
        }
    });
    assert_eq!(sandbox.run(&["profile", "list", "--json"]).json()["profiles"].as_array().unwrap().len(), 33);
}

#[test]
fn a_save_by_another_program_during_an_edit_is_kept() {
    let sandbox = Sandbox::new();
    set_agent(&sandbox, json!({}));
    let mut save = Some(json!({"default_profile": "ask"}));
    let change = |top: &jsonc::CstObject| {
        save.take().into_iter().for_each(|agent| set_agent(&sandbox, agent));
        top.append("ours", true.into());
        Ok(())
    };
    jsonc::edit(&sandbox.path(SETTINGS), change).unwrap();
    let stored: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    assert_eq!(stored, json!({"agent": {"default_profile": "ask"}, "ours": true}));
}
