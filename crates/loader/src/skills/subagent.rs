//! A helper that an agent's model can start, with a context of its own.

use std::path::PathBuf;

pub struct Subagent {
    pub name: String,
    pub path: PathBuf,
    /// What the main model is told of it.
    pub entry: String,
    pub prompt: String,
    /// Whether it gets the instruction files that the agent starts with.
    pub gets_instructions: bool,
    pub gets_skill_list: bool,
    /// The file of each skill whose whole text it starts with.
    pub preloads: Vec<PathBuf>,
    pub missing: Vec<MissingSkill>,
}

/// A skill that a subagent names, and starts without.
pub struct MissingSkill {
    pub name: String,
    pub line: Option<usize>,
    pub cause: Absence,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absence {
    Unknown,
    /// It may belong to a plugin that other machines have.
    NotInstalled,
    Manual,
    AwaitsRead,
}

impl Absence {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Unknown => "no skill that is turned on has that name",
            Self::NotInstalled => "no skill has that name, unless in a plugin that is not installed here",
            Self::Manual => "only the user can invoke that skill",
            Self::AwaitsRead => "that skill waits for a read that matches its `paths`",
        }
    }
}
