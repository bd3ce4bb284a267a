//! Walks a worktree, in parallel, and reads only the files that the newest checkpoint cannot vouch for.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gix::bstr::{BStr, BString};
use instructd_proto::limits::{CHECKPOINT_DEPTH, CHECKPOINT_PATHS, SEARCHED_ENTRIES, SEARCHED_PATHS};
use instructd_proto::wire::history::{PathSkipReason, SkippedPath};
use instructd_proto::wire::{Error, ErrorKind, Result};
use rayon::prelude::*;
use rustix::fs::FileType;

use super::rules::Rules;
use super::{Scan, Scanned, search};
use crate::Progress;
use crate::disk::{self, Stat};
use crate::listing::{Entry, File, Folder, FolderObjects, LeftOut, Link, Listing, Node};

/// Rewinding these would undo commits.
const OTHER_VERSION_CONTROL: [&[u8]; 4] = [b".hg", b".jj", b".sl", b".svn"];

/// A scan under way.
pub(super) struct Walk<'a> {
    pub(super) scan: Scan<'a>,
    /// When the checkpoint that serves as the stat cache was begun.
    cached_at: i64,
    off_limits: Vec<BString>,
    counts: Counts,
    skipped: Mutex<Vec<SkippedPath>>,
    nodes: Mutex<Vec<(BString, Node)>>,
}

#[derive(Default)]
struct Counts {
    paths: AtomicU64,
    held: AtomicU64,
    files_read: AtomicU64,
    bytes_read: AtomicU64,
}

/// An open folder of the worktree.
#[derive(Clone, Copy)]
struct Place<'a> {
    folder: &'a OwnedFd,
    path: &'a BStr,
    depth: usize,
    reach: Reach<'a>,
}

/// How the entries of a folder are chosen.
#[derive(Clone, Copy)]
enum Reach<'a> {
    Rules(&'a Rules<'a>),
    /// All are ignored, and each folder among them is searched if it is small.
    Ignored,
    /// As `Ignored`, in a folder that was too large as a whole. What is still too large is not split again.
    Split,
    /// All are ignored, and known to be few.
    Small,
}

impl<'a> Walk<'a> {
    pub(super) fn run(scan: Scan<'a>) -> Result<Scanned> {
        let history = scan.history;
        let failed = |cause| Error::io(&history.root, cause);
        let started = disk::now();
        let newest = scan.store.and_then(|store| store.checkpoints().last()).map(|newest| &newest.record);
        let rules = Rules::outermost(scan.repository).map_err(failed)?;
        let root = history.open_root()?;
        let names = disk::names_in(&root, CHECKPOINT_PATHS as usize + 1).map_err(failed)?;

        let walk = Self {
            off_limits: scan.off_limits(),
            scan,
            cached_at: newest.map_or(0, |record| record.started),
            counts: Counts::default(),
            skipped: Mutex::default(),
            nodes: Mutex::default(),
        };
        let place = Place { folder: &root, path: "".into(), depth: 0, reach: Reach::Rules(&rules) };
        let root = walk.list(place, names, newest.map(|record| record.root))?;

        let mut skipped = walk.skipped.into_inner().expect("no thread panicked");
        skipped.sort_by(|a, b| a.path.cmp(&b.path));
        skipped.dedup();
        let snapshot = walk.nodes.into_inner().expect("no thread panicked").into_iter().collect();
        Ok(Scanned { started, root, files: walk.counts.held.into_inner(), skipped, snapshot })
    }

