//! One whole run of the doctor, kept so that an edit costs only the folders around it.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use foldhash::{HashMap, HashSet};
use instructd_agents::names;
use instructd_loader::Host;
use instructd_proto::wire::doctor::{Code, DoctorParams, Finding, Range};
use instructd_proto::wire::{Dialect, Result};
use instructd_vfs::{FileSystem, Kind};

use super::focus;
use super::trace::Trace;
use crate::scan::{self, Tree};
use crate::skills::SkillFolder;
use crate::survey::Survey;
use crate::worktree::Worktree;
use crate::{doctor, inventory};

/// Up to this many folders with instructions, each edit is tried on all of them.
const FEW_FOLDERS: usize = 16;

pub struct Checkup {
    pub root: PathBuf,
    pub findings: Vec<Finding>,
    pub in_use: Vec<Dialect>,
    pub(super) host: Arc<Host>,
    pub(super) params: DoctorParams,
    pub(super) tree: Tree,
    /// The instruction files, rules and skills, and what they import.
    pub(super) known: BTreeSet<PathBuf>,
    files: Arc<dyn FileSystem>,
    trace: Arc<Trace>,
    /// The root, the start, and for each agent a folder which shows that it is in use.
    landmarks: BTreeSet<PathBuf>,
    /// The folders that were last asked alone, and their findings before any edit.
    baseline: Mutex<(BTreeSet<PathBuf>, Vec<Finding>)>,
}

