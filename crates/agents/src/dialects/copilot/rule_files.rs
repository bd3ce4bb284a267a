//! Which files Copilot CLI takes for rules. It passes over hidden names and linked folders.

use std::path::{Path, PathBuf};

use instructd_loader::{Boundary, Loader, Reach};
use instructd_proto::wire::{Reason, Skipped};
use instructd_vfs::Kind;

use super::AGENT;
use super::applies::AS_MEANT;

const ENDING: &str = AS_MEANT.endings[0];

/// The rules in the Copilot home.
pub fn personal(loader: &mut Loader<'_>, home: &Path) -> Vec<PathBuf> {
    in_rule_folder(loader, &home.join("instructions"), &Reach::Anywhere, ENDING)
}

/// The rules that a folder of the project gives.
pub fn of_folder(loader: &mut Loader<'_>, folder: &Path, reach: &Reach) -> Vec<PathBuf> {
    let folders =
        AGENT.files.iter().filter_map(|spec| Some((folder.join(spec.name), spec.format?.endings[0])));
    folders.flat_map(|(top, ending)| in_rule_folder(loader, &top, reach, ending)).collect()
}

/// The rules in a folder that may hold anything else too.
pub fn anywhere_below(loader: &mut Loader<'_>, folder: &Path, reach: &Reach) -> Vec<PathBuf> {
    loader.files_below_if(folder, reach, |_, path, kind| is_taken(&lowercase_name(path), kind, ENDING))
}

/// Also lists each entry that its author may well take to load.
fn in_rule_folder(loader: &mut Loader<'_>, top: &Path, reach: &Reach, ending: &str) -> Vec<PathBuf> {
    loader.files_below_if(top, reach, |loader, path, kind| {
        let name = lowercase_name(path);
        let is_markdown = name.ends_with(".md") || name.ends_with(".mdc");
        if is_taken(&name, kind, ending) {
            return true;
        } else if name.starts_with('.') {
            if kind == Kind::Folder || is_markdown {
                loader.out_of_reach(path, Boundary::Hidden, "Copilot CLI skips hidden names among rules");
            }
        } else if kind == Kind::Link && loader.lookup.is_folder(path) {
            loader.out_of_reach(path, Boundary::Linked, "Copilot CLI enters no linked folder among rules");
        } else if is_markdown {
            let message = format!("a rule's name must end in `{ending}` here");
            loader.skip(Skipped::new(path, Reason::WrongExtension, message));
        }
        false
    })
}

fn is_taken(name: &str, kind: Kind, ending: &str) -> bool {
    !name.starts_with('.') && (kind == Kind::Folder || name.ends_with(ending))
}

fn lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
