//! The doctor and sync, in a repository where each of many folders has instructions.

use std::time::Duration;

use crate::measure::{compare, race, time};
use crate::support::Sandbox;
use crate::tree;

pub const TEAM: &str = "claude,codex,gemini,opencode,copilot,cursor,zed";

pub fn run() {
    let [few, many] = [500, 5_000].map(tree::with_instructions_in);
    let [small, large] = race(5, 1, [&mut || doctor(&few), &mut || doctor(&many)]);
    compare("doctor in 5,000 folders", large, ("500", small), Some(11.0));
    sync_against_doctor("in 500 folders", &few);
}

/// Its findings do not matter here, so neither does its exit code.
pub fn doctor(sandbox: &Sandbox) -> Duration {
    time(|| assert_ne!(sandbox.run(&["doctor", "--json"]).stdout, ""))
}

/// Syncs the repository for seven agents first.
pub fn sync_against_doctor(place: &str, sandbox: &Sandbox) {
    sandbox.run(&["sync", "--write", "-d", TEAM]).ok();
    let mut check = || time(|| drop(sandbox.run(&["sync", "--check"]).ok()));
    let [ours, baseline] = race(5, 1, [&mut check, &mut || doctor(sandbox)]);
    compare(&format!("sync --check {place}"), ours, ("doctor", baseline), Some(3.0));
}
