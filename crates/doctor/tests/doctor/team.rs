//! What the team's file changes, and which findings hold only on one machine.

use instructd_proto::wire::doctor::Severity;

use crate::support::{Repo, repo, summary};

const TEAM: &str = ".instructd.toml";
const AGENTS: (&str, &str) = ("AGENTS.md", "Use tabs.\n");

fn with_team(repo: Repo, text: &str) -> Repo {
    repo.with(&[(TEAM, &format!("version = 1\n{text}\n"))])
}

#[test]
fn what_is_installed_decides_nothing_once_agents_are_named() {
    let installed = repo(&[AGENTS, ("~/.gemini/settings.json", "{}")]);
    assert_eq!(installed.grave(), ["not_read AGENTS.md"]);
    with_team(installed, "agents = ['codex']").is_quiet();
    assert_eq!(with_team(repo(&[AGENTS]), "agents = ['gemini']").grave(), ["not_read AGENTS.md"]);
}

#[test]
fn what_is_excluded_is_not_examined() {
    let fixtures = repo(&[AGENTS, ("tests/fixtures/AGENTS.md", "-> gone.md")]).asking("codex");
    assert_eq!(fixtures.grave(), ["broken_link tests/fixtures/AGENTS.md"]);
    with_team(fixtures, "exclude = ['tests/fixtures/']").is_quiet();
}

#[test]
fn one_finding_is_ignored_and_not_its_code() {
    let broken = repo(&[("a/AGENTS.md", "-> gone.md"), ("b/AGENTS.md", "-> gone.md")]).asking("codex");
    let ignoring = with_team(broken, "[[ignore]]\ncode = 'broken_link'\npath = 'a/AGENTS.md'");
    assert_eq!(ignoring.grave(), ["broken_link b/AGENTS.md"]);
}

#[test]
fn a_mistake_is_shown_with_its_line() {
    let finding =
        with_team(repo(&[AGENTS]), "\nagents = ['clod']").finding("invalid_settings .instructd.toml");
    assert!(finding.message.contains("clod"), "{finding:#?}");
    assert_eq!(finding.range.unwrap().start.line, 2);
}

#[test]
fn the_lines_that_a_finding_offers_silence_it() {
    let differences = [
        repo(&[AGENTS, ("CLAUDE.md", "Plan first.\n")]).asking("claude,codex"),
        repo(&[AGENTS, (".cursorrules", "Be brief.\n")]).asking("zed,cursor"),
        repo(&[AGENTS]).asking("gemini,codex"),
        repo(&[(".cursor/rules/a.mdc", "Be brief.\n")]).asking("cursor"),
    ];
    for repo in differences {
        let grave = repo.findings().into_iter().filter(|it| it.severity != Severity::Note);
        for finding in Vec::from_iter(grave) {
            let meant = with_team(repo.clone(), &finding.if_meant.as_ref().expect("a way out").text);
            assert!(!meant.grave().contains(&summary(&finding)), "{finding:#?}");
            assert!(!meant.grave().iter().any(|it| it.contains(TEAM)), "{finding:#?}");
        }
        assert_ne!(repo.grave(), [""; 0]);
    }
}

#[test]
fn a_start_past_the_budget_warns_and_names_the_largest_files() {
    let large = repo(&[("AGENTS.md", &"Keep each function short.\n".repeat(250))]).asking("codex");
    with_team(large.clone(), "max_tokens = 2000").is_quiet();
    with_team(large, "max_tokens = 1000").warns("too_costly AGENTS.md", "AGENTS.md");
}

#[test]
fn without_a_budget_a_large_start_is_a_note() {
    let sized = |lines| repo(&[("GEMINI.md", &"Keep each function short.\n".repeat(lines))]).asking("gemini");
    sized(4_000).has_no_finding();
    assert_eq!(sized(4_200).finding("too_costly GEMINI.md").severity, Severity::Note);
}

#[test]
fn a_finding_from_a_personal_file_holds_only_here() {
    let files =
        [AGENTS, ("CLAUDE.local.md", "Mine.\n"), (".gitignore", "*.local.md\n"), ("a/AGENTS.md", "-> gone")];
    let mut repo = repo(&files).asking("claude,codex");
    assert!(repo.finding("shadowed AGENTS.md").only_here);
    assert!(!repo.finding("broken_link a/AGENTS.md").only_here);
    repo.params.portable = true;
    assert_eq!(repo.grave(), ["broken_link a/AGENTS.md"]);
}

#[test]
fn a_portable_run_shows_what_a_personal_setting_hides() {
    let setting = ("~/.gemini/settings.json", r#"{"context": {"fileName": "AGENTS.md"}}"#);
    let mut repo = repo(&[AGENTS, setting]).asking("gemini");
    repo.is_quiet();
    repo.params.portable = true;
    assert_eq!(repo.grave(), ["not_read AGENTS.md"]);
}

#[test]
fn the_rules_of_an_agent_that_is_not_asked_count_as_files() {
    let files =
        [("CLAUDE.md", "Plan first.\n"), (".cursor/rules/a.mdc", "Be brief.\n"), (".cursor/rules/a.png", "")];
    for repo in [repo(&files), repo(&files).asking("claude")] {
        let files = std::sync::Arc::new(repo.files);
        let diagnosis = instructd_doctor::diagnose(files, &crate::support::host(), &repo.params, &|_| {});
        assert_eq!(diagnosis.unwrap().files, 2);
    }
}
