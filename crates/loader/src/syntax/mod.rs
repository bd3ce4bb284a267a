//! The text formats that instruction files share. Nothing here touches a file.

pub mod braces;
pub mod frontmatter;
pub mod glob;
pub mod markdown;
pub mod yaml;

/// What is wrong with a piece of text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    pub message: String,
    /// Counted from 1.
    pub line: Option<usize>,
}

impl Problem {
    fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), line: None }
    }
}

/// The number of line feeds in `text`.
pub fn line_feeds(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}

/// The start of a user's text, short enough to quote in a message.
fn excerpt(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

pub fn parse_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, Problem> {
    toml::from_str(text).map_err(|error| Problem {
        message: error.message().to_owned(),
        line: error.span().map(|span| crate::text::line_at(text.as_bytes(), span.start)),
    })
}
