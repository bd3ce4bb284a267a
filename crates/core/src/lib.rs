//! Which instructions each agent loads, and why it leaves the others out.
//!
//! This crate is synchronous and knows no socket. An answer reads files only through a [`view::View`]
//! and variables only through an [`environment::Environment`], so its record is complete; `clippy.toml`
//! bans the other ways. A bad file is part of the answer, never an error.

pub mod atomic;
pub mod config;
pub mod dialect;
pub mod doctor;
pub mod environment;
mod host;
pub mod jsonc;
pub mod loadable;
pub mod loader;
pub mod names;
pub mod place;
mod prompt;
mod resolve;
pub mod state;
pub mod syntax;
pub mod text;
pub mod trust;
pub mod view;
pub mod zed_agent;

pub use host::Host;
pub use resolve::{failure, resolve};
