//! Edits of JSON settings that keep all else in them as it is.

use std::path::Path;

use instructd_loader::jsonc::{self, CstObject};
use instructd_proto::wire::Result;
use instructd_vfs::atomic::unusable;

/// The text of the file at `path` after `change`. `None` if that changes nothing.
pub fn edited(
    path: &Path,
    text: Option<&str>,
    change: impl FnOnce(&CstObject) -> Result<()>,
) -> Result<Option<String>> {
    Ok(jsonc::apply(path, text.map(str::as_bytes), |_, settings| change(settings))?.map(|(_, after)| after))
}

/// Refuses a key that stands twice: an edit would go to the first, and an agent reads the last.
pub fn check_single(path: &Path, object: &CstObject, key: &str) -> Result<()> {
    let names = object.properties().into_iter().filter_map(|member| member.name()?.decoded_value().ok());
    match names.filter(|name| name == key).count() {
        0 | 1 => Ok(()),
        _ => Err(unusable(path, format!("`{key}` stands twice in it; merge the two"))),
    }
}

/// The object under `key`, which is made if it is missing.
pub fn object_at(path: &Path, settings: &CstObject, key: &str) -> Result<CstObject> {
    check_single(path, settings, key)?;
    settings.object_value_or_create(key).ok_or_else(|| unusable(path, format!("`{key}` is not an object")))
}

/// Whether a list or an object holds nothing, not even a comment.
pub fn is_bare(container: &impl std::fmt::Display) -> bool {
    container.to_string().split_whitespace().map(str::len).sum::<usize>() == "[]".len()
}

/// Whether the file has a comment or a trailing comma, for which some agents ignore all of it.
pub fn is_loose(path: &Path) -> bool {
    let text = std::fs::read_to_string(path).unwrap_or_default();
    let json = text.trim_start_matches('\u{feff}');
    !json.trim().is_empty() && serde_json::from_str::<serde_json::Value>(json).is_err()
}
