//! Trees that must give no warning.

use super::*;

/// For a user of every agent that reads `AGENTS.md` as it comes.
#[track_caller]
fn suits_everyone(files: Files) {
    is_healthy(files);
    is_healthy(&[files, &[ZED, CLAUDE, CODEX, OPENCODE, COPILOT, CURSOR]].concat());
}

#[test]
fn the_usual_layouts() {
    suits_everyone(&[]);
    suits_everyone(&[AGENTS]);
    suits_everyone(&[AGENTS, NESTED, ("pkg/deep/AGENTS.md", "Be brief.\n")]);
    for claude in
        ["@AGENTS.md\n", "@./AGENTS.md\n\nUse plan mode.\n", "See @AGENTS.md for all.", "-> AGENTS.md"]
    {
        suits_everyone(&[AGENTS, ("CLAUDE.md", claude)]);
        suits_everyone(&[AGENTS, NESTED, ("CLAUDE.md", claude), ("pkg/CLAUDE.md", claude)]);
    }
    suits_everyone(&[("CLAUDE.md", "Use tabs.\n"), ("AGENTS.md", "-> CLAUDE.md")]);
    suits_everyone(&[AGENTS, ("CLAUDE.md", "Use tabs.\r\n"), (".cursorrules", "-> AGENTS.md")]);
    suits_everyone(&[AGENTS, (".claude/CLAUDE.md", "@../AGENTS.md\n")]);
    suits_everyone(&[AGENTS, STUB, ("GEMINI.md", "@AGENTS.md\n"), GEMINI]);
    suits_everyone(&[AGENTS, (".github/copilot-instructions.md", "-> ../AGENTS.md")]);
}

#[test]
fn folders_of_rules() {
    suits_everyone(&[
        EACH_ITS_OWN,
        (".claude/rules/style.md", "Use tabs.\n"),
        (".claude/rules/api.md", "---\npaths:\n  - \"src/**/*.{ts,tsx}\"\n  - lib/\n---\nValidate.\n"),
        (".claude/rules/.gitkeep", ""),
        (".claude/rules/flow.png", "x"),
        (
            ".cursor/rules/a.mdc",
            "---\ndescription: a: b\nglobs: *.ts,*.go\nalwaysApply: false\n---\nType it.\n",
        ),
        (".cursor/rules/b.mdc", "---\ndescription: Releases\n---\nOn request.\n"),
        (".github/instructions/README.md", "About these rules.\n"),
        (".github/instructions/ts.instructions.md", "---\napplyTo: '**/*.ts'\n---\nNo any.\n"),
        (".windsurf/rules/a.md", "Be kind.\n"),
        (".clinerules/a.md", "Be quick.\n"),
        ("src/api/a.ts", ""),
    ]);
}

#[test]
fn text_as_people_write_it() {
    let text =
        "\u{feff}# Rules\r\n\r\nAdd @types/node and ask @alice, or a@b.example. 👩\u{200d}💻 ⚠\u{fe0f}\r\n";
    suits_everyone(&[("AGENTS.md", text), STUB]);
    suits_everyone(&[("AGENTS.md", text), ("CLAUDE.md", "\u{feff}@AGENTS.md\r\n")]);
    notes(&[("GEMINI.md", text)], "false_import GEMINI.md () gemini");
}

#[test]
fn pages_and_prompts_that_share_a_name() {
    suits_everyone(&[
        AGENTS,
        ("docs/agents.md", "About agents.\n"),
        ("site/claude.md", "A page.\n"),
        ("site/gemini.md", "A page.\n"),
        ("site/other.md", "A page.\n"),
        (".claude/commands/gemini.md", "Ask Gemini.\n"),
        ("src/agents/mod.rs", ""),
        ("src/claude", ""),
        ("bin/CLAUDE", "#!/bin/sh\n"),
        ("CONTEXT.md", "A glossary.\n"),
    ]);
}

#[test]
fn ignored_folders_and_other_repositories_are_not_entered() {
    let broken = "@missing.md\n";
    is_healthy(&[
        (".gitignore", "node_modules/\n"),
        ("node_modules/x/CLAUDE.md", broken),
        ("vendor/x/.git", "gitdir: elsewhere"),
        ("vendor/x/CLAUDE.md", broken),
        (".claude/worktrees/x/CLAUDE.md", broken),
    ]);
}

#[test]
fn only_regular_ignore_files_count_and_the_nearest_decides() {
    let broken = ("a/out/CLAUDE.md", "@missing.md\n");
    let wanted = ["warning broken_import a/out/CLAUDE.md (a/out/missing.md) claude copilot"];
    is_healthy(&[broken, (".git/info/exclude", "out\n")]);
    is_healthy(&[broken, ("a/.ignore", "\u{feff}/out\r\n")]);
    finds(&[broken, (".gitignore", "out\n"), ("a/.gitignore", "!out\n")], &wanted);
    finds(&[broken, (".gitignore", "-> ../home/rules"), ("~/rules", "out\n")], &wanted);
}

