//! `explain`.

use serde_json::json;

use super::*;
use crate::support::entry;

const PROJECT: Files = &[
    AGENTS,
    NESTED,
    ("CLAUDE.md", "Plan first.\n@docs/style.md\n"),
    ("docs/style.md", "Be brief.\n"),
    (".cursorrules", "Use spaces.\n"),
    (".claude/rules/rust.md", "---\npaths: ['**/*.rs']\n---\nNo unsafe.\n"),
    (".claude/rules/python.md", "---\npaths: ['**/*.py']\n---\nType it.\n"),
];

/// What each agent does with a file, in the order of the columns.
fn verdicts(table: &Value, suffix: &str) -> String {
    let word = |cell: &Value| cell["reason"].as_str().or(cell["verdict"].as_str()).unwrap().to_owned();
    entry(table, "files", suffix)["cells"].as_array().unwrap().iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_folder_has_a_row_for_each_file_in_it_or_below() {
    let table = tree(PROJECT).run(&["explain", "--json", "-d", "zed,claude,codex,opencode"]).json();
    assert_eq!(verdicts(&table, "repo/AGENTS.md"), "shadowed shadowed loaded loaded");
    assert_eq!(verdicts(&table, "pkg/AGENTS.md"), "not_read shadowed out_of_reach on_read");
    assert_eq!(verdicts(&table, "style.md"), "not_read loaded not_read not_read");
    assert_eq!(verdicts(&table, "rust.md"), "not_read on_read not_read not_read");
    let row = entry(&table, "files", "repo/AGENTS.md");
    assert_eq!([&row["bytes"], &row["tokens"], &table["agents"][2]["bytes"]], [10, 3, 10]);
}

#[test]
fn a_source_file_has_the_rules_that_its_read_brings() {
    let table = tree(PROJECT).run(&["explain", "pkg/new.rs", "--json", "-d", "claude"]).json();
    assert_eq!((&table["subject"], &*verdicts(&table, "rust.md")), (&json!("source_file"), "on_read"));
    assert!(!table.to_string().contains("python.md"));
}

#[test]
fn an_instruction_file_has_its_chain_of_causes() {
    let mode = "{\"pluginConfigs\": {\"agents-md@builtin\": {\"options\": {\n\"instructionFiles\": \"claude-md\"}}}}";
    let sandbox = tree(&[AGENTS, (".rules", ""), ("~/.claude/settings.json", mode)]);
    let shown = sandbox.run(&["explain", "AGENTS.md", "-d", "zed,claude"]).ok();
    for part in ["(by .rules)\n    - .rules: it is empty\n", "(by ~/.claude/settings.json:2)"] {
        assert!(shown.contains(part), "{shown}");
    }
    assert!(sandbox.run(&["explain", "CLAUDE.md", "-d", "claude"]).ok().contains("it does not exist"));
}

#[test]
fn the_table_fits_80_columns() {
    let sandbox = tree(PROJECT);
    let paths = [".", "pkg/a.rs", "pkg/AGENTS.md", "pkg"];
    for args in paths.iter().flat_map(|path| [vec!["explain", path], vec!["explain", path, "--all"]]) {
        let shown = sandbox.run(&args).ok();
        assert!(shown.contains("shadowed") && !shown.contains('\x1b'), "{shown}");
        assert!(shown.lines().all(|line| line.chars().count() <= 80 && !line.ends_with(' ')), "{shown}");
    }
}

#[test]
fn the_table_shows_the_teams_agents_or_those_in_use() {
    let sandbox = tree(PROJECT);
    let columns = |args: &[&str]| {
        let shown = sandbox.run(&[&["explain"], args].concat()).ok();
        ["claude", "cursor", "codex", "kilo"].map(|agent| shown.contains(agent))
    };
    assert_eq!(columns(&[]), [true, true, true, false]);
    assert_eq!(columns(&["--all"]), [true; 4]);
    sandbox.write("repo/.instructd.toml", "version = 1\nagents = ['codex', 'cursor']\n");
    assert_eq!(columns(&[]), [false, true, true, false]);
    assert_eq!(columns(&["--all"]), [true; 4]);
}

#[test]
fn a_link_to_the_file_that_loads_is_a_copy() {
    for (claude, wanted) in [("-> AGENTS.md", "copy"), ("Plan first.\n", "shadowed")] {
        let ran = tree(&[AGENTS, ("CLAUDE.md", claude)]).run(&["explain", "-d", "zed"]);
        let is_row = |line: &str| line.starts_with("CLAUDE.md") && line.ends_with(wanted);
        assert!(ran.code == Some(0) && ran.stdout.lines().any(is_row), "{ran:#?}");
    }
}

#[test]
fn a_lone_file_has_as_many_tokens_as_the_total() {
    let shown = tree(&[("CLAUDE.md", "Run the tests before commit.\n")]).run(&["explain"]).ok();
    assert_eq!(shown.matches("~6").count(), 2, "{shown}");
}

#[test]
fn our_own_dialect_is_not_counted_among_the_other_agents() {
    let others = instructd_agents::all().filter(|agent| agent.is_real()).count() - 1;
    let shown = tree(&[("CLAUDE.md", "Plan first.\n")]).run(&["explain"]).ok();
    assert!(shown.contains(&format!("`--all` adds {others} agents")), "{shown}");
}
