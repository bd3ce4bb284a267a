//! Copies of one text, in one folder, that have come to differ.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use instructd_agents::Role;
use instructd_loader::lines::{self, have_drifted};
use instructd_proto::wire::doctor::Code;

use crate::check::Check;
use crate::loss::{Loss, Weight};
use crate::step::{Step, Way};
use crate::survey::Survey;
use crate::worktree::Worktree;

pub static CHECK: Check = Check {
    surveyed,
    ways,
    may_be_meant: true,
    ..Check::of(Code::Drifted, |_, _| "give each copy the lines that it lacks".into())
};

fn ways(worktree: &Worktree<'_>, losses: &[Loss]) -> Vec<Way> {
    let Some(original) = losses[0].other.as_deref() else { return Vec::new() };
    let copies: BTreeSet<&Path> =
        losses.iter().filter(|it| it.code == Code::Drifted).map(|it| &*it.path).collect();
    let merge = || copies.iter().map(|copy| Step::copy(copy, original));
    let words = format!("merge the differences into {}, and", worktree.show(original));
    vec![
        Way::new(
            format!("{words} link each copy to it"),
            merge().chain(copies.iter().map(|it| Step::link(it, original))),
        ),
        Way::new(
            format!("{words} give each copy the same text"),
            merge().chain(copies.iter().map(|it| Step::copy(original, it))),
        ),
    ]
}

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let worktree = survey.worktree;
    let mut losses = Vec::new();
    for folder in survey.folders.iter().filter(|folder| folder.files.len() > 1) {
        let view = worktree.view();
        let mut seen = HashSet::new();
        // The others are meant to differ.
        let shared = folder.files.iter().filter(|(_, name)| name.spec.role == Role::Shared);
        let texts: Vec<_> = shared
            .map(|(path, _)| (path, worktree.identity(&view, path)))
            .filter(|(_, identity)| seen.insert(identity.clone()))
            .filter_map(|(path, identity)| Some((path, identity, worktree.own_text(&view, path)?)))
            .collect();
        let sets: Vec<HashSet<&str>> = texts.iter().map(|(.., text)| lines::said(text).collect()).collect();
        for (at, (copy, identity, text)) in texts.iter().enumerate() {
            let Some(first) = (0..at).find(|first| have_drifted(&sets[*first], &sets[at])) else { continue };
            let (original, original_identity, _) = &texts[first];
            let own = lines::said(text).find(|line| !sets[first].contains(line));
            let line = own.and_then(|own| text.lines().position(|line| line.trim() == own)).map(|at| at + 1);
            let loss = Loss::new(Code::Drifted, copy, describe(worktree, original, &sets[first], &sets[at]));
            let loss = loss.keyed(&folder.path).other(Some(original)).line(line).weight(Weight::Always);
            let readers: Vec<_> = survey.readers(identity).chain(survey.readers(original_identity)).collect();
            if !readers.is_empty() {
                losses.extend(loss.for_each(readers));
            }
        }
    }
    losses
}

fn describe(
    worktree: &Worktree<'_>,
    original: &Path,
    theirs: &HashSet<&str>,
    ours: &HashSet<&str>,
) -> String {
    let shared = ours.intersection(theirs).count();
    format!(
        "it is a copy of {} that has drifted: they share {shared} lines, it has {} of its own and lacks {}",
        worktree.show(original),
        ours.len() - shared,
        theirs.len() - shared
    )
}
