//! A glob that is invalid, or matches no file.

use std::path::Path;

use instructd_agents::{Agent, names};
use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::{Cause, text};
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{NoteCode, Reason, Skipped};
use path_clean::PathClean;

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::Survey;
use crate::survey::glob_search;
use crate::survey::run::Run;
use instructd_context::Snapshot;

pub static CHECK: Check = Check {
    skipped,
    noted: |run, path, note| run.if_noted(path, note, NoteCode::InvalidGlob, Code::BadGlob),
    surveyed,
    ..Check::of(Code::BadGlob, |_, loss| {
        loss.remedy(Reason::InvalidGlob).unwrap_or("correct the glob, or remove it").into()
    })
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let Some(loss) = run.if_skipped(entry, Reason::NoMatch, Code::BadGlob) else {
        return run.if_skipped(entry, Reason::InvalidGlob, Code::BadGlob);
    };
    // A personal entry is meant for the projects that have such a file.
    let (root, cause) = (&run.snapshot.root, run.causes.of(entry));
    let is_personal = !entry.path.starts_with(root);
    // What git ignores, a tool or a teammate makes later.
    let is_made_later = matches!(cause, Some(Cause::Entry(item))
        if IgnoredFiles::new(run.view.into(), &run.snapshot.env(), root).contains(&root.join(item).clean()));
    let weight = if is_personal || is_made_later { Weight::Never } else { Weight::IfUsed };
    Some(loss.detail(Detail::Cause(cause.cloned())).weight(weight))
}

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let unmatched = glob_search::unmatched(survey);
    let losses = survey.waiting.iter().filter_map(|((rule, agent), (globs, style))| {
        let unmatched = &unmatched[names::folder_of(rule)];
        let dead: Vec<_> = globs.iter().filter(|glob| unmatched.contains(&(glob.as_str(), *style))).collect();
        let is_whole = dead.len() == globs.iter().filter(|glob| !glob.starts_with('!')).count();
        (!dead.is_empty()).then(|| dead_globs(survey.snapshot, rule, agent, &dead, is_whole))
    });
    losses.collect()
}

fn dead_globs(
    snapshot: &Snapshot,
    rule: &Path,
    agent: &'static Agent,
    dead: &[&String],
    is_whole: bool,
) -> Loss {
    let view = snapshot.view();
    let named: Vec<_> = dead.iter().map(|glob| format!("`{glob:.80}`")).collect();
    let (effect, weight) = if is_whole {
        let is_foreign = names::owner(rule).is_some_and(|owner| owner != agent);
        let weight = if is_foreign { Weight::IfNamed } else { Weight::IfUsed };
        (format!("so {} never loads the rule", agent.name), weight)
    } else {
        ("though its other globs do".to_owned(), Weight::Never)
    };
    let verb = if dead.len() == 1 { "matches" } else { "match" };
    let message = format!("{} {verb} no file, {effect}", named.join(", "));
    let line = snapshot.text(&view, rule).and_then(|text| text::line_of(&text, dead[0]));
    let loss = Loss::new(Code::BadGlob, &snapshot.identity(&view, rule), message).related(Some(rule));
    loss.line(line).weight(weight).of(agent)
}
