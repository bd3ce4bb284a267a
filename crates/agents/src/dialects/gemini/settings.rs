//! The `context` settings of Gemini CLI, merged.

use std::path::Path;
use std::sync::LazyLock;

use instructd_loader::jsonc::PLAIN_JSON;
use instructd_loader::settings_file::{self, Origin};
use instructd_loader::{Boundary, Cause, Loader, Reach};
use instructd_proto::limits::SETTING_VALUES;
use instructd_proto::wire::{Reason, Scope, Skipped, limits};
use jsonc_parser::ParseOptions;
use regex::{Captures, Regex};
use serde_json::Value;

use super::trust::{self, Distrust};
use super::{DEFAULT_NAME, REFUSES};

pub const SYNTAX: ParseOptions = ParseOptions { allow_comments: true, ..PLAIN_JSON };
const FILE: &str = ".gemini/settings.json";

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:([0-9A-Z_a-z]+)|\{([^}]+?)(?::-([^}]*))?\})").expect("a valid pattern")
});

pub struct Settings {
    pub names: Vec<(String, Origin)>,
    pub markers: (Vec<String>, Reach),
    pub included: Vec<(String, Origin)>,
    pub flat_imports: bool,
    pub distrust: Option<Distrust>,
}

struct Layer {
    values: Value,
    origin: Origin,
}

impl Settings {
    pub fn load(loader: &mut Loader<'_>, home: Option<&Path>) -> Self {
        let (env, cwd) = (loader.env, &loader.place.real_cwd);
        let named = |name: &str| env.get(name).map(|path| cwd.join(path));
        let system = named("GEMINI_CLI_SYSTEM_SETTINGS_PATH");
        let system = system.unwrap_or_else(|| env.etc().join("gemini-cli/settings.json"));
        let defaults = named("GEMINI_CLI_SYSTEM_DEFAULTS_PATH");
        let defaults = defaults.unwrap_or_else(|| system.with_file_name("system-defaults.json"));

        let mut layers = Vec::from_iter(read(loader, Origin::own(defaults, Scope::Managed)));
        layers.extend(home.and_then(|home| read(loader, Origin::own(home.join(FILE), Scope::Personal))));
        let below_project = layers.len();
        layers.extend(read(loader, Origin::own(system, Scope::Managed)));

        let asks =
            last(&layers, "/security/folderTrust/enabled").is_none_or(|it| *it.0 != Value::Bool(false));
        let distrust = trust::distrust(loader, home, asks);
        let real_home = home.and_then(|home| loader.lookup.real_path(home));
        match &distrust {
            _ if real_home.as_ref() == Some(cwd) => {}
            Some(distrust) => {
                let path = cwd.join(FILE);
                loader.skipped.extend(loader.lookup.is_file(&path).then(|| distrust.of(&path)));
            }
            None => {
                let project = read(loader, loader.project_origin(cwd, FILE));
                layers.splice(below_project..below_project, project);
            }
        }
        let settings = Self::merge(loader, &layers, distrust);
        if settings.distrust.is_none() {
            list_those_above(loader, real_home.as_deref());
        }
        settings
    }

    fn merge(loader: &mut Loader<'_>, layers: &[Layer], distrust: Option<Distrust>) -> Self {
        let mut list = |layers: &[Layer], key: &str| {
            let (value, origin) = last(layers, &format!("/context/{key}"))?;
            Some((strings(loader, value, origin, key), origin.clone()))
        };
        let each =
            |(values, origin): (Vec<String>, Origin)| values.into_iter().map(move |it| (it, origin.clone()));
        let mut names: Vec<_> = list(layers, "fileName").into_iter().flat_map(each).collect();
        match names.iter_mut().find(|(name, _)| name == DEFAULT_NAME) {
            Some((_, origin)) => *origin = Origin::CLIENT,
            None => names.push((DEFAULT_NAME.to_owned(), Origin::CLIENT)),
        }
        let (mut markers, origin) = list(layers, "memoryBoundaryMarkers")
            .unwrap_or_else(|| (vec![".git".to_owned()], Origin::CLIENT));
        markers.retain(|marker| !marker.starts_with('/') && !marker.contains(".."));
        // Unlike the other lists, this one adds up over the layers.
        let included =
            layers.chunks(1).filter_map(|layer| list(layer, "includeDirectories")).flat_map(each).collect();
        let flat_imports = last(layers, "/context/importFormat").is_some_and(|(value, _)| value == "flat");
        Self { names, markers: (markers, origin.reach), included, flat_imports, distrust }
    }
}

