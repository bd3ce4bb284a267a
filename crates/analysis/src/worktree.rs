//! The worktree under examination: how an agent is asked there, and what may be read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::Agent;
use instructd_agents::config::Config;
use instructd_loader::place::{self, Place};
use instructd_loader::{Environment, Host, Prediction, Reach, text};
use instructd_proto::wire::doctor::DialectOptions;
use instructd_proto::wire::{AbsPath, Dialect, Error, ErrorKind, Query, Result};
use instructd_vfs::{File, FileSystem, View};
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The agents that a request asks about.
pub struct Choice {
    pub dialects: Option<Vec<Dialect>>,
    pub candidates: Option<Vec<Dialect>>,
    pub options: DialectOptions,
}

pub struct Worktree<'a> {
    pub files: Arc<dyn FileSystem>,
    pub host: &'a Host,
    pub config: Config,
    /// Both are real paths.
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub place: Place,
    /// In the registry's order.
    pub agents: Vec<&'static Agent>,
    /// Whether the client chose `agents`.
    pub are_named: bool,
    /// Not rayon's global pool, whose threads would stay in a daemon at rest.
    pub threads: ThreadPool,
    reach: Reach,
    query: Query,
    options: DialectOptions,
}

impl<'a> Worktree<'a> {
    pub fn new(files: Arc<dyn FileSystem>, host: &'a Host, mut query: Query, choice: Choice) -> Result<Self> {
        let view = View::of(files.clone());
        let place = place::locate(&view, host, &query)?;
        let root = place.real_root.clone();
        (query.root, query.trusted) = (Some(AbsPath::assert(&root)), Some(place.trusted));
        let named = find_all("dialects", choice.dialects.iter().flatten())?;
        let candidates = find_all("candidates", choice.candidates.iter().flatten())?;
        find_all("options", choice.options.keys())?;
        let is_asked = |agent: &&Agent| match [&named, &candidates].into_iter().find(|it| !it.is_empty()) {
            Some(chosen) => chosen.contains(agent),
            None => agent.dialect().is_known_to_every_client(),
        };
        let no_threads = |cause| Error::new(ErrorKind::Internal, format!("no thread could start: {cause}"));
        Ok(Self {
            files,
            host,
            config: Config::load(&view, host).0,
            cwd: place.real_cwd.clone(),
            agents: instructd_agents::all().filter(is_asked).collect(),
            are_named: !named.is_empty(),
            threads: ThreadPoolBuilder::new().build().map_err(no_threads)?,
            reach: if place.trusted { Reach::Anywhere } else { Reach::Within(root.clone()) },
            place: Place { root: root.clone(), ..place },
            options: choice.options,
            query,
            root,
        })
    }

    /// A new view. Its limits are meant for one answer.
    pub fn view(&self) -> View {
        View::of(self.files.clone())
    }

    pub fn env(&self) -> Environment<'_> {
        Environment::new(&self.query.env, self.host)
    }

    pub fn home_of(&self, agent: &Agent) -> Option<PathBuf> {
        agent.home.find(&self.env(), &self.root)
    }

    /// What `agent` loads if it starts in `cwd` and then reads `paths`.
    pub fn ask(&self, view: &View, agent: &Agent, cwd: &Path, paths: &[PathBuf]) -> Result<Prediction> {
        let (mut query, dialect) = (self.query.clone(), agent.dialect());
        query.options = self.options.get(&dialect).cloned().unwrap_or_default();
        (query.cwd, query.dialect, query.paths) = (AbsPath::assert(cwd), Some(dialect), paths.to_vec());
        instructd_agents::predict(view, self.host, &query, None)
    }

    /// Without trust, only a file of the worktree.
    pub fn read(&self, view: &View, path: &Path) -> Option<File> {
        view.real_path(path).filter(|real| self.reach.allows(real)).and_then(|_| view.read(path).ok())
    }

    /// What its author wrote, whatever the encoding.
    pub fn text(&self, view: &View, path: &Path) -> Option<String> {
        let bytes = self.read(view, path)?.bytes;
        Some(text::by_mark(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes)).into_owned())
    }

    /// One name for all that lead to the same file of the worktree.
    pub fn identity(&self, view: &View, path: &Path) -> PathBuf {
        view.real_path(path).filter(|real| real.starts_with(&self.root)).unwrap_or_else(|| path.to_owned())
    }

    /// For a message.
    pub fn show(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }
}

/// A file whose read brings in what `folder` gives, and no rule that waits for an ending.
pub fn any_file_in(folder: &Path) -> PathBuf {
    folder.join("_")
}

fn find_all<'d>(field: &str, dialects: impl Iterator<Item = &'d Dialect>) -> Result<Vec<&'static Agent>> {
    dialects.map(|dialect| instructd_agents::find(field, dialect.name())).collect()
}
