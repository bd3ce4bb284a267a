//! What a plan starts from: the repository as a clean clone has it, without the output of an earlier sync.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use instructd_agents::{Agent, team};
use instructd_loader::ignores::GIT_FILE;
use instructd_loader::{skills, text};
use instructd_proto::wire::{Dialect, Error, ErrorKind, Result, Skipped};
use instructd_vfs::atomic::{Batch, JOURNAL};
use instructd_vfs::{Fault, FileSystem, Follow, Kind, Overlay};
use serde::Serialize;

use super::found::{self, Found};
use super::lock::{self, Lock};
use instructd_context::clean_clone::{self, CleanClone};
use instructd_context::git_index::LeftOut;
use instructd_context::inventory;
use instructd_context::{InAClone, Snapshot, any_file_in};

pub struct Baseline {
    /// The files as they are.
    pub disk: Arc<dyn FileSystem>,
    pub clone: Arc<CleanClone>,
    /// Its user has no files of their own, and lets each agent work here.
    pub snapshot: Snapshot,
    /// The earlier output, by its real path.
    pub found: BTreeMap<PathBuf, Found>,
    pub stored: Option<(Lock, Vec<u8>)>,
    /// With what an unfinished write had begun.
    pub known: Lock,
    pub is_unfinished: bool,
    has_links: OnceLock<bool>,
}

impl Baseline {
    pub fn of(here: &Snapshot) -> Result<Self> {
        let (root, view, host) = (&here.root, here.view(), &here.host);
        let stored = Lock::read(&view, &root.join(lock::FILE_NAME))?;
        let journal = Lock::read(&view, &root.join(lock::PENDING).join(JOURNAL))?;
        let mut known = Lock::default();
        journal.iter().chain(&stored).for_each(|(lock, _)| known.absorb(lock));
        // Some CI jobs make their checkout the home folder, so one that is set up for sync counts as a project.
        let is_set_up = stored.is_some() || journal.is_some() || view.exists(&root.join(team::FILE_NAME));
        if host.has_home_in(&view, root) && !is_set_up {
            let message = format!(
                "{} holds your home folder, and sync would copy your personal instructions. Run it in a \
                 project. If this is one, add the file {} to it",
                root.display(),
                team::FILE_NAME
            );
            return Err(Error::new(ErrorKind::InvalidParams, message));
        }

        let InAClone { files: clone, snapshot: cloned } = here.in_a_clone()?.clone();
        let found = found::all(here, &clone, cloned.tree(), &known)?;
        let snapshot = if found.is_empty() {
            cloned
        } else {
            here.for_anyone(Arc::new(without(&found, &clone, &cloned)))?.laid_out(cloned.tree().clone())
        };
        Ok(Self {
            is_unfinished: Batch::is_unfinished(&view, &root.join(lock::PENDING)),
            snapshot,
            disk: here.files.clone(),
            clone,
            found,
            stored,
            known,
            has_links: OnceLock::new(),
        })
    }

    pub fn root(&self) -> &Path {
        &self.snapshot.root
    }

    /// Whether a plan may make symlinks. A repository that has one to instructions or skills already relies on them.
    pub fn may_link(&self) -> bool {
        self.snapshot.team.links.unwrap_or_else(|| *self.has_links.get_or_init(|| !self.links().is_empty()))
    }

    /// The symlinks that lead to instructions or skills within the repository, but for those that the lock lists.
    pub fn links(&self) -> Vec<PathBuf> {
        let (root, view, mut paths) = (self.root(), self.snapshot.view(), Vec::new());
        for (path, name) in self.snapshot.folders().iter().flat_map(|folder| &folder.files) {
            paths.push(path.clone());
            paths.extend(if name.spec.is_folder() { found::files_below(&view, path) } else { Vec::new() });
        }
        for folder in instructd_agents::skill_folders().iter().map(|name| root.join(name)) {
            for skill in view.list(&folder).unwrap_or_default().iter().map(|(name, _)| folder.join(name)) {
                paths.extend([skill.join(skills::FILE), skill]);
            }
            paths.push(folder);
        }
        paths.retain(|path| {
            view.link_target(path).is_some_and(|target| target.is_relative())
                // A move may give a link the file that it lacks, and must not thereby allow more.
                && view.destination(path, Follow::Dangling).starts_with(root)
                && !self.snapshot.team.is_excluded(path, view.is_folder(path))
        });
        paths.iter().map(|path| view.destination(path, Follow::AllButLast)).collect()
    }

    /// Whether all is known that a plan or a removal depends on.
    pub fn check(&self) -> Result<()> {
        self.check_readable().and_then(|()| self.check_checkout()).and_then(|()| self.check_team_file())
    }

