//! What options, variables and settings decide together, before any instruction file is read.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use instructd_loader::{Loader, Punctuation, Reach};
use instructd_proto::wire::{AbsPath, Error, Reason, Result, Scope, Skipped};
use path_clean::PathClean;
use semver::Version;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::AGENT;
use super::checkout::Checkout;
use super::excludes::Excludes;
use super::mode::{Mode, SECOND_PLUGIN};
use super::settings::{self, Layer, Level};
use super::veto::{Veto, switch};

pub(super) const CONFIG_DIR: &str = "CLAUDE_CONFIG_DIR";
pub(super) const SKILL_BUDGET: &str = "SLASH_COMMAND_TOOL_CHAR_BUDGET";
pub(super) const VARIABLES: [&str; 10] = [
    "CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD",
    "CLAUDE_CODE_DISABLE_ATTACHMENTS",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS",
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_SIMPLE",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
    "DISABLE_TELEMETRY",
    SKILL_BUDGET,
];

/// The version that this dialect is checked against, and the first known to drop punctuation after an import.
const NEWEST: Version = Version::new(2, 1, 358);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    /// An object, or the path of a file.
    settings: Option<Value>,
    setting_sources: Option<Vec<SettingSource>>,
    add_dirs: Vec<AbsPath>,
    bare: bool,
    version: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SettingSource {
    User,
    Project,
    Local,
}

impl Options {
    fn has(&self, source: SettingSource) -> bool {
        self.setting_sources.as_ref().is_none_or(|sources| sources.contains(&source))
    }
}

pub(super) struct Setup {
    pub managed: PathBuf,
    /// The `claudeMd` setting, and its file.
    pub managed_text: Option<(PathBuf, String)>,
    pub personal: Option<PathBuf>,
    /// Those that give instruction files.
    pub added_folders: Vec<PathBuf>,
    /// Where a read counts, in every spelling.
    pub working_folders: Vec<PathBuf>,
    pub checkout: Checkout,
    /// The weakest first.
    pub layers: Vec<Layer>,
    /// Those of `--add-dir`, which give skills in any case.
    pub flagged_folders: Vec<PathBuf>,
    pub is_bare: bool,
    pub mode: Mode,
    /// Whether the plugin is as it was first released.
    pub has_first_plugin: bool,
    pub punctuation: Punctuation,
    pub all_off: Option<Veto>,
    pub nested_off: Option<Veto>,
    sources_off: Vec<(Scope, Veto)>,
    excludes: Excludes,
    /// `.claude.json`, which the agent rewrites all the time: it is read only where approval matters.
    state_file: Option<PathBuf>,
    approved: OnceCell<bool>,
}

