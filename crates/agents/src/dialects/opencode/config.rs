//! The `instructions` of every config that opencode or a fork reads.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use instructd_loader::jsonc::SYNTAX;
use instructd_loader::settings_file::{self, Origin};
use instructd_loader::syntax::Problem;
use instructd_loader::text::{line_at, without_mark};
use instructd_proto::wire::{Reason, Result, Scope, Skipped};
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::entries::Entry;
use super::session::{Session, SkillSettings, Variant};
use super::variables;

/// Finding a line reads the whole config, so only the first entries get one.
const ENTRIES_WITH_A_LINE: usize = 100;

/// A variable that stands for a whole value, outside quotes.
static BARE_VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""\s*:\s*\{(?:env|file):[^}\n]+\}"#).expect("a valid pattern"));

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    config: Option<Config>,
}

#[derive(Default, Deserialize)]
struct Config {
    instructions: Option<Vec<String>>,
    #[serde(default)]
    permission: Value,
    #[serde(default)]
    skills: Value,
}

impl Session<'_, '_> {
    /// In the agent's order, each once.
    pub(super) fn configured_entries(&mut self) -> Result<Vec<Entry>> {
        let options: Options = self.loader.options()?;
        let (env, cwd) = (self.loader.env, &self.loader.place.real_cwd);
        let variant = self.variant;
        let own = |folder: PathBuf, scope: Scope| {
            variant.folder_configs.iter().map(move |name| Origin::own(folder.join(name), scope))
        };

        let mut entries = self.user_entries();
        if let Some(file) = env.get(variant.config) {
            entries.extend(self.entries(Origin::own(cwd.join(file), Scope::Personal)));
        }
        let dotted: Vec<_> =
            variant.dot_folders.iter().filter_map(|name| Some(env.home()?.join(name))).collect();
        entries.extend(self.project_entries(&dotted));
        let folders = dotted.into_iter().chain(env.get(variant.config_dir).map(|folder| cwd.join(folder)));
        for origin in folders.flat_map(|folder| own(folder, Scope::Personal)) {
            entries.extend(self.entries(origin));
        }
        entries.extend(self.inline_entries(options));
        for origin in own(env.etc().join(variant.folder), Scope::Managed) {
            entries.extend(self.entries(origin));
        }
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert(entry.text.clone()));
        Ok(entries)
    }

    /// Unlike all others, the user's files do not add up.
    fn user_entries(&mut self) -> Vec<Entry> {
        let Some(folder) = self.loader.env.xdg_config().map(|it| it.join(self.variant.folder)) else {
            return Vec::new();
        };
        let names =
            ["config.json".to_owned()].into_iter().chain(self.variant.stems.iter().flat_map(spellings));
        let paths: Vec<_> = names.map(|name| folder.join(name)).collect();
        let lists = paths.iter().map(|path| (path, self.read(Origin::own(path.clone(), Scope::Personal))));
        let mut lists: Vec<_> = lists.filter_map(|(path, entries)| Some((path, entries?))).collect();
        let Some((last, entries)) = lists.pop() else { return Vec::new() };
        for (path, _) in lists {
            let entry =
                Skipped::new(path, Reason::IgnoredSetting, "a later file's `instructions` replace these");
            self.loader.skip(entry.by(last).key("instructions"));
        }
        entries
    }

    fn project_entries(&mut self, personal_dot_folders: &[PathBuf]) -> Vec<Entry> {
        let Variant { stems, dot_folders, folder_configs, .. } = *self.variant;
        let mut configs = Vec::new();
        for stem in stems {
            configs.extend(self.folders.iter().rev().flat_map(|it| spellings(stem).map(|name| (*it, name))));
        }
        for folder in &self.folders {
            for dotted in dot_folders {
                configs.extend(folder_configs.iter().map(|name| (*folder, format!("{dotted}/{name}"))));
            }
        }
        let mut entries = Vec::new();
        for (folder, name) in configs {
            let path = folder.join(&name);
            if !self.loader.lookup.exists(&path) {
                continue;
            }
            if personal_dot_folders.iter().any(|it| path.parent() == Some(it)) {
                if self.no_project.is_none() {
                    entries.extend(self.entries(Origin::own(path, Scope::Personal)));
                }
            } else if self.counts(&path, self.no_project) {
                entries.extend(self.entries(self.loader.project_origin(folder, &name)));
            }
        }
        entries
    }

    fn inline_entries(&mut self, options: Options) -> Vec<Entry> {
        let Variant { config_content: name, if_broken, .. } = *self.variant;
        let config = options.config.map(Ok).or_else(|| self.loader.env.get(name).map(parse));
        let config = config.unwrap_or(Ok(Config::default())).unwrap_or_else(|problem| {
            let message = format!("{if_broken}: {name}: {problem}");
            self.loader
                .skip(Skipped::new(&self.loader.place.cwd, Reason::InvalidSettings, message).key(name));
            Config::default()
        });
        self.on_skills
            .push((SkillSettings { permission: config.permission, skills: config.skills }, Origin::CLIENT));
        let texts = config.instructions.into_iter().flatten();
        texts.map(|text| Entry { text, origin: Origin::CLIENT, line: None }).collect()
    }

    fn entries(&mut self, origin: Origin) -> Vec<Entry> {
        self.read(origin).unwrap_or_default()
    }

    /// None if the config has no `instructions`.
    fn read(&mut self, origin: Origin) -> Option<Vec<Entry>> {
        let bans_variables = origin.scope == Scope::Project && !self.variant.has_project_variables;
        let entries = self.loader.parse_settings(&origin, self.variant.if_broken, |config| {
            if bans_variables && let Some(found) = variables::find(&variables::ENV, config).next() {
                let line = Some(line_at(config.as_bytes(), found.get_match().start()));
                return Err(Problem { message: "a project's config may hold no `{env:…}`".into(), line });
            }
            let entry = |(index, text): (usize, String)| {
                let line =
                    (index < ENTRIES_WITH_A_LINE).then(|| settings_file::line_of_string(config, &text));
                Entry { text, origin: origin.clone(), line: line.flatten() }
            };
            let Config { instructions, permission, skills } = parse(config)?;
            self.on_skills.push((SkillSettings { permission, skills }, origin.clone()));
            Ok(instructions.map(|texts| texts.into_iter().enumerate().map(entry).collect()))
        });
        entries.flatten()
    }
}

fn spellings(stem: &&str) -> [String; 2] {
    [format!("{stem}.json"), format!("{stem}.jsonc")]
}

/// Variables are left for `instructions` alone to expand: those elsewhere hold the user's keys.
fn parse(text: &str) -> Result<Config, Problem> {
    let text = without_mark(text);
    if text.is_empty() {
        return Ok(Config::default());
    }
    settings_file::json(text, &SYNTAX)
        .or_else(|_| settings_file::json(&BARE_VARIABLE.replace_all(text, "\":null"), &SYNTAX))
}
