//! Markdown as sections, and when two of them say the same.
//!
//! A list item means nothing without the "Never:" above it. So the unit that is compared and passed on is
//! the [`Section`]: a heading with all that follows, up to the next heading.
//!
//! This crate never opens a file, and knows no agent.

mod canonical;
mod clean;
pub mod commands;
mod document;
mod elements;
mod excerpt;
mod identity;
mod import_frame;
mod lead_in;
pub mod links;
pub mod merge;
pub mod parser;
pub mod references;
mod sentence;
mod signpost;
#[cfg(test)]
mod tests;
mod title;
mod tokens;
pub mod unclosed;

pub use canonical::{Strictness, hash, is_formatted};
pub use clean::self_contained;
pub use document::{Document, Section, opens_with_a_title};
pub use identity::{Identity, SectionMap, SectionSet, is_extended_by};
pub use title::{Names, words};
pub use tokens::{BYTES_PER_TOKEN, budget_bytes, tokens};
