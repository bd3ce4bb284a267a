//! Puts this program into other programs' settings, and takes it out again: the [`hook`] of each agent, the
//! [`service`], and with [`connect`] all of them at once.
//!
//! - All else in a user's file stays as it is, and a removal gives back the bytes that were there.
//! - A second run changes nothing, and a dry run fails where the real one would.
//! - Where a hook or a server goes is what its agent declares.
//!
//! This crate never knows how an answer is made. It parses no arguments and prints nothing.

pub mod addition;
pub mod connect;
mod home;
pub mod hook;
mod json;
mod originals;
mod placed;
pub mod program;
pub mod service;

pub use home::is_on_this_machine;
