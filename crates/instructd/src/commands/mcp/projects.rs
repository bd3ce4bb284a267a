//! Which worktree a call is about. Some editors start a server in `/` or in the home folder, for all projects.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, ensure};
use instructd_loader::{Host, place};
use instructd_proto::wire::{AbsPath, Query, limits};
use instructd_vfs::View;
use rmcp::RoleServer;
use rmcp::service::RequestContext;

use super::worktree::{Worktree, real};

const NEEDS_A_PATH: &str = "this server was started in no project, so give `path`: the absolute path of the project, or of a file in it";

#[derive(Clone)]
pub struct Projects {
    start: Worktree,
    is_started_in_one: bool,
    /// The one in which the server was started, or else the host's roots.
    open: Vec<Worktree>,
    /// The latest first. The answer for each may have named skills, which the model must be able to read.
    visits: Arc<Mutex<VecDeque<Visit>>>,
    host: Arc<Host>,
}

/// A working folder, and the file for which the model asked for instructions there.
type Visit = (AbsPath, Option<PathBuf>);

/// A working folder in which to look for skills.
pub struct SkillPlace {
    pub cwd: AbsPath,
    /// The files that bring nested and scoped skills.
    pub files: Vec<PathBuf>,
    /// False for a project that the model has left, or that belongs to another chat.
    pub is_current: bool,
}

impl Projects {
    pub fn new(start: Worktree, is_named_by_user: bool) -> Result<Self> {
        let host = Arc::new(Host::from_process()?);
        let is_started_in_one = is_named_by_user || !holds_home(&host, &start.query.cwd);
        let open = Vec::from_iter(is_started_in_one.then(|| start.clone()));
        Ok(Self { start, is_started_in_one, open, visits: Arc::default(), host })
    }

    /// As they are for one request. A host that cannot be asked for its roots, or does not answer, has none.
    #[expect(deprecated, reason = "hosts that start a server in the home folder name their projects only so")]
    pub async fn now(&self, context: &RequestContext<RoleServer>) -> Self {
        let mut now = self.clone();
        if !self.is_started_in_one
            && context.client_capabilities().is_some_and(|it| it.roots.is_some())
            && let Ok(Ok(listed)) = tokio::time::timeout(limits::ROOTS_WAIT, context.peer.list_roots()).await
        {
            let folders = listed.roots.iter().filter_map(|root| instructd_loader::file_uri::path(&root.uri));
            let worktrees = folders.filter_map(|folder| self.start.at(&folder).ok());
            now.open = worktrees.filter(|it| !holds_home(&self.host, &it.root)).collect();
        }
        now
    }

    /// The worktree for a request that names none.
    pub fn first(&self) -> &Worktree {
        self.open.first().unwrap_or(&self.start)
    }

    /// The worktree in which a model's `path` counts, and that path confined to it.
    pub fn locate(&self, path: Option<&Path>) -> Result<(Worktree, Option<AbsPath>)> {
        let Some(path) = path else { return Ok((self.open.first().context(NEEDS_A_PATH)?.clone(), None)) };
        let limit = limits::PATH_BYTES;
        ensure!(path.as_os_str().len() <= limit, "the path is longer than the limit of {limit} bytes");
        let worktree = if self.is_started_in_one || path.is_relative() {
            self.open.first().context(NEEDS_A_PATH)?.clone()
        } else {
            // By its folder, since a link to a file can lead into another repository.
            let folder = real(if path.is_dir() { path } else { path.parent().unwrap_or(path) });
            let around = self.open.iter().filter(|it| folder.starts_with(&it.query.cwd));
            let nearest = around.max_by_key(|it| it.query.cwd.as_os_str().len()).cloned();
            nearest
                .or_else(|| self.repository_of(&folder))
                .with_context(|| format!("{} is not in a git repository", path.display()))?
        };
        let path = worktree.confine(path)?;
        Ok((worktree, Some(path)))
    }

    fn repository_of(&self, folder: &Path) -> Option<Worktree> {
        let view = View::default();
        let place_of = |it: &Path| place::locate(&view, &self.host, &Query::new(AbsPath::assert(it))).ok();
        let root = folder.ancestors().find_map(place_of)?.real_root;
        (root.join(".git").exists() && !holds_home(&self.host, &root)).then(|| self.start.at(&root).ok())?
    }

    pub fn note_visit(&self, worktree: &Worktree, file: Option<PathBuf>) {
        let (visit, mut visits) = ((worktree.query.cwd.clone(), file), self.visits.lock().unwrap());
        visits.retain(|earlier| *earlier != visit);
        visits.push_front(visit);
        visits.truncate(limits::QUERY_PATHS);
    }

    pub fn forget_visits(&self) {
        self.visits.lock().unwrap().clear();
    }

    /// Of two skills with one name, that of the earlier place counts. There is always a place.
    pub fn skill_places(&self) -> Vec<SkillPlace> {
        let mut visits = self.visits.lock().unwrap().clone();
        visits.retain(|(cwd, _)| cwd.is_dir());
        visits.extend(self.open.iter().map(|it| (it.query.cwd.clone(), None)));
        if visits.is_empty() {
            // In the home folder, each agent's personal skills would pass for those of a project.
            visits.push_back((AbsPath::assert(Path::new("/")), None));
        }
        let mut places: Vec<SkillPlace> = Vec::new();
        for (cwd, file) in visits {
            match places.iter_mut().find(|place| place.cwd == cwd) {
                Some(place) => place.files.extend(file),
                None => {
                    let is_current = places.is_empty() || self.open.iter().any(|it| it.query.cwd == cwd);
                    places.push(SkillPlace { cwd, files: Vec::from_iter(file), is_current });
                }
            }
        }
        places
    }
}

/// With such a folder as the root, a cloned repository's imports could reach all of the user's files.
fn holds_home(host: &Host, folder: &Path) -> bool {
    real(&host.home).starts_with(folder)
}
