//! What tidy moves, and what it leaves.

use instructd_plan::tidy::Risk;

use super::*;

const FOUR: &str = "claude,codex,cursor,copilot";

/// Each file but git's and the team's, as `PATH: TEXT`.
fn files(repo: &Repo) -> Vec<String> {
    let own = repo
        .contents()
        .into_iter()
        .filter(|(path, _)| !path.starts_with(".git/") && path != ".instructd.toml");
    own.map(|(path, text)| format!("{path}: {text}")).collect()
}

#[track_caller]
fn tidies(agents: &str, before: Files, after: &[&str]) {
    assert_eq!(files(&team(agents, "", before).tidy()), after);
}

#[track_caller]
fn leaves(before: Files) -> instructd_plan::tidy::Plan {
    let plan = team(FOUR, "", before).try_tidy("", &[]).unwrap();
    assert_eq!(Vec::from_iter(plan.batch.swaps.iter().map(|swap| show(&swap.path))), [""; 0]);
    plan
}

#[test]
fn a_sole_file_is_renamed_byte_for_byte_in_each_folder() {
    let before = [("CLAUDE.md", "\u{feff}Plan.\r\n\r\nThen act.\n"), ("api/CLAUDE.md", "Version it.")];
    tidies(FOUR, &before, &["AGENTS.md: \u{feff}Plan.\r\n\r\nThen act.\n", "api/AGENTS.md: Version it."]);
    assert!(
        team(FOUR, "", &before)
            .try_tidy("", &[])
            .unwrap()
            .risks
            .iter()
            .any(|it| matches!(it, Risk::LocalFile { .. }))
    );
}

#[test]
fn a_copy_or_a_subset_is_removed() {
    let whole = "# Style\n\n- Use tabs.\n- Be brief.\n";
    let (part, left) = ("# Style\n\n* Use tabs.\n", format!("AGENTS.md: {whole}"));
    tidies(FOUR, &[("AGENTS.md", whole), ("CLAUDE.md", whole), (".cursorrules", part)], &[&left]);
    tidies(FOUR, &[("AGENTS.md", "# Style\n\n- Use tabs.\n"), ("CLAUDE.md", whole)], &[&left]);
}

#[test]
fn a_shared_file_gives_way_only_if_it_is_a_signpost() {
    let with = |line| files(&team(FOUR, "", &[("AGENTS.md", line), ("CLAUDE.md", "Plan.\n")]).tidy());
    for signpost in
        ["@CLAUDE.md\n", "See [CLAUDE.md](./CLAUDE.md).\n", "# Agents\n\nRead `CLAUDE.md` first.\n"]
    {
        assert_eq!(with(signpost), ["AGENTS.md: Plan.\n"]);
    }
    assert!(with("Use tabs, whatever CLAUDE.md says.\n").concat().contains("Use tabs"));
}

#[test]
fn a_merged_section_keeps_its_headings_and_the_files_line_ends() {
    let shared = ("AGENTS.md", "# Shop\r\n\r\n## Never\r\n\r\n- Push.\r\n");
    tidies(
        FOUR,
        &[
            shared,
            ("CLAUDE.md", "# Shop\n\n## Always\n\n<!-- Why -->\n- Test.\n"),
            (".github/copilot-instructions.md", "Read [it](../a.md).\n"),
            ("a.md", ""),
        ],
        &[
            "AGENTS.md: # Shop\r\n\r\n## Never\r\n\r\n- Push.\r\n\r\n## Always\r\n\r\n<!-- Why -->\r\n- Test.\r\n\r\n# AGENTS.md, continued\r\n\r\nRead [it](a.md).\r\n",
            "a.md: ",
        ],
    );
}

#[test]
fn what_is_for_one_agent_stays_in_its_file() {
    tidies(
        "claude,codex",
        &[("CLAUDE.md", "# Style\n\nUse tabs.\n\n# For Claude\n\nPlan first.\n")],
        &["AGENTS.md: # Style\n\nUse tabs.\n", "CLAUDE.md: @AGENTS.md\n\n# For Claude\n\nPlan first.\n"],
    );
    assert!(
        team("claude,codex", "", &[AGENTS, ("CLAUDE.md", "@AGENTS.md\n\nPlan first.\n")])
            .try_tidy("", &[])
            .unwrap()
            .is_done()
    );
}

#[test]
fn a_rule_that_always_applies_moves_and_a_scoped_one_stays() {
    let always = (".cursor/rules/all.mdc", "---\nalwaysApply: true\n---\n# Git\n\nRebase.\n");
    tidies(
        FOUR,
        &[AGENTS, always, SCOPED],
        &[&format!("{}: {}", SCOPED.0, SCOPED.1), "AGENTS.md: Use tabs.\n\n# Git\n\nRebase.\n"],
    );
    assert!(team("cursor", "", &[AGENTS, always]).try_tidy("", &[]).unwrap().is_done());
    let long = format!("---\nalwaysApply: true\n---\n{}", "A long rule.\n\n".repeat(3_000));
    assert!(leaves(&[AGENTS, (always.0, &long)]).left[0].reason.contains("would then"));
}

