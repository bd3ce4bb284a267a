//! `hook install` and `hook uninstall`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::hook_agents::AGENTS;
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
    assert_eq!(installed.matches(" hook claude\"").count(), 5);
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
    let group = &settings["hooks"]["PostToolUse"][0];
    assert_eq!(group["matcher"], "Read|Write|Edit|Bash");
    assert_eq!(group["hooks"][0], json!({"type": "command", "command": command, "timeout": 10}));
    assert!(group["hooks"][2]["command"].as_str().unwrap().ends_with(" hook claude --part=3"));
    sandbox.run(&["hook", "uninstall", "claude"]).ok();
    assert!(!sandbox.path("home/.claude").exists());
}

#[test]
fn with_no_name_each_agent_that_has_a_folder_gets_the_hook_once() {
    let sandbox = Sandbox::new();
    assert!(sandbox.run(&["hook", "install"]).failure(1).contains("no agent has a folder"));
    for folder in [".codex", ".gemini", ".copilot", ".config/opencode"] {
        sandbox.place(format!("home/{folder}/x"));
    }
    let said = sandbox.run(&["hook", "install"]).ok();
    assert!(
        said.contains("hooks.json, for Codex\n  still to do: start Codex") && !said.contains("Claude"),
        "{said}"
    );
    let texts = || AGENTS[1..].iter().map(|(_, file)| sandbox.read(file)).collect::<Vec<_>>();
    let installed = texts();
    assert_eq!(sandbox.run(&["hook", "install"]).ok().matches("already").count(), 4);
    assert_eq!(texts(), installed);
    assert!(!sandbox.path("home/.codex/config.toml").exists());

    sandbox.run(&["hook", "uninstall"]).ok();
    for folder in [".codex", ".gemini", ".copilot", ".config/opencode"] {
        assert_eq!(fs::read_dir(sandbox.path("home").join(folder)).unwrap().count(), 0, "{folder}");
    }
}

#[test]
fn uninstall_gives_the_original_bytes_back_however_the_file_was_written() {
    let mine =
        r#"{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"mine"}]}],"PostToolUse":[]}}"#;
    for (agent, file) in AGENTS.iter().filter(|(_, file)| file.ends_with(".json")) {
        for original in ["", "{}", "{ \"hooks\": {} }\n", "{\n  \"a\": 1, // why\n}", mine] {
            let sandbox = Sandbox::new();
            sandbox.write(file, original).run(&["hook", "install", agent]).ok();
            sandbox.run(&["hook", "install", agent, "--checkpoints"]).ok();
            sandbox.run(&["hook", "uninstall", agent]).ok();
            assert_eq!(sandbox.read(file), original, "{agent}");
        }
    }
}

#[test]
fn what_the_user_adds_after_the_install_outlasts_the_uninstall() {
    let sandbox = Sandbox::new();
    sandbox.run(&["hook", "install", "claude"]).ok();
    sandbox.write(SETTINGS, sandbox.read(SETTINGS).replacen('{', "{\"mine\": 1,", 1));
    sandbox.run(&["hook", "uninstall", "claude"]).ok();
    assert_eq!(serde_json::from_str::<Value>(&sandbox.read(SETTINGS)).unwrap(), json!({"mine": 1}));
}

#[test]
fn a_file_that_cannot_take_the_hook_keeps_no_other_agent_from_it() {
    let sandbox = Sandbox::new();
    let (plugin, hooks) = (AGENTS[3].1, AGENTS[4].1);
    let ran = sandbox.write(plugin, "// mine").run(&["hook", "install", "opencode", "copilot"]);
    assert!(ran.failure(1).contains("not a file that instructd wrote") && sandbox.path(hooks).exists());
    sandbox.run(&["hook", "uninstall", "opencode"]).ok();
    assert_eq!(sandbox.read(plugin), "// mine");
}

#[test]
fn the_single_entries_of_an_earlier_release_are_completed_in_their_place() {
    let sandbox = Sandbox::new();
    let group = json!([{"hooks": [{"type": "command", "command": "instructd hook claude", "timeout": 7}]}]);
    sandbox.write(SETTINGS, json!({"hooks": {"SessionStart": group}}).to_string());
    let to_do = || sandbox.run(&["hook", "status", "--json"]).json()["agents"][0]["to_do"].take();
    assert!(to_do()[0].as_str().unwrap().starts_with("run `instructd hook install claude`"));
    sandbox.run(&["hook", "install", "claude"]).ok();
    let settings: Value = serde_json::from_str(&sandbox.read(SETTINGS)).unwrap();
    let entries = settings["hooks"]["SessionStart"][0]["hooks"].as_array().unwrap();
    assert_eq!((entries.len(), &entries[0]["timeout"], to_do()), (10, &json!(7), json!([])));
}

