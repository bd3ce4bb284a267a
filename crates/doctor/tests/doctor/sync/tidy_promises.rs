//! The promises of tidy, on random repositories. Each section has a word of its own, by which it is traced.

use std::collections::BTreeSet;

use instructd_plan::tidy::Risk;
use instructd_proto::wire::Reason;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;

const FOLDERS: [&str; 3] = ["", "api/", "web/"];
const AGENT_IDS: [&str; 7] = ["claude", "codex", "gemini", "opencode", "copilot", "cursor", "zed"];
const NAMES: [(&str, &str); 9] = [
    ("AGENTS.md", ""),
    ("CLAUDE.md", ""),
    ("CLAUDE.md", "@AGENTS.md\n\n"),
    ("GEMINI.md", ""),
    (".cursorrules", ""),
    (".github/copilot-instructions.md", ""),
    (".claude/rules/all.md", ""),
    (".cursor/rules/all.mdc", "---\nalwaysApply: true\n---\n"),
    (".cursor/rules/sql.mdc", "---\nglobs: **/*.sql\n---\n"),
];
const BODIES: [&str; 7] = [
    "Mind WORDa.\n",
    "# Shop\n\n## Never\n\n- WORDa\n\n## Always\n\n- WORDb\n",
    "# CLAUDE.md\n\n## Build\n\nRun WORDa.\n\n### Never\n\n- WORDb\n",
    "## Style\n\n- word_common\n",
    "## Style\n\n- word_common\n- WORDa\n",
    "## Git\n\nRebase WORDa.\n\n## For Claude\n\nPlan WORDb.\n",
    "# Legacy\n\n## Style\n\n- WORDa\n",
];

fn repos() -> impl Strategy<Value = (Vec<(String, String)>, Vec<&'static str>, bool)> {
    let file = (prop_oneof![Just(""), select(&FOLDERS[..])], select(&NAMES[..]), select(&BODIES[..]));
    let files = prop::collection::vec(file, 1..6).prop_map(|files| {
        let numbered = files.into_iter().zip('a'..).map(|((folder, (name, head), body), letter)| {
            (format!("{folder}{name}"), format!("{head}{}", body.replace("WORD", &format!("word_{letter}"))))
        });
        BTreeMap::from_iter(numbered).into_iter().collect()
    });
    (files, subsequence(&AGENT_IDS[..], 1..5), any::<bool>())
}

/// Each word that the agent is sent, under its headings, with how often. `None` if it awaits an approval.
fn traced(
    repo: &Repo,
    agent: &str,
    start: &str,
    reads: &[&str],
) -> Option<BTreeMap<(String, Vec<String>), usize>> {
    let answer =
        instructd_agents::predict(&repo.view(), &host(), &repo.query(agent, start, reads)).unwrap().answer;
    let mut found = BTreeMap::new();
    for source in &answer.sources {
        // An agent that puts an import's text in place has it under that file's own headings.
        let files = source.path.iter().chain(&source.imports).filter_map(|path| repo.view().read(path).ok());
        for text in files.map(|file| String::from_utf8_lossy(&file.bytes).into_owned()) {
            let mut above: Vec<&str> = Vec::new();
            for line in text.lines() {
                let level = line.bytes().take_while(|it| *it == b'#').count();
                above.retain(|it| level == 0 || it.bytes().take_while(|it| *it == b'#').count() < level);
                above.extend((level > 0).then_some(line));
                let headings =
                    Vec::from_iter(above.iter().filter(|it| !it.contains(".md")).map(|it| it.to_string()));
                let is_for_it = agent == "claude" || !above.contains(&"## For Claude");
                let word = line
                    .split([' ', '.'])
                    .find(|it| it.starts_with("word_"))
                    .filter(|word| is_for_it && source.content.as_ref().is_some_and(|it| it.contains(word)));
                word.into_iter()
                    .for_each(|word| *found.entry((word.to_owned(), headings.clone())).or_default() += 1);
            }
        }
    }
    answer.skipped.iter().all(|it| it.reason != Reason::NeedsApproval).then_some(found)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 80,
        rng_seed: RngSeed::Fixed(25),
        failure_persistence: None,
        max_shrink_iters: 12,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_section_still_reaches_each_agent_at_its_time_and_under_its_headings((files, agents, links) in repos()) {
        let files = Vec::from_iter(files.iter().map(|(path, text)| (&**path, &**text)));
        let before = team(&agents.join(","), &format!("links = {links}"), &[("api/a.sql", ""), ("web/a.rs", "")]).with(&files);
        let (plan, tidied) = (before.try_tidy("", &[]).unwrap(), before.tidy());
        let synced = tidied.sync();
        assert!(synced.try_tidy("", &[]).unwrap().is_done(), "{:#?}", synced.contents());
        let places: [(&str, &[&str]); 5] = [(".", &[]), (".", &["api/a.sql"]), (".", &["web/a.rs"]), ("api", &[]), ("web", &[])];
        for (agent, (start, reads)) in AGENT_IDS.iter().flat_map(|agent| places.map(|place| (*agent, place))) {
            let [Some(had), Some(has), at_last] = [&before, &tidied, &synced].map(|repo| traced(repo, agent, start, reads)) else { continue };
            let context = || format!("{agent} in {start} reads {reads:?}: {:#?}", tidied.contents());
            assert!(had.keys().all(|it| has.contains_key(it)), "lost: {}", context());
            let known = BTreeSet::from_iter(instructd_agents::all().flat_map(|it| traced(&before, it.id, start, reads)).flat_map(|it| it.into_keys()));
            let is_unread = |word: &str| files.iter().any(|(path, text)| text.contains(word) && !path.contains("sql") && (start != "." || !reads.is_empty() || !path.starts_with("api") && !path.starts_with("web")));
            assert!(has.keys().all(|it| known.contains(it) || is_unread(&it.0)), "too early, or under other headings: {}", context());
            if agents.contains(&agent) {
                let is_pointed_to = synced.sent(agent, start, reads).contains("read `");
                assert!(is_pointed_to || at_last.is_none_or(|it| had.keys().all(|key| it.contains_key(key))), "lost by sync: {}", context());
                let repeats = |words: &BTreeMap<_, usize>| words.values().map(|times| times - 1).sum::<usize>();
                let is_named = plan.risks.iter().any(|risk| matches!(risk, Risk::Repeat { .. }));
                assert!(repeats(&has) <= repeats(&had) || is_named, "more repeats: {}", context());
            }
        }
    }
}
