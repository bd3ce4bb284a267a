//! A skill that a subagent should preload, and cannot get.

use instructd_context::Snapshot;
use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::skills::{Absence, FILE, MissingSkill, Subagent};
use instructd_proto::wire::doctor::Code;

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::nearest;
use crate::survey::Survey;
use crate::survey::skills::SkillRun;

pub static CHECK: Check = Check {
    surveyed,
    ..Check::of(Code::MissingSkill, |_, loss| {
        loss.advice.clone().unwrap_or_else(|| "correct the name, or take it out of `skills`".into())
    })
};

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let mut losses = Vec::new();
    for run in &survey.skills {
        // A personal subagent, or a plugin's, may be meant for other projects.
        for subagent in run.subagents().filter(|it| it.path.starts_with(&survey.snapshot.root)) {
            losses
                .extend(subagent.missing.iter().map(|missing| loss(survey.snapshot, run, subagent, missing)));
        }
    }
    losses
}

fn loss(
    snapshot: &Snapshot,
    run: &SkillRun,
    subagent: &Subagent,
    MissingSkill { name, line, cause }: &MissingSkill,
) -> Loss {
    let message =
        format!("the subagent {} starts without the skill `{name:.80}`: {}", subagent.name, cause.describe());
    let is_local = *cause == Absence::Unknown && is_left_to_each_user(snapshot, run, subagent, name);
    let advice = match cause {
        Absence::Unknown if is_local => Some("install the skill, whose folder git ignores".into()),
        Absence::Unknown => nearest::name_like(name, run.catalogue.list.skills.iter().map(|it| &*it.name))
            .map(|like| format!("use `{like}`, if that is the skill, or take the name out of `skills`")),
        Absence::NotInstalled => Some("install the plugin that has it, or correct the name".into()),
        Absence::Manual => {
            Some("let the model use the skill, or put its text into the subagent's prompt".into())
        }
        Absence::AwaitsRead => {
            Some("remove the skill's `paths`, or put its text into the subagent's prompt".into())
        }
    };
    let loss = Loss::new(Code::MissingSkill, &subagent.path, message)
        .line(*line)
        .detail(Detail::Place(Some(name.clone()), *line))
        .weight(if is_local || *cause == Absence::NotInstalled { Weight::Never } else { Weight::IfUsed });
    Loss { advice, ..loss }.of(run.agent)
}

/// Whether git has the subagent, and would leave out a skill of this name.
fn is_left_to_each_user(snapshot: &Snapshot, run: &SkillRun, subagent: &Subagent, name: &str) -> bool {
    let view = snapshot.view();
    let mut ignored = IgnoredFiles::new((&view).into(), &snapshot.env(), &snapshot.root);
    let mut folders = run.agent.skills.into_iter().flat_map(|it| it.project_folders());
    !name.contains(['/', '.'])
        && !ignored.contains(&subagent.path)
        && folders.any(|folder| ignored.contains(&run.folder.join(folder).join(name).join(FILE)))
}
