//! Ways in which files change. After each, a request and a subscriber must both have the new answer.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;

use rustix::process::{Signal, geteuid};
use serde_json::{Value, json};

use crate::support::{BINARY, Client, Daemon, Sandbox, entry, texts, wait_until, with};

struct Scene {
    sandbox: Sandbox,
    daemon: Daemon,
    client: Client,
    query: Value,
    subscription: Value,
    pushed: Value,
}

impl Scene {
    fn new(dialect: &str, more: Value) -> Self {
        let sandbox = Sandbox::new();
        let query = with(&with(&sandbox.query(dialect), json!({"trusted": true})), more);
        Self::with_query(sandbox, query)
    }

    fn with_query(sandbox: Sandbox, query: Value) -> Self {
        // Root would read a file whatever its mode.
        let mut command = sandbox.program(if geteuid().is_root() { "setpriv" } else { "env" });
        command.args(geteuid().is_root().then_some("--bounding-set=-dac_override,-dac_read_search"));
        command.args([BINARY, "serve"]);
        let daemon = sandbox.daemon_from(command);
        let mut client = daemon.client();
        // Another spelling of the query, so that no request refreshes the subscriber's answer.
        let (subscription, pushed) = client.subscribe(&with(&query, json!({"content": true})));
        Self { sandbox, daemon, client, query, subscription, pushed }
    }

    /// Runs a shell line in the sandbox's folder, then checks the texts.
    #[track_caller]
    fn after(&mut self, line: &str, wanted: &[&str]) -> &mut Self {
        let status = self.sandbox.program("sh").args(["-ec", line]).current_dir(&self.sandbox.root).status();
        assert!(status.unwrap().success(), "{line}");
        let answer = self.settled();
        assert_eq!(texts(&answer), wanted, "after {line}");
        self
    }

    /// The answer to a request, once the subscriber has the same.
    #[track_caller]
    fn settled(&mut self) -> Value {
        let answer = self.client.call("resolve", &self.query);
        while self.pushed != answer {
            self.pushed = self.client.push(&self.subscription);
        }
        answer
    }

    fn watches(&mut self) -> u64 {
        self.client.info()["watches"].as_u64().unwrap()
    }
}

#[test]
fn a_file_is_created_edited_renamed_moved_in_and_trashed() {
    Scene::new("zed", json!({}))
        .after("echo one > repo/AGENTS.md", &["one"])
        .after("echo two >> repo/AGENTS.md", &["one\ntwo"])
        .after("mv repo/AGENTS.md repo/notes.md", &[])
        .after("echo in > home/new && mv home/new repo/AGENTS.md", &["in"])
        .after(
            "touch -r repo/AGENTS.md home/time; echo on > repo/AGENTS.md; touch -r home/time repo/AGENTS.md",
            &["on"],
        )
        .after("mkdir -p home/.local/share/Trash && mv repo/AGENTS.md home/.local/share/Trash", &[])
        .after("mv repo/notes.md repo/CLAUDE.md", &["one\ntwo"])
        .after("rm repo/CLAUDE.md", &[]);
}

#[test]
fn a_listing_follows_files_that_come_and_go_under_new_folders() {
    Scene::new("claude", json!({}))
        .after("mkdir -p repo/.claude/rules/a/b && echo deep > repo/.claude/rules/a/b/x.md", &["deep"])
        .after("echo z > repo/.claude/rules/z.md", &["deep", "z"])
        .after("cd repo/.claude/rules; rm z.md; echo y > y.md; echo w > w.md; rm w.md", &["deep", "y"])
        .after("cd repo/.claude/rules; rm y.md; echo again > y.md", &["deep", "again"]);
}

