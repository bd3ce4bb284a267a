//! The doctor, tidy and sync, for an agent that follows no symlink.

use super::*;

const SIGNS: [(&str, &str); 2] = [(".factory/settings.json", "{}"), (".claude/settings.json", "{}")];
const NESTED: (&str, &str) = ("api/AGENTS.md", "Version it.\n");
const NESTED_LINK: (&str, &str) = ("api/CLAUDE.md", "-> AGENTS.md");
const ROOT_LINK: (&str, &str) = ("CLAUDE.md", "-> AGENTS.md");

#[track_caller]
fn gets_each_once(repo: &Repo) {
    for (agent, words) in ["claude", "droid"].iter().flat_map(|it| [(it, "Use tabs."), (it, "Version it.")]) {
        assert_eq!(repo.times(agent, &["api/a.rs"], words), 1, "{agent}, {words}: {:#?}", repo.contents());
    }
}

#[test]
fn a_link_in_the_root_costs_nothing() {
    repo(&SIGNS).with(&[AGENTS, ROOT_LINK]).has_no_finding();
}

#[test]
fn a_nested_link_loses_both_files_and_an_import_mends_that() {
    let linked = repo(&SIGNS).with(&[AGENTS, ROOT_LINK, NESTED, NESTED_LINK]);
    linked.warns(
        "out_of_reach api/AGENTS.md",
        "replace the link api/CLAUDE.md with a file that holds the line `@AGENTS.md`",
    );
    let mut mended = linked.clone();
    mended.files.remove(&locate(NESTED_LINK.0));
    let mended = mended.with(&[(NESTED_LINK.0, "@AGENTS.md\n")]);
    mended.is_quiet();
    gets_each_once(&mended);
    gets_each_once(&linked.tidy());
}

#[test]
fn without_a_sign_of_the_agent_nothing_tells_of_it() {
    repo(&[AGENTS, ROOT_LINK, NESTED, NESTED_LINK]).is_quiet();
    repo(&[("DESIGN.md", "See `src/gone.rs`, and [this](gone.md).\n")]).has_no_finding();
}

#[test]
fn no_plan_makes_a_link_that_hides_a_file() {
    let start = repo(&SIGNS).with(&[AGENTS, CLAUDE, NESTED]);
    for after in [start.tidy(), start.sync(), start.fixed()] {
        gets_each_once(&after);
    }
    gets_each_once(&repo(&SIGNS).with(&[("CLAUDE.md", AGENTS.1), ("api/CLAUDE.md", NESTED.1)]).tidy());
}

#[test]
fn sync_copies_a_linked_file_to_where_only_that_agent_looks() {
    let linked = team("codex,droid", "", &[("docs/rules.md", AGENTS.1), ("AGENTS.md", "-> docs/rules.md")]);
    linked.warns("out_of_reach AGENTS.md", "replace the link AGENTS.md with a copy");
    let synced = linked.sync();
    synced.is_quiet();
    assert_eq!(synced.outputs(), [".factory/AGENTS.md"]);
    assert_eq!(["codex", "droid"].map(|agent| synced.times(agent, &[], "Use tabs.")), [1, 1]);
}

#[test]
fn two_names_in_one_folder_change_places() {
    let linked = team("gemini,droid", "", &[("GEMINI.md", AGENTS.1), ("AGENTS.md", "-> GEMINI.md")]);
    let advice = linked.finding("out_of_reach AGENTS.md").fix.unwrap().message;
    assert!(advice.starts_with("move GEMINI.md to AGENTS.md, and make GEMINI.md the link"), "{advice}");
}

#[test]
fn a_personal_file_that_is_linked_from_dotfiles_is_reported() {
    let linked = repo(&[
        ("~/dotfiles/AGENTS.md", "Be brief.\n"),
        ("~/.factory/AGENTS.md", "-> ../dotfiles/AGENTS.md"),
    ]);
    linked.warns("out_of_reach ~/.factory/AGENTS.md", "with a copy of what it leads to");
}
