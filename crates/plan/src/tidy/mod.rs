//! Moves what people wrote to where the team's agents read it by themselves. It leaves no mark and no lock.
//!
//! The plan starts from the same baseline as sync's. All moves are laid over it at once, since one that is
//! harmless with the others may not be so alone. A move that the [`trial`] blames is taken back, and the rest are
//! tried again.

mod bridges;
mod draft;
mod gather;
mod plan;
mod references;
mod skills;
mod sources;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use instructd_agents::Agent;
use instructd_agents::names::{self, SHARED_FILE};
use instructd_context::{Conflict, Snapshot};
use instructd_proto::wire::{AbsPath, Dialect, Error, ErrorKind, Result};
use instructd_vfs::FileSystem;
use instructd_vfs::atomic::{Batch, Content, Swap};

use crate::sync::baseline::Baseline;
use crate::sync::{self, TeamSource, lock};
use bridges::Bridging;
use draft::{Draft, FileEdit, content_at};
pub use plan::{AgentChange, Bridge, Figures, Left, Mention, Move, MoveKind, Plan, Risk};
use references::Gone;
use sources::Sources;
use trial::{Attempt, Trial};

/// The folder in the root that holds a write until it is complete.
pub const PENDING: &str = ".instructd.tidying";
/// What one round does can make room for a move that it had to take back.
const ROUNDS: usize = 4;

#[derive(Default)]
pub struct Request<'a> {
    /// Agents to add to the team.
    pub dialects: &'a [Dialect],
    /// The real paths of the files whose version counts where two differ.
    pub preferred: &'a [PathBuf],
    /// The files to search for the names of those that go. Without it, nothing is searched.
    pub searched: Option<&'a dyn FileSystem>,
}

/// Nothing is written.
pub fn plan(here: &Snapshot, request: &Request<'_>) -> Result<Plan> {
    let baseline = Baseline::of(here)?;
    let ((mut team, source), (usual, _)) = (baseline.team(request.dialects)?, baseline.team(&[])?);
    let added = Vec::from_iter(team.iter().copied().filter(|agent| !usual.contains(agent)));
    if source != TeamSource::TeamFile {
        // The shared file will be a sign of its agents.
        team = instructd_agents::all()
            .filter(|agent| team.contains(agent) || agent.sign == Some(SHARED_FILE))
            .collect();
    }
    check(&baseline, &team)?;
    // This checkout, as it is without the output of sync.
    let rests = baseline
        .found
        .iter()
        .map(|(path, found)| (path.clone(), found.rest.clone().map(|text| Content::File(text.into_bytes()))));
    let unsynced = Draft::on(here).with(rests.chain([(here.root.join(lock::FILE_NAME), None)]));

    let (trial, start) = (Trial::new(&baseline, here, &team), with_a_subfolder(&baseline.snapshot));
    let mut attempt = Attempt::on(Draft::on(&start));
    let (mut left, mut conflicts, mut reference) = (Vec::new(), Vec::new(), start);
    for round in 0..ROUNDS {
        let edits = attempt.draft.edits.len();
        left.clear();
        let before;
        (before, conflicts) = move_texts(&trial, &mut attempt, request.preferred, &mut left)?;
        reference = if round == 0 { before } else { reference };
        if left.is_empty() || attempt.draft.edits.len() == edits {
            break;
        }
    }
    let risks = if attempt.draft.edits.is_empty() { Vec::new() } else { trial.risks(&reference, &attempt) };
    if baseline.may_link() {
        skills::share(&trial, &unsynced.files, &mut attempt, &mut left);
        let skills = Vec::from_iter(attempt.moves.iter().filter(|it| !it.to.ends_with(SHARED_FILE)).cloned());
        attempt.correct(&baseline, &skills);
    }
    baseline.check_readable()?;

    let Attempt { draft, moves, bridges, corrected } = attempt;
    let mentions = request.searched.map(|disk| Gone::among(&moves, &draft.files).mentions(&draft, disk));
    let mut edits = draft.edits.clone();
    edits.retain(|path, content| *content != content_at(&baseline.snapshot, path));
    let result = if edits.is_empty() {
        Draft::on(here)
    } else {
        synced_again(&baseline, unsynced.with(edits.clone()))?
    };
    let swaps = swaps(here, result.edits.clone());
    let before = &here.in_a_clone()?.snapshot;
    let shared = swaps.iter().filter(|swap| baseline.clone.admits(&swap.path, false));
    let after = Draft::on(before).with(shared.map(|swap| (swap.path.clone(), swap.after.clone())));
    let after = if swaps.is_empty() { before.clone() } else { after.laid_out() };
    let change = |agent: &&'static Agent| AgentChange {
        dialect: agent.dialect(),
        agent: agent.name,
        before: Figures::of(before, agent),
        after: Figures::of(&after, agent),
    };
    Ok(Plan {
        root: AbsPath::assert(&here.root),
        agents: here.in_parallel(&team, change),
        synced: swaps
            .iter()
            .filter(|swap| !edits.contains_key(&swap.path))
            .map(|swap| AbsPath::assert(&swap.path))
            .collect(),
        corrected: BTreeSet::from_iter(corrected).into_iter().map(AbsPath::assert).collect(),
        mentions: mentions.unwrap_or_default(),
        batch: Batch {
            folder: here.root.join(PENDING),
            journal: b"version = 1\n".into(),
            models: models(&moves, &swaps),
            kept_folders: Vec::new(),
            swaps,
        },
        moves,
        bridges,
        conflicts,
        left,
        risks,
        added,
    })
}

