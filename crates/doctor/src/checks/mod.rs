//! The doctor's checks: one file for each code.

mod bad_frontmatter;
mod bad_glob;
mod bad_skill;
mod broken_import;
mod broken_link;
mod check;
mod dead_command;
mod dead_reference;
mod drifted;
mod false_import;
mod fragile;
mod garbled;
mod git_ignored;
mod hidden_characters;
mod ignored_setting;
mod invalid_settings;
mod loads_twice;
mod misnamed;
mod missing_skill;
mod never_loaded;
mod not_read;
mod out_of_reach;
pub mod outdated_workaround;
mod over_budget;
mod past_the_edge;
pub mod shadowed;
mod skill_out_of_reach;
mod stale_copy;
mod too_costly;
mod turned_off;
mod unchecked;
mod unfollowed_import;
mod unreadable;
mod wrong_case;
mod wrong_extension;
mod wrong_time;

use instructd_agents::Agent;
use instructd_agents::names::{self, Name};
use instructd_loader::Cause;
use instructd_proto::wire::Reason;
use instructd_proto::wire::doctor::Code;

use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use crate::survey::run::Run;
use check::Check;

static CHECKS: &[&Check] = &[
    &bad_frontmatter::CHECK,
    &bad_glob::CHECK,
    &bad_skill::CHECK,
    &broken_import::CHECK,
    &broken_link::CHECK,
    &dead_command::CHECK,
    &dead_reference::CHECK,
    &drifted::CHECK,
    &false_import::CHECK,
    &fragile::CHECK,
    &garbled::CHECK,
    &git_ignored::CHECK,
    &hidden_characters::CHECK,
    &ignored_setting::CHECK,
    &invalid_settings::CHECK,
    &loads_twice::CHECK,
    &missing_skill::CHECK,
    &never_loaded::CHECK,
    &not_read::CHECK,
    &out_of_reach::CHECK,
    &outdated_workaround::CHECK,
    &over_budget::CHECK,
    &past_the_edge::CHECK,
    &shadowed::CHECK,
    &skill_out_of_reach::CHECK,
    &stale_copy::CHECK,
    &too_costly::CHECK,
    &turned_off::CHECK,
    &unchecked::CHECK,
    &unreadable::CHECK,
    &wrong_case::CHECK,
    &wrong_extension::CHECK,
    &wrong_time::CHECK,
];

pub fn of(code: Code) -> &'static Check {
    CHECKS.iter().find(|check| check.code == code).expect("each code has a check")
}

/// What one agent loses after one start.
pub fn in_run(run: &Run<'_>) -> Vec<Loss> {
    let mut losses = Vec::from_iter(CHECKS.iter().flat_map(|check| (check.answered)(run)));
    for entry in &run.answer.skipped {
        let most =
            if run.causes.of(entry) == Some(&Cause::NotKnown) { Weight::Never } else { Weight::Always };
        losses.extend(CHECKS.iter().filter_map(|check| Some((check.skipped)(run, entry)?.at_most(most))));
    }
    for source in &run.answer.sources {
        let Some(path) = &source.path else { continue };
        if source.error.is_some() {
            losses.extend(CHECKS.iter().filter_map(|check| (check.failed)(run, source)));
        }
        for note in &source.notes {
            losses.extend(CHECKS.iter().filter_map(|check| (check.noted)(run, path, note)));
        }
    }
    blame_settings(run.agent, losses.into_iter().map(|loss| temper(run, loss)).collect())
}

pub fn in_survey(survey: &Survey<'_>) -> impl Iterator<Item = Loss> {
    survey.snapshot.in_parallel(CHECKS, |check| (check.surveyed)(survey)).into_iter().flatten()
}

/// Within one answer, a loss that an ignored setting was written to prevent has that setting as its cause.
fn blame_settings(agent: &Agent, mut losses: Vec<Loss>) -> Vec<Loss> {
    let ignored = losses.iter().filter(|loss| loss.code == Code::IgnoredSetting);
    for key in Vec::from_iter(ignored.map(|loss| loss.key.clone())) {
        let prevented = match key.setting().and_then(|setting| agent.prevented_by(setting)) {
            Some(Reason::Shadowed) => Code::Shadowed,
            Some(Reason::OverBudget) => Code::OverBudget,
            Some(Reason::NotRead) => Code::NotRead,
            _ => continue,
        };
        for loss in losses.iter_mut().filter(|it| it.key.code == prevented && it.weight == Weight::IfUsed) {
            loss.key = key.clone();
        }
    }
    losses
}

/// Lowers what rests on a guess, and what an agent makes of a file that is written for another.
fn temper(run: &Run<'_>, loss: Loss) -> Loss {
    let foreign = || {
        let is_anothers = |name: &&Name| name.owner.is_some_and(|owner| owner != run.agent);
        names::of(&loss.path).filter(is_anothers).filter(|it| run.agent.taken_over != Some(it.spec.name))
    };
    // Where unreadable frontmatter is set apart as not known, each fault that is left stands in the docs.
    let sets_it_apart = || names::of(&loss.path).and_then(|it| it.spec.format?.if_unreadable).is_some();
    let is_sure = match loss.code {
        Code::BadGlob | Code::BrokenLink | Code::Unreadable | Code::WrongExtension => true,
        Code::BrokenImport | Code::OverBudget | Code::TurnedOff => true,
        Code::TooCostly | Code::LoadsTwice => true,
        Code::BadFrontmatter => !run.is_a_guess() || sets_it_apart(),
        _ => !run.is_a_guess(),
    };
    let limit = match loss.code {
        _ if !is_sure => Weight::Never,
        Code::BadGlob | Code::BadFrontmatter | Code::BrokenImport if foreign().is_some() => Weight::IfNamed,
        Code::OutOfReach if foreign().is_some_and(|name| name.spec.is_folder()) => Weight::IfNamed,
        _ => Weight::Always,
    };
    loss.at_most(limit).of(run.agent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_code_has_one_check() {
        let mut codes: Vec<Code> = CHECKS.iter().map(|check| check.code).collect();
        codes.sort();
        assert_eq!(codes, Code::ALL);
    }
}
