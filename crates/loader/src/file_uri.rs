//! `file:` URIs. Editors differ in what they escape, so none is refused for a bare character.
//! That rules out a parser of URLs, which would end a path at a bare `#` or `?`.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use path_clean::PathClean;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The path that a URI names. None for what is no file of this machine.
pub fn path(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let rest = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    let path = PathBuf::from(OsString::from_vec(percent_decode_str(rest).collect()));
    path.is_absolute().then(|| path.clean())
}

pub fn of(path: &Path) -> String {
    format!("file://{}", escaped(path))
}

/// A path as it stands in a URI, or as a relative one.
pub fn escaped(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), ESCAPED).to_string()
}
