//! Git's ignore rules, as they stand in one folder.

use std::io;
use std::path::Path;

use gix::bstr::BStr;
use gix::glob::pattern::Case;
use gix::ignore::Search;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::disk;
use crate::repository::Repository;

/// One layer of rules over the weaker ones.
pub struct Rules<'a> {
    weaker: Option<&'a Rules<'a>>,
    patterns: Search,
    case: Case,
    /// Equal wherever the same rules are in force.
    pub hash: u64,
}

impl<'a> Rules<'a> {
    /// The user's and the repository's own rules.
    pub fn outermost(repository: &Repository) -> io::Result<Self> {
        let fold = repository.setting("core.ignoreCase") == Some(true);
        let case = if fold { Case::Fold } else { Case::Sensitive };
        let mut rules = Self { weaker: None, patterns: Search::default(), case, hash: 1 + u64::from(fold) };
        for path in repository.exclude_files() {
            // As for git, a file that cannot be read has no rules.
            let read =
                path.canonicalize().and_then(|real| disk::read_file(rustix::fs::CWD, disk::as_bytes(&real)));
            if let Ok((text, _)) = read {
                rules.add(&text, Path::new(""))?;
            }
        }
        Ok(rules)
    }

    /// These rules under those of the `.gitignore` in `folder`.
    pub fn with(&'a self, text: &[u8], folder: &BStr) -> io::Result<Self> {
        let mut rules = Self { weaker: Some(self), patterns: Search::default(), ..*self };
        rules.add(text, disk::as_path(folder))?;
        Ok(rules)
    }

    fn add(&mut self, text: &[u8], folder: &Path) -> io::Result<()> {
        self.hash = xxh3_64_with_seed(text, xxh3_64_with_seed(disk::as_bytes(folder), self.hash));
        self.patterns.add_patterns_buffer(
            text,
            folder.join(".gitignore"),
            Some(Path::new("")),
            Default::default(),
        )
    }

    pub fn ignore(&self, path: &BStr, is_folder: bool) -> bool {
        std::iter::successors(Some(self), |rules| rules.weaker)
            .find_map(|rules| rules.patterns.pattern_matching_relative_path(path, Some(is_folder), self.case))
            .is_some_and(|found| !found.pattern.is_negative())
    }
}
