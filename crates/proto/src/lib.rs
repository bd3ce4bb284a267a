//! The wire contract of instructd: its types, its methods and its limits.
//!
//! [`wire`] has all that the daemon takes and gives. This crate never touches a file.

#[macro_use]
mod method;
#[macro_use]
mod query_params;
#[macro_use]
mod codes;

mod error;
pub mod limits;
pub mod openrpc;
mod path;
pub mod wire;

pub use error::{Error, ErrorKind, Result};
pub use method::{Method, NoParams, decode};
pub use path::AbsPath;

/// Raised only by a change that every client must follow. Any change to the wire raises [`VERSION`].
pub const PROTOCOL: u32 = 1;

/// The release that this crate belongs to.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
