//! The findings of one worktree, and when they are made again.
//!
//! Three jobs keep them current, and at most one of each runs. An update follows each keystroke at once.
//! A checkup examines everything, once typing pauses or the disk has changed. A glance asks whether it has.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Sender;
use instructd_doctor::live::Checkup;
use instructd_proto::wire::doctor::Finding;
use instructd_proto::wire::{Error, Result};

use crate::diagnostics::{self, Diagnostics};
use crate::documents::Documents;
use crate::jobs;
use crate::snapshot::Snapshot;

const PAUSE: Duration = Duration::from_millis(300);
const BETWEEN_GLANCES: Duration = Duration::from_millis(500);
/// In a large worktree, glances are spaced so that they take no more than this share of the time.
const GLANCE_SHARE: u32 = 200;
const RETRY: Duration = Duration::from_secs(5);

pub struct Project {
    id: u64,
    /// Where the agents start.
    pub cwd: PathBuf,
    /// With the documents that it saw.
    checkup: Option<(Arc<Checkup>, Documents)>,
    pub shown: Option<Shown>,
    /// Whether `shown` goes back to an earlier checkup.
    is_behind: bool,
    is_stale: bool,
    /// Why a job has failed, since the last checkup that did not.
    failure: Option<Error>,
    last_edit: Instant,
    next_glance: Instant,
    is_checking: bool,
    is_updating: bool,
    is_glancing: bool,
}

pub struct Shown {
    pub findings: Arc<[Finding]>,
    pub diagnostics: Diagnostics,
    pub documents: Documents,
}

pub struct Report {
    pub project: u64,
    outcome: Outcome,
}

enum Outcome {
    Checked(Result<(Arc<Checkup>, Shown)>),
    Updated(Arc<Checkup>, Documents, Result<Shown>),
    /// Whether this checkup is current, and how long that took to tell.
    Glanced(Arc<Checkup>, Result<(bool, Duration)>),
}

/// What the editor should hear of a report.
pub enum News {
    None,
    Findings,
    /// Anything may have changed, such as who reads a file.
    Checkup,
    Failure(Error),
}

impl Shown {
    fn of(snapshot: Snapshot, checkup: &Checkup, findings: Vec<Finding>) -> Result<Self> {
        let diagnostics = diagnostics::of(&snapshot, checkup, &findings)?;
        Ok(Self { findings: findings.into(), diagnostics, documents: snapshot.documents })
    }
}

impl Project {
    pub fn new(id: u64, cwd: PathBuf) -> Self {
        let (checkup, shown, failure, is_behind, is_checking, is_updating, is_glancing) = Default::default();
        let (last_edit, next_glance, is_stale) = (Instant::now(), Instant::now(), true);
        Self {
            id,
            cwd,
            checkup,
            shown,
            is_behind,
            is_stale,
            failure,
            last_edit,
            next_glance,
            is_checking,
            is_updating,
            is_glancing,
        }
    }

    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn checkup(&self) -> Option<&Arc<Checkup>> {
        self.checkup.as_ref().map(|(checkup, _)| checkup)
    }

    /// Whether `shown` is as good as it gets for `documents` without a long wait.
    pub fn is_settled(&self, documents: &Documents) -> bool {
        match (&self.checkup, &self.shown) {
            (Some((_, checked)), Some(shown)) => {
                !self.is_behind
                    && self.edits(&shown.documents, documents).is_empty()
                    && !self.has_new_names(checked, documents)
            }
            _ => self.failure.is_some(),
        }
    }

    /// The editor has hinted at a change on disk.
    pub fn glance_soon(&mut self) {
        self.next_glance = Instant::now();
    }

    /// Starts the jobs that are due, and returns when the next will be.
    pub fn advance(&mut self, snapshot: &Snapshot, reports: &Sender<Report>) -> Option<Instant> {
        let (now, documents) = (Instant::now(), &snapshot.documents);
        let Some(((checkup, checked), shown)) = self.checkup.clone().zip(self.shown.as_ref()) else {
            if !self.is_checking && self.next_glance <= now {
                self.check(snapshot, Vec::new(), reports);
            }
            return (!self.is_checking).then_some(self.next_glance);
        };
        let (unchecked, is_urgent) =
            (self.edits(&checked, documents), self.is_stale || self.has_new_names(&checked, documents));
        let has_edits = !self.edits(&shown.documents, documents).is_empty();
        if has_edits {
            self.last_edit = now;
        }
        if (has_edits || self.is_behind) && !self.is_updating {
            self.update(snapshot, checkup.clone(), unchecked.clone(), reports);
        }
        if self.is_checking {
            return None;
        }
        if is_urgent || !unchecked.is_empty() && self.last_edit + PAUSE <= now {
            self.check(snapshot, unchecked, reports);
            return None;
        }
        if !unchecked.is_empty() {
            return Some(self.last_edit + PAUSE);
        }
        if !self.is_glancing && self.next_glance <= now {
            self.glance(checkup, reports);
        }
        (!self.is_glancing).then_some(self.next_glance)
    }

