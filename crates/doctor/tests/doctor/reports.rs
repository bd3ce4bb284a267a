//! Losses from public reports, each with a cause that needs words of its own.

use crate::support::repo;

const SKILL: (&str, &str) =
    (".agents/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\nSteps.\n");

#[test]
fn a_folders_link_that_git_wrote_as_text_needs_core_symlinks() {
    for link in [
        (".claude/skills", "../.agents/skills"),
        (".claude/skills/ship", "../../.agents/skills/ship"),
        (".claude", ".agents"),
        (".claude/skills/next.js", "../../.agents/skills/ship"),
        (".claude/skills/ship/SKILL.md", "../../../.agents/skills/ship/SKILL.md"),
    ] {
        repo(&[SKILL, link]).asking("claude").warns(&format!("broken_link {}", link.0), "core.symlinks");
    }
    for link in [
        (".claude/rules", "../shared"),
        (".claude/rules/team", "../../shared"),
        (".claude/agents", "../shared"),
        (".claude/commands", "../shared"),
    ] {
        let repo = repo(&[("shared/a.md", "Be brief.\n"), link]).asking("claude");
        repo.warns(&format!("broken_link {}", link.0), "core.symlinks");
    }
    let refused = (".codex/skills/tag/SKILL.md", "../../../.agents/skills/ship/SKILL.md");
    repo(&[SKILL, refused]).asking("codex").warns(&format!("broken_link {}", refused.0), "core.symlinks");
}

#[test]
fn a_way_into_a_submodule_that_is_not_checked_out_needs_an_update() {
    let modules =
        repo(&[(".gitmodules", "[submodule \"a\"]\n\tpath = shared\n"), ("shared/", "")]).asking("claude");
    for (wanted, file) in [
        ("broken_link CLAUDE.md", ("CLAUDE.md", "-> shared/AGENTS.md")),
        ("broken_link .claude/skills", (".claude/skills", "-> ../shared/skills")),
        ("broken_link .claude/skills/a", (".claude/skills/a", "-> ../../shared/a")),
        ("broken_import CLAUDE.md", ("CLAUDE.md", "@shared/AGENTS.md\n")),
    ] {
        modules.clone().with(&[file]).warns(wanted, "git submodule update");
        let advice = modules.clone().with(&[file]).with_git_in("shared").finding(wanted).fix.unwrap();
        assert!(!advice.message.contains("submodule"), "{advice:?}");
    }
}

#[test]
fn an_empty_submodule_gives_no_skills() {
    let with = |path: &str| {
        let modules = format!("[submodule \"a\"]\n\tpath = {path}\n");
        repo(&[(".gitmodules", &modules), (&format!("{path}/"), "")]).asking("claude")
    };
    let linked = with("shared").with(&[(".claude/skills", "-> ../shared")]);
    linked.warns("broken_link .claude/skills", "git submodule update");
    linked.with(&[("shared/ship/SKILL.md", SKILL.1)]).is_quiet();
    for path in [".claude/skills", ".claude/skills/ship"] {
        let advice = with(path).finding(&format!("broken_link {path}")).fix.unwrap();
        assert!(advice.message.contains("git submodule update"), "{advice:?}");
        with(path).is_quiet();
    }
}

#[test]
fn an_import_in_a_personal_file_does_nothing_for_an_agent_without_imports() {
    let home = repo(&[("~/.codex/TOOLS.md", "Use rg.\n"), ("AGENTS.md", "Be brief.\n")]).asking("codex");
    for text in ["@TOOLS.md\n", "See @~/.codex/TOOLS.md\n"] {
        let repo = home.clone().with(&[("~/.codex/AGENTS.md", text)]);
        repo.warns("broken_import ~/.codex/AGENTS.md", "TOOLS.md does not arrive: Codex follows no imports");
    }
    home.with(&[("~/.codex/AGENTS.md", "Ask @alice, and read `@TOOLS.md`.\n")]).has_no_finding();
}

#[test]
fn a_flat_skill_is_known_by_its_name_alone() {
    let with = |path| repo(&[(path, "# Deploy\n\nSteps.\n")]).asking("claude");
    with(".claude/skills/deploy.md").warns("bad_skill .claude/skills/deploy.md", "NAME/SKILL.md");
    for page in [".claude/skills/README.md", ".claude/skills/index.md", ".claude/skills/_notes.md"] {
        with(page).has_no_finding();
    }
}

#[test]
fn the_flat_skills_of_one_folder_make_one_finding() {
    let repo = repo(&[(".claude/skills/deploy.md", "Steps.\n"), (".claude/skills/ship.md", "Steps.\n")]);
    repo.asking("claude").warns("bad_skill .claude/skills/deploy.md", "also affects .claude/skills/ship.md");
}

#[test]
fn a_page_with_its_folders_name_stands_for_a_skill_unless_it_belongs_to_others() {
    let alone = repo(&[(".agents/skills/team/team.md", "Steps.\n")]).asking("codex");
    alone.warns("bad_skill .agents/skills/team/team.md", "rename it to SKILL.md");
    alone.with(&[(".agents/skills/team/ship/SKILL.md", SKILL.1)]).has_no_finding();
    repo(&[SKILL, (".agents/skills/ship/references/skill-notes.md", SKILL.1)])
        .asking("codex")
        .has_no_finding();
}

#[test]
fn each_of_three_files_with_one_text_is_named() {
    let text = "## Work\n\n- Run the tests before you push, and read what they print.\n";
    let rule = format!("---\nalwaysApply: true\n---\n{text}");
    let repo = repo(&[("AGENTS.md", text), ("CLAUDE.md", text), (".cursor/rules/all.mdc", &rule)]);
    let finding = repo.asking("cursor").finding("loads_twice AGENTS.md");
    assert!(finding.message.contains("all.mdc") && finding.message.contains("CLAUDE.md"), "{finding:?}");
}
