//! The Rust API of release 0.1.0, at the paths that it had. Only old programs use it.
//!
//! A program may build these structs field by field and match these enums in full, so they never change.
//! A type that is the same as today's is re-exported. Before a type in [`crate::wire`] gains a field or a
//! variant, its old form is copied here, with each type and method that holds it.

mod answer;
pub mod conversation;
mod dialect;
pub mod doctor;
pub mod history;
pub mod instructions;
pub mod profile;
pub mod server;

pub use answer::{Answer, Query};
pub use dialect::Dialect;

pub use crate::wire::{Env, Note, NoteCode, PromptOptions, Reason, Scope, Skipped, Source, State, Why};
