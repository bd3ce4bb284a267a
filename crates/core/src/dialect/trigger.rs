//! One glob of a rule, on its own, as each agent matches it.

use std::path::Path;

use instructd_proto::wire::Dialect;

use super::claude::text::Paths;
use super::{copilot, rule};
use crate::syntax::glob::Globs;

pub(crate) enum Trigger {
    Claude(Option<Paths>),
    Copilot(copilot::Patterns),
    Lenient(Globs),
}

impl Trigger {
    pub fn new(dialect: Dialect, glob: &str) -> Self {
        match dialect {
            Dialect::Claude => Self::Claude(Paths::of(vec![glob.to_owned()])),
            Dialect::Copilot => Self::Copilot(copilot::Patterns::new(vec![glob.to_owned()], None).0),
            _ => Self::Lenient(Globs::paths(&[rule::anchored(glob)])),
        }
    }

    /// Whether reading a file brings the rule in, by its path from the rule's folder and from the root.
    pub fn fires(&self, from_folder: &Path, from_root: &Path) -> bool {
        match self {
            Self::Claude(paths) => paths.as_ref().is_none_or(|paths| paths.globs.matches(from_folder)),
            Self::Copilot(patterns) => patterns.matches(from_root),
            Self::Lenient(globs) => globs.matches(from_folder) || globs.matches(from_root),
        }
    }
}
