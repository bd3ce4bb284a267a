//! A text as an agent sends it, with the pointers that sync has put there.

use foldhash::HashSet;
use instructd_loader::marks::parts::POINTERS;

pub(crate) struct SentText {
    pub text: Box<str>,
    pub tokens: usize,
    pub pointers: HashSet<Box<str>>,
    /// The paths that they name, from the root.
    pub files: HashSet<Box<str>>,
    /// The names of which they mean each file in a subfolder.
    pub names: HashSet<Box<str>>,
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
            tokens: instructd_text::tokens(text),
            files: named(", read `"),
            names: named(", read any `"),
            pointers: lines.into_iter().map(Into::into).collect(),
        }
    }
}