#[test]
fn a_linked_worktree_or_a_submodule_has_its_excludes_elsewhere() {
    for (git_dir, common) in [("main/.git/worktrees/repo", "main/.git"), ("modules/repo", "modules/repo")] {
        let sandbox = Sandbox::new();
        std::fs::remove_dir_all(sandbox.path("repo/.git")).unwrap();
        sandbox.write("repo/.git", format!("gitdir: ../{git_dir}\n"));
        sandbox.write("repo/out/CLAUDE.md", "@missing.md\n");
        assert_eq!(grave(&sandbox).len(), 1);
        sandbox.write(format!("{common}/info/exclude"), "/out\n");
        assert!(grave(&sandbox).is_empty());
    }
}

#[test]
fn what_someone_chose_or_we_only_guess_is_a_note() {
    let excludes = (".claude/settings.json", r#"{"claudeMdExcludes": ["**/pkg/CLAUDE.md"]}"#);
    notes(
        &[
            excludes,
            ("CLAUDE.md", "A.\n"),
            ("CLAUDE.local.md", "B.\n"),
            ("pkg/CLAUDE.md", "C.\n"),
            ("pkg/.claude/settings.json", excludes.1),
        ],
        "turned_off pkg/CLAUDE.md (pkg/.claude/settings.json) claude",
    );
    notes(&[AGENTS, ("CLAUDE.md", "-> AGENTS.md"), CURSOR], "loads_twice CLAUDE.md (AGENTS.md) cursor");
    notes(&[AGENTS, STUB, COPILOT], "loads_twice CLAUDE.md (AGENTS.md) copilot");
}

#[test]
fn a_dependency_s_files_give_only_notes() {
    suits_everyone(&[AGENTS, STUB, ("vendor/example.org/x/AGENTS.md", "Theirs.\n")]);
    suits_everyone(&[AGENTS, ("third_party/x/CLAUDE.md", "@gone.md\n")]);
    is_healthy(&[AGENTS, ("vendor/x/GEMINI.md", "Theirs.\n")]);
    finds(
        &[AGENTS, STUB, ("vendor/AGENTS.md", "Ours.\n")],
        &["warning shadowed vendor/AGENTS.md (CLAUDE.md) claude"],
    );
    let hidden = [("vendor/x/CLAUDE.md", "a\u{200b}b\n")];
    assert!(grave(&tree(&hidden))[0].starts_with("error hidden_characters"));
}

#[test]
fn an_import_that_each_user_supplies() {
    let importer = ("CLAUDE.md", "@mine/notes.md\n");
    let wanted = "broken_import CLAUDE.md (mine/notes.md) claude copilot";
    notes(&[importer, (".gitignore", "notes.md\n")], wanted);
    notes(&[importer, (".gitignore", "mine/\n")], wanted);
    finds(&[importer, (".gitignore", "notes.md/\n")], &[&format!("warning {wanted}")]);
}

#[test]
fn a_file_that_only_points_to_the_one_that_loads() {
    let (rules, wanted) = (("CLAUDE.md", "Use tabs.\n"), "shadowed AGENTS.md (CLAUDE.md) claude");
    finds(&[EACH_ITS_OWN, rules, ("AGENTS.md", "# Agents\n\nSee CLAUDE.md.\n")], &[]);
    notes(&[EACH_ITS_OWN, rules, ("AGENTS.md", "# Agents\n\nOur rules: CLAUDE.md\n")], wanted);
    for text in ["See CLAUDE.md.\nRun make.\n", "@CLAUDE.md\nRun make.\n"] {
        finds(&[EACH_ITS_OWN, rules, ("AGENTS.md", text)], &[&format!("warning {wanted}")]);
    }
}

#[test]
fn a_page_about_a_model_is_no_sign_of_its_agent() {
    is_healthy(&[AGENTS, ("models/gemini.md", "About it.\n"), ("src/claude.md", "A prompt.\n")]);
}

#[test]
fn a_split_index_still_tells_which_ignored_files_are_tracked() {
    let sandbox = tree(&[AGENTS, (".gitignore", "AGENTS.md\n")]);
    sandbox.git(&["init", "-q"]);
    sandbox.git(&["config", "splitIndex.maxPercentChange", "100"]);
    sandbox.git(&["add", "--force", "."]);
    sandbox.git(&["update-index", "--split-index"]);
    let codes = || Vec::from_iter(findings(&sandbox, &["-d", "codex"]).iter().map(|it| it["code"].clone()));
    assert_eq!(codes(), [""; 0]);

    sandbox.git(&["rm", "-q", "--cached", "AGENTS.md"]);
    assert_eq!(codes(), ["git_ignored"]);
}
