//! One side of a comparison, searched for the files that its instructions bring in.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gix::bstr::{BStr, BString, ByteSlice};

use crate::listing::{Node, Snapshot};
use crate::{History, disk};

/// As many as Linux follows.
const MAX_LINKS_ON_A_PATH: usize = 40;

/// The files of a worktree, a checkpoint or a commit.
#[derive(Default)]
pub struct Side<'a> {
    pub files: BTreeSet<&'a BStr>,
    /// Each symlink, with its target.
    pub links: BTreeMap<&'a BStr, Vec<u8>>,
}

impl<'a> Side<'a> {
    pub fn of(snapshot: &'a Snapshot) -> Self {
        let mut side = Self::default();
        for (path, node) in snapshot {
            match node {
                Node::Link(link) => _ = side.links.insert(path.as_ref(), link.target.clone()),
                Node::File(_) | Node::LeftOut(_) => _ = side.files.insert(path.as_ref()),
                Node::Folder(_) => {}
            }
        }
        side
    }

    /// The files that can be loaded as instructions, and the links on the way to them.
    pub fn instructions(&self, history: &History, read: &dyn Fn(&BStr) -> Option<Vec<u8>>) -> Vec<BString> {
        let linked = self.files_in_linked_folders(history);
        let paths =
            self.files.iter().chain(self.links.keys()).copied().chain(linked.iter().map(AsRef::as_ref));
        let paths: Vec<&Path> = paths.map(|path: &BStr| disk::as_path(path)).collect();
        let read = |path: &Path| {
            let real = self.follow(history, path, &mut Vec::new())?;
            Some((disk::as_path(&real).to_owned(), read(real.as_ref())?))
        };
        let mut found = Vec::new();
        for path in (history.settings.loadable)(&paths, &read) {
            let real = self.follow(history, &path, &mut found);
            found.extend(real);
        }
        found
    }

    /// The instruction files in a linked folder such as `.claude/rules`, spelled through the link.
    fn files_in_linked_folders(&self, history: &History) -> Vec<BString> {
        let mut spelled = Vec::new();
        for link in self.links.keys().filter(|link| history.may_lead_to_instructions(link)) {
            let Some(folder) = self.follow(history, disk::as_path(link), &mut Vec::new()) else { continue };
            let prefix = [&folder[..], b"/"].concat();
            let below = self.files.range(prefix.as_bstr()..).map_while(|path| path.strip_prefix(&prefix[..]));
            let below = below.filter(|below| history.is_linked_instruction(link, below));
            spelled.extend(below.map(|below| disk::join(link, below)));
        }
        spelled
    }

    /// Where `path` leads through this side's links, which are added to `passed`. `None` if it leads outside.
    fn follow(&self, history: &History, path: &Path, passed: &mut Vec<BString>) -> Option<BString> {
        let mut path: PathBuf = path.to_owned();
        for _ in 0..MAX_LINKS_ON_A_PATH {
            let bytes = disk::as_bytes(&path).as_bstr();
            let steps = disk::ancestors(bytes).chain([bytes]);
            let Some((link, target)) = steps.filter_map(|step| self.links.get_key_value(step)).next() else {
                return Some(bytes.into());
            };
            passed.push((*link).into());
            let link = disk::as_path(link);
            let folder = history.real_root.join(link.parent()?);
            let next =
                path_clean::clean(folder.join(disk::as_path(target)).join(path.strip_prefix(link).ok()?));
            path =
                next.strip_prefix(&history.real_root).or(next.strip_prefix(&history.root)).ok()?.to_owned();
        }
        None
    }
}
