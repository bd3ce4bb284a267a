//! The language server: an adapter from LSP to `instructd_analysis::live`, over the editor's unsaved text.
//!
//! One loop owns all state. Each examination and each request runs on a thread of its own, on a snapshot.
//!
//! This crate has no rule of its own, and never knows any agent's name.

mod client;
mod diagnostics;
mod documents;
mod jobs;
mod positions;
mod project;
mod published;
mod requests;
mod server;
mod settings;
mod snapshot;
#[cfg(test)]
mod tests;
mod unsaved;
mod uris;
mod workspace;

use instructd_proto::wire::{Error, ErrorKind, Result};
use lsp_server::Connection;

pub use settings::Settings;

/// Serves one editor on standard input and output. Returns whether it asked for a shutdown before it left.
pub fn serve(settings: Settings) -> Result<bool> {
    let (connection, threads) = Connection::stdio();
    let is_clean = server::run(connection, settings)?;
    match threads.join() {
        // The library's message quotes what was sent, which may be instruction text.
        Err(error) if error.kind() == std::io::ErrorKind::InvalidData => {
            Err(Error::new(ErrorKind::ParseError, "the editor sent a message that is not LSP"))
        }
        _ => Ok(is_clean),
    }
}
