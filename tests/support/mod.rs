//! A scratch machine, a daemon in it, and a client that knows only the wire.

mod client;
mod editor;
mod sandbox;

use std::fs;
use std::time::{Duration, Instant};

pub use client::Client;
pub use editor::Editor;
pub use sandbox::{BINARY, Daemon, Ran, Sandbox};
use serde_json::Value;

/// Long enough for a loaded machine. No test passes by waiting this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "still waiting until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// Whether a test can run here. In CI, every test must.
pub fn can(what: &str, possible: bool) -> bool {
    assert!(possible || std::env::var_os("CI").is_none(), "CI must be able to {what}");
    if !possible {
        eprintln!("skipped: this user cannot {what}");
    }
    possible
}

/// The texts of an answer's loaded sources.
#[track_caller]
pub fn texts(answer: &Value) -> Vec<&str> {
    answer["sources"].as_array().unwrap().iter().filter_map(|source| source["content"].as_str()).collect()
}

/// The entry of `answer[list]` whose path ends with `suffix`.
#[track_caller]
pub fn entry<'a>(answer: &'a Value, list: &str, suffix: &str) -> &'a Value {
    let mut entries = answer[list].as_array().unwrap().iter();
    let found = entries.find(|entry| entry["path"].as_str().is_some_and(|path| path.ends_with(suffix)));
    found.unwrap_or_else(|| panic!("no {suffix} in {list} of {answer:#}"))
}

/// `base` with the members of `more`.
pub fn with(base: &Value, more: Value) -> Value {
    let mut all = base.clone();
    all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    all
}

/// How many watches a process has, by the kernel's own count.
pub fn inotify_watches(pid: u32) -> usize {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fdinfo")).unwrap();
    let infos = descriptors.filter_map(|entry| fs::read_to_string(entry.ok()?.path()).ok());
    infos.map(|info| info.matches("inotify wd:").count()).sum()
}
