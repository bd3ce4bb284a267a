//! `connect` and `connect --remove`.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{BINARY, Ran, Sandbox};

const ZED: &str = "home/.config/zed/settings.json";
const CURSOR: &str = "home/.cursor/mcp.json";
const CLAUDE: &str = "home/.claude/settings.json";
const UNIT: &str = "home/.config/systemd/user/instructd.service";
const ONCE_WITH_MCP: [&str; 4] = [".pi/agent", ".cline", ".qwen", ".config/kilo"];

/// A machine with these folders in its home, and with no service manager.
fn machine(folders: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    folders.iter().for_each(|folder| _ = sandbox.place(format!("home/{folder}/x")));
    sandbox
}

/// Stands in for the user's service manager, which a test must not touch.
fn add_manager(sandbox: &Sandbox, script: &str) {
    sandbox.write("bin/systemctl", format!("#!/bin/sh\necho \"$2\" >> \"$HOME/../calls\"\n{script}\n"));
    fs::set_permissions(sandbox.path("bin/systemctl"), Permissions::from_mode(0o755)).unwrap();
}

fn command(sandbox: &Sandbox, program: impl AsRef<Path>, args: &[&str]) -> Command {
    let mut command = sandbox.program(program.as_ref());
    command.env("PATH", sandbox.path("bin")).arg("connect").args(args);
    command
}

fn connect(sandbox: &Sandbox, args: &[&str]) -> Ran {
    command(sandbox, BINARY, args).output().unwrap().into()
}

fn parsed(sandbox: &Sandbox, file: &str) -> Value {
    serde_json::from_str(&sandbox.read(file)).unwrap()
}

/// Each file and folder below `folder`, with its mode and its bytes.
fn tree(folder: &Path) -> BTreeMap<PathBuf, (u32, Option<Vec<u8>>)> {
    let mut all = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        all.extend(if path.is_dir() { tree(&path) } else { BTreeMap::new() });
        all.insert(
            path.clone(),
            (path.symlink_metadata().unwrap().permissions().mode(), fs::read(path).ok()),
        );
    }
    all
}

#[test]
fn without_a_terminal_or_a_yes_it_only_shows() {
    let sandbox = machine(&[".claude", ".config/zed", ".config/nvim"]);
    let before = tree(&sandbox.base);
    let shown = connect(&sandbox, &[]).ok();
    for words in [
        "Found Zed and Claude Code on this machine.",
        "skip    the service           No service manager",
        "add     MCP for Zed           ~/.config/zed/settings.json (8 lines more)\n",
        "add     hook for Claude Code  ~/.claude/settings.json (",
        "Add `--diff`",
        "Nothing is changed yet.",
    ] {
        assert!(shown.contains(words), "{words} in {shown}");
    }
    assert_eq!(tree(&sandbox.base), before);
}

#[test]
fn at_a_terminal_only_a_yes_changes_anything() {
    for (answer, is_done) in [("\n", false), ("no\n", false), ("Y\n", true)] {
        let sandbox = machine(&[".cursor"]);
        let line = format!("PATH=/nonexistent {} connect", shlex::try_quote(BINARY).unwrap());
        let mut script = sandbox.program("script");
        script.args(["--quiet", "--return", "--command", &line, "/dev/null"]);
        let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        script.stdin.as_mut().unwrap().write_all(answer.as_bytes()).unwrap();
        assert!(Ran::from(script.wait_with_output().unwrap()).ok().contains("Make 2 changes? [y/N]"));
        assert_eq!(sandbox.path(CURSOR).exists(), is_done, "{answer}");
    }
}

