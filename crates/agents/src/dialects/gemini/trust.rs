//! Gemini CLI's own trust in a folder. Where it would ask, the user is taken to say yes.

use std::collections::BTreeMap;
use std::path::Path;

use instructd_loader::Loader;
use instructd_loader::settings_file::{self, Origin};
use instructd_proto::wire::{Reason, Scope, Skipped};
use path_clean::PathClean;
use serde::Deserialize;

use super::{REFUSES, settings};

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Level {
    TrustFolder,
    TrustParent,
    DoNotTrust,
}

/// The rule or variable by which `cwd` is not trusted.
pub struct Distrust {
    origin: Origin,
    key: String,
}

impl Distrust {
    pub fn of(&self, path: &Path) -> Skipped {
        let entry = Skipped::new(path, Reason::NeedsApproval, "Gemini CLI is told not to trust this folder");
        self.origin.causes(entry, &self.key)
    }
}

/// `asks` is false where the settings turn folder trust off.
pub fn distrust(loader: &mut Loader<'_>, home: Option<&Path>, asks: bool) -> Option<Distrust> {
    const WORKSPACE: &str = "GEMINI_CLI_TRUST_WORKSPACE";
    let (env, cwd) = (loader.env, &loader.place.real_cwd);
    for (name, value) in [("GEMINI_RESTRICTED_MODE", "true"), (WORKSPACE, "false")] {
        if env.get(name) == Some(value) {
            return Some(Distrust { origin: Origin::CLIENT, key: name.to_owned() });
        }
    }
    if !asks || env.get(WORKSPACE) == Some("true") {
        return None;
    }
    let named = env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(|path| cwd.join(path));
    let origin =
        Origin::own(named.or_else(|| Some(home?.join(".gemini/trustedFolders.json")))?, Scope::Personal);
    let rules: BTreeMap<String, Level> =
        loader.parse_settings(&origin, REFUSES, |text| settings_file::json(text, &settings::SYNTAX))?;
    // Following each rule's path costs probes, which a file with no refusal cannot repay.
    if !rules.values().any(|level| *level == Level::DoNotTrust) {
        return None;
    }
    let covering = rules.into_iter().map(|(key, level)| (cwd.join(&key).clean(), key, level)).filter(
        |(path, _, level)| {
            let folder = path.parent().filter(|_| *level == Level::TrustParent).unwrap_or(path);
            loader.lookup.real_path(folder).is_some_and(|real| cwd.starts_with(real))
        },
    );
    let (_, key, level) = covering.max_by_key(|(path, ..)| path.as_os_str().len())?;
    (level == Level::DoNotTrust).then_some(Distrust { origin, key })
}
