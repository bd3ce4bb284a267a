//! One state of a worktree. It reads each file once, and asks each agent each question once.

mod clone;
mod cost;
mod layout;
mod memo;
mod portions;
mod questions;
pub mod scan;
#[cfg(test)]
mod tests;
mod texts;
mod twins;
mod usage;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use instructd_agents::Agent;
use instructd_agents::config::Config;
use instructd_agents::team::Team;
use instructd_loader::place::{self, Place};
use instructd_loader::skills::Catalogue;
use instructd_loader::{Environment, Host, Reach};
use instructd_proto::wire::doctor::DialectOptions;
use instructd_proto::wire::profile::Skill;
use instructd_proto::wire::{AbsPath, Dialect, Error, ErrorKind, Query, Result};
use instructd_vfs::atomic::Content;
use instructd_vfs::{FileSystem, Frozen, Overlay, View};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::documents::Documents;
use crate::expected::{Applicable, Expected};
use crate::gets::Context;
use crate::worktree::git_index::Tracked;
pub use clone::InAClone;
pub use cost::Cost;
use layout::Layout;
use memo::Memos;
pub use portions::{Arrival, Portion, Portions};
pub use questions::{Extent, Question};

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

/// A clone of it is cheap, and shares all that it has found.
#[derive(Clone)]
pub struct Snapshot {
    pub files: Arc<Overlay>,
    pub host: Arc<Host>,
    pub config: Arc<Config>,
    pub team: Arc<Team>,
    /// Both are real paths.
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub is_trusted: bool,
    /// Those that are asked about, in the registry's order.
    pub agents: Vec<&'static Agent>,
    /// Whether the client or the team's file chose `agents`.
    pub are_named: bool,
    /// Not rayon's global pool, whose threads would stay in a daemon at rest.
    pub threads: Arc<ThreadPool>,
    pub tracked: Arc<Tracked>,
    pub documents: Arc<Documents>,
    query: Arc<Query>,
    choice: Arc<Choice>,
    layout: Arc<Layout>,
    memos: Arc<Memos>,
    in_a_clone: Arc<OnceLock<InAClone>>,
}

impl Snapshot {
    /// It knows no folders until it is [laid out](Self::laid_out).
    pub fn new(files: Arc<dyn FileSystem>, host: &Host, query: Query, choice: Choice) -> Result<Self> {
        let no_threads = |cause| Error::new(ErrorKind::Internal, format!("no thread could start: {cause}"));
        let documents = Arc::<Documents>::default();
        let parsed = documents.parsed.clone();
        let threads = ThreadPoolBuilder::new().start_handler(move |_| parsed.use_on_this_thread());
        Self::sharing(Arc::new(threads.build().map_err(no_threads)?), documents, files, host, query, choice)
    }

    fn sharing(
        threads: Arc<ThreadPool>,
        documents: Arc<Documents>,
        files: Arc<dyn FileSystem>,
        host: &Host,
        mut query: Query,
        choice: Choice,
    ) -> Result<Self> {
        let files = Arc::new(Overlay::over(Arc::new(Frozen::of(files))));
        let view = View::of(files.clone());
        let Place { real_root: root, real_cwd: cwd, trusted, .. } = place::locate(&view, host, &query)?;
        (query.root, query.trusted) = (Some(AbsPath::assert(&root)), Some(trusted));
        let team = Team::load(&view, &root);
        let (agents, are_named) = choice.agents(&team)?;
        Ok(Self {
            tracked: Tracked::of(files.clone(), &Environment::new(&query.env, host), &root),
            config: Arc::new(Config::load(&view, host).0),
            host: Arc::new(host.clone()),
            team: Arc::new(team),
            query: Arc::new(query),
            choice: Arc::new(choice),
            layout: Arc::default(),
            memos: Arc::default(),
            in_a_clone: Arc::default(),
            is_trusted: trusted,
            files,
            root,
            cwd,
            agents,
            are_named,
            threads,
            documents,
        })
    }

