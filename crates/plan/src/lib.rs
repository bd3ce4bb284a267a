//! The edits that give each agent what it lacks: [`tidy`], [`sync`], and the doctor's [`fixes`].
//!
//! Each edit is laid over a snapshot and judged by its impact. This crate never compares texts itself, names no
//! agent, prints nothing and writes nothing.

pub mod fixes;
pub mod sync;
pub mod tidy;

use std::path::{Path, PathBuf};

use instructd_agents::Agent;
use instructd_context::{Question, Snapshot};

/// The agents that no edit may cost a line: `asked`, and the team's. If its file names none, any may be in use.
fn watched(snapshot: &Snapshot, asked: &[&'static Agent]) -> Vec<&'static Agent> {
    let team = &snapshot.team.agents;
    let counts = |agent: &&Agent| team.is_empty() || team.contains(agent) || asked.contains(agent);
    snapshot.possible_agents(asked).into_iter().filter(counts).collect()
}

/// How many entries in the agent's list of skills repeat a name.
fn skills_listed_twice(files: &Snapshot, asked: &Question) -> usize {
    let Some(skills) = asked.agent.skills.and_then(|_| files.own_skills(asked).ok()) else { return 0 };
    let names = skills.iter().filter(|it| it.in_catalogue).map(|it| &it.name);
    names.clone().count() - foldhash::HashSet::from_iter(names).len()
}

/// The way from the file `from` to `to`. Both paths are absolute.
pub fn path_between(from: &Path, to: &Path) -> PathBuf {
    pathdiff::diff_paths(to, from.parent().unwrap_or(from)).unwrap_or_else(|| to.to_owned())
}

fn import_line(file: &Path, source: &Path) -> String {
    let path = path_between(file, source).display().to_string();
    // Not every agent takes a dot or a digit for the start of a name.
    let is_plain = path.starts_with("../") || path.starts_with(|first: char| first.is_ascii_alphabetic());
    format!("@{}{}", if is_plain { "" } else { "./" }, path.replace(' ', "\\ "))
}

fn with_dialects(command: &str, added: &[&Agent]) -> String {
    match Vec::from_iter(added.iter().map(|agent| agent.id)).join(",") {
        none if none.is_empty() => command.to_owned(),
        ids => format!("{command} -d {ids}"),
    }
}
