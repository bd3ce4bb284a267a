//! Starting and stopping, by hand and under systemd.

use std::fs::{self, Permissions};
use std::io::BufRead;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::os::unix::net::UnixDatagram;

use rustix::process::Signal;
use serde_json::json;

use crate::support::{BINARY, PATIENCE, Ran, Sandbox, can, texts, wait_until};

#[test]
fn one_daemon_has_a_socket_and_a_dead_ones_is_replaced() {
    let sandbox = Sandbox::new();
    let first = sandbox.daemon();
    assert!(sandbox.run(&["serve"]).failure(1).contains("already running"));
    assert_eq!(first.client().info()["pid"], first.child.id());
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&sandbox.socket()), mode(sandbox.socket().parent().unwrap())), (0o600, 0o700));

    drop(first);
    assert!(sandbox.socket().exists());
    let second = sandbox.daemon();
    assert_eq!(second.client().info()["pid"], second.child.id());
}

#[test]
fn sigterm_and_shutdown_end_it_cleanly_with_a_subscriber_attached() {
    let sandbox = Sandbox::new();
    for by_signal in [true, false] {
        let mut daemon = sandbox.daemon();
        let mut client = daemon.client();
        client.subscribe(&sandbox.query("zed"));
        if by_signal {
            daemon.signal(Signal::TERM);
        } else {
            assert_eq!(client.call("server.shutdown", &json!({})), true);
        }
        assert!(daemon.wait().success());
        assert!(!sandbox.socket().exists());
    }
}

#[test]
fn the_next_daemon_can_start_while_the_last_still_waits_for_a_client() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "x".repeat(2 << 20));
    let old = sandbox.daemon();
    let mut deaf = old.client();
    deaf.call("subscribe", &sandbox.query("zed"));
    deaf.stream.fill_buf().unwrap();
    old.signal(Signal::TERM);
    wait_until("its socket is gone", || !sandbox.socket().exists());
    let lock = fs::File::open(sandbox.socket().with_added_extension("lock")).unwrap();
    wait_until("its lock is free", || lock.try_lock().is_ok());
    lock.unlock().unwrap();
    old.signal(Signal::STOP);
    let new = sandbox.daemon();
    assert_eq!(new.client().info()["pid"], new.child.id());
    assert!(!sandbox.log().contains("stopped"));
}

#[test]
fn it_exits_when_idle_if_told_to_and_when_its_socket_is_gone() {
    let sandbox = Sandbox::new();
    sandbox.run(&["serve", "--exit-when-idle", "0"]).ok();
    let mut daemon = sandbox.daemon();
    fs::remove_file(sandbox.socket()).unwrap();
    daemon.wait();
    assert!(sandbox.log().contains("no longer leads to this daemon"));
}

#[test]
fn an_unsafe_folder_is_refused_and_a_file_in_the_sockets_place_is_kept() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/notes", "mine");
    assert!(sandbox.run(&["serve", "--socket", "notes"]).failure(1).contains("not a socket"));
    assert_eq!(sandbox.read("repo/notes"), "mine");
    for folder in ["run/instructd", "state/instructd"].map(|name| sandbox.base.join(name)) {
        fs::create_dir(&folder).unwrap();
        fs::set_permissions(&folder, Permissions::from_mode(0o777)).unwrap();
        assert!(sandbox.run(&["serve"]).failure(1).contains("chmod go-w"));
        fs::remove_dir(folder).unwrap();
    }
}

#[test]
fn the_log_holds_no_instruction_text_at_any_level() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "SECRET_TEXT");
    let mut daemon = sandbox.daemon_from(sandbox.command(&["serve", "--log", "trace"]));
    assert_eq!(texts(&daemon.client().subscribe(&sandbox.query("zed")).1), ["SECRET_TEXT"]);
    daemon.client().call("render_prompt", &sandbox.query("zed"));
    daemon.signal(Signal::TERM);
    daemon.wait();
    assert!(sandbox.log().contains("listens on") && !sandbox.log().contains("SECRET_TEXT"));
}

