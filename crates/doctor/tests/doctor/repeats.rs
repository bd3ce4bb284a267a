//! Sections that arrive twice, and skills that are listed twice.

use instructd_proto::wire::doctor::{Code, Severity};

use crate::support::{Repo, repo};

const SKILL: &str = "---\nname: ship\ndescription: Ships a release.\n---\nTag it.\n";

fn work(rules: usize) -> String {
    let rules =
        (0..rules).map(|number| format!("- Rule {number} is one that every agent should follow here.\n"));
    format!("## Work\n\n{}", String::from_iter(rules))
}

/// `AGENTS.md` and `other` each have a section of their own, and one in common.
fn sharing(rules: usize, other: &str) -> Repo {
    let with = |own: &str| format!("{}\n## {own}\n\nMind the {own}.\n", work(rules));
    repo(&[("AGENTS.md", &with("Tests")), (other, &with("Style"))])
}

#[test]
fn a_shared_section_weighs_by_its_size() {
    for agent in ["copilot", "cursor"] {
        let sized = |rules| sharing(rules, "CLAUDE.md").asking(agent);
        let large = sized(12).finding("loads_twice CLAUDE.md");
        assert_eq!(large.severity, Severity::Warning);
        assert!(large.message.contains("sections of its text twice: from AGENTS.md"), "{}", large.message);
        assert_eq!(sized(6).finding("loads_twice CLAUDE.md").severity, Severity::Note);
        assert!(sized(2).findings().iter().all(|it| it.code != Code::LoadsTwice));
    }
}

#[test]
fn a_section_that_a_subfolder_repeats_is_a_note() {
    let finding = sharing(12, "web/AGENTS.md").asking("codex").finding("loads_twice web/AGENTS.md");
    assert_eq!(finding.severity, Severity::Note);
}

#[test]
fn a_long_section_is_a_repeat_under_another_title_too() {
    let with = |rules| {
        let shop = format!("# Shop\n\nIt sells tea.\n\n{}", work(rules));
        repo(&[("CLAUDE.md", &shop), (".claude/rules/work.md", &work(rules))]).asking("claude")
    };
    with(12).warns("loads_twice .claude/rules/work.md", "sections of its text twice: from CLAUDE.md");
    with(3).has_no_finding();
}

#[test]
fn a_section_that_one_file_has_twice_is_a_note() {
    let finding =
        repo(&[("AGENTS.md", &work(12).repeat(2))]).asking("codex").finding("loads_twice AGENTS.md");
    assert_eq!(
        (finding.severity, &*finding.fix.unwrap().message),
        (Severity::Note, "say it once in that file")
    );
}

#[test]
fn three_copies_make_one_warning() {
    let (text, rule) = (work(12), format!("---\nalwaysApply: true\n---\n{}", work(12)));
    let files = [("AGENTS.md", &*text), ("CLAUDE.md", &text), (".cursor/rules/all.mdc", &rule)];
    let grave = repo(&files).asking("cursor").grave();
    assert!(matches!(&grave[..], [only] if only.starts_with("loads_twice")), "{grave:?}");
}

#[test]
fn a_skill_that_is_listed_twice_is_a_warning_only_among_peers() {
    let with = |path, text| repo(&[(".agents/skills/ship/SKILL.md", SKILL), (path, text)]).asking("codex");
    let grave = with(".codex/skills/ship/SKILL.md", SKILL).grave();
    assert!(matches!(&grave[..], [only] if only.starts_with("loads_twice")), "{grave:?}");
    let personal =
        with("~/.codex/skills/ship/SKILL.md", SKILL).finding("loads_twice .agents/skills/ship/SKILL.md");
    assert!(personal.severity == Severity::Note && personal.message.contains("skill ship twice"));
    with(".codex/skills", "-> ../.agents/skills").has_no_finding();
}
