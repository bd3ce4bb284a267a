//! Follows a path that is gone through the recent commits, to its new name or its end.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::ByteSlice;
use instructd_proto::limits::{RENAME_COMMITS, RENAME_PATHS};
use instructd_proto::wire::limits::PATH_BYTES;
use instructd_vfs::Fate;

use super::{Commits, Repository};
use crate::{History, disk};

/// Only each so many commits is searched at first, since a path that was documented has mostly lived longer.
const STRIDE: usize = 16;
/// The most new files whose text is compared with that of one old file.
const RIVALS: usize = 16;
const CACHE_BYTES: usize = 8 << 20;

impl History<'_> {
    /// One for each of `paths`, which count from the root. What git cannot tell is [`Fate::Unknown`].
    pub fn fates(&self, paths: &[PathBuf]) -> Vec<Fate> {
        let repository = Repository::open(self);
        let line = repository.exists().then(|| Line::of(repository.commits().ok()?)).flatten();
        paths.iter().map(|path| line.as_ref().and_then(|it| it.fate(path)).unwrap_or_default()).collect()
    }
}

/// `HEAD` and its first parents.
struct Line<'a> {
    commits: Commits<'a>,
    /// Each commit with its tree, the newest first.
    steps: Vec<(ObjectId, ObjectId)>,
}

#[derive(Clone, Copy)]
struct Item {
    id: ObjectId,
    is_folder: bool,
}

impl<'a> Line<'a> {
    fn of(mut commits: Commits<'a>) -> Option<Self> {
        commits.git.object_cache_size_if_unset(CACHE_BYTES);
        let (mut next, mut steps) = (commits.head().ok()?, Vec::new());
        while let Some(commit) = next.and_then(|id| commits.git.find_commit(id).ok()) {
            steps.push((commit.id, commit.tree_id().ok()?.detach()));
            next = commit.parent_ids().next().map(gix::Id::detach).filter(|_| steps.len() < RENAME_COMMITS);
        }
        Some(Self { commits, steps })
    }

    fn fate(&self, path: &Path) -> Option<Fate> {
        let samples = (0..self.steps.len()).step_by(STRIDE).chain(self.steps.len().checked_sub(1));
        let recent = 0..self.steps.len().min(STRIDE);
        let mut had = recent.chain(samples).find(|at| self.item(*at, path).is_some())?;
        let (mut path, mut first) = (path.to_owned(), None);
        while self.item(0, &path).is_none() {
            // The step `lacks` does not have the path, and the step `had` has.
            let mut lacks = 0;
            while had - lacks > 1 {
                let middle = lacks.midpoint(had);
                *(if self.item(middle, &path).is_some() { &mut had } else { &mut lacks }) = middle;
            }
            let commit = self.steps[lacks].0.to_hex_with_len(8).to_string();
            let added = self.added(had, lacks)?;
            let Some(heir) = self.heir(&path, self.item(had, &path)?, added) else {
                return Some(Fate::Deleted { commit });
            };
            (path, had, first) = (heir, lacks, first.or(Some(commit)));
            self.item(had, &path)?;
        }
        Some(Fate::Renamed { to: path, commit: first? })
    }

    fn item(&self, step: usize, path: &Path) -> Option<Item> {
        let tree = self.commits.git.find_tree(self.steps[step].1).ok()?;
        let entry = tree.lookup_entry_by_path(path).ok()??;
        Some(Item { id: entry.object_id(), is_folder: entry.mode().is_tree() })
    }

    fn entries(&self, tree: ObjectId) -> Option<Vec<(PathBuf, Item)>> {
        let tree = self.commits.git.find_tree(tree).ok()?;
        let entries = tree.iter().map(|entry| {
            let entry = entry.ok()?;
            let item = Item { id: entry.object_id(), is_folder: entry.mode().is_tree() };
            Some((disk::as_path(entry.filename()).to_owned(), item))
        });
        entries.collect()
    }

    /// The files and folders that the step `after` has, and `before` has not.
    fn added(&self, before: usize, after: usize) -> Option<Vec<(PathBuf, Item)>> {
        let mut pending = vec![(PathBuf::new(), Some(self.steps[before].1), self.steps[after].1)];
        let (mut added, mut seen) = (Vec::new(), 0);
        while let Some((folder, old, new)) = pending.pop() {
            let old = old.map_or(Some(Vec::new()), |tree| self.entries(tree))?;
            let old: HashMap<_, _> = old.into_iter().collect();
            for (name, item) in self.entries(new)? {
                seen += 1;
                if seen > RENAME_PATHS || folder.as_os_str().len() > PATH_BYTES {
                    return None;
                }
                let known = old.get(&name).filter(|it| it.is_folder == item.is_folder).map(|it| it.id);
                if item.is_folder && known != Some(item.id) {
                    pending.push((folder.join(&name), known, item.id));
                }
                added.extend(known.is_none().then(|| (folder.join(name), item)));
            }
        }
        Some(added)
    }

    /// The one of `added` that is `old` under a new name: equal to it, or, as for git, at least half alike.
    fn heir(&self, path: &Path, old: Item, mut added: Vec<(PathBuf, Item)>) -> Option<PathBuf> {
        let parts = self.parts(old).filter(|parts| !parts.is_empty())?;
        added.retain(|(_, item)| item.is_folder == old.is_folder);
        let nearness = |(other, item): &(PathBuf, Item)| {
            [item.id == old.id, other.file_stem() == path.file_stem(), other.parent() == path.parent()]
        };
        added.sort_by_key(|it| std::cmp::Reverse(nearness(it)));
        let is_alike = |(_, item): &&(PathBuf, Item)| {
            let shares_half =
                |other: HashSet<_>| 2 * other.intersection(&parts).count() >= other.len().max(parts.len());
            item.id == old.id || self.parts(*item).is_some_and(shares_half)
        };
        let mut alike = added.iter().take(RIVALS).filter(is_alike);
        let best = alike.next()?;
        alike.next().is_none_or(|rival| nearness(rival) < nearness(best)).then(|| best.0.clone())
    }

    /// The lines of a file, or the names in a folder.
    fn parts(&self, item: Item) -> Option<HashSet<Vec<u8>>> {
        if item.is_folder {
            let names = self.entries(item.id)?.into_iter();
            return Some(names.map(|(name, _)| name.into_os_string().into_encoded_bytes()).collect());
        }
        let bytes = self.commits.blob(item.id).ok()?;
        Some(bytes.lines().map(|line| line.trim_ascii().to_vec()).filter(|line| !line.is_empty()).collect())
    }
}
