//! `sync` through the real binary, on a real repository.

use std::fs;

use crate::support::Sandbox;

const TEAM: &str = "claude,codex,gemini,opencode,copilot,cursor,zed";

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "--template="]);
    for (path, text) in [
        ("AGENTS.md", "# Shop\r\n\r\nUse tabs."),
        ("api/CLAUDE.md", "Version each route.\n"),
        (".cursor/rules/sql.mdc", "---\nglobs: *.sql\n---\nName each index.\n"),
        (".claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Cuts a release.\n---\nTag it.\n"),
        ("api/schema.sql", ""),
    ] {
        sandbox.write(format!("repo/{path}"), text);
    }
    commit(&sandbox);
    sandbox
}

fn commit(sandbox: &Sandbox) {
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["commit", "-qm", "state"]);
}

fn changed(sandbox: &Sandbox) -> String {
    sandbox.git(&["status", "--porcelain", "--ignored"])
}

fn check(sandbox: &Sandbox) -> Option<i32> {
    sandbox.run(&["sync", "--check"]).code
}

#[test]
fn the_plan_is_shown_and_nothing_is_written() {
    let sandbox = project();
    let shown = sandbox.run(&["sync", "-d", TEAM, "--diff"]).ok();
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("sync", shown.replace('\r', ""));
    });
    let plan = sandbox.run(&["sync", "api", "--json"]).json();
    assert_eq!(
        (&plan["agents"][1]["dialect"], &plan["agents"][1]["lines"]["pointed"]),
        (&"codex".into(), &2.into())
    );
    assert_eq!((check(&sandbox), changed(&sandbox)), (Some(1), String::new()));
}

#[test]
fn a_teammates_clone_can_check_the_output_and_take_it_away() {
    let sandbox = project();
    sandbox.run(&["sync", "-d", TEAM, "--write"]).ok();
    commit(&sandbox);
    assert_eq!(check(&sandbox), Some(0));
    sandbox.run(&["doctor", "-d", TEAM]).ok();
    let attribute = sandbox.git(&["check-attr", "linguist-generated", ".claude/rules/sql.md", "AGENTS.md"]);
    assert!(
        attribute.contains("sql.md: linguist-generated: set") && attribute.contains("unspecified"),
        "{attribute}"
    );

    sandbox.git(&["clone", "-q", "-c", "core.autocrlf=true", ".", "../clone"]);
    sandbox.run(&["sync", "../clone", "--check"]).ok();
    sandbox.run(&["sync", "--remove"]).ok();
    sandbox.git(&["add", "-A"]);
    assert_eq!(sandbox.git(&["diff", "--cached", "--stat", "HEAD^"]), "");
    assert!(!sandbox.path("repo/.agents").exists());
}

#[test]
fn an_edit_is_shown_and_stops_each_write() {
    let sandbox = project();
    sandbox.run(&["sync", "--write"]).ok();
    let copy = sandbox.path("repo/.claude/rules/sql.md");
    fs::write(&copy, fs::read_to_string(&copy).unwrap() + "Mine.\x1b[2J\n").unwrap();
    sandbox.write("repo/web/AGENTS.md", "Use tokens.\n");
    commit(&sandbox);
    for flag in ["--check", "--write", "--remove"] {
        let ran = sandbox.run(&["sync", flag]);
        assert_eq!((ran.code, changed(&sandbox)), (Some(1), String::new()));
        assert!(["+Mine.", ".cursor/rules/sql.mdc"].iter().all(|it| ran.stdout.contains(it)), "{ran:#?}");
        assert!(!ran.stdout.contains('\x1b'));
    }
}

#[test]
fn a_file_that_cannot_be_written_stops_all_the_others() {
    let sandbox = project();
    fs::hard_link(sandbox.path("repo/AGENTS.md"), sandbox.path("twin")).unwrap();
    assert!(sandbox.run(&["sync", "--write"]).failure(1).contains("hard link"));
    assert_eq!(changed(&sandbox), "");
}

/// A limit on the size of files stands in for a full disk. Its signal is a crash, unless it is ignored.
fn write_without_room(sandbox: &Sandbox, first: &str) -> std::process::ExitStatus {
    sandbox.write("repo/CLAUDE.md", "Keep each function short, and name it well.\n\n".repeat(400));
    commit(sandbox);
    let script = format!("{first} ulimit -c 0; ulimit -f 16; exec \"$0\" sync --write");
    sandbox.program("sh").args(["-c", &script, env!("CARGO_BIN_EXE_instructd")]).output().unwrap().status
}

