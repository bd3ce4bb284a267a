//! A file reaches a conversation once, and again only when it has to.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{Client, Sandbox, texts, with};

const NOTHING: [&str; 0] = [];

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/AGENTS.md", "root text")
        .write("repo/a/AGENTS.md", "a")
        .write("repo/b/AGENTS.md", "b");
    sandbox
}

/// The params that name the conversation.
fn open(sandbox: &Sandbox, client: &mut Client) -> Value {
    let opened = client.call("conversation.open", &sandbox.query("universal"));
    assert_eq!(texts(&opened), ["root text"]);
    json!({"conversation": opened["conversation"]})
}

fn touch(client: &mut Client, conversation: &Value, paths: &[&str]) -> Value {
    client.call("conversation.touch", &with(conversation, json!({"paths": paths})))
}

#[test]
fn a_file_comes_once_again_after_a_change_and_again_after_compaction() {
    let sandbox = sandbox();
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let talk = open(&sandbox, client);
    assert_eq!(texts(&touch(client, &talk, &["a/x"])), ["a"]);
    assert_eq!(texts(&touch(client, &talk, &["a/y", "c/z"])), NOTHING);

    sandbox
        .write("repo/a/AGENTS.md", "a2")
        .write("repo/c/AGENTS.md", "c")
        .write("repo/AGENTS.md", "root text");
    let after = touch(client, &talk, &[]);
    assert_eq!(
        (texts(&after), &after["changed"]),
        (vec!["a2", "c"], &json!([sandbox.path("repo/a/AGENTS.md")]))
    );
    assert_eq!(texts(&client.call("conversation.compact", &talk)), ["root text", "a2", "c"]);
    assert_eq!(texts(&touch(client, &talk, &[])), NOTHING);
}

#[test]
fn a_removed_file_is_announced_once_and_a_move_swaps_folders() {
    let sandbox = sandbox();
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let talk = open(&sandbox, client);
    let mut go = |folder: &str| {
        client.try_call("conversation.move", &with(&talk, json!({"cwd": sandbox.path(folder)})))
    };
    assert_eq!(texts(&go("repo/a").unwrap()), ["a"]);
    assert_eq!(go("repo/gone").unwrap_err()["data"]["field"], "cwd");
    let moved = go("repo/b").unwrap();
    assert_eq!(
        (texts(&moved), &moved["removed"][0]["path"]),
        (vec!["b"], &json!(sandbox.path("repo/a/AGENTS.md")))
    );

    let root = sandbox.path("repo/AGENTS.md");
    fs::remove_file(&root).unwrap();
    assert_eq!(touch(client, &talk, &[])["removed"], json!([{"id": root, "path": root}]));
    assert_eq!(touch(client, &talk, &[])["removed"], json!([]));
}

#[test]
fn a_fork_inherits_then_goes_its_own_way_and_follows_a_switch_of_profile() {
    let sandbox = sandbox();
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let parent = open(&sandbox, client);
    touch(client, &parent, &["a/x"]);
    let child = client.call("conversation.fork", &parent);
    let grandchild = client.call("conversation.fork", &child);
    assert_eq!(texts(&touch(client, &child, &["a/x", "b/x"])), ["b"]);
    assert_eq!(texts(&touch(client, &parent, &["b/x"])), ["b"]);

    client.call("conversation.touch", &with(&parent, json!({"profile": "ask"})));
    assert_eq!(touch(client, &grandchild, &[])["profile"], "ask");
    client.call("conversation.touch", &with(&child, json!({"profile": "minimal"})));
    assert_eq!(
        [&parent, &grandchild].map(|talk| touch(client, talk, &[])["profile"].take()),
        ["ask", "minimal"]
    );
}

#[test]
fn a_key_finds_its_conversation_after_the_daemon_was_killed_and_no_text_is_stored() {
    let sandbox = sandbox();
    let query = with(&sandbox.query("universal"), json!({"key": "../chat 1", "paths": ["a/x"]}));
    let first = sandbox.daemon().client().call("conversation.open", &query);
    assert_eq!(texts(&first), ["root text", "a"]);
    let again = sandbox.daemon().client().call("conversation.open", &with(&query, json!({"paths": ["b/x"]})));
    assert_eq!(
        (texts(&again), &again["conversation"], &again["removed"]),
        (vec!["b"], &first["conversation"], &json!([]))
    );

    let stored = sandbox
        .read(format!("../state/instructd/conversations/{}.json", first["conversation"].as_str().unwrap()));
    assert!(stored.contains(r#""version": 2"#) && !stored.contains("root text"), "{stored}");
}

#[test]
fn calls_at_the_same_time_deliver_a_file_once() {
    let sandbox = sandbox();
    let daemon = sandbox.daemon();
    let talk = open(&sandbox, &mut daemon.client());
    let delivered: usize = std::thread::scope(|scope| {
        let threads =
            [(); 8].map(|()| scope.spawn(|| texts(&touch(&mut daemon.client(), &talk, &["a/x"])).len()));
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    });
    assert_eq!(delivered, 1);
}

#[test]
fn a_closed_expired_or_crowded_out_conversation_is_a_clear_error() {
    let sandbox = sandbox();
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let [closed, expired, idle, busy] = [(); 4].map(|()| open(&sandbox, client));
    let folder = sandbox.base.join("state/instructd/conversations");
    let file = |talk: &Value| folder.join(format!("{}.json", talk["conversation"].as_str().unwrap()));
    let age = |path, days: u64| {
        fs::File::open(path)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600))
            .unwrap();
    };
    let is_unknown = |client: &mut Client, talk: &Value| {
        client.try_call("conversation.compact", talk).is_err_and(|error| error["data"]["kind"] == "not_found")
    };
    client.call("conversation.close", &closed);
    age(file(&expired), 31);
    for talk in [&closed, &expired, &json!({"conversation": "../trust"})] {
        assert!(is_unknown(client, talk), "{talk}");
    }

    for other in 0..1000 {
        let path = folder.join(format!("{other:032x}.json"));
        fs::copy(file(&idle), &path).unwrap();
        age(path, 1);
    }
    age(file(&idle), 2);
    age(file(&busy), 3);
    touch(client, &busy, &[]);
    open(&sandbox, client);
    assert_eq!([is_unknown(client, &idle), is_unknown(client, &busy)], [true, false]);
    assert_eq!(fs::read_dir(folder).unwrap().count(), 1000);
}

#[test]
fn a_conversation_of_format_1_goes_on() {
    let sandbox = sandbox();
    let daemon = sandbox.daemon();
    let client = &mut daemon.client();
    let opened = client.call("conversation.open", &sandbox.query("universal"));
    let (root, conversation) = (&opened["sources"][0], json!({"conversation": opened["conversation"]}));
    let stored = json!({
        "version": 1,
        "query": with(&sandbox.query("universal"), json!({"paths": [sandbox.path("repo/a/x")]})),
        "profile": null,
        "forks": [],
        "delivered": {root["id"].as_str().unwrap(): {"path": root["path"], "digest": root["digest"]}},
    });
    let file = format!("../state/instructd/conversations/{}.json", opened["conversation"].as_str().unwrap());
    sandbox.write(&file, stored.to_string());
    assert_eq!(texts(&touch(client, &conversation, &["b/x"])), ["a", "b"]);
    assert!(sandbox.read(&file).contains(r#""version": 2"#));
}
