//! `doctor --fix`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use instructd_vfs::atomic::Change;

use super::*;

/// Fixes the tree, which is then healthy and has nothing left to fix.
#[track_caller]
fn fix(sandbox: &Sandbox) {
    sandbox.run(&["doctor", "--fix", "--write"]).ok();
    assert!(sandbox.run(&["doctor", "--fix", "--write"]).ok().contains("Nothing to fix"));
}

#[test]
fn a_name_with_a_space_ends_in_a_tab_in_the_diffs_of_the_doctor_and_of_sync() {
    let sandbox = tree(&[AGENTS, ("my app/AGENTS.md", "Run make.\n"), ("CLAUDE.md", "Plan first.\n")]);
    for args in [&["doctor", "--fix"][..], &["sync", "--diff"]] {
        let shown = sandbox.run(args).stdout;
        assert!(shown.contains("+++ b/my app/CLAUDE.md\t\n"), "{shown}");
    }
}

#[test]
fn shows_a_diff_and_writes_only_when_told() {
    let sandbox = tree(&[AGENTS, NESTED, ("CLAUDE.md", "Plan first.\r\n")]);
    fs::set_permissions(sandbox.path("repo/CLAUDE.md"), fs::Permissions::from_mode(0o640)).unwrap();
    let shown = sandbox.run(&["doctor", "--fix"]);
    assert!(
        shown.code == Some(1) && shown.stdout.contains("+++ b/pkg/CLAUDE.md\n@@ -0,0 +1 @@\n+@AGENTS.md\n"),
        "{shown:#?}"
    );
    assert_eq!(sandbox.read("repo/CLAUDE.md"), "Plan first.\r\n");
    sandbox.run(&["doctor", "--write"]).failure(2);

    fix(&sandbox);
    assert_eq!(sandbox.read("repo/CLAUDE.md"), "Plan first.\r\n\r\n@AGENTS.md\r\n");
    assert_eq!(sandbox.read("repo/pkg/CLAUDE.md"), "@AGENTS.md\n");
    assert_eq!(fs::metadata(sandbox.path("repo/CLAUDE.md")).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn one_run_also_mends_what_its_first_fix_uncovers() {
    let sandbox = tree(&[AGENTS, (".github/instructions/a.md", "A.\n")]);
    sandbox.write("repo/claude.md", "Café.\n").write("repo/.instructd.toml", EACH_ITS_OWN.1);
    let shown = sandbox.run(&["doctor", "--fix"]).stdout;
    assert!(shown.contains("rename to CLAUDE.md\n") && shown.contains("+@AGENTS.md\n"), "{shown}");
    fix(&sandbox);
    assert_eq!(sandbox.read("repo/CLAUDE.md"), "Café.\n\n@AGENTS.md\n");
    assert_eq!(sandbox.read("repo/.github/instructions/a.instructions.md"), "A.\n");
    assert!(!sandbox.path("repo/claude.md").exists());
}

#[test]
fn mends_an_encoding() {
    let sandbox = tree(&[AGENTS]);
    sandbox.write("repo/CLAUDE.md", utf16("Café.\n@AGENTS.md\n"));
    assert_eq!(grave(&sandbox), ["warning garbled CLAUDE.md (AGENTS.md) claude copilot"]);
    fix(&sandbox);
    assert_eq!(sandbox.read("repo/CLAUDE.md"), "Café.\n@AGENTS.md\n");
}

#[test]
fn renames_nothing_that_a_link_an_import_or_a_setting_names() {
    let (lower, rule) = (("agents.md", "Use tabs.\n"), (".claude/rules/a.mdc", "Use tabs.\n"));
    let trees: [(Files, &str); 5] = [
        (&[lower, ("CLAUDE.md", "-> agents.md")], "codex"),
        (&[lower, ("CLAUDE.md", "@agents.md\n")], "codex"),
        (&[rule, (".cursor/rules/a.mdc", "-> ../../.claude/rules/a.mdc")], "claude"),
        (&[rule, (".cursor/rules", "-> ../.claude/rules")], "claude"),
        (&[rule, ("opencode.json", r#"{"instructions": [".claude/rules/a.mdc"]}"#)], "claude,opencode"),
    ];
    for (files, dialects) in trees {
        let ran = tree(files).run(&["doctor", "--fix", "--write", "-d", dialects]);
        assert!(ran.code == Some(1) && ran.stdout.contains("Nothing to fix"), "{ran:#?}");
    }
}

#[test]
fn writes_nothing_into_a_dependency() {
    let sandbox = tree(&[AGENTS, STUB, NESTED, ("vendor/x/AGENTS.md", "Theirs.\n")]);
    fix(&sandbox);
    assert!(sandbox.path("repo/pkg/CLAUDE.md").exists() && !sandbox.path("repo/vendor/x/CLAUDE.md").exists());
}

#[test]
fn replaces_workarounds_with_an_import() {
    for (before, after) in
        [("AGENTS.md", "@AGENTS.md"), ("Read AGENTS.md.", "Read AGENTS.md.\n\n@AGENTS.md\n")]
    {
        let sandbox = tree(&[AGENTS, ("CLAUDE.md", before), GEMINI]);
        fix(&sandbox);
        assert_eq!([sandbox.read("repo/CLAUDE.md"), sandbox.read("repo/GEMINI.md")], [after, "@AGENTS.md\n"]);
    }
}

#[test]
fn leaves_alone_what_it_cannot_fix_without_loss() {
    let trees: [Files; 5] = [
        &[AGENTS, ("agents.md", "Other.\n")],
        &[AGENTS, ("CLAUDE.md", "```\nnever closed\n")],
        &[AGENTS, ("CLAUDE.md", "-> ../home/mine.md"), ("~/mine.md", "Mine.\n")],
        &[("AGENTS.md", "a\u{200b}b\n")],
        &[(".claude/rules/a.txt", "A.\n"), (".claude/rules/a.md", "B.\n")],
    ];
    for files in trees {
        let ran = tree(files).run(&["doctor", "--fix", "--write", "--trusted"]);
        assert!(ran.code == Some(1) && ran.stdout.contains("Nothing to fix"), "{ran:#?}");
    }
    let sandbox = tree(&[]);
    sandbox.write("repo/AGENTS.md", b"Caf\xe9.\n").run(&["doctor", "--fix", "--write"]).failure(1);
    assert_eq!(fs::read(sandbox.path("repo/AGENTS.md")).unwrap(), b"Caf\xe9.\n");
}

/// The advice for a warning that has no edits, after `--fix --write` found nothing to do.
#[track_caller]
fn withheld(sandbox: &Sandbox) -> String {
    let ran = sandbox.run(&["doctor", "--fix", "--write"]);
    assert!(ran.code == Some(1) && ran.stdout.contains("Nothing to fix"), "{ran:#?}");
    let all = findings(sandbox, &[]);
    assert!(all.iter().all(|it| it["fix"]["edits"].as_array().is_none_or(Vec::is_empty)), "{all:#?}");
    all.iter().map(|it| it["fix"]["message"].to_string()).collect()
}

#[test]
fn makes_no_name_that_differs_from_another_only_in_case() {
    let sandbox =
        tree(&[("docs/AGENTS.md", "Be brief.\n"), ("docs/gemini.md", "# The Gemini models\n"), GEMINI]);
    assert!(
        withheld(&sandbox).contains("docs/GEMINI.md: GEMINI.md and gemini.md differ only in letter case")
    );
    assert!(!sandbox.path("repo/docs/GEMINI.md").exists());

    let sandbox = tree(&[(".claude/rules/a.txt", "A.\n"), (".claude/rules/A.md", "B.\n")]);
    assert!(withheld(&sandbox).contains("a.md and A.md differ only in letter case"));
}

#[test]
fn offers_no_edit_of_a_read_only_or_hard_linked_file() {
    let sandbox = tree(&[AGENTS, ("CLAUDE.md", "Plan first.\n")]);
    fs::hard_link(sandbox.path("repo/CLAUDE.md"), sandbox.path("twin.md")).unwrap();
    assert!(withheld(&sandbox).contains("hard link"));
    fs::set_permissions(sandbox.path("repo/CLAUDE.md"), fs::Permissions::from_mode(0o444)).unwrap();
    assert!(withheld(&sandbox).contains("read-only"));
}

// The command leaves no moment between its plan and its write, so the next two apply a change themselves.

#[test]
fn a_file_that_changed_after_the_plan_is_not_renamed() {
    let sandbox = tree(&[("claude.md", "Edited since.\n")]);
    let (from, path) = (sandbox.path("repo/claude.md"), sandbox.path("repo/CLAUDE.md"));
    let change =
        Change { path, renamed_from: Some(from), before: Some("Old.\n".into()), after: "Old.\n".into() };
    assert!(change.apply().unwrap_err().message.contains("left as it is"));
    assert!(sandbox.read("repo/claude.md") == "Edited since.\n" && !change.path.exists());
}

#[test]
fn a_name_or_a_link_that_came_after_the_plan_stops_the_write() {
    for (file, cause) in
        [(("gemini.md", "A page.\n"), "letter case"), (("GEMINI.md", "-> ../home/new.md"), "meanwhile")]
    {
        let sandbox = tree(&[file]);
        let path = sandbox.path("repo/GEMINI.md");
        let change = Change { path, renamed_from: None, before: None, after: "@AGENTS.md\n".into() };
        assert!(change.apply().unwrap_err().message.contains(cause));
        assert!(!change.path.exists());
    }
}

#[test]
fn notes_have_no_fix_and_are_only_counted() {
    let sandbox = tree(&[AGENTS, ("CLAUDE.md", "Plan first.\n")]);
    assert!(sandbox.run(&["doctor", "--all"]).stdout.contains("note["));
    let shown = sandbox.run(&["doctor", "--all", "--fix"]).stdout;
    assert!(shown.contains("warning[") && shown.contains(" notes.") && !shown.contains("note["), "{shown}");
}