#[test]
fn a_folder_is_moved_in_and_out_made_again_and_replaced() {
    Scene::new("zed", json!({}))
        .after("mkdir new; echo in > new/copilot-instructions.md; mv new repo/.github", &["in"])
        .after("mv repo/.github out", &[])
        .after(
            "echo moved > out/copilot-instructions.md; mv out repo/old; mv repo/old repo/.github",
            &["moved"],
        )
        .after(
            "rm -r repo/.github; mkdir repo/.github; echo moved > repo/.github/copilot-instructions.md",
            &["moved"],
        )
        .after("echo again > repo/.github/copilot-instructions.md", &["again"])
        .after("mv repo/.github kept; echo file > repo/.github", &[])
        .after("rm repo/.github; ln -s ../kept repo/.github; mkdir -p home/.config/zed", &[])
        .after(r#"echo '{"scan_symlinks": "always"}' > home/.config/zed/settings.json"#, &["again"])
        .after("echo linked > kept/copilot-instructions.md", &["linked"])
        .after("rm -r kept", &[]);
}

#[test]
fn the_root_is_made_again_and_moves_as_git_comes_and_goes() {
    let sandbox = Sandbox::new();
    let query = json!({"cwd": sandbox.place("repo/app/x").parent(), "dialect": "zed"});
    Scene::with_query(sandbox, query)
        .after("echo outer > repo/AGENTS.md; echo inner > repo/app/AGENTS.md", &["outer"])
        .after("mkdir repo/app/.git", &["inner"])
        .after("rmdir repo/app/.git", &["outer"])
        .after("rm -r repo; mkdir -p repo/app repo/.git; echo new > repo/AGENTS.md", &["new"])
        .after("echo newer > repo/AGENTS.md", &["newer"]);
}

#[test]
fn user_project_and_named_config_change_and_an_override_outlasts_them() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/CLAUDE.md", "@a.md @b.md @c.md @d.md");
    for name in ["a", "b", "c", "d"] {
        sandbox.write(format!("repo/{name}.md"), name);
    }
    let query = with(&sandbox.query("claude"), json!({"options": {"settings": sandbox.path("named.json")}}));
    let excludes = |name: &str, file: &str| {
        format!(r#"mkdir -p $(dirname {file}); echo '{{"claudeMdExcludes": ["**/{name}.md"]}}' > {file}"#)
    };
    let top = "@a.md @b.md @c.md @d.md";
    Scene::with_query(sandbox, query)
        .after(&excludes("a", "named.json"), &[top, "b", "c", "d"])
        .after(&excludes("b", "home/.claude/settings.json"), &[top, "c", "d"])
        .after(&excludes("c", "repo/.claude/settings.json"), &[top, "d"])
        .after(&excludes("d", "home/.claude/settings.json"), &[top, "b"])
        .after("rm -r home/.claude repo/.claude", &[top, "b", "c", "d"]);
}

#[test]
fn an_outer_config_takes_over_from_a_nested_one() {
    let sandbox = Sandbox::new();
    let trust = format!("[projects.{:?}]\ntrust_level = 'trusted'", sandbox.path("repo"));
    sandbox.write("home/.codex/config.toml", trust).write("repo/.git/HEAD", "");
    sandbox.write("repo/.codex/config.toml", "developer_instructions = 'outer'");
    sandbox.write("repo/app/.codex/config.toml", "developer_instructions = 'nested'");
    let query = json!({"cwd": sandbox.path("repo/app"), "dialect": "codex"});
    Scene::with_query(sandbox, query)
        .after("true", &["nested"])
        .after("rm repo/app/.codex/config.toml", &["outer"]);
}

#[test]
fn watches_follow_an_outside_folder_in_config_and_other_files_cause_no_reload() {
    let mut scene = Scene::new("opencode", json!({}));
    scene.after(
        "mkdir team; echo team > team/a.md; echo {} > repo/opencode.json; echo own > repo/AGENTS.md",
        &["own\n"],
    );
    let without = scene.watches();
    scene.after(
        r#"echo "{\"instructions\": [\"$PWD/team/*.md\"]}" > repo/opencode.json"#,
        &["own\n", "team\n"],
    );
    scene.after("echo more > team/b.md", &["own\n", "team\n", "more\n"]);
    assert_eq!(scene.watches(), without + 3);
    scene.after("echo {} > repo/opencode.json", &["own\n"]);
    wait_until("the outside folder is let go", || scene.watches() == without);

    let before = scene.client.info()["computations"].take();
    scene.after(
        "echo '*.md' > repo/.gitignore; mkdir repo/sub; echo { > repo/sub/opencode.json; echo x > team/c.md",
        &["own\n"],
    );
    assert_eq!(scene.client.info()["computations"], before);
}

#[test]
fn our_broken_config_is_reported_to_a_subscriber_and_mending_it_recovers() {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/.rules", "zed")
        .write("repo/AGENTS.md", "zett")
        .place("home/.config/instructd/config.toml");
    let query = json!({"cwd": sandbox.path("repo")});
    let mut scene = Scene::with_query(sandbox, query);
    let mended = "echo \"default_dialect = 'zett'\" > home/.config/instructd/config.toml";
    scene.after(mended, &["zett"]).after("echo = >> home/.config/instructd/config.toml", &["zed"]);
    assert_eq!(entry(&scene.pushed, "skipped", "config.toml")["reason"], "invalid_settings");
    assert_eq!(scene.sandbox.run(&["resolve", "--json"]).json(), scene.pushed);
    scene.after(mended, &["zett"]);
}

#[test]
fn a_symlink_is_retargeted_loops_dangles_and_resolves() {
    Scene::new("zed", json!({}))
        .after("echo inside > repo/a; ln -s a repo/AGENTS.md", &["inside"])
        .after("echo outside > b; ln -sfn ../b repo/AGENTS.md", &["outside"])
        .after("echo edited > b", &["edited"])
        .after("rm b; ln -s repo/AGENTS.md b", &[])
        .after("ln -sfn far/away b", &[])
        .after("mkdir far; echo found > far/away", &["found"]);
}

#[test]
fn a_root_that_is_a_symlink_is_retargeted() {
    let sandbox = Sandbox::new();
    sandbox.write("v1/AGENTS.md", "one").write("v2/AGENTS.md", "two").link("current", "v1");
    let query = json!({"cwd": sandbox.path("current"), "root": sandbox.path("current"), "dialect": "zed"});
    Scene::with_query(sandbox, query)
        .after("true", &["one"])
        .after("ln -sfn v2 current", &["two"])
        .after("echo three > v2/AGENTS.md", &["three"]);
}

#[test]
fn a_hard_link_is_edited_through_another_name() {
    Scene::new("zed", json!({}))
        .after("echo one > repo/AGENTS.md", &["one"])
        .after("mkdir repo/docs; ln repo/AGENTS.md repo/docs/same; echo two > repo/docs/same", &["two"])
        .after("ln repo/AGENTS.md home/same; echo three >> home/same", &["two\nthree"]);
}

#[test]
fn permissions_change_and_a_pipe_or_a_huge_file_takes_the_name() {
    let mut scene = Scene::new("zed", json!({}));
    scene.after("mkdir repo/.github; echo text > repo/.github/copilot-instructions.md", &["text"]);
    for path in ["repo/.github/copilot-instructions.md", "repo/.github", "repo"] {
        scene.after(&format!("chmod 000 {path}"), &[]);
        assert!(scene.pushed["sources"][1]["error"].as_str().unwrap().contains("Permission denied"));
        fs::set_permissions(scene.sandbox.path(path), Permissions::from_mode(0o700)).unwrap();
        scene.after("true", &["text"]);
    }
    scene.after("mkfifo repo/.rules", &["text"]).after("rm repo/.rules; truncate -s 1T repo/.rules", &[]);
    scene.after("echo small > repo/.rules", &["small"]);
}

#[test]
fn only_the_case_of_a_name_changes_and_names_are_odd() {
    let sandbox = Sandbox::new();
    let folder = "repo/a b\t\n\x1b";
    let query = json!({"cwd": sandbox.place(format!("{folder}/x")).parent(), "dialect": "claude"});
    let mut scene = Scene::with_query(sandbox, query);
    scene
        .after("cd repo/a*; echo text > claude.md", &[])
        .after("cd repo/a*; mv claude.md CLAUDE.md", &["text"]);
    let not_utf8 =
        scene.sandbox.place("repo/.claude/rules/x").with_file_name(OsStr::from_bytes(b"caf\xe9.md"));
    fs::write(not_utf8, "rule").unwrap();
    scene
        .after("true", &["rule", "text"])
        .after("echo edited | tee repo/.claude/rules/* > /dev/null", &["edited", "text"]);
}

#[test]
fn linked_worktrees_and_nested_repositories_answer_alike_in_any_order() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "main").git(&["init", "-q"]);
    for args in [
        &["add", "."][..],
        &["commit", "-qm", "start"],
        &["worktree", "add", "-q", "linked"],
        &["init", "-q", "nested"],
    ] {
        sandbox.git(args);
    }
    sandbox.write("repo/linked/AGENTS.md", "linked").write("repo/nested/AGENTS.md", "nested");
    let mut folders = [("repo", "main"), ("repo/linked", "linked"), ("repo/nested", "nested")];
    for _ in 0..2 {
        let daemon = sandbox.daemon();
        for (dialect, (folder, text)) in
            ["zed", "codex", "universal"].into_iter().flat_map(|it| folders.map(|folder| (it, folder)))
        {
            let answer =
                daemon.client().call("resolve", &json!({"cwd": sandbox.path(folder), "dialect": dialect}));
            assert_eq!(texts(&answer), [text], "{dialect}");
        }
        folders.reverse();
    }
}

