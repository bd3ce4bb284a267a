//! All that the daemon takes and gives.

mod answer;
pub mod conversation;
mod dialect;
pub mod doctor;
pub mod history;
pub mod hook;
pub mod instructions;
pub mod profile;
mod query;
pub mod server;

pub use answer::{Answer, Note, NoteCode, Reason, Scope, Skipped, Source, State, Why};
pub use dialect::Dialect;
pub use query::{Env, PromptOptions, Query};

pub use crate::{AbsPath, Error, ErrorKind, Method, NoParams, PROTOCOL, Result, VERSION, decode, limits};
