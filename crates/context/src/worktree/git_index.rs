//! What the analysis takes from git's index, which is decoded at most once for a worktree.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use instructd_loader::Environment;
use instructd_loader::git::{self, Config, Index, Staged, Unreadable, User};
use instructd_vfs::{FileSystem, Kind, View};

pub struct Tracked {
    files: Arc<dyn FileSystem>,
    user: User,
    root: PathBuf,
    index: OnceLock<Result<Index, Unreadable>>,
    links_as_text: OnceLock<BTreeMap<PathBuf, PathBuf>>,
    left_out: OnceLock<LeftOut>,
}

/// What a sparse checkout leaves out. Each path is absolute.
#[derive(Default)]
pub struct LeftOut {
    pub files: BTreeSet<PathBuf>,
    /// Those whose files the index does not list. If it cannot be read, this is the root.
    pub folders: BTreeSet<PathBuf>,
}

impl Tracked {
    /// `root` is a real path.
    pub fn of(files: Arc<dyn FileSystem>, env: &Environment<'_>, root: &Path) -> Arc<Self> {
        let (index, links_as_text, left_out) = Default::default();
        Arc::new(Self { files, user: User::of(env), root: root.to_owned(), index, links_as_text, left_out })
    }

    pub fn index(&self) -> &Result<Index, Unreadable> {
        self.index.get_or_init(|| {
            let view = View::of(self.files.clone());
            Index::of((&view).into(), git::top((&view).into(), &self.user, &self.root))
        })
    }

    /// Whether the index has the file at this real path, or one in this folder.
    pub fn has(&self, path: &Path) -> bool {
        self.index().as_ref().is_ok_and(|index| index.has(path))
    }

    /// The symlinks that git has checked out as plain files, as it does without `core.symlinks`, with their
    /// targets. The first paths are absolute.
    pub fn links_as_text(&self) -> &BTreeMap<PathBuf, PathBuf> {
        let with_target = |(path, _): (PathBuf, Kind)| {
            let view = Some(View::of(self.files.clone())).filter(|view| view.link_target(&path).is_none())?;
            // Someone may have put a real file in the link's place.
            let text =
                Some(view.read(&path).ok()?.bytes).filter(|it| !it.is_empty() && !it.contains(&b'\n'))?;
            Some((path, OsStr::from_bytes(&text).into()))
        };
        self.links_as_text.get_or_init(|| {
            self.entries_where(|it| it.kind() == Kind::Link).filter_map(with_target).collect()
        })
    }

    pub fn left_out(&self) -> &LeftOut {
        self.left_out.get_or_init(|| {
            let (view, mut left_out) = (View::of(self.files.clone()), LeftOut::default());
            let top = git::top((&view).into(), &self.user, &self.root);
            let config = Config::read((&view).into(), &self.user, top);
            if config.is_ok_and(|config| config.flag("core.sparseCheckout") != Some(true)) {
                return left_out;
            }
            left_out.folders.extend(self.index().is_err().then(|| self.root.clone()));
            for (path, kind) in self.entries_where(|entry| entry.is_skipped()) {
                if kind == Kind::Folder { &mut left_out.folders } else { &mut left_out.files }.insert(path);
            }
            left_out
        })
    }

    fn entries_where(&self, is_wanted: fn(&Staged<'_>) -> bool) -> impl Iterator<Item = (PathBuf, Kind)> {
        let entries = self.index().iter().flat_map(move |index| {
            index.entries().filter(is_wanted).map(|entry| (index.top().join(entry.path), entry.kind()))
        });
        entries.filter(|(path, _)| path.starts_with(&self.root))
    }
}

impl LeftOut {
    pub fn may_hold(&self, path: &Path) -> bool {
        self.files.contains(path) || path.ancestors().any(|folder| self.folders.contains(folder))
    }
}
