//! The user's and the workspace's settings of VS Code that bear on instructions.

use std::path::Path;

use instructd_loader::settings_file::{self, Origin};
use instructd_loader::{Loader, jsonc, text};
use instructd_proto::limits::SETTING_VALUES;
use instructd_proto::wire::{Reason, Scope, Skipped};
use serde_json::Value;

use super::AGENT;

#[derive(Clone, Copy)]
pub struct Switch {
    pub key: &'static str,
    default: bool,
}

pub const COPILOT_FILE: Switch =
    Switch { key: "github.copilot.chat.codeGeneration.useInstructionFiles", default: true };
pub const AGENTS_FILE: Switch = Switch { key: "chat.useAgentsMdFile", default: true };
pub const CLAUDE_FILES: Switch = Switch { key: "chat.useClaudeMdFile", default: true };
pub const RULES: Switch = Switch { key: "chat.includeApplyingInstructions", default: true };
pub const LINKS: Switch = Switch { key: "chat.includeReferencedInstructions", default: false };
pub const NESTED: Switch = Switch { key: "chat.useNestedAgentsMdFiles", default: false };
pub const PARENTS: Switch = Switch { key: "chat.useCustomizationsInParentRepositories", default: false };
pub const SKILLS: Switch = Switch { key: "chat.useAgentSkills", default: true };
pub const SKILL_LOCATIONS: &str = "chat.agentSkillsLocations";
pub const LOCATIONS: &str = "chat.instructionsFilesLocations";

/// The user's, then the workspace's.
pub struct Settings(Vec<(Value, Origin)>);

/// A folder, a file or a glob in which rules are looked for.
pub struct Location {
    pub path: String,
    pub is_on: bool,
    /// The setting that added it, or turned it off.
    pub origin: Origin,
}

impl Settings {
    pub fn load(loader: &mut Loader<'_>) -> Self {
        let personal = AGENT.home.of(loader).map(|it| Origin::own(it.join("settings.json"), Scope::Personal));
        let project = loader.project_origin(&loader.place.root, ".vscode/settings.json");
        let layers = personal.into_iter().chain([project]).filter_map(|origin| {
            let values = loader.parse_settings(&origin, "it is left out of the prediction", |text| {
                let text = text::without_mark(text);
                if text.trim().is_empty() {
                    Ok(Value::Null)
                } else {
                    settings_file::json(text, &jsonc::SYNTAX)
                }
            });
            Some((values?, origin))
        });
        Self(layers.collect())
    }

    /// The value of a switch that is set, and where.
    pub fn get(&self, switch: Switch) -> Option<(bool, &Origin)> {
        self.0.iter().rev().find_map(|(values, origin)| Some((values[switch.key].as_bool()?, origin)))
    }

    pub fn is_on(&self, switch: Switch) -> bool {
        self.get(switch).map_or(switch.default, |(is_on, _)| is_on)
    }

    /// False if `switch` is set to off. `path` is then listed as disabled.
    pub fn allows(&self, loader: &mut Loader<'_>, switch: Switch, path: &Path) -> bool {
        let Some((false, origin)) = self.get(switch) else { return true };
        loader.skip(disabled(path, origin, switch.key));
        false
    }

    /// `defaults`, and what the layers add to them under `key`. Each layer decides only the paths that it names.
    pub fn locations(&self, loader: &mut Loader<'_>, key: &str, defaults: &[&str]) -> Vec<Location> {
        let default =
            |path: &&str| Location { path: (*path).to_owned(), is_on: true, origin: Origin::CLIENT };
        let mut locations: Vec<_> = defaults.iter().map(default).collect();
        for (values, origin) in &self.0 {
            let Some((named, file)) = values[key].as_object().zip(origin.file.as_deref()) else {
                continue;
            };
            if named.len() > SETTING_VALUES {
                let message = format!("`{key}` has more than the limit of {SETTING_VALUES} values");
                loader.skip(Skipped::new(file, Reason::TooBroad, message).key(key));
            }
            for (path, value) in named.iter().take(SETTING_VALUES).filter(|(path, _)| !path.trim().is_empty())
            {
                let Some(is_on) = value.as_bool() else { continue };
                let location = Location { path: path.trim().to_owned(), is_on, origin: origin.clone() };
                match locations.iter_mut().find(|known| known.path == location.path) {
                    Some(known) if known.is_on == is_on => {}
                    Some(known) => *known = location,
                    None => locations.push(location),
                }
            }
        }
        locations
    }
}

pub fn disabled(path: &Path, origin: &Origin, key: &str) -> Skipped {
    origin.causes(Skipped::new(path, Reason::Disabled, format!("`{key}` turns it off")), key)
}
