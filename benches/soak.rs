//! Ten minutes of edits, checkouts and clients that come and go. It fails on a stale answer or on growth.

use std::fs;
use std::time::{Duration, Instant};

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};

use crate::measure::private_megabytes;
use crate::support::{Client, Sandbox, with};
use crate::tree;

const MINUTES: u64 = 10;
const DIALECTS: [&str; 9] =
    ["zed", "zett", "claude", "codex", "gemini", "opencode", "copilot", "cursor", "universal"];
const FILES: [&str; 6] =
    ["AGENTS.md", "CLAUDE.md", "GEMINI.md", ".claude/rules/a.md", ".cursorrules", "app/AGENTS.md"];

struct Subscriber {
    client: Client,
    dialect: &'static str,
    id: Value,
    latest: Value,
}

fn query(sandbox: &Sandbox, dialect: &str) -> Value {
    with(&sandbox.query(dialect), json!({"paths": ["app/x.rs"]}))
}

fn change(sandbox: &Sandbox, random: &mut impl Rng, round: usize) {
    let path = sandbox.place(format!("repo/{}", FILES[random.random_range(0..FILES.len())]));
    let text = format!("{round}\n{}", tree::text(random.random_range(0..20_000)));
    match random.random_range(0..6) {
        0 => drop(sandbox.git(&["checkout", "-qf", ["one", "two"][round % 2]])),
        1 => drop(fs::remove_file(path)),
        2 => fs::rename(sandbox.write("staged", text).path("staged"), path).unwrap(),
        _ => fs::write(path, text).unwrap(),
    }
}

pub fn run() {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    for (branch, files) in [("one", &FILES[..3]), ("two", &FILES[1..])] {
        files.iter().for_each(|file| _ = sandbox.write(format!("repo/{file}"), format!("{branch} {file}")));
        for args in [&["checkout", "-qb", branch][..], &["add", "."], &["commit", "-qm", branch]] {
            sandbox.git(args);
        }
    }
    let daemon = sandbox.daemon();
    let join = |dialect: &'static str| {
        let mut client = daemon.client();
        let (id, latest) = client.subscribe(&with(&query(&sandbox, dialect), json!({"content": true})));
        Subscriber { client, dialect, id, latest }
    };
    let mut subscribers: Vec<Subscriber> = DIALECTS.into_iter().cycle().take(18).map(join).collect();
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let (began, mut round, mut memory) = (Instant::now(), 0, Vec::new());
    while memory.len() < MINUTES as usize {
        round += 1;
        (0..random.random_range(1..5)).for_each(|_| change(&sandbox, &mut random, round));
        let Subscriber { client, dialect, id, latest } = &mut subscribers[round % 18];
        let warm = client.call("resolve", &query(&sandbox, dialect));
        assert_eq!(warm, sandbox.run(&["resolve", "-d", dialect, "--read", "app/x.rs", "--json"]).json());
        while *latest != warm {
            *latest = client.push(id);
        }
        subscribers[random.random_range(0..18)] = join(DIALECTS[random.random_range(0..DIALECTS.len())]);
        if began.elapsed() > Duration::from_secs(60) * (memory.len() as u32 + 1) {
            memory.push(private_megabytes(daemon.child.id()));
        }
    }
    println!(
        "  {round} rounds, no stale answer; megabytes of private memory after each minute: {memory:.1?}"
    );
    assert!(memory[memory.len() - 1] <= memory[1] * 1.25, "memory grows");
}
