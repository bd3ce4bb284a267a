//! The files that sync's pointers send a model to.

use std::path::Path;

use foldhash::HashSet;
use instructd_agents::names;
use instructd_loader::marks::parts::POINTERS;

use super::Context;

/// A text as an agent sends it.
pub(crate) struct SentText {
    pub text: Box<str>,
    pointers: HashSet<Box<str>>,
    /// The paths that they name, from the root.
    files: HashSet<Box<str>>,
    /// The names of which they mean each file in a subfolder.
    names: HashSet<Box<str>>,
}

impl SentText {
    pub fn of(text: &str) -> Self {
        let lines =
            Vec::from_iter(text.lines().filter(|line| POINTERS.iter().any(|start| line.starts_with(start))));
        let named = |words: &str| {
            lines
                .iter()
                .filter_map(|line| Some(line.split_once(words)?.1.split_once('`')?.0.into()))
                .collect()
        };
        Self {
            text: text.into(),
            files: named(", read `"),
            names: named(", read any `"),
            pointers: lines.into_iter().map(Into::into).collect(),
        }
    }
}

impl Context {
    pub fn has_pointer(&self, line: &str) -> bool {
        self.texts.iter().any(|text| text.pointers.contains(line))
    }

    /// Whether a pointer names the file that is found at `path`, and lies at `real`.
    pub fn is_pointed_to(&self, path: &Path, real: &Path) -> bool {
        let from_root = real.strip_prefix(&self.answer.root).ok().and_then(Path::to_str).unwrap_or_default();
        let is_nested = |name: &str| path.ends_with(name) && *names::folder_of(path) != *self.answer.root;
        self.texts
            .iter()
            .any(|text| text.files.contains(from_root) || text.names.iter().any(|name| is_nested(name)))
    }
}
