//! Losses that only one agent has.

use crate::support::repo;

const AGENTS: (&str, &str) = ("AGENTS.md", "Use tabs.\n");

#[test]
fn kimi_codes_system_file_needs_a_placeholder() {
    let with = |text| repo(&[AGENTS, ("~/.kimi-code/SYSTEM.md", text)]);
    with("Be brief.\n")
        .warns("shadowed AGENTS.md", "add the lines `${agents_md}` and `${skills}` to SYSTEM.md");
    with("Be brief.\n\n${agents_md}\n\nBe kind.\n").has_no_finding();
}

#[test]
fn a_page_among_skills_is_no_loss_though_kimi_code_takes_it_for_one() {
    let skill =
        (".agents/skills/ship/SKILL.md", "---\nname: ship\ndescription: Cuts a release.\n---\nTag it.\n");
    repo(&[AGENTS, skill, (".agents/skills/README.md", "# Our skills\n"), (".kimi-code/", "")])
        .has_no_finding();
}

#[test]
fn a_lower_case_name_is_still_wrong_for_the_agents_that_mind() {
    let files = [AGENTS, ("api/agents.md", "Version it.\n"), (".kimi-code/", ""), (".factory/", "")];
    assert_eq!(repo(&files).grave(), ["wrong_case api/agents.md"]);
}

#[test]
fn droid_never_reads_a_large_nested_file() {
    let large = "Version it.\n\n".repeat(3_500);
    repo(&[AGENTS, ("api/AGENTS.md", &large)])
        .asking("droid")
        .warns("over_budget api/AGENTS.md", "no read brings it");
}
