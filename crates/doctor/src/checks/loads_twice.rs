//! A text that the model gets more than once, or a skill that it is told of twice.

use std::path::Path;

use instructd_agents::names;
use instructd_proto::wire::doctor::Code;
use instructd_text::SectionSet;

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use crate::survey::run::Run;
use crate::survey::skills::SkillRun;
use instructd_context::{ListedSkill, Repeat, SkillFolder, Snapshot, listed_skills};
use instructd_plan::fixes::step::{Step, Way};

/// Files share less than this by chance, as in an opening line that a tool wrote.
const BYTES_OF_A_NOTE: usize = 200;
/// About 100 tokens in each request.
const BYTES_OF_A_WARNING: usize = 400;

pub static CHECK: Check = Check {
    answered,
    surveyed,
    ways,
    may_be_meant: true,
    ..Check::of(Code::LoadsTwice, |_, loss| {
        let usual = "keep the text in one of the two files, unless another agent needs both";
        loss.advice.as_deref().unwrap_or(usual).into()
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
    // The wider search costs more, and what it finds after another start is only a note.
    let is_first = !run.has_read && run.cwd == run.snapshot.root;
    let repeats = if is_first { run.context.repeats_anywhere() } else { run.context.repeats() };
    repeats.iter().filter_map(|repeat| loss(run, repeat)).collect()
}

fn loss(run: &Run<'_>, &Repeat { file, bytes, first, is_whole }: &Repeat<'_>) -> Option<Loss> {
    if !is_whole && bytes < BYTES_OF_A_NOTE {
        return None;
    }
    let show = |path: &Path| run.snapshot.show(path);
    let (path, earlier) = (&*file.holder, &*first.holder);
    // The agent that the importing file is written for needs that import.
    let is_needed = [file, first]
        .iter()
        .any(|it| it.holder != it.path && names::owner(&it.holder).is_some_and(|owner| owner != run.agent));
    let what =
        if path == file.path { "its text".to_owned() } else { format!("the text of {}", show(&file.path)) };
    let what = if is_whole { what } else { format!("sections of {what}") };
    let ways = if path == earlier {
        String::new()
    } else {
        format!(": from {} and from {}", show(earlier), show(path))
    };
    let loss = Loss::new(Code::LoadsTwice, path, format!("{} gets {what} twice{ways}", run.agent.name))
        .other(Some(earlier));
    let loss = Loss { advice: std::ptr::eq(file, first).then(|| "say it once in that file".into()), ..loss };
    // Files that only overlap may each be needed for what else they say.
    let digest = |path: &Path| {
        run.answer.sources.iter().find(|it| it.path.as_deref() == Some(path)).map(|it| &it.digest)
    };
    let is_by_chance = file.received.real != first.received.real
        && (digest(path) != digest(earlier) || names::folder_of(path) != names::folder_of(earlier));
    let is_a_large_copy = bytes >= BYTES_OF_A_WARNING
        && file.received.real != first.received.real
        && file.received.when == first.received.when
        && path.starts_with(&run.snapshot.root)
        && names::folder_of(path) == names::folder_of(earlier);
    let is_doubtful = [path, earlier].iter().any(|it| run.causes.is_doubtful(it));
    Some(if is_needed || is_doubtful || !is_a_large_copy && (is_by_chance || !is_whole || run.is_a_guess()) {
        loss.keyed(&run.snapshot.root).weight(Weight::Never)
    } else {
        loss.keyed(&run.snapshot.identity(run.view, earlier))
    })
}

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let of_run = |run: &SkillRun| {
        let listed = listed_skills(&run.catalogue.list);
        Vec::from_iter(listed.iter().filter_map(|it| listed_twice(survey.snapshot, run, it)))
    };
    survey.skills.iter().flat_map(of_run).collect()
}

fn listed_twice(snapshot: &Snapshot, run: &SkillRun, listed: &ListedSkill<'_>) -> Option<Loss> {
    let mut paths = [&*listed.skill.path, &*listed.repeats?.path];
    paths.sort_by_key(|it| !(it.starts_with(&snapshot.root) && run.speaks_for(it)));
    let [path, other] = paths;
    if !run.speaks_for(path) {
        return None;
    }
    let (here, there) = (snapshot.show(path), snapshot.show(other));
    let message = format!(
        "{} is told of the skill {} twice: from {there} and from {here}",
        run.agent.name, listed.skill.name
    );
    let [folder, other_folder] = paths.map(|it| SkillFolder::around(&snapshot.root, it));
    let cause = folder.as_ref().map_or(&*snapshot.root, |it| it.path).to_owned();
    // Teammates lack a personal copy, and a subfolder's may be there for those who start in it.
    let are_peers = folder.zip(other_folder).is_some_and(|(one, other)| one.giver == other.giver);
    let loss = Loss::new(Code::LoadsTwice, path, message).other(Some(other)).keyed(&cause).of(run.agent);
    let advice = Some("keep each skill in one folder, and link to it where another agent needs it".into());
    Some(Loss { advice, ..loss }.weight(if are_peers && run.agent.is_checked() {
        Weight::IfUsed
    } else {
        Weight::Never
    }))
}
