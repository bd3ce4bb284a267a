//! The worktree under examination: how an agent is asked there, and what may be read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use instructd_agents::Agent;
use instructd_agents::config::Config;
use instructd_agents::team::Team;
pub use instructd_context::any_file_in;
use instructd_context::{Audience, Audiences, Documents, FileText, KeptBack, Loaded};
use instructd_loader::marks::{Output, Syntax};
use instructd_loader::place::{self, Place};
use instructd_loader::{Environment, Host, Loader, Prediction, Reach, text};
use instructd_proto::wire::doctor::DialectOptions;
use instructd_proto::wire::{AbsPath, Answer, Dialect, Env, Error, ErrorKind, Query, Result};
use instructd_text::{Document, Identity, SectionSet};
use instructd_vfs::{File, FileSystem, View};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::clean_clone::CleanClone;
use crate::git_index::Tracked;

/// The agents that a request asks about.
#[derive(Clone, Default)]
pub struct Choice {
    pub dialects: Option<Vec<Dialect>>,
    pub options: DialectOptions,
}

impl Choice {
    /// The agents to ask, and whether they were chosen by name.
    fn agents(&self, team: &Team) -> Result<(Vec<&'static Agent>, bool)> {
        let named = find_all("dialects", self.dialects.iter().flatten())?;
        find_all("options", self.options.keys())?;
        let is_asked = |agent: &&Agent| match named[..] {
            [] => team.agents.is_empty() || team.agents.contains(agent),
            _ => named.contains(agent),
        };
        Ok((instructd_agents::all().filter(is_asked).collect(), !named.is_empty() || !team.agents.is_empty()))
    }
}

pub struct Worktree<'a> {
    pub files: Arc<dyn FileSystem>,
    pub host: &'a Host,
    pub config: Config,
    pub team: Team,
    /// Both are real paths.
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub place: Place,
    /// In the registry's order.
    pub agents: Vec<&'static Agent>,
    /// Whether the client or the team's file chose `agents`.
    pub are_named: bool,
    /// Not rayon's global pool, whose threads would stay in a daemon at rest.
    pub threads: Arc<ThreadPool>,
    pub tracked: Arc<Tracked>,
    pub documents: Documents,
    reach: Reach,
    query: Query,
    choice: Choice,
}

impl<'a> Worktree<'a> {
    pub fn new(files: Arc<dyn FileSystem>, host: &'a Host, query: Query, choice: Choice) -> Result<Self> {
        let no_threads = |cause| Error::new(ErrorKind::Internal, format!("no thread could start: {cause}"));
        let threads = Arc::new(ThreadPoolBuilder::new().build().map_err(no_threads)?);
        Self::with_threads(files, host, query, choice, threads)
    }

    /// Of the checkout at the real path `root`: this one, or another among its files.
    pub fn clean_clone(&self, root: &Path) -> CleanClone {
        let (files, env) = (self.files.clone(), self.env());
        let tracked =
            if root == self.root { self.tracked.clone() } else { Tracked::of(files.clone(), &env, root) };
        CleanClone::of(files, &env, root, tracked)
    }

    /// The same worktree as a clean clone has it, for a user with no settings and no variables.
    pub fn as_cloned(&self, trusted: Option<bool>) -> Result<Self> {
        let files = Arc::new(self.clean_clone(&self.root));
        let cwd = if View::of(files.clone()).is_folder(&self.cwd) { &self.cwd } else { &self.root };
        let query = Query::at(AbsPath::assert(cwd), self.query.root.clone(), Env::new(), trusted);
        let clone = Self::with_threads(files, self.host, query, self.choice.clone(), self.threads.clone())?;
        Ok(Self { tracked: self.tracked.clone(), ..clone })
    }

