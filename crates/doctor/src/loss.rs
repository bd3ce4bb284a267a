//! One thing that one agent loses.

use std::path::{Path, PathBuf};

use instructd_agents::{Agent, names};
use instructd_loader::{Boundary, Cause};
use instructd_proto::wire::doctor::{Code, Edit, Range};
use instructd_proto::wire::{Reason, Skipped};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loss {
    pub key: Key,
    /// Differs from the key's where this only follows from another loss.
    pub code: Code,
    pub path: PathBuf,
    pub range: Option<Range>,
    pub agent: Option<&'static Agent>,
    /// The other file that it is about: the one that shadows it, the import's target, its right name.
    pub other: Option<PathBuf>,
    pub related: Vec<PathBuf>,
    pub weight: Weight,
    pub message: String,
    /// What to do, where only the detection knows enough to say.
    pub advice: Option<String>,
    /// What `--fix` does, likewise.
    pub edit: Option<Edit>,
}

/// A cause. All losses that share one make one finding.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub code: Code,
    pub path: PathBuf,
    pub detail: Detail,
}

/// What tells a cause from others of its code in the same file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Detail {
    None,
    /// The key of a setting.
    Setting(String),
    /// A key and a line.
    Place(Option<String>, Option<usize>),
    Cause(Option<Cause>),
    /// The files in subfolders that shadow this one.
    FromBelow,
    Excuse(Excuse),
}

/// Why a text that is lacking gets only a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Excuse {
    IsPointedTo,
    AwaitsApproval,
    /// It only sends its reader to a file that the agent loads.
    IsASignpost,
    /// Nobody knows whether the agent lacks it.
    IsNotKnown,
    NoNestedFiles,
    NoScopedRules,
    NothingAboveItsStart,
}

/// Whether a loss of this code is about text that an agent lacks, which sync can bring or point to.
pub fn is_about_lacking(code: Code) -> bool {
    matches!(code, Code::Shadowed | Code::NotRead | Code::OutOfReach | Code::SkillOutOfReach)
}

/// When a loss is more than a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Always,
    IfUsed,
    IfNamed,
    /// Like `IfNamed`, and not even a note unless the agent is in use.
    Aside,
    Never,
}

impl Key {
    pub fn new(code: Code, path: &Path) -> Self {
        Self { code, path: path.to_owned(), detail: Detail::None }
    }

    pub fn setting(&self) -> Option<&str> {
        if let Detail::Setting(key) = &self.detail { Some(key) } else { None }
    }
}

impl Detail {
    pub fn setting_of(entry: &Skipped) -> Self {
        entry.key.clone().map_or(Self::None, Self::Setting)
    }
}

impl Weight {
    /// For a file that is itself at fault. If it is for no agent in particular, it fails whichever is used.
    pub fn of_fault(path: &Path) -> Self {
        if names::of(path).is_some_and(|name| name.owner.is_some() || name.is_unpredicted) {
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
            agent: None,
            other: None,
            related: Vec::new(),
            weight: Weight::IfUsed,
            message: message.into(),
            advice: None,
            edit: None,
        }
    }

    /// Merges it with the others that `cause` costs.
    pub fn keyed(mut self, cause: &Path) -> Self {
        self.key.path = cause.to_owned();
        self
    }

    pub fn detail(mut self, detail: Detail) -> Self {
        self.key.detail = detail;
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

    pub fn of(self, agent: &'static Agent) -> Self {
        Self { agent: Some(agent), ..self }
    }

    /// One for each of `agents`, or itself if there is none.
    pub fn for_each(self, agents: impl IntoIterator<Item = &'static Agent>) -> Vec<Self> {
        let each: Vec<_> = agents.into_iter().map(|agent| self.clone().of(agent)).collect();
        if each.is_empty() { vec![self] } else { each }
    }

    /// Whether the cause is a symlink that the agent does not follow.
    pub fn is_by_a_link(&self) -> bool {
        self.key.detail == Detail::Cause(Some(Cause::Beyond(Boundary::Linked)))
    }

    pub fn affects(&self, agents: &[&Agent]) -> bool {
        self.agent.is_some_and(|agent| agents.contains(&agent))
    }

    /// Its agent's own advice on a file that it skips for `reason`.
    pub fn remedy(&self, reason: Reason) -> Option<&'static str> {
        self.agent?.remedy(reason)
    }
}
