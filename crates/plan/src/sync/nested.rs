//! Which nested files one pointer can stand for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use foldhash::{HashMap, HashSet};
use instructd_agents::names;
use instructd_context::inventory;

use super::baseline::Baseline;

/// The names that several subfolders have, and of which any agent may be sent to each file. A line for all of
/// them cannot spare a file that is excluded, or that has text for one agent only.
pub fn common_names(baseline: &Baseline) -> HashSet<&'static str> {
    let (snapshot, root, mut counts) = (&baseline.snapshot, baseline.root(), HashMap::<_, usize>::default());
    let nested = snapshot.folders().iter().filter(|folder| folder.path != root).flat_map(|it| &it.files);
    for (_, name) in nested.filter(|(_, name)| !name.spec.is_folder()) {
        *counts.entry(name.spec.name).or_default() += 1;
    }
    // The folders leave out what is excluded.
    let spares_none = |name: &&str| {
        let files = snapshot.tree().files.split(|byte| *byte == 0).filter(|it| it.ends_with(name.as_bytes()));
        let files = files.map(|file| root.join(OsStr::from_bytes(file)));
        files
            .filter(|file| {
                names::of(file).is_some_and(|it| it.spec.name == *name) && names::folder_of(file) != root
            })
            .all(|file| inventory::is_vendored(root, &file) || snapshot.kept_back(&file).is_empty())
    };
    counts.into_iter().filter(|(_, count)| *count > 1).map(|(name, _)| name).filter(spares_none).collect()
}
