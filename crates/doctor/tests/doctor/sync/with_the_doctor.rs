//! What the overview and the doctor say before and after a sync.

use instructd_context::Share;
use instructd_proto::wire::doctor::Severity;

use super::*;

/// The share that the overview shows, as `GETS/TOTAL in START`.
fn share(repo: &Repo, agent: &str) -> String {
    let agents = repo.overview().agents;
    let Share { start, total, gets, .. } =
        Share::telling(&agents.iter().find(|it| it.agent.id == agent).unwrap().shares);
    format!("{gets}/{total} in {}/", show(start))
}

fn advises_sync(repo: &Repo) -> bool {
    let overview = repo.overview();
    overview.sync.is_some()
        || overview
            .diagnosis
            .findings
            .iter()
            .flat_map(|it| &it.fix)
            .any(|it| it.message.contains("instructd sync"))
}

#[test]
fn a_loss_after_a_start_in_a_subfolder_shows_in_the_share_and_no_empty_sync_is_advised() {
    let repo = repo(&[AGENTS, ("api/CLAUDE.md", "Plan first.\n")]);
    assert_eq!(share(&repo, "claude"), "1/2 in api/");
    let synced = repo.sync();
    assert_eq!(share(&synced, "claude"), "1/2 in api/");
    assert!(synced.sent("claude", "api", &[]).contains("read `AGENTS.md`"));
    synced.is_quiet();
    assert!(!advises_sync(&synced));
}

#[test]
fn an_empty_folder_of_rules_or_another_bullet_is_no_reason_to_sync() {
    assert!(!advises_sync(&repo(&[AGENTS, (".cursor/rules/", "")])));
    assert!(!advises_sync(&repo(&[("AGENTS.md", "- Use tabs.\n"), ("CLAUDE.md", "* Use tabs.\n")])));
}

#[test]
fn the_lock_does_not_excuse_a_loss_once_the_bridge_is_gone() {
    let mut synced = synced("claude,copilot", &[AGENTS, CLAUDE]);
    assert!(synced.outputs().contains(&".claude/rules/instructd.md".to_owned()));
    synced.is_quiet();
    synced.files.remove(&locate(".claude"));
    synced.warns("shadowed AGENTS.md", "or let `instructd");
}

#[test]
fn scoped_rules_count_even_if_the_only_agent_has_them_all() {
    assert_eq!(share(&repo(&[SCOPED, ("a.sql", "")]), "cursor"), "1/1 in /");
}

#[test]
fn an_agent_in_use_that_gets_nothing_has_a_warning() {
    let only_claude = repo(&[CLAUDE, (".codex/config.toml", "")]);
    only_claude.warns("not_read CLAUDE.md", "Codex does not read it");
    let rules = repo(&[AGENTS, (".clinerules/a.md", "Plan first.\n")]).asking("zed");
    rules.warns("not_read .clinerules/a.md", "Zed does not read it");
}

#[test]
fn a_text_that_an_agent_cannot_load_in_time_or_is_pointed_to_is_a_note() {
    let nested = repo(&[AGENTS, ("api/AGENTS.md", "Plan first.\n")]);
    let finding = nested.finding("not_read api/AGENTS.md");
    assert_eq!(
        (finding.severity, &*finding.message),
        (Severity::Note, "Codex loads nothing from a subfolder unless it is started there")
    );
    let finding = nested.sync().finding("not_read api/AGENTS.md");
    assert!(finding.severity == Severity::Note && finding.message.contains("a pointer"), "{finding:?}");
}

#[test]
fn only_the_agents_in_use_are_examined_unless_all_are_asked_for() {
    let mut repo = repo(&[AGENTS]);
    assert_eq!(repo.overview().diagnosis.in_use, [Dialect::new("codex")]);
    repo.has_no_finding();
    repo.params.all = true;
    assert_eq!(repo.finding("not_read AGENTS.md").severity, Severity::Note);
}

#[test]
fn the_fix_puts_its_import_where_sync_would() {
    for agents in ["claude,codex", "claude,copilot"] {
        let repo =
            team(agents, "", &[("CLAUDE.md", "@AGENTS.md\n"), AGENTS, ("api/AGENTS.md", "Plan first.\n")]);
        let (before, fixed) = (repo.contents(), repo.fixed().contents());
        let new = Vec::from_iter(fixed.into_keys().filter(|path| !before.contains_key(path)));
        let planned = repo
            .plan()
            .files
            .into_iter()
            .filter(|file| file.carries.iter().any(|it| it.dialect.name() == "claude"));
        assert_eq!(new, Vec::from_iter(planned.map(|file| show(&file.path))), "{agents}");
        assert_eq!(new.len(), 1);
    }
}

#[test]
fn no_link_is_advised_at_a_path_that_git_ignores() {
    let repo = repo(&[SKILL, AGENTS]);
    let advice = |repo: &Repo| repo.finding(&format!("skill_out_of_reach {}", SKILL.0)).fix.unwrap().message;
    assert!(advice(&repo).contains("symlink"));
    assert!(!advice(&repo.with(&[(".gitignore", ".agents/\n")])).contains("symlink"));
}

#[test]
fn a_text_that_arrives_twice_is_noted_for_cursor_too() {
    let repo = repo(&[AGENTS, ("CLAUDE.md", "-> AGENTS.md")]).asking("cursor");
    assert!(
        repo.findings().iter().any(|it| it.message.starts_with("Cursor gets its text twice")),
        "{:#?}",
        repo.findings()
    );
}