#[test]
fn a_write_that_races_with_the_subscription_is_not_lost() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    for round in 0..40 {
        sandbox.write(format!("{round}/staged"), "new");
        let id = client.call("subscribe", &json!({"cwd": sandbox.path(round.to_string())}));
        fs::rename(sandbox.path(format!("{round}/staged")), sandbox.path(format!("{round}/AGENTS.md")))
            .unwrap();
        client.push_where(&id, |answer| texts(answer) == ["new"]);
    }
}

#[test]
fn changes_that_overflow_the_event_queue_while_the_daemon_is_frozen_are_found() {
    let mut scene = Scene::new("zed", json!({}));
    scene.after("echo old > repo/AGENTS.md; touch repo/a", &["old"]);
    let queue: usize =
        fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap().trim().parse().unwrap();
    scene.daemon.signal(Signal::STOP);
    for (from, to) in [("repo/a", "repo/b"), ("repo/b", "repo/a")].into_iter().cycle().take(queue) {
        fs::rename(scene.sandbox.path(from), scene.sandbox.path(to)).unwrap();
    }
    fs::rename(scene.sandbox.path("repo"), scene.sandbox.path("old")).unwrap();
    scene.sandbox.write("repo/AGENTS.md", "unreported");
    scene.daemon.signal(Signal::CONT);
    scene.after("true", &["unreported"]).after("echo watched > repo/AGENTS.md", &["watched"]);
}

