//! The folders and files of a query, for the dialects that stay inside its root.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_proto::wire::Why;

use crate::loader::Loader;
use crate::lookup::Lookup;
use crate::walk;

/// A folder that gives instructions.
#[derive(Clone, Copy)]
pub struct Stop<'a> {
    pub folder: &'a Path,
    pub why: Why,
    /// The read or mention that makes it count.
    pub by: Option<&'a Path>,
}

pub struct Workspace<'a> {
    lookup: Lookup<'a>,
    pub root: &'a Path,
    /// The root, if the real `cwd` lies outside it.
    pub cwd: PathBuf,
    /// Mentions, then reads: those inside the root, spelled as `root` is.
    files: Vec<PathBuf>,
    /// For each folder, the indices of the files below it.
    below: OnceCell<HashMap<PathBuf, Vec<usize>>>,
}

impl<'a> Workspace<'a> {
    pub fn of(loader: &Loader<'a>) -> Self {
        let (lookup, place) = (loader.lookup, loader.place);
        let root = &place.root;
        let cwd =
            place.real_cwd.strip_prefix(&place.real_root).ok().map(|rest| root.iter().chain(rest).collect());
        let spellings = [(&place.cwd, cwd.as_ref()), (root, Some(root)), (&place.real_root, Some(root))];
        let respell = |file: &PathBuf| {
            spellings.iter().find_map(|(from, to)| Some((*to)?.join(file.strip_prefix(from).ok()?)))
        };
        let files = place.mentions.iter().chain(&place.paths).filter_map(respell).collect();
        Self { lookup, root, cwd: cwd.unwrap_or_else(|| root.clone()), files, below: OnceCell::new() }
    }

    /// The mentions and reads below `folder`, in their order.
    pub fn files_below(&self, folder: &Path) -> impl Iterator<Item = &Path> {
        let below = self.below.get_or_init(|| {
            let mut below: HashMap<PathBuf, Vec<usize>> = HashMap::default();
            for (index, file) in self.files.iter().enumerate() {
                for folder in walk::down(self.root, walk::existing_parent(self.lookup, file)) {
                    below.entry(folder.to_owned()).or_default().push(index);
                }
            }
            below
        });
        below.get(folder).into_iter().flatten().map(|index| self.files[*index].as_path())
    }

    /// Each folder from the root down to `start`, then each further one down to each file.
    pub fn folders<'w>(&'w self, start: &'w Path) -> Vec<Stop<'w>> {
        let mut stops: Vec<Stop<'w>> = walk::down(self.root, start)
            .into_iter()
            .map(|folder| Stop { folder, why: Why::Start, by: None })
            .collect();
        let mut seen: HashSet<&Path> = stops.iter().map(|stop| stop.folder).collect();
        for file in &self.files {
            let deepest = walk::existing_parent(self.lookup, file);
            if seen.contains(deepest) {
                continue;
            }
            let folders = walk::down(self.root, deepest).into_iter();
            stops.extend(folders.filter(|folder| seen.insert(folder)).map(|folder| Stop {
                folder,
                why: Why::Nested,
                by: Some(file),
            }));
        }
        stops
    }
}
