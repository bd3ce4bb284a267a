//! Which bridge each lack gets.

use instructd_plan::sync::TeamSource;

use super::*;

#[test]
fn agents_that_lack_nothing_get_no_file() {
    assert_eq!(team("claude,codex,cursor,zed", "", &[AGENTS]).would_change(), [""; 0]);
}

#[test]
fn an_import_comes_first() {
    let repo = synced("gemini", &[AGENTS, ("api/AGENTS.md", "Version each route.\n")]);
    assert_eq!(repo.outputs(), ["GEMINI.md", "api/GEMINI.md"]);
    assert!(repo.text("GEMINI.md").contains("\n@AGENTS.md\n"));
    assert_eq!([&[][..], &["api/a.rs"]].map(|reads| repo.times("gemini", reads, "Version each")), [0, 1]);
}

#[test]
fn an_import_may_stand_in_a_file_that_another_agent_takes_as_text() {
    assert_eq!(synced("gemini,copilot", &[AGENTS]).outputs(), ["GEMINI.md"]);
}

#[test]
fn a_block_at_the_end_of_an_imported_file_costs_its_importer_nothing() {
    let repo =
        synced("codex,copilot", &[AGENTS, ("CLAUDE.md", "@AGENTS.md\n"), (".cursorrules", "Be brief.\n")]);
    assert_eq!(repo.times("codex", &[], "Be brief"), 1);
}

#[test]
fn a_setting_lists_the_file_where_there_are_no_imports() {
    let settings = "{\n  // Ours\n  \"model\": \"m\"\n}\n";
    let repo = synced("opencode", &[AGENTS, (".cursorrules", "Be brief.\n"), ("opencode.jsonc", settings)]);
    assert_eq!(repo.outputs(), ["opencode.jsonc"]);
    assert_eq!(repo.times("opencode", &[], "Be brief."), 1);
    assert_eq!(repo.after(&repo.removal()).text("opencode.jsonc"), settings);
}

#[test]
fn a_link_is_made_only_if_it_is_allowed() {
    assert_eq!(team("codex", "links = true", &[CLAUDE]).sync().text("AGENTS.md"), "-> CLAUDE.md");
    let copied = synced("codex", &[CLAUDE]);
    assert!(copied.text("AGENTS.md").contains("<!-- From CLAUDE.md: -->\n\n# CLAUDE.md\n\nPlan first.\n"));
    assert!(copied.text(".gitattributes").contains("\n/AGENTS.md linguist-generated\n"));
}

#[test]
fn a_scoped_rule_is_copied_in_each_agents_frontmatter() {
    for agent in ["claude", "copilot", "qwen", "vscode"] {
        let repo = synced(&format!("cursor,{agent}"), &[SCOPED]);
        let times =
            [&[][..], &["a.rs"], &["a.sql"], &["db/a.sql"]].map(|it| repo.times(agent, it, "Name each"));
        assert_eq!((times, repo.outputs().len()), ([0, 0, 1, 1], 1), "{agent}");
    }
}

#[test]
fn a_glob_keeps_its_meaning_in_another_syntax() {
    let rule = ("web/.claude/rules/ui.md", "---\npaths: ['src/*.{ts,tsx}', 'styles']\n---\nUse tokens.\n");
    let repo = synced("claude,cursor", &[rule]);
    for file in ["web/src/a.tsx", "web/src/deep/a.ts", "src/a.ts", "web/a/styles/b.css", "styles/b.css"] {
        assert_eq!(
            repo.times("cursor", &[file], "Use tokens"),
            repo.times("claude", &[file], "Use tokens"),
            "{file}"
        );
    }
    assert_eq!(repo.times("cursor", &["web/src/a.tsx"], "Use tokens"), 1);
}

#[test]
fn an_agent_that_reads_a_shared_rule_more_narrowly_gets_no_copy_of_it() {
    let rule = (".claude/rules/docs.md", "---\npaths: ['docs/**']\n---\nWrite plainly.\n");
    assert_eq!(team("claude,copilot", "", &[rule]).would_change(), [""; 0]);
}

#[test]
fn one_copy_serves_two_agents() {
    assert_eq!(synced("claude,copilot,cursor", &[SCOPED]).outputs(), [".claude/rules/sql.md"]);
}

#[test]
fn a_copy_is_kept_from_an_agent_that_has_the_original() {
    let rule =
        (".github/instructions/sql.instructions.md", "---\napplyTo: '**/*.sql'\n---\nName each index.\n");
    let repo = synced("claude,copilot", &[rule]);
    assert_eq!(["claude", "copilot"].map(|agent| repo.times(agent, &["a.sql"], "Name each")), [1, 1]);
}

