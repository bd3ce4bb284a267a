//! What a call of a tool does with one file.

use std::path::PathBuf;

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Touch {
    Read(PathBuf),
    Written(PathBuf),
}
