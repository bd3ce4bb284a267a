//! How cost grows with the job.

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;

use crate::measure::{private_megabytes, race, time, verdict};
use crate::support::{Client, Daemon, Sandbox};
use crate::tree;

fn allow_many_connections() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
}

fn subscribed(daemon: &Daemon, sandbox: &Sandbox, folder: &str) -> Client {
    let mut client = daemon.client();
    client.subscribe(&json!({"cwd": sandbox.path(folder)}));
    client
}

pub fn subscribers() {
    allow_many_connections();
    let sandbox = tree::project();
    let daemon = sandbox.daemon();
    let mut clients: Vec<Client> = (0..1_000).map(|_| subscribed(&daemon, &sandbox, "repo")).collect();
    let count = || daemon.client().info()["computations"].as_u64().unwrap();
    let before = count();
    sandbox.write("staged", tree::text(5_000));
    let took = time(|| {
        std::fs::rename(sandbox.path("staged"), sandbox.path("repo/AGENTS.md")).unwrap();
        clients.iter_mut().for_each(|client| drop(client.receive()));
    });
    let computations = count() - before;
    println!(
        "  1,000 subscribers: {computations} computation, all have it in {took:.1?}{}",
        verdict(computations == 1, "one")
    );
}

/// Lays out a job of some size, and runs it against a fresh daemon.
type Job = (&'static str, usize, fn(&Sandbox, usize), fn(&Sandbox, &Daemon, usize) -> Vec<Client>);

const JOBS: [Job; 4] = [
    ("rule files", 200, write_rules, resolve),
    (
        "bytes in a file",
        300_000,
        |sandbox, bytes| _ = sandbox.write("repo/CLAUDE.md", tree::text(bytes)),
        resolve,
    ),
    ("worktrees", 100, write_worktrees, |sandbox, daemon, count| {
        (0..count).map(|number| subscribed(daemon, sandbox, &number.to_string())).collect()
    }),
    (
        "clients",
        100,
        |sandbox, _| write_worktrees(sandbox, 1),
        |sandbox, daemon, count| (0..count).map(|_| subscribed(daemon, sandbox, "0")).collect(),
    ),
];

fn write_rules(sandbox: &Sandbox, count: usize) {
    (0..count).for_each(|rule| _ = sandbox.write(format!("repo/.claude/rules/{rule}.md"), tree::text(500)));
}

fn write_worktrees(sandbox: &Sandbox, count: usize) {
    (0..count).for_each(|number| _ = sandbox.write(format!("{number}/AGENTS.md"), tree::text(6_000)));
}

fn resolve(sandbox: &Sandbox, daemon: &Daemon, _: usize) -> Vec<Client> {
    let mut client = daemon.client();
    client.call("resolve", &sandbox.query("claude"));
    vec![client]
}

pub fn tenfold() {
    allow_many_connections();
    for (name, size, lay_out, job) in JOBS {
        let [small, large] = [size, size * 10].map(|size| {
            let sandbox = Sandbox::new();
            lay_out(&sandbox, size);
            sandbox
        });
        tree::let_stamps_age();
        let sample = |sandbox: &Sandbox, size: usize, memory: &mut f64| {
            let (daemon, mut clients) = (sandbox.daemon(), Vec::new());
            let took = time(|| clients = job(sandbox, &daemon, size));
            *memory = private_megabytes(daemon.child.id());
            took
        };
        let (mut small_memory, mut memory) = (0.0, 0.0);
        let [small_time, time] = race(
            15,
            1,
            [&mut || sample(&small, size, &mut small_memory), &mut || sample(&large, size * 10, &mut memory)],
        );
        let (slower, larger) = (time.as_secs_f64() / small_time.as_secs_f64(), memory / small_memory);
        let figures =
            format!("{slower:.1}x the time ({time:.1?}), {larger:.1}x the private memory ({memory:.1} MB)");
        println!(
            "  {} {name} beside {size}: {figures}{}",
            size * 10,
            verdict(slower.max(larger) <= 10.0, "10x")
        );
    }
}
