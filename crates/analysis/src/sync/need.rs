//! One thing that one agent lacks.

use std::path::{Path, PathBuf};

use instructd_agents::Agent;

use super::scope::RuleScope;

#[derive(Clone)]
pub struct Need {
    /// By the name under which agents look for it.
    pub path: PathBuf,
    pub real: PathBuf,
    pub timing: Timing,
    /// The lacking paragraphs, under their headings.
    pub text: String,
    /// How many lines of the file those are.
    pub lines: usize,
    /// Whether the agent has none of the file.
    pub is_whole: bool,
    /// Whether a paragraph of the file contradicts a copy that the agent gets.
    pub has_conflict: bool,
    /// How many agents look for the file.
    pub readers: usize,
}

/// When the model should get it.
#[derive(Clone, PartialEq, Eq)]
pub enum Timing {
    Start,
    InFolder(PathBuf),
    ForFiles(RuleScope),
    OnRequest { description: String },
    Skill { name: String, description: String },
}

impl Need {
    /// One that is known only by its path.
    pub fn of_file(real: &Path, timing: Timing) -> Self {
        let (path, real, text) = (real.to_owned(), real.to_owned(), String::new());
        Self { path, real, timing, text, lines: 0, is_whole: true, has_conflict: false, readers: 0 }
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
    pub start_bytes: usize,
}
