//! What Droid adds when it reads a file.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_loader::skills::git_root_or_cwd;
use instructd_loader::{AsSource, Boundary, Cause, Loader, text, walk};
use instructd_proto::wire::{Reason, Scope, Skipped, Why};
use instructd_vfs::File;

use super::{DOT_FOLDERS, GUIDELINES, Place};

/// For each read, in UTF-16 units.
const BUDGET: usize = 40_000;

/// `loaded` has the real paths of the files that the model has whole.
pub fn load(loader: &mut Loader<'_>, mut loaded: HashSet<PathBuf>) {
    // The files of each folder that wait for a read with room for them.
    let mut waiting: HashMap<PathBuf, Vec<(File, usize)>> = HashMap::default();
    for read in &loader.place.paths {
        let mut room = BUDGET;
        for folder in folders_to(loader, read) {
            let files = waiting.entry(folder).or_insert_with_key(|folder| files_of(loader, folder, &loaded));
            files.retain(|(file, size)| {
                if loaded.contains(&file.real) {
                    return false;
                }
                let Some(left) = room.checked_sub(*size) else {
                    loader.skip(left_out(&file.path, *size));
                    return true;
                };
                room = left;
                loaded.insert(file.real.clone());
                loader.push(file.whole_source(Scope::Project).because(Why::Nested, Some(read)));
                false
            });
        }
    }
}

/// The folders that it searches when it reads `file`, from the top down.
pub fn folders_to(loader: &Loader<'_>, file: &Path) -> Vec<PathBuf> {
    let (lookup, place, home) = (loader.lookup, loader.place, loader.env.home());
    let folder = walk::existing_parent(lookup, file);
    // It knows its own folder by the real path, and any other as it is told.
    let folder = match (folder.strip_prefix(&place.cwd), folder.strip_prefix(&place.root)) {
        (Ok(rest), _) => PathBuf::from_iter(place.real_cwd.iter().chain(rest)),
        (_, Ok(rest)) => PathBuf::from_iter(place.real_root.iter().chain(rest)),
        _ => folder.to_owned(),
    };
    let from = |top: &Path, skipped: usize| {
        walk::down(top, &folder).into_iter().skip(skipped).map(Path::to_owned).collect()
    };
    let own = git_root_or_cwd(loader);
    if home.iter().any(|home| DOT_FOLDERS.iter().any(|name| folder.starts_with(home.join(name)))) {
        return Vec::new();
    }
    if folder.starts_with(own) {
        return from(own, 1);
    }
    let is_above_home = |root: &&Path| home.as_ref().is_some_and(|home| home.starts_with(root));
    match walk::nearest(lookup, &folder, &[".git"]).filter(|root| !is_above_home(root)) {
        Some(root) => from(root, 0),
        None => home.map(|home| from(&home, 1)).unwrap_or_default(),
    }
}

/// Every spelling in `folder` and in its dot folders, each with its size.
fn files_of(loader: &mut Loader<'_>, folder: &Path, loaded: &HashSet<PathBuf>) -> Vec<(File, usize)> {
    let (lookup, mut files) = (loader.lookup, Vec::new());
    for place in Place::all_in(loader, folder) {
        // It notes where a link leads before it refuses the link, and then takes that file for done.
        let mut first_names: HashMap<PathBuf, PathBuf> = HashMap::default();
        for name in GUIDELINES.into_iter().flatten() {
            let path = place.path.join(name);
            let real = lookup.real_path(&path);
            if real
                .as_ref()
                .is_some_and(|real| loaded.contains(real) || !lookup.is_spelled(&place.path, name))
            {
                continue;
            }
            let first = real.map(|real| &*first_names.entry(real).or_insert_with(|| path.clone()));
            let Some(file) = place.read(loader, name) else { continue };
            if let Some(link) = first.filter(|first| **first != path) {
                let message = format!(
                    "on a read, Factory Droid loads neither it nor {}, which links to it",
                    link.file_name().unwrap_or_default().display()
                );
                loader.skip_for(
                    Cause::Beyond(Boundary::Linked),
                    Skipped::new(&path, Reason::OutOfReach, message).by(link),
                );
            } else {
                let size = text::utf16_length(&text::lossy(&file.bytes).0);
                files.push((file, size));
            }
        }
    }
    files
}

fn left_out(path: &Path, size: usize) -> Skipped {
    let budget = format!("the {BUDGET} that Factory Droid adds on a read");
    if size > BUDGET {
        return Skipped::new(
            path,
            Reason::TooLarge,
            format!("its {size} characters pass {budget}, so no read brings it"),
        );
    }
    let message =
        format!("with the files above it, its {size} characters pass {budget}, so it waits for a later read");
    Skipped::new(path, Reason::OverBudget, message)
}
