//! The language server: an adapter from LSP to `instructd_doctor::live`, over the editor's unsaved text.
//!
//! One loop owns all state. Each examination and each request runs on a thread of its own, on a snapshot.
//!
//! This crate has no rule of its own, and never knows any agent's name.

mod client;
mod decode;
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
mod stdio;
#[cfg(test)]
mod tests;
mod unsaved;
mod workspace;

use instructd_proto::wire::Result;

pub use decode::request_id;
pub use settings::Settings;

/// Serves one editor on standard input and output. Returns whether it asked for a shutdown before it left.
pub fn serve(settings: Settings) -> Result<bool> {
    let (connection, writer) = stdio::connect();
    let is_clean = server::run(connection, settings);
    // The last answers may still be on their way.
    let _ = writer.join();
    is_clean
}