    /// After `edits`: each is a real path, with what it then holds. An answer that they do not touch is kept. So
    /// are the team's file, the config and the list of folders.
    #[must_use]
    pub fn with<'e>(&self, edits: impl IntoIterator<Item = (&'e Path, Option<&'e Content>)>) -> Self {
        let mut files = Overlay::clone(&self.files);
        for (path, content) in edits {
            match content {
                Some(Content::File(bytes)) => files.write(path, &bytes[..]),
                Some(Content::Link(target)) => files.link(path, target),
                None => files.remove(path),
            }
        }
        Self { files: Arc::new(files), in_a_clone: Arc::default(), ..self.clone() }
    }

    /// For agents that take the folder `root` for the worktree.
    #[must_use]
    pub fn rooted_at(&self, root: &Path) -> Self {
        let mut query = Query::clone(&self.query);
        query.root = Some(AbsPath::assert(root));
        Self { query: Arc::new(query), memos: Arc::default(), ..self.clone() }
    }

    /// What the agent loads by itself.
    pub fn gets(&self, asked: &Question) -> Result<Arc<Context>> {
        self.memos
            .contexts
            .get(self, asked, |view| Context::of(view, &self.host, &self.query(asked), &self.documents))
    }

    /// The skills that it finds, once its user lets it use the project's.
    pub fn skills(&self, asked: &Question) -> Result<Arc<Catalogue>> {
        self.memos
            .skills
            .get(self, asked, |view| instructd_agents::inspect_skills(view, &self.host, &self.query(asked)))
    }

    /// The same without a word on those that it misses. So it costs less, and fewer edits touch it.
    pub fn own_skills(&self, asked: &Question) -> Result<Arc<Vec<Skill>>> {
        let find =
            |view: &View| Ok(instructd_agents::own_skills(view, &self.host, &self.query(asked))?.skills);
        self.memos.own_skills.get(self, asked, find)
    }

    /// All the texts that are meant for it.
    pub fn should_get(&self, asked: &Question) -> Result<Expected> {
        self.expected(asked, false)
    }

    /// The same, with the skills that it is not told of.
    pub fn should_get_with_skills(&self, asked: &Question) -> Result<Expected> {
        self.expected(asked, true)
    }

    fn expected(&self, asked: &Question, lists_skills: bool) -> Result<Expected> {
        let (all, own) = (self.applicable(asked)?, self.gets(asked)?);
        Expected::among(&all, &own, &self.view(), &self.host, &self.query(asked), lists_skills)
    }

    fn applicable(&self, asked: &Question) -> Result<Arc<Applicable>> {
        let find = |view: &View| {
            Applicable::of(view, &self.host, &self.query(asked), &self.documents, Default::default())
        };
        self.memos.applicable.get(self, &(asked.start.clone(), asked.touched.clone()), find)
    }

    pub fn query(&self, Question { agent, start, touched }: &Question) -> Query {
        let (mut query, dialect) = (Query::clone(&self.query), agent.dialect());
        query.options = self.choice.options.get(&dialect).cloned().unwrap_or_default();
        (query.cwd, query.dialect, query.paths) = (AbsPath::assert(start), Some(dialect), touched.clone());
        query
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
        Environment::new(&self.query.env, &self.host)
    }

    pub fn home_of(&self, agent: &Agent) -> Option<PathBuf> {
        agent.home.find(&self.env(), &self.root)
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

    fn reach(&self) -> Reach {
        if self.is_trusted { Reach::Anywhere } else { Reach::Within(self.root.clone()) }
    }
}

fn find_all<'d>(field: &str, dialects: impl Iterator<Item = &'d Dialect>) -> Result<Vec<&'static Agent>> {
    dialects.map(|dialect| instructd_agents::find(field, dialect.name())).collect()
}
