//! What git's history says of a path that is gone.

use std::path::PathBuf;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Fate {
    /// No commit that was searched removes it.
    #[default]
    Unknown,
    Deleted {
        commit: String,
    },
    /// `to` is its last name, from the root. `commit` is that of the first rename.
    Renamed {
        to: PathBuf,
        commit: String,
    },
}
