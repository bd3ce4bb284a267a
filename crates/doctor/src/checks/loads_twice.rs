//! A text that the model gets more than once.

use std::path::Path;

use instructd_agents::names;
use instructd_proto::wire::doctor::Code;
use instructd_text::SectionSet;

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::run::Run;
use instructd_context::{Repeat, Snapshot};
use instructd_plan::fixes::step::{Step, Way};

pub static CHECK: Check = Check {
    answered,
    ways,
    may_be_meant: true,
    ..Check::of(Code::LoadsTwice, |_, _| {
        "keep the text in one of the two files, unless another agent needs both".into()
    })
};

/// A file that only repeats or imports another can be a link, which loads once.
fn ways(snapshot: &Snapshot, losses: &[Loss]) -> Vec<Way> {
    let (second, Some(first)) = (&*losses[0].path, losses[0].other.as_deref()) else { return Vec::new() };
    let view = snapshot.view();
    let are_peers = snapshot.identity(&view, first) != snapshot.identity(&view, second)
        && names::folder_of(first) == names::folder_of(second);
    let link = |(path, to): (&Path, &Path)| {
        let is_an_agents_own =
            names::of(path).is_some_and(|name| name.is_shared_file() && name.owner.is_some());
        let words = format!("make {} a link to {}, which loads once", snapshot.show(path), snapshot.show(to));
        let adds_nothing = || {
            snapshot.file_text(&view, path).zip(snapshot.file_text(&view, to)).is_some_and(|(own, other)| {
                let known: SectionSet = other.identities().collect();
                own.identities().all(|section| known.has(section))
            })
        };
        (are_peers && is_an_agents_own && adds_nothing()).then(|| Way::new(words, [Step::link(path, to)]))
    };
    [(second, first), (first, second)].into_iter().filter_map(link).collect()
}

fn answered(run: &Run<'_>) -> Vec<Loss> {
    run.context.repeats().iter().filter_map(|repeat| loss(run, repeat)).collect()
}

fn loss(run: &Run<'_>, Repeat { file, whole_of, .. }: &Repeat<'_>) -> Option<Loss> {
    let (first, show) = (whole_of.as_ref()?, |path: &Path| run.snapshot.show(path));
    let (path, earlier) = (&*file.holder, &*first.holder);
    // The agent that the importing file is written for needs that import.
    let is_needed = [file, first]
        .iter()
        .any(|it| it.holder != it.path && names::owner(&it.holder).is_some_and(|owner| owner != run.agent));
    let what =
        if path == file.path { "its text".to_owned() } else { format!("the text of {}", show(&file.path)) };
    let ways = if path == earlier {
        String::new()
    } else {
        format!(": from {} and from {}", show(earlier), show(path))
    };
    let loss = Loss::new(Code::LoadsTwice, path, format!("{} gets {what} twice{ways}", run.agent.name))
        .other(Some(earlier));
    // Files that only overlap may each be needed for what else they say.
    let digest = |path: &Path| {
        run.answer.sources.iter().find(|it| it.path.as_deref() == Some(path)).map(|it| &it.digest)
    };
    let is_by_chance = file.received.real != first.received.real
        && (digest(path) != digest(earlier) || names::folder_of(path) != names::folder_of(earlier));
    Some(if is_needed || is_by_chance {
        loss.keyed(&run.snapshot.root).weight(Weight::Never)
    } else {
        loss.keyed(&run.snapshot.identity(run.view, earlier))
    })
}
