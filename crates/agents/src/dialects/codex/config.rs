//! Codex's layers of `config.toml`, and its own trust in a project.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use instructd_loader::settings_file::Origin;
use instructd_loader::syntax::{Problem, parse_toml};
use instructd_loader::{Loader, git, walk};
use instructd_proto::wire::{AbsPath, Error, Note, NoteCode, Reason, Result, Scope, Skipped};
use serde::Deserialize;

use super::NAMES;

pub const REFUSES: &str = "Codex does not start";
const FALLBACKS: &str = "project_doc_fallback_filenames";
const MARKERS: &str = "project_root_markers";
/// The keys that count only above the first `[table]`.
const KEYS: [&str; 5] =
    [FALLBACKS, MARKERS, "project_doc_max_bytes", "model_instructions_file", "developer_instructions"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    config: Layer,
    profile: Option<String>,
    ignore_user_config: bool,
    #[serde(rename = "add_dirs")]
    _add_dirs: Vec<AbsPath>,
}

/// The keys of one config that bear on instructions and skills.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Layer {
    pub instructions: Option<String>,
    pub model_instructions_file: Option<String>,
    pub developer_instructions: Option<String>,
    pub project_doc_max_bytes: Option<usize>,
    project_doc_fallback_filenames: Option<Vec<String>>,
    project_root_markers: Option<Vec<String>>,
    /// Of any shape, since Codex has changed it more than once.
    skills: Option<serde_json::Value>,
    pub model_context_window: Option<usize>,
    projects: HashMap<String, Project>,
    /// Codex once chose a profile with this key, and now refuses it.
    profile: Option<String>,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<Trust>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Trust {
    Trusted,
    Untrusted,
}

pub struct Config {
    /// Lowest first.
    layers: Vec<(Layer, Origin)>,
    pub root: PathBuf,
    /// The config that marks the project `untrusted`.
    pub distrusted_by: Option<Origin>,
}

impl Config {
    pub fn load(loader: &mut Loader<'_>, home: Option<&Path>) -> Result<Self> {
        let options: Options = loader.options()?;
        if options.profile.as_ref().is_some_and(|name| name.is_empty() || name.contains('/')) {
            return Err(Error::param("options.profile", "a profile is a plain name"));
        }
        let etc = loader.env.etc().join("codex");
        let mut origins = vec![Origin::own(etc.join("config.toml"), Scope::Managed)];
        if let Some(home) = home.filter(|_| !options.ignore_user_config) {
            let names =
                ["config.toml".to_owned()].into_iter().chain(options.profile.map(|it| it + ".config.toml"));
            origins.extend(names.map(|name| Origin::own(home.join(name), Scope::Personal)));
        }
        let mut layers: Vec<_> = origins.into_iter().filter_map(|origin| read(loader, origin)).collect();
        let below_project = layers.len();
        layers.push((options.config, Origin::CLIENT));
        layers.extend(read(loader, Origin::own(etc.join("managed_config.toml"), Scope::Managed)));

        let cwd = &loader.place.real_cwd;
        let mut config = Self { layers, root: cwd.clone(), distrusted_by: None };
        let root = match config.get(|layer| layer.project_root_markers.as_ref()) {
            Some((markers, _)) => walk::nearest(loader.lookup, cwd, markers),
            None => walk::nearest(loader.lookup, cwd, &[".git"]),
        };
        config.root = root.unwrap_or(cwd).to_owned();
        let checkout =
            walk::nearest(loader.lookup, cwd, &[".git"]).and_then(|it| git::main_checkout(loader.lookup, it));
        let checkout = checkout.as_deref().unwrap_or(cwd);
        let distrust = config.trust(&[cwd, checkout]).filter(|(trust, _)| *trust == Trust::Untrusted);
        config.distrusted_by = distrust.map(|(_, origin)| origin.clone());

        let project = config.project_layers(loader, checkout, home);
        config.layers.splice(below_project..below_project, project);
        Ok(config)
    }

    /// A setting's value in the highest layer that has one.
    pub fn get<'c, T>(&'c self, key: impl Fn(&'c Layer) -> Option<T>) -> Option<(T, &'c Origin)> {
        self.layers.iter().rev().find_map(|(layer, origin)| Some((key(layer)?, origin)))
    }

    /// Each `[[skills.config]]`, the lowest first. A project's config has no say.
    pub fn skill_entries(&self) -> impl Iterator<Item = (&serde_json::Value, &Origin)> {
        let layers = self.layers.iter().filter(|(_, origin)| origin.scope != Scope::Project);
        let lists =
            layers.filter_map(|(layer, origin)| Some((layer.skills.as_ref()?["config"].as_array()?, origin)));
        lists.flat_map(|(entries, origin)| entries.iter().map(move |entry| (entry, origin)))
    }

