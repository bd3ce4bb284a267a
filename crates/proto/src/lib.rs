//! The wire contract of instructd: its types, its methods and its limits.
//!
//! [`wire`] has today's types. The modules and types at the top of the crate are those of release 0.1.0,
//! which still work, but know nothing that came later.
//!
//! This crate never touches a file. On the wire, a field or a value may be added; none is removed or changed.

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
mod released;
pub mod wire;

pub use error::{Error, ErrorKind, Result};
pub use method::{Method, NoParams, decode};
pub use path::AbsPath;
pub use released::*;

/// Raised only by a change that breaks clients.
pub const PROTOCOL: u32 = 1;

/// The release that this crate belongs to.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
