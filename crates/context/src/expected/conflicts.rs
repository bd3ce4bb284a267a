//! Sections that stand in two versions, in files that are near copies.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_agents::{Role, names};
use instructd_loader::{parsed, path_text};
use serde::Serialize;

use super::{Expected, Offered};

/// One section, in two versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Conflict {
    #[serde(serialize_with = "path_text::lossy")]
    pub path: PathBuf,
    #[serde(rename = "paragraph")]
    pub section: String,
    /// The near copy that the agent gets first.
    #[serde(serialize_with = "path_text::lossy")]
    pub other: PathBuf,
    #[serde(rename = "other_paragraph")]
    pub other_section: String,
}

impl Expected {
    /// Of two near copies, the one that the agent loads itself comes first, and else the earlier one.
    pub(super) fn find_conflicts(&mut self) {
        let own: HashSet<&Path> = self.own.iter().map(|it| &*it.received.real).collect();
        let mut groups: HashMap<_, Vec<usize>> = HashMap::default();
        for (index, file) in self.offered.iter().enumerate() {
            near_copy_group(&file.path)
                .into_iter()
                .for_each(|group| groups.entry(group).or_default().push(index));
        }
        let mut found = Vec::new();
        for files in groups.values_mut() {
            files.sort_by_key(|index| !own.contains(&*self.offered[*index].real));
            for (at, index) in
                files.iter().enumerate().filter(|(_, it)| !own.contains(&*self.offered[**it].real))
            {
                let firsts = files[..at].iter().map(|it| &self.offered[*it]);
                let versions = firsts.flat_map(|first| versions(first, &self.offered[*index]));
                found.extend(versions.map(|(section, conflict)| (*index, section, conflict)));
            }
        }
        found.sort_by_key(|(index, section, _)| (*index, *section));
        for (index, section, conflict) in found {
            if self.offered[index].versions.insert(section, conflict.other.clone()).is_none() {
                self.conflicts.push(conflict);
            }
        }
    }
}

/// Only files of one group can be copies that have drifted: the shared files of a folder, or its rules of one name.
pub fn near_copy_group(path: &Path) -> Option<(&Path, &OsStr)> {
    let name = names::of(path).filter(|name| name.spec.role == Role::Shared)?;
    let stem =
        if name.spec.is_folder() && names::is_rule(path) { path.file_prefix()? } else { OsStr::new("") };
    Some((names::folder_of(path), stem))
}

/// Each section of `copy` of which the near copy `first` has another version, by its index.
fn versions(first: &Offered, copy: &Offered) -> Vec<(usize, Conflict)> {
    let (theirs, ours) = (&first.document, &copy.document);
    let is_one_folder = names::is_rule(&first.path)
        && names::of(&first.path).zip(names::of(&copy.path)).is_some_and(|(a, b)| std::ptr::eq(a, b));
    if first.real == copy.real
        || is_one_folder
        || !first.when.covers(&copy.when)
        || !parsed::once("near copy", (theirs.as_str(), ours.as_str()), || theirs.is_near_copy_of(ours))
    {
        return Vec::new();
    }
    let conflict = |(index, other): (usize, usize)| {
        let (section, other_section) = (ours.text_of(index).to_owned(), theirs.text_of(other).to_owned());
        let is_for_it = copy.is_for_it[index] && first.is_for_it[other];
        is_for_it.then(|| {
            (index, Conflict { path: copy.path.clone(), section, other: first.path.clone(), other_section })
        })
    };
    ours.other_versions_in(theirs).into_iter().filter_map(conflict).collect()
}
