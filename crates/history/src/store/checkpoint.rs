//! A checkpoint as a commit.
//!
//! It has no parents, and is named in `packed-refs`. Its tree has the worktree under `files/` and the
//! listings under `records/`, and its message ends in a [`Record`].

use std::io;

use gix::objs::Kind;
use gix::objs::tree::EntryKind;
use instructd_proto::wire::history::CheckpointInfo;
use serde::{Deserialize, Serialize};

use super::layout::REFS;
use super::objects::damaged;
use super::{Objects, PackWriter, Packing, encode_tree};
use crate::disk;
use crate::listing::{FolderObjects, Id};

const REF_PREFIX: &str = "refs/checkpoints/";
const ID_DIGITS: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    pub label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
    /// For an undo checkpoint, the root of the checkpoint that its rewind went to.
    pub rewound_to: Option<FolderObjects>,
    /// When it was asked for, in nanoseconds since 1970. No file was looked at before that.
    pub started: i64,
    pub head: Option<String>,
    pub files: u64,
    pub root: FolderObjects,
    /// The blob of its [`Late`](crate::listing::Late) paths, if it has any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub late: Option<Id>,
}

impl Record {
    pub fn is_undo(&self) -> bool {
        self.rewound_to.is_some()
    }

    pub fn seconds(&self) -> i64 {
        self.started / disk::NANOS_PER_SECOND
    }
}

#[derive(Clone)]
pub struct Checkpoint {
    /// Gives the order, which the clock cannot be trusted to do.
    pub(super) number: u64,
    pub commit: Id,
    pub record: Record,
}

impl Checkpoint {
    pub fn id(&self) -> String {
        self.commit.to_git().to_hex_with_len(ID_DIGITS).to_string()
    }

    pub fn info(&self) -> CheckpointInfo {
        let record = &self.record;
        CheckpointInfo {
            checkpoint: self.id(),
            label: record.label.clone(),
            author: record.author.clone(),
            created: record.seconds(),
            undo: record.is_undo(),
            files: record.files,
            head: record.head.clone(),
        }
    }

    /// Adds the commit to `pack`, which has all that `record` names and the store lacks.
    pub(super) fn write(pack: &PackWriter, number: u64, record: Record) -> io::Result<Self> {
        let add = |kind, bytes: &[u8]| {
            let id = Id::of(kind, bytes)?;
            pack.add(id, kind, bytes, Packing::Plain).map(|()| id)
        };
        let files = record.root.files.map_or_else(|| add(Kind::Tree, b""), Ok)?;
        let top =
            [(&b"files"[..], EntryKind::Tree, files), (b"records", EntryKind::Tree, record.root.records)];
        let rewound_to = record.rewound_to.map(|root| (&b"rewound-to"[..], EntryKind::Tree, root.records));
        let late = record.late.map(|blob| (&b"late"[..], EntryKind::Blob, blob));
        let tree = add(Kind::Tree, &encode_tree(top.into_iter().chain(rewound_to).chain(late))?)?.to_git();

        let signature = format!("instructd <> {} +0000", record.seconds());
        let json = serde_json::to_string(&record)?;
        let text = format!(
            "tree {tree}\nauthor {signature}\ncommitter {signature}\n\nCheckpoint {number}\n\n{json}\n"
        );
        Ok(Self { number, commit: add(Kind::Commit, text.as_bytes())?, record })
    }

    pub(super) fn ref_line(&self) -> String {
        format!("{} {REF_PREFIX}{:010}\n", self.commit.to_git(), self.number)
    }

    pub(super) fn read(objects: &Objects, ref_line: &str) -> io::Result<Self> {
        let parsed = ref_line.split_once(' ').and_then(|(id, name)| {
            let id = gix::ObjectId::from_hex(id.as_bytes()).ok()?;
            Some((Id::from(id.as_ref()), name.strip_prefix(REF_PREFIX)?.parse().ok()?))
        });
        let (commit, number) =
            parsed.ok_or_else(|| damaged(format!("{REFS} has a line that names no checkpoint")))?;
        let (_, text) = objects.read(commit)?;
        let json = text.trim_ascii_end().rsplit(|byte| *byte == b'\n').next().unwrap_or_default();
        Ok(Self { number, commit, record: serde_json::from_slice(json).map_err(damaged)? })
    }
}
