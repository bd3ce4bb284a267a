//! What sync must not pass on, change or overfill.

use super::*;

/// About `kib` KiB of distinct paragraphs.
fn long(name: &str, kib: usize) -> String {
    (0..kib * 32).map(|number| format!("Keep {name:>8} rule {number:>5} in mind\n\n")).collect()
}

#[test]
fn the_most_widely_shared_file_gets_the_room() {
    let files = [("AGENTS.md", &*long("shared", 2)), (".windsurfrules", &*long("rare", 2))];
    let repo = team("gemini", "max_tokens = 900", &files).sync();
    let sent = repo.sent("gemini", ".", &[]);
    assert!(sent.contains("shared rule") && !sent.contains("rare rule") && sent.len() <= 3_600, "{sent}");
    assert!(sent.contains("Before you start, read `.windsurfrules`."), "{sent}");
}

#[test]
fn pointers_leave_every_agent_within_the_budget() {
    let mut repo = team("zed,claude,codex,gemini,opencode,copilot,cursor", "max_tokens = 1500", &[AGENTS]);
    for number in 0..12 {
        repo = repo.with(&[(&format!(".windsurf/rules/rule-{number}.md"), &long(&format!("r{number}"), 1))]);
    }
    for share in repo.plan().agents {
        assert!(share.tokens_after <= 1_500 && share.lines.after > share.lines.before, "{}", share.agent);
    }
}

#[test]
fn a_file_that_is_cut_takes_no_pointer_and_the_plan_says_what_is_lacking() {
    let plan = team("codex", "", &[("AGENTS.md", &long("shared", 40)), CLAUDE]).plan();
    assert!(plan.is_done());
    assert_eq!(Vec::from_iter(plan.unmet.iter().map(|it| show(&it.path))), ["AGENTS.md", "CLAUDE.md"]);
}

#[test]
fn no_copy_for_another_agent_stands_above_the_cut() {
    let repo = synced("zed,codex", &[("AGENTS.md", &long("shared", 40)), ("CLAUDE.md", &long("other", 4))]);
    assert_eq!(["other rule", "shared rule   900"].map(|words| repo.times("codex", &[], words)), [0, 1]);
}

#[test]
fn a_copy_does_not_spend_the_budget_of_a_folder_below() {
    let files = [AGENTS, ("CLAUDE.md", &*long("root", 20)), ("api/AGENTS.md", &*long("nested", 20))];
    let sent = synced("codex", &files).sent("codex", "api", &[]);
    assert!(sent.contains("nested rule   639") && sent.contains("read `CLAUDE.md`."));
}

#[test]
fn a_copy_gives_way_to_pointers() {
    let mut repo = team("codex", "", &[AGENTS, ("CLAUDE.md", &long("root", 30))]);
    for number in 0..40 {
        repo = repo.with(&[(
            &format!(".claude/rules/rule-{number}.md"),
            &format!("---\npaths: '*.x{number}'\n---\nR{number}.\n"),
        )]);
    }
    let sent = repo.sync().sent("codex", ".", &[]);
    assert!(sent.contains("rule-39.md") && sent.contains("read `CLAUDE.md`.") && !sent.contains("root rule"));
}

#[test]
fn a_budget_that_the_project_sets_counts() {
    let files = [
        AGENTS,
        ("CLAUDE.md", &*long("root", 40)),
        (".codex/config.toml", "project_doc_max_bytes = 65536\n"),
    ];
    assert!(synced("codex", &files).text("AGENTS.md").contains("root rule  1279"));
}

#[test]
fn nested_files_of_one_name_share_a_pointer_unless_one_must_be_spared() {
    let files = [AGENTS, ("a/CLAUDE.md", "A.\n"), ("b/CLAUDE.md", "B.\n"), ("c/CLAUDE.md", "C.\n")];
    let pointers = |repo: Repo| {
        let repo = repo.sync();
        ["read any `CLAUDE.md`", "read `"].map(|words| repo.times("codex", &[], words))
    };
    assert_eq!(pointers(team("codex", "", &files)), [1, 0]);
    assert_eq!(pointers(team("codex", "exclude = ['c/']", &files)), [0, 2]);
    assert_eq!(pointers(team("codex", "", &files).with(&[("c/CLAUDE.md", "## For Claude\n\nC.\n")])), [0, 2]);
    synced("codex", &files).is_quiet();
}

#[test]
fn a_cut_is_as_grave_after_a_sync_as_before() {
    let (big, half) = (long("big", 40), long("half", 20));
    for files in [
        &[("AGENTS.md", &*big), CLAUDE, SCOPED][..],
        &[("AGENTS.md", &*half), ("api/AGENTS.md", &*big), SCOPED],
        &[AGENTS, ("api/AGENTS.md", &*big), ("web/AGENTS.md", "Be kind.\n")],
    ] {
        let before = team("claude,codex,cursor", "", files).with(&[("api/a.rs", "")]);
        let cuts =
            |repo: &Repo| Vec::from_iter(repo.grave().into_iter().filter(|it| it.starts_with("over_budget")));
        let after = before.sync();
        assert_eq!((cuts(&before).len(), cuts(&after)), (1, cuts(&before)));
        assert!(
            after.sent("codex", "api", &[]).matches(" big rule").count()
                >= before.sent("codex", "api", &[]).matches(" big rule").count()
        );
    }
}

#[test]
fn what_is_meant_for_one_agent_stays_with_it() {
    let files = [AGENTS, ("CLAUDE.md", "@docs/a.md\n\nPlan first.\n"), ("docs/a.md", "Be kind.\n")];
    let repo = team("claude,codex,gemini", "[only]\n'CLAUDE.md' = ['claude']", &files).sync();
    for agent in ["codex", "gemini"] {
        assert_eq!(
            ["Plan first", "Be kind", "Use tabs"].map(|words| repo.times(agent, &[], words)),
            [0, 1, 1]
        );
    }
}

