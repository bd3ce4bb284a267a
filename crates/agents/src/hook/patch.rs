//! The files that a patch writes, in the format of `apply_patch`, which agents offer to OpenAI's models.

use std::path::Path;

use path_clean::PathClean;

use super::touch::Touch;

pub const OPENING: &str = "*** Begin Patch";
/// A file that is deleted needs no instructions.
const HEADERS: [&str; 3] = ["*** Add File: ", "*** Update File: ", "*** Move to: "];

pub fn touches(patch: &str, cwd: &Path) -> impl Iterator<Item = Touch> {
    let names = patch.lines().filter_map(|line| HEADERS.iter().find_map(|header| line.strip_prefix(header)));
    names.map(|name| Touch::Written(cwd.join(name.trim()).clean()))
}
