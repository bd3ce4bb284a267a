//! All that today's daemon takes and gives. New programs use these types.

#[macro_use]
mod query;

mod answer;
pub mod conversation;
pub mod doctor;
pub mod history;
pub mod instructions;
pub mod profile;
pub mod server;

pub use answer::{Answer, Note, NoteCode, Reason, Scope, Skipped, Source, State, Why};
pub use query::{Dialect, Env, PromptOptions, Query};

pub use crate::{AbsPath, Error, ErrorKind, Method, NoParams, PROTOCOL, Result, VERSION, decode, limits};
