//! Runs each file in `cases/`: with a fresh daemon, with one whose cache the case before has filled,
//! and through pushes alone. `cases/README.md` gives the format.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use regex::Regex;
use serde_json::{Value, json};

use crate::support::{Client, Sandbox, texts, with};

#[test]
fn every_case_holds_cold() {
    each_case(|sandbox, _, case| ask(sandbox, &mut sandbox_daemon(sandbox).1, case), false);
}

#[test]
fn every_case_holds_warm() {
    each_case(|sandbox, client, case| ask(sandbox, client.unwrap(), case), true);
}

#[test]
fn every_case_holds_watched() {
    each_case(|sandbox, client, case| watch(sandbox, client.unwrap(), case), true);
}

fn sandbox_daemon(sandbox: &Sandbox) -> (crate::support::Daemon, Client) {
    let daemon = sandbox.daemon();
    let client = daemon.client();
    (daemon, client)
}

/// Runs the files side by side, and names every case that fails.
fn each_case(check: fn(&Sandbox, Option<&mut Client>, &Value), shares_a_daemon: bool) {
    let run_file = |file: &Path| {
        let sandbox = Sandbox::new();
        let text = fs::read_to_string(file).unwrap().replace("{root}", sandbox.root.to_str().unwrap());
        let cases: Vec<Value> = serde_json::from_str(&text).unwrap();
        assert!(!cases.is_empty());
        let mut shared = shares_a_daemon.then(|| sandbox_daemon(&sandbox));
        let fails = |case: &&Value| {
            fs::remove_dir_all(&sandbox.root).unwrap();
            fs::create_dir_all(sandbox.path("home")).unwrap();
            catch_unwind(AssertUnwindSafe(|| check(&sandbox, shared.as_mut().map(|it| &mut it.1), case)))
                .is_err()
        };
        cases
            .iter()
            .filter(fails)
            .map(|case| format!("{}/{}", case["dialect"], case["name"]))
            .collect::<Vec<_>>()
    };
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/cases")).unwrap();
    let files: Vec<_> =
        folder.map(|it| it.unwrap().path()).filter(|it| it.extension().unwrap() == "json").collect();
    assert!(!files.is_empty());
    let failed: Vec<String> = std::thread::scope(|scope| {
        let threads: Vec<_> = files.iter().map(|file| scope.spawn(move || run_file(file))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    assert_eq!(failed, Vec::<String>::new());
}

fn build(sandbox: &Sandbox, case: &Value) {
    if case["cwd_through_symlink"] != true {
        fs::create_dir_all(sandbox.path(case["cwd"].as_str().unwrap())).unwrap();
    }
    for (name, body) in case["files"].as_object().unwrap() {
        let Some((kind, value)) = body.as_object().and_then(|body| body.iter().next()) else {
            sandbox.write(name, body.as_str().unwrap());
            continue;
        };
        match kind.as_str() {
            "json" => sandbox.write(name, format!("{value:#}\n")),
            "base64" => sandbox.write(name, BASE64_STANDARD.decode(value.as_str().unwrap()).unwrap()),
            "repeat" => {
                let parts: Vec<(String, usize)> = serde_json::from_value(value.clone()).unwrap();
                sandbox.write(name, parts.iter().map(|(text, count)| text.repeat(*count)).collect::<String>())
            }
            "symlink" => sandbox.link(name, value.as_str().unwrap()),
            "git" => {
                sandbox.git(&[
                    "init",
                    "-q",
                    "--template=",
                    sandbox.place(name).parent().unwrap().to_str().unwrap(),
                ]);
                sandbox
            }
            "dir" => {
                fs::create_dir_all(sandbox.path(name)).unwrap();
                sandbox
            }
            other => panic!("unknown kind of file: {other}"),
        };
    }
}

fn strings(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|item| item.as_str().unwrap().to_owned()).collect()
}

fn query(sandbox: &Sandbox, case: &Value, reads: usize) -> Value {
    let paths = |field: &str| strings(&case[field]).iter().map(|path| sandbox.path(path)).collect::<Vec<_>>();
    let cwd = sandbox.path(case["cwd"].as_str().unwrap());
    json!({
        "root": (case["dialect"] == "zed").then_some(&cwd),
        "cwd": cwd,
        "dialect": case["dialect"],
        "trusted": case["trusted"] != false,
        "paths": paths("reads")[..reads],
        "mentions": paths("mentions"),
        "options": case.get("options").unwrap_or(&json!({})),
        "env": case.get("env").unwrap_or(&json!({})),
    })
}

fn markers(text: &str) -> Vec<String> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| Regex::new("MARK_[a-z0-9_]*[a-z0-9]").unwrap());
    MARKER.find_iter(text).map(|found| found.as_str().to_owned()).collect()
}

