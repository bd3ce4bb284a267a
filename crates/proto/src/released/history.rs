//! Checkpoints, diff and rewind.

pub use crate::wire::history::{
    CheckpointCreateParams, CheckpointCreated, CheckpointInfo, CheckpointList, CheckpointListParams,
    CreateCheckpoint, Diff, DiffParams, FileDiff, FileStatus, GetDiff, ListCheckpoints, Only, PatchOmitted,
    PathSkipReason, Rewind, RewindParams, Rewound, SkippedPath,
};
