//! `--only instructions`, `--path`, `--to` and git revisions.

use serde_json::json;

use super::project::Project;

fn changed(project: &Project, args: &str) -> Vec<String> {
    project.paths(&project.json(args)["files"])
}

/// `diff` from the checkpoint and from the commit, and `rewind`, must all choose these files.
#[track_caller]
fn assert_instructions(project: &Project, expected: &[&str]) {
    assert_eq!(changed(project, "diff latest --only instructions"), expected);
    assert_eq!(changed(project, "diff --only instructions"), expected);
    assert_eq!(project.paths(&project.json("rewind latest --only instructions")["restored"]), expected);
}

#[test]
fn a_page_with_the_name_of_an_instruction_file_is_none() {
    let project = Project::committed(&[("agents.md", "old"), ("docs/context.md", "old")]);
    project.checkpoint();
    ["agents.md", "docs/context.md", "docs/agents.md"].iter().for_each(|path| project.write(path, "new"));
    assert_instructions(&project, &["agents.md"]);
}

#[test]
fn imports_count_from_before_and_after_the_edit() {
    let project = Project::committed(&[
        ("CLAUDE.md", "@docs/dropped.md\nSee @docs/kept.md, but not `@code.rs`.\n"),
        ("code.rs", "old"),
        ("docs/deep.md", "@kept.md"),
        ("docs/dropped.md", "old"),
        ("docs/kept.md", "@deep.md"),
    ]);
    project.checkpoint();
    project.write("CLAUDE.md", "@docs/added.md @docs/kept.md");
    ["code.rs", "docs/added.md", "docs/deep.md"].iter().for_each(|path| project.write(path, "new"));
    project.remove("docs/dropped.md");
    assert_instructions(&project, &["CLAUDE.md", "docs/added.md", "docs/deep.md", "docs/dropped.md"]);
}

#[test]
fn imports_are_followed_through_links() {
    let files = ["shared/rules/style.md", "team/detail.md"];
    let project = Project::committed(&[(files[0], "old"), (files[1], "old"), ("team/main.md", "@detail.md")]);
    project.write(".claude/settings.json", "{}");
    project.symlink(".claude/rules", "../shared/rules");
    project.symlink("AGENTS.md", "team/main.md");
    project.commit();
    project.checkpoint();
    files.iter().for_each(|path| project.write(path, "new"));
    assert_instructions(&project, &files);
}

#[test]
fn files_that_opencode_json_lists_count() {
    let config = r#"{"instructions": ["guides/*.md"]}"#;
    let project =
        Project::committed(&[("opencode.json", config), ("guides/a.md", "old"), ("other.md", "old")]);
    project.checkpoint();
    project.remove("guides/a.md");
    project.write("other.md", "new");
    assert_instructions(&project, &["guides/a.md"]);
}

