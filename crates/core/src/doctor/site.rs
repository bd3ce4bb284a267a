//! The worktree under examination: how a dialect is asked there, and what may be read.

use std::path::{Path, PathBuf};

use instructd_proto::wire::{AbsPath, Answer, Dialect, Query, Result};

use crate::environment::Environment;
use crate::loader::Reach;
use crate::loader::ignores::Ignores;
use crate::place::Place;
use crate::view::{File, View};
use crate::{Host, place, resolve, text};

pub(super) struct Site<'a> {
    pub host: &'a Host,
    /// Both are real paths.
    pub root: PathBuf,
    pub cwd: PathBuf,
    pub place: Place,
    pub dialects: Vec<Dialect>,
    /// Whether the client chose `dialects`.
    pub are_named: bool,
    reach: Reach,
    query: Query,
}

impl<'a> Site<'a> {
    pub fn new(host: &'a Host, query: Query, named: Option<Vec<Dialect>>) -> Result<Self> {
        let place = place::locate(&View::default(), host, &query)?;
        let named = named.unwrap_or_default();
        let root = place.real_root.clone();
        Ok(Self {
            host,
            cwd: place.real_cwd.clone(),
            dialects: Dialect::ALL.into_iter().filter(|it| named.is_empty() || named.contains(it)).collect(),
            are_named: !named.is_empty(),
            reach: if place.trusted { Reach::Anywhere } else { Reach::Within(root.clone()) },
            query: Query { root: Some(AbsPath::assert(&root)), trusted: Some(place.trusted), ..query },
            place: Place { root: root.clone(), ..place },
            root,
        })
    }

    pub fn env(&self) -> Environment<'_> {
        Environment::new(&self.query.env, self.host)
    }

    pub fn ignores(&self, view: &View, root: &Path) -> Ignores {
        Ignores::of_git(view, &self.env(), root).with_search_rules()
    }

    /// The answer of an agent that starts in `cwd` and then reads `paths`.
    pub fn ask(&self, view: &View, dialect: Dialect, cwd: &Path, paths: &[PathBuf]) -> Result<Answer> {
        let (cwd, dialect, paths) = (AbsPath::assert(cwd), Some(dialect), paths.to_vec());
        resolve(view, self.host, &Query { cwd, dialect, paths, ..self.query.clone() }, None)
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
pub(super) fn any_file_in(folder: &Path) -> PathBuf {
    folder.join("_")
}
