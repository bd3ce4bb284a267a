//! `instructd` with no command.

use crate::support::{Ran, Sandbox};

/// Three lines for all agents, and one that only Claude Code reads.
fn split() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Use tabs.\nTest first.\nKeep it short.\n");
    sandbox.write("repo/.claude/rules/names.md", "Name things well.\n");
    sandbox
}

fn overview_in(sandbox: &Sandbox, folder: &str) -> String {
    let shown = Ran::from(sandbox.command(&[]).current_dir(sandbox.path(folder)).output().unwrap()).ok();
    assert!(shown.lines().count() < 24 && shown.lines().all(|it| it.chars().count() <= 80), "{shown}");
    shown
}

fn overview(sandbox: &Sandbox) -> String {
    overview_in(sandbox, "repo")
}

#[track_caller]
fn row<'s>(shown: &'s str, agent: &str) -> &'s str {
    let row = shown.lines().find_map(|line| line.strip_prefix(&format!("  {agent} ")));
    row.unwrap_or_else(|| panic!("no {agent} in {shown}")).trim()
}

fn cures(shown: &str) -> Vec<&str> {
    shown.lines().filter_map(|line| line.strip_prefix("  instructd ")).collect()
}

#[test]
fn it_shows_each_agents_share_and_a_cure_that_works() {
    let sandbox = split();
    sandbox.place("home/.codex/x");
    let shown = overview(&sandbox);
    assert!(shown.starts_with("repo has 2 instruction files."), "{shown}");
    assert!(row(&shown, "Claude Code").starts_with("100%") && row(&shown, "Codex").starts_with("75%"));
    assert!(sandbox.run(&["sync"]).ok().contains("Codex         75% → 100%"));
    assert_eq!(cures(&shown), ["tidy", "connect"]);
    assert!(!sandbox.socket().exists() && sandbox.base.join("state").read_dir().unwrap().next().is_none());
    sandbox.place("repo/src/x");
    assert_eq!(row(&overview_in(&sandbox, "repo/src"), "Codex"), row(&shown, "Codex"));

    sandbox.run(&["sync", "--write"]).ok();
    let shown = overview(&sandbox);
    assert!(row(&shown, "Codex").starts_with("100%") && shown.contains("no problems"), "{shown}");
    assert_eq!(cures(&shown), [""; 0]);

    sandbox.write("repo/.claude/rules/names.md", "Name things very well.\n");
    assert_eq!(cures(&overview(&sandbox))[0], "tidy");
}

#[test]
fn an_agent_that_sync_does_not_know_of_is_named_in_the_cure() {
    let sandbox = split();
    sandbox.write("repo/web/AGENTS.md", "Use hooks.\n").place("home/.config/zed/x");
    let shown = overview(&sandbox);
    let cure = cures(&shown).into_iter().find(|it| it.starts_with("sync")).unwrap();
    assert_eq!(cure, "sync --write -d zed");
    sandbox.run(&Vec::from_iter(cure.split(' '))).ok();
    let shown = overview(&sandbox);
    assert!(row(&shown, "Zed").starts_with("80%") && row(&shown, "Zed").ends_with("pointed to the rest"));
    assert_eq!(cures(&shown), [""; 0]);
}

#[test]
fn a_hook_that_delivers_the_rest_leaves_nothing_to_cure() {
    let sandbox = split();
    sandbox.write("repo/.claude/rules/style.md", "Be kind.\n").write("repo/GEMINI.md", "@AGENTS.md\n");
    sandbox.write("repo/.instructd.toml", "version = 1\nagents = ['claude', 'gemini']\n");
    sandbox.run(&["hook", "install", "gemini"]).ok();
    let shown = overview(&sandbox);
    assert!(row(&shown, "Gemini CLI").ends_with("its hook delivers the rest"), "{shown}");
    assert_eq!(cures(&shown), [""; 0]);

    sandbox.run(&["hook", "off"]).ok();
    assert_eq!(cures(&overview(&sandbox)), ["tidy"]);
}

#[test]
fn a_hook_that_is_not_approved_delivers_nothing() {
    let sandbox = split();
    sandbox.run(&["hook", "install", "codex"]).ok();
    let shown = overview(&sandbox);
    assert!(!shown.contains("delivers") && cures(&shown) == ["hook status"], "{shown}");
}

#[test]
fn a_problem_that_the_doctor_can_fix_is_shown_with_that_command() {
    let sandbox = Sandbox::new();
    let shown = overview(sandbox.write("repo/agents.md", "Use tabs.\n").write("home/.codex/config.toml", ""));
    assert!(shown.contains(": agents.md\n") && cures(&shown)[0] == "doctor --fix", "{shown}");
}

#[test]
fn no_files_and_no_agent_are_said_in_words() {
    let sandbox = Sandbox::new();
    assert!(overview(&sandbox).starts_with("repo has no instruction files yet."));
    let shown = overview(sandbox.write("repo/AGENT.md", "Use tabs.\n"));
    assert!(shown.contains("no sign of any agent") && row(&shown, "Zed").starts_with("100%"), "{shown}");
    assert_eq!(cures(&shown), [""; 0]);
}