#[test]
fn each_agent_is_set_up_once_and_a_removal_leaves_no_trace() {
    let hooked = [".claude", ".codex", ".gemini", ".copilot", ".config/opencode", ".factory"];
    let others = [".config/zed", ".cursor", ".kimi-code", ".config/Code/User", ".config/helix"];
    let sandbox = machine(&[&hooked[..], &ONCE_WITH_MCP, &others].concat());
    let before = tree(&sandbox.path("home"));
    let said = connect(&sandbox, &["--yes"]).ok();
    for words in ["Made 17 changes.", "hooks.json, start Codex", "  Zed: run", "  Helix: add"] {
        assert!(said.contains(words), "{words} in {said}");
    }
    let usual = |id: &str| json!({"command": BINARY, "args": ["mcp", "--for", id]});
    let with = |id: &str, more: Value| crate::support::with(&usual(id), more);
    for (file, key, entry) in [
        (ZED, "context_servers", usual("zed")),
        (CURSOR, "mcpServers", usual("cursor")),
        ("home/.kimi-code/mcp.json", "mcpServers", usual("kimi")),
        ("home/.config/Code/User/mcp.json", "servers", with("vscode", json!({"type": "stdio"}))),
    ] {
        assert_eq!(parsed(&sandbox, file), json!({key: {"instructd": entry}}));
    }
    let status = sandbox.run(&["hook", "status", "--json"]).json();
    assert!(status["agents"].as_array().unwrap().iter().all(|it| it["installed"] == true), "{status}");
    assert_eq!(said.matches("MCP for").count(), 4, "{said}");

    let connected = tree(&sandbox.base);
    assert!(connect(&sandbox, &["--yes"]).ok().contains("There is nothing to change."));
    assert!(connect(&sandbox, &["--remove"]).ok().contains("`instructd connect --remove --yes` does it"));
    assert_eq!(tree(&sandbox.base), connected);
    assert!(connect(&sandbox, &["--remove", "--yes"]).ok().ends_with("Made 17 changes.\n"));
    assert_eq!(tree(&sandbox.path("home")), before);
    assert_eq!(connect(&sandbox, &["--remove", "--yes"]).ok(), "There is nothing to change.\n");
}

/// A machine as `connect` of an earlier version has left it, with an MCP entry for each of four agents.
fn connected_over_mcp() -> Sandbox {
    let sandbox = machine(&ONCE_WITH_MCP);
    let text = include_str!("../stored/connected-over-mcp.json");
    let text = text.replace("{root}", sandbox.root.to_str().unwrap()).replace("{program}", BINARY);
    for (name, text) in serde_json::from_str::<BTreeMap<String, String>>(&text).unwrap() {
        let folder = if name.starts_with("state/") { &sandbox.base } else { &sandbox.root };
        sandbox.write(folder.join(name), text);
    }
    sandbox
}

#[test]
fn a_proven_hook_replaces_the_server_of_an_earlier_version_and_the_diff_shows_both() {
    let sandbox = connected_over_mcp();
    let before = tree(&sandbox.base);
    let shown = connect(&sandbox, &["--diff"]).ok();
    for words in [
        "remove  MCP for Pi  ",
        "add     hook for Pi  ",
        "--- ~/.pi/agent/mcp.json\n+++ /dev/null\n",
        "--- /dev/null\n+++ ~/.pi/agent/extensions/instructd.js\n",
        "+++ ~/.qwen/settings.json\n",
        "-  \"mcpServers\": {\n",
        "+  \"hooks\": {\n",
    ] {
        assert!(shown.contains(words), "{words} in {shown}");
    }
    assert_eq!(tree(&sandbox.base), before);

    assert!(connect(&sandbox, &["--yes"]).ok().contains("Made 8 changes."));
    let mut files = tree(&sandbox.path("home")).into_values().filter_map(|(_, bytes)| bytes);
    assert!(files.all(|bytes| !String::from_utf8_lossy(&bytes).contains("--for")));
    assert!(sandbox.read("home/.qwen/settings.json").contains("hook qwen"));
    let again = connect(&sandbox, &["--diff"]).ok();
    assert!(again.contains("There is nothing to change.") && !again.contains("MCP"), "{again}");
}

#[test]
fn a_removal_leaves_no_trace_of_an_earlier_versions_servers_whether_or_not_they_were_replaced() {
    for is_replaced in [false, true] {
        let sandbox = connected_over_mcp();
        if is_replaced {
            connect(&sandbox, &["--yes"]).ok();
        }
        assert!(connect(&sandbox, &["--remove", "--yes"]).ok().contains("Made 4 changes."));
        let left = ONCE_WITH_MCP.map(|folder| tree(&sandbox.path("home").join(folder)).len());
        assert_eq!((left, &*sandbox.read("home/.config/kilo/kilo.json")), ([0, 0, 0, 1], "{} // mine\n"));
    }
}

#[test]
fn a_server_stays_if_the_hook_cannot_take_its_place() {
    let sandbox = connected_over_mcp();
    sandbox.write("home/.pi/agent/extensions/instructd.js", "// The user's.");
    assert!(connect(&sandbox, &["--yes"]).failure(1).contains("error: hook for Pi"));
    assert!(sandbox.read("home/.pi/agent/mcp.json").contains("--for"));
}

#[test]
fn the_folder_that_is_made_for_vs_codes_hook_is_no_sign_of_copilot_cli() {
    let sandbox = machine(&[".config/Code/User"]);
    connect(&sandbox, &["--yes"]).ok();
    assert!(connect(&sandbox, &[]).ok().starts_with("Found Copilot in VS Code on"));
    assert!(
        connect(sandbox.write("home/.copilot/config.json", "{}"), &[]).ok().contains("hook for Copilot CLI")
    );
}

