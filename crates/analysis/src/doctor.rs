//! The doctor's steps, from the scan to the findings.

use std::sync::Arc;

use instructd_loader::Host;
use instructd_proto::wire::doctor::{Code, Diagnosis, DoctorParams};
use instructd_proto::wire::{AbsPath, Error, Query, Result};
use instructd_vfs::FileSystem;

use crate::run::Run;
use crate::scan::{self, Progress};
use crate::survey::Survey;
use crate::usage::Usage;
use crate::worktree::{Choice, Worktree};
use crate::{checks, findings, renames, root_causes};

/// Finds each silent loss in the worktree.
pub fn diagnose(
    files: Arc<dyn FileSystem>,
    host: &Host,
    params: &DoctorParams,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<Diagnosis> {
    let DoctorParams { cwd, root, env, trusted, dialects, candidates, ignore, options, .. } = params.clone();
    let choice = Choice { dialects, candidates, options };
    let worktree = Worktree::new(files, host, Query::at(cwd, root, env, trusted), choice)?;
    let ignored = ignored_codes(&worktree, &ignore)?;

    let judge = |run: &Run<'_>| root_causes::blame_settings(run.agent, checks::in_run(run));
    let survey = Survey::of(&worktree, scan::scan(&worktree, &worktree.root, progress), judge, progress)?;
    let usage = Usage::of(&worktree, &survey.folders);
    let losses = checks::in_survey(&survey).chain(survey.losses.iter().cloned()).collect();

    let mut findings = findings::merge(&worktree, &usage, losses);
    findings.retain(|finding| !ignored.contains(&finding.code));
    renames::withhold_breaking(&survey, &mut findings);
    Ok(Diagnosis::new(AbsPath::assert(&worktree.root), findings, usage.dialects(), survey.count_files()))
}

/// The codes of the params and of the config. One that the config misspells is a finding.
fn ignored_codes(worktree: &Worktree<'_>, given: &[String]) -> Result<Vec<Code>> {
    let unknown = |name: &str| Error::param("ignore", checks::invalid_settings::unknown_code(name));
    let given = given.iter().map(|name| Code::named(name).ok_or_else(|| unknown(name)));
    given.chain(worktree.config.doctor.ignore.iter().filter_map(|name| Code::named(name)).map(Ok)).collect()
}
