//! The user's own git repository, which is only read. No filter, hook or other program is run.

mod commits;
mod conversion;
mod fates;
mod ownership;
mod status;

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix::ObjectId;
use gix::bstr::BStr;
use gix::index::entry::{Flags, Mode};
use instructd_proto::wire::{Error, ErrorKind, Result};

pub use self::commits::{Commits, Files, read_blob};
pub use self::conversion::{Converted, Converter};
pub use self::status::Tracked;
use crate::History;
use crate::disk::{self, NANOS_PER_SECOND, Stat};

const EXCLUDES_FILE: &str = "core.excludesFile";

/// What git knows about a worktree, which is nothing in a folder without git.
pub struct Repository {
    root: PathBuf,
    trusted: bool,
    /// An error if there is a `.git` that cannot be read.
    git: Result<Option<gix::ThreadSafeRepository>, String>,
    index: OnceLock<Result<Option<gix::index::File>, String>>,
}

/// A pipe or a device in the place of `.git` or of a file in it, on which the library would wait.
fn special_file(dot_git: &Path) -> Option<PathBuf> {
    let folders = [dot_git.read_dir(), dot_git.join("info").read_dir()];
    let entries = folders.into_iter().flatten().flatten().flatten().map(|entry| entry.path());
    let is_special = |path: &PathBuf| {
        path.metadata().is_ok_and(|meta| meta.file_type().is_fifo() || meta.file_type().is_char_device())
    };
    entries.chain([dot_git.to_owned()]).find(is_special)
}

/// The file of ignore rules that the user's or the system's git config names.
fn personal_excludes_file() -> Option<PathBuf> {
    use gix::config::{File, Source, file, path::interpolate::Context};
    // The library's own list has a source that it finds by running git.
    let files = [Source::System, Source::Git, Source::User].into_iter().filter_map(|source| {
        let path = source.storage_location(&mut |name| std::env::var_os(name))?;
        path.is_file().then(|| file::Metadata::from(source).at(path))
    });
    let home = std::env::home_dir();
    let context = Context { home_dir: home.as_deref(), ..Context::default() };
    let includes = file::includes::Options::follow_without_conditional(home.as_deref());
    let config = File::from_paths_metadata(files, file::init::Options { includes, ..Default::default() });
    config.ok()??.path(EXCLUDES_FILE)?.interpolate(context).ok()
}