/// Lists the project's settings that would count if Gemini CLI had started in their folder.
fn list_those_above(loader: &mut Loader<'_>, real_home: Option<&Path>) {
    let place = loader.place;
    let above = place.real_cwd.ancestors().skip(1).take_while(|folder| folder.starts_with(&place.real_root));
    for folder in above.filter(|folder| Some(*folder) != real_home) {
        let origin = loader.project_origin(folder, FILE);
        let line = loader.parse_settings(&origin, "it cannot be read", |text| {
            Ok(settings_file::line_of_string(text, "context"))
        });
        if let Some(line) = line.flatten() {
            let message = "Gemini CLI reads the settings of the folder in which it starts, and of none above";
            let entry = Skipped::new(&folder.join(FILE), Reason::IgnoredSetting, message);
            loader.skip_for(Cause::Beyond(Boundary::AboveStart), entry.key("context").line(line));
        }
    }
}

fn last<'l>(layers: &'l [Layer], pointer: &str) -> Option<(&'l Value, &'l Origin)> {
    layers.iter().rev().find_map(|layer| Some((layer.values.pointer(pointer)?, &layer.origin)))
}

fn read(loader: &mut Loader<'_>, origin: Origin) -> Option<Layer> {
    const OLD_KEY: &str = "contextFileName";
    let (values, line) = loader.parse_settings(&origin, REFUSES, |text| {
        Ok((settings_file::json::<Value>(text, &SYNTAX)?, settings_file::line_of_string(text, OLD_KEY)))
    })?;
    if values.get(OLD_KEY).is_some() {
        let message = format!("`{OLD_KEY}` does nothing: the key is now `context.fileName`");
        loader.skip(
            Skipped::new(origin.file.as_deref()?, Reason::IgnoredSetting, message).key(OLD_KEY).line(line),
        );
    }
    Some(Layer { values, origin })
}

/// The texts of a setting that is one or a list, with variables put in. What else it holds is listed.
fn strings(loader: &mut Loader<'_>, value: &Value, origin: &Origin, key: &str) -> Vec<String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let mut texts = Vec::new();
    let mut faults = Vec::new();
    if items.len() > SETTING_VALUES {
        faults.push((Reason::TooBroad, format!("has more than the limit of {SETTING_VALUES} values")));
    }
    for item in items.iter().take(SETTING_VALUES) {
        match item.as_str().map(str::trim) {
            None if item.is_null() => {}
            None => faults.push((Reason::InvalidSettings, "must hold only text".to_owned())),
            Some("") => {}
            Some(text) if text.len() > limits::PATH_BYTES => {
                faults.push((
                    Reason::InvalidSettings,
                    format!("has a path of over {} bytes", limits::PATH_BYTES),
                ));
            }
            Some(text) if !text.contains('$') => texts.push(text.to_owned()),
            Some(_) if origin.reach != Reach::Anywhere => {
                faults.push((Reason::Untrusted, "has a variable, which needs `instructd trust`".to_owned()));
            }
            Some(text) => texts.push(substitute(loader, text)),
        }
    }
    if let Some(file) = &origin.file {
        let key = format!("context.{key}");
        for (reason, fault) in faults {
            loader.skip(Skipped::new(file, reason, format!("`{key}` {fault}")).key(&key));
        }
    }
    texts
}

fn substitute(loader: &Loader<'_>, text: &str) -> String {
    let value = |found: &Captures<'_>| {
        let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
        loader.env.get(name).or(found.get(3).map(|default| default.as_str())).unwrap_or(&found[0]).to_owned()
    };
    VARIABLE.replace_all(text, value).into_owned()
}
