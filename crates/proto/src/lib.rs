//! The wire contract of instructd.

mod error;
pub mod history;
mod path;

pub use error::{Error, ErrorKind, Result};
pub use path::AbsPath;
