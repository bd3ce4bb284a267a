//! Every limit of checkpoints, diff and rewind. The manual states those that a user can meet.

use std::time::Duration;

pub const MIB: u64 = 1 << 20;

/// A larger file is left out of a checkpoint.
pub const MAX_FILE_BYTES: u64 = 100 * MIB;
/// A worktree with more files and folders is refused.
pub const MAX_PATHS: u64 = 2_000_000;
/// A deeper folder is left out.
pub const MAX_DEPTH: usize = 128;
pub const MAX_LABEL_CHARS: usize = 200;

/// An ignored or linked folder with more paths beneath it is not searched for instruction files.
pub const MAX_SEARCHED_PATHS: usize = 1_000;
/// Past that, an ignored folder with at most this many entries still has each of them tried alone.
pub const MAX_SPLIT_ENTRIES: usize = 32;
/// Ignored folders that hold other people's packages, whose instruction files are not this worktree's.
pub const NEVER_SEARCHED: [&str; 2] = ["node_modules", "site-packages"];

/// A larger file is not compared line by line.
pub const MAX_DIFFED_FILE_BYTES: usize = 8 * MIB as usize;
/// Once a diff has this much patch text, further files get only their counts.
pub const MAX_PATCH_BYTES: usize = 32 * MIB as usize;
/// After this long on one file, a patch is still right but no longer the shortest.
pub const DIFF_EFFORT: Duration = Duration::from_secs(1);

/// How far a change time can lag the clock.
pub const CLOCK_TICK: Duration = Duration::from_millis(50);
/// The same, on a file system that keeps whole seconds.
pub const COARSE_CLOCK_TICK: Duration = Duration::from_secs(3);

pub const MAX_THREADS: usize = 12;
/// How long to wait for another checkpoint or rewind of the same worktree.
pub const LOCK_WAIT: Duration = Duration::from_secs(120);

/// With fewer objects than this, collecting is cheap enough to follow each expiry.
pub const SMALL_STORE_OBJECTS: u64 = 5_000;
/// A larger store is collected after this many expiries...
pub const MAX_UNCOLLECTED: u64 = 50;
/// ...or once one part in this many may be garbage. A large pack is rewritten at the same share.
pub const GARBAGE_SHARE: u64 = 10;
/// A collection merges the packs below this size.
pub const SMALL_PACK_BYTES: u64 = 4 * MIB;
/// This many small packs start a collection.
pub const MAX_SMALL_PACKS: usize = 128;
/// How often the stores of other worktrees, which may be gone, are checked for old checkpoints.
pub const SWEEP_INTERVAL: Duration = Duration::from_secs(24 * 60 * 60);
