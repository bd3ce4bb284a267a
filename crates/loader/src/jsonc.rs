//! Edits a JSON settings file, keeping its comments, order, line ends and byte-order mark.

use std::path::Path;

use instructd_proto::wire::{Error, Result};
use instructd_vfs::atomic::{self, unusable};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstRootNode};
use serde_json::Value;

use crate::text;

pub use jsonc_parser::cst::{CstArray, CstNode, CstObject};

/// JSON and nothing more. Each agent adds what its own parser takes.
pub const PLAIN_JSON: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Comments and trailing commas, and no other liberty.
pub const SYNTAX: ParseOptions =
    ParseOptions { allow_comments: true, allow_trailing_commas: true, ..PLAIN_JSON };

/// Runs `change` on the file's top object, as `atomic::update` does, and returns whether the file changed.
/// A file that does not parse is never written.
pub fn edit(path: &Path, mut change: impl FnMut(&CstObject) -> Result<()>) -> Result<bool> {
    edit_with_text(path, |_, object| change(object))
}

/// Like `edit`, for a change that also needs the file's text.
pub fn edit_with_text(path: &Path, mut change: impl FnMut(&str, &CstObject) -> Result<()>) -> Result<bool> {
    atomic::update(path, |bytes| Ok(apply(path, bytes, &mut change)?.map(|(_, after)| after.into_bytes())))
}

/// The file's text before and after `edit_with_text`, if that would change it. Nothing is stored.
pub fn preview(
    path: &Path,
    change: impl FnOnce(&str, &CstObject) -> Result<()>,
) -> Result<Option<(String, String)>> {
    let texts = apply(path, atomic::read(path).map_err(|error| Error::io(path, error))?.as_deref(), change)?;
    texts.map(|texts| atomic::check(path).map(|()| texts)).transpose()
}

/// The text before and after `change`, if they differ. `None` stands for a file that is missing.
pub fn apply(
    path: &Path,
    bytes: Option<&[u8]>,
    change: impl FnOnce(&str, &CstObject) -> Result<()>,
) -> Result<Option<(String, String)>> {
    let source = text::strict(bytes.unwrap_or_default()).map_err(|cause| unusable(path, cause))?;
    let json = source.trim_start_matches('\u{feff}');
    let root = CstRootNode::parse(json, &SYNTAX)
        .map_err(|error| unusable(path, format!("line {}: {}", error.line_display(), error.kind())))?;
    let object = root.object_value_or_create().ok_or_else(|| unusable(path, "it holds no JSON object"))?;
    let mark = &source[..source.len() - json.len()];
    let before = format!("{mark}{root}");
    change(json, &object)?;
    let after = format!("{mark}{root}");
    Ok((after != before).then_some((before, after)))
}

/// A value in the form that the tree takes.
pub fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