#[test]
fn a_full_disk_changes_nothing() {
    let sandbox = project();
    assert_eq!(write_without_room(&sandbox, "trap '' XFSZ;").code(), Some(1));
    assert_eq!(changed(&sandbox), "");
}

#[test]
fn after_a_crash_the_next_run_finishes_or_undoes_the_write() {
    for flag in ["--write", "--remove"] {
        let sandbox = project();
        assert_eq!(write_without_room(&sandbox, "").code(), None);
        assert_eq!((check(&sandbox), changed(&sandbox).trim()), (Some(1), "?? .instructd.pending/"));
        sandbox.run(&["sync", flag]).ok();
        assert!(!sandbox.path("repo/.instructd.pending").exists());
        assert_eq!(
            (check(&sandbox) == Some(0), changed(&sandbox).is_empty()),
            (flag == "--write", flag == "--remove")
        );
    }
}

#[test]
fn a_crash_between_two_renames_is_undone_by_the_journal() {
    let sandbox = project();
    sandbox
        .write("repo/.instructd.toml", "agents = ['opencode']\n")
        .write("repo/.cursorrules", "Be brief.\n");
    commit(&sandbox);
    sandbox.run(&["sync", "--write"]).ok();
    // The lock is renamed last, and until then only the journal knows of the item in the setting.
    fs::create_dir(sandbox.path("repo/.instructd.pending")).unwrap();
    fs::rename(sandbox.path("repo/.instructd.lock"), sandbox.path("repo/.instructd.pending/journal"))
        .unwrap();
    assert!(changed(&sandbox).contains("opencode.json"));
    sandbox.run(&["sync", "--remove"]).ok();
    assert_eq!(changed(&sandbox), "");
}

#[test]
fn a_stray_file_in_the_folder_of_a_write_is_kept_and_stops_nothing() {
    let sandbox = project();
    sandbox.write("repo/.instructd.pending/.DS_Store", "");
    sandbox.run(&["sync", "--write"]).ok();
    sandbox.run(&["sync", "--check"]).ok();
    assert!(sandbox.path("repo/.instructd.pending/.DS_Store").exists());
}

#[test]
fn the_report_tells_once_of_text_that_arrives_twice_and_has_no_empty_column() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "--template="]);
    sandbox.write("repo/AGENTS.md", "Use tabs.\n").write("repo/CLAUDE.md", "Plan first.\n");
    let shown = sandbox.run(&["sync", "-d", "codex,copilot,cursor"]).ok().replace('\n', " ");
    assert!(shown.contains("twice for Copilot CLI (about") && shown.contains("Cursor (about"), "{shown}");
    assert!(shown.matches("twice").count() == 1 && !shown.contains("on request"), "{shown}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_rule_whose_name_is_not_utf8_is_named_in_every_report() {
    use std::os::unix::ffi::OsStrExt;

    let sandbox = project();
    sandbox.write(std::ffi::OsStr::from_bytes(b"repo/.claude/rules/caf\xe9.md"), "Serve it hot.\n");
    let shown = sandbox.path("repo/.claude/rules/caf\u{fffd}.md");
    let plan = sandbox.run(&["sync", "-d", "codex", "--json"]).json();
    assert_eq!(plan["unmet"][0]["path"], shown.to_str().unwrap());
    assert!(sandbox.run(&["sync", "-d", "codex"]).ok().contains("UTF-8"));
    let preview = sandbox.run(&["hook", "preview", "codex", "--json"]).json();
    assert_eq!(preview["files"][0]["path"], shown.to_str().unwrap());
}

#[test]
fn the_home_folder_is_no_project_unless_it_has_a_team_file() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.claude/CLAUDE.md", "Call me Ada.\n");
    let sync_in = |folder: &str| {
        sandbox.run(&["sync", "--write", "-d", "codex", sandbox.path(folder).to_str().unwrap()])
    };
    for folder in ["home", ""] {
        assert!(sync_in(folder).failure(2).contains("holds your home folder"), "{folder}");
        assert!(!sandbox.path(folder).join("AGENTS.md").exists());
    }
    sandbox.write("home/.instructd.toml", "");
    sync_in("home").ok();
    assert!(sandbox.read("home/AGENTS.md").contains("Call me Ada."));
}

#[test]
fn after_a_sync_no_hook_has_anything_to_say_at_the_start() {
    let sandbox = project();
    sandbox.write("repo/CLAUDE.md", "Plan first.\n").run(&["sync", "--write", "-d", TEAM]).ok();
    for agent in ["claude", "codex", "gemini", "opencode", "copilot"] {
        let preview = sandbox.run(&["hook", "preview", agent, "--json"]).json();
        assert_eq!(preview["text"], "", "{agent}");
    }
}

