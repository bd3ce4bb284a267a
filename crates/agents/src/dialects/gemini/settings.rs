//! The `context` settings of Gemini CLI, merged.

use std::path::Path;

use instructd_loader::settings_file::Origin;
use instructd_loader::{Loader, Reach};

use super::layers::{Layers, Layout};
use super::trust::{Distrust, Policy};
use super::{AGENT, DEFAULT_NAME, REFUSES};

pub static LAYOUT: Layout = Layout {
    agent: &AGENT,
    project: ".gemini/settings.json",
    system: "gemini-cli/settings.json",
    system_variable: "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
    defaults_variable: "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
    if_broken: REFUSES,
    migrate: |_| (),
    distrust,
};

pub struct Settings {
    pub names: Vec<(String, Origin)>,
    pub markers: (Vec<String>, Reach),
    pub included: Vec<(String, Origin)>,
    pub flat_imports: bool,
    pub distrust: Option<Distrust>,
}

impl Settings {
    pub fn load(loader: &mut Loader<'_>, home: Option<&Path>) -> Self {
        let layers = Layers::load(loader, &LAYOUT, home);
        let mut names = layers.names(loader);
        match names.iter_mut().find(|(name, _)| name == DEFAULT_NAME) {
            Some((_, origin)) => *origin = Origin::CLIENT,
            None => names.push((DEFAULT_NAME.to_owned(), Origin::CLIENT)),
        }
        let markers = layers.list(loader, "memoryBoundaryMarkers");
        let (mut markers, origin) = markers.unwrap_or_else(|| (vec![".git".to_owned()], Origin::CLIENT));
        markers.retain(|marker| !marker.starts_with('/') && !marker.contains(".."));
        let included = layers.included(loader);
        let flat_imports = layers.value("importFormat").is_some_and(|value| value == "flat");
        layers.list_those_above(loader);
        Self { names, markers: (markers, origin.reach), included, flat_imports, distrust: layers.distrust }
    }
}

fn distrust(loader: &mut Loader<'_>, asks: Option<bool>) -> Option<Distrust> {
    const WORKSPACE: &str = "GEMINI_CLI_TRUST_WORKSPACE";
    for (name, value) in [("GEMINI_RESTRICTED_MODE", "true"), (WORKSPACE, "false")] {
        if loader.env.get(name) == Some(value) {
            return Some(Distrust::by_key(&AGENT, name));
        }
    }
    if asks == Some(false) || loader.env.get(WORKSPACE) == Some("true") {
        return None;
    }
    Distrust::by_file(loader, &AGENT, "GEMINI_CLI_TRUSTED_FOLDERS_PATH", Policy::TrustUnlessRefused)
}
