//! The flags that the agent was started with. No event tells them, and some turn instructions off.

use std::fs;

/// The agent, the shell that it runs a hook in, and one script between.
const GENERATIONS: usize = 3;

/// The command lines of this process's nearest ancestors, one after the other. None where there is no `/proc`.
pub fn words() -> Vec<String> {
    let first = std::os::unix::process::parent_id();
    let ancestors = std::iter::successors(Some(first), |child| parent_of(*child)).take(GENERATIONS);
    let lines = ancestors.filter_map(|id| fs::read(format!("/proc/{id}/cmdline")).ok());
    lines
        .flat_map(|line| Vec::from_iter(String::from_utf8_lossy(&line).split('\0').map(String::from)))
        .collect()
}

/// A program's name stands in parentheses, and its state and its parent follow.
fn parent_of(id: u32) -> Option<u32> {
    fs::read_to_string(format!("/proc/{id}/stat")).ok()?.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()
}
