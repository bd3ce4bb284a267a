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
    &dialects::kimi::AGENT,
    &dialects::droid::AGENT,
    &dialects::antigravity::AGENT,
    &dialects::windsurf::AGENT,
    &dialects::kiro::AGENT,
];

/// The agents, and then `universal`. That is made from this list, so it cannot stand in it.
pub fn and(universal: &'static Agent) -> impl Iterator<Item = &'static Agent> + Clone {
    AGENTS.iter().copied().chain([universal])
}

pub fn parse(
    dialects: impl Iterator<Item = &'static Agent> + Clone,
    id: &str,
) -> Result<&'static Agent, String> {
    dialects.clone().find(|agent| agent.id == id).ok_or_else(|| {
        let known: Vec<_> = dialects.map(|agent| agent.id).collect();
        format!("`{id:.80}` is not a dialect; the dialects are {}", known.join(", "))
    })
}
