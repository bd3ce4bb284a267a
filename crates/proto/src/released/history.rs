//! Checkpoints, diff and rewind.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::AbsPath;
pub use crate::wire::history::{
    CheckpointCreateParams, CheckpointCreated, CheckpointInfo, CheckpointList, CheckpointListParams,
    CreateCheckpoint, Diff, FileDiff, FileStatus, ListCheckpoints, Only, PatchOmitted, PathSkipReason,
    SkippedPath,
};

method_types! {
    /// What has changed since a checkpoint, the last commit, or the start of the branch.
    GetDiff = "diff": DiffParams => Diff;
    /// Takes an undo checkpoint, then puts the files back as a checkpoint has them.
    Rewind = "rewind": RewindParams => Rewound;
}

/// The params of `diff`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DiffParams {
    /// The worktree.
    pub root: AbsPath,
    /// A checkpoint's id, `latest` (the newest that is no undo), `uncommitted` (or `HEAD`) or `branch`.
    pub baseline: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<Only>,
}

/// The params of `rewind`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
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
}

/// The result of `rewind`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rewound {
    /// The checkpoint that the worktree went back to.
    pub checkpoint: String,
    /// Each path that was put back as the checkpoint has it, or removed.
    pub restored: Vec<AbsPath>,
    /// Those of `restored` that were removed.
    pub removed: Vec<AbsPath>,
    /// Each path that was left as it is.
    pub skipped: Vec<SkippedPath>,
    /// The checkpoint that takes this rewind back. Null in a dry run.
    pub undo: Option<String>,
    /// Whether `HEAD` names another commit than at the checkpoint. A rewind never moves it.
    pub head_moved: bool,
    pub warnings: Vec<String>,
}