/// Tidy must know all texts, and must not take away an edit in the output of sync.
fn check(baseline: &Baseline, team: &[&'static Agent]) -> Result<()> {
    let files = &baseline.snapshot;
    let questions =
        Vec::from_iter(team.iter().take(1).flat_map(|agent| files.questions_from_the_root(agent)));
    let expected = questions.iter().map(|asked| files.should_get(asked)).collect::<Result<Vec<_>>>()?;
    baseline.check_sources(expected.iter().flat_map(|it| &it.unreadable))?;
    let cause = match baseline.found.iter().find(|(_, found)| found.is_edited) {
        Some((path, _)) => format!(
            "someone has edited what sync wrote in {}. `instructd sync` shows the edit",
            path.display()
        ),
        None if baseline.is_unfinished => {
            "a write of sync was cut short. `instructd sync --write` finishes it".into()
        }
        None => return Ok(()),
    };
    Err(Error::new(ErrorKind::InvalidFile, cause))
}

/// People also start an agent in a folder that has no instructions, so one of those is tried too.
fn with_a_subfolder(files: &Snapshot) -> Snapshot {
    let entries = files.view().list(&files.root).unwrap_or_default();
    let mut folders = entries.iter().filter(|(name, kind)| {
        *kind == instructd_vfs::Kind::Folder && !name.as_encoded_bytes().starts_with(b".")
    });
    let Some((name, _)) = folders.find(|(name, _)| !files.tree().marked.contains_key(&files.root.join(name)))
    else {
        return files.clone();
    };
    let (mut files, mut tree) = (files.clone(), files.tree().clone());
    files.cwd = files.root.join(name);
    tree.marked.insert(files.cwd.clone(), Vec::new());
    files.laid_out(tree)
}

/// Adds all moves and bridges that harm no agent. Returns the files with which they were compared, and the conflicts.
fn move_texts(
    trial: &Trial<'_>,
    attempt: &mut Attempt,
    preferred: &[PathBuf],
    left: &mut Vec<Left>,
) -> Result<(Snapshot, Vec<Conflict>)> {
    let mut start = Draft::on(&attempt.draft.laid_out());
    let mut sources = sources::find(trial.baseline, &start.files, trial.team, left)?;
    let conflicts = sources::settle(&mut start, &mut sources, preferred);
    let (decided, mut has_bridges) = (start, true);
    let (reference, tried) = loop {
        let start = decided.with(signposts(&decided.files, &sources));
        let undecided = conflicts.iter().flat_map(|it| [it.path.clone(), it.other.clone()]);
        let untouchable = Vec::from_iter(undecided.chain(left.iter().map(|it| it.path.to_path_buf())));
        let (mut tried, mut edits) = (Attempt::on(Draft::on(&start.files)), Vec::new());
        let gathered = start.files.in_parallel(&Vec::from_iter(&sources), |(folder, paths)| {
            gather::gather(&start.files, folder, paths)
        });
        let mut blamed = Vec::new();
        for gathered in gathered {
            edits.extend(gathered.edits);
            tried.moves.extend(gathered.moves);
            blamed.extend(gathered.left);
        }
        if blamed.is_empty() {
            tried.draft = tried.draft.with(edits);
            let moved = trial.as_a_teammate_has(&tried.draft.laid_out());
            let bridging = Bridging { trial, untouchable: &untouchable, moved: &moved };
            let is_owner = |agent: &Agent| tried.moves.iter().any(|it| names::owner(&it.from) == Some(agent));
            for agent in Vec::from_iter(
                instructd_agents::all().filter(|it| has_bridges && (trial.team.contains(it) || is_owner(it))),
            ) {
                let bridges;
                (tried.draft, bridges) = bridging.best(tried.draft, agent);
                tried.bridges.extend(bridges);
            }
            let unlinked = tried.bridges.iter().filter(|it| it.means.is_none());
            let unlinked = unlinked
                .map(|it| Move::new(&it.path, &names::folder_of(&it.path).join(SHARED_FILE), MoveKind::Copy));
            tried.correct(trial.baseline, &Vec::from_iter(tried.moves.iter().cloned().chain(unlinked)));
            let Some(suspects) =
                (!tried.draft.edits.is_empty()).then(|| trial.blame(&start.files, &tried)).flatten()
            else {
                break (start, tried);
            };
            blamed = suspects;
        }
        match blamed.is_empty() {
            true if tried.moves.is_empty() => has_bridges = false,
            true => blamed.extend(
                tried.moves.iter().map(|it| Left::new(&it.from, "moving it would cost some agent a text")),
            ),
            false => {}
        }
        sources
            .values_mut()
            .for_each(|paths| paths.retain(|path| blamed.iter().all(|it| *it.path != **path)));
        left.extend(blamed);
    };
    attempt.draft = attempt.draft.with(reference.edits.into_iter().chain(tried.draft.edits));
    attempt.moves.extend(tried.moves);
    attempt.bridges.extend(tried.bridges);
    attempt.corrected.extend(tried.corrected);
    Ok((reference.files, conflicts))
}

/// A shared file that only sends its reader to a file that moves gives way to that file.
fn signposts(files: &Snapshot, sources: &Sources) -> Vec<FileEdit> {
    let targets = sources.iter().map(|(folder, paths)| (folder.join(SHARED_FILE), paths));
    targets
        .filter(|(target, paths)| sources::gives_way(files, target, paths))
        .map(|(target, _)| (target, None))
        .collect()
}

/// Where sync has written before, it plans again for its team, and so only what is still needed stays.
fn synced_again(baseline: &Baseline, tidied: Draft) -> Result<Draft> {
    if baseline.found.is_empty() {
        return Ok(tidied);
    }
    let plan = sync::plan_for(
        &tidied.laid_out(),
        &Vec::from_iter(baseline.known.agents.iter().map(|id| Dialect::new(id.as_str()))),
    )?;
    Ok(tidied.with(plan.batch.swaps.into_iter().map(|swap| (swap.path, swap.after))))
}

/// Each text is in its new place before it leaves its old one. A link may take the place of a folder.
fn swaps(here: &Snapshot, edits: BTreeMap<PathBuf, Option<Content>>) -> Vec<Swap> {
    let mut swaps = Vec::from_iter(edits.into_iter().map(|(path, after)| Swap {
        before: content_at(here, &path),
        path,
        after,
    }));
    swaps.retain(|swap| swap.before != swap.after);
    let is_behind_a_link =
        |swap: &Swap| here.view().destination(&swap.path, instructd_vfs::Follow::AllButLast) != swap.path;
    swaps.sort_by_cached_key(|swap| match &swap.after {
        Some(Content::File(_)) if is_behind_a_link(swap) => 3,
        Some(Content::File(_)) => usize::from(swap.before.is_some() && !swap.path.ends_with(SHARED_FILE)),
        None => 2,
        Some(Content::Link(_)) => 4,
    });
    swaps
}

/// For each file that is new, the one whose mode it takes.
fn models(moves: &[Move], swaps: &[Swap]) -> BTreeMap<PathBuf, PathBuf> {
    let moved: BTreeMap<&Path, &Path> = moves
        .iter()
        .filter(|it| matches!(it.kind, MoveKind::Rename | MoveKind::Skill))
        .map(|it| (&*it.to, &*it.from))
        .collect();
    swaps
        .iter()
        .filter_map(|swap| Some((swap.path.clone(), references::mapped(&moved, &swap.path)?)))
        .collect()
}

impl Attempt {
    fn on(draft: Draft) -> Self {
        Self { draft, moves: Vec::new(), bridges: Vec::new(), corrected: Vec::new() }
    }

    fn correct(&mut self, baseline: &Baseline, moves: &[Move]) {
        let edits = Gone::among(moves, &self.draft.files).corrections(baseline, &self.draft);
        self.corrected.extend(edits.iter().map(|(path, _)| path.clone()));
        self.draft = self.draft.with(edits);
    }
}