    /// The names to try in a folder, each fallback with the config that gives it.
    pub fn names(&self) -> impl Iterator<Item = (&str, Option<&Origin>)> {
        let fallbacks = self.get(|layer| layer.project_doc_fallback_filenames.as_ref()).into_iter();
        let fallbacks =
            fallbacks.flat_map(|(names, origin)| names.iter().map(move |it| (it.trim(), Some(origin))));
        NAMES.map(|name| (name, None)).into_iter().chain(fallbacks.filter(|(name, _)| is_file_name(name)))
    }

    /// The entry of the first of `folders` that has one. Codex compares paths as text.
    fn trust(&self, folders: &[&Path]) -> Option<(Trust, &Origin)> {
        folders.iter().find_map(|folder| self.get(|layer| layer.projects.get(folder.to_str()?)?.trust_level))
    }

    fn project_layers(
        &self,
        loader: &mut Loader<'_>,
        checkout: &Path,
        home: Option<&Path>,
    ) -> Vec<(Layer, Origin)> {
        let home = home.and_then(|home| loader.lookup.real_path(home));
        let mut layers = Vec::new();
        for folder in walk::down(&self.root, &loader.place.real_cwd) {
            if loader.lookup.real_path(&folder.join(".codex")).is_none_or(|real| Some(real) == home) {
                continue;
            }
            let origin = loader.project_origin(folder, ".codex/config.toml");
            if matches!(self.trust(&[folder, &self.root, checkout]), Some((Trust::Trusted, _))) {
                layers.extend(read(loader, origin));
            } else {
                list_unapproved(loader, &origin);
            }
        }
        layers
    }
}

/// The note for a file that loads only thanks to `key`, which not every teammate has.
pub fn fragile(origin: &Origin, what: &str, key: &str) -> Option<Note> {
    let who = match origin.scope {
        Scope::Project => "holds only for those who trust the project in Codex",
        Scope::Personal => "holds only for this user",
        _ => return None,
    };
    let note = Note::new(NoteCode::Fragile, format!("{what} thanks to `{key}`, which {who}"));
    Some(note.related(origin.file.as_deref()?))
}

fn is_file_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains('/')
}

fn read(loader: &mut Loader<'_>, origin: Origin) -> Option<(Layer, Origin)> {
    let path = origin.file.as_deref()?;
    let (layer, ignored) = loader.parse_settings(&origin, REFUSES, |text| {
        let (layer, table) = (parse_toml::<Layer>(text)?, parse_toml::<toml::Table>(text)?);
        if layer.profile.is_some() && origin.scope != Scope::Project {
            let line = line_of_key(text, "profile");
            return Err(Problem { message: "`profile` is no longer a key: use --profile".into(), line });
        }
        let entry = |(key, message): (&str, String)| {
            Skipped::new(path, Reason::IgnoredSetting, message).key(key).line(line_of_key(text, key))
        };
        let ignored: Vec<_> = ignored_settings(&layer, &table, origin.scope).into_iter().map(entry).collect();
        Ok((layer, ignored))
    })?;
    loader.skipped.extend(ignored);
    Some((layer, origin))
}

fn ignored_settings(layer: &Layer, table: &toml::Table, scope: Scope) -> Vec<(&'static str, String)> {
    fn holds_below(table: &toml::Table, key: &str) -> bool {
        let mut tables = table.values().filter_map(toml::Value::as_table);
        tables.any(|inner| inner.contains_key(key) || holds_below(inner, key))
    }
    let misplaced = KEYS.into_iter().filter(|key| holds_below(table, key));
    let mut ignored: Vec<_> = misplaced
        .map(|key| (key, format!("`{key}` stands below a [table] header: move it to the top")))
        .collect();
    if scope == Scope::Project && layer.project_root_markers.is_some() {
        ignored.push((MARKERS, format!("a project's config cannot set `{MARKERS}`")));
    }
    if let Some(name) = layer.project_doc_fallback_filenames.iter().flatten().find(|name| name.contains('/'))
    {
        ignored.push((FALLBACKS, format!("Codex ignores the fallback name `{name}`, since it has a slash")));
    }
    ignored
}

/// Lists the keys that a project's config would set, if Codex trusted the project.
fn list_unapproved(loader: &mut Loader<'_>, origin: &Origin) {
    let Some(path) = &origin.file else { return };
    let lines =
        loader.parse_settings(origin, "it cannot be read", |text| Ok(KEYS.map(|it| line_of_key(text, it))));
    for (key, line) in KEYS.into_iter().zip(lines.unwrap_or_default()).filter(|(_, line)| line.is_some()) {
        let message = format!("its `{key}` counts only for a user who has trusted the project in Codex");
        loader.skip(Skipped::new(path, Reason::NeedsApproval, message).key(key).line(line));
    }
}

/// The last line that assigns to `key`.
fn line_of_key(text: &str, key: &str) -> Option<usize> {
    let assigns = |line: &str| {
        line.split_once('=').is_some_and(|(left, _)| left.trim_matches([' ', '\t', '\u{feff}']) == key)
    };
    (1..).zip(text.lines()).filter(|(_, line)| assigns(line)).map(|(number, _)| number).last()
}
