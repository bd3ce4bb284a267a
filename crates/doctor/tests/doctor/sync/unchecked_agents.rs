//! Tidy and sync, from and to the agents that are known only from their docs.

use super::{AGENTS, SCOPED, synced, team};
use crate::support::show;

#[test]
fn each_gets_a_rule_in_its_own_format() {
    let on_request = (".cursor/rules/ship.mdc", "---\ndescription: Releases\n---\nTag it.\n");
    let scoped = (".claude/rules/sql.md", "---\npaths: ['db/**', '**/*.sql']\n---\nName each index.\n");
    let repo = synced("antigravity,windsurf,kiro", &[scoped, on_request]);
    for (path, head) in [
        (".agents/rules/sql.md", "trigger: glob\nglobs: \"**/db/**,**/*.sql\""),
        (".windsurf/rules/sql.md", "trigger: glob\nglobs: **/db/**,**/*.sql"),
        (
            ".kiro/steering/sql.md",
            "inclusion: fileMatch\nfileMatchPattern:\n  - \"**/db/**\"\n  - \"**/*.sql\"",
        ),
        (".agents/rules/ship.md", "trigger: model_decision\ndescription: \"Releases\""),
        (".kiro/steering/ship.md", "inclusion: auto\nname: \"ship\"\ndescription: \"Releases\""),
    ] {
        assert!(repo.text(path).starts_with(&format!("---\n{head}\n---\n")), "{}", repo.text(path));
    }
    for agent in ["antigravity", "windsurf", "kiro"] {
        assert_eq!([&[][..], &["a.sql"]].map(|reads| repo.times(agent, reads, "Name each index.")), [0, 1]);
    }
}

#[test]
fn a_new_rule_goes_where_the_others_are() {
    let own = (".agent/rules/a.md", "---\ntrigger: always_on\n---\nBe brief.\n");
    assert_eq!(synced("antigravity", &[own, SCOPED]).outputs(), [".agent/rules/sql.md"]);
}

#[test]
fn windsurf_shares_the_copy_for_cursor() {
    let scoped = (".claude/rules/sql.md", "---\npaths: ['**/*.sql']\n---\nName each index.\n");
    assert_eq!(synced("cursor,windsurf", &[scoped]).outputs(), [".cursor/rules/sql.mdc"]);
}

#[test]
fn what_is_no_standing_instruction_reaches_no_other_agent() {
    let files = [
        AGENTS,
        (".agents/workflows/a.md", "Deploy now.\n"),
        (".agents/rules/a.md", "---\ntrigger: manual\ndescription: Deploys\n---\nDeploy now.\n"),
        (".agents/rules/b.md", "Deploy now.\n"),
        (".windsurf/workflows/a.md", "Deploy now.\n"),
        (".windsurf/rules/a.md", "---\ntrigger: manual\n---\nDeploy now.\n"),
        (".windsurf/rules/b.md", "---\nalwaysApply: false\n---\nDeploy now.\n"),
        (".windsurf/rules/c.md", "# For Cascade\n\nDeploy now.\n"),
        (".devin/agents/a/AGENT.md", "Deploy now.\n"),
        (".kiro/specs/a/tasks.md", "Deploy now.\n"),
        (".kiro/steering/a.md", "\n---\ninclusion: manual\n---\nDeploy now.\n"),
    ];
    let repo = team("claude,codex,antigravity,windsurf,kiro", "", &files);
    let after = repo.tidy().sync();
    assert_eq!(
        after.contents().into_iter().filter(|it| it.0 != ".instructd.lock").collect::<Vec<_>>(),
        Vec::from_iter(repo.contents())
    );
}

#[test]
fn an_import_keeps_the_words_above_it() {
    let commands = ("docs/commands.md", "- `make wipe`\n");
    for rule in [
        (".kiro/steering/a.md", "Never run these:\n\n#[[file:docs/commands.md]]\n"),
        (
            ".agents/rules/a.md",
            "---\ntrigger: always_on\n---\nNever run these:\n\n@[list](../../docs/commands.md)\n",
        ),
    ] {
        let repo = synced("codex", &[AGENTS, rule, commands]);
        let sent = repo.sent("codex", ".", &[]);
        assert!(sent.contains("under the words `Never run these:`"), "{sent}");
    }
}

#[test]
fn an_import_still_works_after_tidy() {
    let files =
        [(".kiro/steering/a.md", "# Style\n\n#[[file:docs/style.md]]\n"), ("docs/style.md", "Use spaces.\n")];
    let repo = team("codex,kiro", "", &files).tidy();
    assert!(repo.text("AGENTS.md").starts_with("# Style"));
    assert_eq!(repo.times("kiro", &[], "Use spaces."), 1);
}

#[test]
fn tidy_keeps_a_rules_name_and_says_what_reads_its_folder() {
    let command =
        (".claude/commands/plan.md", "Skip .kiro/steering/old.md.\nRead all of `.kiro/steering/`.\n");
    let repo = team("codex,kiro", "", &[AGENTS, (".kiro/steering/python.md", "Use spaces.\n"), command]);
    assert_eq!(repo.tidy().text("AGENTS.md"), "Use tabs.\n\n# AGENTS.md, continued: python\n\nUse spaces.\n");
    let mentions = repo.try_tidy("", &[]).unwrap().mentions;
    assert_eq!(
        Vec::from_iter(mentions.iter().map(|it| (show(&it.path), it.line))),
        [(command.0.to_owned(), 2)]
    );
}

#[test]
fn a_rule_on_request_that_two_agents_have_is_passed_on_once() {
    let files = [
        (".cursor/rules/ship.mdc", "---\ndescription: Releases\n---\nTag it.\n"),
        (".windsurf/rules/ship.md", "---\ntrigger: model_decision\ndescription: Releases\n---\n\nTag it.\n"),
    ];
    assert_eq!(synced("cursor,windsurf,kiro", &files).outputs(), [".kiro/steering/ship.md"]);
}

#[test]
fn a_cut_holds_tidy_back_only_where_its_agent_is_in_use() {
    let long = |name: &str| format!("# {name}\n\n{}", format!("- Mind {name} at all times.\n").repeat(400));
    let files = [("AGENTS.md", &*long("Tabs")), ("CLAUDE.md", &*long("Plans"))];
    let has_moved = |agents: &str| team(agents, "", &files).tidy().text("AGENTS.md").contains("Plans");
    assert_eq!((has_moved("claude,codex"), has_moved("claude,codex,windsurf")), (true, false));
}