impl Setup {
    pub fn read(loader: &mut Loader<'_>) -> Result<Self> {
        let options: Options = loader.options()?;
        let version = options.version.as_deref().map_or(Ok(NEWEST), Version::parse);
        let version = version.map_err(|error| Error::param("options.version", error))?;
        let (place, lookup) = (loader.place, loader.lookup);
        let personal = AGENT.home.of(loader).map(|folder| folder.clean());
        let state_folder =
            if loader.env.get(CONFIG_DIR).is_some() { personal.clone() } else { loader.env.home() };
        let state_file = state_folder.map(|folder| folder.join(".claude.json"));
        let managed = match loader.env.path("INSTRUCTD_ETC_DIR") {
            None if cfg!(target_os = "macos") => PathBuf::from("/Library/Application Support/ClaudeCode"),
            _ => loader.env.etc().join("claude-code"),
        };
        let checkout = Checkout::around(lookup, &place.real_cwd);
        let mut layers = layers(loader, &options, personal.as_deref(), &checkout)?;
        layers.extend(Layer::read_managed(loader, &managed));

        let off = |name: &str, what: &str| switch(loader, &layers, name, Reason::Disabled, what);
        let bare = options.bare.then(|| Veto::new(Reason::Disabled, "--bare loads no file").key("bare"));
        let switches = ["CLAUDE_CODE_DISABLE_CLAUDE_MDS", "CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
        let all_off = bare.or_else(|| switches.iter().find_map(|name| off(name, "every instruction file")));
        let nested_off = off("CLAUDE_CODE_DISABLE_ATTACHMENTS", "all that comes on a read");
        let added: Vec<PathBuf> = options.add_dirs.iter().map(|folder| folder.clean()).collect();
        let added_give_files =
            !added.is_empty() && off("CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD", "").is_some();

        let permitted =
            layers.iter().flat_map(|layer| layer.strings(&["permissions", "additionalDirectories"]));
        let permitted = permitted.map(|folder| place.real_cwd.join(folder).clean());
        let mut working_folders: Vec<PathBuf> =
            added.iter().cloned().chain([place.cwd.clone()]).chain(permitted).collect();
        if !place.paths.is_empty() || !place.mentions.is_empty() {
            working_folders
                .extend(working_folders.clone().iter().filter_map(|folder| lookup.real_path(folder)));
        }
        let sources = [SettingSource::User, SettingSource::Project, SettingSource::Local];
        let sources_off = sources.into_iter().zip([Scope::Personal, Scope::Project, Scope::Local]);
        let cause = Veto::new(Reason::Disabled, "--setting-sources leaves it out").key("setting_sources");
        Ok(Self {
            managed,
            managed_text: managed_text(loader, &layers),
            personal,
            added_folders: if added_give_files { added.clone() } else { Vec::new() },
            flagged_folders: added,
            is_bare: options.bare,
            working_folders,
            checkout,
            mode: Mode::of(loader, &layers, &version),
            has_first_plugin: version < SECOND_PLUGIN,
            punctuation: if version < NEWEST {
                Punctuation::Kept(
                    "before version 2.1.358, Claude Code takes the punctuation after an import for part of its path",
                )
            } else {
                Punctuation::DroppedAfterMd
            },
            all_off,
            nested_off,
            sources_off: sources_off
                .filter(|(it, _)| !options.has(*it))
                .map(|(_, it)| (it, cause.clone()))
                .collect(),
            excludes: Excludes::of(loader, &layers),
            state_file,
            approved: OnceCell::new(),
            layers,
        })
    }

    pub fn source_off(&self, scope: Scope) -> Option<&Veto> {
        self.sources_off.iter().find(|(off, _)| *off == scope).map(|(_, cause)| cause)
    }

    pub fn exclusion(&self, path: &Path, scope: Scope) -> Option<Skipped> {
        self.excludes.cause(path).filter(|_| scope != Scope::Managed).map(|cause| cause.skips(path))
    }

    /// Whether the user has let this project import from outside the folder where the agent starts.
    pub fn is_approved(&self, loader: &Loader<'_>) -> bool {
        *self.approved.get_or_init(|| self.has_said_yes(loader, "hasClaudeMdExternalIncludesApproved"))
    }

    /// Whether the user has answered the agent's own question about trust in this project.
    pub fn is_trusted(&self, loader: &Loader<'_>) -> bool {
        self.has_said_yes(loader, "hasTrustDialogAccepted")
    }

    fn has_said_yes(&self, loader: &Loader<'_>, key: &str) -> bool {
        let read = || {
            let file = loader.read_unlisted(self.state_file.as_ref()?, &Reach::Anywhere).ok()?;
            let state: Value = serde_json::from_slice(&file.bytes).ok()?;
            state["projects"][self.checkout.main_root.to_str()?][key].as_bool()
        };
        read() == Some(true)
    }
}

/// All but the managed settings, the weakest first.
fn layers(
    loader: &mut Loader<'_>,
    options: &Options,
    personal: Option<&Path>,
    checkout: &Checkout,
) -> Result<Vec<Layer>> {
    let cwd = &loader.place.real_cwd;
    let mut files = Vec::new();
    if let Some(folder) = personal.filter(|_| options.has(SettingSource::User)) {
        files.push((folder.join("settings.json"), Level::User, Reach::Anywhere));
    }
    let project = [
        (SettingSource::Project, cwd, ".claude/settings.json"),
        (SettingSource::Local, cwd, ".claude/settings.local.json"),
        (SettingSource::Local, &checkout.main_root, ".claude/settings.local.json"),
    ];
    for (_, folder, name) in project.into_iter().filter(|(source, ..)| options.has(*source)) {
        let path = folder.join(name);
        if files.iter().all(|(known, ..)| *known != path) {
            files.push((path, Level::Project, loader.reach(folder)));
        }
    }
    let mut inline: Option<Map<String, Value>> = None;
    match &options.settings {
        None => {}
        Some(Value::String(path)) => files.push((cwd.join(path).clean(), Level::Flag, Reach::Anywhere)),
        Some(Value::Object(values)) => inline = Some(values.clone()),
        Some(_) => {
            return Err(Error::param("options.settings", "it must be an object, or the path of a file"));
        }
    }
    if let Some((key, wanted)) = inline.iter().flat_map(settings::mistyped).next() {
        return Err(Error::param(format!("options.settings.{key}"), format!("it must be {wanted}")));
    }
    let read = files.iter().filter_map(|(path, level, reach)| Layer::read(loader, path, *level, reach));
    Ok(read.chain(inline.map(Layer::of_flag)).collect())
}

fn managed_text(loader: &mut Loader<'_>, layers: &[Layer]) -> Option<(PathBuf, String)> {
    let mut text = None;
    for layer in layers {
        let (Some(path), Some(Value::String(value))) = (&layer.path, layer.get(&["claudeMd"])) else {
            continue;
        };
        if layer.level == Level::Managed {
            text = Some((path.clone(), value.clone()));
        } else {
            let entry =
                Skipped::new(path, Reason::IgnoredSetting, "`claudeMd` counts only in managed settings");
            loader.skip(entry.key("claudeMd").line(layer.line_of("claudeMd")));
        }
    }
    text
}