impl Repository {
    pub fn open(history: &History) -> Self {
        let root = &history.real_root;
        let dot_git = root.join(".git");
        let options = gix::open::Options::default().open_path_as_is(true);
        let git = dot_git.exists().then(|| match special_file(&dot_git) {
            Some(path) => Err(format!("{} is a pipe or a device", path.display())),
            None => gix::ThreadSafeRepository::open_opts(dot_git, options).map_err(|error| error.to_string()),
        });
        Self {
            root: root.to_owned(),
            trusted: history.settings.trusted,
            git: git.transpose(),
            index: OnceLock::new(),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let faults = [self.git.as_ref().err(), self.index.get().and_then(|index| index.as_ref().err())];
        let warn = |fault| {
            format!("git's data cannot be read, so tracked files may count as ignored: {}", self.cause(fault))
        };
        faults.into_iter().flatten().map(warn).collect()
    }

    /// Whether the worktree has a `.git`, readable or not.
    pub fn exists(&self) -> bool {
        !matches!(self.git, Ok(None))
    }

    fn git(&self) -> Option<gix::Repository> {
        Some(self.git.as_ref().ok()?.as_ref()?.to_thread_local())
    }

    pub fn head(&self) -> Option<ObjectId> {
        let git = self.git()?;
        // A link can make any file of 40 hex digits pass for a ref.
        git.head().ok()?.id().map(gix::Id::detach).filter(|id| git.has_object(id))
    }

    /// Where git keeps its data, which need not be `.git`.
    pub fn own_folders(&self) -> Vec<PathBuf> {
        self.git().map_or_else(Vec::new, |git| vec![git.git_dir().into(), git.common_dir().into()])
    }

    pub fn setting(&self, key: &str) -> Option<bool> {
        self.git()?.config_snapshot().boolean(key)
    }

    /// The files of ignore rules that lie outside the worktree, the weakest first.
    pub fn exclude_files(&self) -> Vec<PathBuf> {
        let git = self.git();
        let configured = match &git {
            Some(git) => git.config_snapshot().trusted_path(EXCLUDES_FILE).ok().flatten(),
            None => personal_excludes_file(),
        };
        let personal = configured.map(|path| self.root.join(path)).or_else(|| {
            let config = std::env::var_os("XDG_CONFIG_HOME").filter(|value| !value.is_empty());
            let config = config.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".config")))?;
            Some(config.join("git/ignore"))
        });
        let common = git.map_or_else(|| self.root.join(".git"), |git| git.common_dir().into());
        personal.into_iter().chain([common.join("info/exclude")]).collect()
    }

    fn index(&self) -> Option<&gix::index::File> {
        let load = || {
            // Its checksum would cost as much as the rest of a checkpoint, and git does not check it either.
            let open = |git: gix::Repository| {
                gix::index::File::at_or_default(git.index_path(), git.object_hash(), true, Default::default())
            };
            self.git().map(open).transpose().map_err(|error| error.to_string())
        };
        self.index.get_or_init(load).as_ref().ok()?.as_ref()
    }

    /// Reads the index now, if that has not happened yet. `git add` may soon overwrite what it says.
    pub fn load_index(&self) {
        self.index();
    }

    /// The tracked files and symlinks that belong on disk.
    pub fn checked_out_files(&self) -> impl Iterator<Item = &BStr> {
        self.index().into_iter().flat_map(|index| {
            let on_disk =
                |it: &&gix::index::Entry| it.mode != Mode::COMMIT && !it.flags.contains(Flags::SKIP_WORKTREE);
            index.entries().iter().filter(on_disk).map(|entry| entry.path(index))
        })
    }

    pub fn entry(&self, path: &BStr) -> Option<&gix::index::Entry> {
        self.index()?.entry_by_path(path)
    }

    /// Whether git tracks this file, or any in this folder. Ignore rules do not apply to those.
    pub fn tracks(&self, path: &BStr, is_folder: bool) -> bool {
        match is_folder {
            true => self.index().is_some_and(|index| index.path_is_directory(path)),
            false => self.entry(path).is_some(),
        }
    }

    pub fn is_submodule(&self, path: &BStr) -> bool {
        self.entry(path).is_some_and(|entry| entry.mode == Mode::COMMIT)
    }

    pub fn submodules(&self) -> impl Iterator<Item = &BStr> {
        self.index().into_iter().flat_map(|index| {
            index.entries().iter().filter(|entry| entry.mode == Mode::COMMIT).map(|entry| entry.path(index))
        })
    }

    /// Whether a sparse checkout leaves this path out of the worktree.
    pub fn is_sparse(&self, path: &BStr) -> bool {
        let skipped = |path: &BStr| self.entry(path).is_some_and(|e| e.flags.contains(Flags::SKIP_WORKTREE));
        skipped(path)
            || disk::ancestors(path).any(|folder| skipped([folder, &b"/"[..]].concat().as_slice().into()))
    }

    /// The blob that git has staged for a file, if the file has not been touched since.
    pub fn staged(&self, path: &BStr, stat: &Stat) -> Option<ObjectId> {
        let entry = self.entry(path).filter(|entry| !entry.flags.contains(Flags::INTENT_TO_ADD))?;
        let nanos = |time: gix::index::entry::stat::Time| {
            i64::from(time.secs) * NANOS_PER_SECOND + i64::from(time.nsecs)
        };
        let written = self.index()?.timestamp();
        let untouched = u64::from(entry.stat.size) == stat.size
            && entry.stat.ino == stat.inode.number as u32
            && nanos(entry.stat.mtime) == stat.modified
            && nanos(entry.stat.ctime) == stat.changed
            && stat.changed < written.unix_seconds() * NANOS_PER_SECOND + i64::from(written.nanoseconds());
        untouched.then_some(entry.id)
    }

    /// The repository's commits, or why there are none to compare with.
    pub fn commits(&self) -> Result<Commits<'_>> {
        self.commits_if(|git| ownership::is_own(git, &self.root) && !ownership::borrows_objects(git))
    }

    /// The same for a caller that shows no file's text, and so needs no trust for borrowed objects.
    pub fn commits_with_borrowed(&self) -> Result<Commits<'_>> {
        self.commits_if(|git| ownership::is_own(git, &self.root))
    }

    fn commits_if(&self, needs_no_trust: impl Fn(&gix::Repository) -> bool) -> Result<Commits<'_>> {
        let root = self.root.display();
        match &self.git {
            Ok(Some(git)) if self.trusted || needs_no_trust(&git.to_thread_local()) => {
                Ok(Commits { repository: self, git: git.to_thread_local() })
            }
            Ok(Some(_)) => Err(Error::new(
                ErrorKind::Refused,
                format!("{root}/.git leads to commits outside the worktree; `instructd trust` allows that"),
            )),
            Ok(None) => Err(Error::new(
                ErrorKind::NotFound,
                format!("{root} is not a git repository, so only a checkpoint can be the baseline"),
            )),
            Err(fault) => Err(self.unreadable(fault)),
        }
    }

    fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        Error::io(&self.root.join(".git"), self.cause(cause))
    }

    fn cause(&self, cause: impl std::fmt::Display) -> String {
        shown_cause(cause, self.trusted)
    }
}

/// The library quotes what it cannot parse, and a link in `.git` can make that any file.
pub fn shown_cause(cause: impl std::fmt::Display, trusted: bool) -> String {
    match trusted {
        true => cause.to_string(),
        false => "it is damaged, or in a format that instructd cannot read; after `instructd trust` the cause is shown".into(),
    }
}
