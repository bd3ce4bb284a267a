//! What an answer says only in the words of a message, as types for the code that has to know it.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_proto::wire::Skipped;

use crate::matcher::GlobStyle;

/// The part of a skipped file's cause that its `Reason` does not tell.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Cause {
    /// Its bytes are not in an encoding that the agent reads.
    Undecodable,
    /// It is a rule that waits for its globs, which the agent matches in this way.
    Waits(GlobStyle),
    /// It lies past this limit of where the agent looks.
    Beyond(Boundary),
    /// This entry of a list in a setting gives nothing.
    Entry(String),
    /// It is a workflow or the like, which its author has not meant to load as an instruction.
    Special,
    /// It is meant as a skill, and has this flaw.
    Flawed(Flaw),
    /// The agent could not be run, and its docs do not say. It may get the file after all.
    NotKnown,
}

/// What is wrong with a skill's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Flaw {
    /// It is `x.md`, and not `x/SKILL.md`.
    Flat,
    /// Its name is `SKILL.md` in another letter case, or otherwise close to it.
    Spelling,
    /// It lies inside another skill.
    Nested,
    Unreadable,
    TooLarge,
    Undecodable,
    ByteOrderMark,
    /// Blank lines stand before its frontmatter.
    BlankStart,
    NoFrontmatter,
    Yaml,
    NoName,
    NoDescription,
    NoBody,
    LongDescription,
    /// It asks to be kept from the model, in a way that the agent does not know.
    NotManual,
    /// This key has a value that the agent does not take.
    Value(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Boundary {
    /// The agent reads such a file only in the root.
    RootOnly,
    /// It reads such a file, but not in the root or where it starts.
    NestedOnly,
    /// The file lies in a folder above the start, where the agent does not look for it.
    AboveStart,
    /// The file lies below or beside the start.
    BelowStart,
    /// The file lies outside a linked worktree, in the folder of its repository.
    Checkout,
    /// A link or an import leads out of the folder that the agent keeps to.
    Outside,
    /// The file lies in a subfolder of a folder that the agent does not descend into.
    Subfolder,
    /// Its name, or that of its folder, starts with a dot.
    Hidden,
    /// It is a symlink, or lies behind one.
    Linked,
}

#[derive(Default)]
pub struct Causes {
    pub(crate) of_skipped: HashMap<Skipped, Cause>,
    pub(crate) undecodable_sources: HashSet<PathBuf>,
    pub(crate) doubtful_sources: HashSet<PathBuf>,
}

impl Causes {
    pub fn of(&self, entry: &Skipped) -> Option<&Cause> {
        self.of_skipped.get(entry)
    }

    /// Whether the source at `path` may not load after all.
    pub fn is_doubtful(&self, path: &Path) -> bool {
        self.doubtful_sources.contains(path)
    }

    /// Whether the source at `path` is in state `error` because of its encoding.
    pub fn is_undecodable(&self, path: &Path) -> bool {
        self.undecodable_sources.contains(path)
    }
}
