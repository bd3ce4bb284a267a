//! Compares a draft with the files as they are.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use instructd_agents::Agent;
use instructd_text::SectionSet;
use instructd_vfs::View;
use instructd_vfs::atomic::{Batch, Content, Swap};

use super::baseline::Baseline;
use super::draft::{Bridge, Draft, Form, Piece};
use super::found::{ATTRIBUTES, Found};
use super::hosts;
use super::lock::{self, Entry, Kind, Lock};
use super::merge;
use super::plan::{Action, Edited, LastCopy, Plan, PlannedFile};

/// What turns the files into `draft`. With no team, the lock goes too.
pub fn plan(baseline: &Baseline, draft: &Draft, team: Option<&[&Agent]>) -> Plan {
    let attributes = attributes(baseline, draft);
    let pieces: BTreeMap<&PathBuf, &Piece> =
        draft.pieces.iter().chain(attributes.iter().map(|(a, b)| (a, b))).collect();
    let (mut swaps, mut files, mut edited) = (Vec::new(), Vec::new(), Vec::new());
    let people = baseline.snapshot.view();
    for path in BTreeSet::from_iter(pieces.keys().copied().chain(baseline.found.keys())) {
        let (found, piece) = (baseline.found.get(path), pieces.get(path).copied());
        let theirs = || people.read(path).ok().map(|file| Content::File(file.bytes.to_vec()));
        let before = found.map(|found| found.content.clone()).or_else(theirs);
        let rest = || found?.rest.as_ref().map(|text| Content::File(text.clone().into_bytes()));
        let is_current = found.zip(piece).is_some_and(|(found, piece)| is_current(found, piece));
        let after =
            if is_current { before.clone() } else { piece.map(|it| it.content.clone()).or_else(rest) };
        let swap = Swap { path: path.clone(), before, after };
        // An edit that has reached its source is no longer one.
        match found.filter(|found| found.is_edited && piece.is_none_or(|piece| piece.hash != found.hash)) {
            Some(found) => edited.push(Edited::new(baseline.root(), found, swap)),
            None => {
                files.push(PlannedFile::new(path, Action::of(&swap), piece.map_or(&[], |it| &it.bridges)));
                swaps.extend((swap.before != swap.after).then_some(swap));
            }
        }
    }
    // A link and a folder may trade places.
    swaps.sort_by_key(|swap| swap.after.is_some());

    let entries = Vec::from_iter(pieces.iter().map(|(path, piece)| entry(baseline, path, piece)));
    let is_wanted = |_: &&[&Agent]| !entries.is_empty() || baseline.stored.is_some();
    let kept_folders = kept_folders(baseline, &entries);
    let lock = team.filter(is_wanted).map(|team| Lock::new(team, kept_folders, entries.clone()));
    let has_a_conflict = baseline.stored.as_ref().is_some_and(|(_, bytes)| merge::has_conflict(bytes));
    if has_a_conflict || lock.as_ref() != baseline.stored.as_ref().map(|(lock, _)| lock) {
        let before = baseline.stored.as_ref().map(|(_, bytes)| Content::File(bytes.clone()));
        let after = lock.as_ref().map(|lock| Content::File(lock.to_bytes()));
        let swap = Swap { path: baseline.root().join(lock::FILE_NAME), before, after };
        files.push(PlannedFile::new(&swap.path, Action::of(&swap), &[]));
        swaps.push(swap);
    }
    let lock_ignored =
        lock.is_some() && baseline.clone.is_ignored(&baseline.root().join(lock::FILE_NAME), false);
    let mut journal = lock.unwrap_or_else(|| Lock::new(&[], Vec::new(), Vec::new()));
    journal.absorb(&baseline.known);
    let batch = Batch {
        folder: baseline.root().join(lock::PENDING),
        kept_folders: journal.kept_folders.iter().map(|folder| baseline.root().join(folder)).collect(),
        journal: journal.to_bytes(),
        models: BTreeMap::new(),
        swaps,
    };
    Plan { lock_ignored, ..Plan::new(baseline.root(), files, edited, batch, baseline.is_unfinished) }
}

