//! Looks into folders that a checkpoint does not hold, as long as they are small.

use std::os::fd::OwnedFd;

use gix::bstr::BString;
use instructd_proto::limits::{CHECKPOINT_DEPTH, SEARCHED_PATHS};
use rustix::fs::FileType;

use crate::disk;
use crate::tuning::NEVER_SEARCHED;

pub fn is_never_searched(name: &[u8]) -> bool {
    NEVER_SEARCHED.iter().any(|never| never.as_bytes() == name)
}

/// The relative paths of all that is not a folder below `folder`, or `None` if there are too many.
/// Nested repositories and packages are passed over.
pub fn files_below(folder: &OwnedFd) -> Option<Vec<BString>> {
    let (mut files, mut budget) = (Vec::new(), SEARCHED_PATHS);
    gather(folder, b"", 0, &mut budget, &mut files)?;
    Some(files)
}

fn gather(
    folder: &OwnedFd,
    path: &[u8],
    depth: usize,
    budget: &mut usize,
    files: &mut Vec<BString>,
) -> Option<()> {
    let names = disk::names_in(folder, *budget + 1).unwrap_or_default();
    *budget = budget.checked_sub(names.len()).filter(|_| depth < CHECKPOINT_DEPTH)?;
    if depth > 0 && names.iter().any(|(name, _)| name == b".git") {
        return Some(());
    }
    for (name, kind) in names.into_iter().filter(|(name, _)| name != b".git" && !is_never_searched(name)) {
        let path = disk::join(path, &name);
        let may_be_folder = matches!(kind, FileType::Directory | FileType::Unknown);
        match may_be_folder.then(|| disk::open_folder(folder, &name)) {
            Some(Ok(inner)) => gather(&inner, &path, depth + 1, budget, files)?,
            _ => files.push(path),
        }
    }
    Some(())
}