    fn list(
        &self,
        place: Place,
        mut names: Vec<(Vec<u8>, FileType)>,
        cached: Option<FolderObjects>,
    ) -> Result<FolderObjects> {
        if self.counts.paths.fetch_add(names.len() as u64, Relaxed) + names.len() as u64 > CHECKPOINT_PATHS {
            let message = format!(
                "{} has more than {CHECKPOINT_PATHS} files and folders: list what is generated in .gitignore",
                self.scan.history.root
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        names.retain(|(name, _)| name != b".git");
        names.sort_unstable_by(|a, b| a.0.cmp(&b.0));

        let own_rules = match place.reach {
            Reach::Rules(rules) if names.iter().any(|(name, _)| name == b".gitignore") => {
                let text = disk::read_file(place.folder, b".gitignore").ok();
                let rules = text.map(|(text, _)| rules.with(&text, place.path)).transpose();
                rules.map_err(|cause| self.failure(place.path, cause))?
            }
            _ => None,
        };
        let place = Place { reach: own_rules.as_ref().map_or(place.reach, Reach::Rules), ..place };
        let rules = if let Reach::Rules(rules) = place.reach { rules.hash } else { 0 };

        let before = self.scan.store.zip(cached).map(|(store, cached)| store.objects.listing(cached));
        let before = before.transpose().map_err(|cause| self.scan.store_failure(cause))?.unwrap_or_default();
        let entries = names.into_par_iter().map(|(name, kind)| {
            let cached = before.get(&name);
            self.entry(place, name, kind, cached, before.rules == rules)
        });
        let entries = entries.collect::<Vec<_>>().into_iter().filter_map(Result::transpose);
        let listing = Listing { rules, entries: entries.collect::<Result<_>>()? };

        let held = listing.entries.iter().filter(|entry| matches!(entry.node, Node::File(_) | Node::Link(_)));
        self.counts.held.fetch_add(held.count() as u64, Relaxed);
        let objects = match cached {
            Some(cached) if listing == before => cached,
            _ => self.scan.put_folder(&listing)?,
        };
        if self.scan.baseline.is_some() || self.scan.as_git {
            let nodes =
                listing.entries.into_iter().map(|entry| (disk::join(place.path, &entry.name), entry.node));
            self.nodes.lock().expect("no thread panicked").extend(nodes);
        }
        Ok(objects)
    }

    /// `None` if the name has gone since the folder was read.
    fn entry(
        &self,
        place: Place,
        name: Vec<u8>,
        kind: FileType,
        cached: Option<&Entry>,
        same_rules: bool,
    ) -> Result<Option<Entry>> {
        let path = disk::join(place.path, &name);
        let path = path.as_ref();
        let kind = match kind {
            FileType::Unknown => Stat::at(place.folder, &name).map_or(kind, |stat| stat.kind()),
            known => known,
        };
        let is_folder = kind == FileType::Directory;
        let cached = cached.filter(|cached| cached.is_folder == is_folder);
        let ignored = match (place.reach, cached) {
            (Reach::Rules(_), Some(cached)) if same_rules => cached.ignored,
            (Reach::Rules(rules), _) => rules.ignore(path, is_folder),
            _ => true,
        };
        let cached = cached.map(|cached| &cached.node);
        let held =
            !ignored || self.scan.repository.tracks(path, is_folder) || self.baseline_holds(path, is_folder);
        let wanted = || held || (!self.scan.as_git && self.scan.history.is_instruction(path));

        let node = match kind {
            FileType::Directory => self.folder(place, &name, path, ignored, held, cached)?,
            FileType::Symlink => self.link(place, &name, path, wanted())?,
            _ if wanted() => self.file(place, &name, path, cached)?,
            _ => Some(Node::LeftOut(LeftOut::Ignored)),
        };
        if let Some(Node::LeftOut(why)) = node {
            self.note_left_out(path, why);
        }
        Ok(node.map(|node| Entry { name, is_folder, ignored, node }))
    }

    fn in_baseline(&self, path: &BStr, fits: impl Fn(&Node) -> bool) -> bool {
        self.scan.baseline.is_some_and(|baseline| baseline.held(path).any(fits))
    }

    fn baseline_holds(&self, path: &BStr, is_folder: bool) -> bool {
        self.in_baseline(path, |node| {
            !is_folder || node.as_folder().is_some_and(|folder| !folder.searched_only)
        })
    }

    fn folder(
        &self,
        parent: Place,
        name: &[u8],
        path: &BStr,
        ignored: bool,
        held: bool,
        cached: Option<&Node>,
    ) -> Result<Option<Node>> {
        let left_out = |why| Ok(Some(Node::LeftOut(if held { why } else { LeftOut::Ignored })));
        let needed = held || self.in_baseline(path, |node| node.as_folder().is_some());
        if self.off_limits.iter().any(|folder| folder == path)
            || OTHER_VERSION_CONTROL.contains(&name)
            || (!needed && (self.scan.as_git || search::is_never_searched(name)))
        {
            return Ok(Some(Node::LeftOut(LeftOut::Ignored)));
        }
        if parent.depth >= CHECKPOINT_DEPTH {
            return left_out(LeftOut::TooDeep);
        }
        let opened = disk::open_folder(parent.folder, name).and_then(|folder| {
            let limit = if needed || matches!(parent.reach, Reach::Small) {
                CHECKPOINT_PATHS as usize
            } else {
                SEARCHED_PATHS
            };
            Ok((Stat::of(&folder)?, disk::names_in(&folder, limit + 1)?, folder))
        });
        let (stat, names, folder) = match opened {
            Ok(opened) => opened,
            Err(_) if !needed => return left_out(LeftOut::Ignored),
            Err(cause) => return self.unread(path, cause),
        };
        if names.iter().any(|(name, _)| name == b".git") {
            let submodule = self.scan.repository.is_submodule(path);
            return left_out(if submodule { LeftOut::Submodule } else { LeftOut::NestedRepository });
        }

        let reach = match parent.reach {
            reach if !ignored => reach,
            _ if needed => Reach::Ignored,
            Reach::Small => Reach::Small,
            _ if names.len() > SEARCHED_PATHS => return left_out(LeftOut::Ignored),
            _ if search::files_below(&folder).is_some() => Reach::Small,
            Reach::Rules(_) | Reach::Ignored if names.len() <= SEARCHED_ENTRIES => Reach::Split,
            _ => return left_out(LeftOut::Ignored),
        };
        let place = Place { folder: &folder, path, depth: parent.depth + 1, reach };
        let objects =
            self.list(place, names, cached.and_then(Node::as_folder).map(|cached| cached.objects))?;
        Ok(Some(Node::Folder(Folder { permissions: stat.permissions(), searched_only: !held, objects })))
    }

    fn link(&self, place: Place, name: &[u8], path: &BStr, wanted: bool) -> Result<Option<Node>> {
        let texts = if self.scan.as_git { Vec::new() } else { self.linked_texts(path)? };
        if !wanted && texts.is_empty() {
            return Ok(Some(Node::LeftOut(LeftOut::Ignored)));
        }
        match disk::read_link(place.folder, name) {
            Ok(target) => Ok(Some(Node::Link(Link { id: self.scan.put_blob(&target)?, target, texts }))),
            Err(cause) => self.unread(path, cause),
        }
    }

    fn file(&self, place: Place, name: &[u8], path: &BStr, cached: Option<&Node>) -> Result<Option<Node>> {
        let stat = match Stat::at(place.folder, name) {
            Ok(stat) if stat.kind() == FileType::RegularFile => stat,
            Ok(_) => return Ok(Some(Node::LeftOut(LeftOut::NotAFile))),
            Err(cause) => return self.unread(path, cause),
        };
        let staged = self.scan.as_git.then(|| self.scan.repository.staged(path, &stat)).flatten();
        let cached = cached.and_then(Node::as_file);
        let cached = cached.filter(|cached| cached.stat == stat && stat.settled_before(self.cached_at));
        match staged.or(cached.map(|cached| cached.id)) {
            Some(id) => Ok(Some(Node::File(File { id, stat }))),
            None => self.read(place.folder, name, path),
        }
    }

    pub(super) fn read(&self, folder: impl AsFd, name: &[u8], path: &BStr) -> Result<Option<Node>> {
        let (bytes, stat) = match disk::read_file(folder, name) {
            Ok(read) => read,
            Err(cause) => return self.unread(path, cause),
        };
        let id = self.scan.put_blob(&bytes)?;
        (self.scan.history.settings.progress)(Progress::Reading {
            files: self.counts.files_read.fetch_add(1, Relaxed) + 1,
            bytes: self.counts.bytes_read.fetch_add(stat.size, Relaxed) + stat.size,
        });
        Ok(Some(Node::File(File { id, stat })))
    }

    /// What stands for a path that could not be read. A fault of the machine ends the scan instead.
    fn unread(&self, path: &BStr, cause: io::Error) -> Result<Option<Node>> {
        use io::ErrorKind::{FileTooLarge, InvalidInput, NotADirectory, NotFound, PermissionDenied};
        let changed_type = cause.raw_os_error() == Some(rustix::io::Errno::LOOP.raw_os_error());
        match cause.kind() {
            NotFound => Ok(None),
            FileTooLarge => Ok(Some(Node::LeftOut(LeftOut::TooLarge))),
            PermissionDenied | InvalidInput | NotADirectory => Ok(Some(Node::LeftOut(LeftOut::Unreadable))),
            _ if changed_type => Ok(Some(Node::LeftOut(LeftOut::Unreadable))),
            _ => Err(self.failure(path, cause)),
        }
    }

    pub(super) fn note_left_out(&self, path: &BStr, why: LeftOut) {
        if why != LeftOut::Ignored {
            let (reason, words) = why.describe();
            let advice = match why {
                LeftOut::NestedRepository | LeftOut::Submodule => "; it can have checkpoints of its own",
                _ => "",
            };
            self.skip(path, reason, format!("it is {words}{advice}"));
        }
    }

    pub(super) fn skip(&self, path: &BStr, reason: PathSkipReason, message: String) {
        let path = self.scan.history.absolute(path);
        self.skipped.lock().expect("no thread panicked").push(SkippedPath { path, reason, message });
    }

    fn failure(&self, path: &BStr, cause: io::Error) -> Error {
        Error::io(&self.scan.history.absolute(path), cause)
    }
}
