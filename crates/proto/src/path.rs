//! The absolute-path type, which keeps the daemon's own working folder out of every answer.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

/// An absolute path. Bytes that are not UTF-8 go on the wire as U+FFFD.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "PathBuf")]
pub struct AbsPath(PathBuf);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not an absolute path")]
pub struct NotAbsolute(PathBuf);

impl AbsPath {
    /// For a path that was built from an absolute one.
    ///
    /// # Panics
    /// If `path` is relative.
    #[track_caller]
    pub fn assert(path: impl Into<PathBuf>) -> Self {
        Self::try_from(path.into()).expect("built from an absolute path")
    }
}

impl TryFrom<PathBuf> for AbsPath {
    type Error = NotAbsolute;

    fn try_from(path: PathBuf) -> Result<Self, NotAbsolute> {
        if path.is_absolute() { Ok(Self(path)) } else { Err(NotAbsolute(path)) }
    }
}

impl Deref for AbsPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for AbsPath {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for AbsPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

impl Serialize for AbsPath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.0.to_string_lossy())
    }
}

impl JsonSchema for AbsPath {
    fn schema_name() -> Cow<'static, str> {
        "AbsPath".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": "^/", "description": "An absolute path."})
    }
}
