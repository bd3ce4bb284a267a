//! Puts a worktree back as a checkpoint has it: take an undo checkpoint, plan, then apply.

mod apply;
mod plan;

use std::collections::{BTreeSet, HashSet};

use gix::bstr::{BStr, ByteSlice};
use instructd_proto::wire::history::{PathSkipReason, Rewound, SkippedPath};
use instructd_proto::wire::{Error, ErrorKind, Result};

use self::apply::{Fault, Writer};
use self::plan::{Action, Step};
use crate::comparison::{Comparison, Later};
use crate::repository::Repository;
use crate::scan::Scan;
use crate::selection::Selection;
use crate::store::{LATEST, Rewinding};
use crate::{History, Part, Progress, Purpose, disk};

const TEMPORARY_PREFIX: &str = ".instructd-rewind-";

pub fn is_temporary(path: &BStr) -> bool {
    path.rsplit_str("/").next().is_some_and(|name| name.starts_with(TEMPORARY_PREFIX.as_bytes()))
}

impl History<'_> {
    /// Goes back to `checkpoint`. An error means that no file was changed; a path that cannot be
    /// restored is named in the result.
    pub fn rewind(&self, checkpoint: &str, part: Part, dry_run: bool) -> Result<Rewound> {
        let selection = Selection::new(self, part)?;
        let (store, mut warnings) = (self.store()?, Vec::new());
        let target = self.find(store.as_ref(), checkpoint, &mut warnings)?.checkpoint.clone();
        let mut store = store.expect("the checkpoint was found in it");
        // Going further back than the user means would take their own work with it.
        if checkpoint == LATEST && store.was_asked_after(&target) {
            let id = target.id();
            let message = format!(
                "the last checkpoint that was asked for was never finished; \
                 `instructd rewind {id}` goes back to the one before it"
            );
            return Err(Error::new(ErrorKind::Refused, message));
        }
        let repository = Repository::open(self);
        let baseline = store.baseline(&target)?;
        let then = &baseline.snapshot;
        let root = self.open_root()?;
        selection.check_paths(&root, |path| baseline.knows(path))?;
        let cut_short = store.rewinding().filter(|rewinding| rewinding.to == target.id());
        let first_undo = cut_short.and_then(|rewinding| store.find(&rewinding.undo)).cloned();

        let scan = Scan { baseline: Some(&baseline), ..Scan::new(self, &repository, Some(&store)) };
        let survey = scan.survey()?;
        let (undo, now) = if dry_run {
            (None, scan.capture(survey)?)
        } else {
            let label = format!("before the rewind to {}", target.id());
            let (undo, now) =
                self.record(&mut store, &repository, survey, Some(&label), Purpose::Undo(&baseline))?;
            let first = first_undo.as_ref().unwrap_or(&undo).id();
            store.set_rewinding(Some(Rewinding { to: target.id(), undo: first }))?;
            (Some(undo.id()), now)
        };
        let comparison = Comparison::new(
            self,
            &store.objects,
            &baseline,
            Later::Worktree(&root, &now.snapshot),
            selection,
        );
        let first_state = first_undo.as_ref().map(|first| store.snapshot(first)).transpose()?;
        let plan::Plan { mut steps, mut skipped, mut is_complete } =
            plan::plan(&comparison, first_state.as_ref());

        warnings.extend(repository.warnings());
        if let Some(undo) = &undo {
            let temporary = format!("{TEMPORARY_PREFIX}{undo}");
            let writer = Writer { history: self, root: &root, objects: &store.objects, temporary };
            let missed = take_steps(&writer, &comparison, &mut steps);
            let is_finished = missed.iter().all(|path| path.reason != PathSkipReason::Failed);
            is_complete &= missed.is_empty();
            skipped.extend(missed);
            if is_finished && let Err(error) = store.set_rewinding(None) {
                warnings.push(format!("the end of this rewind could not be recorded: {}", error.message));
            }
        }

        let head = repository.head().map(|id| id.to_string());
        let head_moved = head != target.record.head;
        if head_moved {
            let short = |id: &Option<String>| format!("{:.12}", id.as_deref().unwrap_or("no commit"));
            let (then, now) = (short(&target.record.head), short(&head));
            warnings
                .push(format!("HEAD has moved from {then} to {now}; a rewind restores files, not commits"));
        }
        if let Some(first) = first_undo {
            let first = first.id();
            warnings.push(format!(
                "this rewind was cut short before; checkpoint {first} has the files from before that"
            ));
        }
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.dedup_by(|a, b| a.path == b.path && a.reason == b.reason);
        let restored = changed_paths(&steps);
        let gone = |path: &&BStr| !then.contains_key(*path) && now.snapshot.contains_key(*path);
        let mut rewound = Rewound::new(target.id());
        rewound.removed = restored.iter().copied().filter(gone).map(|path| self.absolute(path)).collect();
        rewound.restored = restored.into_iter().map(|path| self.absolute(path)).collect();
        rewound.target = Some(target.info());
        rewound.skipped = skipped;
        rewound.incomplete = !is_complete;
        rewound.undo = undo;
        rewound.head_moved = head_moved;
        rewound.warnings = warnings;
        Ok(rewound)
    }
}

/// Keeps the steps that were taken, and names the paths of the others.
fn take_steps(writer: &Writer, comparison: &Comparison, steps: &mut Vec<Step>) -> Vec<SkippedPath> {
    let total = steps.len();
    let mut missed = Vec::new();
    for (done, step) in std::mem::take(steps).into_iter().enumerate() {
        (writer.history.settings.progress)(Progress::Restoring { done, total });
        match writer.apply(&step).map_err(describe) {
            Ok(()) => steps.push(step),
            Err((reason, message)) => missed.push(comparison.skipped(step.path.as_ref(), reason, message)),
        }
    }
    missed
}

/// The paths worth naming: a folder that comes or goes with its files is not one.
fn changed_paths<'s>(steps: &'s [Step]) -> BTreeSet<&'s BStr> {
    let parents: HashSet<_> =
        steps.iter().filter_map(|step| disk::ancestors(step.path.as_ref()).next()).collect();
    let made: HashSet<_> = steps
        .iter()
        .filter(|step| matches!(step.action, Action::MakeFolder { .. }))
        .map(|step| &step.path)
        .collect();
    let named = steps.iter().filter(|step| match step.action {
        Action::MakeFolder { .. } | Action::RemoveFolder => !parents.contains(step.path.as_bstr()),
        Action::SetFolderPermissions { .. } => !made.contains(&step.path),
        _ => true,
    });
    named.map(|step| step.path.as_ref()).collect()
}

fn describe(fault: Fault) -> (PathSkipReason, String) {
    match fault {
        Fault::Changed => (PathSkipReason::Changed, "it changed after the undo checkpoint was taken".into()),
        Fault::Io(error) if disk::is_full(&error) => {
            (PathSkipReason::Failed, "the disk is full: free some space, then rewind again".into())
        }
        Fault::Io(error) => (PathSkipReason::Failed, format!("it could not be restored: {error}")),
    }
}
