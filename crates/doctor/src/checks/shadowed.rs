//! A file whose place another takes, or that another turns off.

use std::path::Path;

use instructd_agents::Role;
use instructd_agents::names::{self, Name};
use instructd_proto::wire::doctor::{Code, Edit};
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::run::Run;
use instructd_context::Snapshot;
use instructd_context::inventory::{self, SHARED_FILE};
use instructd_plan::fixes::edits;
use instructd_plan::fixes::step::{Step, Way};

pub static CHECK: Check =
    Check { skipped, edit, ways, may_be_meant: true, ..Check::of(Code::Shadowed, advice) };

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let (path, by) = (&*entry.path, entry.by.as_deref().filter(|_| entry.reason == Reason::Shadowed)?);
    let is_other_spelling = by.as_os_str().eq_ignore_ascii_case(path);
    if is_other_spelling || run.has_text_of(path) {
        return None;
    }
    let weight = if names::is_last_resort(path) {
        Weight::Aside
    } else if only_points_to(run.snapshot, path, by) || is_in_other_home(run, path) {
        Weight::Never
    } else {
        Weight::IfUsed
    };
    let start = if inventory::is_below(by, path) { "after a start in a subfolder, " } else { "" };
    let message = format!("{start}{} shadows it: {}", run.snapshot.show(by), entry.message);
    // The answer names the outermost rival, but the one beside the file could import it.
    let beside = run.agent.importers().next().map(|own| names::folder_of(path).join(own.name));
    let rival = beside.as_deref().filter(|it| run.view.is_file(it)).unwrap_or(by);
    Some(
        Loss::new(Code::Shadowed, path, message)
            .keyed(by)
            .related(Some(by))
            .other(Some(rival))
            .weight(weight),
    )
}

/// Whether all that the file at `path` says is to read `other`, which lies beside it.
pub fn only_points_to(snapshot: &Snapshot, path: &Path, other: &Path) -> bool {
    let name = other.file_name().unwrap_or_default().to_string_lossy();
    names::folder_of(path) == names::folder_of(other)
        && snapshot.file_text(&snapshot.view(), path).is_some_and(|text| {
            let mut said =
                text.own.as_str().lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
            said.next().is_some_and(|line| line.contains(&*name)) && said.next().is_none()
        })
}

/// Whether it is the user's file for another agent, on which this one only falls back.
fn is_in_other_home(run: &Run<'_>, path: &Path) -> bool {
    let home = names::owner(path).filter(|owner| *owner != run.agent).and_then(|it| run.snapshot.home_of(it));
    home.is_some_and(|home| path.starts_with(home))
}

fn advice(snapshot: &Snapshot, loss: &Loss) -> String {
    let rival = loss.other.as_deref().map(|path| snapshot.show(path)).unwrap_or_default();
    loss.remedy(Reason::Shadowed).map_or_else(|| format!("copy its text into {rival}"), String::from)
}

fn ways(snapshot: &Snapshot, losses: &[Loss]) -> Vec<Way> {
    let (first, lost) = (&losses[0], &*losses[0].path);
    let Some(rival) = first.other.as_deref() else { return Vec::new() };
    if first.remedy(Reason::Shadowed).is_some() {
        let import = |loss: &Loss| edits::import(loss.agent?.importers().next()?, &loss.path);
        let words = advice(snapshot, first);
        return vec![Way::new(words, losses.iter().filter_map(import).map(Step::Edit))];
    }
    let (own, other) = (snapshot.show(lost), snapshot.show(rival));
    let is_shared =
        |path: &Path| path.starts_with(&snapshot.root) && names::of(path).is_some_and(Name::is_shared_file);
    let are_peers = names::folder_of(lost) == names::folder_of(rival) && is_shared(lost) && is_shared(rival);
    let mut ways = Vec::new();
    let is_override = names::of(rival).is_some_and(|name| matches!(name.spec.role, Role::Overrides(_)));
    if (are_peers || is_override) && lost.ends_with(SHARED_FILE) {
        let words = format!("move the text of {other} into {own}, and");
        let steps = [Step::copy(rival, lost), Step::link(rival, lost)];
        ways.extend(are_peers.then(|| Way::new(format!("{words} make {other} a link to it"), steps)));
        ways.push(Way::new(
            format!("{words} remove {other}"),
            [Step::copy(rival, lost), Step::Remove(rival.into())],
        ));
    } else if are_peers {
        let words = format!("move its text into {other}, and make {own} a link to that");
        ways.push(Way::new(words, [Step::copy(lost, rival), Step::link(lost, rival)]));
    }
    ways.push(Way::new(advice(snapshot, first), [Step::copy(lost, rival)]));
    ways
}

/// An import of the lost file, in one of the agent's own.
fn edit(snapshot: &Snapshot, loss: &Loss) -> Option<Edit> {
    let (agent, rival, folder) = (loss.agent?, loss.other.as_ref()?, names::folder_of(&loss.path));
    let present = agent.importers().find(|own| snapshot.view().exists(&folder.join(own.name)));
    // A new one turns off the files below it, so it is harmless only where a committed one already does.
    let is_all_off = rival.starts_with(&snapshot.root)
        && folder.starts_with(names::folder_of(rival))
        && names::of(rival).is_none_or(|name| name.spec.role != Role::Local);
    edits::import(present.or(agent.importers().next().filter(|_| is_all_off))?, &loss.path)
}
