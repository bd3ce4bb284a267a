//! One thing that one agent lacks.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::Agent;
use instructd_context::{RuleScope, When};

#[derive(Clone)]
pub struct Need {
    /// By the name under which agents look for it.
    pub path: PathBuf,
    pub real: PathBuf,
    pub timing: Timing,
    /// The lacking sections under their headings, but for those that stand in two versions. For a skill, its
    /// frontmatter as it is written.
    pub text: String,
    /// Whether the agent has none of the file.
    pub is_whole: bool,
    /// Whether it also lacks a section that stands in two versions.
    pub is_disputed: bool,
    /// The headings of the file's sections that are for other agents.
    pub kept_headings: Vec<String>,
    /// Names the words under which it is imported. Only a copy or a pointer can carry that.
    pub frame: Option<String>,
    /// Whether the agent loads the file that imports it, and so sees the import without following it.
    pub has_its_importer: bool,
    /// How many agents look for the file.
    pub readers: usize,
}

/// When the model should get it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Timing {
    Start,
    InFolder(PathBuf),
    ForFiles(Arc<RuleScope>),
    OnRequest { description: String },
    Skill { name: String, description: String },
}

/// What tells a need from the others. Two folders may import one file.
pub type Key = (PathBuf, Timing);

impl From<&When> for Timing {
    fn from(when: &When) -> Self {
        match when {
            When::Start => Self::Start,
            When::InFolder(folder) => Self::InFolder(folder.clone()),
            When::ForFiles(scope) => Self::ForFiles(scope.clone()),
        }
    }
}

impl Need {
    /// One that is known only by its path.
    pub fn of_file(real: &Path, timing: Timing) -> Self {
        let (text, is_disputed, kept_headings, frame, has_its_importer, readers) = Default::default();
        let (path, real) = (real.to_owned(), real.to_owned());
        Self {
            path,
            real,
            timing,
            text,
            is_whole: true,
            is_disputed,
            kept_headings,
            frame,
            has_its_importer,
            readers,
        }
    }

    pub fn key(&self) -> Key {
        (self.real.clone(), self.timing.clone())
    }

    /// The folder whose files could carry it, if it applies to all work there.
    pub fn folder<'n>(&'n self, root: &'n Path) -> Option<&'n Path> {
        match &self.timing {
            Timing::Start => Some(root),
            Timing::InFolder(folder) => Some(folder),
            _ => None,
        }
    }

    /// Whether an agent may get it before it has read anything.
    pub fn may_come_at_start(&self) -> bool {
        self.timing == Timing::Start
            || matches!(&self.timing, Timing::ForFiles(scope) if scope.is_for_all_files)
    }
}

/// What no bridge brings to one agent.
pub struct Rest {
    pub agent: &'static Agent,
    pub pointed: Vec<Need>,
    pub unmet: Vec<Need>,
}