impl Checkup {
    pub fn of(files: Arc<dyn FileSystem>, host: Arc<Host>, params: DoctorParams) -> Result<Self> {
        let root = doctor::worktree(files.clone(), &host, &params)?.root;
        let trace = Arc::new(Trace::of(files.clone(), &root));
        let worktree = doctor::worktree(trace.clone(), &host, &params)?;
        // Editors are often started there, and the scan would walk all of it.
        let holds_home = worktree.view().real_path(&host.home).is_some_and(|home| home.starts_with(&root));
        let tree = if holds_home { top_only(&worktree) } else { scan::scan(&worktree, &root, &|_| {}) };
        let survey = Survey::of(&worktree, tree, doctor::judge, &|_| {})?;
        let diagnosis = doctor::examine_here(&survey, &params)?;

        let sign_of = |agent| survey.folders.iter().find(|it| it.signs.contains(agent)).map(|it| &it.path);
        let landmarks =
            worktree.agents.iter().filter_map(sign_of).chain([&root, &worktree.cwd]).cloned().collect();
        let (known, tree, baseline) = (known_files(&survey), survey.tree, Mutex::default());
        let (findings, in_use) = (diagnosis.findings, diagnosis.in_use);
        Ok(Self { root, findings, in_use, host, params, tree, known, files, trace, landmarks, baseline })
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

    /// The findings in `files`, where the texts at the real paths `edited` differ. In a large worktree only
    /// what changes around these is brought up to date, and the rest waits for the next checkup.
    pub fn after_edits(&self, files: Arc<dyn FileSystem>, edited: &[PathBuf]) -> Result<Vec<Finding>> {
        let worktree = doctor::worktree(files, &self.host, &self.params)?;
        if self.tree.marked.len() <= FEW_FOLDERS {
            return self.findings_in(&worktree, self.tree.clone());
        }
        let folders = self.focus(&worktree, edited);
        let after = self.findings_in(&worktree, self.narrowed(&folders))?;
        Ok(carry_over(&self.findings, &self.baseline(folders)?, after))
    }

    /// Does the part of [`Self::after_edits`] that does not depend on the new texts.
    pub fn expect_edits(&self, edited: &[PathBuf]) -> Result<()> {
        if self.tree.marked.len() > FEW_FOLDERS {
            self.baseline(
                self.focus(&doctor::worktree(self.files.clone(), &self.host, &self.params)?, edited),
            )?;
        }
        Ok(())
    }

    fn focus(&self, worktree: &Worktree<'_>, edited: &[PathBuf]) -> BTreeSet<PathBuf> {
        let felt = Vec::from_iter(edited.iter().flat_map(|path| focus::folders(worktree, &self.known, path)));
        let above =
            felt.iter().flat_map(|folder| folder.ancestors().take_while(|it| it.starts_with(&self.root)));
        above.map(Path::to_owned).chain(self.landmarks.iter().cloned()).collect()
    }

    fn baseline(&self, folders: BTreeSet<PathBuf>) -> Result<Vec<Finding>> {
        let known = || self.baseline.lock().expect("nothing panics with the lock");
        if let Some(baseline) = Some(known()).filter(|baseline| baseline.0 == folders) {
            return Ok(baseline.1.clone());
        }
        let worktree = doctor::worktree(self.files.clone(), &self.host, &self.params)?;
        let findings = self.findings_in(&worktree, self.narrowed(&folders))?;
        *known() = (folders, findings.clone());
        Ok(findings)
    }

    /// The tree as if only `folders` had instructions and skills.
    fn narrowed(&self, folders: &BTreeSet<PathBuf>) -> Tree {
        let Tree { marked, notable, repositories, unexplored, files, count } = &self.tree;
        let marked = folders.iter().filter_map(|folder| Some((folder.clone(), marked.get(folder)?.clone())));
        let is_near = |file: &&PathBuf| {
            SkillFolder::around(&self.root, &self.root.join(file)).is_none_or(|it| folders.contains(it.giver))
        };
        Tree {
            marked: marked.collect(),
            notable: notable.iter().filter(is_near).cloned().collect(),
            repositories: repositories.clone(),
            unexplored: unexplored.clone(),
            files: files.clone(),
            count: *count,
        }
    }

    fn findings_in(&self, worktree: &Worktree<'_>, tree: Tree) -> Result<Vec<Finding>> {
        let survey = Survey::of(worktree, tree, doctor::judge, &|_| {})?;
        Ok(doctor::examine_here(&survey, &self.params)?.findings)
    }
}

/// `whole` with what changed from `before` to `after`. Those two know only some folders, so they lack
/// findings of `whole`, and may have some that the other folders would explain away.
fn carry_over(whole: &[Finding], before: &[Finding], after: Vec<Finding>) -> Vec<Finding> {
    type Place<'f> = (Code, &'f Path, Option<Range>);
    fn place(finding: &Finding) -> Place<'_> {
        (finding.code, &finding.path, finding.range)
    }
    fn gist(finding: &Finding) -> (Place<'_>, &str) {
        (place(finding), &finding.message)
    }
    let [old, new] = [before, &after].map(|all| HashSet::from_iter(all.iter().map(gist)));
    let touched: HashSet<Place<'_>> = old.symmetric_difference(&new).map(|(place, _)| *place).collect();
    // One that has only moved to another line is still explained away.
    let mut in_whole: HashMap<(Code, &Path, &str), bool> = HashMap::default();
    let places: HashSet<Place<'_>> = whole.iter().map(place).collect();
    in_whole
        .extend(before.iter().map(|it| ((it.code, &*it.path, &*it.message), places.contains(&place(it)))));
    let is_news = |it: &&Finding| {
        touched.contains(&place(it)) && in_whole.get(&(it.code, &*it.path, &*it.message)) != Some(&false)
    };
    whole
        .iter()
        .filter(|it| !touched.contains(&place(it)))
        .chain(after.iter().filter(is_news))
        .cloned()
        .collect()
}

/// The root as a scan would find it, with no folder entered.
fn top_only(worktree: &Worktree<'_>) -> Tree {
    let (mut tree, mut marks) = (Tree::default(), Vec::new());
    for (name, kind) in worktree.files.list(&worktree.root).unwrap_or_default() {
        match kind {
            Kind::Folder => tree.unexplored.push(name.clone().into()),
            _ => tree.files.extend(name.as_bytes().iter().chain(&[0])),
        }
        marks.extend(inventory::is_mark(&name).then_some(name));
    }
    tree.marked.insert(worktree.root.clone(), marks);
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
            run.skipped().iter().map(|it| &*it.path).filter(|it| it.extension().is_some_and(|it| it == "md"));
        run.skills().iter().map(|it| &*it.path).chain(refused)
    });
    files.chain(skills).map(Path::to_owned).collect()
}
