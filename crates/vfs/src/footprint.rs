//! What a computation has looked at, in a form that tells quickly whether edits in memory touch it.

use std::ffi::OsStr;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The sorted hashes of each name, listing and content that was looked at. A collision only costs a second look.
pub struct Footprint(pub(crate) Box<[u64]>);

pub(crate) fn of_listing(folder: &Path) -> u64 {
    xxh3_64_with_seed(folder.as_os_str().as_encoded_bytes(), 0)
}

/// In any letter case. `listing` is the hash of its folder's.
pub(crate) fn of_name(listing: u64, name: &OsStr) -> u64 {
    xxh3_64_with_seed(&name.as_encoded_bytes().to_ascii_lowercase(), listing)
}

pub(crate) fn of_content(file: &Path) -> u64 {
    xxh3_64_with_seed(file.as_os_str().as_encoded_bytes(), 1)
}