#[test]
fn a_checkout_without_symlinks_gets_the_same_plan_and_no_fix_that_breaks_a_link() {
    let sandbox = project();
    sandbox.link("repo/CLAUDE.md", "AGENTS.md").link("repo/.agents/skills", "../.claude/skills");
    sandbox.run(&["sync", "--write", "-d", TEAM]).ok();
    commit(&sandbox);
    ["repo/CLAUDE.md", "repo/.agents/skills"]
        .iter()
        .for_each(|it| fs::remove_file(sandbox.path(it)).unwrap());
    sandbox.git(&["-c", "core.symlinks=false", "checkout", "."]);
    assert_eq!(sandbox.read("repo/CLAUDE.md"), "AGENTS.md");

    sandbox.run(&["sync", "--check"]).ok();
    assert!(sandbox.run(&["doctor"]).stdout.contains("core.symlinks"));
    sandbox.run(&["doctor", "--fix", "--write"]);
    assert_eq!(sandbox.read("repo/CLAUDE.md"), "AGENTS.md");
}

#[test]
fn a_sparse_checkout_that_lacks_instructions_is_refused_and_has_no_stale_copies() {
    for index in ["--no-sparse-index", "--sparse-index"] {
        let sandbox = project();
        if index == "--no-sparse-index" {
            sandbox.git(&["config", "core.splitIndex", "true"]);
            sandbox.git(&["config", "splitIndex.maxPercentChange", "100"]);
        }
        sandbox.write("repo/web/page.html", "").run(&["sync", "--write", "-d", TEAM]).ok();
        commit(&sandbox);
        sandbox.git(&["update-index", if index == "--sparse-index" { "--refresh" } else { "--split-index" }]);
        sandbox.git(&["sparse-checkout", "set", index, "web"]);
        for flag in ["--check", "--write", "--remove"] {
            assert!(sandbox.run(&["sync", flag]).failure(1).contains("sparse checkout"), "{index} {flag}");
        }
        assert!(!sandbox.run(&["doctor"]).stdout.contains("stale_copy") && changed(&sandbox).is_empty());
        sandbox.git(&["sparse-checkout", "set", index, "api", ".claude", ".cursor", ".agents", ".github"]);
        sandbox.write("repo/.instructd.toml", "exclude = ['web/']");
        assert!(!sandbox.path("repo/web").exists() && check(&sandbox) == Some(0), "{index}");
    }
}

#[test]
fn the_command_that_a_check_suggests_names_the_added_agents() {
    let sandbox = project();
    sandbox.write("repo/.instructd.toml", "agents = ['claude']").run(&["sync", "--write"]).ok();
    assert!(
        sandbox.run(&["sync", "--check", "-d", "zed"]).stdout.contains("`instructd sync --write -d zed`")
    );
    assert!(sandbox.run(&["sync", "--write", "-d", "zed"]).ok().contains("List all your agents under"));
}

#[test]
fn no_fix_touches_what_git_has_and_the_checkout_does_not_show() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "--template="]);
    sandbox
        .write("repo/.instructd.toml", "agents = ['claude', 'codex']")
        .write("repo/agents.md", "Use tabs.\n");
    sandbox.write("repo/web/AGENTS.md", "Use hooks.\n").write("repo/web/CLAUDE.md", "Keep this.\n");
    commit(sandbox.link("repo/CLAUDE.md", "agents.md"));
    sandbox.git(&["config", "core.symlinks", "false"]);
    sandbox.git(&["sparse-checkout", "set", "--no-cone", "/*", "!/web/CLAUDE.md"]);
    fs::remove_file(sandbox.path("repo/CLAUDE.md")).unwrap();
    sandbox.git(&["checkout", "CLAUDE.md"]);
    assert!(sandbox.run(&["doctor", "--fix", "--write"]).stdout.contains("web/AGENTS.md"));
    assert_eq!(changed(&sandbox), "");
}

#[test]
fn a_source_that_has_become_a_pipe_is_not_taken_for_gone() {
    let sandbox = project();
    sandbox.run(&["sync", "-d", TEAM, "--write"]).ok();
    let source = sandbox.path("repo/.cursor/rules/sql.mdc");
    fs::remove_file(&source).unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, &source, rustix::fs::Mode::RWXU).unwrap();
    let refused = sandbox.run(&["sync", "--write"]);
    assert!(refused.code != Some(0) && refused.stderr.contains("sql.mdc"), "{}", refused.stderr);
    assert!(sandbox.path("repo/.claude/rules/sql.md").exists());
}
