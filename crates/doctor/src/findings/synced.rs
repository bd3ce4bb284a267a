//! What the doctor makes of the output of sync. It goes by the marks in the files, and never by the lock.

use std::path::Path;

use foldhash::HashMap;
use instructd_agents::Agent;
use instructd_context::{Question, Snapshot};
use instructd_loader::marks::{Output, Syntax};
use instructd_loader::syntax::{frontmatter, markdown};
use instructd_proto::wire::doctor::Code;

use crate::loss::is_about_lacking;
use crate::loss::{Loss, Weight};
use crate::survey::Survey;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ours {
    Nothing,
    ABlock,
    All,
}

/// Our own files are for the agents that they were made for, so what another makes of them is no loss.
pub fn leave_out_ours(snapshot: &Snapshot, losses: &mut Vec<Loss>) {
    let mut ours = ours_by_path(snapshot);
    let is_always_told = |code| matches!(code, Code::StaleCopy | Code::HiddenCharacters | Code::TooCostly);
    losses.retain(|loss| is_always_told(loss.code) || ours(&loss.path) != Ours::All);
}

/// What our own files stand in for is no longer lost.
pub fn excuse(survey: &Survey<'_>, losses: &mut [Loss]) {
    let (snapshot, mut ours) = (survey.snapshot, ours_by_path(survey.snapshot));
    for loss in losses {
        let Some(agent) = loss.agent else { continue };
        let is_excused = match loss.code {
            // The plan has shown this cost.
            Code::LoadsTwice => loss.other.iter().chain([&loss.path]).any(|path| ours(path) != Ours::Nothing),
            Code::SkillOutOfReach => {
                let skills =
                    survey.skills.iter().filter(|run| run.agent == agent).flat_map(|run| run.skills());
                let name = |path: &'_ Path| path.parent().and_then(Path::file_name).map(ToOwned::to_owned);
                let mut namesakes = skills.filter(|it| name(&it.path) == name(&loss.path));
                namesakes.any(|it| ours(&it.path) == Ours::All) || is_pointed_to(snapshot, agent, &loss.path)
            }
            code => is_about_lacking(code) && only_imports_what_is_bridged(snapshot, agent, &loss.path),
        };
        if is_excused {
            loss.weight = Weight::Never;
        }
    }
}

fn ours_by_path(snapshot: &Snapshot) -> impl FnMut(&Path) -> Ours {
    let mut known = HashMap::default();
    move |path| *known.entry(path.to_owned()).or_insert_with(|| ours(snapshot, path))
}

fn ours(snapshot: &Snapshot, path: &Path) -> Ours {
    let text = snapshot.text(&snapshot.view(), path).unwrap_or_default();
    match Output::find(&text, Syntax::Markdown) {
        Some(output) if frontmatter::split(&output.blanked()).body.trim().is_empty() => Ours::All,
        Some(_) => Ours::ABlock,
        None => Ours::Nothing,
    }
}

fn is_pointed_to(snapshot: &Snapshot, agent: &'static Agent, path: &Path) -> bool {
    let start = snapshot.gets(&Question::at_start(agent, &snapshot.root));
    start.is_ok_and(|context| context.is_pointed_to(path, &snapshot.identity(&snapshot.view(), path)))
}

/// A file that is only `@AGENTS.md` has nothing of its own to lose.
fn only_imports_what_is_bridged(snapshot: &Snapshot, agent: &'static Agent, path: &Path) -> bool {
    let view = snapshot.view();
    if snapshot.file_text(&view, path).is_none_or(|it| it.own.identities().next().is_some()) {
        return false;
    }
    let imports = markdown::imports(&snapshot.own_text(&view, path).unwrap_or_default());
    let at_work = Question::at_work(agent, &snapshot.root, instructd_agents::names::folder_of(path));
    let is_bridged = |file: &Path| {
        is_pointed_to(snapshot, agent, file)
            || snapshot.gets(&at_work).is_ok_and(|it| snapshot.gets_text_of(&it, file))
    };
    !imports.is_empty() && imports.iter().all(|import| is_bridged(&path.with_file_name(&import.target)))
}
