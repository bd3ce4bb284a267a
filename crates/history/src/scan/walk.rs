//! The first pass of a scan: lists a worktree, in parallel, and reads no file but the ignore rules.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gix::bstr::{BStr, BString};
use gix::objs::Kind;
use instructd_proto::limits::{
    CHECKPOINT_DEPTH, CHECKPOINT_FILE_BYTES, CHECKPOINT_PATHS, SEARCHED_ENTRIES, SEARCHED_PATHS,
};
use instructd_proto::wire::{Error, ErrorKind, Result};
use rayon::prelude::*;
use rustix::fs::FileType;

use super::findings::{Findings, List};
use super::rules::Rules;
use super::{Scan, Survey, search};
use crate::disk::{self, Stat};
use crate::listing::{Entry, File, Folder, FolderObjects, Id, LeftOut, Link, Listing, Node};

/// Rewinding these would undo commits.
const OTHER_VERSION_CONTROL: [&[u8]; 4] = [b".hg", b".jj", b".sl", b".svn"];

/// A walk under way.
pub(super) struct Walk<'a> {
    pub(super) scan: &'a Scan<'a>,
    pub(super) survey: Survey,
    off_limits: Vec<BString>,
    paths: AtomicU64,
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
    pub(super) fn run(scan: &'a Scan<'a>) -> Result<Survey> {
        let history = scan.history;
        let failed = |cause| Error::io(&history.root, cause);
        let started = scan.asked.unwrap_or_else(disk::now);
        let rules = Rules::outermost(scan.repository).map_err(failed)?;
        let root = history.open_root()?;
        let names = disk::names_in(&root, CHECKPOINT_PATHS as usize + 1).map_err(failed)?;

        let findings =
            Findings { keeps_nodes: scan.baseline.is_some() || scan.as_git, ..Findings::default() };
        let survey = Survey { started, root: FolderObjects::UNREAD, unread: List::default(), findings };
        let walk = Self { scan, survey, off_limits: scan.off_limits(), paths: AtomicU64::new(0) };
        let place = Place { folder: &root, path: "".into(), depth: 0, reach: Reach::Rules(&rules) };
        let root = walk.list(place, names, true, scan.newest().map(|record| record.root))?;
        Ok(Survey { root, ..walk.survey })
    }

    /// `held` is false for a folder that is only searched for instruction files.
    fn list(
        &self,
        place: Place,
        mut names: Vec<(Vec<u8>, FileType)>,
        held: bool,
        cached: Option<FolderObjects>,
    ) -> Result<FolderObjects> {
        if self.paths.fetch_add(names.len() as u64, Relaxed) + names.len() as u64 > CHECKPOINT_PATHS {
            let message = format!(
                "{} has more than {CHECKPOINT_PATHS} files and folders: list what is generated in .gitignore",
                self.scan.history.root
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        // The names have been read by now, so this also notices a change in the middle of that.
        let is_late = held
            && self.scan.asked.is_some()
            && Stat::of(place.folder).is_ok_and(|it| self.scan.is_late(&it));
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

        let before = self.scan.stored_listing(cached)?;
        let entries = names.into_par_iter().map(|(name, kind)| {
            let cached = before.get(&name);
            self.entry(place, name, kind, cached, before.rules == rules)
        });
        let entries = entries.collect::<Vec<_>>().into_iter().filter_map(Result::transpose);
        let listing = Listing { rules, entries: entries.collect::<Result<_>>()? };

        if is_late {
            let names = listing.entries.iter().map(|entry| (entry.name.clone(), entry.is_folder));
            self.survey.findings.late_folders.push((place.path.into(), names.collect()));
        }
        match cached {
            Some(cached) if listing == before => {
                self.survey.findings.settle(place.path, listing);
                Ok(cached)
            }
            _ => {
                self.survey.unread.push((place.path.into(), listing));
                Ok(FolderObjects::UNREAD)
            }
        }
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
            _ if wanted() => self.file(place.folder, &name, path, cached)?,
            _ => Some(Node::LeftOut(LeftOut::Ignored)),
        };
        if node.is_none() && held && self.scan.asked.is_some() {
            self.survey.findings.late_files.push(path.into());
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
            Err(cause) => return self.scan.unreadable(path, cause),
        };
        // Git still looks into a repository that was made in a folder which it tracks.
        if names.iter().any(|(name, _)| name == b".git")
            && !(self.scan.as_git && self.scan.repository.tracks(path, true))
        {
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
            self.list(place, names, held, cached.and_then(Node::as_folder).map(|cached| cached.objects))?;
        Ok(Some(Node::Folder(Folder { permissions: stat.permissions(), searched_only: !held, objects })))
    }

    fn link(&self, place: Place, name: &[u8], path: &BStr, wanted: bool) -> Result<Option<Node>> {
        let texts = if self.scan.as_git { Vec::new() } else { self.linked_texts(path)? };
        if !wanted && texts.is_empty() {
            return Ok(Some(Node::LeftOut(LeftOut::Ignored)));
        }
        let target = match disk::read_link(place.folder, name) {
            Ok(target) => target,
            Err(cause) => return self.scan.unreadable(path, cause),
        };
        if self.scan.asked.is_some()
            && Stat::at(place.folder, name).ok().is_none_or(|it| self.scan.is_late(&it))
        {
            self.survey.findings.late_files.push(path.into());
        }
        let id = Id::of(Kind::Blob, &target).map_err(|cause| self.failure(path, cause))?;
        Ok(Some(Node::Link(Link { id, target, texts })))
    }

    pub(super) fn file(
        &self,
        folder: impl AsFd,
        name: &[u8],
        path: &BStr,
        cached: Option<&Node>,
    ) -> Result<Option<Node>> {
        let stat = match Stat::at(folder, name) {
            Ok(stat) if stat.kind() == FileType::RegularFile => stat,
            Ok(_) => return Ok(Some(Node::LeftOut(LeftOut::NotAFile))),
            Err(cause) => return self.scan.unreadable(path, cause),
        };
        if self.scan.is_late(&stat) {
            self.survey.findings.late_files.push(path.into());
        }
        if stat.size > CHECKPOINT_FILE_BYTES {
            return Ok(Some(Node::LeftOut(LeftOut::TooLarge)));
        }
        Ok(Some(Node::File(File { id: self.scan.stored_id(cached, &stat).unwrap_or(Id::UNREAD), stat })))
    }

    fn failure(&self, path: &BStr, cause: io::Error) -> Error {
        Error::io(&self.scan.history.absolute(path), cause)
    }
}
