//! The `context` settings of Qwen Code, merged.

use std::path::{Path, PathBuf};

use instructd_loader::settings_file::{self, Origin};
use instructd_loader::{Loader, Reach};
use instructd_proto::wire::{AbsPath, Reason, Skipped};
use instructd_vfs::Kind;
use serde_json::{Value, json};

use super::{AGENT, NAMES};
use crate::dialects::gemini::layers::{Layers, Layout};
use crate::dialects::gemini::trust::{Distrust, Policy};

pub const FILE: &str = ".qwen/settings.json";
pub const SYSTEM: &str = "QWEN_CODE_SYSTEM_SETTINGS_PATH";
pub const DEFAULTS: &str = "QWEN_CODE_SYSTEM_DEFAULTS_PATH";
pub const TRUSTED_FOLDERS: &str = "QWEN_CODE_TRUSTED_FOLDERS_PATH";

pub static LAYOUT: Layout = Layout {
    agent: &AGENT,
    project: FILE,
    system: "qwen-code/settings.json",
    system_variable: SYSTEM,
    defaults_variable: DEFAULTS,
    if_broken: "Qwen Code starts without it",
    migrate,
    distrust: |loader, asks| {
        asks.filter(|asks| *asks)?;
        Distrust::by_file(loader, &AGENT, TRUSTED_FOLDERS, Policy::RefuseUnlessTrusted)
    },
};

pub struct Settings {
    pub names: Vec<(String, Origin)>,
    /// The further folders that give files: each real path, with the reach of what includes it.
    pub included: Vec<(PathBuf, Reach)>,
    pub distrust: Option<Distrust>,
}

impl Settings {
    pub fn load(loader: &mut Loader<'_>, home: Option<&Path>, flagged: &[AbsPath]) -> Self {
        let layers = Layers::load(loader, &LAYOUT, home);
        let mut names = layers.names(loader);
        if names.is_empty() {
            names = NAMES.map(|name| (name.to_owned(), Origin::CLIENT)).into();
        }
        let mut included = Vec::new();
        if layers.value("loadFromIncludeDirectories").is_some_and(|value| value == true) {
            let cwd = &loader.place.real_cwd;
            let configured = layers.included(loader).into_iter();
            let configured = configured.map(|(it, origin)| (settings_file::locate(&it, cwd, home), origin));
            let flagged = flagged.iter().map(|folder| (folder.to_path_buf(), Origin::CLIENT));
            included.extend(
                configured.chain(flagged).filter_map(|(path, origin)| include(loader, &path, origin)),
            );
        }
        layers.list_those_above(loader);
        Self { names, included, distrust: layers.distrust }
    }
}

fn include(loader: &mut Loader<'_>, path: &Path, origin: Origin) -> Option<(PathBuf, Reach)> {
    let reach = loader.narrow(&origin.reach, &path.join("*"));
    let entry = match loader.lookup.find(path) {
        _ if loader.leads_out(path, &reach) => Loader::untrusted(path),
        Ok(found) if !reach.allows(&found.real) => Loader::untrusted(path),
        Ok(found) if found.kind == Kind::Folder => return Some((found.real, origin.reach)),
        _ => Skipped::new(path, Reason::NoMatch, "there is no such folder"),
    };
    loader.skip(origin.causes(entry, "includeDirectories"));
    None
}

/// A file from before the second version of the format has its keys at the top.
fn migrate(values: &mut Value) {
    const RENAMED: [(&str, &str); 3] = [
        ("contextFileName", "fileName"),
        ("includeDirectories", "includeDirectories"),
        ("loadMemoryFromIncludeDirectories", "loadFromIncludeDirectories"),
    ];
    let is_old = values["$version"].as_u64().is_none_or(|version| version < 2);
    let Some(values) = values.as_object_mut().filter(|_| is_old) else { return };
    for (old, new) in RENAMED {
        if let Some(value) = values.remove(old)
            && let Some(context) = values.entry("context").or_insert(json!({})).as_object_mut()
        {
            context.entry(new).or_insert(value);
        }
    }
}
