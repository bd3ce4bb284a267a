//! The seven promises of sync, on random repositories. Each file has a word of its own, by which it is traced.

use std::collections::{BTreeSet, HashSet};

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use super::*;

const FOLDERS: [&str; 4] = ["", "api/", "api/v2/", "web/"];
const ALL: [&str; 13] = [
    "zed", "zett", "claude", "codex", "gemini", "opencode", "copilot", "cursor", "pi", "cline", "qwen",
    "kilo", "vscode",
];

/// A name, and what stands above the text. A scope is always `*.sql` in the file's folder.
const KINDS: [(&str, &str); 16] = [
    ("AGENTS.md", ""),
    ("AGENTS.md", "@docs/more.md\n\n"),
    ("CLAUDE.md", ""),
    ("CLAUDE.md", "@AGENTS.md\n\n"),
    ("GEMINI.md", "See @.env first.\n\n"),
    (".cursorrules", ""),
    (".github/copilot-instructions.md", ""),
    (".claude/rules/all.md", ""),
    (".cursor/rules/all.mdc", "---\nalwaysApply: true\n---\n"),
    (".claude/rules/sql.md", "---\npaths: ['*.sql']\n---\n"),
    (".cursor/rules/sql.mdc", "---\nglobs: *.sql\n---\n"),
    (".github/instructions/sql.instructions.md", "---\napplyTo: '**/*.sql'\n---\n"),
    (".cursor/rules/ask.mdc", "---\ndescription: For WORD\n---\n"),
    (".claude/skills/one/SKILL.md", "---\nname: one\ndescription: For WORD\n---\n"),
    (".agents/skills/two/SKILL.md", "---\nname: two\ndescription: For WORD\n---\n"),
    ("docs/more.md", ""),
];

/// Links, some of which lead outside, and other things that are in the way.
const OBSTACLES: [(&str, &str); 10] = [
    ("CLAUDE.md", "-> AGENTS.md"),
    ("GEMINI.md", "-> ../outside/GEMINI.md"),
    ("api/AGENTS.md", "-> /src/outside/GEMINI.md"),
    ("web/.claude", "-> ../../outside"),
    (".agents", "-> ../outside"),
    (".gitattributes", "-> ../outside/attributes"),
    ("web/CLAUDE.md", "-> ../.git/HEAD"),
    ("web/gemini.md", "A page.\n"),
    ("opencode.json", "{\r\n  // Ours\r\n  \"instructions\": []\r\n}"),
    ("api/.gitignore", ".cursor/\n"),
];

/// What only this machine has.
const PRIVATE: [(&str, &str); 8] = [
    (".env", "SECRET\n"),
    ("CLAUDE.local.md", "SECRET\n"),
    ("api/CLAUDE.local.md", "SECRET\n"),
    ("private/AGENTS.md", "SECRET\n"),
    (".claude/settings.local.json", "{\"claudeMdExcludes\": [\"**\"]}"),
    ("../CLAUDE.md", "SECRET\n"),
    ("~/.gemini/settings.json", "{\"context\": {\"fileName\": \"AGENTS.md\"}}"),
    ("~/.claude/skills/own/SKILL.md", "---\nname: own\ndescription: SECRET\n---\n"),
];

#[derive(Clone, Debug)]
struct Case {
    files: Vec<(String, String)>,
    team: Vec<&'static str>,
    links: bool,
}

fn cases() -> impl Strategy<Value = Case> {
    let folder = prop_oneof![Just(""), select(&FOLDERS[..])];
    let lines = prop_oneof![12 => Just(1), 1 => Just(500)];
    let file = (folder, select(&KINDS[..]), lines, 0..6_u8);
    let parts =
        (prop::collection::vec(file, 1..9), subsequence(&OBSTACLES[..], 0..3), subsequence(&ALL[..], 1..6));
    (parts, any::<bool>()).prop_map(|((files, obstacles, team), links)| {
        let files = files.into_iter().enumerate().map(|(number, (folder, (name, head), lines, style))| {
            let filler = (1..lines).map(|line| format!("- Point {line} of file {number} says some more.\n"));
            let text = format!("{head}Mind WORD.\n\n{}Last of WORD_\n", String::from_iter(filler));
            let text = match (style, text.replace("WORD", &format!("WORD{number}"))) {
                (0, text) => text.replace('\n', "\r\n"),
                (1, text) => format!("\u{feff}{}", text.trim_end()),
                (_, text) => text,
            };
            (format!("{folder}{name}"), text)
        });
        let is_clear =
            |(path, _): &(String, _)| obstacles.iter().all(|(it, _)| !Path::new(path).starts_with(it));
        let files = Vec::from_iter(files.filter(is_clear));
        let obstacles = obstacles.iter().map(|(path, text)| (path.to_string(), text.to_string()));
        Case {
            files: BTreeMap::from_iter(files.into_iter().chain(obstacles)).into_iter().collect(),
            team,
            links,
        }
    })
}

impl Case {
    fn repo(&self) -> Repo {
        let always = [
            (".gitignore", ".env\nprivate/\n"),
            ("../outside/GEMINI.md", "SECRET\n"),
            ("../outside/attributes", ""),
            ("sub/CLAUDE.md", "SECRET\n"),
            ("api/v2/a.sql", ""),
            ("web/a.sql", ""),
        ];
        let files = Vec::from_iter(self.files.iter().map(|(path, text)| (&**path, &**text)));
        team(&self.team.join(","), &format!("links = {}", self.links), &always)
            .with_git_in("sub")
            .with(&files)
    }

