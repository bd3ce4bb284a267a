//! Subagents and plugins, as Claude Code 2.1.358 was recorded to treat them.

use std::sync::Arc;

use instructd_proto::wire::AbsPath;
use instructd_proto::wire::doctor::{ExplainParams, Severity};

use crate::support::{ROOT, Repo, dialects, host, repo, show};

const MISSING: &str = "missing_skill .claude/agents/tester.md";
const MANIFEST: &str = r#"{"name": "kit"}"#;

fn skill(fields: &str) -> String {
    format!("---\ndescription: Does one job.\n{fields}---\nSteps.\n")
}

fn with_tester(fields: &str) -> Repo {
    repo(&[
        (
            ".claude/agents/tester.md",
            &format!("---\nname: tester\ndescription: Tests.\n{fields}\n---\nTest.\n"),
        ),
        (".claude/skills/testing/SKILL.md", &skill("name: checks\n")),
        (".claude/skills/manual/SKILL.md", &skill("disable-model-invocation: true\n")),
        (".claude/skills/scoped/SKILL.md", &skill("paths: ['*.md']\n")),
        ("~/.claude/skills/kit/.claude-plugin/plugin.json", MANIFEST),
        ("~/.claude/skills/kit/skills/lint/SKILL.md", &skill("")),
    ])
    .asking("claude")
}

#[test]
fn a_skill_that_cannot_be_preloaded_is_reported_with_its_cause_and_its_line() {
    let typo = with_tester("skills:\n  - testing\n  - run-tests");
    typo.warns(MISSING, "`run-tests`: no skill");
    assert_eq!(typo.finding(MISSING).range.unwrap().start.line, 5);
    with_tester("skills: [manual]").warns(MISSING, "only the user");
    with_tester("skills: [scoped]").warns(MISSING, "`paths`");
    assert_eq!(with_tester("skills: ['other:lint']").finding(MISSING).severity, Severity::Note);
}

#[test]
fn the_advice_for_a_missing_skill_fits_its_cause() {
    with_tester("skills: [tesing]").warns(MISSING, "use `testing`");
    with_tester("skills: [manual]").warns(MISSING, "let the model use the skill");
    with_tester("skills: [scoped]").warns(MISSING, "remove the skill's `paths`");
}

#[test]
fn a_missing_skill_that_git_ignores_is_a_note() {
    let ignoring =
        |line| with_tester("skills: [mail]").with(&[(".gitignore", line)]).finding(MISSING).severity;
    assert_eq!([".claude/skills/mail*", ".claude/"].map(ignoring), [Severity::Note, Severity::Warning]);
}

#[test]
fn a_skill_is_preloaded_under_any_of_its_names() {
    with_tester("skills: testing, checks lint kit:lint simplify").has_no_finding();
}

#[test]
fn explain_says_what_a_subagent_starts_with() {
    let start = |fields: &str| {
        let mut params = ExplainParams::new(AbsPath::assert(ROOT));
        params.dialects = dialects("claude");
        let files = Arc::new(with_tester(fields).with(&[("CLAUDE.md", "Use tabs.\n")]).files);
        let start = instructd_doctor::explain(files, &host(), &params).unwrap().subagents.remove(0);
        let files = start.files.iter().chain(&start.skills).map(|it| show(it));
        (Vec::from_iter(files.chain(start.missing_skills)).join(" "), start.lists_skills)
    };
    assert_eq!(
        start("skills: [checks, gone]"),
        ("CLAUDE.md .claude/skills/testing/SKILL.md gone".into(), true)
    );
    assert_eq!(start("omitClaudeMd: true\ntools: Read"), (String::new(), false));
    assert_eq!(start("disallowedTools: Skill"), ("CLAUDE.md".into(), false));
}

#[test]
fn a_plugins_own_skills_are_not_out_of_reach() {
    for plugin in [".", ".claude/skills/kit"] {
        let bare = repo(&[(&format!("{plugin}/skills/lint/SKILL.md"), &skill(""))]).asking("claude");
        bare.finding(&format!(
            "skill_out_of_reach {}",
            format!("{plugin}/skills/lint/SKILL.md").trim_start_matches("./")
        ));
        bare.with(&[(&format!("{plugin}/.claude-plugin/plugin.json"), MANIFEST)]).has_no_finding();
    }
}
