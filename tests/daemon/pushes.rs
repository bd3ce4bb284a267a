//! A subscriber gets the present answer, then only different ones, and never half a save.

use std::fs;
use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::support::{Sandbox, texts, wait_until, with};

#[test]
fn each_way_of_saving_gives_one_whole_push() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "start").write("repo/CLAUDE.md", "shadowed");
    let daemon = sandbox.daemon();
    let (mut client, mut other) = (daemon.client(), daemon.client());
    let (id, first) = client.subscribe(&sandbox.query("zed"));
    assert_eq!(texts(&first), ["start"]);
    let (path, aside) = (sandbox.path("repo/AGENTS.md"), sandbox.path("repo/AGENTS.md~"));
    for round in 0..24 {
        let head = format!("head {round}");
        match round % 4 {
            0 => fs::remove_file(&path).unwrap(),
            1 => fs::rename(&path, &aside).unwrap(),
            _ => {}
        }
        let mut file = fs::File::create(if round % 4 == 2 { &aside } else { &path }).unwrap();
        file.write_all(head.as_bytes()).unwrap();
        // A request sees the half, but must not cause a push of it.
        other.call("resolve", &sandbox.query("zed"));
        file.write_all(b" tail").unwrap();
        drop(file);
        if round % 4 == 2 {
            fs::rename(&aside, &path).unwrap();
        }
        assert_eq!(texts(&client.push(&id)), [head + " tail"]);
    }
}

#[test]
fn saves_in_quick_succession_are_never_seen_in_part() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "head tail");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let (id, _) = client.subscribe(&sandbox.query("zed"));
    for burst in 0..30 {
        for save in 0..20 {
            let mut file = fs::File::create(sandbox.path("repo/AGENTS.md")).unwrap();
            file.write_all(format!("head {burst} {save}").as_bytes()).unwrap();
            file.write_all(b" tail").unwrap();
        }
        client.push_where(&id, |answer| {
            assert!(matches!(texts(answer)[..], [text] if text.ends_with(" tail")), "{answer}");
            texts(answer) == [format!("head {burst} 19 tail")]
        });
    }
}

/// A truncation shows the new size long before it changes the file's times and sends its event.
#[test]
fn who_subscribes_while_a_save_truncates_the_file_gets_the_whole_save() {
    const SLOW_TO_TRUNCATE: u64 = 128 << 20;
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let (path, query) = (sandbox.path("repo/AGENTS.md"), sandbox.query("zed"));
    for _ in 0..3 {
        sandbox.write("repo/AGENTS.md", vec![0; SLOW_TO_TRUNCATE as usize]);
        let (mut early, mut late) = (daemon.client(), daemon.client());
        let (id, _) = early.subscribe(&query);
        std::thread::scope(|scope| {
            scope.spawn(|| fs::write(&path, "whole").unwrap());
            wait_until("the save has begun", || path.metadata().unwrap().len() < SLOW_TO_TRUNCATE);
            assert_eq!(texts(&late.subscribe(&query).1), ["whole"]);
        });
        assert_eq!(texts(&early.push(&id)), ["whole"]);
    }
}

#[test]
fn identical_bytes_cause_no_push() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "same");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let (id, _) = client.subscribe(&sandbox.query("zed"));
    sandbox.write("repo/AGENTS.md", "same");
    wait_until("the save was looked at", || client.info()["computations"] == 2);
    sandbox.write("repo/AGENTS.md", "other");
    assert_eq!(texts(&client.push(&id)), ["other"]);
}

#[test]
fn a_write_through_another_name_is_pushed() {
    let sandbox = Sandbox::new();
    sandbox.write("elsewhere/rules", "one");
    fs::hard_link(sandbox.path("elsewhere/rules"), sandbox.path("repo/AGENTS.md")).unwrap();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let (id, _) = client.subscribe(&sandbox.query("zed"));
    sandbox.write("elsewhere/rules", "two");
    assert_eq!(texts(&client.push(&id)), ["two"]);
}

#[test]
fn a_writer_that_never_closes_or_pauses_is_pushed_all_the_same() {
    let sandbox = Sandbox::new();
    let mut file = fs::File::create(sandbox.path("repo/AGENTS.md")).unwrap();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let (id, _) = client.subscribe(&sandbox.query("zed"));
    let pushed = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until("a push came", || file.write_all(b"more ").is_ok() && pushed.load(Ordering::SeqCst))
        });
        assert!(texts(&client.push(&id))[0].starts_with("more"));
        pushed.store(true, Ordering::SeqCst);
    });
}

