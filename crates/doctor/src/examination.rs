//! The doctor's steps, from the scan to the findings.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::{Agent, names};
use instructd_context::scan::{self, Progress, Tree};
use instructd_context::{Choice, Snapshot};
use instructd_loader::Host;
use instructd_proto::wire::doctor::{Code, Diagnosis, DoctorParams, Finding};
use instructd_proto::wire::{AbsPath, Error, Query, Result};
use instructd_vfs::FileSystem;

use crate::checks;
use crate::findings::advice::Advisor;
use crate::findings::cures::Cures;
use crate::findings::{self, Group, renames, root_causes};
use crate::survey::Survey;

pub type OnProgress<'a> = &'a (dyn Fn(Progress) + Sync);
pub type Pick<'a> = &'a (dyn Fn(&Finding) -> bool + Sync);

/// A worktree, with the agents to examine there.
#[derive(Clone)]
pub struct Examination {
    pub snapshot: Snapshot,
    pub in_use: Vec<&'static Agent>,
    ignored: Vec<Code>,
}

/// The steps that a caller can do without, since they cost the most.
pub struct Depth<'a> {
    /// Whether to ask which findings a clean clone has too.
    pub tries_a_clone: bool,
    /// Whether to plan a tidy and a sync, and see which findings they would remove.
    pub tries_commands: bool,
    pub wants_advice: Pick<'a>,
}

/// Finds each silent loss in the worktree.
pub fn diagnose(
    files: Arc<dyn FileSystem>,
    host: &Host,
    params: &DoctorParams,
    progress: OnProgress<'_>,
) -> Result<Diagnosis> {
    let examination = Examination::begin(files, host, params, progress)?;
    Ok(examination.diagnose(&examination.survey(progress)?, &Depth::whole(params)).0)
}

/// It is not laid out yet.
pub fn snapshot(files: Arc<dyn FileSystem>, host: &Host, params: &DoctorParams) -> Result<Snapshot> {
    let DoctorParams { cwd, root, env, trusted, dialects, options, .. } = params.clone();
    let snapshot =
        Snapshot::new(files, host, Query::at(cwd, root, env, trusted), Choice { dialects, options })?;
    if params.portable { snapshot.as_cloned(trusted) } else { Ok(snapshot) }
}

impl Depth<'_> {
    pub fn whole(params: &DoctorParams) -> Self {
        Self { tries_a_clone: !params.portable, tries_commands: true, wants_advice: &|_| true }
    }
}

impl Examination {
    pub fn begin(
        files: Arc<dyn FileSystem>,
        host: &Host,
        params: &DoctorParams,
        progress: OnProgress<'_>,
    ) -> Result<Self> {
        let snapshot = snapshot(files, host, params)?;
        Self::of(snapshot.laid_out(scan::scan(&snapshot, &snapshot.root, progress)), params)
    }

    /// Where there is no sign of any agent, all that need none are examined.
    pub fn of(mut snapshot: Snapshot, params: &DoctorParams) -> Result<Self> {
        if !snapshot.are_named {
            snapshot.agents = instructd_agents::all().collect();
        }
        let in_use = snapshot.agents_in_use(snapshot.folders());
        // Our own dialect speaks for the files that no other knows.
        let has_unpredicted =
            snapshot.folders().iter().flat_map(|it| &it.files).any(|(_, name)| name.is_unpredicted);
        snapshot.agents.retain(|it| {
            params.all
                || in_use.is_empty() && !it.needs_a_sign
                || in_use.contains(it)
                || has_unpredicted && !it.is_real()
        });
        // A code that the config misspells is a finding.
        let given =
            params.ignore.iter().map(|name| Code::parse(name).map_err(|cause| Error::param("ignore", cause)));
        let configured = snapshot.config.doctor.ignore.iter().filter_map(|name| Code::named(name));
        let ignored = given.chain(configured.map(Ok)).collect::<Result<_>>()?;
        Ok(Self { snapshot, in_use, ignored })
    }

