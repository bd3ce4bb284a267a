//! All that `--fix` can do, planned in memory. One fix can bring the next loss to light, so it goes in rounds.

use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::Result;
use instructd_proto::wire::doctor::{Diagnosis, DoctorParams, Edit, Finding};
use instructd_vfs::FileSystem;
use instructd_vfs::atomic::Change;

use crate::doctor::{self, OnProgress};
use crate::edits;
use crate::step::{self, Step};
use crate::trial::{Extent, Trial};

/// A rename, a change of encoding and an import take three.
const ROUNDS: usize = 8;

pub struct Repair {
    /// Of the files as they are.
    pub diagnosis: Diagnosis,
    /// Together they cost no agent a line. Nothing is written yet.
    pub changes: Vec<Change>,
}

pub fn repair(
    mut files: Arc<dyn FileSystem>,
    host: &Host,
    params: &DoctorParams,
    progress: OnProgress<'_>,
) -> Result<Repair> {
    let (diagnosis, mut next) = round(files.clone(), host, params, progress)?;
    let mut changes = Vec::new();
    for _ in 0..ROUNDS {
        if next.is_empty() {
            break;
        }
        files = Arc::new(edits::lay_over(files, &next));
        next.into_iter().for_each(|change| add(&mut changes, change));
        next = round(files.clone(), host, params, progress)?.1;
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Repair { diagnosis, changes })
}

fn round(
    files: Arc<dyn FileSystem>,
    host: &Host,
    params: &DoctorParams,
    progress: OnProgress<'_>,
) -> Result<(Diagnosis, Vec<Change>)> {
    let worktree = doctor::worktree(files.clone(), host, params)?;
    let survey = doctor::survey(&worktree, progress)?;
    let diagnosis = doctor::examine(&survey, params)?;

    let trial = Trial::new(&survey, Extent::Everywhere);
    let is_harmless = |edits: &[&Edit]| {
        let steps = Vec::from_iter(edits.iter().map(|edit| Step::Edit((*edit).clone())));
        trial.costs(&step::lay_over(&worktree, &steps), &steps).is_empty()
    };
    let each: Vec<Vec<&Edit>> = diagnosis.findings.iter().map(edits_of).filter(|it| !it.is_empty()).collect();
    let mut taken = each.concat();
    // Fixes that are harmless alone may not be so together.
    if !taken.is_empty() && !is_harmless(&taken) {
        taken = each.into_iter().fold(Vec::new(), |taken, more| {
            Some([&taken[..], &more].concat()).filter(|both| is_harmless(both)).unwrap_or(taken)
        });
    }
    let changes = edits::plan(files, taken);
    Ok((diagnosis, changes))
}

fn edits_of(finding: &Finding) -> Vec<&Edit> {
    finding.fix.iter().flat_map(|fix| &fix.edits).collect()
}

/// Each file has one change, from its first state to its last.
fn add(changes: &mut Vec<Change>, later: Change) {
    let source = later.renamed_from.as_ref().unwrap_or(&later.path);
    let Some(earlier) = changes.iter_mut().find(|earlier| earlier.path == *source) else {
        return changes.push(later);
    };
    if earlier.before.is_some() {
        earlier.renamed_from = earlier.renamed_from.take().or(later.renamed_from);
    }
    (earlier.path, earlier.after) = (later.path, later.after);
}
