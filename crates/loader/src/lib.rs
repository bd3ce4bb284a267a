//! The parts that a dialect is made of: trust, walks, imports, rules, skills, and the syntax of instruction files.
//!
//! This crate never knows any agent's name. Where agents differ, a part takes a parameter.
//!
//! It reads files only through a view and variables only through an [`Environment`], so that the record of
//! an answer is complete; `clippy.toml` bans the other ways. A bad file is part of the answer, never an error.

mod cause;
mod environment;
pub mod file_uri;
pub mod git;
pub mod hidden;
mod host;
pub mod ignores;
pub mod jsonc;
mod loader;
mod lookup;
pub mod marks;
mod matcher;
pub mod parsed;
pub mod path_text;
pub mod place;
pub mod rule;
pub mod skills;
pub mod state;
pub mod syntax;
pub mod text;
pub mod trust;
pub mod walk;
pub mod workspace;

pub use cause::{Boundary, Cause, Causes};
pub use environment::Environment;
pub use host::{Host, whole_env};
pub use loader::{
    AsSource, Imported, Loader, NoOptions, Opened, Prediction, Punctuation, Reach, digest, glob_search,
    inline, seal, settings_file,
};
pub use lookup::Lookup;
pub use matcher::{GlobBase, GlobStyle, GlobSyntax, Matcher};