#[test]
fn a_busy_file_that_is_not_read_holds_no_push_back() {
    let sandbox = Sandbox::new();
    let mut log = fs::File::create(sandbox.place("repo/.claude/rules/run.log")).unwrap();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let (id, _) = client.subscribe(&sandbox.query("claude"));
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until("the saves are done", || log.write_all(b"x").is_ok() && done.load(Ordering::SeqCst))
        });
        // If each had to wait for the log's bound, the log's writer would run out of patience.
        for round in 0..20 {
            sandbox.write("repo/CLAUDE.md", round.to_string());
            assert_eq!(texts(&client.push(&id)), [round.to_string()]);
        }
        done.store(true, Ordering::SeqCst);
    });
}

#[test]
fn a_name_is_still_heard_of_when_another_who_asked_for_it_has_left() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let (id, _) = client.subscribe(&sandbox.query("universal"));
    let watches = client.info()["watches"].take();
    sandbox.write("repo/below/main.rs", "");
    let (other, _) = client.subscribe(&json!({"cwd": sandbox.path("repo/below"), "dialect": "universal"}));
    assert_ne!(client.info()["watches"], watches);
    client.call("unsubscribe", &json!([other]));
    wait_until("its watches are gone", || client.info()["watches"] == watches);
    sandbox.write("repo/Agents.md", "in any case");
    assert_eq!(texts(&client.push(&id)), ["in any case"]);
}

#[test]
fn a_subscription_outlives_its_folder() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let (id, _) = client.subscribe(&sandbox.query("zed"));
    fs::remove_dir_all(sandbox.path("repo")).unwrap();
    let gone = client.push_where(&id, |answer| answer["error"].is_object());
    assert_eq!((&gone["error"]["field"], &gone["sources"]), (&json!("cwd"), &json!([])));
    sandbox.write("repo/.github/copilot-instructions.md", "back");
    assert!(client.push_where(&id, |answer| texts(answer) == ["back"])["error"].is_null());
}

#[test]
fn a_late_subscriber_gets_the_present_answer_and_all_share_one_computation() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "old");
    let daemon = sandbox.daemon();
    let mut clients: Vec<_> = (0..50).map(|_| daemon.client()).collect();
    let ids: Vec<_> = clients.iter_mut().map(|client| client.subscribe(&sandbox.query("zed")).0).collect();
    sandbox.write("staged", "new");
    fs::rename(sandbox.path("staged"), sandbox.path("repo/AGENTS.md")).unwrap();
    assert_eq!(texts(&daemon.client().subscribe(&sandbox.query("zed")).1), ["new"]);
    for (client, id) in clients.iter_mut().zip(&ids) {
        assert_eq!(texts(&client.push(id)), ["new"]);
    }
    assert_eq!(daemon.client().info()["computations"], 2);
}

#[test]
fn a_client_that_does_not_read_stalls_nobody_and_then_gets_the_latest() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let (mut slow, mut quick) = (daemon.client(), daemon.client());
    let (slow_id, _) = slow.subscribe(&sandbox.query("zed"));
    let (quick_id, _) = quick.subscribe(&with(&sandbox.query("zed"), json!({"content": false})));
    let text = |round: usize| "x".repeat(300_000 + round);
    for round in 0..20 {
        sandbox.write("repo/AGENTS.md", text(round));
        quick.push_where(&quick_id, |answer| answer["sources"][1]["bytes"] == text(round).len());
    }
    let missed_pushes = (0..).take_while(|_| texts(&slow.push(&slow_id)) != [text(19)]).count();
    assert!(missed_pushes <= 3, "{missed_pushes} old answers were queued");
}

#[test]
fn only_its_own_connection_can_end_a_subscription() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let (first, second) =
        (client.subscribe(&sandbox.query("zed")).0, client.subscribe(&sandbox.query("zed")).0);
    assert_eq!(daemon.client().call("unsubscribe", &json!([second])), false);
    assert_eq!(client.call("unsubscribe", &json!({"subscription": first})), true);
    for text in ["one", "two"] {
        sandbox.write("repo/AGENTS.md", text);
        assert_eq!(client.receive()["params"]["subscription"], second);
    }
}
