//! One whole run of the doctor, kept so that an edit costs only the folders around it.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use instructd_agents::config::Config;
use instructd_agents::{names, team};
use instructd_context::scan::{self, Tree};
use instructd_context::{SkillFolder, Snapshot, inventory};
use instructd_loader::Host;
use instructd_proto::wire::doctor::{DoctorParams, Finding};
use instructd_proto::wire::{Dialect, Result};
use instructd_vfs::atomic::Content;
use instructd_vfs::{FileSystem, Kind, View};

use super::difference::Difference;
use super::focus;
use super::trace::Trace;
use crate::checks;
use crate::examination::{self, Depth, Examination, Pick};
use crate::survey::Survey;

/// Up to this many folders with instructions, each edit is tried on all of them.
const FEW_FOLDERS: usize = 8;

pub struct Checkup {
    pub root: PathBuf,
    pub findings: Vec<Finding>,
    pub in_use: Vec<Dialect>,
    pub(super) params: DoctorParams,
    pub(super) examination: Examination,
    /// The instruction files, rules and skills, and what they import.
    pub(super) known: BTreeSet<PathBuf>,
    trace: Arc<Trace>,
    /// The last focus, and its findings before any edit.
    baseline: Mutex<(Focus, Vec<Finding>)>,
}

/// The part of the worktree that is examined after an edit.
#[derive(Clone, Default, PartialEq)]
struct Focus {
    folders: BTreeSet<PathBuf>,
    has_skills: bool,
}

impl Checkup {
    pub fn of(files: Arc<dyn FileSystem>, host: Arc<Host>, params: DoctorParams) -> Result<Self> {
        let root = examination::snapshot(files.clone(), &host, &params)?.root;
        let trace = Arc::new(Trace::of(files, &root));
        let snapshot = examination::snapshot(trace.clone(), &host, &params)?;
        // Editors are often started there, and the scan would walk all of it.
        let holds_home = host.has_home_in(&snapshot.view(), &root);
        let tree = if holds_home { top_only(&snapshot) } else { scan::scan(&snapshot, &root, &|_| {}) };
        let examination = Examination::of(snapshot.laid_out(tree), &params)?;
        let survey = examination.survey(&|_| {})?;
        let (diagnosis, _) =
            examination.diagnose(&survey, &Depth { tries_a_clone: false, ..Depth::whole(&params) });
        let (known, findings, in_use) = (known_files(&survey), diagnosis.findings, diagnosis.in_use);
        Ok(Self { root, findings, in_use, params, examination, known, trace, baseline: Mutex::default() })
    }

    /// Whether the findings depend on the text of the file at this real path.
    pub fn has_read(&self, real: &Path) -> bool {
        self.trace.has_read(real)
    }

    /// Whether the file at `path` is an instruction file, a rule or a skill, or one of these imports it.
    pub fn knows(&self, path: &Path) -> bool {
        self.known.contains(path)
    }

    /// Whether the files that it was given are still as it found them.
    pub fn is_current(&self) -> bool {
        self.trace.holds()
    }

    /// The findings in `files`, where the texts at the real paths `edited` differ. Only what changes around
    /// these is brought up to date, and a finding that was there keeps its advice until the next checkup.
    pub fn after_edits(&self, files: Arc<dyn FileSystem>, edited: &[PathBuf]) -> Result<Vec<Finding>> {
        let examination = self.after(files, edited)?;
        let focus = self.focus(&examination.snapshot, edited);
        let difference = Difference::new(&self.findings, self.baseline(&focus)?);
        let after = self.findings_in(&examination, &focus, &|finding| difference.is_new(finding))?;
        Ok(difference.carry_over(after))
    }

    /// Does the part of [`Self::after_edits`] that does not depend on the new texts.
    pub fn expect_edits(&self, edited: &[PathBuf]) -> Result<()> {
        self.baseline(&self.focus(&self.examination.snapshot, edited)).map(drop)
    }

