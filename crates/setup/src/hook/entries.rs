//! Adds our entries to an agent's JSON settings and removes them, and leaves all else there as it is.

use std::path::Path;

use instructd_agents::hook::{Entries, Placed, Trigger};
use instructd_loader::jsonc::{self, CstArray, CstNode, CstObject};
use instructd_proto::wire::Result;
use instructd_vfs::View;
use instructd_vfs::atomic::unusable;
use serde_json::json;

use super::{Hooked, program_in};
use crate::json::{check_single, is_bare, object_at};
use crate::program;

/// The shell commands for one event, given how many the agent asks for.
pub type Commands<'a> = &'a dyn Fn(u8) -> Vec<String>;

struct Found {
    /// What stands in the event's list: the entry's group, or the entry itself.
    item: CstObject,
    entry: CstObject,
    position: (usize, usize),
}

pub fn add(
    settings: &CstObject,
    hooked: Hooked,
    form: &Entries,
    commands: Commands<'_>,
    path: &Path,
) -> Result<()> {
    if let Some(obstacle) = (form.obstacle)(&View::default(), path) {
        return Err(unusable(path, obstacle));
    }
    if let Some(version) = form.version.filter(|_| settings.get("version").is_none()) {
        settings.append("version", jsonc::input(&version.into()));
    }
    let hooks =
        if (form.has_events_at_top)(path) { settings.clone() } else { object_at(path, settings, "hooks")? };
    let renamed = renamed_programs(&hooks, hooked, form);
    for trigger in hooked.point.triggers {
        check_single(path, &hooks, trigger.event)?;
        let list = hooks.array_value_or_create(trigger.event);
        let list = list.ok_or_else(|| {
            unusable(
                path,
                format!(
                    "`{}{}` is not a list",
                    if (form.has_events_at_top)(path) { "" } else { "hooks." },
                    trigger.event
                ),
            )
        })?;
        if let Some(matcher) = trigger.matcher {
            renew_matchers(&ours(&list, hooked, form, &renamed), matcher, form);
        }
        let (installed, mut commands) =
            (ours(&list, hooked, form, &renamed), commands(trigger.entries).into_iter());
        // An entry stays in its place, since an agent may approve it by that.
        for found in &installed {
            match (commands.next(), found.entry.get("command")) {
                (Some(command), _) if command_of(&found.entry).as_ref() == Some(&command) => {}
                (Some(command), Some(member)) => member.set_value(command.into()),
                _ => take_out(found, form),
            }
        }
        let mut missing: Vec<_> = commands.map(|command| (form.entry)(&command)).collect();
        let group =
            installed.first().and_then(|found| found.item.array_value("hooks")).filter(|_| form.has_groups);
        if group.is_none() {
            if form.has_groups && !missing.is_empty() {
                missing = vec![json!({"hooks": missing})];
            }
            let items = missing.iter_mut().filter_map(|item| item.as_object_mut());
            for (item, matcher) in items.zip(trigger.matcher.into_iter().cycle()) {
                item.shift_insert(0, "matcher".into(), matcher.into());
            }
        }
        missing.iter().for_each(|item| _ = group.as_ref().unwrap_or(&list).append(jsonc::input(item)));
    }
    Ok(())
}

/// Removes our entries, and each list or object that this leaves empty.
pub fn remove(settings: &CstObject, hooked: Hooked, form: &Entries, path: &Path) {
    let Some(hooks) = events(settings, form, path) else { return };
    let renamed = renamed_programs(&hooks, hooked, form);
    let had_events = !hooks.properties().is_empty();
    for event in hooks.properties() {
        let Some(list) = event.array_value() else { continue };
        let installed = ours(&list, hooked, form, &renamed);
        installed.iter().for_each(|found| take_out(found, form));
        if !installed.is_empty() && is_bare(&list) {
            event.remove();
        }
    }
    if let Some(member) = settings.get("hooks").filter(|_| had_events && is_bare(&hooks)) {
        member.remove();
    }
}

