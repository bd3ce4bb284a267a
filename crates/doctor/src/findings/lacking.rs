//! Each text that an agent in use lacks has a finding, whether or not a check has named a cause.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use instructd_agents::{Agent, OnRead, Start, names};
use instructd_context::{Lack, Question, Snapshot, When, any_file_in};
use instructd_loader::{Boundary, Cause};
use instructd_proto::wire::doctor::Code;

use crate::checks::shadowed::only_points_to;
use crate::loss::is_about_lacking;
use crate::loss::{Detail, Excuse, Loss, Weight};
use crate::survey::Survey;

/// Adds a loss for each lack that `losses` do not account for, and gives each the weight that it deserves.
pub fn account_for(survey: &Survey<'_>, losses: &mut Vec<Loss>) {
    let snapshot = survey.snapshot;
    let agents = Vec::from_iter(survey.in_use.iter().copied().filter(|agent| agent.is_real()));
    let mut by_path: HashMap<_, Vec<usize>> = HashMap::default();
    for (index, loss) in losses.iter().enumerate() {
        files_lost_by(loss).for_each(|path| by_path.entry(path.to_owned()).or_default().push(index));
    }
    for (agent, lacks) in agents.iter().zip(snapshot.in_parallel(&agents, |agent| snapshot.lacks(agent))) {
        let mut gravest: BTreeMap<&Path, (Option<Excuse>, &Lack)> = BTreeMap::new();
        for lack in &lacks {
            let found = (excuse(snapshot, agent, lack), lack);
            let known = gravest.entry(&lack.real).or_insert(found);
            *known = if found.0.is_none() && known.0.is_some() { found } else { *known };
        }
        for (excuse, lack) in gravest.into_values() {
            let causes = [&lack.path, &lack.real, &lack.origin]
                .into_iter()
                .filter_map(|path| by_path.get(path))
                .flatten();
            let is_its_own = |it: &Loss| {
                it.agent.is_none_or(|it| it == *agent)
                    || matches!(it.code, Code::WrongCase | Code::BrokenLink)
            };
            let causes = Vec::from_iter(causes.copied().filter(|index| is_its_own(&losses[*index])));
            for index in &causes {
                let loss = &mut losses[*index];
                loss.related.extend(behind_a_link(lack).map(Path::to_owned));
                match excuse {
                    _ if !is_about_lacking(loss.code) => {}
                    None => loss.weight = loss.weight.min(Weight::IfUsed),
                    Some(Excuse::IsPointedTo) if loss.path != lack.origin || lack.path == lack.origin => {
                        loss.weight = Weight::Never
                    }
                    Some(_) => {}
                }
            }
            if !causes.iter().any(|index| excuse.is_some() || losses[*index].weight <= Weight::IfUsed) {
                losses.push(loss(snapshot, agent, lack, excuse).related(behind_a_link(lack)));
            }
        }
    }
}

/// People know a text by the file in which they wrote it.
fn behind_a_link(lack: &Lack) -> Option<&Path> {
    (lack.real != lack.path).then_some(&lack.real)
}

/// The files whose text `loss` can keep from an agent.
fn files_lost_by(loss: &Loss) -> impl Iterator<Item = &Path> {
    let (own, other) = match loss.code {
        Code::StaleCopy => (false, true),
        Code::BrokenImport | Code::BrokenLink | Code::Drifted => (true, true),
        Code::BadFrontmatter
        | Code::BadGlob
        | Code::Garbled
        | Code::NeverLoaded
        | Code::OverBudget
        | Code::PastTheEdge
        | Code::TurnedOff
        | Code::Unreadable
        | Code::WrongCase
        | Code::WrongExtension
        | Code::WrongTime => (true, false),
        code => (is_about_lacking(code), false),
    };
    own.then_some(&*loss.path).into_iter().chain(loss.other.as_deref().filter(|_| other))
}

