//! Checkpoints, diff and rewind.
