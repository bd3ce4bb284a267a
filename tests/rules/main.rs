//! Runs each case of `tests/cases/` as a test named `FILE::CASE`, on files in memory.
//!
//! `CASES=FILE` runs the cases of that file instead, such as those that were just recorded.

#![allow(clippy::disallowed_methods, reason = "the cases themselves are on the disk")]

mod case;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use instructd_agents::{resolve, skills};
use instructd_loader::Host;
use instructd_proto::wire::{PromptOptions, Result};
use instructd_vfs::{Follow, Memory, View};
use instructd_zed::{permissions, profiles};
use libtest_mimic::{Arguments, Trial};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use case::{Call, Case, Node, markers};

const ROOT: &str = "/scratch/case";

fn main() -> ExitCode {
    let mut trials = Vec::new();
    for file in files() {
        let group = file.file_stem().unwrap().display();
        for case in Case::all_in(&file, Path::new(ROOT)) {
            trials.push(Trial::test(format!("{group}::{}", case.name), move || {
                run(&case);
                Ok(())
            }));
        }
    }
    assert!(!trials.is_empty(), "found no cases");
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn files() -> Vec<PathBuf> {
    if let Some(file) = std::env::var_os("CASES") {
        return vec![file.into()];
    }
    let entries = std::fs::read_dir(case::FOLDER).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> = entries.filter(|path| path.extension().is_some_and(|it| it == "json")).collect();
    files.sort();
    files
}

fn run(case: &Case) {
    let files = Arc::new(build(case));
    let view = || View::of(files.clone());
    let host = Host::with_folders(&case.root.join("home"), &case.root.join("etc"));
    match (&case.expect, &case.call) {
        (Some(expect), None) if case.subject.is_some() => {
            case.check_skills(expect, |query| skills(&view(), &host, query).unwrap());
        }
        (Some(expect), None) => {
            let seen = case.check(expect, |query| resolve(&view(), &host, query, None).unwrap());
            let query = case.query(case.reads.len());
            let rendered = resolve(&view(), &host, &query, Some(&PromptOptions::default())).unwrap();
            assert_eq!(markers(&rendered.prompt.unwrap()), seen, "in the prompt");
        }
        (None, Some(call)) => {
            let result = answer(&view(), &host, case, call);
            for (field, wanted) in &case.result {
                assert_eq!(result[field], *wanted, "{field}: {}", case.about);
            }
        }
        _ => panic!("a case has either `expect` or `call`"),
    }
}

fn build(case: &Case) -> Memory {
    let mut files = Memory::default();
    for (path, node) in case.tree() {
        // A case may write through one of its links, and memory takes only real paths.
        let path = View::of(Arc::new(files.clone())).destination(&path, Follow::Dangling);
        match node {
            Node::File(bytes) => files.write(&path, bytes),
            Node::Folder => files.make_folder(&path),
            Node::Link(target) => files.link(&path, target),
        }
    }
    files
}

fn answer(view: &View, host: &Host, case: &Case, call: &Call) -> Value {
    fn through_json<P: DeserializeOwned, T: Serialize>(params: Value, f: impl Fn(P) -> Result<T>) -> Value {
        json!(f(serde_json::from_value(params).unwrap()).unwrap())
    }
    let mut params = json!({"cwd": case.cwd(), "env": case.query(0).env});
    params.as_object_mut().unwrap().extend(call.params.clone());
    match call.method.as_str() {
        "profile.resolve" => through_json(params, |params| profiles::resolve(view, host, params)),
        "permission.check" => through_json(params, |params| permissions::check(view, host, params)),
        other => panic!("no case can call `{other}`"),
    }
}
