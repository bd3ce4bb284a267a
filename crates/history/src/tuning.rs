//! Choices that trade time for space. The limits that a user can meet are in `instructd_proto::limits`.

use std::time::Duration;

pub const MIB: u64 = 1 << 20;

/// Ignored folders that hold other people's packages, whose instruction files are not this worktree's.
pub const NEVER_SEARCHED: [&str; 2] = ["node_modules", "site-packages"];

/// After this long on one file, a patch is still right but no longer the shortest.
pub const DIFF_EFFORT: Duration = Duration::from_secs(1);

/// How far a change time can lag the clock.
pub const CLOCK_TICK: Duration = Duration::from_millis(50);
/// The same, on a file system that keeps whole seconds.
pub const COARSE_CLOCK_TICK: Duration = Duration::from_secs(3);

pub const MAX_THREADS: usize = 12;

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
