//! Which worktrees are examined: those of the workspace's folders, and of instruction files outside them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use instructd_doctor::live;
use instructd_loader::{Environment, place};
use instructd_vfs::View;

use crate::documents::Document;
use crate::project::Project;
use crate::snapshot::Snapshot;

#[derive(Default)]
pub struct Workspace {
    pub projects: Vec<Project>,
    last_id: u64,
}

impl Workspace {
    /// To be called when a folder or a document comes or goes.
    pub fn follow(&mut self, snapshot: &Snapshot) {
        let disk = snapshot.disk();
        let mut starts: BTreeSet<PathBuf> = snapshot.folders.iter().map(|it| it.real.clone()).collect();
        let mut roots = Vec::from_iter(starts.iter().filter_map(|start| root_of(snapshot, &disk, start)));
        for document in snapshot.documents.all() {
            if let Some(root) = own_root(snapshot, &disk, document, &roots) {
                starts.insert(root.clone());
                roots.push(root);
            }
        }
        self.projects.retain(|project| starts.remove(&project.cwd));
        for cwd in starts {
            self.last_id += 1;
            self.projects.push(Project::new(self.last_id, cwd));
        }
    }

    /// The one that has most to say of `document`.
    pub fn project_of(&self, document: &Document) -> Option<&Project> {
        let rank = |project: &&Project| {
            let has_read = project.checkup().is_some_and(|checkup| checkup.has_read(&document.real));
            let root = project.checkup().map_or(&project.cwd, |checkup| &checkup.root);
            let depth = |folder: &Path| document.path.starts_with(folder).then(|| folder.iter().count());
            (depth(root), depth(&project.cwd), has_read)
        };
        // One that is not examined yet may turn out to read it.
        let matters =
            |project: &&Project| project.checkup().is_none() || rank(project) != (None, None, false);
        self.projects.iter().filter(matters).max_by_key(rank)
    }
}

/// The root of the worktree that holds the file or folder at `path`, which need not exist.
pub fn root_of(snapshot: &Snapshot, disk: &View, path: &Path) -> Option<PathBuf> {
    let folder = path.ancestors().find(|step| disk.is_folder(step))?;
    Some(place::locate(disk, &snapshot.settings.host, &snapshot.settings.query(folder)).ok()?.real_root)
}

/// Where to examine an instruction file that none of `roots` speaks for.
fn own_root(snapshot: &Snapshot, disk: &View, document: &Document, roots: &[PathBuf]) -> Option<PathBuf> {
    let (host, path) = (&snapshot.settings.host, &document.path);
    let root = root_of(snapshot, disk, live::giver(path)?)?;
    if disk.exists(&root.join(".git")) {
        return (!roots.contains(&root)).then_some(root);
    }
    let env = Environment::new(&snapshot.settings.env, host);
    let mut homes =
        instructd_agents::all().filter_map(|agent| disk.real_path(&agent.home.find(&env, &root)?));
    if homes.any(|home| path.starts_with(home)) {
        // A personal file applies in every worktree.
        return disk.real_path(&host.home).filter(|_| roots.is_empty());
    }
    let home = disk.real_path(&host.home)?;
    let speaks_for_it =
        |known: &PathBuf| *known == root || path.starts_with(known) && !home.starts_with(known);
    (!roots.iter().any(speaks_for_it)).then_some(root)
}
