//! The same work through the daemon's socket.

use std::fs::File;

use serde_json::json;

use super::project::Project;
use crate::support::texts;

#[test]
fn the_daemon_and_the_commands_share_one_store() {
    let project = Project::committed(&[("AGENTS.md", "old\n"), ("code", "old\n"), ("../team.md", "old\n")]);
    project.symlink("CLAUDE.md", "../team.md");
    project.run("trust");
    let daemon = project.sandbox.daemon();
    let (mut client, root) = (daemon.client(), &project.root);
    let checkpoint =
        client.call("checkpoint.create", &json!({"root": root, "label": "first"}))["checkpoint"].take();
    assert_eq!(client.call("checkpoint.list", &json!({"root": root})), project.json("checkpoint list"));
    ["AGENTS.md", "code", "../team.md"].iter().for_each(|path| project.write(path, "new\n"));

    let diff = client.call("diff", &json!({"root": root, "baseline": checkpoint}));
    assert_eq!(diff, project.json("diff latest"));
    assert_eq!(project.paths(&diff["files"]), ["AGENTS.md", "CLAUDE.md", "code"]);
    let rewound =
        client.call("rewind", &json!({"root": root, "checkpoint": checkpoint, "only": "instructions"}));
    assert_eq!(
        ["AGENTS.md", "../team.md", "code"].map(|path| project.read(path)),
        ["old\n", "old\n", "new\n"]
    );
    project.undo(&rewound);
    assert_eq!(project.read("AGENTS.md"), "new\n");
}

#[test]
fn bad_calls_get_stable_errors() {
    let project = Project::plain(&[]);
    let daemon = project.sandbox.daemon();
    let root = &project.root;
    for (method, params, kind) in [
        ("rewind", json!({"root": root, "checkpoint": "latest", "dryrun": true}), "invalid_params"),
        ("rewind", json!({"root": root, "checkpoint": "latest", "only": "code"}), "invalid_params"),
        ("rewind", json!({"root": root, "checkpoint": "0123456789ab"}), "not_found"),
        ("checkpoint.create", json!({"root": "relative"}), "invalid_params"),
        ("checkpoint.create", json!({"root": project.path("absent")}), "not_found"),
        ("checkpoint.create", json!({"root": project.path("..")}), "refused"),
    ] {
        assert_eq!(daemon.client().error(method, &params)["data"]["kind"], kind, "{params}");
    }
}

#[test]
fn checkpoints_that_wait_do_not_delay_a_resolve() {
    let project = Project::plain(&[("AGENTS.md", "rule")]);
    project.checkpoint();
    let lock = File::open(project.store().with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let daemon = project.sandbox.daemon();
    let mut client = daemon.client();
    let create =
        json!({"jsonrpc": "2.0", "id": 2, "method": "checkpoint.create", "params": {"root": project.root}});
    client.send(format!("{create}\n").repeat(8));

    assert_eq!(texts(&client.call("resolve", &json!({"cwd": project.root}))), ["rule"]);
    lock.unlock().unwrap();
    (0..8).for_each(|_| assert!(client.receive()["result"]["checkpoint"].is_string()));
}
