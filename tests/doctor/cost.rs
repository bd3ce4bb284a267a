//! `explain --cost`.

use serde_json::Value;

use super::tree;
use crate::support::Sandbox;

const WORK: &str = "## Work\n\nRun the tests before you push, and keep each commit small.\n";
const STYLE: &str = "## Style\n\nUse tabs.\n";
const SKILL: &str =
    "---\nname: ship\ndescription: Ships a release.\n---\nA long text that loads only on use.\n";

fn cost(sandbox: &Sandbox, dialect: &str) -> Value {
    sandbox.run(&["explain", "--cost", "--json", "-d", dialect]).json()["agents"][0].take()
}

/// Each as `path when tokens repeated`.
fn items(sandbox: &Sandbox, agent: &Value) -> Vec<String> {
    let root = format!("{}/", sandbox.path("repo").display());
    let line = |it: &Value| {
        let path = it["path"].as_str().unwrap().strip_prefix(&root).unwrap();
        format!("{path} {} {} {}", it["when"].as_str().unwrap(), it["tokens"], it["repeated_tokens"])
    };
    agent["items"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn files_imports_and_skills_are_ranked_and_add_up_to_the_start() {
    let sandbox = tree(&[
        ("CLAUDE.md", "@docs/work.md\n"),
        ("docs/work.md", WORK),
        ("web/CLAUDE.md", "Use pnpm.\n"),
        (".claude/skills/ship/SKILL.md", SKILL),
    ]);
    let agent = cost(&sandbox, "claude");
    assert_eq!(
        items(&sandbox, &agent),
        [
            "docs/work.md start 16 0",
            ".claude/skills/ship/SKILL.md start 7 0",
            "CLAUDE.md start 6 0",
            "web/CLAUDE.md on_read 3 0"
        ]
    );
    assert_eq!([&agent["start_tokens"], &agent["repeated_tokens"]], [29, 0]);
    let shown = sandbox.run(&["explain", "--cost"]).ok();
    for part in ["Claude Code: ~29 at the start", "~16  ████████████  docs/work.md", "the list of 1 skill"]
    {
        assert!(shown.contains(part), "{part} in {shown}");
    }
    assert!(sandbox.run(&[] as &[&str]).stdout.contains("100%    ~29  █"));
}

#[test]
fn an_import_that_the_agent_inlines_counts_apart() {
    let sandbox = tree(&[("GEMINI.md", "@work.md\n"), ("work.md", WORK)]);
    let agent = cost(&sandbox, "gemini");
    assert!(items(&sandbox, &agent).contains(&"work.md start 16 0".into()), "{agent:#}");
    let sum: u64 = agent["items"].as_array().unwrap().iter().map(|it| it["tokens"].as_u64().unwrap()).sum();
    assert_eq!(agent["start_tokens"], sum);
}

#[test]
fn a_section_and_a_skill_that_come_again_count_as_repeats() {
    let sandbox = tree(&[("AGENTS.md", WORK), ("CLAUDE.md", &format!("{WORK}\n{STYLE}"))]);
    let repeated = cost(&sandbox, "cursor")["repeated_tokens"].as_u64().unwrap();
    assert!((14..=18).contains(&repeated), "{repeated}");
    assert!(sandbox.run(&["explain", "--cost", "-d", "cursor"]).ok().contains('▒'));

    let sandbox = tree(&[(".agents/skills/ship/SKILL.md", SKILL), (".codex/skills/ship/SKILL.md", SKILL)]);
    let agent = cost(&sandbox, "codex");
    assert_eq!([&agent["start_tokens"], &agent["repeated_tokens"]], [14, 7]);
}

#[test]
fn a_comparison_shows_the_tokens_that_a_change_adds() {
    let sandbox = tree(&[("AGENTS.md", WORK)]);
    for args in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "start"]] {
        sandbox.git(args);
    }
    sandbox.write("repo/CLAUDE.md", WORK).write("repo/.cursor/skills/ship/SKILL.md", SKILL);
    let shown = sandbox.run(&["explain", "--cost", "--since", "HEAD", "-d", "cursor"]).ok();
    assert!(shown.contains("~16 → ~39 tokens at the start (+23), ~0 → ~16 repeated"), "{shown}");
}
