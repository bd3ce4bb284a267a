//! One module for each agent: a pure function from a query and the view to sources and reasons.

mod claude;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod rule;
pub(crate) mod trigger;
pub(crate) mod universal;
mod workspace;
pub(crate) mod zed;
mod zett;

use std::collections::BTreeSet;

use instructd_proto::wire::{Dialect, Result};

use crate::loader::Loader;

/// All that the rest of the product knows of an agent.
pub struct Rules {
    /// What its users call it.
    pub agent: &'static str,
    /// The variables that it usually reads, besides `COMMON_ENV`.
    pub env: &'static [&'static str],
    /// Its built-in template.
    pub template: &'static str,
    /// Fails only on bad options: a bad file is a source in state `error`, or a skipped entry.
    pub load: fn(&mut Loader<'_>) -> Result<()>,
}

const COMMON_ENV: [&str; 3] = ["HOME", "XDG_CONFIG_HOME", "INSTRUCTD_ETC_DIR"];

pub fn rules(dialect: Dialect) -> &'static Rules {
    match dialect {
        Dialect::Zed => &zed::RULES,
        Dialect::Zett => &zett::RULES,
        Dialect::Claude => &claude::RULES,
        Dialect::Codex => &codex::RULES,
        Dialect::Gemini => &gemini::RULES,
        Dialect::Opencode => &opencode::RULES,
        Dialect::Copilot => &copilot::RULES,
        Dialect::Cursor => &cursor::RULES,
        Dialect::Universal => &universal::RULES,
    }
}

/// The variables that a client should send, whatever the dialect.
pub fn usual_env() -> BTreeSet<&'static str> {
    env_of(&Dialect::ALL)
}

/// The variables that these dialects usually read.
pub fn env_of(dialects: &[Dialect]) -> BTreeSet<&'static str> {
    dialects.iter().flat_map(|dialect| rules(*dialect).env).chain(&COMMON_ENV).copied().collect()
}
