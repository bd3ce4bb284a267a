//! `hook install claude` and `hook uninstall claude`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{BINARY, Sandbox};

const SETTINGS: &str = "home/.claude/settings.json";

#[test]
fn install_and_uninstall_leave_the_rest_as_it_was() {
    let sandbox = Sandbox::new();
    let before = "\u{feff}{\r\n\t// mine\r\n\t\"z\": 1.50,\r\n\t\"hooks\": {\r\n\t\t\"SessionStart\": [\r\n\t\t\t{\"hooks\": [{\"type\": \"command\", \"command\": \"instructd hook claude | tee log\"}]}\r\n\t\t]\r\n\t},\r\n\t\"a\": 2\r\n}\r\n";
    sandbox.write("home/dotfiles/claude.json", before).link(SETTINGS, "../dotfiles/claude.json");
    fs::set_permissions(sandbox.path(SETTINGS), Permissions::from_mode(0o640)).unwrap();

    sandbox.run(&["hook", "install", "claude"]).ok();
    let installed = sandbox.read(SETTINGS);
    assert_eq!(installed.matches(" hook claude\"").count(), 4);
    assert_eq!(installed.matches('\n').count(), installed.matches("\r\n").count());
    assert!(sandbox.run(&["hook", "install", "claude"]).ok().contains("already"));
    assert_eq!(sandbox.read(SETTINGS), installed);

    sandbox.run(&["hook", "uninstall", "claude"]).ok();
    assert_eq!(sandbox.read(SETTINGS), before);
    assert!(sandbox.path(SETTINGS).is_symlink());
    assert_eq!(sandbox.path(SETTINGS).metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_new_file_is_plain_json_and_other_flags_replace_the_command() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["hook", "uninstall", "claude"]).ok().contains("not installed"));
    assert!(!sandbox.path("home/.claude").exists());
    sandbox.run(&["hook", "install", "claude"]).ok();
    sandbox.run(&["hook", "install", "claude", "--checkpoints"]).ok();
    let settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    let command = shlex::try_join([BINARY, "hook", "claude", "--checkpoints"]).unwrap();
    let wanted =
        json!([{"matcher": "Read", "hooks": [{"type": "command", "command": command, "timeout": 10}]}]);
    assert_eq!(settings["hooks"]["PostToolUse"], wanted);
    sandbox.run(&["hook", "uninstall", "claude"]).ok();
    assert_eq!(sandbox.read(SETTINGS).trim(), "{}");
}

#[test]
fn a_dry_run_shows_the_change_and_writes_nothing() {
    let sandbox = Sandbox::new();
    let dry_run = |action| sandbox.run(&["hook", action, "claude", "--dry-run"]);
    let shown = dry_run("install").ok();
    assert!(shown.contains("+    \"SessionStart\"") && shown.contains("would be installed"), "{shown}");
    assert!(dry_run("uninstall").ok().starts_with("the hook is not installed"));
    assert!(!sandbox.path("home/.claude").exists());

    sandbox.run(&["hook", "install", "claude"]).ok();
    let installed = sandbox.read(SETTINGS);
    assert!(dry_run("install").ok().starts_with("the hook is already installed"));
    let shown = dry_run("uninstall").ok();
    assert!(shown.contains("-    \"SessionStart\"") && shown.contains("would be removed"), "{shown}");
    assert_eq!(sandbox.read(SETTINGS), installed);

    sandbox.write(SETTINGS, r#"{"hooks": 1}"#);
    assert!(dry_run("install").failure(1).contains("`hooks` is no object"));
}

#[test]
fn settings_that_cannot_take_the_hook_are_not_written() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("{\n\"a\": 1\n\"b\": 2}", "line 2"),
        ("[]", "no JSON object"),
        (r#"{"hooks": {"PostToolUse": 1}}"#, "no list"),
    ] {
        sandbox.write(SETTINGS, text);
        let message = sandbox.run(&["hook", "install", "claude"]).failure(1);
        assert!(message.contains(cause), "{message}");
        assert_eq!(sandbox.read(SETTINGS), text);
    }
}

#[test]
fn settings_that_claude_code_ignores_get_a_warning() {
    let sandbox = Sandbox::new();
    for (text, warns) in [("{} // mine", true), ("{\"a\": 1,}", true), ("\u{feff}{}", false), ("", false)] {
        let ran = sandbox.write(SETTINGS, text).run(&["hook", "install", "claude"]);
        assert_eq!((ran.code, ran.stderr.contains("Claude Code ignores")), (Some(0), warns), "{text}");
    }
}

#[test]
fn uninstall_keeps_a_list_that_holds_a_comment() {
    let sandbox = Sandbox::new();
    sandbox.write(SETTINGS, "{\"hooks\": {\n// outer\n\"SessionStart\": [\n// inner\n]}}");
    for action in ["install", "uninstall"] {
        sandbox.run(&["hook", action, "claude"]).ok();
    }
    let left = sandbox.read(SETTINGS);
    assert!(left.contains("// outer") && left.contains("// inner") && !left.contains("command"), "{left}");
}

#[test]
fn a_file_that_the_team_commits_gets_the_bare_command() {
    let sandbox = Sandbox::new();
    let absolute = shlex::try_join([BINARY, "hook", "claude"]).unwrap();
    for (file, wanted) in [
        (".claude/settings.json", "instructd hook claude"),
        ("ci/claude.json", "instructd hook claude"),
        (".claude/settings.local.json", &absolute),
        ("../home/.claude/settings.json", &absolute),
    ] {
        let mut install = sandbox.command(&["hook", "install", "claude", "--settings", file]);
        let warning = install.env("PATH", sandbox.path("empty")).output().unwrap().stderr;
        let settings: Value = serde_json::from_str(&sandbox.read(format!("repo/{file}"))).unwrap();
        assert_eq!(settings["hooks"]["SessionStart"][0]["hooks"][0]["command"], wanted, "{file}");
        assert_eq!(String::from_utf8_lossy(&warning).contains("not on your PATH"), wanted != absolute);
    }
}
