//! Control characters in a file's name or text do not reach a terminal raw.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::json;

use super::DIALECTS;
use crate::support::{BINARY, PATIENCE, Ran, Sandbox, wait_until};

const STEERS: &str = "\x1b]0;mark\x07\u{9b}\u{202e}";

/// `instructd` on a terminal of its own. Its arguments pass through a shell, in which `$X` is `STEERS`.
///
/// It ignores the signal of a hang-up, as it does anyway if the tests run under `nohup`.
fn on_terminal(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut script = sandbox.program("script");
    script.envs([("TERM", "xterm"), ("PAGER", "cat"), ("X", STEERS)]);
    script.args(["-qec", &format!("trap '' HUP; exec '{BINARY}' {arguments}"), "/dev/null"]);
    script
}

#[track_caller]
fn assert_harmless(shown: &str, case: &str) {
    assert!(!shown.contains("\x1b]") && !shown.contains(['\x07', '\u{9b}', '\u{202e}']), "{case}: {shown:?}");
}

/// A command that keeps running on a terminal. Dropping it hangs up.
struct Running {
    script: Child,
    lines: Receiver<String>,
}

impl Running {
    fn start(script: &mut Command) -> Self {
        let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (output, (sender, lines)) = (BufReader::new(script.stdout.take().unwrap()), mpsc::channel());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it)));
        Self { script, lines }
    }

    /// Checks each line up to one that has `words`, and `STEERS` spelled out.
    #[track_caller]
    fn await_harmless(&self, words: &str) {
        loop {
            let line = self.lines.recv_timeout(PATIENCE).expect(words);
            assert_harmless(&line, words);
            if line.contains(words) && line.contains("]0;mark") {
                return;
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.script.kill();
        let _ = self.script.wait();
    }
}

#[test]
fn a_terminal_gets_colour_but_no_control_character_of_a_name_or_a_text() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/a\x1b]0;name\x07/AGENTS.md", "\x1b]0;text\x07 \u{9b}2J \u{202e}");
    let run = |command: &str| {
        Ran::from(on_terminal(&sandbox, &format!("{command} -d zett a*")).output().unwrap()).ok()
    };
    assert!(run("resolve").contains("\x1b[32mloaded"));
    for command in ["resolve", "resolve --json", "render"] {
        let shown = run(command);
        assert!(shown.contains("]0;name"), "{shown:?}");
        assert_harmless(&shown, command);
    }
}

#[test]
fn no_command_passes_a_control_character_to_a_terminal() {
    let escaped = json!(STEERS);
    let sandbox = Sandbox::new();
    let folder = format!("repo/in{STEERS}");
    let write = |name: &str, text: String| _ = sandbox.write(format!("{folder}/{name}"), text);
    write(".git/HEAD", STEERS.into());
    write("CLAUDE.md", format!("# {STEERS}\n@a{STEERS}.md @https://{STEERS}"));
    write("GEMINI.md", format!("@a{STEERS} @a{STEERS}.md"));
    write("AGENTS.md", STEERS.into());
    write(".rules", STEERS.into());
    write(&format!(".claude/rules/{STEERS}.md"), format!("---\npaths: {escaped}\n---\n{STEERS}"));
    write(&format!(".cursor/rules/{STEERS}.mdc"), format!("---\nglobs: [{STEERS}\n---\n{STEERS}"));
    write(".agents/skills/a/SKILL.md", format!("---\nname: a\ndescription: {escaped}\n---\n{STEERS}"));
    write(&format!(".agents/skills/{STEERS}/SKILL.md"), STEERS.into());
    write("opencode.json", json!({"instructions": [STEERS]}).to_string());
    let profile = json!({"name": STEERS, "tools": {STEERS: true}, "context_servers": {STEERS: {"tools": {STEERS: true}}},
        "default_model": {"provider": STEERS, "model": STEERS}});
    let rules = json!({"tools": {"fetch": {"always_deny": [{"pattern": format!("|{STEERS}")}]}}});
    let agent = json!({"default_profile": STEERS, "profiles": {STEERS: profile}, "tool_permissions": rules});
    sandbox.write("home/.config/zed/settings.json", json!({"agent": agent}).to_string());
    let daemon = sandbox.daemon();
    daemon.client().call("worktree.register", &json!({"root": sandbox.path(&folder)}));

    let check = |command: &str| {
        let ran = on_terminal(&sandbox, command).current_dir(sandbox.path(&folder)).output();
        let Ran { code, stdout: shown, .. } = ran.unwrap().into();
        assert!(code < Some(2) && !shown.is_empty(), "{command}: {shown}");
        assert_harmless(&shown, command);
    };
    let commands = "trust,trust --list,status,explain,explain CLAUDE.md,doctor,skill,skill read a,skill read \"$X\",profile,\
        profile show,permission fetch \"$X\",checkpoint -m \"$X\",checkpoint list,diff";
    for command in commands.split(',') {
        check(command);
        check(&format!("{command} --json"));
    }
    for dialect in DIALECTS {
        check(&format!("resolve -d {dialect}"));
        check(&format!("render -d {dialect}"));
    }
    fs::remove_dir_all(sandbox.path(&folder).join(".claude")).unwrap();
    ["diff latest", "diff latest --json", "rewind latest"].into_iter().for_each(check);
}

