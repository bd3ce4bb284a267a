//! `explain --since`.

use std::fs;

use serde_json::Value;

use super::{Files, tree};
use crate::support::Sandbox;

const SKILL: &str = "---\nname: deploy\ndescription: Ships it.\n---\nRun the script.\n";

fn committed(files: Files) -> Sandbox {
    let sandbox = tree(files);
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "start", "--allow-empty"]] {
        sandbox.git(args);
    }
    sandbox
}

fn agent(sandbox: &Sandbox, dialect: &str) -> Value {
    sandbox.run(&["explain", "--since", "HEAD", "--json", "-d", dialect]).json()["agents"][0].take()
}

/// `verb path: when` for each change.
fn changes(sandbox: &Sandbox, dialect: &str) -> Vec<String> {
    let (agent, root) = (agent(sandbox, dialect), format!("{}/", sandbox.path("repo").display()));
    let of_list = |verb: &str| {
        let line = |it: &Value| {
            let path = it["path"].as_str().unwrap().strip_prefix(&root).unwrap();
            format!("{verb} {path}: {}", it["when"].as_str().unwrap())
        };
        Vec::from_iter(agent[verb].as_array().unwrap().iter().map(line))
    };
    ["gained", "lost", "changed"].map(of_list).concat()
}

#[test]
fn a_new_file_costs_one_agent_another_that_nobody_touched() {
    let sandbox = committed(&[("AGENTS.md", "Run the tests first.")]);
    sandbox.write("repo/CLAUDE.md", "Be brief");
    assert_eq!(
        changes(&sandbox, "claude"),
        ["gained CLAUDE.md: at the start", "lost AGENTS.md: at the start"]
    );
    assert_eq!(changes(&sandbox, "codex"), [""; 0]);
    assert_eq!(agent(&sandbox, "claude")["tokens"], serde_json::json!({"before": 5, "after": 2}));

    let text = sandbox.run(&["explain", "--since", "HEAD", "-d", "claude,codex"]).ok();
    for part in [
        "Claude Code: ~5 → ~2 tokens",
        "lost     AGENTS.md  ~5",
        "when there is a CLAUDE.md",
        "changes for Codex.",
    ] {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[test]
fn nested_files_rules_and_skills_count() {
    let rule = |glob: &str| format!("---\npaths: [\"{glob}\"]\n---\nType it.");
    let sandbox = committed(&[("old/CLAUDE.md", "Old."), (".claude/rules/py.md", &rule("*.py"))]);
    fs::remove_dir_all(sandbox.path("repo/old")).unwrap();
    sandbox.write("repo/api/AGENTS.md", "New.").write("repo/.claude/rules/py.md", rule("*.pyi"));
    sandbox.write("repo/.claude/skills/deploy/SKILL.md", SKILL);
    let wanted = [
        "gained .claude/skills/deploy/SKILL.md: at the start",
        "gained api/AGENTS.md: on a read in api/",
        "lost old/CLAUDE.md: on a read in old/",
        "changed .claude/rules/py.md: on a read of *.pyi",
    ];
    assert_eq!(changes(&sandbox, "claude"), wanted);
    assert_eq!(agent(&sandbox, "claude")["gained"][0]["is_skill"], true);
    assert_eq!(changes(&sandbox, "codex"), ["gained api/AGENTS.md: if started in api/"]);
}

#[test]
fn an_edit_is_a_change_of_that_file_alone_through_a_link_or_an_import() {
    let sandbox =
        committed(&[("GEMINI.md", "@style.md"), ("AGENTS.md", "-> style.md"), ("style.md", "Tabs.")]);
    sandbox.write("repo/style.md", "Spaces.");
    assert_eq!(changes(&sandbox, "gemini"), ["changed style.md: at the start"]);
    assert_eq!(changes(&sandbox, "codex"), ["changed AGENTS.md: at the start"]);
}

#[test]
fn a_longer_file_cuts_the_one_below_it() {
    let sandbox = committed(&[("AGENTS.md", "Short."), ("api/AGENTS.md", &"Keep it. ".repeat(1_000))]);
    sandbox.write("repo/AGENTS.md", "Long text. ".repeat(2_500));
    assert_eq!(agent(&sandbox, "codex")["changed"][1]["cause"], "its end is cut off");
}

#[test]
fn personal_files_and_line_ends_are_no_change() {
    let sandbox = committed(&[("AGENTS.md", "One.\nTwo.\n"), (".gitignore", "CLAUDE.local.md\n")]);
    sandbox.write("repo/CLAUDE.local.md", "Mine.").write("home/.claude/CLAUDE.md", "Mine too.");
    sandbox.write("repo/AGENTS.md", "One.\r\nTwo.\r\n");
    assert_eq!(changes(&sandbox, "claude"), [""; 0]);
    assert_eq!(changes(&sandbox, "codex"), [""; 0]);
}

#[test]
fn a_linked_worktree_is_compared_from_a_folder_that_is_new() {
    let sandbox = committed(&[("AGENTS.md", "Root.")]);
    sandbox.git(&["worktree", "add", "-q", "../other"]);
    sandbox.write("other/api/AGENTS.md", "New.");
    let result = sandbox.run(&["explain", "../other/api", "--since", "HEAD", "--json", "-d", "codex"]).json();
    assert_eq!(
        result["agents"][0]["gained"][0]["path"],
        sandbox.path("other/api/AGENTS.md").to_str().unwrap()
    );
    assert_eq!(result["agents"][0]["gained"].as_array().unwrap().len(), 1);
}

#[test]
fn names_stay_text_in_markdown() {
    let sandbox = committed(&[]);
    sandbox.write("repo/a|`b` <i>@c/CLAUDE.md", "New.");
    let markdown = sandbox.run(&["explain", "--since", "HEAD", "--markdown", "-d", "claude"]).ok();
    let row = r"| gained | `` a\|`b` <i>@c/CLAUDE.md `` | \~2 | on a read in a\|\`b\` \<i\>@&#8288;c/ |";
    assert!(markdown.lines().any(|line| line == row), "{markdown}");
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let sandbox = committed(&[("AGENTS.md", "Root.")]);
    assert!(sandbox.run(&["explain", "--since", "nowhere"]).failure(1).contains("`nowhere` names no commit"));
    assert!(
        sandbox.run(&["explain", "AGENTS.md", "--since", "HEAD"]).failure(2).contains("must be a folder")
    );

    let blob = sandbox.git(&["rev-parse", "HEAD:AGENTS.md"]);
    fs::remove_file(sandbox.path(format!("repo/.git/objects/{}/{}", &blob[..2], blob[2..].trim()))).unwrap();
    assert!(sandbox.run(&["explain", "--since", "HEAD"]).failure(1).contains("git lacks a version"));
    fs::remove_dir_all(sandbox.path("repo/.git")).unwrap();
    assert!(sandbox.run(&["explain", "--since", "HEAD"]).failure(1).contains("not a git repository"));
}

#[test]
fn a_folder_that_is_new_loses_nothing_that_was_never_read_there() {
    let sandbox = committed(&[("AGENTS.md", "Root."), (".clinerules/a.md", "Cline's."), ("file", "")]);
    fs::remove_file(sandbox.path("repo/file")).unwrap();
    for folder in ["api", "packages/web", "file"] {
        sandbox.write(format!("repo/{folder}/main.rs"), "");
        let result = sandbox.run(&["explain", folder, "--since", "HEAD", "--json"]).json();
        for agent in result["agents"].as_array().unwrap() {
            assert!(["lost", "gained", "changed"].iter().all(|list| agent[list][0].is_null()), "{agent}");
            assert_eq!(agent["tokens"]["before"], agent["tokens"]["after"], "{agent}");
        }
    }
}

#[test]
fn a_clone_that_borrows_its_objects_is_compared_without_trust() {
    for how in [&["--shared"][..], &["--no-local", "--reference", "."]] {
        let sandbox = committed(&[("AGENTS.md", "Borrowed text.")]);
        sandbox.git(&[&["clone", "-q"], how, &[".", "../clone"]].concat());
        sandbox.write("clone/AGENTS.md", "New.");
        let result = sandbox.run(&["explain", "../clone", "--since", "HEAD", "--json", "-d", "codex"]).json();
        assert_eq!(result["agents"][0]["changed"][0]["tokens"], serde_json::json!({"before": 3, "after": 2}));
        assert!(!result.to_string().contains("Borrowed"));
    }
}
