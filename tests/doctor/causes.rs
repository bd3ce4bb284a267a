//! One cause is one finding, whatever follows from it.

use super::*;

/// The only finding, notes included, begins so.
#[track_caller]
fn only(files: Files, dialects: &str, wanted: &str) -> Value {
    let sandbox = tree(files);
    let found = findings(&sandbox, &["-d", dialects]);
    let all: Vec<_> = found.iter().map(|it| summary(&sandbox, it)).collect();
    assert!(all.len() == 1 && all[0].starts_with(wanted), "{all:#?}");
    found[0].clone()
}

#[test]
fn a_misnamed_file_that_a_link_or_an_import_misses() {
    for claude in ["-> AGENTS.md", "@AGENTS.md\n"] {
        let files = [("agents.md", "Use tabs.\n"), ("CLAUDE.md", claude)];
        only(&files, "claude,codex", "warning wrong_case agents.md (AGENTS.md CLAUDE.md)");
    }
}

#[test]
fn a_misnamed_file_that_only_some_agents_are_led_to() {
    let files = [("agents.md", "Use tabs.\n"), ("CLAUDE.md", "-> agents.md")];
    is_healthy(&files);
    only(&files, "claude,codex", "warning wrong_case agents.md (AGENTS.md) codex");
}

#[test]
fn a_chain_or_a_loop_of_links() {
    let wanted = "error broken_link AGENTS.md";
    for claude in ["-> AGENTS.md", "@AGENTS.md\n"] {
        only(&[("CLAUDE.md", claude), ("AGENTS.md", "-> gone.md")], "claude,codex", wanted);
    }
    only(&[("CLAUDE.md", "-> AGENTS.md"), ("AGENTS.md", "-> CLAUDE.md")], "claude,codex", wanted);
    only(
        &[("AGENTS.md", "-> CLAUDE.md"), ("CLAUDE.md", "-> gone.md")],
        "claude,codex",
        "error broken_link CLAUDE.md",
    );
}

#[test]
fn any_link_that_git_checked_out_as_text() {
    let files = [("CLAUDE.md", "Use tabs.\n"), ("AGENTS.md", "CLAUDE.md")];
    let finding = only(&files, "zed,claude,codex", "error broken_link AGENTS.md (CLAUDE.md)");
    assert_eq!(finding["fix"]["edits"], Value::Null, "Codex follows no import");
    let finding =
        only(&[AGENTS, ("GEMINI.md", "AGENTS.md")], "gemini", "error broken_link GEMINI.md (AGENTS.md)");
    assert_eq!(finding["fix"]["edits"][0]["kind"], "prepend");
    is_healthy(&[("AGENTS.md", "README.md")]);
}

#[test]
fn a_budget_that_lacks_approval() {
    let large = "Use tabs.\n".repeat(4_000);
    let files = [("AGENTS.md", &*large), (".codex/config.toml", "project_doc_max_bytes = 99999\n")];
    let finding = only(&files, "codex", "warning over_budget AGENTS.md (.codex/config.toml)");
    assert!(finding["message"].to_string().contains("trusted the project"), "{finding}");
}

#[test]
fn two_broken_imports_on_a_line_are_both_named() {
    let finding = only(&[("CLAUDE.md", "@x.md and @y.md\n")], "claude", "warning broken_import CLAUDE.md");
    assert!(["x.md", "y.md"].iter().all(|it| finding["message"].to_string().contains(it)), "{finding}");
}

#[test]
fn an_override_is_not_where_the_text_should_go() {
    let finding = only(&[AGENTS, ("AGENTS.override.md", "")], "codex", "warning shadowed AGENTS.md");
    assert!(
        finding["fix"]["message"].to_string().contains("text of AGENTS.override.md into AGENTS.md"),
        "{finding}"
    );
}
