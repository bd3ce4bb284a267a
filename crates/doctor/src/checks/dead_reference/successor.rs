//! What has become of a path that is gone.

use std::path::{Path, PathBuf};

use instructd_agents::names;
use instructd_context::Snapshot;
use instructd_proto::limits;
use instructd_vfs::Fate;

/// Too many files bear one of these for it to say which is meant.
const COMMON_STEMS: &str = "index main mod lib init __init__ readme package config types utils helpers constants \
    route page layout skill setup test tests";

/// The first thing that git knows of any of each list of places. An answer lasts as long as the scan.
pub fn fates(snapshot: &Snapshot, places: &[&[PathBuf]]) -> Vec<Fate> {
    let Some(ask) = snapshot.host.fates else { return vec![Fate::Unknown; places.len()] };
    let known = || snapshot.tree().fates.lock().expect("nothing panics with the lock");
    let mut new =
        Vec::from_iter(places.iter().copied().flatten().filter(|it| !known().contains_key(*it)).cloned());
    new.truncate(limits::RENAMES_SOUGHT.saturating_sub(known().len()));
    if !new.is_empty() {
        let answers = ask(&snapshot.host, &snapshot.root, &new);
        known().extend(new.into_iter().zip(answers));
    }
    let known = known();
    let first =
        |places: &&[PathBuf]| places.iter().filter_map(|it| known.get(it)).find(|it| **it != Fate::Unknown);
    places.iter().map(|it| first(it).cloned().unwrap_or_default()).collect()
}

/// Whether the only file of its name must be the one that was at `old`, though git does not say so.
/// It has to lie in what is left of the old folder: `balance/base.rb` is not `holding/base.rb`.
pub fn is_the_same(snapshot: &Snapshot, old: &Path, namesake: &Path) -> bool {
    let view = snapshot.view();
    let left = old.ancestors().find(|folder| view.is_folder(&snapshot.root.join(folder)));
    let stem = old.file_stem().unwrap_or_default();
    !COMMON_STEMS.split(' ').any(|common| stem.eq_ignore_ascii_case(common))
        && names::of(old).is_none()
        && left.is_some_and(|folder| folder.file_name().is_some() && namesake.starts_with(folder))
}

/// Whether the file at `old` was split into a folder of its name, in which `new` need not be what is meant.
pub fn is_a_part(old: &Path, new: &Path) -> bool {
    let stem = new.file_stem().unwrap_or_default();
    new.parent() == Some(&old.with_extension(""))
        && old.file_stem() != Some(stem)
        && !["index", "mod", "__init__"].iter().any(|it| stem == *it)
}

/// The entry of the same folder whose name is most like that of the missing `place`.
pub fn lookalike(snapshot: &Snapshot, place: &Path) -> Option<PathBuf> {
    let listing = snapshot.view().list(place.parent()?).ok()?;
    let names = listing.iter().filter_map(|(name, _)| name.to_str());
    let (sought, stem) = (place.file_name()?.to_str()?, place.file_stem());
    let by_stem = names.clone().find(|name| Path::new(name).file_stem() == stem);
    by_stem.or_else(|| crate::nearest::typo_of(sought, names)).map(|name| place.with_file_name(name))
}
