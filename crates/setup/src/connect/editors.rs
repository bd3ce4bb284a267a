//! The editors on this machine whose extension the user has to install by hand.

use instructd_agents::Agent;
use instructd_loader::{Environment, Host, whole_env};

/// Those that are no agent, each with its folder among the user's settings.
const PLAIN_EDITORS: [(&str, &str, &str); 2] = [
    ("Neovim", "nvim", "add editors/neovim to `runtimepath`, and call `require(\"instructd\").setup()`"),
    ("Helix", "helix", "add the language server `instructd lsp` for Markdown in languages.toml"),
];

/// The name of each, and how to install.
pub fn found(agents: &[&'static Agent], host: &Host) -> Vec<(&'static str, &'static str)> {
    let config = Environment::new(&whole_env(), host).xdg_config();
    let is_there = |folder: &str| config.as_ref().is_some_and(|config| config.join(folder).is_dir());
    let plain = PLAIN_EDITORS.into_iter().filter(|(_, folder, _)| is_there(folder));
    let agents = agents.iter().filter_map(|agent| Some((agent.name, agent.extension?)));
    agents.chain(plain.map(|(name, _, how)| (name, how))).collect()
}
