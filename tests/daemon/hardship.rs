//! Limits and faults. Each costs only its own answer, and other clients are still served.

use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;

use rustix::process::geteuid;
use serde_json::{Value, json};

use crate::support::{BINARY, Client, Daemon, Ran, Sandbox, can, entry, texts, wait_until, with};

/// A daemon with at most 512 MB of memory, and a worktree `healthy` beside `repo`.
fn capped(sandbox: &Sandbox, limits: &[&str]) -> Daemon {
    sandbox.write("healthy/AGENTS.md", "healthy");
    let mut command = sandbox.program("prlimit");
    command.arg("--data=512000000").args(limits).args([BINARY, "serve"]);
    sandbox.daemon_from(command)
}

#[track_caller]
fn assert_serves(sandbox: &Sandbox, client: &mut Client) {
    assert_eq!(texts(&client.call("resolve", &json!({"cwd": sandbox.path("healthy")}))), ["healthy"]);
}

/// A daemon in namespaces of its own, after a shell line that changes only those.
fn unshared(sandbox: &Sandbox, line: &str) -> Option<Daemon> {
    sandbox.write("healthy/AGENTS.md", "healthy");
    let command = |then: &[&str]| {
        let mut command = sandbox.program("unshare");
        command
            .args(["--map-root-user", "--mount", "sh", "-ec", &format!("{line}; exec \"$@\""), "sh"])
            .args(then);
        command
    };
    let works = command(&["true"]).output().unwrap().status.success();
    can(&format!("run `{line}` in a namespace"), works)
        .then(|| sandbox.daemon_from(command(&[BINARY, "serve"])))
}

#[test]
fn more_clients_than_descriptors_are_refused_and_files_are_still_read() {
    let sandbox = Sandbox::new();
    let daemon = capped(&sandbox, &["--nofile=100"]);
    let mut first = daemon.client();
    first.info();
    let mut crowd: Vec<_> = (0..200).map(|_| daemon.client()).collect();
    assert_eq!(crowd.last_mut().unwrap().receive()["error"]["data"]["kind"], "limit");
    assert_serves(&sandbox, &mut first);
    drop(crowd);
    wait_until("the crowd has left", || first.info()["connections"] == 1);
    assert_serves(&sandbox, &mut daemon.client());
}

#[test]
fn the_table_of_descriptors_has_room_for_all_clients_from_the_start() {
    let sandbox = Sandbox::new();
    let daemon = capped(&sandbox, &["--nofile=1000"]);
    daemon.client().info();
    let status = fs::read_to_string(format!("/proc/{}/status", daemon.child.id())).unwrap();
    assert!(status.contains("FDSize:\t1024\n"), "{status}");
}

#[test]
fn with_no_watches_left_it_polls_and_says_so() {
    let sandbox = Sandbox::new();
    let Some(daemon) = unshared(&sandbox, "echo 2 > /proc/sys/user/max_inotify_watches") else { return };
    let mut client = daemon.client();
    let (id, _) = client.subscribe(&sandbox.query("zed"));
    assert!(client.info()["faults"][0].as_str().unwrap().contains("max_user_watches"));
    for text in ["one", "two"] {
        sandbox.write("repo/AGENTS.md", text);
        client.push_where(&id, |answer| texts(answer) == [text]);
    }
}

#[test]
fn a_dead_mount_costs_only_its_own_answers_and_few_threads() {
    let sandbox = Sandbox::new();
    sandbox.place("dead/x");
    sandbox.link("repo/AGENTS.md", "../dead/x");
    // A FUSE mount whose server never answers.
    let mount =
        "exec 9<>/dev/fuse; mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0 dead ../dead";
    let Some(mut daemon) = unshared(&sandbox, mount) else { return };
    let mut client = daemon.client();
    for id in 100..140 {
        let params = with(&sandbox.query("zed"), json!({"paths": [id.to_string()]}));
        client.send(format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": id, "method": "resolve", "params": params})
        ));
    }
    assert_serves(&sandbox, &mut client);
    let (id, _) = client.subscribe(&json!({"cwd": sandbox.path("healthy")}));
    sandbox.write("healthy/AGENTS.md", "edited");
    assert_eq!(texts(&client.push(&id)), ["edited"]);
    for _ in 100..140 {
        assert_eq!(client.receive()["error"]["data"]["kind"], "timeout");
    }
    assert!(fs::read_dir(format!("/proc/{}/task", daemon.child.id())).unwrap().count() < 12);
    client.call("server.shutdown", &json!({}));
    assert!(daemon.wait().success());
}

