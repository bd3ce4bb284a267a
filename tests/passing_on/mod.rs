//! What the hook and sync pass on: the right text, to the right agent, with its meaning whole.

mod audience;
mod copies;
mod meaning;

use serde_json::Value;

use crate::support::Sandbox;

/// A repository whose team is `agents`.
fn repo(agents: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.git(&["init", "-q"]);
    sandbox.write("repo/.instructd.toml", format!("agents = {:?}\n", Vec::from_iter(agents.split(','))));
    files.iter().for_each(|(name, text)| _ = sandbox.write(format!("repo/{name}"), text));
    sandbox
}

fn synced(agents: &str, files: &[(&str, &str)]) -> Sandbox {
    let sandbox = repo(agents, files);
    sandbox.run(&["sync", "--write"]).ok();
    sandbox.run(&["sync", "--check"]).ok();
    sandbox
}

fn preview(sandbox: &Sandbox, agent: &str) -> String {
    sandbox.run(&["hook", "preview", agent]).ok()
}

fn plan(sandbox: &Sandbox) -> Value {
    sandbox.run(&["sync", "--json"]).json()
}

/// The lines of the agent with this index in the team: all, and those that it gets before and after a sync.
fn lines(sandbox: &Sandbox, index: usize) -> [u64; 3] {
    let plan = plan(sandbox);
    ["total", "before", "after"].map(|key| plan["agents"][index]["lines"][key].as_u64().unwrap())
}

#[track_caller]
fn replace(sandbox: &Sandbox, name: &str, old: &str, new: &str) {
    let text = sandbox.read(format!("repo/{name}"));
    assert!(text.contains(old), "{text}");
    sandbox.write(format!("repo/{name}"), text.replace(old, new));
}

/// `text` on one line, however it was wrapped.
fn unwrapped(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