#[test]
fn settings_come_back_byte_for_byte_however_they_were_written() {
    let commented = "\u{feff}// mine\r\n{\r\n\t\"z\": 1.50, /* why */\r\n\t\"context_servers\": {\r\n\t\t\"db\": {\"command\": \"db\"},\r\n\t},\r\n}\r\n";
    for original in [commented, "", "{}", "// only this\n", "{\"context_servers\":{ }}"] {
        let sandbox = Sandbox::new();
        sandbox.write("home/dotfiles/zed.json", original).link(ZED, "../../dotfiles/zed.json");
        fs::set_permissions(sandbox.path(ZED), Permissions::from_mode(0o640)).unwrap();
        let before = tree(&sandbox.path("home"));
        connect(&sandbox, &["--yes"]).ok();
        let text = sandbox.read(ZED);
        assert!(text.contains("\"--for\"") && sandbox.path(ZED).is_symlink(), "{text}");
        assert!(
            original != commented || text.matches('\n').count() == text.matches("\r\n").count(),
            "{text}"
        );
        connect(&sandbox, &["--remove", "--yes"]).ok();
        assert_eq!(tree(&sandbox.path("home")), before, "{original}");
    }
}

#[test]
fn what_the_user_has_added_or_written_stays() {
    let sandbox = machine(&[".cursor"]);
    connect(&sandbox, &["--yes"]).ok();
    let mut settings = parsed(&sandbox, CURSOR);
    settings["mcpServers"]["db"] = json!({"command": "db"});
    connect(sandbox.write(CURSOR, settings.to_string()), &["--remove", "--yes"]).ok();
    assert_eq!(parsed(&sandbox, CURSOR), json!({"mcpServers": {"db": {"command": "db"}}}));

    for name in ["instructd", "rules"] {
        let own =
            json!({"mcpServers": {name: {"command": "instructd", "args": ["mcp", "/src"]}}}).to_string();
        for args in [&["--yes"][..], &["--remove", "--yes"]] {
            assert!(connect(sandbox.write(CURSOR, &own), args).ok().contains("has your own entry"));
            assert_eq!(sandbox.read(CURSOR), own);
        }
    }
}

#[test]
fn a_hook_keeps_its_checkpoints() {
    let sandbox = Sandbox::new();
    sandbox.run(&["hook", "install", "claude", "--checkpoints"]).ok();
    assert!(connect(&sandbox, &["--yes"]).ok().contains("keep    hook for Claude Code"));
    assert!(sandbox.read(CLAUDE).contains("--checkpoints"));
}

#[test]
fn a_file_that_cannot_be_used_fails_the_run_and_holds_up_no_other() {
    for (bytes, cause) in [
        (&b"{\n\"a\": 1\n\"b\": 2}"[..], "line 2"),
        (b"{\"context_servers\": []}", "`context_servers` is not an object"),
        (b"{\"context_servers\": {}, \"context_servers\": {}}", "`context_servers` stands twice"),
        (b"\xff\xfe{\0}\0", "UTF-"),
    ] {
        let sandbox = machine(&[".claude"]);
        let ran = connect(sandbox.write(ZED, bytes), &["--yes"]);
        assert!(ran.stdout.contains("Made 1 change, but 1 failed."), "{ran:?}");
        let message = ran.failure(1);
        assert!(message.contains("error: MCP for Zed: ") && message.contains(cause), "{message}");
        assert!(fs::read(sandbox.path(ZED)).unwrap() == bytes && sandbox.path(CLAUDE).exists());
        connect(&sandbox, &[]).failure(1);
    }
}