#[test]
fn another_user_cannot_connect_even_if_the_modes_allow_it() {
    if !can("act as another user", geteuid().is_root()) {
        return;
    }
    let sandbox = Sandbox::new();
    let _daemon = sandbox.daemon();
    let ask = r#"$s = IO::Socket::UNIX->new(Peer => shift) or die "$!\n"; $SIG{PIPE} = "IGNORE"; print $s "[]\n"; print scalar <$s>"#;
    let ask_as = |uid: u32| {
        let mut perl = sandbox.program("perl");
        perl.uid(uid).current_dir("/").args(["-MIO::Socket::UNIX", "-e", ask]).arg(sandbox.socket());
        Ran::from(perl.output().unwrap())
    };
    assert!(ask_as(0).ok().contains("invalid_request"));
    assert!(ask_as(65534).stderr.contains("Permission denied"));
    for path in sandbox.socket().ancestors().take_while(|path| path.starts_with(&sandbox.base)) {
        fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
    }
    assert_eq!(ask_as(65534).ok(), "");
    assert!(sandbox.log().contains("another user"));
}

#[test]
fn an_endless_request_is_refused_before_it_ends_and_takes_no_memory() {
    let sandbox = Sandbox::new();
    let daemon = capped(&sandbox, &[]);
    let (mut endless, megabyte) = (daemon.client(), vec![b' '; 1 << 20]);
    endless.send("Content-Length: 99999999999\r\n\r\n");
    let mut refusal = [0; 100];
    endless.stream.read_exact(&mut refusal).unwrap();
    assert!(String::from_utf8_lossy(&refusal).contains("-32600"));
    (0..600).for_each(|_| endless.send(&megabyte));
    assert_serves(&sandbox, &mut daemon.client());
}

#[test]
fn subscriptions_and_batches_have_limits() {
    let sandbox = Sandbox::new();
    let daemon = capped(&sandbox, &[]);
    let mut client = daemon.client();
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "subscribe", "params": sandbox.query("zett")});
    let mut batch = |calls: usize| {
        client.send(format!("{}\n", json!(vec![&call; calls])));
        std::iter::repeat_with(|| client.receive()).find(|message| message.get("method").is_none()).unwrap()
    };
    assert_eq!(batch(1001)["error"]["message"], "a batch holds from 1 to 1000 calls");
    let replies: Vec<Value> = (0..5).flat_map(|_| batch(1000).as_array().unwrap().clone()).collect();
    assert_eq!(replies.iter().filter(|reply| reply["result"].is_u64()).count(), 4096);
    assert_eq!(replies[4096]["error"]["data"]["kind"], "limit");
    assert_serves(&sandbox, &mut daemon.client());
}

#[test]
fn the_cache_is_bounded_in_entries_and_in_bytes() {
    let sandbox = Sandbox::new();
    let daemon = capped(&sandbox, &[]);
    let mut client = daemon.client();
    let mut entries_after = |queries: std::ops::Range<usize>, padding: usize| {
        for number in queries {
            let env = json!({"UNREAD": number.to_string() + &"x".repeat(padding)});
            client.call("resolve", &with(&sandbox.query("zed"), json!({"env": env})));
        }
        client.info()["entries"].as_u64().unwrap()
    };
    assert_eq!(entries_after(0..1100, 0), 1024);
    assert_eq!(entries_after(0..12, 3 << 20), 10);
    assert_serves(&sandbox, &mut client);
}

#[test]
fn one_answer_reads_only_so_much_and_says_that_it_is_not_complete() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/big", "x".repeat(16 << 20));
    let roots: Vec<_> = (0..100).map(|number| sandbox.path(number.to_string())).collect();
    for root in &roots {
        fs::hard_link(sandbox.path("repo/big"), sandbox.place(root.join("AGENTS.md"))).unwrap();
    }
    let daemon = capped(&sandbox, &[]);
    let query = with(&sandbox.query("zed"), json!({"options": {"worktrees": roots}, "content": false}));
    let answer = daemon.client().call("resolve", &query);
    assert_eq!(
        (&answer["complete"], &entry(&answer, "sources", "/3/AGENTS.md")["state"]),
        (&json!(false), &json!("loaded"))
    );
    assert!(entry(&answer, "sources", "/4/AGENTS.md")["error"].as_str().unwrap().contains("limit"));
    assert_serves(&sandbox, &mut daemon.client());
}

#[test]
fn imports_nesting_and_rule_folders_that_multiply_meet_their_limits() {
    let sandbox = Sandbox::new();
    let imports: String = (0..2_100).map(|number| format!("@{number}.md\n")).collect();
    (0..2_100).for_each(|number| _ = sandbox.write(format!("repo/{number}.md"), number.to_string()));
    (0..1_100).for_each(|number| _ = sandbox.write(format!("repo/.cursor/rules/{number}/a.txt"), ""));
    let nested = format!("---\npaths: {}\n---\n{}", "[".repeat(100_000), "> ".repeat(100_000));
    sandbox.write("repo/AGENTS.md", imports).write("repo/.claude/rules/deep.md", nested);
    let daemon = capped(&sandbox, &[]);
    for dialect in ["claude", "cursor", "universal"] {
        let answer =
            daemon.client().call("resolve", &with(&sandbox.query(dialect), json!({"content": false})));
        assert_eq!(answer["complete"], false, "{dialect}");
        assert!(answer["skipped"].as_array().unwrap().iter().any(|entry| entry["reason"] == "too_broad"));
    }
    assert_serves(&sandbox, &mut daemon.client());
}
