//! The files that sync's pointers send a model to.

use std::path::Path;

use instructd_agents::names;

use super::Context;

impl Context {
    pub fn has_pointer(&self, line: &str) -> bool {
        self.texts.iter().any(|text| text.pointers.contains(line))
    }

    /// Whether a pointer names the file that is found at `path`, and lies at `real`.
    pub fn is_pointed_to(&self, path: &Path, real: &Path) -> bool {
        let from_root = real.strip_prefix(&self.answer.root).ok().and_then(Path::to_str).unwrap_or_default();
        let folder = names::folder_of(path);
        let is_nested =
            |name: &str| *folder != *self.answer.root && [path, real].contains(&&*folder.join(name));
        self.texts
            .iter()
            .any(|text| text.files.contains(from_root) || text.names.iter().any(|name| is_nested(name)))
    }
}
