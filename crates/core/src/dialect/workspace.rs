//! The folders and files of a query, for the dialects that stay inside its root.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_proto::wire::Why;

use crate::loader::walk;
use crate::place::Place;
use crate::view::View;

/// A folder, with why it counts and the file that makes it count.
pub(super) type Stop<'a> = (&'a Path, Why, Option<&'a Path>);

pub(super) struct Workspace<'a> {
    view: &'a View,
    pub root: &'a Path,
    /// The root, if the real `cwd` lies outside it.
    pub cwd: PathBuf,
    /// Mentions, then reads: those inside the root, spelled as `root` is.
    files: Vec<PathBuf>,
    /// For each folder, the indices of the files below it.
    below: OnceCell<HashMap<PathBuf, Vec<usize>>>,
}

impl<'a> Workspace<'a> {
    pub fn of(view: &'a View, place: &'a Place) -> Self {
        let root = &place.root;
        let cwd =
            place.real_cwd.strip_prefix(&place.real_root).ok().map(|rest| root.iter().chain(rest).collect());
        let spellings = [(&place.cwd, cwd.as_ref()), (root, Some(root)), (&place.real_root, Some(root))];
        let respell = |file: &PathBuf| {
            spellings.iter().find_map(|(from, to)| Some((*to)?.join(file.strip_prefix(from).ok()?)))
        };
        let files = place.mentions.iter().chain(&place.paths).filter_map(respell).collect();
        Self { view, root, cwd: cwd.unwrap_or_else(|| root.clone()), files, below: OnceCell::new() }
    }

    /// The mentions and reads below `folder`, in their order.
    pub fn files_below(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let below = self.below.get_or_init(|| {
            let mut below: HashMap<PathBuf, Vec<usize>> = HashMap::default();
            for (index, file) in self.files.iter().enumerate() {
                for folder in walk::down(self.root, walk::existing_parent(self.view, file)) {
                    below.entry(folder.to_owned()).or_default().push(index);
                }
            }
            below
        });
        below.get(folder).into_iter().flatten().map(|index| self.files[*index].as_path())
    }

    /// Each folder from the root down to `start`, then each further one down to each file.
    pub fn folders<'w>(&'w self, start: &'w Path) -> Vec<Stop<'w>> {
        let mut stops: Vec<Stop<'w>> =
            walk::down(self.root, start).into_iter().map(|it| (it, Why::Start, None)).collect();
        let mut seen: HashSet<&Path> = stops.iter().map(|(folder, ..)| *folder).collect();
        for file in &self.files {
            let deepest = walk::existing_parent(self.view, file);
            if seen.contains(deepest) {
                continue;
            }
            let folders = walk::down(self.root, deepest).into_iter();
            stops.extend(
                folders
                    .filter(|folder| seen.insert(folder))
                    .map(|it| (it, Why::Nested, Some(file.as_path()))),
            );
        }
        stops
    }
}
