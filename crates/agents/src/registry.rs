//! The agents that we predict.

use crate::agent::Agent;
use crate::dialects;

/// In the order in which tables show them. A new one goes last.
#[rustfmt::skip]
pub static AGENTS: &[&Agent] = &[
    &dialects::zed::AGENT,
    &dialects::zett::AGENT,
    &dialects::claude::AGENT,
    &dialects::codex::AGENT,
    &dialects::gemini::AGENT,
    &dialects::opencode::AGENT,
    &dialects::copilot::AGENT,
    &dialects::cursor::AGENT,
    &dialects::pi::AGENT,
    &dialects::cline::AGENT,
    &dialects::qwen::AGENT,
    &dialects::kilo::AGENT,
    &dialects::vscode::AGENT,
];
