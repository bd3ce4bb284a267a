//! The second pass of a scan: reads the files that the walk found no stored bytes for.
//!
//! A file may have changed since the walk. Its earlier bytes are taken only from a copy that was made
//! under the very `stat` that the walk saw, since any other copy may lack an edit made before the request.

use std::collections::HashMap;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

use gix::bstr::{BStr, BString};
use instructd_proto::wire::Result;
use rayon::prelude::*;
use rustix::io::Errno;

use super::findings::Findings;
use super::{Scan, Survey};
use crate::Progress;
use crate::disk::{self, Stat};
use crate::listing::{Entry, File, FolderObjects, Id, Link, LinkedText, Listing, Node};
use crate::repository::Converter;

pub(super) struct Capture<'a> {
    scan: &'a Scan<'a>,
    findings: &'a Findings,
    unread: Mutex<HashMap<BString, Listing>>,
    /// Made only once a file turns out to have changed.
    git: OnceLock<Option<Mutex<Converter<'a>>>>,
    files_read: AtomicU64,
    bytes_read: AtomicU64,
}

/// An open folder, or why it can no longer be opened.
type Opened<'a> = Result<BorrowedFd<'a>, Errno>;

impl<'a> Capture<'a> {
    pub(super) fn run(scan: &'a Scan<'a>, survey: &'a Survey) -> Result<FolderObjects> {
        let capture = Self {
            scan,
            findings: &survey.findings,
            unread: Mutex::new(survey.unread.take().into_iter().collect()),
            git: OnceLock::new(),
            files_read: AtomicU64::new(0),
            bytes_read: AtomicU64::new(0),
        };
        match survey.root {
            FolderObjects::UNREAD => {
                let cached = scan.newest().map(|record| record.root);
                capture.folder(Ok(scan.history.open_root()?.as_fd()), "".into(), cached)
            }
            stored => Ok(stored),
        }
    }

    fn folder(&self, folder: Opened, path: &BStr, cached: Option<FolderObjects>) -> Result<FolderObjects> {
        let surveyed = self.unread.lock().expect("no thread panicked").remove(path);
        let Listing { rules, entries } = surveyed.expect("the walk keeps each listing that it marks unread");
        let before = self.scan.stored_listing(cached)?;
        let entries = entries.into_par_iter().map(|entry| {
            let cached = before.get(&entry.name).map(|cached| &cached.node);
            let path = disk::join(path, &entry.name);
            let node = self.node(folder, &entry.name, path.as_ref(), entry.node, cached)?;
            Ok(node.map(|node| Entry { node, ..entry }))
        });
        let entries = entries.collect::<Vec<_>>().into_iter().filter_map(Result::transpose);
        let listing = Listing { rules, entries: entries.collect::<Result<_>>()? };
        let objects = match cached {
            Some(cached) if listing == before => cached,
            _ => self.scan.put_folder(&listing)?,
        };
        self.findings.settle(path, listing);
        Ok(objects)
    }

    /// `None` if the name has gone since the walk.
    fn node(
        &self,
        folder: Opened,
        name: &[u8],
        path: &BStr,
        node: Node,
        cached: Option<&Node>,
    ) -> Result<Option<Node>> {
        Ok(Some(match node {
            Node::File(File { id: Id::UNREAD, stat }) => match self.scan.stored_id(cached, &stat) {
                Some(id) => Node::File(File { id, stat }),
                None => return self.file(folder, name, path, stat),
            },
            Node::Link(Link { target, texts, .. }) => {
                Node::Link(Link { id: self.scan.put_blob(&target)?, target, texts: self.texts(path, texts)? })
            }
            Node::Folder(mut inner) if inner.objects == FolderObjects::UNREAD => {
                let opened = folder.and_then(|folder| open_folder(folder, name));
                let opened = opened.as_ref().map(AsFd::as_fd).map_err(|errno| *errno);
                let cached = cached.and_then(Node::as_folder).map(|cached| cached.objects);
                inner.objects = self.folder(opened, path, cached)?;
                Node::Folder(inner)
            }
            complete => complete,
        }))
    }

    fn texts(&self, link: &BStr, surveyed: Vec<LinkedText>) -> Result<Vec<LinkedText>> {
        let mut texts = Vec::new();
        for text in surveyed {
            let path = disk::join(link, &text.below);
            match self.file(Ok(rustix::fs::CWD), &text.real_path, path.as_ref(), text.file.stat)? {
                Some(Node::File(file)) => texts.push(LinkedText { file, ..text }),
                Some(Node::LeftOut(why)) => self.findings.note_left_out(path, why),
                _ => {}
            }
        }
        Ok(texts)
    }

    fn file(&self, folder: Opened, name: &[u8], path: &BStr, surveyed: Stat) -> Result<Option<Node>> {
        let read = folder.map_err(io::Error::from).and_then(|folder| disk::read_file(folder, name));
        // This looks after the read, so that it also notices a write in the middle of it.
        let held_still =
            || folder.is_ok_and(|it| Stat::at(it, name).is_ok_and(|now| now.is_same_version(&surveyed)));
        if self.scan.asked.is_some() && !held_still() {
            match self.staged_bytes(path, &surveyed) {
                Some(bytes) => return self.put(&bytes, surveyed),
                None => self.findings.late_files.push(path.into()),
            }
        }
        match read {
            Ok((bytes, stat)) => self.put(&bytes, stat),
            Err(cause) => self.scan.unreadable(path, cause),
        }
    }

    /// What the file held when it had this `stat`, if git has staged exactly that.
    fn staged_bytes(&self, path: &BStr, stat: &Stat) -> Option<Vec<u8>> {
        let repository = self.scan.repository;
        let id = repository.staged(path, stat)?;
        let git = self.git.get_or_init(|| Converter::new(repository).ok().map(Mutex::new));
        git.as_ref()?.lock().expect("no thread panicked").unconverted_blob(path, id, stat.size)
    }

    fn put(&self, bytes: &[u8], stat: Stat) -> Result<Option<Node>> {
        let id = self.scan.put_blob(bytes)?;
        (self.scan.history.settings.progress)(Progress::Reading {
            files: self.files_read.fetch_add(1, Relaxed) + 1,
            bytes: self.bytes_read.fetch_add(stat.size, Relaxed) + stat.size,
        });
        Ok(Some(Node::File(File { id, stat })))
    }
}

/// The error is one that each file in the folder can have a copy of.
fn open_folder(parent: BorrowedFd, name: &[u8]) -> Result<OwnedFd, Errno> {
    disk::open_folder(parent, name).map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::IO))
}