fn loaded(answer: &Value) -> Vec<String> {
    texts(answer).into_iter().flat_map(markers).collect()
}

fn ask(sandbox: &Sandbox, client: &mut Client, case: &Value) {
    build(sandbox, case);
    if let Some(call) = case.get("call") {
        let query = query(sandbox, case, 0);
        let params = with(&json!({"cwd": query["cwd"], "env": query["env"]}), call["params"].clone());
        let result = client.call(call["method"].as_str().unwrap(), &params);
        case["result"]
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(field, wanted)| assert_eq!(&result[field], wanted));
        return;
    }
    let expect = &case["expect"];
    let answer = client.call("resolve", &query(sandbox, case, 0));
    let mut seen = loaded(&answer);
    assert_eq!(seen, strings(&expect["start"]));
    for (expected, list, field) in [("states", "sources", "state"), ("skipped", "skipped", "reason")] {
        for (path, wanted) in expect[expected].as_object().into_iter().flatten() {
            let entry =
                answer[list].as_array().unwrap().iter().rfind(|it| it["path"] == json!(sandbox.path(path)));
            assert_eq!(entry.map(|entry| &entry[field]), Some(wanted), "{path}");
        }
    }
    let reads = expect["reads"].as_array().unwrap();
    for (step, wanted) in reads.iter().enumerate() {
        let now = loaded(&client.call("resolve", &query(sandbox, case, step + 1)));
        let mut before = std::mem::replace(&mut seen, now);
        let is_new = |marker: &&String| {
            before.iter().position(|it| it == *marker).map(|at| before.remove(at)).is_none()
        };
        assert_eq!(seen.iter().filter(is_new).cloned().collect::<Vec<_>>(), strings(wanted), "read {step}");
    }
    let rendered = client.call("render_prompt", &query(sandbox, case, reads.len()));
    assert_eq!(markers(rendered["prompt"].as_str().unwrap()), seen);
}

/// Subscribes to an empty tree, writes the case's files, and removes them.
fn watch(sandbox: &Sandbox, client: &mut Client, case: &Value) {
    if case.get("call").is_some() || case["cwd_through_symlink"] == true {
        return;
    }
    let sorted = |mut markers: Vec<String>| {
        markers.sort();
        markers
    };
    fs::create_dir_all(sandbox.path(case["cwd"].as_str().unwrap())).unwrap();
    let reads = case["expect"]["reads"].as_array().unwrap();
    let full = sorted(reads.iter().chain([&case["expect"]["start"]]).flat_map(strings).collect());
    let (id, first) = client.subscribe(&query(sandbox, case, reads.len()));
    let bare = sorted(loaded(&first));
    if full != bare {
        build(sandbox, case);
        client.push_where(&id, |answer| sorted(loaded(answer)) == full);
        remove_files(&sandbox.root);
        client.push_where(&id, |answer| sorted(loaded(answer)) == bare);
    }
    assert_eq!(client.call("unsubscribe", &json!([id])), true);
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
