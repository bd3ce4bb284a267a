//! A skill that a subagent should preload, and cannot get.

use instructd_loader::skills::{Absence, MissingSkill, Subagent};
use instructd_proto::wire::doctor::Code;

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::Survey;
use crate::survey::skills::SkillRun;

pub static CHECK: Check = Check {
    surveyed,
    ..Check::of(Code::MissingSkill, |_, _| "correct the name, or take it out of `skills`".into())
};

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let mut losses = Vec::new();
    for run in &survey.skills {
        // A personal subagent, or a plugin's, may be meant for other projects.
        for subagent in run.subagents().filter(|it| it.path.starts_with(&survey.snapshot.root)) {
            losses.extend(subagent.missing.iter().map(|missing| loss(run, subagent, missing)));
        }
    }
    losses
}

fn loss(run: &SkillRun, subagent: &Subagent, MissingSkill { name, line, cause }: &MissingSkill) -> Loss {
    let message =
        format!("the subagent {} starts without the skill `{name:.80}`: {}", subagent.name, cause.describe());
    let mut loss = Loss::new(Code::MissingSkill, &subagent.path, message)
        .line(*line)
        .detail(Detail::Place(Some(name.clone()), *line))
        .weight(if *cause == Absence::NotInstalled { Weight::Never } else { Weight::IfUsed });
    loss.advice = match cause {
        Absence::Unknown => None,
        Absence::NotInstalled => Some("install the plugin that has it, or correct the name"),
        Absence::Manual => {
            Some("let the model call on the skill, or put its text into the subagent's prompt")
        }
        Absence::AwaitsRead => Some("remove the skill's `paths`, or put its text into the subagent's prompt"),
    }
    .map(String::from);
    loss.of(run.agent)
}