/// Whether the file says what is planned, however it is formatted.
fn is_current(found: &Found, piece: &Piece) -> bool {
    let is_placed = found.kind != Kind::Block || found.place == piece.place;
    (found.kind, &found.hash) == (piece.kind, &piece.hash) && !found.is_edited && is_placed
}

/// The copies whose originals are gone, and that have a section which is not among `known`.
pub fn last_copies(baseline: &Baseline, known: &SectionSet) -> Vec<LastCopy> {
    let (view, mut last) = (baseline.snapshot.view(), Vec::new());
    for (path, found) in &baseline.found {
        let Content::File(bytes) = &found.content else { continue };
        for (name, copy) in
            baseline.snapshot.documents.of_file(path, bytes).iter().flat_map(|text| &text.copies)
        {
            let source =
                name.as_ref().map(|name| baseline.root().join(name)).filter(|source| !view.is_file(source));
            let source = source.filter(|_| !copy.identities().all(|section| known.has(section)));
            last.extend(source.map(|source| LastCopy { path: path.clone(), source }));
        }
    }
    last
}

/// The lines that make a pull request fold each file that holds only our copies.
fn attributes(baseline: &Baseline, draft: &Draft) -> Option<(PathBuf, Piece)> {
    let (view, path) = (baseline.snapshot.view(), baseline.root().join(ATTRIBUTES));
    let is_a_copy = |bridge: &Bridge| matches!(bridge.form, Form::Copy(_));
    let copies =
        draft.pieces.iter().filter(|(path, piece)| !view.exists(path) && piece.bridges.iter().any(is_a_copy));
    let lines = copies.filter_map(|(path, _)| {
        let name =
            hosts::name_of(baseline, path)?.replace('[', "\\[").replace('*', "\\*").replace('?', "\\?");
        Some(format!("/{} linguist-generated", name.replace(' ', "[[:space:]]")))
    });
    let lines = Some(Vec::from_iter(lines)).filter(|lines| !lines.is_empty())?;
    // Git follows no link to this file.
    let file = hosts::editable(baseline, &view, &path)
        .or_else(|| hosts::free(baseline, &view, &path))
        .filter(|it| *it == path)?;
    Some((path, Piece::block(baseline, &file, |_| Some(lines.join("\n")))?))
}

fn entry(baseline: &Baseline, path: &Path, piece: &Piece) -> Entry {
    let (snapshot, view) = (&baseline.snapshot, baseline.snapshot.view());
    let (copied, others): (Vec<_>, Vec<_>) =
        piece.bridges.iter().partition(|it| matches!(it.form, Form::Copy(_)));
    let source = |bridge: &&Bridge| snapshot.relative(&bridge.source).to_owned();
    let hash = |bridge: &&Bridge| {
        let text = view
            .read(&bridge.source)
            .ok()
            .and_then(|file| baseline.snapshot.documents.of_file(&file.real, &file.bytes));
        text.map(|text| lock::source_hash(&text)).unwrap_or_default()
    };
    Entry {
        path: snapshot.relative(path).to_owned(),
        kind: piece.kind,
        hash: piece.hash.clone(),
        created: matches!(piece.kind, Kind::Block | Kind::Setting) && !view.exists(path),
        sources: Vec::from_iter(BTreeSet::from_iter(others.iter().map(source))),
        copies: copied.iter().map(|bridge| (source(bridge), hash(bridge))).collect(),
        setting: piece.items.clone(),
    }
}

/// The folders above our files that a person made and left empty. They stay when our files go.
fn kept_folders(baseline: &Baseline, entries: &[Entry]) -> Vec<PathBuf> {
    let view = View::of(baseline.disk.clone());
    let is_kept = |folder: &&Path| {
        baseline.known.kept_folders.iter().any(|kept| kept == folder)
            || !baseline.is_unfinished
                && view.list(&baseline.root().join(folder)).is_ok_and(|it| it.is_empty())
    };
    let above =
        entries.iter().flat_map(|entry| entry.path.ancestors().skip(1).filter(|it| *it != Path::new("")));
    BTreeSet::from_iter(above).into_iter().filter(is_kept).map(Path::to_owned).collect()
}
