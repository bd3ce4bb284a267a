//! The wire contract of instructd: its types, its methods and its limits.
//!
//! This crate never touches a file. A field or an enum value may be added; none is removed or changed.

#[macro_use]
mod method;
#[macro_use]
mod query;

mod answer;
pub mod conversation;
pub mod doctor;
mod error;
pub mod history;
pub mod instructions;
pub mod limits;
pub mod openrpc;
mod path;
pub mod profile;
pub mod server;

pub use answer::{Answer, Note, NoteCode, Reason, Scope, Skipped, Source, State, Why};
pub use error::{Error, ErrorKind, Result};
pub use method::{Method, NoParams, decode};
pub use path::AbsPath;
pub use query::{Dialect, Env, PromptOptions, Query};

/// Raised only by a change that breaks clients.
pub const PROTOCOL: u32 = 1;

/// The release that this crate belongs to.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
