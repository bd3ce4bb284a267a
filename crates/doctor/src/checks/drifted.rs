//! Copies of one text, in one folder, that have come to differ.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;
use std::sync::Arc;

use instructd_agents::UNIVERSAL;
use instructd_context::{FileText, near_copy_group};
use instructd_proto::wire::doctor::Code;
use instructd_text::SectionSet;

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use instructd_context::Snapshot;
use instructd_plan::fixes::step::{Step, Way};

pub static CHECK: Check = Check {
    surveyed,
    ways,
    may_be_meant: true,
    ..Check::of(Code::Drifted, |_, _| "give each copy what it lacks".into())
};

fn ways(snapshot: &Snapshot, losses: &[Loss]) -> Vec<Way> {
    let Some(original) = losses[0].other.as_deref() else { return Vec::new() };
    let copies: BTreeSet<&Path> =
        losses.iter().filter(|it| it.code == Code::Drifted).map(|it| &*it.path).collect();
    let merge = || copies.iter().map(|copy| Step::copy(copy, original));
    let words = format!("merge the differences into {}, and", snapshot.show(original));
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
    let (snapshot, mut groups) = (survey.snapshot, BTreeMap::<_, Vec<&Path>>::new());
    let files = survey.folders.iter().flat_map(|it| &it.files).filter(|(_, name)| !name.spec.is_folder());
    for path in files.map(|(path, _)| path).chain(survey.timings.keys()) {
        near_copy_group(path).into_iter().for_each(|group| groups.entry(group).or_default().push(path));
    }
    let mut losses = Vec::new();
    for ((folder, stem), paths) in groups.into_iter().filter(|(_, paths)| paths.len() > 1) {
        let (view, mut seen) = (snapshot.view(), HashSet::new());
        let texts = paths.into_iter().map(|path| (path, snapshot.identity(&view, path)));
        let texts = texts.filter(|(_, identity)| seen.insert(identity.clone()));
        let texts = Vec::from_iter(
            texts.filter_map(|(path, identity)| Some((path, identity, snapshot.file_text(&view, path)?))),
        );
        for (at, (copy, identity, text)) in texts.iter().enumerate() {
            let is_its_original = |(path, _, other): &&(&Path, _, Arc<FileText>)| {
                path.parent() != copy.parent().filter(|_| !stem.is_empty())
                    && other.own.is_near_copy_of(&text.own)
            };
            let Some((original, original_identity, other)) = texts[..at].iter().find(is_its_original) else {
                continue;
            };
            let readers: Vec<_> = survey.readers(identity).chain(survey.readers(original_identity)).collect();
            let [own, lacking] =
                [(*copy, text, other), (*original, other, text)].map(|(path, text, other)| {
                    let (known, shared): (SectionSet, SectionSet) = (
                        other.own.identities().collect(),
                        snapshot.sections_for(path, &UNIVERSAL).iter().collect(),
                    );
                    let sections = text
                        .own
                        .sections()
                        .iter()
                        .filter(|it| shared.has(&it.identity) && !known.has(&it.identity));
                    Vec::from_iter(sections.filter(|it| it.says_something()))
                });
            if readers.is_empty() || own.is_empty() && lacking.is_empty() {
                continue;
            }
            let first =
                own.first().or(lacking.first()).map(|section| &section.heading).filter(|it| !it.is_empty());
            let place =
                first.map_or("in their opening text".into(), |heading| format!("under \"{heading:.80}\""));
            let message = format!(
                "it is a copy of {} that has drifted: they first differ {place}",
                snapshot.show(original)
            );
            let loss =
                Loss::new(Code::Drifted, copy, message).keyed(&folder.join(stem)).other(Some(original));
            let line = own
                .first()
                .map(|section| first_own_line(snapshot, copy, section.line + text.lines_above, other));
            losses.extend(loss.line(line).weight(Weight::Always).for_each(readers));
        }
    }
    losses
}

/// The first line of the file at `path`, from the line `from` on, that `other` lacks. Else `from` itself.
fn first_own_line(snapshot: &Snapshot, path: &Path, from: usize, other: &FileText) -> usize {
    let known: HashSet<&str> = other.own.as_str().lines().map(str::trim).chain([""]).collect();
    let text = snapshot.own_text(&snapshot.view(), path).unwrap_or_default();
    let own = (1..).zip(text.lines()).skip(from).take_while(|(_, line)| !line.starts_with('#'));
    own.into_iter().find(|(_, line)| !known.contains(line.trim())).map_or(from, |(number, _)| number)
}
