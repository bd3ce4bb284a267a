//! What git's settings, its index and a commit mean for sync and the doctor.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::process::geteuid;

use crate::support::{BINARY, Ran, Sandbox};

const RULE: &str = "---\nalwaysApply: true\n---\nUse my own key.\n";
const SKILL: &str = "---\nname: s\ndescription: Ships.\n---\nTag it.\n";

fn project(team: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q", "--template=", "-b", "main"]);
    sandbox.write("repo/.instructd.toml", team).write("repo/AGENTS.md", "Use tabs.\n");
    for (path, text) in files {
        sandbox.write(format!("repo/{path}"), text);
    }
    sandbox.git(&["add", "-Af"]);
    sandbox.git(&["commit", "-qm", "start"]);
    sandbox
}

fn ran(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

fn diff(sandbox: &Sandbox) -> String {
    sandbox.run(&["sync", "--diff"]).ok()
}

/// Commits the worktree with `forced`, and checks a clone of it for a user without settings.
#[track_caller]
fn assert_passes_in_a_clone(sandbox: &Sandbox, forced: &[&str]) {
    forced.iter().for_each(|path| _ = sandbox.git(&["add", "-f", path]));
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["commit", "-qm", "sync"]);
    sandbox.git(&["clone", "-q", "--template=", ".", "../clone"]);
    ran(sandbox.command(&["sync", "../clone", "--check"]).env("HOME", sandbox.path("nobody"))).ok();
    sandbox.run(&["sync", "--check"]).ok();
}

#[test]
fn a_rule_that_any_of_gits_settings_ignores_is_not_copied() {
    let excludes = "[core]\nexcludesFile = ~/private\n";
    let when = |condition: &str| format!("[includeIf \"{condition}\"]\npath = ~/work\n");
    let conditions =
        ["gitdir:repo/", "gitdir/i:REPO/", "gitdir:~/link/", "onbranch:ma*", "hasconfig:remote.*.url:*/shop"];
    let mut ways = Vec::from_iter(conditions.map(|it| ("home/.gitconfig", when(it), vec![])));
    ways.extend([
        ("home/.config/git/config", "[include]\npath = ../../nested\n".to_owned(), vec![]),
        ("home/.gitconfig", format!("{excludes}[include]\npath = none\n"), vec![]),
        ("home/.gitconfig", "[core]\nexcludesFile = none\n[include]\npath = work\n".to_owned(), vec![]),
        ("home/.gitconfig", "[core]\nexcludesFile = ../home/private\n".to_owned(), vec![]),
        ("repo/.git/config.worktree", excludes.to_owned(), vec![]),
        ("system", excludes.to_owned(), vec![("GIT_CONFIG_SYSTEM", "FILE")]),
        ("unused", String::new(), vec![("GIT_CONFIG_PARAMETERS", "'core.excludesfile'='~/private'")]),
        (
            "unused",
            String::new(),
            vec![
                ("GIT_CONFIG_COUNT", "1"),
                ("GIT_CONFIG_KEY_0", "include.path"),
                ("GIT_CONFIG_VALUE_0", "~/work"),
            ],
        ),
    ]);
    let sandbox = project("agents = ['codex', 'cursor']", &[]);
    sandbox.git(&["remote", "add", "origin", "team/shop"]);
    sandbox.git(&["config", "extensions.worktreeConfig", "true"]);
    sandbox.write("home/private", "mine.mdc\n").write("home/work", excludes).link("home/link", "../repo");
    sandbox
        .write("home/nested", when("hasconfig:remote.*.url:team/*"))
        .write("repo/.cursor/rules/mine.mdc", RULE);
    for (file, text, variables) in ways {
        sandbox.write(file, &text);
        let path = sandbox.path(file);
        let variables =
            variables.iter().map(|(name, value)| (name, value.replace("FILE", path.to_str().unwrap())));
        let plan = ran(sandbox.command(&["sync", "--diff"]).envs(variables)).ok();
        assert!(!plan.contains("my own key"), "{file}: {text}\n{plan}");
        fs::remove_file(path).unwrap();
    }
    for condition in ["gitdir:other/", "gitdir:REPO/", "onbranch:next", "hasconfig:remote.*.url:*/other"] {
        sandbox.write("home/.gitconfig", when(condition));
        assert!(diff(&sandbox).contains("my own key"), "{condition}");
    }
}

#[test]
fn the_daemon_follows_an_included_config_and_the_branch() {
    let sandbox = project("", &[(".github/copilot-instructions.md", "Be brief.\n")]);
    fs::remove_file(sandbox.path("repo/AGENTS.md")).unwrap();
    sandbox.write("home/.gitconfig", "[includeIf \"onbranch:main\"]\npath = work\n");
    sandbox.write("home/private", ".github/\n");
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let mut is_loaded =
        || client.call("resolve", &sandbox.query("zed"))["sources"].to_string().contains("Be brief");
    assert!(is_loaded());
    sandbox.write("home/work", "[core]\nexcludesFile = ~/private\n");
    assert!(!is_loaded());
    sandbox.git(&["switch", "-qc", "next"]);
    assert!(is_loaded());
}

