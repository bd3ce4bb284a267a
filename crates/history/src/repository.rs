//! The user's own git repository, which is only read. No filter, hook or other program is run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix::ObjectId;
use gix::bstr::{BStr, BString};
use gix::index::entry::{Flags, Mode};
use gix::objs::tree::EntryKind;
use instructd_proto::{Error, ErrorKind, Result};

use crate::disk::{self, NANOS_PER_SECOND, Stat};
use crate::listing::Id;

const MAIN_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];
const REMOTES: [&str; 2] = ["origin", "upstream"];

/// What git knows about a worktree, which is nothing in a folder without git.
pub struct Repository {
    root: PathBuf,
    /// An error if there is a `.git` that cannot be read.
    git: Result<Option<gix::ThreadSafeRepository>, String>,
    index: OnceLock<Result<Option<gix::index::File>, String>>,
}

impl Repository {
    pub fn open(root: &Path) -> Self {
        let dot_git = root.join(".git");
        let options = gix::open::Options::default().open_path_as_is(true);
        let git = dot_git.exists().then(|| gix::ThreadSafeRepository::open_opts(dot_git, options));
        Self {
            root: root.to_owned(),
            git: git.transpose().map_err(|e| e.to_string()),
            index: OnceLock::new(),
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        let faults = [self.git.as_ref().err(), self.index.get().and_then(|index| index.as_ref().err())];
        let warn =
            |fault| format!("git's data cannot be read, so tracked files may count as ignored: {fault}");
        faults.into_iter().flatten().map(warn).collect()
    }

    fn git(&self) -> Option<gix::Repository> {
        Some(self.git.as_ref().ok()?.as_ref()?.to_thread_local())
    }

    pub fn head(&self) -> Option<ObjectId> {
        self.git()?.head().ok()?.id().map(gix::Id::detach)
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
        let Some(git) = self.git() else { return vec![self.root.join(".git/info/exclude")] };
        let configured = git.config_snapshot().trusted_path("core.excludesFile").ok().flatten();
        let personal = configured.map(|path| self.root.join(path)).or_else(|| {
            let config = std::env::var_os("XDG_CONFIG_HOME").filter(|value| !value.is_empty());
            let config = config.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".config")))?;
            Some(config.join("git/ignore"))
        });
        personal.into_iter().chain([git.common_dir().join("info/exclude")]).collect()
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

    fn entry(&self, path: &BStr) -> Option<&gix::index::Entry> {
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

    /// Whether a sparse checkout leaves this path out of the worktree.
    pub fn is_sparse(&self, path: &BStr) -> bool {
        let skipped = |path: &BStr| self.entry(path).is_some_and(|e| e.flags.contains(Flags::SKIP_WORKTREE));
        skipped(path)
            || disk::ancestors(path).any(|folder| skipped([folder, &b"/"[..]].concat().as_slice().into()))
    }

    /// The blob that git has staged for a file, if the file has not been touched since.
    pub fn staged(&self, path: &BStr, stat: &Stat) -> Option<Id> {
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
        untouched.then(|| entry.id.as_ref().into())
    }

    /// The repository's commits, or why there are none to compare with.
    pub fn commits(&self) -> Result<Commits<'_>> {
        let root = self.root.display();
        match &self.git {
            Ok(Some(git)) => Ok(Commits { repository: self, git: git.to_thread_local() }),
            Ok(None) => Err(Error::new(
                ErrorKind::NotFound,
                format!("{root} is not a git repository, so only a checkpoint can be the baseline"),
            )),
            Err(fault) => Err(self.unreadable(fault)),
        }
    }

    fn unreadable(&self, cause: impl std::fmt::Display) -> Error {
        Error::io(&self.root.join(".git"), cause)
    }
}

pub struct Commits<'a> {
    repository: &'a Repository,
    git: gix::Repository,
}

impl Commits<'_> {
    fn checked<T>(&self, result: Result<T, impl std::fmt::Display>) -> Result<T> {
        result.map_err(|cause| self.repository.unreadable(cause))
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        Ok(self.checked(self.git.head())?.id().map(gix::Id::detach))
    }

    /// The last commit that `HEAD` shares with a main branch. On one itself, the last that was pushed.
    pub fn branch_start(&self) -> Result<Option<ObjectId>> {
        let Some(head) = self.head()? else { return Ok(None) };
        let configured = self.git.config_snapshot().string("init.defaultBranch").map(|name| name.to_string());
        let mut names: Vec<&str> = configured.as_deref().into_iter().chain(MAIN_BRANCHES).collect();
        let current = self.checked(self.git.head_name())?.map(|name| name.shorten().to_string());
        let on_main = current.as_deref().filter(|current| names.contains(current));

        let mut refs = Vec::new();
        if let Some(main) = on_main {
            names = vec![main];
        } else {
            refs.extend(names.iter().map(|name| format!("refs/heads/{name}")));
            names.push("HEAD");
        }
        for remote in REMOTES {
            refs.extend(names.iter().map(|name| format!("refs/remotes/{remote}/{name}")));
        }
        let tip = |name: &String| {
            Some(self.git.find_reference(name.as_str()).ok()?.into_fully_peeled_id().ok()?.detach())
        };
        let tips: Vec<_> = refs.iter().filter_map(tip).collect();
        let bases =
            if tips.is_empty() { Vec::new() } else { self.checked(self.git.merge_bases_many(head, &tips))? };
        match bases.first() {
            Some(base) => Ok(Some(base.detach())),
            None if on_main.is_some() => Ok(Some(head)),
            None => {
                let names = MAIN_BRANCHES.join(", ");
                let message =
                    format!("cannot tell where this branch began: it shares no commit with any of {names}");
                Err(Error::new(ErrorKind::NotFound, message))
            }
        }
    }

    /// The files, symlinks and submodules of a commit.
    pub fn files(&self, commit: ObjectId) -> Result<BTreeMap<BString, (EntryKind, Id)>> {
        let commit = self.checked(self.git.find_commit(commit))?;
        let mut pending = vec![(BString::default(), self.checked(commit.tree_id())?.detach())];
        let mut files = BTreeMap::new();
        while let Some((folder, tree)) = pending.pop() {
            for entry in self.checked(self.git.find_tree(tree))?.iter() {
                let entry = self.checked(entry)?;
                let path = disk::join(&folder, entry.filename());
                match entry.mode().kind() {
                    EntryKind::Tree => pending.push((path, entry.object_id())),
                    kind => _ = files.insert(path, (kind, entry.oid().into())),
                }
            }
        }
        Ok(files)
    }

    pub fn blob(&self, id: Id) -> Result<Vec<u8>> {
        Ok(self.checked(self.git.find_blob(id.to_git()))?.take_data())
    }

    /// Whether git stores this file in another form than it has in the worktree, as with line endings.
    pub fn converts(&self, path: &BStr) -> bool {
        let by_setting = self.repository.setting("core.autocrlf") == Some(true)
            || self.git.config_snapshot().string("core.autocrlf").is_some_and(|value| value == "input");
        by_setting
            || self.repository.entry(path).is_some_and(|entry| {
                let stored = self.git.find_header(entry.id).map(|header| header.size());
                stored.is_ok_and(|stored| stored < u64::from(entry.stat.size))
            })
    }
}
