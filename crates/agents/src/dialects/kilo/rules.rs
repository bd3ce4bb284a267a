//! The rules of Kilo CLI: the user's, then those of `cwd` for every mode.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_loader::{Boundary, Loader, Reach, walk};
use instructd_proto::wire::{Reason, Scope, Skipped, Why};
use instructd_vfs::Kind;

use super::FILES;
use crate::agent::FileSpec;
use crate::dialects::opencode::session::{NAMES, Session};

/// For each mode: the folder, its older name, and the still older single file.
const MODES: &[[FileSpec; 3]] = FILES.split_at(NAMES.len()).1.as_chunks().0;

pub fn load(session: &mut Session<'_, '_>) {
    if let Some(home) = session.loader.env.home() {
        for path in in_folders(session.loader, &home, &MODES[0], &Reach::Anywhere) {
            session.take(&path, Scope::Personal, &Reach::Anywhere, Why::Start, None);
            session.named_by_user.insert(path);
        }
    }
    let cwd = &session.loader.place.real_cwd;
    let reach = session.loader.reach(cwd);
    for path in of_project(session.loader, cwd) {
        session.take(&path, Scope::Project, &reach, Why::Start, None);
    }
}

/// Lists the rules above `cwd`, and those on the way to a file that is read.
pub fn list_out_of_reach(loader: &mut Loader<'_>) {
    let (lookup, place) = (loader.lookup, loader.place);
    let sent = loader.sources.iter().flat_map(|it| it.path.iter().chain(&it.real_path).chain(&it.imports));
    let sent: HashSet<_> = sent.map(|path| path.to_path_buf()).collect();
    for folder in walk::on_the_way(lookup, place).into_iter().filter(|folder| *folder != place.real_cwd) {
        let boundary =
            if place.real_cwd.starts_with(&folder) { Boundary::AboveStart } else { Boundary::BelowStart };
        for path in of_project(loader, &folder).iter().filter(|it| !sent.contains(*it) && lookup.is_file(it))
        {
            loader.out_of_reach(
                path,
                boundary,
                "Kilo CLI reads only the rules of the folder in which it starts",
            );
        }
    }
}

/// The single files among them need not exist.
fn of_project(loader: &mut Loader<'_>, folder: &Path) -> Vec<PathBuf> {
    let (reach, mut paths) = (loader.reach(folder), Vec::new());
    for mode in MODES {
        paths.extend(in_folders(loader, folder, mode, &reach));
        paths.push(folder.join(mode[2].name));
    }
    paths
}

fn in_folders(
    loader: &mut Loader<'_>,
    base: &Path,
    [new, old, _]: &[FileSpec; 3],
    reach: &Reach,
) -> Vec<PathBuf> {
    let mut paths = loader.files_below_if(&base.join(new.name), reach, is_rule);
    let newer: HashSet<_> = paths.iter().cloned().collect();
    for path in loader.files_below_if(&base.join(old.name), reach, is_rule) {
        match newer.get(&base.join(new.name).join(path.file_name().unwrap_or_default())) {
            Some(namesake) => {
                loader.shadow(&path, namesake, "a rule in .kilo hides its namesake in .kilocode")
            }
            None => paths.push(path),
        }
    }
    paths
}

fn is_rule(loader: &mut Loader<'_>, path: &Path, kind: Kind) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match kind {
        Kind::Link => loader.out_of_reach(path, Boundary::Linked, "Kilo CLI follows no link among its rules"),
        Kind::Folder => {
            for below in loader.files_below(path, &loader.reach(path)) {
                loader.out_of_reach(&below, Boundary::Subfolder, "Kilo CLI reads no subfolder of its rules");
            }
        }
        _ if !name.ends_with(".md") => {
            loader.skip(Skipped::new(
                path,
                Reason::WrongExtension,
                "Kilo CLI reads only rules that end in .md",
            ));
        }
        _ if name.split_once('[').is_some_and(|(_, rest)| rest.contains(']')) => {
            let message =
                "Kilo CLI takes a rule's name for a glob, and one with brackets does not match itself";
            loader.skip(Skipped::new(path, Reason::InvalidGlob, message));
        }
        _ => return true,
    }
    false
}
