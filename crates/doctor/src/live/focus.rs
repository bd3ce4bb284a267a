//! The few folders in which a file makes itself felt first.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use instructd_agents::{names, team};
use instructd_loader::skills;

use instructd_context::SkillFolder;
use instructd_context::Snapshot;

/// The folder that the file at `path` applies to, if its name is that of an instruction file, of a skill,
/// of an agent's settings or of the team's file.
pub fn giver(path: &Path) -> Option<&Path> {
    let skill = || SkillFolder::around(Path::new("/"), path).filter(|_| path.ends_with(skills::FILE));
    let settings = || {
        let names = instructd_agents::all().flat_map(|agent| agent.settings).chain([&team::FILE_NAME]);
        let holder = |name: &&str| {
            path.ancestors().take(2).find(|it| it.ends_with(name))?.ancestors().nth(name.split('/').count())
        };
        names.into_iter().find_map(holder)
    };
    skill().map(|it| it.giver).or_else(|| names::of(path).map(|_| names::folder_of(path))).or_else(settings)
}

/// The folder that the file at the real path `path` applies to. For a file with another name, the folders
/// of those of `known` that may import it or link to it.
pub fn folders(snapshot: &Snapshot, known: &BTreeSet<PathBuf>, path: &Path) -> BTreeSet<PathBuf> {
    let (view, mut folders) = (snapshot.view(), BTreeSet::new());
    let (mut pending, mut seen) = (vec![path], BTreeSet::from([path]));
    while let Some(file) = pending.pop() {
        if let Some(folder) = giver(file) {
            folders.insert(folder.to_owned());
            continue;
        }
        let name = file.file_name().unwrap_or_default().to_string_lossy().replace(' ', "\\ ");
        let leads_there = |other: &&PathBuf| {
            snapshot
                .read(&view, other)
                .is_some_and(|it| it.real == file || String::from_utf8_lossy(&it.bytes).contains(&name))
        };
        pending.extend(known.iter().filter(leads_there).map(PathBuf::as_path).filter(|it| seen.insert(it)));
    }
    folders.retain(|folder| folder.starts_with(&snapshot.root));
    folders
}
