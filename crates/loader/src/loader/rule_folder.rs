//! Lists the files in a folder of rules.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_proto::wire::{Reason, Skipped, limits};
use instructd_vfs::{Fault, Kind};

use super::{Loader, Reach};

impl Loader<'_> {
    /// All that is not a folder below `top`, depth first and by name. Linked folders are entered, each once.
    pub fn files_below(&mut self, top: &Path, reach: &Reach) -> Vec<PathBuf> {
        self.files_below_if(top, reach, |_, _, _| true)
    }

    /// The same, for an agent that passes over some entries. `takes` sees each, with what it is itself,
    /// and lists those that it refuses as skipped.
    pub fn files_below_if(
        &mut self,
        top: &Path,
        reach: &Reach,
        mut takes: impl FnMut(&mut Self, &Path, Kind) -> bool,
    ) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut entered = HashSet::new();
        let mut pending = vec![(top.to_owned(), Kind::Link)];
        while let Some((path, kind)) = pending.pop() {
            if path != top && !takes(self, &path, kind) {
                continue;
            }
            let found = matches!(kind, Kind::Folder | Kind::Link).then(|| self.lookup.find(&path));
            let real = match found {
                Some(Ok(found)) if found.kind == Kind::Folder => found.real,
                Some(Err(fault @ (Fault::Dangling | Fault::Loop))) if path == top => {
                    self.skip(Skipped::new(top, Reason::BrokenLink, fault.to_string()));
                    continue;
                }
                _ => {
                    files.extend((path != top).then_some(path));
                    continue;
                }
            };
            if !reach.allows(&real) {
                self.skip(Self::untrusted(&path));
            } else if entered.len() == limits::GLOB_FOLDERS {
                let message = format!("it spans more than the limit of {} folders", limits::GLOB_FOLDERS);
                self.skip(Skipped::new(top, Reason::TooBroad, message));
                break;
            } else if entered.insert(real) {
                match self.lookup.list(&path) {
                    Ok(listing) => {
                        pending.extend(listing.iter().rev().map(|(name, kind)| (path.join(name), *kind)))
                    }
                    Err(fault) => self.skip(Skipped::new(&path, Reason::Unreadable, fault.to_string())),
                }
            }
        }
        files
    }
}