#[test]
fn every_file_that_universal_loads_counts() {
    let loaded = ["GUIDE.md", "TEAM.md", "docs/by-copilot.md", "docs/by-gemini.md", "docs/listed.md"];
    let project = Project::committed(&[
        (".codex/config.toml", r#"project_doc_fallback_filenames = ["TEAM.md"]"#),
        (".gemini/settings.json", r#"{"context": {"fileName": "GUIDE.md"}}"#),
        ("CLAUDE.md", "Follow this guide (@docs/by-copilot.md)."),
        ("GEMINI.md", "<div>\n@./docs/by-gemini.md\n</div>"),
        ("opencode.json", r#"{"instructions": ["./docs/{listed,absent}.md"]}"#),
    ]);
    project.write("../.codex/config.toml", format!("projects.{:?}.trust_level = 'trusted'", project.root));
    project.checkpoint();
    loaded.iter().chain(&["docs/other.md"]).for_each(|path| project.write(path, path));

    let sources = project.paths(&project.json("resolve --dialect universal")["sources"]);
    let mut new: Vec<_> = sources.iter().map(String::as_str).filter(|path| loaded.contains(path)).collect();
    new.sort_unstable();
    assert_eq!(new, loaded);
    assert_instructions(&project, &loaded);
}

#[test]
fn an_ignored_import_that_has_changed_is_named() {
    let project =
        Project::plain(&[(".gitignore", "notes.md\n"), ("CLAUDE.md", "@notes.md"), ("notes.md", "old")]);
    project.checkpoint();
    project.json("rewind latest --only instructions");
    project.write("notes.md", "new");

    let rewound = project.incomplete("rewind latest --only instructions");
    assert_eq!(project.paths(&rewound["skipped"]), ["notes.md: ignored"]);
}

const APPS: [&str; 4] = ["apps/api/main", "apps/web/main", "apps/website", "top"];

fn edited_apps() -> Project {
    let project = Project::committed(&APPS.map(|path| (path, "old\n")));
    std::fs::create_dir(project.path("apps/web/empty")).unwrap();
    project.checkpoint();
    project.remove("apps/web");
    APPS.iter().chain(&["apps/web/new"]).for_each(|path| project.write(path, "new\n"));
    project
}

#[test]
fn paths_narrow_a_diff_and_a_rewind_and_its_undo() {
    let project = edited_apps();
    for baseline in ["latest", "HEAD"] {
        let args = format!("diff {baseline} --path apps/web/ --path ./top");
        assert_eq!(changed(&project, &args), ["apps/web/main", "apps/web/new", "top"]);
    }
    let shown = project.run("rewind latest --path apps/web --path top");
    assert_eq!(APPS.map(|path| project.read(path)), ["new\n", "old\n", "new\n", "old\n"]);
    assert!(project.has("apps/web/empty") && !project.has("apps/web/new"));

    project.write("apps/website", "later\n");
    project.run(shown.trim_end().split_once("To undo: instructd ").unwrap().1);
    assert_eq!(APPS.map(|path| project.read(path)), ["new\n", "new\n", "later\n", "new\n"]);
}

#[test]
fn a_path_starts_at_the_current_folder() {
    let project = edited_apps();
    let mut rewind = project.command("rewind latest --path web --path ../top");
    assert!(rewind.current_dir(project.path("apps")).output().unwrap().status.success());
    assert_eq!(APPS.map(|path| project.read(path)), ["new\n", "old\n", "new\n", "old\n"]);
}

#[test]
fn a_path_that_names_nothing_or_lies_outside_is_an_error() {
    let project = edited_apps();
    for command in ["diff", "diff latest", "rewind latest"] {
        assert!(project.fail(&format!("{command} --path apps/wbe")).contains("is neither in the worktree"));
        let outside = project.command(&format!("{command} --path ../elsewhere")).output().unwrap();
        assert!(String::from_utf8_lossy(&outside.stderr).contains("is not part of the worktree"));
        assert!(!outside.status.success());
    }
    assert_eq!(project.checkpoints().len(), 1);
}

#[test]
fn a_named_path_that_the_checkpoint_left_out_fails_the_rewind() {
    let project = Project::plain(&[(".gitignore", ".env\n"), (".env", "key")]);
    project.checkpoint();
    assert_eq!(project.paths(&project.incomplete("rewind latest --path .env")["skipped"]), [".env: ignored"]);
}

#[test]
fn a_folder_below_the_root_says_that_all_is_meant() {
    let project = edited_apps();
    for args in ["diff latest apps/web", "rewind latest apps/web --dry-run"] {
        let shown = project.run(args);
        assert!(shown.contains("the whole worktree") && shown.contains("--path apps/web"), "{shown}");
    }
    assert!(!project.run("diff latest .").contains("the whole worktree"));
}

#[test]
fn any_git_revision_is_a_baseline() {
    let project = Project::committed(&[("first", "")]);
    let id = project.git("rev-parse --short HEAD");
    project.git("tag -a v1.0 -m release");
    project.git("update-ref refs/remotes/origin/main HEAD");
    project.write("second", "");
    project.commit();
    project.checkpoint();
    for revision in ["HEAD~1", "main^", "v1.0", "origin/main", id.trim()] {
        assert_eq!(changed(&project, &format!("diff {revision}")), ["second"], "{revision}");
    }
}

#[test]
fn to_compares_with_a_checkpoint_and_not_with_the_disk() {
    let project = Project::committed(&[(".gitignore", "CLAUDE.local.md\n"), ("file", "1\n")]);
    let first = project.checkpoint();
    ["file", "CLAUDE.local.md"].iter().for_each(|path| project.write(path, "2\n"));
    project.checkpoint();
    ["file", "later"].iter().for_each(|path| project.write(path, "3\n"));

    assert_eq!(changed(&project, &format!("diff {first} --to latest")), ["CLAUDE.local.md", "file"]);
    assert_eq!(changed(&project, "diff HEAD --to latest"), ["file"]);
    assert!(project.run("diff HEAD --to latest").contains("-1\n+2\n"));
    assert!(project.run(&format!("diff latest --to {first}")).contains("-2\n+1\n"));
    assert!(project.fail("diff latest --to main").contains("has no checkpoint"));

    let daemon = project.sandbox.daemon();
    let params = json!({"root": project.root, "baseline": first, "to": "latest", "paths": ["file"]});
    assert_eq!(project.paths(&daemon.client().call("diff", &params)["files"]), ["file"]);
}
