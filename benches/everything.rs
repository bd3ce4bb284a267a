//! Each command and each method beside `git status`, in each checkout in the folder that `INSTRUCTD_CHECKOUTS`
//! names. None of them writes to a checkout.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::measure::{compare, median, time};
use crate::public::checkouts;
use crate::support::{Sandbox, with};

const ROUNDS: usize = 5;
/// `watch`, `serve`, `lsp` and `mcp` do not end, and `service` needs a service manager.
const COMMANDS: [&str; 25] = [
    "",
    "doctor",
    "doctor --fix",
    "explain",
    "explain README.md",
    "explain --cost",
    "explain --since HEAD",
    "tidy",
    "sync",
    "resolve --dialect claude",
    "render --dialect universal",
    "skill list --dialect claude",
    "hook preview codex README.md",
    "hook status",
    "connect",
    "trust --list",
    "checkpoint",
    "checkpoint list",
    "diff --stat",
    "rewind latest --dry-run",
    "profile list",
    "permission terminal ls",
    "status",
    "completions bash",
    "--help",
];

pub fn run() {
    for checkout in checkouts() {
        println!("  {}", checkout.file_name().unwrap().display());
        let sandbox = Sandbox::new();
        sandbox.write("home/.claude/settings.json", "{}");
        let mut git = sandbox.program("git");
        git.args(["--no-optional-locks", "status"]).current_dir(&checkout);
        let floor = typical(|| assert!(git.output().unwrap().status.success()));
        let report = |name: &str, taken| compare(&format!("  {name}"), taken, ("git status", floor), None);

        let daemon = sandbox.daemon();
        for line in COMMANDS {
            let mut command = sandbox.command(&Vec::from_iter(line.split_whitespace()));
            command.current_dir(&checkout);
            let run = || assert!(matches!(command.output().unwrap().status.code(), Some(0 | 1)), "{line}");
            report(&format!("instructd {line}"), typical(run));
        }
        let mut client = daemon.client();
        let opened = client.call("conversation.open", &json!({"cwd": checkout, "dialect": "claude"}));
        for (method, params) in calls(&checkout, &opened["conversation"]) {
            report(method, typical(|| drop(client.call(method, &params))));
        }
        let query = json!({"cwd": checkout, "dialect": "universal"});
        report("subscribe, until the first push", typical(|| drop(daemon.client().subscribe(&query))));
    }
}

fn typical(mut work: impl FnMut()) -> Duration {
    median((0..ROUNDS).map(|_| time(&mut work)).collect())
}

/// Those that can be repeated. The others only undo one of these, or change a line of Zed's settings.
fn calls(root: &Path, conversation: &Value) -> Vec<(&'static str, Value)> {
    let (query, here) = (json!({"cwd": root, "dialect": "claude"}), json!({"cwd": root}));
    let (worktree, conversation) = (json!({"root": root}), json!({"conversation": conversation}));
    vec![
        ("resolve", query.clone()),
        ("render_prompt", query.clone()),
        ("skill.list", query.clone()),
        ("explain", here.clone()),
        ("doctor", here.clone()),
        ("hook.offer", with(&query, json!({"occasion": {"room": 10_000}}))),
        ("conversation.open", query),
        ("conversation.touch", with(&conversation, json!({"paths": ["README.md"]}))),
        ("conversation.fork", conversation.clone()),
        ("conversation.move", with(&conversation, here.clone())),
        ("conversation.compact", conversation),
        ("worktree.register", worktree.clone()),
        ("worktree.list", json!({})),
        ("trust.set", with(&worktree, json!({"trusted": false}))),
        ("trust.list", json!({})),
        ("profile.list", json!({})),
        ("profile.resolve", here.clone()),
        ("permission.check", with(&here, json!({"tool": "terminal", "inputs": ["ls"]}))),
        ("checkpoint.create", worktree.clone()),
        ("checkpoint.list", worktree.clone()),
        ("diff", with(&worktree, json!({"baseline": "uncommitted"}))),
        ("rewind", with(&worktree, json!({"checkpoint": "latest", "dry_run": true}))),
        ("server.info", json!({})),
        ("rpc.discover", json!({})),
    ]
}
