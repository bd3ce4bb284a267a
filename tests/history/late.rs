//! A checkpoint through the daemon, while the client edits files or leaves.

use std::fs::{self, File};
use std::time::SystemTime;

use serde_json::json;

use super::project::Project;
use crate::support::wait_until;

/// Keeps checkpoints waiting until it is dropped.
fn lock_store(project: &Project) -> File {
    project.checkpoint();
    let lock = File::open(project.store().with_extension("lock")).unwrap();
    lock.lock().unwrap();
    lock
}

fn create(project: &Project) -> String {
    json!({"jsonrpc": "2.0", "id": 0, "method": "checkpoint.create", "params": {"root": project.root}})
        .to_string()
        + "\n"
}

#[test]
fn each_edit_after_the_request_is_taken_back_or_named() {
    let project =
        Project::committed(&[("modified", "1"), ("deleted", "2"), ("renamed", "3"), ("dirty", "4")]);
    let lock = lock_store(&project);
    project.write("dirty", "the person's own work");
    let first = project.tree();
    let daemon = project.sandbox.daemon();
    let mut client = daemon.client();
    client.send(create(&project));
    client.info();
    let arrived = SystemTime::now();
    wait_until("file times have passed the request", || {
        project.write("../clock", "tick");
        project.path("../clock").metadata().unwrap().modified().unwrap() > arrived
    });

    ["modified", "created", "dirty"].iter().for_each(|path| project.write(path, "the agent's"));
    project.remove("deleted");
    fs::rename(project.path("renamed"), project.path("moved")).unwrap();
    drop(lock);
    let created = client.receive();

    let rewound = project.incomplete("rewind latest");
    assert_eq!(rewound["checkpoint"], created["result"]["checkpoint"]);
    let (named, last) = (project.paths(&rewound["skipped"]), project.tree());
    for path in first.keys().chain(last.keys()).filter(|path| first.get(*path) != last.get(*path)) {
        assert!(named.contains(&format!("{}: changed", path.display())), "{path:?} is not in {named:?}");
    }
    assert_eq!(project.read("dirty"), "the agent's");
    project.git_in_store("fsck --strict");
}

#[test]
fn checkpoints_go_on_when_their_client_has_left() {
    const MORE_THAN_HAVE_THREADS: usize = 12;
    let project = Project::plain(&[("file", "old")]);
    let lock = lock_store(&project);
    let daemon = project.sandbox.daemon();
    let mut client = daemon.client();
    client.send(create(&project).repeat(MORE_THAN_HAVE_THREADS));
    client.info();
    drop((client, lock));

    wait_until("all are taken", || project.checkpoints().len() == 1 + MORE_THAN_HAVE_THREADS);
}

#[test]
fn a_diff_that_follows_a_request_waits_for_that_checkpoint() {
    let project = Project::plain(&[("file", "old")]);
    let daemon = project.sandbox.daemon();
    let mut client = daemon.client();
    let params = json!({"root": project.root, "baseline": "latest"});
    let diff = json!({"jsonrpc": "2.0", "id": 1, "method": "diff", "params": params});
    for _ in 0..10 {
        client.send(format!("{}{diff}\n", create(&project)));
        let mut replies = [client.receive(), client.receive()];
        replies.sort_by_key(|reply| reply["id"].as_u64());
        assert_eq!(replies[1]["result"]["baseline"], replies[0]["result"]["checkpoint"], "{replies:?}");
    }
}