#[test]
fn an_agent_without_scoped_files_is_pointed_to_them() {
    let repo = synced("codex,cursor", &[AGENTS, SCOPED, ("api/AGENTS.md", "Version each route.\n")]);
    let sent = repo.sent("codex", ".", &[]);
    assert!(sent.contains("files that match `**/*.sql`, read `.cursor/rules/sql.mdc`."), "{sent}");
    assert!(sent.contains("in `api/`, read `api/AGENTS.md`.") && !sent.contains("Name each"), "{sent}");
    let lines = &repo.plan().agents[0].lines;
    assert_eq!([lines.total, lines.before, lines.after, lines.pointed], [3, 1, 1, 2]);
}

#[test]
fn a_rule_on_request_is_pointed_to_with_its_description() {
    let rule = (".cursor/rules/ship.mdc", "---\ndescription: Cutting a release\n---\nTag it.\n");
    let sent = synced("claude,cursor", &[CLAUDE, rule]).sent("claude", ".", &[]);
    assert!(
        sent.contains("`.cursor/rules/ship.mdc`: Cutting a release") && !sent.contains("Tag it"),
        "{sent}"
    );
}

#[test]
fn one_stub_of_a_skill_reaches_the_other_agents() {
    let agents = "claude,codex,gemini,opencode,copilot,zed";
    let repo = synced(agents, &[SKILL, (".claude/skills/ship/run.sh", "")]);
    assert_eq!(repo.outputs(), [".agents/skills/ship/SKILL.md"]);
    assert!(repo.text(".agents/skills/ship/SKILL.md").contains("is in `.claude/skills/ship/SKILL.md`"));
    agents.split(',').for_each(|agent| assert_eq!(repo.skills(agent), ["ship: Cuts a release."], "{agent}"));
}

#[test]
fn a_skill_is_linked_where_that_is_allowed_and_gets_a_stub_once_it_is_not() {
    let linked = team("claude,codex", "links = true", &[SKILL]).sync();
    assert_eq!(linked.text(".agents/skills/ship"), "-> ../../.claude/skills/ship");
    let copied = linked.edited(".instructd.toml", "true", "false").sync();
    assert_eq!(copied.outputs(), [".agents/skills/ship/SKILL.md"]);
}

#[test]
fn a_near_copy_costs_only_what_it_adds() {
    let shared = "# Shop\n\n## Code\n\n- Use tabs.\n- Run make.\n- Use Node 22 for it.\n";
    let near = format!("{}\n## Review\n\nAsk first.\n", shared.replace("22", "18"));
    let repo = synced("claude,codex", &[("AGENTS.md", shared), ("CLAUDE.md", &near)]);
    let times =
        ["Use tabs", "## Review\n\nAsk first.", "Node 18"].map(|words| repo.times("codex", &[], words));
    assert_eq!((times, repo.plan().conflicts.len()), ([1, 1, 0], 1));
}

#[test]
fn what_a_nested_file_only_imports_stays_in_its_folder() {
    let files = [AGENTS, ("api/CLAUDE.md", "@../docs/api.md\n"), ("docs/api.md", "Version each route.\n")];
    let repo = synced("claude,cursor", &files);
    assert_eq!([&[][..], &["api/a.rs"]].map(|reads| repo.times("cursor", reads, "Version each")), [0, 1]);
}

#[test]
fn no_new_file_turns_a_persons_file_off() {
    let repo = synced(
        "claude",
        &[AGENTS, ("api/AGENTS.md", "Version each route.\n"), (".cursorrules", "Be brief.\n")],
    );
    assert_eq!(repo.outputs(), [".claude/rules/instructd.md"]);
    assert_eq!(
        ["Use tabs", "Version each", "Be brief"].map(|it| repo.times("claude", &["api/a.rs"], it)),
        [1; 3]
    );
}

#[test]
fn the_first_shared_file_carries_what_it_displaces() {
    let files = [CLAUDE, ("api/CLAUDE.md", "Version each route.\n"), (".cursorrules", "Be brief.\n")];
    let repo = repo(&files).after(&repo(&files).try_plan("codex").unwrap());
    assert_eq!(["Plan first", "Be brief"].map(|words| repo.times("codex", &[], words)), [1, 1]);
    let sent = repo.sent("opencode", "api", &[]);
    assert!(sent.contains("Plan first") && sent.contains("`api/CLAUDE.md`"), "{sent}");
}

#[test]
fn text_that_arrives_twice_is_reported() {
    let repo = synced("zed,cursor", &[AGENTS, (".cursorrules", "Be brief.\n")]);
    assert_eq!(["zed", "cursor"].map(|agent| repo.times(agent, &[], "Use tabs")), [1, 2]);
    assert_eq!(Vec::from_iter(repo.plan().twice.iter().map(|it| it.dialect.name())), ["cursor"]);
}

#[test]
fn a_linked_file_is_one_file_with_several_readers() {
    let files = [CLAUDE, ("AGENTS.md", "-> CLAUDE.md"), (".cursorrules", "Be brief.\n")];
    let repo = synced("claude,codex", &files);
    assert_eq!((repo.outputs(), repo.text("AGENTS.md")), (vec!["CLAUDE.md".into()], "-> CLAUDE.md".into()));
    assert_eq!(["claude", "codex"].map(|agent| repo.times(agent, &[], "Be brief")), [1, 1]);
}

