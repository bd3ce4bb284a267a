//! The paths by which programs built on release 0.1.0 resolve in their own process.
//!
//! This crate knows only the nine dialects of that release. New programs call `instructd_agents::resolve`.

pub mod view;

pub use instructd_loader::Host;
use instructd_proto::{Answer, PromptOptions, Query, Result};

/// Answers a query, with a prompt if `prompt` is given. All that this depends on ends up in `view`.
pub fn resolve(
    view: &view::View,
    host: &Host,
    query: &Query,
    prompt: Option<&PromptOptions>,
) -> Result<Answer> {
    instructd_agents::resolve(view, host, &query.clone().into(), prompt)?.try_into()
}
