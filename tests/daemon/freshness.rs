//! A request sees every earlier write, and costs no computation if there was none.

use std::fs;
use std::os::unix::fs::FileExt;

use serde_json::json;

use crate::support::{Sandbox, entry, texts, wait_until, with};

#[test]
fn a_write_with_the_same_size_and_time_is_seen_at_once() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "0000");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let file = fs::File::options().write(true).open(sandbox.path("repo/AGENTS.md")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    for round in 0..300 {
        let text = format!("{round:04}");
        file.write_all_at(text.as_bytes(), 0).unwrap();
        file.set_modified(modified).unwrap();
        assert_eq!(texts(&client.call("resolve", &sandbox.query("zed"))), [text]);
    }
}

#[test]
fn unrelated_changes_cost_no_computation_and_a_query_needs_no_watch() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "rules");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let first = client.call("resolve", &sandbox.query("zed"));
    for round in 0..20 {
        sandbox.write(format!("repo/src/{round}.rs"), "").write(format!("home/{round}"), "");
        assert_eq!(client.call("resolve", &sandbox.query("zed")), first);
    }
    assert_eq!(client.info()["computations"], 1);
    assert_eq!(client.call("worktree.list", &json!({})), json!({"worktrees": []}));
}

#[test]
fn clients_differ_in_environment_and_null_unsets() {
    let sandbox = Sandbox::new();
    sandbox
        .write("home/.config/zed/AGENTS.md", "home")
        .write("xdg/zed/AGENTS.md", "xdg")
        .write("flat/zed/AGENTS.md", "flat");
    let mut command = sandbox.command(&["serve"]);
    command.env("XDG_CONFIG_HOME", sandbox.path("xdg")).env("FLATPAK_XDG_CONFIG_HOME", sandbox.path("flat"));
    let daemon = sandbox.daemon_from(command);
    for (env, wanted) in [
        (json!({}), "xdg"),
        (json!({"XDG_CONFIG_HOME": null}), "home"),
        (json!({"FLATPAK_XDG_CONFIG_HOME": sandbox.path("flat")}), "flat"),
    ] {
        let answer = daemon.client().call("resolve", &with(&sandbox.query("zed"), json!({"env": env})));
        assert_eq!(texts(&answer), [wanted]);
        assert!(answer["env_read"].as_array().unwrap().contains(&json!("FLATPAK_XDG_CONFIG_HOME")));
    }
}

#[test]
fn our_config_reloads_and_a_broken_one_gives_the_defaults_with_its_line() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let (mut client, query) = (daemon.client(), json!({"cwd": sandbox.path("repo")}));
    assert_eq!(client.call("resolve", &query)["dialect"], "zed");

    sandbox.write("home/.config/instructd/config.toml", "\u{feff}# mine\r\ndefault_dialect = \"zett\"\r\n");
    assert_eq!(client.call("resolve", &query)["dialect"], "zett");
    assert_eq!(client.info()["faults"], json!([]));

    sandbox.write("home/.config/instructd/config.toml", "default_dialect = \"zett\"\ndefault_dialekt = 1\n");
    let answer = client.call("resolve", &query);
    assert_eq!(
        (&answer["dialect"], &entry(&answer, "skipped", "config.toml")["line"]),
        (&json!("zed"), &json!(2))
    );
    assert!(client.info()["faults"][0].as_str().unwrap().contains("config.toml:2"));
}

#[test]
fn the_nearest_decision_on_trust_counts_at_once() {
    let sandbox = Sandbox::new();
    sandbox.write("home/private", "private").link("repo/AGENTS.md", "../home/private");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let mut sees = |folder: &str, trusted: bool| {
        client.call("trust.set", &json!({"root": sandbox.path(folder), "trusted": trusted}));
        texts(&client.call("resolve", &sandbox.query("zed"))) == ["private"]
    };
    assert_eq!(
        [sees("home", true), sees("", true), sees("repo", false), sees("repo", true)],
        [false, true, false, true]
    );
    assert_eq!(client.call("trust.list", &json!({}))["folders"].as_array().unwrap().len(), 3);
}

#[test]
fn trust_can_be_taken_back_through_a_symlink_that_dangles() {
    let sandbox = Sandbox::new();
    sandbox.write("gone/x", "").link("link", "gone");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    client.call("trust.set", &json!({"root": sandbox.path("link"), "trusted": true}));
    fs::remove_dir_all(sandbox.path("gone")).unwrap();
    client.call("trust.set", &json!({"root": sandbox.path("link"), "trusted": false}));
    assert_eq!(client.call("trust.list", &json!({}))["folders"], json!([]));
}

#[test]
fn a_trust_file_from_a_newer_release_trusts_nothing_and_is_kept() {
    let sandbox = Sandbox::new();
    let stored = json!({"version": 2, "folders": {"/": true}}).to_string();
    sandbox.write("../state/instructd/trust.json", &stored);
    let answer = sandbox.run(&["resolve", "--json"]).json();
    assert_eq!(answer["trusted"], false);
    assert_eq!(entry(&answer, "skipped", "trust.json")["reason"], "invalid_settings");
    assert!(sandbox.run(&["trust"]).failure(1).contains("version 2 needs a newer instructd"));
    assert_eq!(sandbox.read("../state/instructd/trust.json"), stored);
}

/// Once no stamp is racy, a computation takes the missing names from the one before it.
#[test]
fn a_name_that_was_missing_in_the_last_answer_is_seen_when_it_comes() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "first");
    let daemon = sandbox.daemon();
    let (mut client, query) = (daemon.client(), sandbox.query("universal"));
    let conversation = client.call("conversation.open", &query)["conversation"].take();
    let mut wanted = Vec::new();
    for name in ["claude.md", "GEMINI.md", ".rules"] {
        let changed_at = sandbox.path("repo").metadata().unwrap().modified().unwrap();
        wait_until("the folder's stamp is old", || changed_at.elapsed().unwrap().as_millis() > 50);
        for round in ["a", "b"] {
            sandbox.write("repo/AGENTS.md", round);
            assert_eq!(texts(&client.call("resolve", &query))[0], round);
            let touch = json!({"conversation": conversation, "paths": [format!("{name}.{round}")]});
            assert_eq!(texts(&client.call("conversation.touch", &touch)), [round]);
        }
        sandbox.write(format!("repo/{name}"), name);
        wanted.push(name);
        assert_eq!(texts(&client.call("resolve", &query))[1..], wanted);
        let touch = json!({"conversation": conversation, "paths": [format!("{name}.c")]});
        assert_eq!(texts(&client.call("conversation.touch", &touch)), [name]);
    }
}
