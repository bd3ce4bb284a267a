//! The everyday commands, as a person or a script uses them.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::support::{Ran, Sandbox, texts, wait_until};

#[test]
fn resolve_shows_what_loaded_and_why_the_rest_did_not() {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/.cursorrules", "Use tabs.")
        .write("repo/AGENTS.md", "Use spaces.")
        .write("repo/src/x", "");
    let shown = sandbox.run(&["resolve", "src"]).ok().replace(sandbox.root.to_str().unwrap(), "");
    let wanted = "\
Zed in /repo
  empty    ~/.config/zed/AGENTS.md  personal
  loaded   .cursorrules             9 B, project
  skipped  AGENTS.md                shadowed (.cursorrules)
           Zed loads only the first instruction file that it finds
1 source loaded, 9 B
";
    assert_eq!(shown, wanted);
    assert!(!sandbox.socket().exists(), "it needs no daemon");
    let daemon = sandbox.daemon();
    assert_eq!(
        sandbox.run(&["resolve", "--json"]).json(),
        daemon.client().call("resolve", &sandbox.query("zed"))
    );
}

#[test]
fn wrong_usage_exits_2_and_a_failure_1() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["resolve", "--dialect", "emacs"]).failure(2).contains("universal"));
    assert!(
        sandbox.run(&["resolve", "-o", "worktree=1"]).failure(2).contains("options.worktree: unknown field")
    );
    assert!(sandbox.run(&["resolve", "gone"]).failure(2).contains("does not exist"));
    assert!(sandbox.run(&["status"]).failure(1).contains("no daemon listens"));
}

#[test]
fn trust_names_the_worktree_and_can_be_taken_back() {
    let sandbox = Sandbox::new();
    let mut from_below = sandbox.command(&["trust"]);
    from_below.current_dir(sandbox.place("repo/src/x").parent().unwrap());
    assert!(Ran::from(from_below.output().unwrap()).ok().ends_with("/repo\n"));
    assert_eq!(sandbox.run(&["resolve", "--json"]).json()["trusted"], true);
    sandbox.run(&["trust", "--revoke"]).ok();
    assert_eq!(sandbox.run(&["trust", "--list"]).ok(), "");
}

