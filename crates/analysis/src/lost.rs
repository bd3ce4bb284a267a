//! The files of which a model no longer gets all after a change. The doctor's fixes and sync both ask this.

use std::path::PathBuf;

use foldhash::HashSet;
use instructd_agents::Agent;
use instructd_proto::wire::{Answer, Reason};
use instructd_text::{Identity, SectionSet};
use instructd_vfs::View;

use crate::worktree::Worktree;

/// The files with a section for `agent` that it gets by the first answer, and not by the second. A file that it
/// skips for one of the reasons `waiting` counts as one that it gets.
pub fn files(
    worktree: &Worktree<'_>,
    views: &[View; 2],
    agent: &Agent,
    answers: [&Answer; 2],
    waiting: &[Reason],
) -> Vec<PathBuf> {
    let is_waiting = |reason: &Reason| waiting.contains(reason);
    let has_waiting = answers.iter().flat_map(|answer| &answer.skipped).any(|it| is_waiting(&it.reason));
    if answers[0].sources == answers[1].sources && !has_waiting {
        return Vec::new();
    }
    let [had, has] = [0, 1].map(|at| reachable(worktree, &views[at], answers[at], waiting));
    let has: SectionSet = has.iter().flat_map(|(_, sections)| sections).collect();
    let (mut lost, mut seen) = (Vec::new(), HashSet::default());
    for (path, sections) in &had {
        let gone = Vec::from_iter(sections.iter().filter(|section| !has.has(section)));
        if !gone.is_empty() && seen.insert(path) {
            let kept = worktree.sections_kept_from(&views[0], path, agent);
            lost.extend(gone.iter().any(|section| !kept.has(section)).then(|| path.clone()));
        }
    }
    lost
}

fn reachable(
    worktree: &Worktree<'_>,
    view: &View,
    answer: &Answer,
    waiting: &[Reason],
) -> Vec<(PathBuf, Vec<Identity>)> {
    let loaded = worktree.loaded(view, answer).into_iter();
    let loaded =
        loaded.map(|it| (it.path.clone(), it.all_held().flat_map(|held| held.sections.clone()).collect()));
    let waiting = answer.skipped.iter().filter(|entry| waiting.contains(&entry.reason)).filter_map(|entry| {
        Some((
            entry.path.to_path_buf(),
            worktree.file_text(view, &entry.path)?.identities().cloned().collect(),
        ))
    });
    loaded.chain(waiting).collect()
}
