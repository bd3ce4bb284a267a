//! Paths and commands that have gone, with git's history to say where.

use super::*;

const GUIDE: &str = "# Tools\n\nOne.\nTwo.\nThree.\n";

fn commit(sandbox: &Sandbox) {
    sandbox.git(&["add", "-A"]);
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "a"]);
}

fn with_history(text: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/AGENTS.md", text)
        .write("repo/docs/tools.md", GUIDE)
        .write("repo/docs/old/a.md", "A.\n");
    sandbox.git(&["init", "-q"]);
    commit(&sandbox);
    sandbox
}

#[test]
fn fix_follows_a_path_through_the_renames_in_gits_history() {
    let sandbox = with_history("See docs/tools.md, and `docs/old/`.\n");
    sandbox.git(&["mv", "docs/tools.md", "docs/kit.md"]);
    sandbox.git(&["mv", "docs/old", "archive"]);
    (0..20).for_each(|_| commit(&sandbox));
    sandbox.git(&["mv", "docs/kit.md", "TOOLING.md"]);
    sandbox.write("repo/TOOLING.md", format!("{GUIDE}Four.\n"));
    commit(&sandbox);

    let message = findings(&sandbox, &["-d", "codex"])[0]["message"].to_string();
    assert!(message.contains("moved it, and it is now TOOLING.md"), "{message}");
    sandbox.run(&["doctor", "--fix", "--write"]).ok();
    assert_eq!(sandbox.read("repo/AGENTS.md"), "See TOOLING.md, and `archive/`.\n");
}

#[test]
fn a_part_of_a_file_that_was_split_is_only_a_guess() {
    let sandbox = with_history("See docs/tools.md.\n");
    sandbox.git(&["rm", "-q", "docs/tools.md"]);
    sandbox.write("repo/docs/tools/saws.md", GUIDE).write("repo/docs/tools/index.md", "See each page.\n");
    commit(&sandbox);
    let fix = &findings(&sandbox, &["-d", "codex"])[0]["fix"];
    assert_eq!(fix, &serde_json::json!({"message": "point it to docs/tools/saws.md, if that is the file"}));
}

#[test]
fn a_namesake_of_a_deleted_file_is_only_a_guess() {
    let sandbox = with_history("See docs/tools.md.\n");
    sandbox.git(&["rm", "-q", "docs/tools.md"]);
    sandbox.write("repo/docs/api/tools.md", "Another text.\n");
    commit(&sandbox);
    let fix = &findings(&sandbox, &["-d", "codex"])[0]["fix"];
    assert_eq!(fix, &serde_json::json!({"message": "point it to docs/api/tools.md, if that is the file"}));
}

#[test]
fn sarif_has_a_dead_command() {
    let sandbox = tree(&[("AGENTS.md", "Run `make lint`.\n"), ("Makefile", "test:\n")]);
    let log: Value = serde_json::from_str(&sandbox.run(&["doctor", "--sarif"]).stdout).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "dead_command");
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startColumn"], 5);
}