    /// Each file's path, and the words at its end.
    fn words(&self) -> impl Iterator<Item = (&str, &str)> {
        self.files.iter().filter_map(|(path, text)| Some((&**path, text[text.find("Last of")?..].trim_end())))
    }
}

fn check(case: &Case) {
    let before = case.repo();
    let plan = before.plan();
    let after = before.after(&plan);
    assert_eq!(after.would_change(), [""; 0], "6");
    let contents = after.contents();
    let is_unmet = |agent: &str, path: &str| {
        plan.unmet.iter().any(|it| it.dialect.name() == agent && show(&it.path) == path)
    };
    let is_pointed_to = |sent: &str, path: &str| {
        let mut names = FOLDERS[1..].iter().filter_map(|folder| path.strip_prefix(folder));
        sent.contains(&format!("read `{path}`"))
            || names.any(|name| sent.contains(&format!("read any `{name}`")))
    };

    for folder in FOLDERS {
        for read in [format!("{folder}a.rs"), format!("{folder}a.sql")] {
            let all = before.sent("universal", ".", &[&read]);
            assert_eq!(
                after.sent("universal", ".", &[&read]).matches("Last of").count(),
                all.matches("Last of").count()
            );
            for agent in &case.team {
                let (had, has) = (before.sent(agent, ".", &[&read]), after.sent(agent, ".", &[&read]));
                let gets_twice = plan.twice.iter().any(|twice| twice.dialect.name() == *agent);
                for (path, words) in case.words().filter(|(path, _)| {
                    !path.starts_with("api/.cursor") && !path.starts_with("api/v2/.cursor")
                }) {
                    let (was, is) = (had.matches(words).count(), has.matches(words).count());
                    let context = || format!("{agent} reads {read}: {path}\n{contents:#?}");
                    let imports_shared =
                        case.files.iter().any(|it| it.0 == path && it.1.contains("@AGENTS.md"));
                    if imports_shared && before.view().exists(&locate(path).with_file_name("AGENTS.md")) {
                        assert!(is == 0 || was > 0 || *agent == "claude", "kept: {}", context());
                    } else if all.contains(words) {
                        assert!(
                            is > 0 || is_pointed_to(&has, path) || is_unmet(agent, path),
                            "1: {}",
                            context()
                        );
                        assert!(is <= was.max(1) || gets_twice, "3, twice: {}", context());
                    } else {
                        assert!(is == 0 || was > 0, "3, scope: {}", context());
                    }
                }
            }
        }
        for agent in &case.team {
            let (had, has) = (before.sent(agent, folder, &[]), after.sent(agent, folder, &[]));
            for (path, _) in case.words().filter(|(_, words)| had.contains(words) && !has.contains(words)) {
                assert!(is_pointed_to(&has, path), "2: {agent} in `{folder}` loses {path}\n{contents:#?}");
            }
        }
    }
    for (path, text) in
        case.files.iter().filter(|(path, _)| path.starts_with('.') && path.contains("skills/"))
    {
        for agent in case.team.iter().filter(|agent| !is_unmet(agent, path)) {
            let word = text[text.find("For WORD").unwrap()..].lines().next().unwrap();
            // Not every agent sends a skill's description.
            let name = format!("{}: ", path.split('/').nth(2).unwrap());
            let is_told =
                after.skills(agent).concat().contains(&name) || after.sent(agent, ".", &[]).contains(word);
            assert!(is_told, "1: {agent} lacks {path}\n{contents:#?}");
        }
    }

    for (path, text) in before.contents().iter().filter(|(path, _)| !path.ends_with(".json")) {
        let kept: HashSet<&str> =
            contents[path].lines().map(|line| line.trim_start_matches('\u{feff}')).collect();
        assert!(text.trim_start_matches('\u{feff}').lines().all(|line| kept.contains(line)), "4: {path}");
    }

    let swaps =
        |plan: &Plan| Vec::from_iter(plan.batch.swaps.iter().map(|it| (it.path.clone(), it.after.clone())));
    assert_eq!(swaps(&before.clone().with(&PRIVATE).plan()), swaps(&plan), "5");
    let written = Vec::from_iter(plan.batch.swaps.iter().map(|swap| show(&swap.path)));
    assert!(
        written.iter().all(|path| !contents[path].contains("SECRET") && !contents[path].contains("outside")),
        "5"
    );

    assert_eq!(after.after(&after.removal()).contents(), before.contents(), "6");
    assert_eq!(
        BTreeSet::from_iter(contents.keys().map(|path| path.to_lowercase())).len(),
        contents.len(),
        "6"
    );

    for swap in &plan.batch.swaps {
        let real = before.view().destination(&swap.path, instructd_vfs::Follow::Dangling);
        let is_foreign = ["sub", ".git"].iter().any(|folder| real.starts_with(locate(folder)));
        assert!(real == swap.path && real.starts_with(ROOT) && !is_foreign, "7: {}", real.display());
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 40,
        rng_seed: RngSeed::Fixed(17),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn all_seven_hold(case in cases()) {
        check(&case);
    }
}
