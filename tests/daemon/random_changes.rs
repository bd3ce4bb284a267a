//! After any sequence of changes, the warm answer and the last push equal a cold answer.

use std::fs;
use std::io;
use std::os::unix::fs::{FileExt, symlink};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{Sandbox, with};

const FILES: &[&str] = &[
    "repo/AGENTS.md",
    "repo/.rules",
    "repo/CLAUDE.md",
    "repo/.github/copilot-instructions.md",
    "repo/.claude/rules/a.md",
    "repo/app/AGENTS.md",
    "home/.config/zed/AGENTS.md",
    "outside/AGENTS.md",
    "outside/copilot-instructions.md",
];
const FOLDERS: &[&str] =
    &["repo", "repo/.git", "repo/.github", "repo/.claude", "repo/app", "home/.config", "outside"];

#[derive(Clone, Debug)]
enum Change {
    Write(&'static str),
    SameSizeAndTime(&'static str),
    SaveByRename(&'static str),
    Remove(&'static str),
    Move(&'static str, &'static str),
    Symlink(&'static str, &'static str),
    HardLink(&'static str, &'static str),
    MakeFolder(&'static str),
}

fn change() -> impl Strategy<Value = Change> {
    let (file, folder) = (|| select(FILES), || select(FOLDERS));
    prop_oneof![
        5 => file().prop_map(Change::Write),
        3 => file().prop_map(Change::SameSizeAndTime),
        2 => file().prop_map(Change::SaveByRename),
        2 => prop_oneof![file(), folder()].prop_map(Change::Remove),
        2 => prop_oneof![(file(), file()), (folder(), folder())].prop_map(|(a, b)| Change::Move(a, b)),
        3 => prop_oneof![(file(), file()), (folder(), folder())].prop_map(|(a, b)| Change::Symlink(a, b)),
        2 => (file(), file()).prop_map(|(a, b)| Change::HardLink(a, b)),
        1 => prop_oneof![file(), folder()].prop_map(Change::MakeFolder),
    ]
}

/// A change that the tree does not allow just now fails, and that is a sequence like any other.
fn apply(sandbox: &Sandbox, change: &Change, text: &str) -> io::Result<()> {
    let placed =
        |name: &str| fs::create_dir_all(sandbox.path(name).parent().unwrap()).map(|()| sandbox.path(name));
    let cleared = |name: &str| {
        let _ = fs::remove_file(sandbox.path(name)).or_else(|_| fs::remove_dir_all(sandbox.path(name)));
        placed(name)
    };
    match change {
        Change::Write(name) => fs::write(placed(name)?, text),
        Change::SameSizeAndTime(name) => {
            let file = fs::File::options().write(true).open(sandbox.path(name))?;
            let modified = file.metadata()?.modified()?;
            file.write_all_at(text.as_bytes(), 0)?;
            file.set_modified(modified)
        }
        Change::SaveByRename(name) => {
            let staged = placed(name)?.with_extension("tmp");
            fs::write(&staged, text)?;
            fs::rename(staged, sandbox.path(name))
        }
        Change::Remove(name) => cleared(name).map(drop),
        Change::Move(from, to) => fs::rename(sandbox.path(from), cleared(to)?),
        Change::Symlink(name, target) => symlink(sandbox.path(target), cleared(name)?),
        Change::HardLink(name, target) => fs::hard_link(sandbox.path(target), cleared(name)?),
        Change::MakeFolder(name) => fs::create_dir(cleared(name)?),
    }
}

proptest! {
    #![proptest_config(Config { cases: 27, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn warm_and_pushed_answers_equal_a_cold_one(
        dialect in select(&["zed", "zett", "claude", "universal", "copilot", "opencode"][..]),
        bursts in prop::collection::vec(prop::collection::vec(change(), 1..5), 8),
    ) {
        let sandbox = Sandbox::new();
        let daemon = sandbox.daemon();
        let mut client = daemon.client();
        let query = with(&sandbox.query(dialect), json!({"trusted": true, "paths": ["app/x.rs"]}));
        // Another spelling of the same query, so that requests and pushes share no cached answer.
        let (id, mut pushed) = client.subscribe(&with(&query, json!({"content": true})));
        let cwd = sandbox.path("repo").display().to_string();
        let read = format!("{cwd}/app/x.rs");
        let mut texts = (0..).map(|count| format!("text {count:03}"));
        for burst in bursts {
            let mut warm = Err(Value::Null);
            for change in burst {
                let _ = apply(&sandbox, &change, &texts.next().unwrap());
                warm = client.try_call("resolve", &query);
            }
            let cold = sandbox.run(&["resolve", &cwd, "-d", dialect, "--trusted", "--read", &read, "--json"]);
            let cold = (cold.code == Some(0)).then(|| cold.json());
            prop_assert_eq!(&warm.ok(), &cold);
            while cold.as_ref().map_or(pushed["error"].is_null(), |cold| *cold != pushed) {
                let next = client.push(&id);
                prop_assert_ne!(&next, &pushed);
                pushed = next;
            }
        }
    }
}
