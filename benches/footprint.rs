//! Memory, watches and wake-ups.

use std::time::Duration;

use serde_json::json;

use crate::measure::{is_installed, median, private_megabytes, time, verdict, wake_ups};
use crate::support::{Sandbox, inotify_watches};
use crate::tree;
use crate::watchman::Watchman;

const WATCHED_FOR: Duration = Duration::from_secs(10);

struct Rest {
    megabytes: f64,
    /// Right after the last subscription.
    megabytes_before: f64,
    wake_ups: u64,
}

pub fn idle() {
    let Rest { megabytes, megabytes_before, wake_ups } = at_rest();
    println!("  100 worktrees: {megabytes_before:.1} MB private right after they subscribed");
    println!("  {megabytes:.1} MB at rest{}", verdict(megabytes <= 2.5, "2.5 MB"));
    println!("  {wake_ups} wake-ups in {WATCHED_FOR:?}{}", verdict(wake_ups == 0, "none"));
}

/// The daemon, with 100 worktrees subscribed.
fn at_rest() -> Rest {
    let sandbox = Sandbox::new();
    sandbox.write("home/.config/zed/AGENTS.md", tree::text(1_000));
    for number in 0..100 {
        sandbox
            .write(format!("{number}/AGENTS.md"), tree::text(6_000))
            .write(format!("{number}/.git/HEAD"), "");
    }
    tree::let_stamps_age();
    let daemon = sandbox.daemon();
    let subscribe = |number: usize| {
        let mut client = daemon.client();
        client.subscribe(&json!({"cwd": sandbox.path(number.to_string())}));
        client
    };
    let _clients: Vec<_> = (0..100).map(subscribe).collect();
    let megabytes_before = private_megabytes(daemon.child.id());
    // Worker threads end a while after their last job.
    std::thread::sleep(Duration::from_secs(2));
    let (pid, before) = (daemon.child.id(), wake_ups(daemon.child.id()));
    std::thread::sleep(WATCHED_FOR);
    Rest { megabytes: private_megabytes(pid), megabytes_before, wake_ups: wake_ups(pid) - before }
}

pub fn repository_size() {
    let has_watchman = is_installed("watchman");
    let show = |name: &str, files: usize, pid: u32, first: Duration| {
        let (watches, memory) = (inotify_watches(pid), private_megabytes(pid));
        println!(
            "  {name:<9} {files:>7} files: {watches:>6} watches, {memory:>6.1} MB private, first answer in {first:.1?}"
        );
    };
    for files in [1_000, 200_000] {
        let sandbox = tree::large(files);
        let start = || {
            let daemon = sandbox.daemon();
            let mut client = daemon.client();
            (time(|| drop(client.subscribe(&sandbox.query("claude")))), daemon, client)
        };
        let first = median((0..21).map(|_| start().0).collect());
        let (_, daemon, _client) = start();
        show("instructd", files, daemon.child.id(), first);
        if has_watchman {
            let mut watchman = Watchman::start(&sandbox);
            let first = time(|| watchman.subscribe(&sandbox));
            show("Watchman", files, watchman.child.id(), first);
        }
    }
}
