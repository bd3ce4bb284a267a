//! The commands that would help in this repository, on this machine.

use instructd_agents::Agent;
use instructd_doctor::{SyncAdvice, TidyAdvice};
use instructd_proto::wire::doctor::{Code, Finding};

use super::facts::{Facts, Hook};
use crate::terminal::{count, series};

/// More agents than this are counted, and not named.
const AGENTS_NAMED: usize = 3;

pub struct Cure {
    pub command: String,
    /// What it does, as the rest of a sentence.
    pub effect: String,
}

/// Tidy and a fix come first, since they change what sync has to pass on.
pub fn of(facts: &Facts) -> impl Iterator<Item = Cure> {
    [release(facts), tidy(facts), fix(facts), sync(facts), connect(facts)].into_iter().flatten()
}

fn tidy(facts: &Facts) -> Option<Cure> {
    let TidyAdvice { command, helped, .. } = facts.overview.tidy.as_ref()?;
    Some(Cure {
        command: command.clone(),
        effect: format!("shows which files to move for {}; add --write to move them", names(helped)?),
    })
}

fn fix(facts: &Facts) -> Option<Cure> {
    // Tidy mends a loss of text without the import that a fix would add.
    let is_left =
        |it: &&Finding| facts.overview.tidy.is_none() || !matches!(it.code, Code::Shadowed | Code::NotRead);
    let fixable =
        facts.problems().filter(is_left).flat_map(|it| &it.fix).filter(|fix| !fix.edits.is_empty()).count();
    (fixable > 0).then(|| Cure {
        command: "instructd doctor --fix".into(),
        effect: format!("shows the fix for {}; add --write to apply it", count(fixable, "problem")),
    })
}

fn release(facts: &Facts) -> Option<Cure> {
    Some(Cure {
        command: "instructd hook status".into(),
        effect: format!("says what keeps the hook from running in {}", lacking(facts, Hook::HeldUp)?),
    })
}

fn connect(facts: &Facts) -> Option<Cure> {
    Some(Cure {
        command: "instructd connect".into(),
        effect: format!(
            "gives {} the rest, with no change to the repository",
            lacking(facts, Hook::Missing)?
        ),
    })
}

fn sync(facts: &Facts) -> Option<Cure> {
    Some(match facts.overview.sync.as_ref()? {
        SyncAdvice::MoveEdits => Cure {
            command: "instructd sync".into(),
            effect: "shows the edits in its output, which you must move to their sources".into(),
        },
        SyncAdvice::Write { command, helped, closes_all_gaps } => {
            let what = if *closes_all_gaps { "the rest" } else { "more of the lines" };
            let effect = names(helped).map(|names| format!("writes the files that give {names} {what}"));
            Cure { command: command.clone(), effect: effect.unwrap_or("renews its stale copies".into()) }
        }
    })
}

/// The agents in use that lack some lines, and whose hook stands so.
fn lacking(Facts { overview, hooks }: &Facts, hook: Hook) -> Option<String> {
    let agents = overview
        .agents
        .iter()
        .zip(hooks)
        .filter(|(_, it)| **it == hook && !overview.diagnosis.in_use.is_empty());
    names(&Vec::from_iter(
        agents.filter(|(it, _)| it.shares.iter().any(|share| !share.is_whole())).map(|it| it.0.agent),
    ))
}

fn names(agents: &[&Agent]) -> Option<String> {
    match agents.len() {
        0 => None,
        1..=AGENTS_NAMED => Some(series(&Vec::from_iter(agents.iter().map(|agent| agent.name)))),
        many => Some(count(many, "agent")),
    }
}
