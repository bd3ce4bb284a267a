//! The nine dialects of the first release.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Error, wire};

/// Whose rules decide what loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    Zed,
    Zett,
    Claude,
    Codex,
    Gemini,
    Opencode,
    Copilot,
    Cursor,
    Universal,
}

impl Dialect {
    pub const ALL: [Self; 9] = [
        Self::Zed,
        Self::Zett,
        Self::Claude,
        Self::Codex,
        Self::Gemini,
        Self::Opencode,
        Self::Copilot,
        Self::Cursor,
        Self::Universal,
    ];

    /// The name on the wire and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Zed => "zed",
            Self::Zett => "zett",
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Copilot => "copilot",
            Self::Cursor => "cursor",
            Self::Universal => "universal",
        }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Dialect {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

impl From<Dialect> for wire::Dialect {
    fn from(dialect: Dialect) -> Self {
        Self::new(dialect.name())
    }
}

impl TryFrom<&wire::Dialect> for Dialect {
    type Error = Error;

    fn try_from(dialect: &wire::Dialect) -> Result<Self, Error> {
        dialect.name().parse().map_err(|cause| Error::param("dialect", cause))
    }
}
