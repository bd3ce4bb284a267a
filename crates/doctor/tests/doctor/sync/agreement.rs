//! The overview, the doctor, its fixes, tidy, sync and the hook agree with each other on random repositories, and with
//! what the dialects send. Each file has a word of its own, by which it is traced. `PROPTEST_CASES` asks for more.

use instructd_agents::{Agent, Start};
use instructd_context::{Documents, Expected, KnownSections};
use instructd_proto::wire::Reason;
use instructd_proto::wire::doctor::{Finding, Severity};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;

const FOLDERS: [&str; 4] = ["", "api/", "api/v2/", "web/"];
const SIGNS: [&str; 7] = [
    ".codex/config.toml",
    ".zed/settings.json",
    ".pi/settings.json",
    "opencode.json",
    ".cursor/rules/",
    ".qwen/",
    "~/.gemini/",
];
/// A name, and the text of such a file.
const KINDS: [(&str, &str); 15] = [
    ("AGENTS.md", "WORD"),
    ("AGENTS.md", "- Use tabs.\n\n# More\n\nWORD"),
    ("CLAUDE.md", "WORD"),
    ("CLAUDE.md", "* Use tabs."),
    ("CLAUDE.md", "@AGENTS.md"),
    ("CLAUDE.md", "-> AGENTS.md"),
    ("CLAUDE.md", "@notes.md\n\nWORD"),
    ("notes.md", "WORD"),
    ("GEMINI.md", "WORD"),
    (".github/copilot-instructions.md", "WORD"),
    (".claude/rules/all.md", "WORD"),
    (".cursor/rules/all.mdc", "---\nalwaysApply: true\n---\nWORD"),
    (".claude/rules/sql.md", "---\npaths: ['**/*.sql']\n---\nWORD"),
    (".cursor/rules/sql.mdc", "---\nglobs: **/*.sql\n---\nWORD"),
    (".claude/skills/one/SKILL.md", "---\nname: one\ndescription: For one\n---\nDo it."),
];

fn repos() -> impl Strategy<Value = Vec<(String, String)>> {
    let file = (prop_oneof![Just(""), select(&FOLDERS[..])], select(&KINDS[..]));
    (prop::collection::vec(file, 1..6), subsequence(&SIGNS[..], 0..3)).prop_map(|(files, signs)| {
        let files = files.into_iter().enumerate();
        let files = files.map(|(at, (folder, (name, text)))| {
            (format!("{folder}{name}"), text.replace("WORD", &format!("Mind word{at}_.")))
        });
        let signs = signs
            .into_iter()
            .map(|it| (it.to_owned(), if it.ends_with(".json") { "{}" } else { "" }.to_owned()));
        BTreeMap::from_iter(files.chain(signs)).into_iter().collect()
    })
}

/// Its user lets each agent work here.
fn trusting(files: &[(String, String)]) -> Repo {
    let files = Vec::from_iter(files.iter().map(|(path, text)| (&**path, &**text)));
    let mut repo = repo(&[("api/v2/a.sql", ""), ("web/a.sql", "")]).with(&files);
    repo.params.trusted = Some(true);
    let options = |it: &Agent| Some((it.dialect(), (it.once_trusted)(Path::new(ROOT)).as_object()?.clone()));
    repo.params.options = instructd_agents::all().filter_map(options).collect();
    repo
}