    /// What could not be read would count as not ignored, as not tracked or as empty.
    pub fn check_readable(&self) -> Result<()> {
        let refuse = |unreadable, advice| {
            Err(Error::new(
                ErrorKind::InvalidFile,
                format!("{unreadable}. Without it, sync cannot tell {advice}"),
            ))
        };
        if let Some(unreadable) = self.clone.unreadable_at_the_top() {
            return refuse(unreadable, "which files are personal");
        }
        let counts = |path: &Path| {
            // An ignore file that ignores itself still decides about the others.
            let folder = if path.ends_with(GIT_FILE) { path.parent().unwrap_or(path) } else { path };
            self.clone.admits(folder, true) && self.counts(&any_file_in(folder))
        };
        let first = self.clone.unreadable().into_iter().find(|it| counts(&it.path));
        let advice = "which instructions the repository has. Make it readable, or list its folder under \
                      `exclude` in .instructd.toml";
        first.map_or(Ok(()), |unreadable| refuse(unreadable, advice))
    }

    fn counts(&self, file: &Path) -> bool {
        !self.snapshot.team.is_excluded(file, false) && !inventory::is_vendored(self.root(), file)
    }

    /// What cannot be read would count as deleted too. `unreadable` has all that the dialects have met of that.
    pub fn check_sources<'s>(&self, unreadable: impl Iterator<Item = &'s Skipped>) -> Result<()> {
        let view = self.snapshot.view();
        let sources =
            self.found.values().flat_map(|found| &found.sources).map(|source| self.root().join(source));
        let carried = sources.filter_map(|path| match view.read(&path) {
            Ok(file) => text::by_mark(&file.bytes).err().map(|cause| (path, cause.to_string())),
            Err(Fault::Absent | Fault::Dangling | Fault::NotAFile(Kind::Folder) | Fault::NotAFolder) => None,
            Err(fault) => Some((path, fault.to_string())),
        });
        let mut all =
            unreadable.map(|entry| (entry.path.to_path_buf(), entry.message.clone())).chain(carried);
        let Some((path, cause)) = all.find(|(path, _)| !self.snapshot.team.is_excluded(path, false)) else {
            return Ok(());
        };
        let message = format!(
            "{}: {cause}. Sync cannot plan without it. Correct it, or name it under `exclude` in {}",
            path.display(),
            team::FILE_NAME
        );
        Err(Error::new(ErrorKind::InvalidFile, message))
    }

    /// A file that a sparse checkout leaves out would count as deleted.
    fn check_checkout(&self) -> Result<()> {
        let LeftOut { files, folders } = self.clone.tracked.left_out();
        // Any file may be imported, or be the one that a glob matches.
        let mut files = files.iter().cloned().chain(folders.iter().map(|folder| any_file_in(folder)));
        let Some(missing) = files.find(|file| self.counts(file)) else { return Ok(()) };
        let message = format!(
            "sync needs all of the repository, but this sparse checkout leaves out files in {}. Run it in \
             a full checkout, which `git sparse-checkout disable` makes",
            missing.parent().unwrap_or(&missing).display()
        );
        Err(Error::new(ErrorKind::NotFound, message))
    }

    /// With a mistake in the team's file, sync could touch what that excludes.
    fn check_team_file(&self) -> Result<()> {
        let Some(fault) = self.snapshot.team.faults.first() else { return Ok(()) };
        let line = fault.line.map(|line| format!(":{line}")).unwrap_or_default();
        Err(Error::new(ErrorKind::InvalidFile, format!("{}{line}: {}", fault.path.display(), fault.message)))
    }

    /// The team, in the registry's order, and what names it.
    pub fn team(&self, added: &[Dialect]) -> Result<(Vec<&'static Agent>, TeamSource)> {
        self.check()?;
        let (mut team, source) = if !self.snapshot.team.agents.is_empty() {
            (self.snapshot.team.agents.clone(), TeamSource::TeamFile)
        } else if self.known.agents.is_empty() {
            (self.snapshot.agents_in_use(self.snapshot.folders()), TeamSource::Signs)
        } else {
            let locked = self.known.agents.iter().map(|id| instructd_agents::find(lock::FILE_NAME, id));
            (locked.collect::<Result<_>>()?, TeamSource::Lock)
        };
        for dialect in added {
            let agent = Some(instructd_agents::find("dialect", dialect.name())?).filter(|it| it.is_real());
            team.push(
                agent.ok_or_else(|| {
                    Error::param("dialect", format!("`{}` is not an agent", dialect.name()))
                })?,
            );
        }
        Ok((
            instructd_agents::all().filter(|agent| agent.is_real() && team.contains(agent)).collect(),
            source,
        ))
    }
}

/// The clone without our output.
fn without(found: &BTreeMap<PathBuf, Found>, clone: &CleanClone, cloned: &Snapshot) -> Overlay {
    let (mut files, root) = (Overlay::clone(&cloned.files), &*cloned.root);
    for (path, output) in found {
        match output.rest.as_ref().filter(|_| clone.admits(path, false)) {
            Some(text) => files.write(path, text.as_bytes()),
            None => files.remove(path),
        }
    }
    // Git keeps no empty folder, so such a one is no sign of an agent.
    let above = found.keys().flat_map(|path| path.ancestors().skip(1).take_while(|it| *it != root));
    for folder in BTreeSet::from_iter(above.map(Path::to_owned)) {
        if clean_clone::is_hollow(&files, &folder) {
            files.remove(&folder);
        }
    }
    files
}

/// What names the team.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TeamSource {
    TeamFile,
    Lock,
    Signs,
}
