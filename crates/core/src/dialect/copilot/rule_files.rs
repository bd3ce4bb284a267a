//! Which files Copilot CLI takes for rules. It passes over hidden names and linked folders.

use std::path::{Path, PathBuf};

use instructd_proto::wire::{Reason, Skipped, limits};

use crate::loader::{Loader, Reach};
use crate::view::{Kind, View};

const ENDING: &str = ".instructions.md";
/// Each with the ending of its rules.
pub const FOLDERS: [(&str, &str); 2] = [(".github/instructions", ENDING), (".claude/rules", ".md")];

/// The rules in the Copilot home.
pub fn personal(loader: &mut Loader<'_>, home: &Path) -> Vec<PathBuf> {
    Search { ending: ENDING, lists_near_misses: true }.run(
        loader,
        &home.join("instructions"),
        &Reach::Anywhere,
    )
}

/// The rules that a folder of the project gives.
pub fn of_folder(loader: &mut Loader<'_>, folder: &Path, reach: &Reach) -> Vec<PathBuf> {
    let search =
        |(name, ending)| Search { ending, lists_near_misses: true }.run(loader, &folder.join(name), reach);
    FOLDERS.into_iter().flat_map(search).collect()
}

/// The rules in a folder that may hold anything else too.
pub fn anywhere_below(loader: &mut Loader<'_>, folder: &Path, reach: &Reach) -> Vec<PathBuf> {
    Search { ending: ENDING, lists_near_misses: false }.run(loader, folder, reach)
}

struct Search {
    ending: &'static str,
    lists_near_misses: bool,
}

/// What an entry of a folder is to the search.
enum Entry {
    Folder,
    Rule,
    /// Its author may well take it to load.
    NearMiss(Reason, String),
    Other,
}

impl Search {
    /// Depth first and by name.
    fn run(&self, loader: &mut Loader<'_>, top: &Path, reach: &Reach) -> Vec<PathBuf> {
        let view = loader.view;
        let Some(real) = view.real_path(top).filter(|real| view.is_folder(real)) else { return Vec::new() };
        if !reach.allows(&real) {
            loader.skip(Loader::untrusted(top));
            return Vec::new();
        }
        let (mut rules, mut folders) = (Vec::new(), 0);
        let mut pending = vec![(top.to_owned(), Kind::Folder)];
        while let Some((path, kind)) = pending.pop() {
            let entry = if path == top { Entry::Folder } else { self.classify(view, &path, kind) };
            match entry {
                Entry::Folder if folders == limits::GLOB_FOLDERS => {
                    let message = format!("it spans more than the limit of {folders} folders");
                    loader.skip(Skipped::new(top, Reason::TooBroad, message));
                    break;
                }
                Entry::Folder => match view.list(&path) {
                    Ok(listing) => {
                        folders += 1;
                        pending.extend(listing.iter().rev().map(|(name, kind)| (path.join(name), *kind)));
                    }
                    Err(fault) => loader.skip(Skipped::new(&path, Reason::Unreadable, fault.to_string())),
                },
                Entry::Rule => rules.push(path),
                Entry::NearMiss(reason, message) if self.lists_near_misses => {
                    loader.skip(Skipped::new(&path, reason, message));
                }
                Entry::NearMiss(..) | Entry::Other => {}
            }
        }
        rules
    }

    fn classify(&self, view: &View, path: &Path, kind: Kind) -> Entry {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let (is_hidden, is_markdown) =
            (name.starts_with('.'), name.ends_with(".md") || name.ends_with(".mdc"));
        match kind {
            _ if is_hidden && (kind == Kind::Folder || is_markdown) => {
                Entry::NearMiss(Reason::OutOfReach, "Copilot CLI passes over hidden names among rules".into())
            }
            _ if is_hidden => Entry::Other,
            Kind::Folder => Entry::Folder,
            _ if name.ends_with(self.ending) => Entry::Rule,
            Kind::Link if self.lists_near_misses && view.is_folder(path) => {
                Entry::NearMiss(Reason::OutOfReach, "Copilot CLI enters no linked folder among rules".into())
            }
            _ if is_markdown => Entry::NearMiss(
                Reason::WrongExtension,
                format!("a rule's name must end in `{}` here", self.ending),
            ),
            _ => Entry::Other,
        }
    }
}