#[test]
fn watch_starts_a_daemon_and_carries_on_after_it_is_killed() {
    let sandbox = Sandbox::new();
    let mut watch = sandbox.command(&["watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut answers = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(texts(&answers.next().unwrap()), [""; 0]);
    for text in ["one", "two"] {
        sandbox.write("repo/AGENTS.md", text);
        assert_eq!(texts(&answers.next().unwrap()), [text]);
        assert!(sandbox.run(&["status"]).ok().contains("/repo  1 subscription"));
        let pid = sandbox.run(&["status", "--json"]).json()["pid"].as_i64().unwrap();
        if text == "two" {
            watch.kill().unwrap();
        }
        kill_process(Pid::from_raw(pid as i32).unwrap(), Signal::KILL).unwrap();
    }
    watch.wait().unwrap();
}

#[test]
fn watch_names_the_file_that_was_edited() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "one");
    let mut watch = sandbox.command(&["watch"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(watch.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut last_line = || lines.by_ref().take_while(|line| !line.is_empty()).last().unwrap();
    assert_eq!(last_line(), "1 source loaded, 3 B");
    sandbox.write("repo/AGENTS.md", "two");
    assert_eq!(last_line(), "changed: AGENTS.md");
    watch.kill().unwrap();
    watch.wait().unwrap();
}

#[test]
fn watch_sends_a_variable_that_an_edit_begins_to_name() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/terse.md", "Be terse.").place("home/.config/opencode/opencode.json");
    let mut watch = sandbox.command(&["watch", "--json", "-d", "opencode"]);
    let mut watch = watch.env("STYLE", "terse").stdout(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(watch.stdout.take().unwrap()).lines();
    let mut answers = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(texts(&answers.next().unwrap()), [""; 0]);
    sandbox.write("home/.config/opencode/opencode.json", r#"{"instructions": ["{env:STYLE}.md"]}"#);
    assert_eq!(texts(&answers.next().unwrap()), ["Be terse."]);
    watch.kill().unwrap();
    watch.wait().unwrap();
}

#[test]
fn a_wrong_guess_at_an_installer_is_shown_the_right_form() {
    let sandbox = Sandbox::new();
    for (guess, right) in [
        (&["service", "install", "--dry-run", "--uninstall"][..], "instructd service uninstall"),
        (&["hook", "install", "claude", "--uninstall"], "instructd hook uninstall [OPTIONS] [AGENT]"),
        (&["hook", "install", "--settings", "file"], "the name of one agent"),
    ] {
        let message = sandbox.run(guess).failure(2);
        assert!(message.contains(right), "{message}");
    }
}

#[test]
fn service_install_without_a_service_manager_says_why_and_what_is_left() {
    let sandbox = Sandbox::new();
    let ran = sandbox.command(&["service", "install"]).env("PATH", sandbox.path("empty")).output();
    let message = Ran::from(ran.unwrap()).failure(1);
    assert!(message.contains("No such file") && message.contains("service uninstall"), "{message}");
}

#[test]
fn a_command_replaces_an_older_daemon() {
    let sandbox = Sandbox::new();
    std::fs::DirBuilder::new().mode(0o700).create(sandbox.socket().parent().unwrap()).unwrap();
    let older = UnixListener::bind(sandbox.socket()).unwrap();
    let mut watch = sandbox.command(&["watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stream, _) = older.accept().unwrap();
    drop(older);
    let mut requests = BufReader::new(stream.try_clone().unwrap()).lines();
    for (method, result) in [("server.info", r#"{"version":"0.0.1"}"#), ("server.shutdown", "true")] {
        assert!(requests.next().unwrap().unwrap().contains(method));
        writeln!(stream, r#"{{"jsonrpc":"2.0","id":1,"result":{result}}}"#).unwrap();
    }
    drop((stream, requests));
    assert!(
        BufReader::new(watch.stdout.take().unwrap()).lines().next().unwrap().unwrap().contains("revision")
    );
    assert_eq!(sandbox.run(&["status", "--json"]).json()["version"], env!("CARGO_PKG_VERSION"));
    watch.kill().unwrap();
    watch.wait().unwrap();
}

#[test]
fn completions_and_man_pages_know_the_commands() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        assert!(sandbox.run(&["completions", shell]).ok().contains("opencode"), "{shell}");
    }
    sandbox.run(&["man", "pages"]).ok();
    assert!(sandbox.read("repo/pages/instructd-service-install.1").contains(r"dry\-run"));
    let title = format!(r#".TH instructd-serve 1 " " "instructd {}""#, env!("CARGO_PKG_VERSION"));
    assert!(sandbox.read("repo/pages/instructd-serve.1").contains(&title));
    assert!(sandbox.read("repo/pages/instructd.1").contains("EXIT STATUS"));
}

#[test]
fn a_reader_that_has_left_changes_neither_the_work_nor_the_verdict() {
    let sandbox = Sandbox::new();
    let unread = |args: &[&str]| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ran = Ran::from(sandbox.command(args).stdout(writer).output().unwrap());
        assert!(!ran.stderr.contains("pipe"), "{ran:?}");
        ran.code.unwrap()
    };
    sandbox.write("repo/a/agents.md", "One.").write("repo/b/agents.md", "Two.");
    assert_eq!(unread(&["doctor", "-d", "codex"]), 1);
    assert_eq!(unread(&["doctor", "-d", "codex", "--fix", "--write"]), 0);
    assert_eq!([sandbox.read("repo/a/AGENTS.md"), sandbox.read("repo/b/AGENTS.md")], ["One.", "Two."]);

    sandbox.write("home/.config/zed/settings.json", "{");
    assert_eq!(unread(&["permission", "terminal", "ls", "--json"]), 1);
    assert_eq!([unread(&["watch"]), unread(&["watch", "--json"]), unread(&["completions", "bash"])], [0; 3]);
}

#[test]
fn watch_ends_when_its_reader_leaves_though_nothing_changes() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.daemon();
    let mut watch = sandbox.command(&["watch", "--json"]).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(watch.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    wait_until("it ends", || watch.try_wait().unwrap().is_some());
    assert!(watch.wait().unwrap().success());
}