    /// Each answer that the edits do not touch is kept. Our own settings decide whom to ask, and so touch all.
    fn after(&self, files: Arc<dyn FileSystem>, edited: &[PathBuf]) -> Result<Examination> {
        let before = &self.examination.snapshot;
        if edited.iter().any(|path| path.ends_with(team::FILE_NAME) || *path == Config::path(&before.host)) {
            let snapshot = examination::snapshot(files, &before.host, &self.params)?;
            return Examination::of(snapshot.laid_out(before.tree().clone()), &self.params);
        }
        let view = View::of(files);
        let texts = Vec::from_iter(
            edited.iter().map(|path| view.read(path).ok().map(|it| Content::File(it.bytes.to_vec()))),
        );
        Ok(self
            .examination
            .again(before.with(edited.iter().map(PathBuf::as_path).zip(texts.iter().map(Option::as_ref)))))
    }

    fn focus(&self, snapshot: &Snapshot, edited: &[PathBuf]) -> Focus {
        let felt = Vec::from_iter(edited.iter().flat_map(|path| focus::folders(snapshot, &self.known, path)));
        let above =
            felt.iter().flat_map(|folder| folder.ancestors().take_while(|it| it.starts_with(&self.root)));
        let marked = &snapshot.tree().marked;
        let few = marked.keys().take_while(|_| marked.len() <= FEW_FOLDERS);
        let is_only_instructions = |path: &PathBuf| self.knows(path) && names::of(path).is_some();
        Focus {
            folders: above
                .map(Path::to_owned)
                .chain(few.chain([&snapshot.root, &snapshot.cwd]).cloned())
                .collect(),
            has_skills: !edited.iter().all(is_only_instructions),
        }
    }

    fn baseline(&self, focus: &Focus) -> Result<Vec<Finding>> {
        let known = || self.baseline.lock().expect("nothing panics with the lock");
        if let Some(baseline) = Some(known()).filter(|baseline| baseline.0 == *focus) {
            return Ok(baseline.1.clone());
        }
        let findings = self.findings_in(&self.examination, focus, &|_| false)?;
        *known() = (focus.clone(), findings.clone());
        Ok(findings)
    }

    /// The findings as if nothing outside `focus` had instructions or skills.
    fn findings_in(
        &self,
        whole: &Examination,
        focus: &Focus,
        wants_advice: Pick<'_>,
    ) -> Result<Vec<Finding>> {
        let (Focus { folders, has_skills }, mut tree) = (focus, whole.snapshot.tree().clone());
        tree.marked.retain(|folder, _| folders.contains(folder));
        tree.notable.retain(|file| {
            SkillFolder::around(&self.root, &self.root.join(file))
                .is_none_or(|it| *has_skills && folders.contains(it.giver))
        });
        let (part, depth) = (
            whole.again(whole.snapshot.laid_out(tree)),
            Depth { tries_a_clone: false, tries_commands: false, wants_advice },
        );
        let survey = Survey::of(&part.snapshot, &part.in_use, checks::in_run, &|_| {})?;
        Ok(part.diagnose(&if *has_skills { survey.with_skills() } else { survey }, &depth).0.findings)
    }
}

/// The root as a scan would find it, with no folder entered.
fn top_only(snapshot: &Snapshot) -> Tree {
    let (mut tree, mut marks) = (Tree::default(), Vec::new());
    for (name, kind) in snapshot.files.list(&snapshot.root).unwrap_or_default() {
        match kind {
            Kind::Folder => tree.unexplored.push(name.clone().into()),
            _ => tree.files.extend(name.as_bytes().iter().chain(&[0])),
        }
        marks.extend(inventory::is_mark(&name).then_some(name));
    }
    tree.marked.insert(snapshot.root.clone(), marks);
    tree
}

fn known_files(survey: &Survey<'_>) -> BTreeSet<PathBuf> {
    let named = survey.files_named().filter(|path| !names::is_last_resort(path));
    let misnamed = survey.folders.iter().flat_map(|folder| &folder.misnamed).map(|file| &file.path);
    // A rule or a personal file that every agent passes over has a loss, and no reader.
    let lost = survey.losses.iter().map(|loss| &loss.path).filter(|path| names::of(path).is_some());
    let lost = lost.filter(|path| !names::is_last_resort(path));
    let files = named.chain(misnamed).chain(lost).chain(survey.files_read()).map(PathBuf::as_path);
    let skills = survey.skills.iter().flat_map(|run| {
        let refused =
            run.skipped().map(|it| &*it.path).filter(|it| it.extension().is_some_and(|it| it == "md"));
        run.skills().map(|it| &*it.path).chain(refused)
    });
    files.chain(skills).map(Path::to_owned).collect()
}
