//! All that `--fix` can do, planned in memory. One fix can bring the next loss to light, so it goes in rounds.

use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::Result;
use instructd_proto::wire::doctor::{Diagnosis, DoctorParams, Edit, Finding};
use instructd_vfs::FileSystem;
use instructd_vfs::atomic::Change;

use instructd_context::Extent;
use instructd_plan::fixes::step::Step;
use instructd_plan::fixes::{edits, trial};

use crate::examination::{Depth, Examination, OnProgress};

/// A rename, a change of encoding and an import take three.
const ROUNDS: usize = 8;

pub struct Repair {
    /// Of the files as they are.
    pub diagnosis: Diagnosis,
    /// Together they cost no agent a line. Nothing is written yet.
    pub changes: Vec<Change>,
}

pub fn repair(
    files: Arc<dyn FileSystem>,
    host: &Host,
    params: &DoctorParams,
    progress: OnProgress<'_>,
) -> Result<Repair> {
    let mut examination = Examination::begin(files, host, params, progress)?;
    let (diagnosis, mut next) = round(&examination, &Depth::whole(params), progress)?;
    let mut changes = Vec::new();
    for _ in 0..ROUNDS {
        if next.is_empty() {
            break;
        }
        let after =
            edits::lay_over(&examination.snapshot, &next).laid_out_with(next.iter().map(|it| &*it.path));
        // A file that gets its right name can be the first sign of an agent.
        examination = Examination::of(after, params)?;
        next.into_iter().for_each(|change| add(&mut changes, change));
        next = round(&examination, &Depth { tries_a_clone: false, ..Depth::whole(params) }, progress)?.1;
    }
    changes.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Repair { diagnosis, changes })
}

fn round(
    examination: &Examination,
    depth: &Depth<'_>,
    progress: OnProgress<'_>,
) -> Result<(Diagnosis, Vec<Change>)> {
    let (diagnosis, _) = examination.diagnose(&examination.survey(progress)?, depth);
    let is_harmless = |edits: &[&Edit]| {
        let steps = Vec::from_iter(edits.iter().map(|edit| Step::Edit((*edit).clone())));
        trial::costs(&examination.snapshot, &steps, Extent::Everywhere).is_empty()
    };
    let each: Vec<Vec<&Edit>> = diagnosis.findings.iter().map(edits_of).filter(|it| !it.is_empty()).collect();
    let mut taken = each.concat();
    // Fixes that are harmless alone may not be so together.
    if !taken.is_empty() && !is_harmless(&taken) {
        taken = each.into_iter().fold(Vec::new(), |taken, more| {
            Some([&taken[..], &more].concat()).filter(|both| is_harmless(both)).unwrap_or(taken)
        });
    }
    let changes = edits::plan(&examination.snapshot, taken);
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
