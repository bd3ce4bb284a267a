//! The settings files of Gemini CLI and its forks, from the weakest to the strongest.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use instructd_loader::settings_file::{self, Origin};
use instructd_loader::{Boundary, Cause, Loader, Reach};
use instructd_proto::limits::SETTING_VALUES;
use instructd_proto::wire::{Reason, Scope, Skipped, limits};
use regex::{Captures, Regex};
use serde_json::Value;

use super::SYNTAX;
use super::trust::Distrust;
use crate::agent::Agent;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$(?:([0-9A-Z_a-z]+)|\{([^}]+?)(?::-([^}]*))?\})").expect("a valid pattern")
});

/// Where one agent of the family keeps its settings, and what it makes of them.
pub struct Layout {
    pub agent: &'static Agent,
    /// From `cwd`.
    pub project: &'static str,
    /// From `/etc`.
    pub system: &'static str,
    pub system_variable: &'static str,
    pub defaults_variable: &'static str,
    /// What follows from a broken file.
    pub if_broken: &'static str,
    /// Renames the old keys that it still understands.
    pub migrate: fn(&mut Value),
    /// Gets the value of `security.folderTrust.enabled`.
    pub distrust: fn(&mut Loader<'_>, Option<bool>) -> Option<Distrust>,
}

pub struct Layers {
    layout: &'static Layout,
    files: Vec<Layer>,
    real_home: Option<PathBuf>,
    pub distrust: Option<Distrust>,
}

struct Layer {
    values: Value,
    origin: Origin,
}

impl Layers {
    pub fn load(loader: &mut Loader<'_>, layout: &'static Layout, home: Option<&Path>) -> Self {
        let (env, cwd) = (loader.env, &loader.place.real_cwd);
        let named = |name: &str| env.get(name).map(|path| cwd.join(path));
        let system = named(layout.system_variable).unwrap_or_else(|| env.etc().join(layout.system));
        let defaults = named(layout.defaults_variable);
        let defaults = defaults.unwrap_or_else(|| system.with_file_name("system-defaults.json"));
        let personal = layout.agent.home.of(loader).map(|folder| folder.join("settings.json"));

        let mut files = Vec::from_iter(layout.read(loader, Origin::own(defaults, Scope::Managed)));
        files.extend(personal.and_then(|path| layout.read(loader, Origin::own(path, Scope::Personal))));
        let below_project = files.len();
        files.extend(layout.read(loader, Origin::own(system, Scope::Managed)));

        let asks = last(&files, "/security/folderTrust/enabled").and_then(|(value, _)| value.as_bool());
        let distrust = (layout.distrust)(loader, asks);
        let real_home = home.and_then(|home| loader.lookup.real_path(home));
        match &distrust {
            _ if real_home.as_ref() == Some(cwd) => {}
            Some(distrust) => distrust.list(loader, &cwd.join(layout.project)),
            None => {
                let project = layout.read(loader, loader.project_origin(cwd, layout.project));
                files.splice(below_project..below_project, project);
            }
        }
        Self { layout, files, real_home, distrust }
    }

    /// The strongest value of `key` under `context`.
    pub fn value(&self, key: &str) -> Option<&Value> {
        Some(last(&self.files, &format!("/context/{key}"))?.0)
    }

    /// The value at a JSON pointer in each layer that has one, the weakest first.
    pub fn each_at<'l>(&'l self, pointer: &'l str) -> impl Iterator<Item = (&'l Value, &'l Origin)> {
        self.files.iter().filter_map(move |layer| Some((layer.values.pointer(pointer)?, &layer.origin)))
    }

    /// The strongest value under `context` of a setting that is one text or a list.
    pub fn list(&self, loader: &mut Loader<'_>, key: &str) -> Option<(Vec<String>, Origin)> {
        list(loader, &self.files, key)
    }

    /// The names of `context.fileName`.
    pub fn names(&self, loader: &mut Loader<'_>) -> Vec<(String, Origin)> {
        self.list(loader, "fileName").into_iter().flat_map(each).collect()
    }

    /// Unlike the other lists, `context.includeDirectories` adds up over the layers.
    pub fn included(&self, loader: &mut Loader<'_>) -> Vec<(String, Origin)> {
        let lists = self.files.chunks(1).filter_map(|layer| list(loader, layer, "includeDirectories"));
        lists.flat_map(each).collect()
    }

    /// Lists the project's settings that would count if the agent had started in their folder.
    pub fn list_those_above(&self, loader: &mut Loader<'_>) {
        if self.distrust.is_some() {
            return;
        }
        let (place, Layout { agent, project, .. }) = (loader.place, self.layout);
        let above = place.real_cwd.ancestors().skip(1).take_while(|it| it.starts_with(&place.real_root));
        for folder in above.filter(|folder| Some(*folder) != self.real_home.as_deref()) {
            let origin = loader.project_origin(folder, project);
            let line = loader.parse_settings(&origin, "it cannot be read", |text| {
                Ok(settings_file::line_of_string(text, "context"))
            });
            if let Some(line) = line.flatten() {
                let message = format!(
                    "{} reads the settings of the folder in which it starts, and of none above",
                    agent.name
                );
                let entry = Skipped::new(&folder.join(project), Reason::IgnoredSetting, message);
                loader.skip_for(Cause::Beyond(Boundary::AboveStart), entry.key("context").line(line));
            }
        }
    }
}

impl Layout {
    fn read(&self, loader: &mut Loader<'_>, origin: Origin) -> Option<Layer> {
        const OLD_KEY: &str = "contextFileName";
        let (mut values, line) = loader.parse_settings(&origin, self.if_broken, |text| {
            Ok((settings_file::json::<Value>(text, &SYNTAX)?, settings_file::line_of_string(text, OLD_KEY)))
        })?;
        (self.migrate)(&mut values);
        if values.get(OLD_KEY).is_some() {
            let message = format!("`{OLD_KEY}` does nothing: the key is now `context.fileName`");
            loader.skip(
                Skipped::new(origin.file.as_deref()?, Reason::IgnoredSetting, message)
                    .key(OLD_KEY)
                    .line(line),
            );
        }
        Some(Layer { values, origin })
    }
}

fn last<'l>(layers: &'l [Layer], pointer: &str) -> Option<(&'l Value, &'l Origin)> {
    layers.iter().rev().find_map(|layer| Some((layer.values.pointer(pointer)?, &layer.origin)))
}

fn list(loader: &mut Loader<'_>, layers: &[Layer], key: &str) -> Option<(Vec<String>, Origin)> {
    let (value, origin) = last(layers, &format!("/context/{key}"))?;
    Some((strings(loader, value, origin, key), origin.clone()))
}

fn each((values, origin): (Vec<String>, Origin)) -> impl Iterator<Item = (String, Origin)> {
    values.into_iter().map(move |value| (value, origin.clone()))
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