    pub fn take(&mut self, report: Report, documents: &Documents) -> News {
        let is_latest =
            |checkup: &Arc<Checkup>| self.checkup().is_some_and(|latest| Arc::ptr_eq(latest, checkup));
        match report.outcome {
            Outcome::Checked(Ok((checkup, shown))) => {
                (self.is_checking, self.failure, self.next_glance) =
                    (false, None, Instant::now() + BETWEEN_GLANCES);
                self.checkup = Some((checkup, shown.documents.clone()));
                // Findings for an older text would take back those that are shown.
                self.is_behind = self.shown.is_some() && !self.edits(&shown.documents, documents).is_empty();
                if !self.is_behind {
                    self.shown = Some(shown);
                }
                News::Checkup
            }
            Outcome::Checked(Err(error)) => {
                (self.is_checking, self.checkup, self.shown) = (false, None, None);
                self.next_glance = Instant::now() + RETRY;
                self.fail(error)
            }
            Outcome::Updated(base, tried, result) => {
                let is_latest = is_latest(&base);
                self.is_updating = false;
                let Some(shown) = self.shown.as_mut().filter(|_| is_latest) else { return News::None };
                self.is_behind = false;
                match result {
                    Ok(updated) => *shown = updated,
                    Err(error) => {
                        shown.documents = tried;
                        return self.fail(error);
                    }
                }
                News::Findings
            }
            Outcome::Glanced(base, result) => {
                let (is_current, took) = result.unwrap_or_default();
                self.is_stale |= !is_current && is_latest(&base) && !self.is_checking;
                (self.is_glancing, self.next_glance) =
                    (false, Instant::now() + BETWEEN_GLANCES.max(took * GLANCE_SHARE).min(RETRY * 2));
                News::None
            }
        }
    }

    /// The same failure is told only once.
    fn fail(&mut self, error: Error) -> News {
        let is_known = self.failure.replace(error.clone()).is_some_and(|last| last == error);
        if is_known { News::None } else { News::Failure(error) }
    }

    /// The real paths of the documents that have changed, and whose text matters.
    fn edits(&self, earlier: &Documents, documents: &Documents) -> Vec<PathBuf> {
        let changed = documents.changed_since(earlier).map(|document| &document.real);
        changed.filter(|real| self.checkup().is_some_and(|checkup| checkup.has_read(real))).cloned().collect()
    }

    /// Whether a file that is not on disk has been opened or closed.
    fn has_new_names(&self, checked: &Documents, documents: &Documents) -> bool {
        let mut changed = documents.changed_since(checked);
        changed.any(|it| it.is_new && checked.get(&it.uri).is_some() != documents.get(&it.uri).is_some())
    }

    /// `edited` are the files in which typing is likely to go on.
    fn check(&mut self, snapshot: &Snapshot, edited: Vec<PathBuf>, reports: &Sender<Report>) {
        (self.is_checking, self.is_stale) = (true, false);
        let (snapshot, params) = (snapshot.clone(), snapshot.settings.doctor_params(&self.cwd));
        let work = move || {
            let checkup = Checkup::of(snapshot.files(), snapshot.settings.host.clone(), params)?;
            checkup.expect_edits(&edited)?;
            let shown = Shown::of(snapshot, &checkup, checkup.findings.clone())?;
            Ok((checkup.into(), shown))
        };
        jobs::spawn(reports, work, self.reporting(Outcome::Checked));
    }

    fn update(
        &mut self,
        snapshot: &Snapshot,
        checkup: Arc<Checkup>,
        edited: Vec<PathBuf>,
        reports: &Sender<Report>,
    ) {
        self.is_updating = true;
        let (snapshot, base, tried) = (snapshot.clone(), checkup.clone(), snapshot.documents.clone());
        let work = move || {
            let findings = checkup.after_edits(snapshot.files(), &edited)?;
            Shown::of(snapshot, &checkup, findings)
        };
        jobs::spawn(reports, work, self.reporting(move |result| Outcome::Updated(base, tried, result)));
    }

    fn glance(&mut self, checkup: Arc<Checkup>, reports: &Sender<Report>) {
        self.is_glancing = true;
        let (base, began) = (checkup.clone(), Instant::now());
        let work = move || Ok((checkup.is_current(), began.elapsed()));
        jobs::spawn(reports, work, self.reporting(move |result| Outcome::Glanced(base, result)));
    }

    fn reporting<T, F: FnOnce(T) -> Outcome>(&self, outcome: F) -> impl FnOnce(T) -> Report + use<T, F> {
        let project = self.id;
        move |result| Report { project, outcome: outcome(result) }
    }
}
