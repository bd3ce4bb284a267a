//! Files in a place where an agent does not look, and the folder in which the doctor runs.

use crate::support::repo;

const AGENTS: (&str, &str) = ("AGENTS.md", "Use tabs.\n");

#[test]
fn a_folder_of_rules_needs_its_setting() {
    let with = |config| {
        repo(&[AGENTS, (".opencode/rules/style.md", "Be brief.\n"), ("opencode.json", config)])
            .asking("opencode")
    };
    with("{}").warns("never_loaded .opencode/rules/style.md", "`instructions`");
    with(r#"{"instructions": [".opencode/rules/*.md"]}"#).is_quiet();
}

#[test]
fn a_rule_beside_its_folder_is_not_read() {
    let at = |path| repo(&[AGENTS, (path, "---\nalwaysApply: true\n---\nWrite plainly.\n")]).asking("cursor");
    at("docs/.cursor/rules.mdc").warns("never_loaded docs/.cursor/rules.mdc", "docs/.cursor/rules/");
    at("docs/.cursor/rules/docs.mdc").is_quiet();
}

#[test]
fn commands_and_readmes_in_an_agents_folder_are_no_rules() {
    let files =
        [AGENTS, (".opencode/commands/rules.md", "Ship.\n"), (".opencode/rules/README.md", "About.\n")];
    repo(&files).asking("opencode").is_quiet();
}

#[test]
fn an_agent_starts_where_the_doctor_runs() {
    let files = [AGENTS, ("CLAUDE.md", "@AGENTS.md\n\nPlan first.\n"), ("web/a.js", "")];
    let repo = repo(&files).asking("claude");
    repo.is_quiet();
    repo.clone().run_in("web").warns("turned_off AGENTS.md", "approve");
    repo.with(&[("CLAUDE.md", "-> AGENTS.md")]).run_in("web").is_quiet();
}

#[test]
fn an_editor_is_opened_where_the_doctor_runs() {
    let repo = repo(&[AGENTS, ("app/AGENTS.md", "New rules.\n")]).asking("zed").run_in("app");
    repo.is_quiet();
    let shadowed = repo.with(&[("app/.windsurfrules", "Old rules.\n")]).finding("shadowed app/AGENTS.md");
    assert!(shadowed.message.contains(".windsurfrules"), "{shadowed:#?}");
}

#[test]
fn an_agent_that_reads_only_its_own_folder_warns_where_it_is_started() {
    let repo = repo(&[AGENTS, ("sdk/AGENTS.md", "Run make.\n")]).asking("cline");
    repo.is_quiet();
    assert_eq!(repo.run_in("sdk").grave(), ["out_of_reach AGENTS.md"]);
}

#[test]
fn a_listed_file_that_git_ignores_is_made_later() {
    let listing = repo(&[AGENTS, ("opencode.json", r#"{"instructions": ["made/a.md"]}"#)]).asking("opencode");
    assert_eq!(listing.grave(), ["bad_glob opencode.json"]);
    listing.with(&[(".gitignore", "made/\n")]).is_quiet();
}