#[test]
fn a_force_added_rule_counts_in_a_large_or_split_index() {
    let files = [(".gitignore", "*.mdc\n"), (".cursor/rules/team.mdc", RULE)];
    let sandbox = project("agents = ['codex', 'cursor']", &files);
    sandbox.run(&["sync", "--write"]).ok();
    assert!(sandbox.read("repo/AGENTS.md").contains("my own key"));

    let blob = sandbox.git(&["rev-parse", "HEAD:AGENTS.md"]);
    let folder = vec!["x".repeat(200); 15].join("/");
    let entries: String = (0..6_000).map(|n| format!("100644 {}\t{folder}/{n:04}\n", blob.trim())).collect();
    sandbox.write("entries", entries);
    let entries = fs::File::open(sandbox.path("entries")).unwrap();
    ran(sandbox.program("git").args(["update-index", "--index-info"]).stdin(entries)).ok();
    assert!(fs::metadata(sandbox.path("repo/.git/index")).unwrap().len() > 16 << 20);
    sandbox.run(&["sync", "--check"]).ok();
    sandbox.git(&["update-index", "--split-index"]);
    sandbox.run(&["sync", "--check"]).ok();
    sandbox.git(&["rm", "-q", "--cached", ".cursor/rules/team.mdc"]);
    sandbox.run(&["sync", "--check"]).failure(1);
}

#[test]
fn sync_refuses_what_it_cannot_read() {
    let files = [(".gitignore", "build/\n"), ("api/.gitignore", ""), ("api/CLAUDE.md", "Version it.\n")];
    let sandbox = project("agents = ['codex', 'claude']\nexclude = ['data']", &files);
    sandbox.write("home/.gitconfig", "[include]\npath = work\n").write("home/work", "");
    sandbox.write("home/.config/git/ignore", "").write("repo/.git/info/exclude", "");
    sandbox.write("repo/build/x", "").write("repo/data/x", "");
    sandbox.run(&["sync", "--write"]).ok();
    let with_closed = |path: &str, flag: &str| {
        let before = fs::metadata(sandbox.path(path)).unwrap().permissions();
        fs::set_permissions(sandbox.path(path), Permissions::from_mode(0o000)).unwrap();
        // Root would read a file whatever its mode.
        let mut command = sandbox.program(if geteuid().is_root() { "setpriv" } else { "env" });
        command.args(geteuid().is_root().then_some("--bounding-set=-dac_override,-dac_read_search"));
        let ran = ran(command.args([BINARY, "sync", flag]));
        fs::set_permissions(sandbox.path(path), before).unwrap();
        ran
    };
    let in_repo = [".git/index", ".git/config", ".git/info/exclude", ".gitignore", "api/.gitignore", "api"];
    let paths = in_repo.map(|it| format!("repo/{it}")).into_iter();
    for path in paths.chain(["home/work", "home/.config/git/ignore"].map(String::from)) {
        for flag in ["--write", "--check", "--remove"] {
            let ran = with_closed(&path, flag);
            assert!(
                ran.code != Some(0) && ran.stderr.contains(&format!("{path} cannot be read")),
                "{path}: {ran:#?}"
            );
        }
    }
    with_closed("repo/build", "--check").ok();
    with_closed("repo/data", "--check").ok();
    for path in ["repo/.git/index", "home/work"] {
        sandbox.write(path, "[damaged");
        assert!(sandbox.run(&["sync", "--write"]).stderr.contains(&format!("{path} cannot be read")));
    }
}

#[test]
fn a_committed_file_in_an_ignored_folder_is_seen() {
    let files = [(".gitignore", "build/\n"), ("packages/build/AGENTS.md", "Build it twice.\n")];
    let sandbox = project("agents = ['codex', 'gemini']", &files);
    sandbox.write("repo/packages/build/out/AGENTS.md", "Generated.\n");
    for args in [&["doctor"][..], &["doctor", "--portable"], &["sync"]] {
        let shown = sandbox.run(args).stdout;
        assert!(
            shown.contains("packages/build/AGENTS.md") && !shown.contains("build/out"),
            "{args:?}: {shown}"
        );
    }
}

#[test]
fn personal_ignore_rules_do_not_change_the_plan() {
    let files =
        [(".cursor/rules/sql.mdc", "---\nglobs: *.sql\n---\nName it.\n"), ("api/AGENTS.md", "Version it.\n")];
    for (file, rules) in [
        ("home/.config/git/ignore", ".claude/\nCLAUDE.md\n"),
        ("repo/.git/info/exclude", ".claude/\napi/\n.gitattributes\n"),
        ("repo/.claude/.gitignore", "*\n"),
    ] {
        let sandbox = project("agents = ['claude', 'cursor']", &files);
        let plan = || sandbox.run(&["sync", "--json"]).json()["files"].take();
        let for_anyone = plan();
        sandbox.write(file, rules).write("repo/.claude/rules/mine.md", "Use my own key.\n");
        assert_eq!(plan(), for_anyone, "{file}");
        assert!(!diff(&sandbox).contains("my own key"));
        assert!(sandbox.run(&["sync", "--write"]).ok().contains("--force"));
        let ignored = sandbox.run(&["sync", "--json"]).json()["this_checkout"]["ignored"].take();
        let ignored = Vec::from_iter(ignored.as_array().unwrap().iter().map(|it| it.as_str().unwrap()));
        assert_passes_in_a_clone(&sandbox, &ignored);
    }
}

