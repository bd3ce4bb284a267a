//! Whether `AGENTS.md` loads: the plugin's option, and all that turns the plugin off.

use instructd_loader::Loader;
use instructd_proto::wire::{Reason, Skipped};
use semver::Version;
use serde_json::Value;

use super::settings::{Layer, Level};
use super::veto::{Veto, switch};

/// The first version with `AGENTS.md`.
const FIRST_PLUGIN: Version = Version::new(2, 1, 277);
/// The first one known to load it without hooks and feature flags, and on any read.
pub(super) const SECOND_PLUGIN: Version = Version::new(2, 1, 328);

const PLUGIN_IDS: [&str; 2] = ["cc-plugin-agents-md@builtin", "agents-md@builtin"];
pub const KEY: &str = "instructionFiles";
pub const OLD_KEY: &str = "projectInstructions";

pub(super) enum Mode {
    /// `AGENTS.md` only where no `CLAUDE.md` loads.
    Fallback,
    Both,
    NoAgentsMd(Veto),
    ManagedOnly(Veto),
}

impl Mode {
    pub fn of(loader: &mut Loader<'_>, layers: &[Layer], version: &Version) -> Self {
        let enabled = layers.iter().rev().find_map(|layer| {
            PLUGIN_IDS.iter().find_map(|id| Some((layer, layer.get(&["enabledPlugins", id])?)))
        });
        if let Some((layer, Value::Bool(false))) = enabled {
            let cause = Veto::new(Reason::Disabled, "the plugin that loads it is turned off");
            return Self::NoAgentsMd(cause.setting(layer, "enabledPlugins"));
        }
        match (Self::chosen(loader, layers), unavailable(loader, layers, version)) {
            (mode, None) => mode,
            // What the user has chosen outranks what the agent lacks.
            (Self::NoAgentsMd(cause) | Self::ManagedOnly(cause), Some(_)) | (_, Some(cause)) => {
                Self::NoAgentsMd(cause)
            }
        }
    }

    fn chosen(loader: &mut Loader<'_>, layers: &[Layer]) -> Self {
        let (new, old) = (option(loader, layers, KEY), option(loader, layers, OLD_KEY));
        let cause = |layer: &Layer, key: &str, mode: &str| {
            Veto::new(Reason::Disabled, format!("the mode {mode} leaves it out")).setting(layer, key)
        };
        if let Some((layer, value)) = new {
            match value.as_str() {
                Some("claude-md-or-agents-md") => {}
                Some("claude-md-and-agents-md") => return Self::Both,
                Some(mode @ "claude-md") => return Self::NoAgentsMd(cause(layer, KEY, mode)),
                Some(mode @ "managed-only") => return Self::ManagedOnly(cause(layer, KEY, mode)),
                _ => complain(
                    loader,
                    layer,
                    KEY,
                    Reason::InvalidSettings,
                    "names no mode, so the default applies",
                ),
            }
        }
        match old.map(|(layer, value)| (layer, value.as_str())) {
            None | Some((_, Some("agents-fallback"))) => Self::Fallback,
            Some((_, Some("both"))) => Self::Both,
            Some((layer, Some("none"))) => Self::ManagedOnly(cause(layer, OLD_KEY, "managed-only")),
            Some((layer, value)) => {
                if value != Some("claude") {
                    complain(
                        loader,
                        layer,
                        OLD_KEY,
                        Reason::InvalidSettings,
                        "names no mode, so no AGENTS.md loads",
                    );
                }
                Self::NoAgentsMd(cause(layer, OLD_KEY, "claude-md"))
            }
        }
    }
}

/// The strongest value of one of the plugin's options.
fn option<'l>(loader: &mut Loader<'_>, layers: &'l [Layer], key: &str) -> Option<(&'l Layer, &'l Value)> {
    let mut strongest = None;
    for layer in layers {
        match PLUGIN_IDS.iter().find_map(|id| layer.get(&["pluginConfigs", id, "options", key])) {
            Some(_) if layer.level == Level::Project => {
                let problem =
                    "has no effect in a project's settings: it counts in the user's, or in managed ones";
                complain(loader, layer, key, Reason::IgnoredSetting, problem);
            }
            Some(value) => strongest = Some((layer, value)),
            None => {}
        }
    }
    strongest
}

fn complain(loader: &mut Loader<'_>, layer: &Layer, key: &str, reason: Reason, problem: &str) {
    let path = layer.path.as_deref().unwrap_or(&loader.place.cwd);
    loader.skip(Skipped::new(path, reason, format!("`{key}` {problem}")).key(key).line(layer.line_of(key)));
}

/// Why this version has no working plugin. At first it needed hooks and feature flags.
fn unavailable(loader: &Loader<'_>, layers: &[Layer], version: &Version) -> Option<Veto> {
    if *version >= SECOND_PLUGIN {
        return None;
    }
    if *version < FIRST_PLUGIN {
        let message = format!("Claude Code loads AGENTS.md only from version {FIRST_PLUGIN} on");
        return Some(Veto::new(Reason::Unsupported, message).key("version"));
    }
    let what = "AGENTS.md in this version of Claude Code";
    let by_setting = |key: &str, counts: fn(&&Layer) -> bool| {
        let (layer, value) =
            layers.iter().rev().filter(counts).find_map(|layer| Some((layer, layer.get(&[key])?)))?;
        (*value == true)
            .then(|| Veto::new(Reason::Unsupported, format!("{key} turns off {what}")).setting(layer, key))
    };
    let without_flags =
        ["DISABLE_TELEMETRY", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"];
    by_setting("disableAllHooks", |_| true)
        .or_else(|| by_setting("allowManagedHooksOnly", |layer| layer.level == Level::Managed))
        .or_else(|| {
            without_flags.iter().find_map(|name| switch(loader, layers, name, Reason::Unsupported, what))
        })
}
