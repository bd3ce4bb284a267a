//! A file in a place where no agent looks for it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_agents::names::{self, Name};
use instructd_agents::{Agent, OnRead, Start};
use instructd_proto::wire::doctor::Code;

use super::check::Check;
use super::misnamed::{self, Unsought};
use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use crate::survey::strays::{self, Stray};

pub static CHECK: Check = Check {
    surveyed,
    ways: |snapshot, losses| match &losses[0] {
        Loss { advice: Some(_), .. } => Vec::new(),
        loss => misnamed::ways(snapshot, &loss.path, loss.other.as_deref()),
    },
    may_be_meant: true,
    ..Check::of(Code::NeverLoaded, |snapshot, loss| {
        loss.advice.clone().unwrap_or_else(|| misnamed::advice(snapshot, loss.other.as_deref()))
    })
};

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let message = |name: &str| format!("no agent looks for it there, only for {name}");
    let mut losses = misnamed::find(survey, Code::NeverLoaded, message);
    let judged: HashSet<&Path> = survey.losses.iter().map(|loss| loss.path.as_path()).collect();
    for folder in survey.folders.iter().filter(|folder| folder.path != survey.snapshot.root) {
        let strays = folder
            .files
            .iter()
            .filter(|(path, name)| is_root_only(survey, name) && !judged.contains(&**path));
        for (path, name) in strays {
            let file = Unsought::new(survey, folder, path);
            if !file.readers.is_empty() || file.view.is_folder(path) || file.is_said_elsewhere() {
                continue;
            }
            let seekers = Vec::from_iter(seekers(survey, name).map(|agent| agent.name)).join(" or ");
            let message =
                format!("no agent loads it: only {seekers} reads {}, and only in the root", name.spec.name);
            let loss = Loss::new(Code::NeverLoaded, path, message).weight(Weight::Always);
            losses.extend(file.affected(name).map(|agent| loss.clone().of(agent)));
        }
    }
    let known: HashSet<PathBuf> = losses.iter().map(|loss| loss.path.clone()).collect();
    let is_new = |stray: &Stray| !judged.contains(&*stray.path) && !known.contains(&stray.path);
    losses.extend(strays::find(survey).into_iter().filter(is_new).filter_map(|stray| unread(survey, &stray)));
    losses
}

/// The loss of a file in an agent's folder, unless an agent loads it or an instruction points to it.
fn unread(survey: &Survey<'_>, Stray { path, agent, folder }: &Stray) -> Option<Loss> {
    let (snapshot, view) = (survey.snapshot, survey.snapshot.view());
    let identity = snapshot.identity(&view, path);
    let is_a_known_rule = names::is_rule(path) && (folder.is_some() || survey.timings.contains_key(path));
    if survey.readers(&identity).any(|reader| reader == *agent || identity == *path) || is_a_known_rule {
        return None;
    }
    let tail = PathBuf::from_iter(path.iter().skip(path.iter().count() - 2));
    let home = snapshot.home_of(agent);
    let beside = folder.iter().chain([&snapshot.root]).chain(&home);
    let files = beside.flat_map(|folder| names::all().iter().map(|name| folder.join(name.spec.name)));
    let texts = Vec::from_iter(files.filter_map(|file| snapshot.text(&view, &file)));
    let parent = format!("{}/{}", path.parent()?.parent()?.file_name()?.display(), tail.parent()?.display());
    if texts.iter().any(|text| text.contains(&*tail.to_string_lossy()) || text.contains(&parent)) {
        return None;
    }

    let rules = agent.files.iter().find(|spec| spec.is_own && spec.is_folder());
    let (message, advice) = match (folder.as_ref().zip(rules), &agent.file_list) {
        (Some((folder, spec)), _) => (
            format!("{} reads rules only in {}/, so nothing loads it", agent.name, spec.name),
            format!("move it into {}/", snapshot.show(&folder.join(spec.name))),
        ),
        (None, Some(list)) if list.has_globs => {
            let key = list.key.join(".");
            let message = format!("{} reads it only if `{key}` in its settings names it", agent.name);
            (message, format!("list it under `{key}` in {}", list.settings[0]))
        }
        (None, _) => (
            format!("{} does not look for instructions there, so nothing loads it", agent.name),
            "copy its text into a file that the agent reads, or point to it from there".to_owned(),
        ),
    };
    let loss = Loss::new(Code::NeverLoaded, path, message).keyed(path.parent()?).of(agent);
    Some(Loss { advice: Some(advice), ..loss })
}

/// Every other name gets a verdict wherever it stands.
fn is_root_only(survey: &Survey<'_>, name: &Name) -> bool {
    let stays_in_root = |agent: &Agent| agent.start == Start::Root && agent.on_read == OnRead::Nothing;
    !name.is_unpredicted && seekers(survey, name).next().is_some() && seekers(survey, name).all(stays_in_root)
}

/// Those that may be in use.
fn seekers(survey: &Survey<'_>, name: &Name) -> impl Iterator<Item = &'static Agent> {
    let all = name.seekers.iter().map(|(agent, _)| *agent);
    all.filter(|agent| !agent.needs_a_sign || survey.snapshot.agents.contains(agent))
}
