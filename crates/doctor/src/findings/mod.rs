//! One finding for each cause.

pub mod advice;
pub mod cures;
mod lacking;
pub mod renames;
pub mod root_causes;
mod synced;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use instructd_agents::team::Team;
use instructd_loader::ignores::IgnoredFiles;
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::doctor::{Code, Finding, Severity};

use crate::checks;
use crate::loss::{Key, Loss, Weight};
use crate::survey::Survey;
use instructd_agents::Agent;
use instructd_context::Snapshot;
use instructd_context::inventory;

/// The losses that share a cause, the one that speaks for them first.
pub struct Group {
    pub losses: Vec<Loss>,
    /// One for each loss.
    pub severities: Vec<Severity>,
    pub severity: Severity,
}

pub fn losses(survey: &Survey<'_>) -> Vec<Loss> {
    let mut losses = checks::in_survey(survey).chain(survey.losses.iter().cloned()).collect();
    // A loss that is not reported must not pass for the cause of a lack.
    synced::leave_out_ours(survey.snapshot, &mut losses);
    lacking::account_for(survey, &mut losses);
    losses
}

pub fn group(survey: &Survey<'_>, mut losses: Vec<Loss>) -> Vec<Group> {
    let Survey { snapshot, in_use, .. } = *survey;
    losses.retain(|loss| {
        (loss.weight != Weight::Aside || loss.affects(in_use)) && !is_meant(&snapshot.team, loss)
    });
    excuse(snapshot, &mut losses);
    synced::excuse(survey, &mut losses);
    root_causes::trace(snapshot, &mut losses);
    let mut groups: BTreeMap<Key, Vec<Loss>> = BTreeMap::new();
    for loss in losses {
        groups.entry(loss.key.clone()).or_default().push(loss);
    }
    groups.into_values().map(|losses| Group::of(snapshot, in_use, losses)).collect()
}

/// Whether the team's file says that the file is no instruction, or is not for the agent that loses it.
fn is_meant(team: &Team, loss: &Loss) -> bool {
    let is_for_others = match loss.code {
        Code::Drifted => [&loss.path].into_iter().chain(&loss.other).any(|path| team.only(path).is_some()),
        // The agent gets this text, whoever it is meant for.
        Code::HiddenCharacters | Code::LoadsTwice | Code::TooCostly | Code::InvalidSettings => false,
        _ => loss.agent.is_some_and(|agent| !team.is_meant_for(&loss.path, agent)),
    };
    is_for_others || loss.code != Code::InvalidSettings && team.is_excluded(&loss.path, false)
}

/// Makes a note of what the project cannot mend: a dependency's files, and one that each user has to supply.
fn excuse(snapshot: &Snapshot, losses: &mut [Loss]) {
    let view = snapshot.view();
    let mut ignored = IgnoredFiles::new((&view).into(), &snapshot.env(), &snapshot.root);
    for loss in losses.iter_mut().filter(|loss| loss.code != Code::HiddenCharacters) {
        let missing = loss.other.as_ref().filter(|it| loss.code == Code::BrokenImport && !view.exists(it));
        if [&loss.path, &loss.key.path].iter().any(|path| inventory::is_vendored(&snapshot.root, path))
            || missing.is_some_and(|it| ignored.contains(it))
        {
            loss.weight = Weight::Never;
        }
    }
}

fn severity(snapshot: &Snapshot, in_use: &[&Agent], loss: &Loss) -> Severity {
    let counts = match loss.weight {
        Weight::Always => true,
        Weight::IfUsed => loss.affects(in_use),
        Weight::IfNamed | Weight::Aside => snapshot.are_named,
        Weight::Never => false,
    };
    match counts {
        true if checks::of(loss.key.code).is_error => Severity::Error,
        true => Severity::Warning,
        false => Severity::Note,
    }
}

impl Group {
    fn of(snapshot: &Snapshot, in_use: &[&Agent], mut losses: Vec<Loss>) -> Self {
        // The cause speaks before its effects; then the gravest, an agent in use, and the fullest account.
        losses.sort_by_cached_key(|loss| {
            let follows =
                loss.code != loss.key.code || loss.code == Code::BrokenLink && loss.path != loss.key.path;
            let rank =
                (follows, severity(snapshot, in_use, loss), !loss.affects(in_use), loss.range.is_none());
            let agent = snapshot.agents.iter().position(|agent| Some(*agent) == loss.agent);
            (rank, loss.path.iter().count(), (loss.code, loss.path.clone(), loss.range), agent, loss.clone())
        });
        let severities = Vec::from_iter(losses.iter().map(|loss| severity(snapshot, in_use, loss)));
        Self { severity: severities.iter().copied().min().unwrap_or(Severity::Note), severities, losses }
    }

    pub fn code(&self) -> Code {
        self.losses[0].key.code
    }

    /// A finding outside the worktree can be named by its cause within.
    pub fn is_ignored_by(&self, team: &Team) -> bool {
        let first = &self.losses[0];
        team.ignores(self.code(), &first.path) || team.ignores(self.code(), &first.key.path)
    }

    /// Without its advice.
    pub fn finding(&self, snapshot: &Snapshot) -> Finding {
        let (group, first) = (&self.losses, &self.losses[0]);
        let causes = group.iter().filter_map(|loss| loss.other.as_ref());
        let others = group.iter().flat_map(|loss| loss.related.iter().chain([&loss.path]));
        let mut seen = HashSet::from([&first.path]);
        let affected =
            snapshot.agents.iter().filter(|agent| group.iter().any(|loss| loss.agent == Some(agent)));

        let path = AbsPath::assert(&first.path);
        let mut finding = Finding::new(first.key.code, self.severity, path, message(snapshot, group));
        finding.range = first.range;
        finding.related =
            causes.chain(others).filter(|path| seen.insert(path)).map(AbsPath::assert).collect();
        finding.dialects = affected.map(|agent| agent.dialect()).collect();
        finding
    }
}

fn message(snapshot: &Snapshot, group: &[Loss]) -> String {
    let first = &group[0];
    let mut message = first.message.clone();
    // Each loss to a budget has its own figures, and an effect is not plain from a setting.
    let is_told = |loss: &&Loss| match first.key.code {
        Code::OverBudget | Code::IgnoredSetting => loss.path != first.path,
        // A second one on the same line.
        Code::BrokenImport => {
            loss.code == first.code && loss.agent == first.agent && loss.other != first.other
        }
        _ => false,
    };
    let told = group.iter().find(is_told);
    message.extend(told.map(|loss| format!(". {}: {}", snapshot.show(&loss.path), loss.message)));
    let mut more: BTreeSet<&Path> = group.iter().map(|loss| loss.path.as_path()).collect();
    more.retain(|path| {
        *path != first.path && Some(*path) != first.other.as_deref() && told.is_none_or(|it| it.path != *path)
    });
    message.extend(more.first().map(|path| format!(". This also affects {}", snapshot.show(path))));
    message.extend((more.len() > 1).then(|| format!(" and {} more", more.len() - 1)));
    snapshot.shorten(&message)
}
