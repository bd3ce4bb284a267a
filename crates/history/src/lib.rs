//! Checkpoints, diff and rewind for a worktree.