    /// Of the same agents in other files.
    pub fn again(&self, mut snapshot: Snapshot) -> Self {
        snapshot.agents.clone_from(&self.snapshot.agents);
        Self { snapshot, in_use: self.in_use.clone(), ignored: self.ignored.clone() }
    }

    pub fn survey(&self, progress: OnProgress<'_>) -> Result<Survey<'_>> {
        let survey = Survey::of(&self.snapshot, &self.in_use, checks::in_run, progress)?.with_skills();
        progress(Progress::Advising);
        Ok(survey)
    }

    pub fn groups(&self, survey: &Survey<'_>) -> Vec<Group> {
        let mut groups = findings::group(survey, findings::losses(survey));
        groups.retain(|group| {
            !self.ignored.contains(&group.code()) && !group.is_ignored_by(&self.snapshot.team)
        });
        groups
    }

    pub fn diagnose(&self, survey: &Survey<'_>, depth: &Depth<'_>) -> (Diagnosis, Cures) {
        let (snapshot, groups) = (&self.snapshot, self.groups(survey));
        let examine = |files: Snapshot| {
            let after = self.again(files);
            Some(after.groups(&after.survey(&|_| {}).ok()?))
        };
        let advise = || {
            let cures =
                if depth.tries_commands { Cures::of(snapshot, &groups, examine) } else { Cures::default() };
            let advisor = Advisor::new(survey, &cures);
            let advised = |group: &Group| {
                let mut finding = group.finding(snapshot);
                if (depth.wants_advice)(&finding) {
                    (finding.fix, finding.if_meant) = (Some(advisor.fix(group)), advisor.if_meant(group));
                }
                finding
            };
            (snapshot.in_parallel(&groups, advised), cures)
        };
        let in_a_clone = || depth.tries_a_clone.then(|| self.losses_in_a_clone(survey, &groups)).flatten();
        let ((mut findings, cures), portable) = snapshot.threads.join(advise, in_a_clone);
        for (finding, group) in findings.iter_mut().zip(&groups) {
            let holds_there = |portable: &HashSet<_>| {
                group.losses.iter().any(|it| portable.contains(&(it.code, it.path.clone())))
            };
            finding.only_here = portable.as_ref().is_some_and(|portable| !holds_there(portable));
        }
        findings.sort_by(|a, b| (a.severity, &a.path, a.range).cmp(&(b.severity, &b.path, b.range)));
        renames::withhold_breaking(survey, &mut findings);
        let in_use = self.in_use.iter().map(|agent| agent.dialect()).collect();
        (Diagnosis::new(AbsPath::assert(&snapshot.root), findings, in_use, survey.count_files()), cures)
    }

    /// What a clean clone loses too. One loss shows that a finding holds there, so few folders are asked again.
    fn losses_in_a_clone(&self, survey: &Survey<'_>, groups: &[Group]) -> Option<HashSet<(Code, PathBuf)>> {
        const LOSSES_TRIED: usize = 16;
        let tried = groups.iter().flat_map(|group| group.losses.iter().take(LOSSES_TRIED));
        let places = tried.flat_map(|loss| {
            let files = [&loss.path, &loss.key.path].into_iter().chain(&loss.other).chain(&loss.related);
            files.map(|path| names::folder_of(path)).chain(survey.start_of(loss))
        });
        let places: HashSet<&Path> = places.flat_map(Path::ancestors).collect();
        let clone =
            self.snapshot.as_cloned(Some(self.snapshot.is_trusted)).ok().filter(|_| !groups.is_empty())?;
        let mut tree = Tree::clone(survey.tree);
        tree.marked.retain(|folder, _| places.contains(folder.as_path()));
        let clone = self.again(clone.laid_out(tree));
        let mut losses = findings::losses(&clone.survey(&|_| {}).ok()?);
        root_causes::trace(&clone.snapshot, &mut losses);
        Some(losses.into_iter().map(|loss| (loss.code, loss.path)).collect())
    }
}