#[test]
fn a_file_system_that_sends_no_events_is_polled_and_status_says_so() {
    let mut scene = Scene::new("zed", json!({}));
    let mut shell = scene.sandbox.program("sh");
    let mut shell =
        shell.args(["-c", "read _; exec cat"]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    scene.after(&format!("ln -s /proc/{}/comm repo/AGENTS.md", shell.id()), &["sh"]);
    assert!(scene.sandbox.run(&["status"]).stdout.contains("/repo is polled"));
    std::io::Write::write_all(shell.stdin.as_mut().unwrap(), b"\n").unwrap();
    scene.client.push_where(&scene.subscription, |answer| texts(answer) == ["cat"]);
    shell.wait().unwrap();
}

#[test]
fn a_checkout_is_one_push() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    for branch in ["one", "two"] {
        sandbox.git(&["checkout", "-qb", branch]);
        sandbox
            .write("repo/.claude/CLAUDE.md", format!("first {branch}"))
            .write("repo/CLAUDE.md", format!("last {branch}"));
        // These are checked out between the two.
        (0..200).for_each(|file| _ = sandbox.write(format!("repo/B/{file}"), branch));
        sandbox.git(&["add", "."]);
        sandbox.git(&["commit", "-qm", branch]);
    }
    let query = sandbox.query("claude");
    let mut scene = Scene::with_query(sandbox, query);
    for branch in ["one", "two", "one"] {
        scene.sandbox.git(&["checkout", "-q", branch]);
        assert_eq!(
            texts(&scene.client.push(&scene.subscription)),
            [format!("last {branch}"), format!("first {branch}")]
        );
    }
}

#[test]
fn removing_a_root_tells_each_subscriber_and_many_leave_at_once() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut clients: Vec<_> = (0..60).map(|_| daemon.client()).collect();
    let query =
        |number: usize| with(&sandbox.query("universal"), json!({"paths": [format!("{}/x", number % 20)]}));
    let ids: Vec<_> =
        clients.iter_mut().enumerate().map(|(number, client)| client.subscribe(&query(number)).0).collect();
    fs::remove_dir_all(sandbox.path("repo")).unwrap();
    for (client, id) in clients.iter_mut().zip(&ids) {
        client.push_where(id, |answer| answer["error"]["field"] == "cwd");
    }
    drop(clients);
    let mut last = daemon.client();
    wait_until("all is freed", || {
        let info = last.info();
        (&info["connections"], &info["subscriptions"]) == (&json!(1), &json!(0))
    });
    assert_eq!(last.call("worktree.list", &json!({}))["worktrees"], json!([]));
}