pub fn placed(settings: &CstObject, hooked: Hooked, form: &Entries, path: &Path) -> Vec<Placed> {
    let Some(hooks) = events(settings, form, path) else { return Vec::new() };
    let (renamed, mut placed) = (renamed_programs(&hooks, hooked, form), Vec::new());
    for trigger in hooked.point.triggers {
        let list = hooks.array_value(trigger.event);
        placed.extend(list.iter().flat_map(|list| ours(list, hooked, form, &renamed)).map(|found| Placed {
            event: trigger.event.to_owned(),
            position: found.position,
            matcher: text_of(&found.item, "matcher"),
            entry: found.entry.to_serde_value().unwrap_or_default(),
        }));
    }
    placed
}

/// Where a group holds the user's entries too, ours leave it, since the matcher is theirs as well.
fn renew_matchers(ours: &[Found], wanted: &str, form: &Entries) {
    for group in ours.chunk_by(|one, other| one.position.0 == other.position.0) {
        let item = &group[0].item;
        if text_of(item, "matcher").is_none_or(|matcher| matcher == wanted) {
            continue;
        }
        if item.array_value("hooks").is_some_and(|entries| entries.elements().len() > group.len()) {
            group.iter().for_each(|found| take_out(found, form));
        } else if let Some(member) = item.get("matcher") {
            member.set_value(wanted.into());
        }
    }
}

fn take_out(found: &Found, form: &Entries) {
    found.entry.clone().remove();
    if form.has_groups && found.item.array_value("hooks").is_some_and(|entries| is_bare(&entries)) {
        found.item.clone().remove();
    }
}

fn ours(list: &CstArray, hooked: Hooked, form: &Entries, renamed: &[String]) -> Vec<Found> {
    let is_us = |program: String| program::is_us(&program) || renamed.contains(&program);
    entries_in(list, form).filter(|found| program_of(&found.entry, hooked).is_some_and(is_us)).collect()
}

/// The copies of this program that the file runs under any name. Other tools have a command `hook AGENT` too,
/// so a program counts only if it has an entry for each of our events, exactly as we write it. Events with a
/// matcher do not count, as those differ between releases.
fn renamed_programs(hooks: &CstObject, hooked: Hooked, form: &Entries) -> Vec<String> {
    let of_event = |trigger: &Trigger| {
        let is_as_we_write_it = |found: &Found| {
            text_of(&found.item, "matcher").is_none()
                && command_of(&found.entry)
                    .is_some_and(|it| found.entry.to_serde_value() == Some((form.entry)(&it)))
        };
        let list = hooks.array_value(trigger.event);
        let found = list.iter().flat_map(|list| entries_in(list, form)).filter(is_as_we_write_it);
        Vec::from_iter(found.filter_map(|found| program_of(&found.entry, hooked)))
    };
    let in_both = |mut programs: Vec<String>, others: Vec<String>| {
        programs.retain(|program| others.contains(program));
        programs
    };
    hooked
        .point
        .triggers
        .iter()
        .filter(|it| it.matcher.is_none())
        .map(of_event)
        .reduce(in_both)
        .unwrap_or_default()
}

fn entries_in(list: &CstArray, form: &Entries) -> impl Iterator<Item = Found> {
    let objects = |list: &CstArray| {
        let elements = list.elements().into_iter().enumerate();
        elements.filter_map(|(index, node)| Some((index, CstNode::as_object(&node)?))).collect::<Vec<_>>()
    };
    objects(list).into_iter().flat_map(move |(at, item)| {
        let grouped = || item.array_value("hooks").map(|entries| objects(&entries)).unwrap_or_default();
        let entries = if form.has_groups { grouped() } else { vec![(0, item.clone())] };
        entries.into_iter().map(move |(index, entry)| Found {
            item: item.clone(),
            entry,
            position: (at, index),
        })
    })
}

fn command_of(entry: &CstObject) -> Option<String> {
    text_of(entry, "command")
}

fn text_of(object: &CstObject, name: &str) -> Option<String> {
    object.get(name)?.value()?.as_string_lit()?.decoded_value().ok()
}

fn program_of(entry: &CstObject, hooked: Hooked) -> Option<String> {
    program_in(&command_of(entry)?, hooked)
}

/// The object that has a list for each event.
fn events(settings: &CstObject, form: &Entries, path: &Path) -> Option<CstObject> {
    if (form.has_events_at_top)(path) { Some(settings.clone()) } else { settings.object_value("hooks") }
}
