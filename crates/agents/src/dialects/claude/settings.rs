//! Claude Code's settings files, in their order of precedence.

use std::path::{Path, PathBuf};

use instructd_loader::settings_file::line_of_string;
use instructd_loader::{Loader, Opened, Reach};
use instructd_proto::wire::{Reason, Skipped, limits};
use serde_json::{Map, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Level {
    User,
    /// Shared or local.
    Project,
    Flag,
    Managed,
}

/// The settings of one file, or of `--settings`.
pub(super) struct Layer {
    pub level: Level,
    pub path: Option<PathBuf>,
    text: String,
    values: Value,
}

type Check = (&'static str, &'static str, fn(&Value) -> bool);

/// The agent checks the type of every key that it knows. These are the ones that bear on instructions,
/// and the commonest others.
const TYPES: [Check; 9] = [
    ("allowManagedHooksOnly", "true or false", Value::is_boolean),
    ("claudeMd", "a string", Value::is_string),
    ("claudeMdExcludes", "a list of strings", |it| {
        it.as_array().is_some_and(|all| all.iter().all(Value::is_string))
    }),
    ("disableAllHooks", "true or false", Value::is_boolean),
    ("enabledPlugins", "an object", Value::is_object),
    ("env", "an object", Value::is_object),
    ("model", "a string", Value::is_string),
    ("permissions", "an object", Value::is_object),
    ("pluginConfigs", "an object", Value::is_object),
];

/// Each key of a wrong type, with what it must be.
pub(super) fn mistyped(values: &Map<String, Value>) -> Vec<(&'static str, &'static str)> {
    let wrong = TYPES.iter().filter(|(key, _, fits)| values.get(*key).is_some_and(|value| !fits(value)));
    wrong.map(|(key, wanted, _)| (*key, *wanted)).collect()
}

impl Layer {
    pub fn of_flag(values: Map<String, Value>) -> Self {
        Self { level: Level::Flag, path: None, text: String::new(), values: values.into() }
    }

    /// A file that is not strict JSON counts for nothing. Nor does one with a value of a wrong type,
    /// except that a managed file loses only that value.
    pub fn read(loader: &mut Loader<'_>, path: &Path, level: Level, reach: &Reach) -> Option<Self> {
        let ignored = |cause: String| {
            let effect = if level == Level::Managed { "will not start" } else { "ignores all of it" };
            Skipped::new(path, Reason::InvalidSettings, format!("Claude Code {effect}: {cause}"))
        };
        let parsed = match loader.open(path, reach) {
            Opened::File(file) if file.bytes.len() > limits::SETTINGS_BYTES => {
                let message = format!("it is larger than the limit of {} MiB", limits::SETTINGS_BYTES >> 20);
                Err(Skipped::new(path, Reason::InvalidSettings, message))
            }
            Opened::File(file) => {
                let text = encoding_rs::UTF_8.decode(&file.bytes).0.into_owned();
                let values =
                    if text.trim().is_empty() { Ok(Map::new()) } else { serde_json::from_str(&text) };
                values.map(|values| (text, values)).map_err(|error| {
                    // A type error would quote the file.
                    let cause =
                        if error.is_data() { "it is not an object".into() } else { error.to_string() };
                    ignored(format!("it is not valid JSON settings ({cause})")).line(error.line())
                })
            }
            Opened::Unreadable(fault) => Err(ignored(fault.to_string())),
            Opened::Absent | Opened::NotAFile | Opened::Untrusted => return None,
        };
        let (text, mut values) = parsed.map_err(|entry| loader.skip(entry)).ok()?;
        for (key, wanted) in mistyped(&values) {
            let lost = if level == Level::Managed { "that key" } else { "the whole file" };
            let message = format!("`{key}` must be {wanted}, so Claude Code ignores {lost}");
            loader.skip(
                Skipped::new(path, Reason::InvalidSettings, message)
                    .key(key)
                    .line(line_of_string(&text, key)),
            );
            if level != Level::Managed {
                return None;
            }
            values.remove(key);
        }
        Some(Self { level, path: Some(path.to_owned()), text, values: values.into() })
    }

    /// `managed-settings.json`, then the files of `managed-settings.d` by name.
    pub fn read_managed(loader: &mut Loader<'_>, folder: &Path) -> Vec<Self> {
        let drop_ins = folder.join("managed-settings.d");
        let listing = loader.lookup.list(&drop_ins).unwrap_or_default();
        let names = listing.iter().filter_map(|(name, _)| name.to_str());
        let names = names.filter(|name| name.ends_with(".json") && !name.starts_with('.'));
        let paths =
            [folder.join("managed-settings.json")].into_iter().chain(names.map(|name| drop_ins.join(name)));
        paths.filter_map(|path| Self::read(loader, &path, Level::Managed, &Reach::Anywhere)).collect()
    }

    pub fn get(&self, keys: &[&str]) -> Option<&Value> {
        keys.iter().try_fold(&self.values, |value, key| value.get(key))
    }

    pub fn strings(&self, keys: &[&str]) -> impl Iterator<Item = &str> + use<'_> {
        self.get(keys).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }

    pub fn line_of(&self, key: &str) -> Option<usize> {
        line_of_string(&self.text, key)
    }
}