#[test]
fn outside_a_repository_it_gives_help_and_examines_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("home/AGENTS.md", "Mine.").write("plain/AGENTS.md", "Theirs.").place("home/.git/x");
    for folder in ["home", "plain", "/"] {
        assert!(overview_in(&sandbox, folder).contains("Run it in a git repository"), "{folder}");
    }
}

#[test]
fn a_file_that_keeps_sync_from_running_is_a_problem_and_sync_is_no_cure() {
    for file in [".instructd.toml", ".instructd.lock"] {
        let sandbox = split();
        let shown = overview(
            sandbox.write(format!("repo/{file}"), "agents = [").write("repo/.codex/config.toml", ""),
        );
        assert!(shown.contains(&format!(": {file}")) && !shown.contains("sync --write"), "{shown}");
    }
}

#[test]
fn every_agent_and_hostile_names_still_fit_one_screen() {
    let sandbox = split();
    let team = Vec::from_iter(instructd_agents::all().map(|agent| agent.id));
    sandbox.write("repo/.instructd.toml", format!("agents = {team:?}"));
    let folder = format!("repo/{}\u{1b}[2J\n\u{202e}", "long ".repeat(40));
    sandbox
        .write(format!("{folder}/agents.md"), "One.")
        .write(format!("{folder}/CLAUDE.md"), "A\u{200b}b @x.md");
    let shown = overview(&sandbox);
    assert!(!shown.contains(['\u{1b}', '\u{202e}']) && shown.contains(r"\u{1b}[2J\n"), "{shown}");
    assert!(instructd_agents::all().all(|it| !it.is_real() || shown.contains(it.name)), "{shown}");
}

#[test]
fn a_hook_in_a_file_that_its_agent_ignores_delivers_nothing() {
    let sandbox = split();
    sandbox.write("repo/.windsurfrules", "Be kind.\n").write("home/.claude/settings.json", "{} // mine");
    sandbox.run(&["hook", "install", "claude"]).ok();
    let shown = overview(&sandbox);
    assert!(!shown.contains("delivers") && cures(&shown)[0] == "hook status", "{shown}");
}

#[test]
fn sync_is_no_cure_for_an_agent_that_it_could_not_reach() {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/.instructd.toml", "agents = ['codex', 'gemini']")
        .write("repo/.gitignore", "AGENTS*.md\n");
    sandbox.write("repo/.cursor/rules/py.mdc", "---\nglobs: *.py\n---\nUse types.\n").write("repo/a.py", "");
    assert!(sandbox.run(&["sync", "--write"]).ok().contains("Codex still lacks"));
    let shown = overview(&sandbox);
    assert!(row(&shown, "Gemini CLI").ends_with("pointed to the rest"), "{shown}");
    assert!(row(&shown, "Codex").ends_with('░') && cures(&shown).is_empty(), "{shown}");
}

#[test]
fn an_edit_in_syncs_output_is_not_cured_by_a_write_that_would_be_refused() {
    let sandbox = split();
    sandbox.write("repo/.instructd.toml", "agents = ['claude', 'codex']").run(&["sync", "--write"]).ok();
    sandbox.write("repo/AGENTS.md", sandbox.read("repo/AGENTS.md").replace("things well", "things badly"));
    assert_eq!(cures(&overview(&sandbox)), ["sync"]);
    assert!(sandbox.run(&["sync"]).ok().contains("things badly"));
}

#[test]
fn a_loss_that_the_shares_do_not_count_is_said_to_hold_only_here() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/AGENTS.md", "Use tabs.\n").write("repo/CLAUDE.local.md", "Mine.\n");
    let shown = overview(sandbox.write("repo/.gitignore", "CLAUDE.local.md\n"));
    assert!(
        shown.contains("In a fresh clone, each") && row(&shown, "Claude Code").starts_with("100%"),
        "{shown}"
    );
    assert!(shown.contains("only on this machine: CLAUDE.local.md shadows it"), "{shown}");
}

#[test]
fn a_repository_with_only_skills_gets_its_cure_too() {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/.instructd.toml", "agents = ['claude', 'codex']")
        .write("repo/.claude/skills/ship/SKILL.md", "---\nname: ship\ndescription: Ships.\n---\nTag it.\n");
    assert_eq!(cures(&overview(&sandbox)), ["sync --write"]);
    sandbox.run(&["sync", "--write"]).ok();
    assert!(!overview(&sandbox).contains("problem"));
}

#[test]
fn sync_is_no_cure_for_a_skill_that_only_people_may_call() {
    let sandbox = Sandbox::new();
    let skill = "---\nname: ship\ndescription: Ships.\ndisable-model-invocation: true\n---\nTag it.\n";
    sandbox
        .write("repo/.instructd.toml", "agents = ['claude', 'codex']")
        .write("repo/AGENTS.md", "Use tabs.\n");
    sandbox
        .write("repo/.agents/skills/wipe/SKILL.md", "---\nname: wipe\ndescription: Wipes.\n---\nDrop it.\n")
        .write("repo/.agents/skills/wipe/agents/openai.yaml", "policy: {allow_implicit_invocation: false}");
    let shown = overview(sandbox.write("repo/.claude/skills/ship/SKILL.md", skill));
    assert!(sandbox.run(&["sync"]).ok().contains("There is nothing to write."));
    assert!(shown.contains("no problems") && cures(&shown).is_empty(), "{shown}");
}
