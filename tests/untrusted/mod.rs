//! A worktree that somebody else made: it gets no outside text into an answer, and cannot steer a terminal.

mod existence;
mod terminal;

use serde_json::json;

use crate::support::{Ran, Sandbox, entry, texts, with};

const DIALECTS: [&str; 9] =
    ["zed", "zett", "claude", "codex", "gemini", "opencode", "copilot", "cursor", "universal"];

/// All that some dialect reads in a folder.
const READ: [&str; 27] = [
    ".agents/skills/a/SKILL.md",
    ".claude/AGENTS.md",
    ".claude/CLAUDE.md",
    ".claude/rules/a.md",
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".clinerules/a.md",
    ".codex/config.toml",
    ".cursor/rules/a.mdc",
    ".cursorrules",
    ".env",
    ".gemini/.env",
    ".gemini/settings.json",
    ".gemini/system.md",
    ".github/copilot-instructions.md",
    ".github/instructions/a.instructions.md",
    ".opencode/opencode.json",
    ".rules",
    ".windsurf/rules/a.md",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.local.md",
    "CLAUDE.md",
    "CONTEXT.md",
    "GEMINI.md",
    "opencode.json",
    "sub/AGENTS.md",
];

/// Each is quoted by some parser's error, or loads as some format.
const SECRETS: [&str; 4] = [
    "---\nname: a\ndescription: SECRET\nalwaysApply: true\n---\nSECRET",
    "---\npaths: [SECRET]\nglobs: SECRET\napplyTo: SECRET\n---\n@SECRET.md",
    r#"{"claudeMdExcludes": "SECRET", "context": "SECRET", "instructions": ["SECRET.md"]}"#,
    "project_doc_max_bytes='SECRET'\nGEMINI_SYSTEM_MD='SECRET'",
];

/// All that the daemon says about the worktree, by any dialect and method.
fn all_answers(sandbox: &Sandbox, trusted: bool) -> String {
    let config = format!("[projects.{:?}]\ntrust_level = 'trusted'", sandbox.path("repo"));
    sandbox.write("home/.codex/config.toml", config);
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let (cwd, root) = (json!({"cwd": sandbox.path("repo")}), json!({"root": sandbox.path("repo")}));
    client.call("trust.set", &with(&root, json!({"trusted": trusted})));
    let mut said = String::new();
    for dialect in DIALECTS {
        let query = with(&sandbox.query(dialect), json!({"paths": ["sub/a.py"], "mentions": ["sub/b.py"]}));
        for method in ["resolve", "render_prompt", "conversation.open"] {
            said += &client.call(method, &query).to_string();
        }
    }
    for method in ["skill.list", "profile.resolve", "explain", "doctor"] {
        said += &client.call(method, &cwd).to_string();
    }
    said += &format!("{:?}", client.try_call("skill.read", &with(&cwd, json!({"name": "a"}))));
    let checkpoint = client.call("checkpoint.create", &root)["checkpoint"].take();
    for name in READ {
        sandbox.write(format!("private/{name}"), "SECRET, changed");
    }
    said + &client.call("diff", &with(&root, json!({"baseline": checkpoint}))).to_string()
}

#[track_caller]
fn assert_no_secret(said: &str, case: &str) {
    let around = said.find("SECRET").map(|at| &said[said.floor_char_boundary(at.saturating_sub(300))..at]);
    assert_eq!(around, None, "{case}");
}

#[test]
fn no_link_to_a_file_or_a_folder_brings_in_outside_text() {
    for (secret, depth) in SECRETS.into_iter().flat_map(|secret| [1, 2, 4].map(|depth| (secret, depth))) {
        let sandbox = Sandbox::new();
        for name in READ {
            sandbox.write(format!("private/{name}"), secret);
            let link = Vec::from_iter(name.split('/').take(depth)).join("/");
            if !sandbox.path("repo").join(&link).exists() {
                sandbox.link(format!("repo/{link}"), sandbox.path("private").join(&link));
            }
        }
        assert_no_secret(&all_answers(&sandbox, false), &format!("links {depth} deep to {secret}"));
        assert!(all_answers(&sandbox, true).contains("SECRET"), "trust follows the links");
    }
}

/// An empty repository `repo` beside a repository `other`, after `script` has run in the first.
fn beside_another_repository(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("other/key", "SECRET\n");
    for args in ["init -qb main", "-C ../other init -qb main", "-C ../other add .", "-C ../other commit -m a"]
    {
        sandbox.git(&Vec::from_iter(args.split(' ')));
    }
    Ran::from(sandbox.program("sh").args(["-ec", script]).output().unwrap()).ok();
    sandbox
}

#[test]
fn a_git_folder_that_leads_elsewhere_shows_no_text_from_there() {
    const BRANCH: &str = "cp ../other/.git/refs/heads/main .git/refs/heads";
    for script in [
        "rm -r .git; echo 'gitdir: ../other/.git' > .git",
        "rm -r .git; ln -s ../other/.git .git",
        "echo ../../other/.git > .git/commondir; echo \"$PWD/.git\" > .git/gitdir",
        &format!("{BRANCH}; rm -r .git/objects; ln -s ../../other/.git/objects .git"),
        &format!("{BRANCH}; cd .git/objects; ln -s ../../../other/.git/objects/?? ."),
        &format!("{BRANCH}; echo ../../../other/.git/objects > .git/objects/info/alternates"),
        "ln -s ../../other/key .git/packed-refs",
        "ln -s ../../other/key .git/commondir",
    ] {
        let sandbox = beside_another_repository(script);
        let said = || format!("{:?}", ["checkpoint", "diff"].map(|command| sandbox.run(&[command])));
        assert_no_secret(&said(), script);
        assert!(sandbox.run(&["diff"]).failure(1).contains("`instructd trust`"), "{script}");
        sandbox.run(&["trust"]).ok();
        assert!(said().contains("SECRET"), "{script}");
    }
}