#[test]
fn a_shared_file_takes_no_copy_that_is_not_for_all_of_its_readers() {
    let only = "[only]\n'.cursorrules' = ['cursor', 'codex']";
    let repo = team("codex,opencode", only, &[AGENTS, (".cursorrules", "Be brief.\n")]).sync();
    assert_eq!(repo.times("opencode", &[], "Be brief"), 0);
    assert_eq!(repo.times("codex", &[], "`.cursorrules`"), 1);
}

#[test]
fn an_ignored_file_reaches_no_model_through_a_bridge() {
    let files = [AGENTS, (".windsurfrules", "Be brief.\n\nSee @.env now.\n"), (".gitignore", ".env\n")];
    let repo = synced("claude,gemini,copilot", &files).with(&[(".env", "SECRET\n")]);
    for agent in ["claude", "gemini", "copilot"] {
        assert_eq!(["Be brief", "SECRET"].map(|words| repo.times(agent, &[], words)), [1, 0], "{agent}");
    }
}

#[test]
fn local_files_dependencies_and_other_repositories_are_left_alone() {
    let files = [
        AGENTS,
        ("CLAUDE.local.md", "Mine.\n"),
        ("vendor/lib/CLAUDE.md", "Theirs.\n"),
        ("sub/CLAUDE.md", "Sub.\n"),
    ];
    assert_eq!(team("codex,cursor", "", &files).with_git_in("sub").would_change(), [""; 0]);
}

#[test]
fn nothing_is_written_to_an_ignored_path_or_in_another_case() {
    for blocker in [(".gitignore", "GEMINI.md\n"), ("gemini.md", "")] {
        let repo = synced("gemini", &[AGENTS, blocker]);
        assert_eq!(
            (repo.outputs(), repo.times("gemini", &[], "Use tabs")),
            (vec![".gemini/settings.json".into()], 1)
        );
    }
}

#[test]
fn a_generated_file_is_a_source_but_is_never_edited() {
    let notice = [("AGENTS.md", "<!-- Generated by a tool -->\n\nUse tabs.\n"), SCOPED];
    let by_its_sources = [AGENTS, (".rulesync/rules/main.md", "---\nroot: true\n---\nUse tabs.\n"), SCOPED];
    for files in [&notice[..], &by_its_sources] {
        let repo = synced("codex,gemini", files);
        assert_eq!((repo.text("AGENTS.md"), repo.times("gemini", &[], "Use tabs")), (files[0].1.into(), 1));
        let unmet = Vec::from_iter(
            repo.plan().unmet.iter().map(|it| format!("{} {}", it.dialect.name(), show(&it.path))),
        );
        assert_eq!(unmet, ["codex .cursor/rules/sql.mdc"]);
    }
}

#[test]
fn a_mistake_in_the_teams_file_stops_the_plan() {
    let error = team("codex", "[only]\n'CLAUDE.md' = ['clod']", &[CLAUDE]).try_plan("").err().unwrap();
    assert!(error.message.contains(".instructd.toml:4: "), "{error}");
}

#[test]
fn a_lock_cannot_name_a_path_outside() {
    for path in ["../other/a.md", "/etc/a.md", ".git/config", "sub/.GIT/x"] {
        let lock =
            format!("version = 1\nagents = []\n[[output]]\npath = '{path}'\nkind = 'file'\nhash = ''\n");
        let error = repo(&[(".instructd.lock", &lock)]).try_plan("").err().unwrap();
        assert!(error.message.contains(path), "{error}");
    }
}

#[test]
fn output_that_now_lies_behind_a_link_is_not_touched() {
    let repo = synced("claude,cursor", &[SCOPED]);
    let mut moved = repo.clone().with(&[("../other/sql.md", &repo.text(".claude/rules/sql.md"))]);
    moved.files.remove(&locate(".claude/rules"));
    let moved = moved.with(&[(".claude/rules", "-> ../../other")]);
    assert!(moved.after(&moved.removal()).contents().contains_key("/src/other/sql.md"));
}

#[test]
fn a_plan_says_if_git_ignores_its_lock() {
    assert!(team("gemini", "", &[AGENTS, (".gitignore", "*.lock\n")]).plan().lock_ignored);
    assert!(!team("gemini", "", &[AGENTS]).plan().lock_ignored);
    assert!(!team("codex", "", &[AGENTS, (".gitignore", "*.lock\n")]).plan().lock_ignored);
}

#[test]
fn a_notice_in_code_or_above_one_section_makes_no_file_generated() {
    for text in [
        "```ts\n// These types are generated.\n```\n",
        "<!-- START doctoc generated TOC -->\n<!-- DO NOT EDIT THIS SECTION -->\n\nUse tabs.\n",
    ] {
        assert_eq!(
            synced("codex", &[("AGENTS.md", text), CLAUDE]).times("codex", &[], "Plan first"),
            1,
            "{text}"
        );
    }
}

#[test]
fn a_mistake_in_the_teams_file_stops_a_removal_too() {
    let block = synced("gemini", &[AGENTS]).text("GEMINI.md");
    let repo = team("gemini", "exclude = ['samples/'", &[("samples/GEMINI.md", &block)]);
    let params = SyncParams { cwd: AbsPath::assert(ROOT), env: Default::default(), dialects: Vec::new() };
    assert!(sync::removal(Arc::new(repo.files), &host(), &params).is_err());
}
