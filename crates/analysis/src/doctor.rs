//! The doctor's steps, from the scan to the findings.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::names;
use instructd_loader::Host;
use instructd_proto::wire::doctor::{Code, Diagnosis, DoctorParams, Finding, Severity};
use instructd_proto::wire::{AbsPath, Error, Query, Result};
use instructd_vfs::FileSystem;

use crate::advice::Advisor;
use crate::findings::{self, Group};
use crate::loss::Loss;
use crate::run::Run;
use crate::scan::{self, Progress, Tree};
use crate::survey::Survey;
use crate::usage::Usage;
use crate::worktree::{Choice, Worktree};
use crate::{checks, renames, root_causes, synced};

pub type OnProgress<'a> = &'a (dyn Fn(Progress) + Sync);
pub type Pick<'a> = &'a (dyn Fn(&Finding) -> bool + Sync);

/// Finds each silent loss in the worktree.
pub fn diagnose(
    files: Arc<dyn FileSystem>,
    host: &Host,
    params: &DoctorParams,
    progress: OnProgress<'_>,
) -> Result<Diagnosis> {
    let worktree = worktree(files, host, params)?;
    examine(&survey(&worktree, progress)?, params)
}

pub fn worktree<'a>(
    files: Arc<dyn FileSystem>,
    host: &'a Host,
    params: &DoctorParams,
) -> Result<Worktree<'a>> {
    let DoctorParams { cwd, root, env, trusted, dialects, options, .. } = params.clone();
    let choice = Choice { dialects, options };
    let worktree = Worktree::new(files, host, Query::at(cwd, root, env, trusted), choice)?;
    ignored_codes(&worktree, &params.ignore)?;
    if params.portable { worktree.as_cloned(trusted) } else { Ok(worktree) }
}

pub fn survey<'a>(worktree: &'a Worktree<'a>, progress: OnProgress<'_>) -> Result<Survey<'a>> {
    Survey::of(worktree, scan::scan(worktree, &worktree.root, progress), judge, progress)
}

pub fn examine(survey: &Survey<'_>, params: &DoctorParams) -> Result<Diagnosis> {
    findings_of(survey, params, !params.portable, &|_| true)
}

/// The same, without asking which findings a clean clone has too. Advice costs the most, so only the
/// findings that `wants_advice` picks get it.
pub fn examine_here(survey: &Survey<'_>, params: &DoctorParams, wants_advice: Pick<'_>) -> Result<Diagnosis> {
    findings_of(survey, params, false, wants_advice)
}

fn findings_of(
    survey: &Survey<'_>,
    params: &DoctorParams,
    tries_a_clone: bool,
    wants_advice: Pick<'_>,
) -> Result<Diagnosis> {
    let (worktree, ignored) = (survey.worktree, ignored_codes(survey.worktree, &params.ignore)?);
    let usage = Usage::of(worktree, &survey.folders);
    let mut groups = findings::group(survey, &usage, losses(survey));
    groups.retain(|group| !ignored.contains(&group.code()) && !group.is_ignored_by(&worktree.team));

    let advisor = Advisor::new(survey, &usage);
    let advised = |group: &Group| {
        let mut finding = group.finding(worktree);
        if wants_advice(&finding) {
            (finding.fix, finding.if_meant) = (Some(advisor.fix(group)), advisor.if_meant(group));
        }
        finding
    };
    let (mut findings, portable) = worktree.threads.join(
        || worktree.in_parallel(&groups, advised),
        || tries_a_clone.then(|| losses_in_a_clone(survey, &groups)).flatten(),
    );
    for (finding, group) in findings.iter_mut().zip(&groups) {
        finding.only_here = portable.as_ref().is_some_and(|portable| {
            !group.losses.iter().any(|loss| portable.contains(&(loss.code, loss.path.clone())))
        });
        let is_shared = !finding.only_here && finding.path.starts_with(&worktree.root);
        if is_shared
            && synced::is_cured_by_sync(finding.code)
            && finding.severity != Severity::Note
            && let Some(fix) = &mut finding.fix
        {
            fix.message += "; or let `instructd sync` pass the text on";
        }
    }
    findings.sort_by(|a, b| (a.severity, &a.path, a.range).cmp(&(b.severity, &b.path, b.range)));
    renames::withhold_breaking(survey, &mut findings);
    Ok(Diagnosis::new(AbsPath::assert(&worktree.root), findings, usage.dialects(), survey.count_files()))
}

pub fn judge(run: &Run<'_>) -> Vec<Loss> {
    root_causes::blame_settings(run.agent, checks::in_run(run))
}

fn losses(survey: &Survey<'_>) -> Vec<Loss> {
    checks::in_survey(survey).chain(survey.losses.iter().cloned()).collect()
}

/// What a clean clone loses too. One loss shows that a finding holds there, so few folders are asked again.
fn losses_in_a_clone(survey: &Survey<'_>, groups: &[Group]) -> Option<HashSet<(Code, PathBuf)>> {
    const LOSSES_TRIED: usize = 16;
    let tried = groups.iter().flat_map(|group| group.losses.iter().take(LOSSES_TRIED));
    let places = tried.flat_map(|loss| {
        let files = [&loss.path, &loss.key.path].into_iter().chain(&loss.other).chain(&loss.related);
        files.map(|path| names::folder_of(path)).chain(survey.start_of(loss))
    });
    let places: HashSet<&Path> = places.flat_map(Path::ancestors).collect();
    let clone =
        survey.worktree.as_cloned(Some(survey.worktree.place.trusted)).ok().filter(|_| !groups.is_empty())?;
    let view = clone.view();
    let marked = survey.tree.marked.iter().filter(|(folder, _)| places.contains(folder.as_path()));
    let marked = marked.map(|(folder, marks)| {
        let is_there = |mark: &PathBuf| view.exists(mark) || view.link_target(mark).is_some();
        (folder.clone(), marks.iter().filter(|mark| is_there(&folder.join(mark))).cloned().collect())
    });
    let tree = Tree { marked: marked.collect(), ..survey.tree.clone() };
    let survey = Survey::of(&clone, tree, judge, &|_| {}).ok()?;
    let mut losses = losses(&survey);
    root_causes::trace(&clone, &mut losses);
    Some(losses.into_iter().map(|loss| (loss.code, loss.path)).collect())
}

/// The codes of the params and of the config. One that the config misspells is a finding.
fn ignored_codes(worktree: &Worktree<'_>, given: &[String]) -> Result<Vec<Code>> {
    let given = given.iter().map(|name| Code::parse(name).map_err(|cause| Error::param("ignore", cause)));
    given.chain(worktree.config.doctor.ignore.iter().filter_map(|name| Code::named(name)).map(Ok)).collect()
}
