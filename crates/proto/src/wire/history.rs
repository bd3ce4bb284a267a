//! Checkpoints, diff and rewind.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::wire::AbsPath;

methods! {
    /// Records a worktree's files as they are when the request arrives, even if the client then leaves.
    CreateCheckpoint = "checkpoint.create": CheckpointCreateParams => CheckpointCreated;
    /// The checkpoints of a worktree.
    ListCheckpoints = "checkpoint.list": CheckpointListParams => CheckpointList;
    /// What has changed since a checkpoint, a commit, or the start of the branch.
    GetDiff = "diff": DiffParams => Diff;
    /// Takes an undo checkpoint, then puts the files back as a checkpoint has them.
    Rewind = "rewind": RewindParams => Rewound;
}

/// The params of `checkpoint.create`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckpointCreateParams {
    /// The worktree.
    pub root: AbsPath,
    /// A few words to know the checkpoint by. A long one is cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    /// Who asks for it, such as an agent and its session. A long one is cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub author: Option<String>,
}

/// The result of `checkpoint.create`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointCreated {
    /// The id that `diff` and `rewind` take.
    pub checkpoint: String,
    /// How many files and symlinks it holds.
    pub files: u64,
    /// What it does not hold, apart from ignored paths.
    pub skipped: Vec<SkippedPath>,
    pub warnings: Vec<String>,
}

/// The params of `checkpoint.list`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckpointListParams {
    /// The worktree.
    pub root: AbsPath,
    /// Lists only the checkpoints with this label.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
}

/// The result of `checkpoint.list`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointList {
    /// Newest first.
    pub checkpoints: Vec<CheckpointInfo>,
    /// The bare git repository that holds them, once there is one.
    pub store: Option<AbsPath>,
}

/// One checkpoint of a worktree.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckpointInfo {
    /// The id that `diff` and `rewind` take.
    pub checkpoint: String,
    pub label: Option<String>,
    /// Who asked for it, if that was said.
    pub author: Option<String>,
    /// When it was asked for, in seconds since 1970.
    pub created: i64,
    /// Whether a rewind took it. These expire by age alone.
    pub undo: bool,
    /// How many files and symlinks it holds.
    pub files: u64,
    /// The commit that `HEAD` named.
    pub head: Option<String>,
}

/// Narrows a diff or a rewind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Only {
    /// Instruction files, the files that they import, and the files that linked ones lead to.
    Instructions,
}

/// The params of `diff`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct DiffParams {
    /// The worktree.
    pub root: AbsPath,
    /// A checkpoint's id, `latest` (the newest that is no undo), `uncommitted`, `branch` or a git revision.
    pub baseline: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<Only>,
    /// Compares only these files and folders: absolute, or relative to `root`.
    #[serde(default, deserialize_with = "crate::method::or_default", skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<PathBuf>,
    /// A checkpoint's id, or `latest`, to compare the baseline with. Default: the worktree as it is now.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
}

impl DiffParams {
    /// Compares the whole worktree with `baseline`.
    pub fn new(root: AbsPath, baseline: impl Into<String>) -> Self {
        Self { root, baseline: baseline.into(), only: None, paths: Vec::new(), to: None }
    }
}

/// The result of `diff`: what has changed from the baseline to now.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Diff {
    /// The checkpoint or commit that the baseline stood for. Null before the first commit.
    pub baseline: Option<String>,
    /// Sorted by path.
    pub files: Vec<FileDiff>,
    /// What could not be compared, apart from ignored paths.
    pub skipped: Vec<SkippedPath>,
    pub warnings: Vec<String>,
}

/// The change to one file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    pub path: AbsPath,
    /// Set if the change is to the text behind a link: the file that `path` leads to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub real_path: Option<AbsPath>,
    pub status: FileStatus,
    /// Lines added.
    pub added: u64,
    /// Lines removed.
    pub removed: u64,
    /// In git's unified format. Bytes that are not UTF-8 become U+FFFD.
    pub patch: String,
    /// Why `patch` has only a header.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub omitted: Option<PatchOmitted>,
}

/// What became of a file since the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Modified,
    Deleted,
    /// A status from a newer daemon.
    #[serde(other)]
    Unknown,
}

/// Why a change is not shown line by line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PatchOmitted {
    Binary,
    /// The file, or the diff as a whole, is past its limit.
    TooLarge,
    /// A reason from a newer daemon.
    #[serde(other)]
    Unknown,
}

/// The params of `rewind`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RewindParams {
    /// The worktree.
    pub root: AbsPath,
    /// A checkpoint's id, or `latest`: the newest that is no undo.
    pub checkpoint: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<Only>,
    /// Says what would happen, and writes nothing.
    #[serde(default)]
    pub dry_run: bool,
    /// Restores only these files and folders: absolute, or relative to `root`.
    #[serde(default, deserialize_with = "crate::method::or_default", skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<PathBuf>,
}

impl RewindParams {
    /// Rewinds the whole worktree to `checkpoint`.
    pub fn new(root: AbsPath, checkpoint: impl Into<String>) -> Self {
        Self { root, checkpoint: checkpoint.into(), only: None, dry_run: false, paths: Vec::new() }
    }
}

/// The result of `rewind`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Rewound {
    /// The checkpoint that the worktree went back to.
    pub checkpoint: String,
    /// That checkpoint as `checkpoint.list` gives it: whose it is, and how old.
    pub target: Option<CheckpointInfo>,
    /// Each path that was put back as the checkpoint has it, or removed.
    pub restored: Vec<AbsPath>,
    /// Those of `restored` that were removed.
    pub removed: Vec<AbsPath>,
    /// Each path that was left as it is.
    pub skipped: Vec<SkippedPath>,
    /// Whether one of `skipped` should have been put back. An ignored file or an untouched submodule does not count.
    #[serde(default)]
    pub incomplete: bool,
    /// The checkpoint that takes this rewind back. Null in a dry run.
    pub undo: Option<String>,
    /// Whether `HEAD` names another commit than at the checkpoint. A rewind never moves it.
    pub head_moved: bool,
    pub warnings: Vec<String>,
}

impl Rewound {
    /// A rewind to `checkpoint` that changed nothing.
    pub fn new(checkpoint: String) -> Self {
        Self {
            checkpoint,
            target: None,
            restored: Vec::new(),
            removed: Vec::new(),
            skipped: Vec::new(),
            incomplete: false,
            undo: None,
            head_moved: false,
            warnings: Vec::new(),
        }
    }
}

/// A path that a checkpoint, a diff or a rewind passed over.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SkippedPath {
    pub path: AbsPath,
    pub reason: PathSkipReason,
    pub message: String,
}

/// Why a path was passed over.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PathSkipReason {
    Ignored,
    TooLarge,
    TooDeep,
    NestedRepository,
    Submodule,
    /// A socket, a pipe or a device.
    NotAFile,
    /// It cannot be read, git lacks a version of it, or only git's filter could compare it.
    Unreadable,
    /// The text behind a link, in a worktree that is not trusted.
    Untrusted,
    /// The link no longer leads to the same file.
    LinkMoved,
    /// An instruction file behind a link, which the checkpoint does not hold.
    BehindLink,
    /// Something that must stay is in the way.
    Blocked,
    /// It changed while the rewind ran, or between the request for the checkpoint and its look at the path.
    Changed,
    /// It could not be written, as on a full disk.
    Failed,
    /// A reason from a newer daemon.
    #[serde(other)]
    Unknown,
}