#[test]
fn a_comment_that_makes_an_agent_ignore_its_file_is_left_to_the_user() {
    let sandbox = Sandbox::new();
    let said = connect(sandbox.write(CURSOR, "{} // mine").write(ZED, "{} // mine"), &["--yes"]).ok();
    assert!(said.matches("still to do").count() == 1 && said.contains("out of ~/.cursor/mcp.json"), "{said}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_service_is_installed_once_and_a_failed_start_is_tried_again() {
    let sandbox = machine(&[".cursor"]);
    add_manager(&sandbox, "case $2 in enable|is-active) exit 1;; esac");
    assert!(connect(&sandbox, &["--yes"]).failure(1).contains("error: the service: `systemctl"));
    assert!(sandbox.path(CURSOR).exists());

    add_manager(
        &sandbox,
        "case $2 in enable) : > \"$HOME/../on\";; is-active) test -e \"$HOME/../on\";; esac",
    );
    assert!(connect(&sandbox, &["--yes"]).ok().contains("Made 1 change."));
    sandbox.write("calls", "");
    assert!(connect(&sandbox, &["--yes"]).ok().contains("keep    the service"));
    assert_eq!(sandbox.read("calls"), "is-active\n");

    connect(&sandbox, &["--remove", "--yes"]).ok();
    assert!(!sandbox.path(UNIT).exists() && sandbox.read("calls").contains("disable"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_unit_that_the_user_has_changed_is_left_alone() {
    let sandbox = machine(&[".cursor"]);
    add_manager(&sandbox, "");
    connect(&sandbox, &["--yes"]).ok();
    let own = sandbox.read(UNIT).replace("Restart=", "Environment=INSTRUCTD_LOG=debug\nRestart=");
    for args in [&["--yes"][..], &["--remove", "--yes"]] {
        assert!(connect(sandbox.write(UNIT, &own), args).ok().contains("skip    the service"));
        assert_eq!(sandbox.read(UNIT), own);
    }
}

fn copy_of_the_program(sandbox: &Sandbox, path: &str) -> PathBuf {
    let copy = sandbox.place(path);
    fs::hard_link(BINARY, &copy).or_else(|_| fs::copy(BINARY, &copy).map(drop)).unwrap();
    copy
}

#[test]
fn the_link_that_an_installer_keeps_is_written_and_a_cache_gets_a_warning() {
    let sandbox = machine(&[".claude", ".cursor"]);
    let cached = copy_of_the_program(&sandbox, "home/uv/archive/abc/bin/instructd");
    let ran =
        Ran::from(command(sandbox.write("home/uv/CACHEDIR.TAG", ""), &cached, &["--yes"]).output().unwrap());
    assert!(ran.stderr.starts_with("warning: this program lies in ~/uv,"), "{ran:?}");
    let mut settings = parsed(&sandbox, CURSOR);
    settings["mcpServers"]["instructd"]["env"] = json!({"A": "1"});
    sandbox.write(CURSOR, settings.to_string());

    let installed = copy_of_the_program(&sandbox, "home/tools/1.0/bin/instructd");
    sandbox.write("home/tools/1.0/CACHEDIR.TAG", "").write("home/tools/1.0/pyvenv.cfg", "");
    let link = sandbox.link("bin/instructd", &installed).path("bin/instructd");
    let ran = Ran::from(command(&sandbox, &installed, &["--yes"]).output().unwrap());
    assert_eq!((ran.code, &*ran.stderr), (Some(0), ""));
    settings["mcpServers"]["instructd"]["command"] = json!(link);
    assert_eq!(parsed(&sandbox, CURSOR), settings);
    assert!(sandbox.read(CLAUDE).contains(link.to_str().unwrap()) && !sandbox.read(CLAUDE).contains("/uv/"));
}

#[test]
fn the_work_is_finished_even_if_nobody_reads_the_output() {
    for args in [&["connect", "--yes"][..], &["hook", "install"]] {
        let sandbox = machine(&[".claude", ".codex"]);
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Ran::from(sandbox.command(args).env("PATH", "/nonexistent").stdout(writer).output().unwrap()).ok();
        assert!(sandbox.path("home/.codex/hooks.json").exists(), "{args:?}");
    }
}

#[test]
fn a_machine_with_no_agent_gets_nothing() {
    let sandbox = Sandbox::new();
    add_manager(&sandbox, "");
    assert!(connect(&sandbox, &["--yes"]).ok().starts_with("No agent has a folder"));
    assert!(tree(&sandbox.path("home")).is_empty());
}

#[test]
#[cfg(target_os = "linux")]
fn a_service_that_could_not_be_stopped_is_not_reported_as_removed() {
    let sandbox = machine(&[".cursor"]);
    add_manager(&sandbox, "case $2 in disable) echo 'Access denied' >&2; exit 1;; esac");
    connect(&sandbox, &["--yes"]).ok();
    let message = connect(&sandbox, &["--remove", "--yes"]).failure(1);
    assert!(message.contains("Access denied") && message.contains("still runs"), "{message}");
    assert!(sandbox.path(UNIT).exists() && !sandbox.path(CURSOR).exists());

    add_manager(&sandbox, "case $2 in disable|is-active) exit 1;; esac");
    connect(&sandbox, &["--remove", "--yes"]).ok();
    assert!(!sandbox.path(UNIT).exists());
}

#[test]
fn a_removal_reaches_the_folders_that_a_variable_had_moved() {
    let sandbox = machine(&["work/claude", "work/codex", "work/pi"]);
    sandbox.write("home/work/claude/settings.json", "{\n  \"model\": \"small\"\n}\n");
    let (home, moved) = (sandbox.path("home"), |name: &str| sandbox.path("home/work").join(name));
    let before = tree(&home);
    let mut set_up = command(&sandbox, BINARY, &["--yes"]);
    set_up.env("CLAUDE_CONFIG_DIR", moved("claude")).env("PI_CODING_AGENT_DIR", moved("pi"));
    assert!(Ran::from(set_up.output().unwrap()).ok().contains("Made 2 changes."));
    let mut by_hand = sandbox.command(&["hook", "install", "codex"]);
    Ran::from(by_hand.env("CODEX_HOME", moved("codex")).output().unwrap()).ok();
    sandbox.run(&["hook", "install", "claude", "--settings", ".claude/settings.json"]).ok();

    assert!(connect(&sandbox, &["--remove", "--yes"]).ok().contains("Made 3 changes."));
    assert_eq!(tree(&home), before);
    assert!(sandbox.read("repo/.claude/settings.json").contains("instructd hook claude"));
}

#[test]
fn a_setting_that_holds_a_hook_up_is_named_with_its_file() {
    let sandbox = Sandbox::new();
    let said = connect(sandbox.write(CLAUDE, r#"{"disableAllHooks": true}"#), &["--yes"]).ok();
    assert!(said.contains("still to do: for the hook in ~/.claude/settings.json, remove"), "{said}");
}

#[test]
fn a_damaged_record_stops_each_change_before_it_is_made() {
    for record in ["connected.json", "hook-originals.json"] {
        let sandbox = machine(&[".claude"]);
        sandbox.write(sandbox.base.join("state/instructd").join(record), "{\"vers");
        assert!(connect(&sandbox, &["--yes"]).failure(1).contains(record));
        assert!(!sandbox.path(CLAUDE).exists(), "{record}");
    }
}

#[test]
fn what_a_program_of_another_name_has_set_up_is_ours() {
    let sandbox = machine(&[".claude", ".codex", ".gemini", ".copilot", ".config/opencode", ".cursor"]);
    let other_tool = json!([{"hooks": [{"type": "command", "command": "other hook claude", "timeout": 10}]}]);
    sandbox.write(CLAUDE, json!({"hooks": {"SessionStart": other_tool}}).to_string());
    let (home, renamed) = (sandbox.path("home"), sandbox.place("tools/rules-1.0"));
    let untouched = tree(&home);
    connect(&sandbox, &["--yes"]).ok();
    let connected = tree(&home);
    connect(&sandbox, &["--remove", "--yes"]).ok();

    // A copy by this process could still be open for writing in another test's child, and then not start.
    Ran::from(sandbox.program("cp").arg(BINARY).arg(&renamed).output().unwrap()).ok();
    let connect_renamed = || Ran::from(command(&sandbox, &renamed, &["--yes"]).output().unwrap()).ok();
    connect_renamed();
    assert!(sandbox.read(CLAUDE).contains("rules-1.0 hook") && sandbox.read(CURSOR).contains("rules-1.0"));
    assert_eq!(sandbox.run(&["hook", "status"]).ok().matches(": installed in").count(), 6);
    connect(&sandbox, &["--remove", "--yes"]).ok();
    assert_eq!(tree(&home), untouched);

    connect_renamed();
    connect(&sandbox, &["--yes"]).ok();
    assert_eq!(tree(&home), connected);
}

#[test]
fn what_a_killed_write_leaves_is_cleared_by_the_next_run() {
    let sandbox = machine(&[".claude"]);
    sandbox.write("repo/AGENTS.md", "Use tabs.\n").write("repo/CLAUDE.md", "Be brief.\n");
    for (folder, args) in [("home/.claude", "connect --yes"), ("repo", "doctor -d claude --fix --write")] {
        sandbox.write(format!("{folder}/.instructd-backup"), "The user's.");
        let hidden = || {
            let names = fs::read_dir(sandbox.path(folder)).unwrap().map(|it| it.unwrap().file_name());
            Vec::from_iter(names.filter(|it| it.to_string_lossy().starts_with(".instructd-")))
        };
        let run = |limits: &str| {
            let mut shell = sandbox.program("/bin/sh");
            shell.env("PATH", sandbox.path("bin")).args(["-c", &format!("{limits} exec '{BINARY}' {args}")]);
            Ran::from(shell.output().unwrap())
        };
        // The kernel ends it at the first byte that it writes to a file.
        assert_eq!((run("ulimit -c 0; ulimit -f 0;").code, hidden().len()), (None, 2), "{args}");
        run("").ok();
        assert_eq!(hidden(), [".instructd-backup"], "{args}");
    }
}