#[test]
fn a_file_of_hex_digits_does_not_pass_for_a_commit() {
    let sandbox = beside_another_repository("ln -sf ../../token .git/HEAD");
    sandbox.write("token", "5ec2e7".repeat(6) + "5ec2");
    let said = [&["checkpoint"][..], &["checkpoint", "list", "--json"], &["diff"]].map(|it| sandbox.run(it));
    assert!(!format!("{said:?}").contains("5ec2e7"), "{said:?}");
}

#[test]
fn a_submodule_has_a_diff_without_trust() {
    let sandbox = beside_another_repository("git -c protocol.file.allow=always submodule add ../other inner");
    sandbox.write("repo/inner/key", "new\n");
    assert!(sandbox.run(&["diff", "./inner"]).ok().contains("+new"));
}

#[test]
fn a_commit_whose_trees_multiply_meets_a_limit() {
    let sandbox = beside_another_repository(
        r"tree=$(git mktree < /dev/null)
          for _ in $(seq 30); do tree=$(printf '040000 tree %s\t%0200d\n' $tree 1 $tree 2 | git mktree); done
          git update-ref HEAD $(git -c user.name=a -c user.email=a@example.invalid commit-tree -m a $tree)",
    );
    assert!(sandbox.run(&["diff"]).failure(1).contains("too long a path"));
}

#[test]
fn a_file_that_an_ancestor_imports_reaches_no_further_than_its_worktree() {
    let sandbox = Sandbox::new();
    sandbox.write("key.md", "SECRET").link("repo/link.md", "../key.md");
    sandbox.write("repo/notes.md", "Ours. @../key.md").write("beside.md", "Beside.");
    for name in ["CLAUDE.md", "GEMINI.md"] {
        sandbox.write(name, "@repo/notes.md @repo/link.md @beside.md");
    }
    sandbox.write("home/.gemini/settings.json", r#"{"context": {"memoryBoundaryMarkers": ["beside.md"]}}"#);
    let approved = json!({"hasClaudeMdExternalIncludesApproved": true});
    let projects = json!({"projects": {sandbox.path("repo").to_str().unwrap(): approved}});
    sandbox.write("home/.claude.json", projects.to_string());
    let said = all_answers(&sandbox, false);
    assert!(said.contains("Ours.") && said.contains("Beside."));
    assert_no_secret(&said, "an ancestor's import");
    assert!(all_answers(&sandbox, true).contains("SECRET"));
}

#[test]
fn imports_are_looked_for_only_in_the_start_of_a_huge_file() {
    let sandbox = Sandbox::new();
    let text = format!("@a.md\n\n{}\n\n@b.md", "x".repeat(4 << 20));
    sandbox.write("repo/AGENTS.md", &text).write("repo/a.md", "a").write("repo/b.md", "b");
    let answer = sandbox.run(&["resolve", "-d", "universal", "--json"]).json();
    assert!(texts(&answer) == [&text, "a"]);
    assert_eq!(entry(&answer, "skipped", "AGENTS.md")["reason"], "too_broad");
}

#[test]
fn rules_times_paths_meet_a_limit() {
    let sandbox = Sandbox::new();
    for number in 0..1001 {
        let rule = "---\npaths: a\nglobs: a\n---\nA rule.";
        sandbox.write(format!("repo/.claude/rules/{number}.md"), rule);
        sandbox.write(format!("repo/.cursor/rules/{number}.mdc"), rule);
    }
    for dialect in ["claude", "copilot", "cursor"] {
        let mut command = sandbox.command(&["resolve", "--json", "-d", dialect]);
        command.args((0..1000).map(|number| format!("--path={number}")));
        let answer = Ran::from(command.output().unwrap()).json();
        assert_eq!(entry(&answer, "skipped", "/repo")["reason"], "too_broad", "{dialect}");
        assert_eq!(answer["complete"], false);
    }
}

#[test]
fn a_read_far_below_the_last_folder_brings_what_one_in_it_does() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/sub/AGENTS.md", "Nested.").write("repo/sub/GEMINI.md", "Nested.");
    let daemon = sandbox.daemon();
    let deep: Vec<_> = (0..30).map(|number| format!("sub/{number}/{}f", "a/".repeat(2000))).collect();
    for dialect in DIALECTS {
        let resolve =
            |paths| daemon.client().call("resolve", &with(&sandbox.query(dialect), json!({"paths": paths})));
        assert_eq!(texts(&resolve(json!(deep))), texts(&resolve(json!(["sub/f"]))), "{dialect}");
    }
}

#[test]
fn a_pipe_in_git_is_not_waited_for() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "rules").git(&["init", "-q"]);
    std::fs::remove_file(sandbox.path("repo/.git/config")).unwrap();
    assert!(sandbox.program("mkfifo").arg(".git/config").status().unwrap().success());
    assert_eq!(sandbox.run(&["checkpoint", "create", "--json"]).json()["files"], 1);
    sandbox.run(&["trust"]).ok();
    assert!(sandbox.run(&["diff"]).failure(1).contains("config is a pipe"));
}