#[test]
fn a_daemon_that_a_client_starts_keeps_none_of_its_descriptors() {
    let sandbox = Sandbox::new();
    let lock = fs::File::create(sandbox.path("lock")).unwrap();
    lock.lock().unwrap();
    let event = json!({"hook_event_name": "SessionStart", "session_id": "s", "cwd": sandbox.path("repo")});
    sandbox.write("event", event.to_string());
    // The hook has the locked file as descriptors 3 and 9, as it would under flock(1).
    let mut hook = sandbox.program("sh");
    hook.args(["-c", r#"exec "$0" hook claude 3<&0 9<&0 <../event"#, BINARY]).stdin(lock);
    Ran::from(hook.output().unwrap()).ok();
    drop(hook);
    sandbox.run(&["status"]).ok();
    let again = fs::File::open(sandbox.path("lock")).unwrap();
    wait_until("the lock is free", || again.try_lock().is_ok());
}

#[test]
fn the_log_has_only_the_lines_of_the_daemon_that_won_the_race_to_start() {
    let sandbox = Sandbox::new();
    let log = sandbox.socket().with_added_extension("log");
    fs::DirBuilder::new().mode(0o700).create(log.parent().unwrap()).unwrap();
    fs::write(&log, "from yesterday\n").unwrap();
    let start = || {
        let mut command = sandbox.command(&["serve", "--exit-when-idle", "600"]);
        command.stderr(fs::File::options().append(true).open(&log).unwrap()).spawn().unwrap()
    };
    let mut winner = start();
    wait_until("it listens", || fs::read_to_string(&log).unwrap().contains("listens on"));
    start().wait().unwrap();
    let said = fs::read_to_string(&log).unwrap();
    winner.kill().unwrap();
    winner.wait().unwrap();
    assert!(said.contains("listens on") && said.lines().count() == 1, "{said}");
}

#[test]
fn a_client_that_cannot_start_a_daemon_keeps_the_log_and_quotes_only_its_own_daemon() {
    let sandbox = Sandbox::new();
    let log = sandbox.socket().with_added_extension("log");
    fs::DirBuilder::new().mode(0o700).create(log.parent().unwrap()).unwrap();
    fs::write(&log, "from a rival\n").unwrap();
    fs::create_dir(sandbox.base.join("state/instructd")).unwrap();
    fs::set_permissions(sandbox.base.join("state/instructd"), Permissions::from_mode(0o777)).unwrap();
    let message = sandbox.run(&["watch"]).failure(1);
    assert!(message.matches("chmod go-w").count() == 1 && !message.contains("rival"), "{message}");
    assert!(fs::read_to_string(&log).unwrap().starts_with("from a rival"));
}

#[test]
fn status_says_when_the_daemon_uses_other_folders_than_the_shell() {
    let sandbox = Sandbox::new();
    let _daemon = sandbox.daemon();
    sandbox.link("same", sandbox.base.join("state"));
    for (variable, folder, code) in
        [("XDG_STATE_HOME", "other", 1), ("XDG_CONFIG_HOME", "other", 1), ("XDG_STATE_HOME", "same", 0)]
    {
        let ran =
            Ran::from(sandbox.command(&["status"]).env(variable, sandbox.path(folder)).output().unwrap());
        assert_eq!((ran.code, ran.stdout.contains(variable)), (Some(code), code == 1), "{ran:?}");
    }
}

fn has_systemd(sandbox: &Sandbox) -> bool {
    can("run systemd's tools", sandbox.program("systemd-analyze").arg("--version").output().is_ok())
}

#[test]
fn socket_activation_hands_over_the_socket_and_hears_of_readiness() {
    let sandbox = Sandbox::new();
    if !has_systemd(&sandbox) {
        return;
    }
    let manager = UnixDatagram::bind(sandbox.base.join("notify")).unwrap();
    manager.set_read_timeout(Some(PATIENCE)).unwrap();
    let mut command = sandbox.program("systemd-socket-activate");
    command.env("NOTIFY_SOCKET", sandbox.base.join("notify")).arg("--listen").arg(sandbox.socket());
    command.args(["-E", "HOME", "-E", "XDG_STATE_HOME", "-E", "NOTIFY_SOCKET", BINARY, "serve"]);
    let mut daemon = sandbox.daemon_from(command);
    assert_eq!(daemon.client().info()["socket"], json!(sandbox.socket()));

    let mut said = [0; 256];
    while !manager.recv(&mut said).map(|length| said[..length].starts_with(b"READY=1")).unwrap() {}
    daemon.signal(Signal::TERM);
    assert!(daemon.wait().success());
    assert!(sandbox.socket().exists(), "the socket is the service manager's");
}

#[test]
fn service_install_writes_units_that_systemd_accepts_and_uninstall_removes_them() {
    let sandbox = Sandbox::new();
    if !has_systemd(&sandbox) {
        return;
    }
    let program = sandbox.place("my 100% bin/instructd");
    fs::hard_link(BINARY, &program).or_else(|_| fs::copy(BINARY, &program).map(drop)).unwrap();
    // Stands in for the user's service manager, which a test must not touch.
    sandbox.write("bin/systemctl", "#!/bin/sh\necho \"$@\" >> \"$HOME/calls\"\n");
    fs::set_permissions(sandbox.path("bin/systemctl"), Permissions::from_mode(0o755)).unwrap();
    let service = |args: &[&str]| {
        Ran::from(
            sandbox
                .program(&program)
                .env("PATH", sandbox.path("bin"))
                .arg("service")
                .args(args)
                .output()
                .unwrap(),
        )
        .ok()
    };
    let units =
        ["socket", "service"].map(|kind| sandbox.path(format!("home/.config/systemd/user/instructd.{kind}")));

    assert!(service(&["install", "--dry-run"]).contains("ListenStream=%t/instructd/instructd.sock"));
    assert_eq!(fs::read_dir(sandbox.path("home")).unwrap().count(), 0);
    service(&["install"]);
    assert_eq!(sandbox.read("home/calls"), "--user daemon-reload\n--user enable --now instructd.socket\n");
    let verified = Ran::from(
        sandbox.program("systemd-analyze").args(["--user", "verify"]).args(&units).output().unwrap(),
    );
    assert!(!verified.stderr.contains("instructd"), "{verified:?}");
    verified.ok();
    let state = format!("Environment=\"XDG_STATE_HOME={}\"\n", sandbox.base.join("state").display());
    assert!(sandbox.read(&units[1]).contains(&state));

    service(&["uninstall"]);
    assert!(units.iter().all(|unit| !unit.exists()));
}