#[test]
fn a_copy_imports_nothing_and_its_links_still_work() {
    let rule = "---\nalwaysApply: true\n---\nSee [the guide](../../docs/a.md#top), and @../../docs/b.md too.\u{200b}\n";
    let repo = synced(
        "codex",
        &[AGENTS, (".cursor/rules/a.mdc", rule), ("docs/a.md", ""), ("docs/b.md", "Be kind.\n")],
    );
    let text = repo.text("AGENTS.md");
    assert!(text.contains("See [the guide](docs/a.md#top), and `@../../docs/b.md` too.\n"), "{text}");
    assert_eq!(repo.times("codex", &[], "Be kind"), 1);
}

#[test]
fn the_team_is_that_of_the_file_else_of_the_lock_else_of_the_signs() {
    let names = |plan: Plan| {
        (Vec::from_iter(plan.agents.iter().map(|it| it.dialect.name())).join(","), plan.team_source)
    };
    let signs = repo(&[AGENTS, SCOPED, (".zed/", ""), ("~/.gemini/", "")]);
    assert_eq!(names(signs.plan()), ("codex,cursor".into(), Some(TeamSource::Signs)));
    let locked = signs.after(&signs.try_plan("copilot").unwrap());
    assert_eq!(names(locked.plan()), ("codex,copilot,cursor".into(), Some(TeamSource::Lock)));
    let named = locked.clone().with(&[(".instructd.toml", "agents = ['zed']")]);
    assert_eq!(names(named.try_plan("vscode").unwrap()), ("zed,vscode".into(), Some(TeamSource::TeamFile)));
    // Our output is never a sign.
    let mut unlocked = locked;
    unlocked.files.remove(&locate(".instructd.lock"));
    assert_eq!(names(unlocked.plan()).0, "codex,cursor");
}

#[test]
fn a_stub_has_all_of_the_frontmatter_and_follows_only_that() {
    let head = "---\nname:   ship # Ours\ndescription: >-\n  Cuts a release.\nallowed-tools: [Bash]\n---\n";
    let repo = synced("claude,codex", &[(SKILL.0, &format!("{head}Tag it.\n"))]);
    let stub = repo.text(".agents/skills/ship/SKILL.md");
    assert!(stub.starts_with(head) && !stub.contains("Tag it"), "{stub}");
    let new_text = repo.edited(SKILL.0, "Tag it", "Sign it");
    assert_eq!((new_text.would_change(), new_text.grave()), (vec![], vec![]));
    let new_head = repo.edited(SKILL.0, "a release", "a tag");
    assert!(new_head.grave().contains(&"stale_copy .agents/skills/ship/SKILL.md".into()));
    assert_eq!(new_head.sync().skills("codex"), ["ship: Cuts a tag."]);
}

#[test]
fn no_agent_lists_a_skill_twice_for_the_sake_of_another() {
    let agents = "claude,codex,gemini,opencode,copilot,cursor,pi,cline,qwen,kilo,vscode,zed";
    for folder in [".claude", ".agents", ".github", ".cursor"] {
        let repo = synced(agents, &[(&SKILL.0.replace(".claude", folder), SKILL.1)]);
        for agent in agents.split(',') {
            let times = repo.skills(agent).len();
            assert!(
                times == 1 || times == 0 && repo.times(agent, &[], "Cuts a release") > 0,
                "{folder} {agent}"
            );
        }
    }
}

#[test]
fn the_plan_names_the_folders_that_look_like_examples() {
    let files = [
        AGENTS,
        ("examples/a/AGENTS.md", "A.\n"),
        ("t/__fixtures__/AGENTS.md", "B.\n"),
        ("api/AGENTS.md", "C.\n"),
    ];
    let examples =
        |lines| Vec::from_iter(team("codex", lines, &files).plan().examples.iter().map(|it| show(it)));
    assert_eq!(examples(""), ["examples", "t/__fixtures__"]);
    assert_eq!(examples("exclude = ['/examples/', '/t/__fixtures__/']"), [""; 0]);
}

#[test]
fn a_repository_with_a_link_of_its_own_has_allowed_links() {
    let (files, linked) = ([AGENTS, ("CLAUDE.md", "-> AGENTS.md"), SKILL], [".agents/skills/ship"]);
    assert_eq!(synced("claude,codex", &files).outputs(), linked);
    assert_ne!(team("claude,codex", "links = false", &files).sync().outputs(), linked);
    assert_ne!(synced("claude,codex", &[AGENTS, ("README.md", "-> AGENTS.md"), SKILL]).outputs(), linked);
    let by_sync = team("claude,codex", "links = true", &[SKILL]).sync();
    assert_ne!(by_sync.edited(".instructd.toml", "links = true", "").sync().outputs(), linked);
}
