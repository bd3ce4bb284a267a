//! A text that the model gets more than once.

use std::path::Path;

use instructd_agents::names;
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Note, NoteCode};
use instructd_text::SectionSet;

use crate::check::Check;
use crate::loss::{Loss, Weight};
use crate::run::Run;
use crate::step::{Step, Way};
use crate::worktree::Worktree;

pub static CHECK: Check = Check {
    noted,
    ways,
    may_be_meant: true,
    ..Check::of(Code::LoadsTwice, |_, _| {
        "bring the text in one way only, where no other agent needs both".into()
    })
};

/// A file that only repeats or imports another can be a link, which loads once.
fn ways(worktree: &Worktree<'_>, losses: &[Loss]) -> Vec<Way> {
    let (second, Some(first)) = (&*losses[0].path, losses[0].other.as_deref()) else { return Vec::new() };
    let view = worktree.view();
    let are_peers = worktree.identity(&view, first) != worktree.identity(&view, second)
        && names::folder_of(first) == names::folder_of(second);
    let link = |(path, to): (&Path, &Path)| {
        let is_an_agents_own =
            names::of(path).is_some_and(|name| name.is_shared_file() && name.owner.is_some());
        let words = format!("make {} a link to {}, which loads once", worktree.show(path), worktree.show(to));
        let adds_nothing = || {
            worktree.file_text(&view, path).zip(worktree.file_text(&view, to)).is_some_and(|(own, other)| {
                let known: SectionSet = other.identities().collect();
                own.identities().all(|section| known.has(section))
            })
        };
        (are_peers && is_an_agents_own && adds_nothing()).then(|| Way::new(words, [Step::link(path, to)]))
    };
    [(second, first), (first, second)].into_iter().filter_map(link).collect()
}

fn noted(run: &Run<'_>, path: &Path, note: &Note) -> Option<Loss> {
    let first = (note.code == NoteCode::LoadsTwice).then(|| note.related.as_deref().unwrap_or(path))?;
    // The agent that the importing file is written for needs that import.
    let importers = run.answer.sources.iter().filter(|it| !it.imports.is_empty()).flat_map(|it| &it.path);
    let is_needed = (importers.filter(|it| ***it == *path || ***it == *first))
        .any(|importer| names::owner(importer).is_some_and(|owner| owner != run.agent));
    let message = format!("with {}, {}", run.agent.name, note.message);
    let loss = Loss::new(Code::LoadsTwice, path, message).other(Some(first));
    Some(if is_needed {
        loss.keyed(&run.worktree.root).weight(Weight::Never)
    } else {
        loss.keyed(&run.worktree.identity(run.view, first))
    })
}
