//! The `instructions` of every config that opencode reads.

use std::collections::HashSet;
use std::path::Path;
use std::sync::LazyLock;

use instructd_loader::jsonc::SYNTAX;
use instructd_loader::settings_file::{self, Origin};
use instructd_loader::syntax::Problem;
use instructd_loader::text::without_mark;
use instructd_proto::wire::{Reason, Result, Scope, Skipped};
use regex::Regex;
use serde::Deserialize;

use super::entries::Entry;
use super::{NO_PROJECT, Session};

const FILES: [&str; 2] = ["opencode.json", "opencode.jsonc"];
const REFUSES: &str = "opencode does not start";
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
}

impl Session<'_, '_> {
    /// In opencode's order, each once.
    pub(super) fn configured_entries(&mut self) -> Result<Vec<Entry>> {
        let options: Options = self.loader.options()?;
        let (env, cwd) = (self.loader.env, &self.loader.place.real_cwd);
        let own = |folder: &Path, scope: Scope| FILES.map(|name| Origin::own(folder.join(name), scope));

        let mut entries = self.user_entries();
        if let Some(file) = env.get("OPENCODE_CONFIG") {
            entries.extend(self.entries(Origin::own(cwd.join(file), Scope::Personal)));
        }
        let dot_folder = env.home().map(|home| home.join(".opencode"));
        entries.extend(self.project_entries(dot_folder.as_deref()));
        let folders =
            dot_folder.into_iter().chain(env.get("OPENCODE_CONFIG_DIR").map(|folder| cwd.join(folder)));
        for origin in folders.flat_map(|folder| own(&folder, Scope::Personal)) {
            entries.extend(self.entries(origin));
        }
        entries.extend(self.inline_entries(options));
        for origin in own(&env.etc().join("opencode"), Scope::Managed) {
            entries.extend(self.entries(origin));
        }
        let mut seen = HashSet::new();
        entries.retain(|entry| seen.insert(entry.text.clone()));
        Ok(entries)
    }

    /// Unlike all others, the user's three files do not add up.
    fn user_entries(&mut self) -> Vec<Entry> {
        let Some(folder) = self.loader.env.xdg_config().map(|it| it.join("opencode")) else {
            return Vec::new();
        };
        let paths = ["config.json", FILES[0], FILES[1]].map(|name| folder.join(name));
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

    fn project_entries(&mut self, personal_dot_folder: Option<&Path>) -> Vec<Entry> {
        let beside =
            self.folders.iter().rev().flat_map(|folder| FILES.map(|name| (*folder, name.to_owned())));
        let dotted =
            self.folders.iter().flat_map(|folder| FILES.map(|name| (*folder, format!(".opencode/{name}"))));
        let mut entries = Vec::new();
        for (folder, name) in beside.chain(dotted).collect::<Vec<_>>() {
            let path = folder.join(&name);
            if !self.loader.lookup.exists(&path) {
                continue;
            }
            if path.parent() == personal_dot_folder {
                if !self.no_project {
                    entries.extend(self.entries(Origin::own(path, Scope::Personal)));
                }
            } else if self.counts(&path, self.no_project.then_some(NO_PROJECT)) {
                entries.extend(self.entries(self.loader.project_origin(folder, &name)));
            }
        }
        entries
    }

    fn inline_entries(&mut self, options: Options) -> Vec<Entry> {
        const NAME: &str = "OPENCODE_CONFIG_CONTENT";
        let config = options.config.map(Ok).or_else(|| self.loader.env.get(NAME).map(parse));
        let config = config.unwrap_or(Ok(Config::default())).unwrap_or_else(|problem| {
            let message = format!("{REFUSES}: {NAME}: {problem}");
            self.loader
                .skip(Skipped::new(&self.loader.place.cwd, Reason::InvalidSettings, message).key(NAME));
            Config::default()
        });
        let texts = config.instructions.into_iter().flatten();
        texts.map(|text| Entry { text, origin: Origin::CLIENT, line: None }).collect()
    }

    fn entries(&mut self, origin: Origin) -> Vec<Entry> {
        self.read(origin).unwrap_or_default()
    }

    /// None if the config has no `instructions`.
    fn read(&mut self, origin: Origin) -> Option<Vec<Entry>> {
        let entries = self.loader.parse_settings(&origin, REFUSES, |config| {
            let entry = |(index, text): (usize, String)| {
                let line =
                    (index < ENTRIES_WITH_A_LINE).then(|| settings_file::line_of_string(config, &text));
                Entry { text, origin: origin.clone(), line: line.flatten() }
            };
            Ok(parse(config)?.instructions.map(|texts| texts.into_iter().enumerate().map(entry).collect()))
        });
        entries.flatten()
    }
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