#[test]
fn a_hook_for_reads_alone_is_reported_and_renewed_and_the_users_matcher_stays() {
    let mine = json!({"type": "command", "command": "mine"});
    for (index, (agent, file)) in AGENTS.iter().enumerate().filter(|(_, it)| it.1.ends_with(".json")) {
        let sandbox = Sandbox::new();
        sandbox.run(&["hook", "install", agent]).ok();
        let event = if *agent == "gemini" { "AfterTool" } else { "PostToolUse" };
        let settings = || serde_json::from_str::<Value>(&sandbox.read(file)).unwrap();
        let (fresh, mut earlier) = (settings(), settings());
        earlier["hooks"][event][0]["matcher"] = json!("Read");
        let status = || sandbox.run(&["hook", "status", "--json"]).json()["agents"][index].to_string();
        sandbox.write(file, earlier.to_string());
        assert!(status().contains("hook install"), "{agent}");
        sandbox.run(&["hook", "install", agent]).ok();
        assert!(settings() == fresh && !status().contains("hook install"), "{agent}");

        let Some(group) = earlier["hooks"][event][0]["hooks"].as_array_mut() else { continue };
        group.push(mine.clone());
        sandbox.write(file, earlier.to_string()).run(&["hook", "install", agent]).ok();
        let wanted = json!([{"matcher": "Read", "hooks": [mine]}, fresh["hooks"][event][0]]);
        assert_eq!(settings()["hooks"][event], wanted, "{agent}");
    }
}

/// The hashes are those that Codex 0.169.0 wrote when these entries were trusted in it.
#[test]
fn status_says_whether_codex_trusts_the_entries_as_they_are() {
    let (sandbox, file) = (Sandbox::new(), AGENTS[1].1);
    sandbox.run(&["hook", "install", "codex"]).ok();
    let recorded = sandbox.read(file).replace(BINARY, "instructd").replace("|apply_patch", "");
    sandbox.write(file, recorded.replace("PreToolUse", "Stop"));
    let approved = || sandbox.run(&["hook", "status", "--json"]).json()["agents"][1]["approved"].take();
    assert_eq!(approved(), false);
    let records = [
        ("post_tool_use", "14878408f83dd179c27d809531ac49c50ebd52632da14fda1c5033218f91fac7"),
        ("session_start", "622dac2e55280260b3be3754b42c09709a01678f271a25c41644c7e1a6279f9c"),
        ("user_prompt_submit", "1c24274b8a80ad1af4bfc0229f027ee944b3f18e7f456edae38fa8b9a60c84a4"),
        ("subagent_start", "3699c2a83d1134f8ea4debe00b93ee8f86f4db29574575b9bf1913966e4eff43"),
    ]
    .map(|(event, hash)| {
        format!(
            "[hooks.state.\"{}:{event}:0:0\"]\ntrusted_hash = \"sha256:{hash}\"\n",
            sandbox.path(file).display()
        )
    });
    sandbox.write("home/.codex/config.toml", records.concat());
    assert_eq!(approved(), true);
    sandbox.write(file, sandbox.read(file).replacen("codex\"", "codex --checkpoints\"", 1));
    assert_eq!(approved(), false);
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
    assert!(dry_run("install").failure(1).contains("`hooks` is not an object"));
}

#[test]
fn settings_that_cannot_take_the_hook_are_not_written() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        ("{\n\"a\": 1\n\"b\": 2}", "line 2"),
        ("[]", "no JSON object"),
        (r#"{"hooks": {}, "hooks": {}}"#, "`hooks` stands twice"),
        (r#"{"hooks": {"PostToolUse": [], "PostToolUse": []}}"#, "`PostToolUse` stands twice"),
        (r#"{"hooks": {"PostToolUse": 1}}"#, "not a list"),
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
        assert_eq!(sandbox.run(&["hook", "status"]).ok().contains("take the comments"), warns, "{text}");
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
        assert_eq!(settings["hooks"]["SessionStart"][0]["hooks"][1]["command"], format!("{wanted} --part=2"));
        assert_eq!(String::from_utf8_lossy(&warning).contains("not on your PATH"), wanted != absolute);
    }
}

#[test]
fn checkpoints_stay_on_until_they_are_turned_off() {
    let sandbox = Sandbox::new();
    let after_install = |args: &[&str]| {
        sandbox.run(&[&["hook", "install"], args].concat()).ok();
        AGENTS.map(|(_, file)| sandbox.read(file).contains("--checkpoints"))
    };
    assert_eq!(after_install(&AGENTS.map(|(agent, _)| agent)), [false; 5]);
    assert_eq!(after_install(&["--checkpoints"]), [true; 5]);
    assert_eq!(after_install(&[]), [true; 5]);
    assert_eq!(after_install(&["claude", "--no-checkpoints"]), [false, true, true, true, true]);
    assert_eq!(after_install(&[]), [false, true, true, true, true]);
    sandbox.run(&["hook", "install", "--checkpoints", "--no-checkpoints"]).failure(2);
}

#[test]
fn an_uninstall_names_a_hook_that_stays_in_a_moved_folder() {
    let sandbox = Sandbox::new();
    let mut install = sandbox.command(&["hook", "install", "claude"]);
    assert!(install.env("CLAUDE_CONFIG_DIR", sandbox.path("work")).output().unwrap().status.success());
    let left = sandbox.path("work/settings.json");
    let warning = || sandbox.run(&["hook", "uninstall", "claude"]).stderr;
    assert!(warning().contains(&format!("still in {}", left.display())));
    sandbox.run(&["hook", "uninstall", "claude", "--settings", left.to_str().unwrap()]).ok();
    assert_eq!(warning(), "");
}
