//! A session that asks only about its later reads says what one says that asks about them all.

use std::fs;

use instructd_loader::marks::{self, Syntax, parts};
use instructd_proto::wire::hook::Change;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{COPIED, REPLACES, Run};

const AGENTS: [&str; 5] = ["claude", "codex", "copilot", "gemini", "opencode"];
const FOLDERS: [&str; 5] = ["", "a/", "a/deep/", "b/", "c/"];
const NAMES: [&str; 7] = [
    "AGENTS.md",
    "CLAUDE.md",
    "GEMINI.md",
    ".cursorrules",
    ".claude/rules/py.md",
    ".cursor/rules/py.mdc",
    "shared.md",
];
const TEXTS: [&str; 7] = [
    "one",
    "two",
    "## A\na\n## B\nb",
    "## A\na",
    "@../shared.md\n\nown",
    "---\npaths: '**/*.py'\nglobs: *.py\n---\nscoped",
    "---\ndescription: On request\n---\nasked for",
];

#[derive(Clone, Debug)]
enum Step {
    Write(String, &'static str),
    Remove(String),
    Read { path: String, room: usize, is_confirmed: bool },
    Unnoticed(String),
    Prompt,
    Compact,
}

fn path(names: &'static [&'static str]) -> impl Strategy<Value = String> {
    (select(&FOLDERS[..]), select(names)).prop_map(|(folder, name)| format!("{folder}{name}"))
}

fn write() -> impl Strategy<Value = Step> {
    (path(&NAMES), select(&TEXTS[..])).prop_map(|(path, text)| Step::Write(path, text))
}

fn step() -> impl Strategy<Value = Step> {
    let room = prop_oneof![6 => Just(10_000), 1 => Just(0), 1 => Just(500)];
    let read = (path(&["x.py", "x.rs"]), room, prop::bool::weighted(0.85));
    prop_oneof![
        10 => read.prop_map(|(path, room, is_confirmed)| Step::Read { path, room, is_confirmed }),
        4 => path(&["x.py", "x.rs"]).prop_map(Step::Unnoticed),
        2 => write(),
        1 => path(&NAMES).prop_map(Step::Remove),
        2 => Just(Step::Prompt),
        1 => Just(Step::Compact),
    ]
}

fn take(run: &Run, step: &Step) -> String {
    match step {
        Step::Write(path, text) => run.write(path, text),
        Step::Remove(path) => _ = fs::remove_file(run.root.join(path)),
        Step::Read { path, room, is_confirmed: true } => return run.event(&[path], |it| it.room = *room),
        Step::Read { path, room, .. } => _ = run.offer(&[path], |it| it.room = *room),
        Step::Unnoticed(path) => return run.unnoticed(path),
        Step::Prompt => return run.prompt(),
        Step::Compact => return run.after(Change::Compacted),
    }
    String::new()
}

/// Any read that a rule matches may serve as its example.
fn without_examples(text: &str) -> String {
    text.lines().flat_map(|line| [line.split("(for files such as").next().unwrap_or(line), "\n"]).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_live_session_says_what_one_says_that_is_loaded_for_each_event(
        agent in select(&AGENTS[..]),
        files in prop::collection::vec(write(), 4..14),
        steps in prop::collection::vec(step(), 4..16),
    ) {
        let (live, loaded) = (Run::of(agent, &[]), Run::of(agent, &[]));
        for step in files.iter().chain(&steps) {
            loaded.sessions.clear();
            let [live, loaded] = [&live, &loaded].map(|run| without_examples(&take(run, step)));
            prop_assert_eq!(live, loaded, "{:?}", step);
        }
    }
}

#[test]
fn a_change_to_the_file_of_an_early_read_comes_with_the_next_event() {
    let run = Run::of("codex", &[]);
    (0..6).for_each(|folder| run.write(&format!("{folder}/AGENTS.md"), &format!("rule {folder}")));
    (0..4).for_each(|folder| _ = run.read(&format!("{folder}/x")));
    run.write("0/AGENTS.md", "rule X");
    assert!(run.read("4/x").ends_with(&format!("{REPLACES}rule X\n")));
    run.read("5/x");
    fs::remove_file(run.root.join("1/AGENTS.md")).unwrap();
    assert!(run.prompt().contains("1/AGENTS.md no longer apply"));
}

#[test]
fn a_read_that_brings_a_file_asks_about_one_earlier_read_at_most() {
    for agent in AGENTS {
        let run = Run::of(agent, &[]);
        for folder in 0..8 {
            run.write(&format!("{folder}/AGENTS.md"), "The same everywhere.");
            run.write(&format!("{folder}/CLAUDE.md"), "@AGENTS.md");
            run.write(&format!("{folder}/.cursorrules"), &format!("rule {folder}"));
        }
        (0..8).for_each(|it| {
            assert!(run.read(&format!("{it}/x")).contains(&format!("rule {it}\n")), "{agent}")
        });
        assert_eq!(run.sessions.most_reads_asked_about(), 2, "{agent}");
    }
}

#[test]
fn a_copy_of_what_an_earlier_read_has_brought_is_replaced_with_its_original() {
    let copy = marks::insert("", 0, &parts::copy("a/.cursorrules", COPIED.trim()), Syntax::Markdown);
    let files = [("a/.cursorrules", COPIED), ("b/.cursorrules", "other"), ("c/AGENTS.md", &copy)];
    let run = Run::of("opencode", &files);
    ["a/x", "b/x", "b/y", "c/x"].iter().for_each(|path| _ = run.read(path));
    run.write("a/.cursorrules", "new");
    assert!(run.prompt().contains("and its copy in c/AGENTS.md"));
}
