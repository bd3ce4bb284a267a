//! A skill that an agent passes over.

use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use crate::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;

pub static CHECK: Check = Check {
    skipped: |run, entry| run.if_skipped(entry, Reason::InvalidSkill, Code::BadSkill),
    surveyed,
    ..Check::of(Code::BadSkill, |_, _| {
        "give SKILL.md frontmatter with a `name` in lower case and a `description`".into()
    })
};

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let loss = |entry: &Skipped| {
        let loss = |code: Code| Loss::new(code, &entry.path, &entry.message).line(entry.line);
        Some(match entry.reason {
            Reason::Shadowed | Reason::NotRead | Reason::TooDeep | Reason::OutOfReach => return None,
            Reason::Untrusted => loss(Code::Unchecked).weight(Weight::Never),
            Reason::OverBudget => loss(Code::BadSkill).keyed(&survey.worktree.root),
            _ => loss(Code::BadSkill),
        })
    };
    let lists = survey.skills.iter();
    lists.flat_map(|(agent, list)| list.skipped.iter().filter_map(loss).map(|it| it.of(agent))).collect()
}