#[test]
fn a_personal_file_for_search_tools_does_not_change_the_plan() {
    let sandbox = project("agents = ['gemini']", &[("api/AGENTS.md", "Version it.\n")]);
    let for_anyone = diff(&sandbox);
    sandbox.write("repo/.git/info/exclude", ".ignore\n").write("repo/.ignore", "api/\n");
    assert_eq!(diff(&sandbox), for_anyone);
}

#[test]
fn a_personal_file_in_the_place_of_the_output_is_left_alone() {
    let sandbox = project("agents = ['gemini']", &[]);
    sandbox.write("repo/.git/info/exclude", "GEMINI.md\n").write("repo/GEMINI.md", "Use my own key.\n");
    let ran = sandbox.run(&["sync", "--write"]);
    assert!(ran.code == Some(1) && ran.stdout.contains("Your team needs GEMINI.md"), "{ran:#?}");
    assert_eq!(sandbox.read("repo/GEMINI.md"), "Use my own key.\n");
    assert!(!sandbox.path("repo/.instructd.lock").exists());
}

#[test]
fn empty_folders_do_not_change_the_plan() {
    for links in [false, true] {
        let team = format!("agents = ['claude', 'codex']\nlinks = {links}");
        let sandbox = project(&team, &[(".claude/skills/s/SKILL.md", SKILL)]);
        let plan = || sandbox.run(&["sync", "--json"]).json()["files"].take();
        let for_anyone = plan();
        for folder in [".agents/skills/s/old", ".claude/skills/s/scripts", ".agents/skills/t"] {
            fs::create_dir_all(sandbox.path("repo").join(folder)).unwrap();
        }
        sandbox.write("repo/.agents/skills/t/SKILL.md", SKILL).write("repo/.git/info/exclude", "t/\n");
        assert_eq!(plan(), for_anyone);
        sandbox.run(&["sync", "--write"]).ok();
        assert_passes_in_a_clone(&sandbox, &[]);
    }
}

#[test]
fn a_pre_commit_hook_checks_what_is_staged() {
    let sandbox = project("agents = ['codex', 'cursor']", &[(".gitignore", "*.mdc\n")]);
    sandbox.write("repo/.git/hooks/pre-commit", format!("#!/bin/sh\nexec '{BINARY}' sync --check\n"));
    fs::set_permissions(sandbox.path("repo/.git/hooks/pre-commit"), Permissions::from_mode(0o755)).unwrap();
    sandbox.write("home/.gitconfig", "[user]\nname = test\nemail = test@example.invalid\n");
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    for top in ["repo", "linked"] {
        let git = |args: &[&str]| ran(sandbox.program("git").current_dir(sandbox.path(top)).args(args));
        let sync = |flag| sandbox.run(&["sync", &format!("../{top}"), flag]).ok();
        let rule = format!("{top}/.cursor/rules/team.mdc");
        sandbox.write(&rule, RULE);
        git(&["add", "-f", ".cursor"]).ok();
        sync("--write");
        sync("--check");
        assert!(git(&["commit", "-m", "rule"]).failure(1).contains("AGENTS.md"));
        git(&["add", "-A"]).ok();
        // A person's own edit may stay out of the commit.
        let own = format!("{top}/AGENTS.md");
        sandbox.write(&own, sandbox.read(&own).replace("tabs", "spaces"));
        git(&["commit", "-m", "rule"]).ok();

        sandbox.write(&rule, RULE.replace("key", "token"));
        sync("--write");
        git(&["commit", "-m", "only the source", ".cursor"]).failure(1);
        git(&["commit", "-am", "all"]).ok();
    }
}

#[test]
fn without_the_lock_a_removal_names_what_it_may_have_left() {
    let files = [(".claude/skills/s/SKILL.md", SKILL), (".cursorrules", "Be brief.\n")];
    for (team, left) in
        [("agents = ['codex']\nlinks = true", ".agents/skills/s"), ("agents = ['opencode']", "opencode.json")]
    {
        let sandbox = project(team, &files);
        sandbox.run(&["sync", "--write"]).ok();
        sandbox.git(&["add", "-A"]);
        fs::remove_file(sandbox.path("repo/.instructd.lock")).unwrap();
        let plan = sandbox.run(&["sync"]).ok();
        let ran = sandbox.run(&["sync", "--remove"]);
        assert!(ran.code == Some(1) && ran.stdout.contains(left), "{ran:#?}");
        assert!(plan.contains("cannot tell"), "{plan}");
        sandbox.git(&["restore", "."]);
        sandbox.run(&["sync", "--remove"]).ok();
        assert!(fs::symlink_metadata(sandbox.path("repo").join(left)).is_err());
    }
}
