//! The context files of the installed extensions.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use instructd_loader::Loader;
use instructd_loader::jsonc::PLAIN_JSON;
use instructd_loader::settings_file::{self, Origin};
use instructd_proto::wire::{Reason, Scope, Skipped};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::DEFAULT_NAME;

const MANIFEST: &str = "gemini-extension.json";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Manifest {
    name: String,
    #[serde(rename = "version")]
    _version: Value,
    #[serde(default)]
    context_file_name: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Install {
    r#type: String,
    source: PathBuf,
}

/// Folders in which an extension is on, or with `!` off. The last that matches decides.
#[derive(Deserialize)]
struct Enablement {
    overrides: Vec<String>,
}

/// Sorted by path.
pub fn context_files(loader: &mut Loader<'_>, installed: &Path) -> Vec<PathBuf> {
    let Ok(listing) = loader.lookup.list(installed) else { return Vec::new() };
    let switches = installed.join("extension-enablement.json");
    let enablement: HashMap<String, Enablement> = read(loader, &switches).unwrap_or_default();
    let mut files = Vec::new();
    for (name, _) in listing.iter() {
        let folder = installed.join(name);
        let install: Install =
            read(loader, &folder.join(".gemini-extension-install.json")).unwrap_or_default();
        let folder = if install.r#type == "link" { folder.join(install.source) } else { folder };
        let Some(manifest) = read::<Manifest>(loader, &folder.join(MANIFEST)) else { continue };
        let is_off = enablement.get(&manifest.name).is_some_and(|it| it.turns_off(&loader.place.real_cwd));
        for name in manifest.names() {
            let path = folder.join(name);
            if name.starts_with('/') || name.contains("..") {
                let message = format!("the context file `{name}` may not leave the extension's folder");
                loader.skip(
                    Skipped::new(&folder.join(MANIFEST), Reason::IgnoredSetting, message)
                        .key("contextFileName"),
                );
            } else if !is_off {
                files.push(path);
            } else if loader.lookup.is_file(&path) {
                loader.skip(
                    Skipped::new(&path, Reason::Disabled, "its extension is turned off here").by(&switches),
                );
            }
        }
    }
    files.sort_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    files
}

fn read<T: DeserializeOwned>(loader: &mut Loader<'_>, path: &Path) -> Option<T> {
    let origin = Origin::own(path.to_owned(), Scope::Personal);
    loader.parse_settings(&origin, "Gemini CLI skips it", |text| settings_file::json(text, &PLAIN_JSON))
}

impl Manifest {
    fn names(&self) -> Vec<&str> {
        match &self.context_file_name {
            Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
            Value::String(name) if !name.is_empty() => vec![name],
            _ => vec![DEFAULT_NAME],
        }
    }
}

impl Enablement {
    fn turns_off(&self, cwd: &Path) -> bool {
        let matches = |rule: &&String| {
            let folder = rule.trim_start_matches('!');
            folder.strip_suffix('*').map_or(cwd == Path::new(folder), |folder| cwd.starts_with(folder))
        };
        self.overrides.iter().rfind(matches).is_some_and(|rule| rule.starts_with('!'))
    }
}