#[test]
fn each_agent_gets_the_least_that_works() {
    let ignore = (".gitignore", "CLAUDE.local.md\n");
    let with = |agents, lines| {
        files(&team(agents, lines, &[CLAUDE, ignore]).tidy())
            .into_iter()
            .filter(|it| !it.starts_with("AGENTS") && !it.starts_with(".gitignore"))
            .collect::<Vec<_>>()
    };
    assert_eq!(with("claude,codex", "links = true"), ["CLAUDE.md: -> AGENTS.md"]);
    assert_eq!(with("claude,codex", ""), ["CLAUDE.md: @AGENTS.md\n"]);
    assert_eq!(with("claude,copilot", ""), [".claude/CLAUDE.md: @../AGENTS.md\n"]);
    let gemini = team("gemini", "", &[("GEMINI.md", "Plan first.\n")]).tidy();
    assert!(
        gemini.text(".gemini/settings.json").contains("AGENTS.md")
            && gemini.times("gemini", &[], "Plan first") == 1
    );
}

#[test]
fn a_link_that_only_doubles_a_text_goes() {
    tidies(FOUR, &[AGENTS, ("CLAUDE.md", "-> AGENTS.md")], &["AGENTS.md: Use tabs.\n"]);
    assert!(
        team("claude,codex", "", &[AGENTS, ("CLAUDE.md", "-> AGENTS.md")])
            .try_tidy("", &[])
            .unwrap()
            .is_done()
    );
}

#[test]
fn two_versions_stay_until_one_is_preferred() {
    let before = [
        ("AGENTS.md", "# Setup\n\nUse Node 18.\n"),
        ("CLAUDE.md", "# Setup\n\nUse Node 22.\n\n# Git\n\nRebase.\n"),
    ];
    let conflicts = leaves(&before).conflicts;
    assert!(conflicts[0].section.contains("22") && conflicts[0].other_section.contains("18"));
    let repo = team(FOUR, "", &before);
    for (preferred, version) in [("AGENTS.md", 18), ("CLAUDE.md", 22)] {
        let after = repo.after_batch(&repo.try_tidy("", &[preferred]).unwrap().batch);
        assert_eq!(
            files(&after),
            [format!("AGENTS.md: # Setup\n\nUse Node {version}.\n\n# Git\n\nRebase.\n")]
        );
    }
}

#[test]
fn links_and_imports_are_corrected_and_other_mentions_listed() {
    let before = [
        CLAUDE,
        ("api/AGENTS.md", "See [the root](../CLAUDE.md#git).\n"),
        ("GEMINI.md", "@CLAUDE.md\n"),
        ("ci.sh", "set -e\ncat CLAUDE.md\n"),
    ];
    let repo = team(FOUR, "", &before);
    let mentions = repo.try_tidy("", &[]).unwrap().mentions;
    assert_eq!(
        Vec::from_iter(mentions.iter().map(|it| (show(&it.path), it.line))),
        [("ci.sh".to_owned(), 2)]
    );
    let tidied = repo.tidy();
    assert_eq!(
        (tidied.text("api/AGENTS.md"), tidied.text("GEMINI.md")),
        ("See [the root](../AGENTS.md#git).\n".into(), "@AGENTS.md\n".into())
    );
}

#[test]
fn skills_move_only_where_links_are_allowed_and_equal_copies_become_one() {
    let before = [
        SKILL,
        (".claude/skills/ship/run.sh", "true\n"),
        (".cursor/skills/ship/SKILL.md", SKILL.1),
        (".cursor/skills/ship/run.sh", "true\n"),
    ];
    leaves(&before);
    let tidied = team(FOUR, "links = true", &before).tidy();
    assert_eq!(
        files(&tidied),
        [
            format!(".agents/skills/ship/SKILL.md: {}", SKILL.1),
            ".agents/skills/ship/run.sh: true\n".into(),
            ".claude/skills: -> ../.agents/skills".into()
        ]
    );
    assert!(FOUR.split(',').all(|agent| tidied.skills(agent) == ["ship: Cuts a release."]));
    let manual = SKILL.1.replace("name:", "disable-model-invocation: true\nname:");
    assert!(team(FOUR, "links = true", &[(SKILL.0, &manual)]).try_tidy("", &[]).unwrap().is_done());
}

#[test]
fn generated_and_personal_files_and_an_import_that_would_wake_up_are_left_alone() {
    assert_eq!(leaves(&[("CLAUDE.md", "<!-- Generated by a tool -->\nPlan first.\n")]).left.len(), 1);
    leaves(&[CLAUDE, (".gitignore", "CLAUDE.md\n")]);
    leaves(&[
        (".cursorrules", "Never show @.env to anyone.\n"),
        (".gitignore", ".env\n"),
        (".env", "SECRET\n"),
    ]);
}

#[test]
fn it_takes_over_from_sync() {
    let tidied = synced(FOUR, &[AGENTS, CLAUDE]).tidy();
    assert_eq!(files(&tidied), ["AGENTS.md: Use tabs.\n\n# AGENTS.md, continued\n\nPlan first.\n"]);
    let tidied = synced(FOUR, &[CLAUDE, SCOPED]).tidy();
    assert!(tidied.would_change().is_empty() && tidied.outputs().contains(&".claude/rules/sql.md".into()));
}

#[test]
fn a_merge_conflict_is_an_error() {
    let repo = team(FOUR, "", &[("CLAUDE.md", "<<<<<<< HEAD\nA.\n=======\nB.\n>>>>>>> other\n")]);
    assert!(repo.try_tidy("", &[]).err().unwrap().message.contains("merge conflict"));
}

#[test]
fn a_link_that_a_move_mends_allows_nothing_new_in_a_second_run() {
    let before =
        [SKILL, ("web/.github/copilot-instructions.md", "Use pnpm.\n"), ("web/CLAUDE.md", "-> AGENTS.md")];
    assert!(team(FOUR, "", &before).tidy().try_tidy("", &[]).unwrap().is_done());
}