fn excuse(snapshot: &Snapshot, agent: &'static Agent, lack: &Lack) -> Option<Excuse> {
    let start = || snapshot.gets(&Question::at_start(agent, &lack.start)).ok();
    let is_above_its_start = || {
        let context = start().filter(|_| lack.start != snapshot.cwd)?;
        let entry = context.answer.skipped.iter().find(|entry| lack.origin.starts_with(&entry.path))?;
        Some(
            context.causes.of(entry) == Some(&Cause::Beyond(Boundary::AboveStart))
                && agent.on_read == OnRead::Nothing,
        )
    };
    let is_a_signpost = || {
        let loaded = start().filter(|_| lack.lines <= 2)?.loaded.clone();
        Some(loaded.iter().any(|it| only_points_to(snapshot, &lack.path, &it.path)))
    };
    let is_in_doubt = || {
        let read = match &lack.when {
            When::Start => None,
            When::InFolder(folder) => Some(any_file_in(folder)),
            When::ForFiles(scope) => Some(scope.witness.clone()),
        };
        let context = snapshot.gets(&Question::at_start(agent, &lack.start).touching(read));
        context.is_ok_and(|it| it.is_in_doubt(&lack.path) || it.is_in_doubt(&lack.origin))
    };
    match &lack.when {
        _ if lack.is_pointed_to() => Some(Excuse::IsPointedTo),
        _ if lack.awaits_approval => Some(Excuse::AwaitsApproval),
        _ if !agent.is_checked() && is_in_doubt() => Some(Excuse::IsNotKnown),
        When::InFolder(_) if agent.on_read == OnRead::Nothing => Some(Excuse::NoNestedFiles),
        When::ForFiles(_) if agent.on_read == OnRead::Nothing || agent.own_rules().is_none() => {
            Some(Excuse::NoScopedRules)
        }
        When::Start if is_above_its_start() == Some(true) => Some(Excuse::NothingAboveItsStart),
        _ => (is_a_signpost() == Some(true)).then_some(Excuse::IsASignpost),
    }
}

fn loss(snapshot: &Snapshot, agent: &'static Agent, lack: &Lack, excuse: Option<Excuse>) -> Loss {
    let (name, hook) = (agent.name, "`instructd connect` sets up the hook, which can deliver it");
    let (message, advice) = match excuse {
        Some(Excuse::IsPointedTo) => {
            (format!("{name} does not load it, but a pointer tells the model to read it"), hook)
        }
        Some(Excuse::AwaitsApproval) => (
            format!("{name} loads it only once its user has approved that"),
            "approve it when the agent asks",
        ),
        Some(Excuse::IsNotKnown) => (
            format!("it is not known whether {name} gets it"),
            "put its text where the agent's docs say that it looks, such as in AGENTS.md",
        ),
        Some(Excuse::IsASignpost) => (
            format!("{name} does not load it, but loads the file that it points to"),
            "nothing needs to be done",
        ),
        Some(Excuse::NoNestedFiles) if agent.start == Start::Root => {
            (format!("{name} loads nothing from a subfolder"), hook)
        }
        Some(Excuse::NoNestedFiles) => {
            (format!("{name} loads nothing from a subfolder unless it is started there"), hook)
        }
        Some(Excuse::NoScopedRules) => {
            (format!("{name} has no rules for some files only, and does not load this one"), hook)
        }
        Some(Excuse::NothingAboveItsStart) => (
            format!("{name} loads nothing from above the folder in which it is started"),
            "start it in the root",
        ),
        None if lack.origin != lack.path => (
            format!(
                "{name} does not get it, since it comes only by an import in {}",
                snapshot.show(&lack.origin)
            ),
            "put its text in the place of the import",
        ),
        None if matches!(lack.when, When::ForFiles(_)) => {
            (format!("{name} does not read it"), "copy it into that agent's own folder of rules")
        }
        None if lack.start != snapshot.root && names::folder_of(&lack.path) == snapshot.root => (
            format!("{name} does not get it when it is started in {}", snapshot.show(&lack.start)),
            "start it in the root, or link to the file from that folder",
        ),
        None => (
            format!("{name} does not read it"),
            "move the text that every agent needs to the AGENTS.md of the folder that it is about",
        ),
    };
    let advice = if advice == hook && !agent.has_a_hook_for_touches() {
        "move it to the root's AGENTS.md, if the agent must always have it"
    } else {
        advice
    };
    let loss = Loss::new(Code::NotRead, &lack.path, message).keyed(&snapshot.root).of(agent);
    let loss = excuse
        .into_iter()
        .fold(loss, |loss, excuse| loss.detail(Detail::Excuse(excuse)).weight(Weight::Never));
    Loss { advice: Some(advice.to_owned()), ..loss }
}
