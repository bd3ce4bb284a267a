//! What the threads of a scan gather, over both of its passes.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use gix::bstr::{BStr, BString};
use instructd_proto::wire::history::PathSkipReason;

use crate::disk;
use crate::listing::{LeftOut, Listing, Node};

#[derive(Default)]
pub(super) struct Findings {
    /// Whether to fill `nodes`.
    pub keeps_nodes: bool,
    pub held: AtomicU64,
    pub nodes: List<(BString, Node)>,
    pub skipped: List<(BString, PathSkipReason, String)>,
    /// The files and symlinks that changed after the checkpoint was asked for, beyond recovery.
    pub late_files: List<BString>,
    /// The folders that changed before they were listed, each with its names and which of those are folders.
    pub late_folders: List<(BString, HashMap<Vec<u8>, bool>)>,
}

impl Findings {
    /// Counts in a listing that will not change any more.
    pub fn settle(&self, folder: &BStr, listing: Listing) {
        let mut held = 0;
        for entry in &listing.entries {
            match entry.node {
                Node::File(_) | Node::Link(_) => held += 1,
                Node::LeftOut(LeftOut::Ignored) | Node::Folder(_) => {}
                Node::LeftOut(why) => self.note_left_out(disk::join(folder, &entry.name), why),
            }
        }
        self.held.fetch_add(held, Relaxed);
        if self.keeps_nodes {
            self.nodes.extend(listing.entries.into_iter().map(|it| (disk::join(folder, &it.name), it.node)));
        }
    }

    pub fn note_left_out(&self, path: BString, why: LeftOut) {
        let (reason, words) = why.describe();
        let advice = match why {
            LeftOut::NestedRepository | LeftOut::Submodule => "; it can have checkpoints of its own",
            _ => "",
        };
        self.skipped.push((path, reason, format!("it is {words}{advice}")));
    }
}

/// A list that several threads add to.
pub(super) struct List<T>(Mutex<Vec<T>>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> List<T> {
    pub fn push(&self, item: T) {
        self.extend([item]);
    }

    pub fn extend(&self, items: impl IntoIterator<Item = T>) {
        self.0.lock().expect("no thread panicked").extend(items);
    }

    pub fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.0.lock().expect("no thread panicked"))
    }
}