    /// The same worktree with `files`, for a user who has no files of their own and lets each agent work here.
    pub fn for_anyone(&self, files: Arc<dyn FileSystem>) -> Result<Worktree<'static>> {
        static ANYONE: LazyLock<Host> = LazyLock::new(|| {
            Host::with_folders(Path::new("/nonexistent/home"), Path::new("/nonexistent/etc"))
        });
        let root = AbsPath::assert(&self.root);
        let options = instructd_agents::all()
            .filter_map(|agent| Some((agent.dialect(), (agent.once_trusted)(&root).as_object()?.clone())));
        let choice = Choice { options: options.collect(), ..Choice::default() };
        let query = Query::at(root.clone(), Some(root), Env::new(), Some(true));
        Worktree::with_threads(files, &ANYONE, query, choice, self.threads.clone())
    }

    fn with_threads(
        files: Arc<dyn FileSystem>,
        host: &'a Host,
        mut query: Query,
        choice: Choice,
        threads: Arc<ThreadPool>,
    ) -> Result<Self> {
        let view = View::of(files.clone());
        let place = place::locate(&view, host, &query)?;
        let root = place.real_root.clone();
        (query.root, query.trusted) = (Some(AbsPath::assert(&root)), Some(place.trusted));
        let team = Team::load(&view, &root);
        let (agents, are_named) = choice.agents(&team)?;
        Ok(Self {
            tracked: Tracked::of(files.clone(), &Environment::new(&query.env, host), &root),
            files,
            host,
            config: Config::load(&view, host).0,
            team,
            cwd: place.real_cwd.clone(),
            agents,
            are_named,
            threads,
            documents: Documents::default(),
            reach: if place.trusted { Reach::Anywhere } else { Reach::Within(root.clone()) },
            place: Place { root: root.clone(), ..place },
            choice,
            query,
            root,
        })
    }

    /// The results come in the order of `items`.
    pub fn in_parallel<'i, T: Sync, R: Send>(
        &self,
        items: &'i [T],
        work: impl Fn(&'i T) -> R + Sync,
    ) -> Vec<R> {
        self.threads.install(|| items.par_iter().map(&work).collect())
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
        let mut query = self.query_of(agent, cwd);
        query.paths = paths.to_vec();
        instructd_agents::predict(view, self.host, &query, None)
    }

    /// What `agent` loads if it starts in `cwd`, and the worktree is the one at `root`.
    pub fn ask_within(&self, view: &View, agent: &Agent, cwd: &Path, root: &Path) -> Result<Prediction> {
        let mut query = self.query_of(agent, cwd);
        query.root = Some(AbsPath::assert(root));
        instructd_agents::predict(view, self.host, &query, None)
    }

    pub fn query_of(&self, agent: &Agent, cwd: &Path) -> Query {
        let (mut query, dialect) = (self.query.clone(), agent.dialect());
        query.options = self.choice.options.get(&dialect).cloned().unwrap_or_default();
        (query.cwd, query.dialect) = (AbsPath::assert(cwd), Some(dialect));
        query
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

    /// The same with a blank line for each that sync wrote, so that the others keep their numbers.
    pub fn own_text(&self, view: &View, path: &Path) -> Option<String> {
        let text = self.text(view, path)?;
        Some(
            Output::find(&text, Syntax::Markdown)
                .filter(Output::is_intact)
                .map(|it| it.blanked())
                .unwrap_or(text),
        )
    }

    /// The file at `path` as sections. Bytes that cannot be decoded stand for any letter.
    pub fn file_text(&self, view: &View, path: &Path) -> Option<Arc<FileText>> {
        let File { real, bytes, .. } = self.read(view, path)?;
        let lossy = || self.documents.of_file(&real, String::from_utf8_lossy(&bytes).as_bytes());
        self.documents.of_file(&real, &bytes).or_else(lossy)
    }

    /// The files of `answer` that reach the model.
    pub fn loaded(&self, view: &View, answer: &Answer) -> Vec<Loaded> {
        let (env, options) = (self.env(), Default::default());
        let loader = Loader::new(view.into(), &env, &self.place, &options);
        instructd_context::loaded_among(&loader, &answer.sources, &self.documents)
    }

    /// All that the model gets of them.
    pub fn sections_in(&self, view: &View, answer: &Answer) -> SectionSet {
        self.loaded(view, answer).iter().flat_map(Loaded::all_held).flat_map(|held| &held.sections).collect()
    }

    /// The sections that people wrote in the file at `path`, and that are for `agent`.
    pub fn sections_for(&self, view: &View, path: &Path, agent: &Agent) -> Vec<Identity> {
        let (file, audiences) = self.audiences(view, path).unwrap_or_default();
        let sections = file.sections().iter().zip(audiences);
        sections
            .filter(|(it, audience)| it.says_something() && audience.includes(agent))
            .map(|it| it.0.identity.clone())
            .collect()
    }

    /// Those that are for other agents.
    pub fn sections_kept_from(&self, view: &View, path: &Path, agent: &Agent) -> SectionSet {
        let (file, audiences) = self.audiences(view, path).unwrap_or_default();
        file.sections()
            .iter()
            .zip(audiences)
            .filter(|(_, it)| !it.includes(agent))
            .map(|it| &it.0.identity)
            .collect()
    }

    /// Why some of the file at `path` is not for every agent.
    pub fn kept_back(&self, view: &View, path: &Path) -> Vec<KeptBack> {
        let (document, audiences) = self.audiences(view, path).unwrap_or_default();
        KeptBack::among(path, &document, &audiences)
    }

    fn audiences(&self, view: &View, path: &Path) -> Option<(Arc<Document>, Vec<Audience>)> {
        let (text, document) = (self.own_text(view, path)?, self.file_text(view, path)?.own.clone());
        let audiences =
            Audiences::new(view, &self.env(), &self.root, &self.team).of(path, &text, &document, None);
        Some((document, audiences))
    }

    /// One name for all that lead to the same file of the worktree.
    pub fn identity(&self, view: &View, path: &Path) -> PathBuf {
        view.real_path(path).filter(|real| real.starts_with(&self.root)).unwrap_or_else(|| path.to_owned())
    }

    pub fn links_as_text(&self) -> &BTreeMap<PathBuf, PathBuf> {
        self.tracked.links_as_text()
    }

    /// Whether git may have a file at `path` that a sparse checkout does not show.
    pub fn may_be_left_out(&self, path: &Path) -> bool {
        self.tracked.left_out().may_hold(&self.root.join(path))
    }

    pub fn relative<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(&self.root).unwrap_or(path)
    }

    /// For a message.
    pub fn show(&self, path: &Path) -> String {
        self.relative(path).display().to_string()
    }

    /// `message` with its paths counted from the root. The dialects name files by their whole paths.
    pub fn shorten(&self, message: &str) -> String {
        message.replace(&format!(" {}/", self.root.display()), " ")
    }
}

fn find_all<'d>(field: &str, dialects: impl Iterator<Item = &'d Dialect>) -> Result<Vec<&'static Agent>> {
    dialects.map(|dialect| instructd_agents::find(field, dialect.name())).collect()
}
