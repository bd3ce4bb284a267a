//! The agents that are known only from their docs: their signs, their losses, and what nothing may warn of.

use std::sync::Arc;

use crate::support::{Files, Repo, host, repo};

const AGENTS: (&str, &str) = ("AGENTS.md", "Use tabs.\n");
const GEMINI: (&str, &str) = ("GEMINI.md", "Plan first.\n");

fn in_use(files: Files) -> String {
    let Repo { files, params } = repo(files);
    let diagnosis = instructd_doctor::diagnose(Arc::new(files), &host(), &params, &|_| {}).unwrap();
    Vec::from_iter(diagnosis.in_use.iter().map(|it| it.name())).join(",")
}

fn long(lines: usize) -> String {
    (0..lines).map(|number| format!("- Mind rule number {number:04}.\n")).collect()
}

#[test]
fn each_sign_shows_its_agent() {
    for (agent, signs) in [
        ("antigravity", ".agent/rules/ .agents/workflows/ ~/.gemini/config/ ~/.gemini/antigravity-cli/"),
        (
            "windsurf",
            ".windsurf/ .devin/ .windsurfrules ~/.codeium/windsurf-next/ ~/.config/devin/ ~/.devin/",
        ),
        ("kiro", ".kiro/specs/ .kiroignore app/.kiro/ ~/.kiro/"),
        ("", ".agents/skills/ .agents/AGENTS.md ~/.codeium/ AGENTS.local.md"),
    ] {
        signs.split(' ').for_each(|sign| assert_eq!(in_use(&[(sign, "")]), agent, "{sign}"));
    }
}

#[test]
fn antigravity_and_gemini_cli_are_told_apart() {
    let (theirs, personal) = (("~/.gemini/antigravity/", ""), ("~/.gemini/GEMINI.md", "Be brief.\n"));
    assert_eq!(in_use(&[personal]), "gemini");
    assert_eq!(in_use(&[personal, theirs, ("~/.gemini/antigravity-browser-profile/", "")]), "antigravity");
    assert_eq!(in_use(&[personal, theirs, ("~/.gemini/settings.json", "{}")]), "gemini,antigravity");

    let workflows = (".agent/workflows/", "");
    assert_eq!(in_use(&[GEMINI]), "gemini");
    assert_eq!(in_use(&[GEMINI, ("api/GEMINI.md", "Be safe.\n"), workflows]), "antigravity");
    assert_eq!(in_use(&[GEMINI, workflows, (".gemini/settings.json", "{}")]), "gemini,antigravity");
}

#[test]
fn without_a_sign_nothing_speaks_of_them() {
    for file in ["AGENTS.md", "AGENT.md", "api/AGENT.md", "agents.md"] {
        let findings = format!("{:?}", repo(&[(file, &long(1_000))]).findings()).to_lowercase();
        assert!(["antigravity", "windsurf", "kiro"].iter().all(|it| !findings.contains(it)), "{findings}");
    }
}

#[test]
fn antigravitys_losses() {
    let rule = |text: &str| repo(&[(".agents/rules/a.md", text)]);
    rule("Use tabs.\n").warns("bad_frontmatter .agents/rules/a.md", "needs a `trigger`");
    rule(&format!("---\ntrigger: always_on\n---\n{}", long(1_000)))
        .warns("over_budget .agents/rules/a.md", "at 24000 bytes");
    rule("---\ntrigger: always_on\n---\n@[style](style.md)\n")
        .warns("broken_import .agents/rules/a.md", "style.md");
    rule("---\ntrigger: always_on\n---\n@../../style.md\n")
        .with(&[("style.md", "Use tabs.\n")])
        .warns("not_read style.md", "only by an import");
    repo(&[(".agents/rules/web/a.md", "---\ntrigger: always_on\n---\nUse tabs.\n")])
        .warns("out_of_reach .agents/rules/web/a.md", "rules.json");
}

#[test]
fn windsurf_cuts_the_shared_file() {
    repo(&[("AGENTS.md", &long(700)), (".devin/", "")]).warns("over_budget AGENTS.md", "at 16384 bytes");
}

#[test]
fn kiros_losses() {
    let (path, personal) = (".kiro/steering/a.md", "~/.kiro/steering/a.md");
    let rule = |path: &str, above: &str, head: &str| {
        repo(&[(path, &format!("{above}---\n{head}\n---\nUse tabs.\n")), ("a.py", ""), ("a.go", "")])
    };
    let scoped = "inclusion: fileMatch\nfileMatchPattern: '**/*.py'";
    rule(path, "", "inclusion: fileMatch\nfileMatchPattern: '*.py,*.go'")
        .warns("bad_glob .kiro/steering/a.md", "YAML list");
    rule(path, "\u{feff}", scoped).warns("bad_frontmatter .kiro/steering/a.md", "byte-order mark");
    rule(path, "", "fileMatchPattern: '*.py'")
        .warns("wrong_time .kiro/steering/a.md", "`inclusion: fileMatch`");
    rule(personal, "", scoped).warns("turned_off ~/.kiro/steering/a.md", "the project's .kiro/steering");
    rule(path, "", scoped).has_no_finding();
}

#[test]
fn nothing_warns_of_what_is_not_known() {
    let skill = "---\nname: ship\ndescription: Cuts a release.\n---\nTag it.\n";
    let (text, deep) = (long(300), ("docs/b.md", "Be safe.\n"));
    let cases: &[(&str, Files)] = &[
        ("antigravity", &[("AGENTS.md", &text), ("GEMINI.md", &text)]),
        ("antigravity", &[(".agents/rules/a.md", "---\ntrigger: \"always_on\nstray words\n---\nA.\n")]),
        ("antigravity", &[("AGENTS.md", "@[a](docs/a.md)\n"), ("docs/a.md", "@[b](b.md)\n"), deep]),
        ("windsurf", &[("AGENTS.md", "@docs/a.md\n"), ("docs/a.md", "Be brief.\n\n@b.md\n"), deep]),
        ("windsurf", &[("~/.claude/CLAUDE.md", "@mine.md\n"), ("~/.claude/mine.md", "Be brief.\n")]),
        (
            "windsurf",
            &[
                AGENTS,
                (".cursorrules", "A.\n"),
                (".claude/CLAUDE.md", "B.\n"),
                (".claude/rules/c.md", "C.\n"),
            ],
        ),
        ("windsurf", &[(".windsurf/rules/a.md", "---\ntrigger: agent\nglobs: *.py\n---\nA.\n")]),
        ("windsurf", &[(".windsurf/rules/a.md", "---\ntrigger: manual\nglobs: *.py\n---\nA.\n")]),
        ("kiro", &[AGENTS, ("api/AGENTS.md", "A.\n"), ("api/.kiro/steering/a.md", "B.\n")]),
        (
            "kiro",
            &[(".kiro/steering/a.md", "---\ninclusion: conditional\nfileMatchPattern: '*.py'\n---\nA.\n")],
        ),
        (
            "kiro",
            &[
                (".kiro/steering/a.md", "---\ninclusion: fileMatch\nfileMatchPattern: '*.md'\n---\nA.\n"),
                deep,
            ],
        ),
        ("kiro", &[(".kiro/steering/a.md", &text), ("~/.kiro/steering/a.md", &text)]),
        ("kiro", &[(".agents/skills/ship/SKILL.md", skill)]),
    ];
    cases.iter().for_each(|(agent, files)| repo(files).asking(agent).is_quiet());
}
