//! The error that every method can return.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed call. A bad instruction file is never one: it is part of the answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The param at fault, such as `options.max_chars`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
}

/// The stable `data.kind` of an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    ParseError,
    InvalidRequest,
    /// The request is larger than the limit.
    TooLarge,
    MethodNotFound,
    InvalidParams,
    /// The folder, conversation, checkpoint, profile or skill does not exist.
    NotFound,
    /// A template does not compile or render.
    Template,
    /// A settings or state file cannot be used, and was left as it is.
    InvalidFile,
    /// The call would break a rule, such as deleting a built-in profile.
    Refused,
    /// The call passes a stated limit.
    Limit,
    /// The file system did not answer in time.
    Timeout,
    Io,
    Internal,
    /// A kind from a newer daemon.
    #[serde(other)]
    Unknown,
}

impl ErrorKind {
    /// The JSON-RPC error code.
    pub fn code(self) -> i32 {
        match self {
            Self::ParseError => -32700,
            Self::InvalidRequest | Self::TooLarge => -32600,
            Self::MethodNotFound => -32601,
            Self::InvalidParams => -32602,
            Self::Internal => -32603,
            _ => -32000,
        }
    }
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), field: None }
    }

    /// A param that is unknown, missing or has a wrong value.
    pub fn param(field: impl Into<String>, problem: impl std::fmt::Display) -> Self {
        let field = field.into();
        Self { kind: ErrorKind::InvalidParams, message: format!("{field}: {problem}"), field: Some(field) }
    }

    pub fn io(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorKind::Io, format!("{}: {cause}", path.display()))
    }
}
