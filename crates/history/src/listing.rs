//! What a checkpoint knows about one folder.
//!
//! A git tree has no room for full modes, inodes, empty folders or what was left out, so each folder
//! also gets a listing. The listings of the newest checkpoint are the stat cache of the next.
//! These types are a stored format: any change to them needs a new store version.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use gix::bstr::{BStr, BString};
use instructd_proto::limits::{CHECKPOINT_DEPTH, CHECKPOINT_FILE_BYTES};
use instructd_proto::wire::history::PathSkipReason;
use serde::{Deserialize, Serialize};

use crate::disk::{self, Stat};
use crate::tuning::MIB;
use crate::version::LINK_MODE;

/// The id of a git object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Id([u8; 20]);

impl Id {
    /// Stands for bytes that a scan has yet to read. It is never stored.
    pub const UNREAD: Self = Self([0; 20]);

    pub fn of(kind: gix::objs::Kind, bytes: &[u8]) -> std::io::Result<Self> {
        let id =
            gix::objs::compute_hash(gix::hash::Kind::Sha1, kind, bytes).map_err(std::io::Error::other)?;
        Ok(id.as_ref().into())
    }

    pub fn to_git(self) -> ObjectId {
        self.0.into()
    }
}

impl From<&gix::oid> for Id {
    fn from(id: &gix::oid) -> Self {
        Self(id.as_bytes().try_into().expect("a store uses SHA-1, whatever the user's repository does"))
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// A hash of the ignore rules in force. While it holds, so does each entry's `ignored`.
    pub rules: u64,
    /// Sorted by name.
    pub entries: Vec<Entry>,
}

impl Listing {
    pub fn get(&self, name: &[u8]) -> Option<&Entry> {
        let found = self.entries.binary_search_by(|entry| entry.name.as_slice().cmp(name));
        found.ok().map(|index| &self.entries[index])
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub name: Vec<u8>,
    pub is_folder: bool,
    /// What the ignore rules say. A tracked file or an instruction file is held all the same.
    pub ignored: bool,
    pub node: Node,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Node {
    File(File),
    Link(Link),
    Folder(Folder),
    LeftOut(LeftOut),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct File {
    pub id: Id,
    pub stat: Stat,
}

impl File {
    /// Whether the bytes and the mode are equal.
    pub fn same_as(&self, other: &Self) -> bool {
        self.id == other.id && self.stat.mode == other.stat.mode
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub id: Id,
    pub target: Vec<u8>,
    /// The instruction files that the link leads to, sorted by `below`.
    pub texts: Vec<LinkedText>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LinkedText {
    /// The path below the link, if that leads to a folder. Otherwise empty.
    pub below: Vec<u8>,
    /// Absolute, with no link in it.
    pub real_path: Vec<u8>,
    pub file: File,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Folder {
    pub permissions: u32,
    /// An ignored folder that was entered only for its instruction files.
    pub searched_only: bool,
    pub objects: FolderObjects,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FolderObjects {
    pub listing: Id,
    /// The plain git tree of the files, if any are held.
    pub files: Option<Id>,
    /// A tree of the listings and linked texts from here down, through which git can reach them.
    pub records: Id,
}

impl FolderObjects {
    /// Stands for a folder in which a scan has yet to read files. It is never stored.
    pub const UNREAD: Self = Self { listing: Id::UNREAD, files: None, records: Id::UNREAD };
}

/// What changed between the request for a checkpoint and the scan's look at it.
#[derive(Default, Serialize, Deserialize)]
pub struct Late {
    /// What these paths held at the request is not known, nor whether they existed.
    pub files: BTreeSet<Vec<u8>>,
    /// These may have lost files that nothing knows the names of.
    pub folders: BTreeSet<Vec<u8>>,
}

pub const LATE_FOLDER: &str = "this folder changed just after the checkpoint was asked for, \
                               so the checkpoint may lack a file that was removed from it";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum LeftOut {
    Ignored,
    TooLarge,
    TooDeep,
    NestedRepository,
    Submodule,
    NotAFile,
    Unreadable,
    /// No stored listing has this: a snapshot gets it from [`Late`].
    #[serde(skip)]
    Late,
}

impl LeftOut {
    pub fn is_repository(self) -> bool {
        matches!(self, Self::NestedRepository | Self::Submodule)
    }

    /// The reason on the wire, and words that follow "it is" or "it was".
    pub fn describe(self) -> (PathSkipReason, String) {
        match self {
            Self::Ignored => (PathSkipReason::Ignored, "ignored".into()),
            Self::TooLarge => {
                (PathSkipReason::TooLarge, format!("larger than {} MiB", CHECKPOINT_FILE_BYTES / MIB))
            }
            Self::TooDeep => (PathSkipReason::TooDeep, format!("more than {CHECKPOINT_DEPTH} folders deep")),
            Self::NestedRepository => (PathSkipReason::NestedRepository, "a nested repository".into()),
            Self::Submodule => (PathSkipReason::Submodule, "a submodule".into()),
            Self::NotAFile => (PathSkipReason::NotAFile, "a socket, a pipe or a device".into()),
            Self::Unreadable => (PathSkipReason::Unreadable, "not readable".into()),
            Self::Late => (
                PathSkipReason::Changed,
                "changed, made or removed just after the checkpoint was asked for".into(),
            ),
        }
    }
}

impl Node {
    /// Why nothing at or below this path is held, if so.
    pub fn left_out(&self) -> Option<LeftOut> {
        match self {
            Self::LeftOut(why) => Some(*why),
            Self::Folder(folder) if folder.searched_only && folder.objects.files.is_none() => {
                Some(LeftOut::Ignored)
            }
            _ => None,
        }
    }

    /// The mode and the bytes of a file or a symlink.
    pub fn content(&self) -> Option<(u32, Id)> {
        match self {
            Self::File(file) => Some((file.stat.mode, file.id)),
            Self::Link(link) => Some((LINK_MODE, link.id)),
            Self::Folder(_) | Self::LeftOut(_) => None,
        }
    }

    pub fn as_folder(&self) -> Option<&Folder> {
        if let Self::Folder(folder) = self { Some(folder) } else { None }
    }

    pub fn as_file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub fn linked_texts(&self) -> &[LinkedText] {
        if let Self::Link(link) = self { &link.texts } else { &[] }
    }

    pub fn linked_text(&self, below: &[u8]) -> Option<&LinkedText> {
        let texts = self.linked_texts();
        texts.binary_search_by(|text| text.below.as_slice().cmp(below)).ok().map(|index| &texts[index])
    }
}

/// A whole worktree by relative path. A folder sorts before all that is in it.
pub type Snapshot = BTreeMap<BString, Node>;

/// A checkpoint that the worktree is to be compared with.
pub struct Baseline {
    pub root: FolderObjects,
    /// When it was asked for, in nanoseconds since 1970.
    pub moment: i64,
    pub snapshot: Snapshot,
    pub late_folders: Vec<BString>,
    /// For an undo checkpoint, what its rewind put there. That must go again, even if it is ignored.
    pub rewound_to: Snapshot,
}

impl Baseline {
    /// Whether the checkpoint has this path, be it as a text behind a link.
    pub fn knows(&self, path: &BStr) -> bool {
        let is_behind = |link: &BStr| {
            self.snapshot.get(link).is_some_and(|node| node.linked_text(&path[link.len() + 1..]).is_some())
        };
        self.snapshot.contains_key(path) || disk::ancestors(path).any(is_behind)
    }

    /// What is held at `path`, which must then be held now too.
    pub fn held(&self, path: &BStr) -> impl Iterator<Item = &Node> {
        [self.snapshot.get(path), self.rewound_to.get(path)]
            .into_iter()
            .flatten()
            .filter(|node| node.left_out().is_none())
    }
}

/// Why a snapshot cannot tell whether `path` existed, or what it held, if so.
pub fn blind_spot(snapshot: &Snapshot, path: &BStr, is_instruction: bool) -> Option<LeftOut> {
    if let Some(node) = snapshot.get(path) {
        return node.left_out();
    }
    match disk::ancestors(path).find_map(|folder| snapshot.get(folder))? {
        Node::LeftOut(why) => Some(*why),
        Node::Folder(folder) if folder.searched_only && !is_instruction => Some(LeftOut::Ignored),
        _ => None,
    }
}