/// The files with a word that `universal` has and `agent` is not sent, from any start and after any read.
fn missed(repo: &Repo, agent: &Agent) -> Vec<(String, String)> {
    let has_instructions = |folder: &str| {
        let names = instructd_agents::names::all().iter();
        folder.is_empty()
            || names.into_iter().any(|name| {
                repo.view().is_folder(&locate(&format!("{folder}{}", name.spec.name)))
                    || repo.view().is_file(&locate(&format!("{folder}{}", name.spec.name)))
            })
    };
    let mut missed = Vec::new();
    for start in
        FOLDERS.iter().filter(|it| has_instructions(it) && (it.is_empty() || agent.start == Start::Cwd))
    {
        for read in FOLDERS.iter().filter(|it| it.starts_with(start)).map(|it| format!("{it}a.sql")) {
            let mut query = repo.query(agent.id, start, &[&read]);
            (query.trusted, query.options) =
                (Some(true), repo.params.options.get(&agent.dialect()).cloned().unwrap_or_default());
            let answer = instructd_agents::predict(&repo.view(), &host(), &query).unwrap().answer;
            let awaits_approval = answer.skipped.iter().any(|it| it.reason == Reason::NeedsApproval);
            let sent: String = answer.sources.into_iter().flat_map(|it| it.content).collect();
            let expected = Expected::of(&repo.view(), &host(), &query, &Documents::default()).unwrap();
            let by_the_hook: String = expected
                .gaps(KnownSections::of(&expected.own), |_| true)
                .iter()
                .map(|gap| gap.text())
                .collect();
            query.options = [("reader".to_owned(), agent.id.into())].into_iter().collect();
            query.dialect = Some(Dialect::new("universal"));
            for source in instructd_agents::predict(&repo.view(), &host(), &query).unwrap().answer.sources {
                let text = source.content.unwrap_or_default();
                let Some(word) = text.split_whitespace().find(|it| it.starts_with("word")) else { continue };
                let path = show(source.real_path.as_ref().or(source.path.as_ref()).unwrap());
                // In a subfolder, the hook gives at the start what a rule for that folder gives on the first read.
                let is_kept_back = expected.kept.iter().any(|it| show(&it.path) == path)
                    || expected.withheld.iter().any(|it| show(&it.path) == path);
                assert!(
                    is_kept_back
                        || sent.contains(word) != by_the_hook.contains(word)
                        || sent.contains(word) && !start.is_empty(),
                    "the hook, {} in `{start}`: {path} for {read}: {sent} | {by_the_hook}",
                    agent.id
                );
                missed.extend(
                    (!is_kept_back && !awaits_approval && !sent.contains(word)).then(|| (path, read.clone())),
                );
            }
        }
    }
    missed
}

fn names(finding: &Finding, path: &Path) -> bool {
    finding.related.iter().chain([&finding.path]).any(|it| **it == *path)
}

fn is_still_there(finding: &Finding, later: &[Finding]) -> bool {
    let shares_an_agent = |it: &Finding| it.dialects.iter().any(|agent| finding.dialects.contains(agent));
    later.iter().any(|it| {
        it.severity != Severity::Note
            && (it.code, &it.path, &it.message) == (finding.code, &finding.path, &finding.message)
            && shares_an_agent(it)
    })
}

fn added_by(command: &str) -> &str {
    command.split_once(" -d ").map_or("", |it| it.1.split('`').next().unwrap())
}

fn check(repo: &Repo) -> Option<Repo> {
    let Overview { diagnosis, agents, tidy, sync } = repo.overview();
    for shares in agents.iter().filter(|it| diagnosis.in_use.contains(&it.agent.dialect())) {
        let (agent, is_whole) = (shares.agent, shares.shares.iter().all(|it| it.is_whole()));
        for (path, read) in missed(repo, agent) {
            assert!(!is_whole, "{} has 100%, and lacks {path} for {read}", agent.id);
            let is_about_it = |it: &Finding| it.dialects.contains(&agent.dialect()) || it.dialects.is_empty();
            let is_named = |it: &Finding| {
                names(it, &locate(&path))
                    || path.ends_with("notes.md")
                    || names(it, &locate(&path).with_file_name("CLAUDE.md"))
            };
            assert!(
                diagnosis.findings.iter().any(|it| is_about_it(it) && is_named(it)),
                "{} lacks {path} without a finding",
                agent.id
            );
        }
    }

    let fixable = Vec::from_iter(
        diagnosis.findings.iter().filter(|it| it.fix.as_ref().is_some_and(|fix| !fix.edits.is_empty())),
    );
    if !fixable.is_empty() {
        let fixed = repo.fixed();
        assert_ne!(fixed.contents(), repo.contents(), "an empty fix is advised");
        let later = fixed.findings();
        assert!(
            later.iter().flat_map(|it| &it.fix).all(|fix| fix.edits.is_empty()),
            "a fix is advised again"
        );
        fixable.iter().for_each(|it| assert!(!is_still_there(it, &later), "the fix leaves {it:#?}"));
    }

    for finding in &diagnosis.findings {
        let Some((_, command)) = finding.fix.as_ref().unwrap().message.split_once("or let `instructd sync")
        else {
            continue;
        };
        let plan = repo.try_plan(added_by(command)).unwrap();
        assert!(!plan.is_done(), "the doctor advises an empty sync");
        assert!(!is_still_there(finding, &repo.after(&plan).findings()), "sync leaves {finding:#?}");
    }
    for finding in &diagnosis.findings {
        let Some((_, command)) = finding.fix.as_ref().unwrap().message.split_once("or let `instructd tidy")
        else {
            continue;
        };
        let plan = repo.try_tidy(added_by(command), &[]).unwrap();
        assert!(
            !plan.is_done() && !is_still_there(finding, &repo.after_batch(&plan.batch).findings()),
            "tidy leaves {finding:#?}"
        );
    }
    if let Some(advice) = tidy {
        let plan = repo.try_tidy(added_by(&advice.command), &[]).unwrap();
        assert!(
            !plan.is_done() && repo.after_batch(&plan.batch).overview().tidy.is_none(),
            "tidy is advised in vain"
        );
    }
    let Some(SyncAdvice::Write { command, .. }) = sync else { return None };
    let plan = repo.try_plan(added_by(&command)).unwrap();
    assert!(!plan.is_done(), "the overview advises an empty sync");
    let after = repo.after(&plan);
    for shown in after.overview().agents {
        let Some(planned) = plan.agents.iter().find(|it| it.dialect == shown.agent.dialect()) else {
            continue;
        };
        assert_eq!(planned.shares, shown.shares, "the plan's share for {}", shown.agent.id);
    }
    Some(after)
}

