//! One thing that one agent loses.

use std::path::{Path, PathBuf};

use instructd_proto::wire::Dialect;
use instructd_proto::wire::doctor::{Code, Range};

use super::agents;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Loss {
    pub key: Key,
    /// Differs from the key's where this only follows from another loss.
    pub code: Code,
    pub path: PathBuf,
    pub range: Option<Range>,
    pub dialect: Option<Dialect>,
    /// The other file that it is about: the one that shadows it, the import's target, its right name.
    pub other: Option<PathBuf>,
    pub related: Vec<PathBuf>,
    pub weight: Weight,
    pub message: String,
}

/// A cause. All losses that share one make one finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Key {
    pub code: Code,
    pub path: PathBuf,
    pub detail: String,
}

/// When a loss is more than a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Weight {
    Always,
    IfUsed,
    IfNamed,
    /// Like `IfNamed`, and not even a note unless the agent is in use.
    Aside,
    Never,
}

impl Key {
    pub fn new(code: Code, path: &Path) -> Self {
        Self { code, path: path.to_owned(), detail: String::new() }
    }
}

impl Weight {
    /// For a file that is itself at fault. If it is for no agent in particular, it fails whichever is used.
    pub fn of_fault(path: &Path) -> Self {
        if agents::owner(path).is_some() || agents::is_unpredicted(path) {
            Self::IfUsed
        } else {
            Self::Always
        }
    }
}

impl Loss {
    /// With `path` as its own cause.
    pub fn new(code: Code, path: &Path, message: impl Into<String>) -> Self {
        Self {
            key: Key::new(code, path),
            code,
            path: path.to_owned(),
            range: None,
            dialect: None,
            other: None,
            related: Vec::new(),
            weight: Weight::IfUsed,
            message: message.into(),
        }
    }

    /// Merges it with the others that `cause` costs.
    pub fn keyed(mut self, cause: &Path) -> Self {
        self.key.path = cause.to_owned();
        self
    }

    /// Tells it from other causes in the same file.
    pub fn detail(mut self, detail: impl ToString) -> Self {
        self.key.detail = detail.to_string();
        self
    }

    pub fn other(mut self, path: Option<&Path>) -> Self {
        self.other = path.map(Path::to_owned);
        self
    }

    pub fn related(mut self, path: Option<&Path>) -> Self {
        self.related.extend(path.map(Path::to_owned));
        self
    }

    pub fn line(mut self, line: Option<usize>) -> Self {
        self.range = line.map(Range::line);
        self
    }

    pub fn weight(mut self, weight: Weight) -> Self {
        self.weight = weight;
        self
    }

    pub fn at_most(self, weight: Weight) -> Self {
        let weight = self.weight.max(weight);
        self.weight(weight)
    }

    /// One for each of `dialects`, or itself if there is none.
    pub fn for_each(self, dialects: impl IntoIterator<Item = Dialect>) -> Vec<Self> {
        let each: Vec<_> =
            dialects.into_iter().map(|it| Self { dialect: Some(it), ..self.clone() }).collect();
        if each.is_empty() { vec![self] } else { each }
    }
}