#[test]
fn migrate_and_the_installers_pass_no_control_character_to_a_terminal() {
    let sandbox = Sandbox::new();
    // Each stands in for as many bytes: a title, and a key that then does not parse.
    let mut library = include_bytes!("../profiles/library/data.mdb").to_vec();
    for (old, new) in [("Language", "Lang\u{202e}e"), ("\"CommitMessage", STEERS)] {
        while let Some(at) = library.windows(old.len()).position(|bytes| bytes == old.as_bytes()) {
            library[at..at + old.len()].copy_from_slice(new.as_bytes());
        }
    }
    sandbox.write(format!("repo/{STEERS}/data.mdb"), library);
    sandbox.write(format!("repo/{STEERS}.json"), json!({STEERS: STEERS}).to_string());
    sandbox.write(format!("repo/{STEERS}.broken"), STEERS);
    for (command, status) in [
        ("migrate zed-rules", 1),
        ("migrate zed-rules --library \"$X\"", 1),
        ("migrate zed-rules --library \"$X\" --json", 1),
        ("hook install claude --settings \"$X.json\" --dry-run", 0),
        ("hook install claude --settings \"$X.json\"", 0),
        ("hook uninstall claude --settings \"$X.json\"", 0),
        ("hook install claude --settings \"$X.broken\"", 1),
        ("service install --dry-run", 0),
    ] {
        let mut script = on_terminal(&sandbox, command);
        script.envs(["XDG_CONFIG_HOME", "XDG_DATA_HOME"].map(|name| (name, sandbox.path(STEERS))));
        let Ran { code, stdout: shown, .. } = script.output().unwrap().into();
        assert!(code == Some(status) && shown.contains("]0;mark"), "{command}: {shown:?}");
        assert_harmless(&shown, command);
    }
}

#[test]
fn a_usage_error_passes_no_control_character_to_a_terminal() {
    for command in ["\"$X\"", "resolve \"--$X\"", "resolve . \"$X\"", "resolve -d \"$X\""] {
        let shown = Ran::from(on_terminal(&Sandbox::new(), command).output().unwrap());
        assert!(shown.code == Some(2) && shown.stdout.contains("--help"), "{shown:?}");
        assert_harmless(&shown.stdout, command);
    }
}

#[test]
fn watch_passes_no_control_character_to_a_terminal() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let rule = format!("repo/.claude/rules/{STEERS}.md");
    sandbox.write(&rule, format!("Before {STEERS}"));
    let [plain, json] = ["", "--json"]
        .map(|flag| Running::start(&mut on_terminal(&sandbox, &format!("watch --prompt -d claude {flag}"))));
    plain.await_harmless("Before");
    json.await_harmless("Before");
    sandbox.write(&rule, format!("After {STEERS}"));
    plain.await_harmless("changed:");
    plain.await_harmless("After");
    json.await_harmless("After");

    drop((plain, json));
    let mut client = daemon.client();
    wait_until("both end with their terminal", || {
        client.call("server.info", &json!({}))["subscriptions"] == 0
    });
}

#[test]
fn mcp_passes_no_control_character_to_standard_error() {
    let sandbox = Sandbox::new();
    // With a file in place of the socket's folder, no daemon can be reached.
    sandbox.write(STEERS, "");
    let mut script = on_terminal(&sandbox, "mcp >/dev/null");
    let mut mcp = Running::start(script.env("INSTRUCTD_SOCKET", sandbox.path(STEERS).join("socket")));
    let client = json!({"name": "test", "version": "1"});
    for (method, params) in [
        ("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})),
        ("resources/subscribe", json!({"uri": "instructd://instructions"})),
    ] {
        let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        writeln!(mcp.script.stdin.as_mut().unwrap(), "{request}").unwrap();
    }
    mcp.await_harmless("instructd:");
}

#[test]
fn the_log_passes_no_control_character_to_a_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write(format!("{STEERS}/instructd/config.toml"), format!("{} = 1", json!(STEERS)));
    let socket = sandbox.path(STEERS).join("socket");
    let mut script = on_terminal(&sandbox, "serve --log trace");
    let daemon =
        Running::start(script.env("XDG_CONFIG_HOME", sandbox.path(STEERS)).env("INSTRUCTD_SOCKET", &socket));
    daemon.await_harmless("listens on");
    daemon.await_harmless("config.toml");
    fs::remove_file(socket).unwrap();
    daemon.await_harmless("no longer leads");
}
