//! One verdict for each file. The agent walks the same files many times, each time with its own outcome.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use instructd_loader::Loader;
use instructd_proto::wire::{AbsPath, Reason, Skipped};

use super::Session;

/// Reasons of which only one can hold for a file, the strongest first. A loss on purpose outranks
/// one by accident, so that nothing puts the file back.
const VERDICTS: [Reason; 9] = [
    Reason::Excluded,
    Reason::Disabled,
    Reason::NeedsApproval,
    Reason::OnRead,
    Reason::Shadowed,
    Reason::Unsupported,
    Reason::Duplicate,
    Reason::OutOfReach,
    Reason::TooDeep,
];

pub(super) fn settle(session: &mut Session<'_, '_>) {
    if let Some(cause) = &session.setup.all_off {
        for path in std::mem::take(&mut session.loader.sources).into_iter().filter_map(|source| source.path) {
            session.loader.skip(cause.skips(&path));
        }
        let is_moot =
            |entry: &&mut Skipped| entry.reason != Reason::Excluded && VERDICTS.contains(&entry.reason);
        session.loader.skipped.iter_mut().filter(is_moot).for_each(|entry| *entry = cause.skips(&entry.path));
    }
    acquit_copies(session);
    keep_strongest(session.loader);
}

/// An `AGENTS.md` is no loss where a link to it or a copy of it has loaded.
fn acquit_copies(session: &mut Session<'_, '_>) {
    let Loader { sources, skipped, lookup, .. } = &mut *session.loader;
    let loaded =
        sources.iter().filter_map(|source| Some((source.content.as_deref()?, source.path.as_ref()?)));
    let texts: HashMap<&str, &AbsPath> = loaded.map(|(text, path)| (text.trim(), path)).collect();
    for entry in
        skipped.iter_mut().filter(|entry| matches!(entry.reason, Reason::Shadowed | Reason::Unsupported))
    {
        let text = lookup.real_path(&entry.path).and_then(|real| session.texts.get(&real));
        if let Some(twin) = text.and_then(|text| texts.get(text.trimmed())) {
            *entry = Skipped::new(&entry.path, Reason::Duplicate, "the model has its text already").by(twin);
        }
    }
}

fn keep_strongest(loader: &mut Loader<'_>) {
    let rank = |entry: &Skipped| VERDICTS.iter().position(|reason| *reason == entry.reason);
    let mut strongest: HashMap<PathBuf, usize> = HashMap::default();
    for (entry, rank) in loader.skipped.iter().filter_map(|entry| Some((entry, rank(entry)?))) {
        strongest.entry(entry.path.to_path_buf()).and_modify(|best| *best = rank.min(*best)).or_insert(rank);
    }
    let mut settled: HashSet<AbsPath> =
        loader.sources.iter().filter_map(|source| source.path.clone()).collect();
    loader.skipped.retain(|entry| match rank(entry) {
        Some(rank) => strongest[&*entry.path] == rank && settled.insert(entry.path.clone()),
        // A rule that loads has its bad glob as a note.
        None => entry.reason != Reason::InvalidGlob || entry.key.is_some() || !settled.contains(&entry.path),
    });
}
