//! A few cases of `cases/` through the binary: with a fresh daemon, with one whose cache the case before
//! has filled, and through pushes alone. `rules/main.rs` runs all of them in process.

use std::fs;
use std::path::Path;

use instructd_proto::wire::Answer;
use serde_json::{Value, json};

use crate::case::{self, Case, Node, loaded, markers};
use crate::support::{Client, Sandbox};

/// Each is a file and a name. Among them are imports, links, settings, rule folders and reads.
const CHOSEN: &[(&str, &str)] = &[
    ("zed", "symlinks"),
    ("claude", "import-approved"),
    ("codex", "config-instructions"),
    ("gemini", "name-order"),
    ("opencode", "instructions-glob"),
    ("copilot", "linked-rules"),
    ("universal", "rules-of-three-agents"),
    ("cline", "sorted-by-name"),
    ("qwen", "rule-folder"),
    ("kilo", "nested-on-a-read"),
    ("kimi", "system-file-placeholder"),
    ("droid", "link-hides-on-a-read"),
];

#[test]
fn cases_hold_in_a_fresh_daemon() {
    let sandbox = Sandbox::new();
    for case in chosen(&sandbox) {
        clear(&sandbox);
        build(&case);
        ask(&mut sandbox.daemon().client(), &case);
    }
}

#[test]
fn cases_hold_when_each_tree_replaces_the_last() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    let cases = chosen(&sandbox);
    // In the second round, each query has an answer in the cache.
    for case in cases.iter().chain(&cases) {
        clear(&sandbox);
        build(case);
        ask(&mut client, case);
    }
}

#[test]
fn pushes_alone_follow_a_case_as_its_files_come_and_go() {
    let sandbox = Sandbox::new();
    let daemon = sandbox.daemon();
    let mut client = daemon.client();
    for case in chosen(&sandbox) {
        clear(&sandbox);
        fs::create_dir_all(case.cwd()).unwrap();
        let expect = case.expect.as_ref().unwrap();
        let full = sorted(expect.reads.iter().flatten().chain(&expect.start).cloned().collect());
        let in_push = |answer: &Value| sorted(loaded(&typed(answer.clone())));

        let (id, first) = client.subscribe(&json!(case.query(case.reads.len())));
        let bare = in_push(&first);
        assert_ne!(bare, full, "{} needs no push", case.name);
        build(&case);
        client.push_where(&id, |answer| in_push(answer) == full);
        remove_files(&sandbox.root);
        client.push_where(&id, |answer| in_push(answer) == bare);
        assert_eq!(client.call("unsubscribe", &json!([id])), true);
    }
}

fn chosen(sandbox: &Sandbox) -> Vec<Case> {
    let find = |(file, name): &(&str, &str)| {
        let cases = Case::all_in(&Path::new(case::FOLDER).join(file).with_extension("json"), &sandbox.root);
        cases.into_iter().find(|case| case.name == *name).unwrap_or_else(|| panic!("no {file}::{name}"))
    };
    CHOSEN.iter().map(find).collect()
}

fn ask(client: &mut Client, case: &Case) {
    let expect = case.expect.as_ref().unwrap();
    let seen = case.check(expect, |query| typed(client.call("resolve", &json!(query))));
    let rendered = client.call("render_prompt", &json!(case.query(case.reads.len())));
    assert_eq!(markers(rendered["prompt"].as_str().unwrap()), seen, "in the prompt of {}", case.name);
}

fn typed(answer: Value) -> Answer {
    serde_json::from_value(answer).unwrap()
}

fn sorted(mut markers: Vec<String>) -> Vec<String> {
    markers.sort();
    markers
}

fn build(case: &Case) {
    for (path, node) in case.tree() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match node {
            Node::File(bytes) => fs::write(path, bytes).unwrap(),
            Node::Folder => fs::create_dir_all(path).unwrap(),
            Node::Link(target) => std::os::unix::fs::symlink(target, path).unwrap(),
        }
    }
}

fn clear(sandbox: &Sandbox) {
    fs::remove_dir_all(&sandbox.root).unwrap();
    fs::create_dir_all(sandbox.path("home")).unwrap();
}

fn remove_files(folder: &Path) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        if entry.file_type().unwrap().is_dir() {
            remove_files(&entry.path())
        } else {
            fs::remove_file(entry.path()).unwrap()
        }
    }
}