/// Trees on which the features once disagreed. Random ones meet them only among thousands.
#[test]
fn they_agree_on_rare_trees() {
    let sql = "---\npaths: ['**/*.sql']\n---\nMind word1_.";
    let always = "---\nalwaysApply: true\n---\nMind word2_.";
    let (first, second, link) = ("Mind word1_.", "Mind word2_.", "-> AGENTS.md");
    let trees: [&[(&str, &str)]; 7] = [
        &[
            (".claude/rules/sql.md", sql),
            ("api/.cursor/rules/all.mdc", always),
            ("api/v2/.github/copilot-instructions.md", "Go."),
            ("~/.gemini/", ""),
        ],
        &[
            (".claude/rules/all.md", first),
            ("CLAUDE.md", second),
            ("web/CLAUDE.md", link),
            (".kimi-code/mcp.json", "{}"),
        ],
        &[
            (".github/copilot-instructions.md", "Go."),
            ("api/.claude/rules/sql.md", sql),
            ("api/v2/CLAUDE.md", second),
        ],
        &[
            ("AGENTS.md", first),
            ("CLAUDE.md", link),
            ("opencode.json", "{}"),
            ("web/.claude/rules/all.md", second),
        ],
        &[
            (".github/copilot-instructions.md", first),
            ("CLAUDE.md", second),
            ("api/CLAUDE.md", link),
            (".kiroignore", ""),
        ],
        &[(".cursor/rules/", ""), ("AGENTS.md", first), ("api/CLAUDE.md", second), ("web/CLAUDE.md", link)],
        &[("AGENTS.md", "Go."), ("CLAUDE.md", first), ("GEMINI.md", second), ("api/AGENTS.md", "Stop.")],
    ];
    for tree in trees {
        let synced = check(&trusting(&Vec::from_iter(tree.iter().map(|it| (it.0.into(), it.1.into())))));
        assert!(synced.is_none_or(|it| check(&it).is_none()), "sync is advised again");
    }
}

#[allow(clippy::disallowed_methods, reason = "it is a setting of the test, and of no agent")]
fn cases() -> u32 {
    std::env::var("PROPTEST_CASES").map_or(200, |it| it.parse().unwrap())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: cases(),
        rng_seed: RngSeed::Fixed(24),
        failure_persistence: None,
        max_shrink_iters: 12,
        ..ProptestConfig::default()
    })]

    #[test]
    fn all_features_tell_the_same(files in repos()) {
        if let Some(synced) = check(&trusting(&files)) {
            assert!(check(&synced).is_none(), "sync is advised again");
            let advice = Vec::from_iter(synced.findings().into_iter().flat_map(|it| it.fix).map(|it| it.message));
            assert!(advice.iter().all(|it| !it.contains("instructd sync")), "{advice:?}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: cases() / 4,
        rng_seed: RngSeed::Fixed(28),
        failure_persistence: None,
        max_shrink_iters: 12,
        ..ProptestConfig::default()
    })]

    #[test]
    fn so_they_do_for_agents_that_need_a_sign(files in repos()) {
        let signs = [(".factory/settings.json", "{}"), (".kimi-code/mcp.json", "{}")];
        if let Some(synced) = check(&trusting(&files).with(&signs)) {
            assert!(check(&synced).is_none(), "sync is advised again");
        }
    }

    #[test]
    fn so_they_do_for_agents_that_are_known_from_their_docs(files in repos()) {
        let signs = [(".agent/workflows/a.md", "Ship.\n"), (".devin/config.json", "{}"), (".kiroignore", "")];
        if let Some(synced) = check(&trusting(&files).with(&signs)) {
            assert!(check(&synced).is_none(), "sync is advised again");
        }
    }
}
