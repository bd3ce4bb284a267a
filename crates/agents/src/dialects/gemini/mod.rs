//! Gemini CLI: each configured name in the personal folder and up to the root, with imports in place.

mod extensions;
pub(super) mod find_imports;
mod hook;
pub(super) mod imports;
pub(super) mod layers;
mod settings;
pub(super) mod skills;
mod system;
pub(super) mod trust;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_loader::inline::Allowance;
use instructd_loader::jsonc::PLAIN_JSON;
use instructd_loader::settings_file::{self, Origin};
use instructd_loader::{Environment, Loader, Reach, walk};
use instructd_proto::wire::{AbsPath, Note, NoteCode, Reason, Result, Scope, Skipped, Source, Why};
use instructd_vfs::{Follow, Kind};
use jsonc_parser::ParseOptions;
use path_clean::PathClean;
use serde::Deserialize;

use crate::agent::{Agent, Evidence, FileList, Home, Imports, Load, OnRead, file, purpose, special};
use imports::{Expansion, Memory, Style};
use settings::Settings;

pub static AGENT: Agent = Agent {
    id: "gemini",
    name: "Gemini CLI",
    evidence: Evidence::Recorded("0.72.0"),
    home: Home::Custom(|env, _| Some(user_home(env)?.join(".gemini"))),
    variables: &[
        "GEMINI_CLI_HOME",
        "GEMINI_SYSTEM_MD",
        "GEMINI_CLI_SYSTEM_SETTINGS_PATH",
        "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
        "GEMINI_CLI_TRUSTED_FOLDERS_PATH",
        "GEMINI_CLI_TRUST_WORKSPACE",
        "GEMINI_RESTRICTED_MODE",
    ],
    files: &[file(DEFAULT_NAME).own().with_imports()],
    misplaced: &[(".gemini/GEMINI.md", DEFAULT_NAME)],
    // A bare `.gemini` also serves a review bot.
    settings: &[".gemini/settings.json"],
    file_list: Some(FileList {
        settings: &[".gemini/settings.json"],
        key: &["context", "fileName"],
        has_globs: false,
    }),
    preventions: &[("context", Reason::NotRead), ("contextFileName", Reason::NotRead)],
    remedies: &[
        (
            Reason::NotRead,
            "add the line `@AGENTS.md` to a GEMINI.md beside it, or list it in `context.fileName`",
        ),
        (
            Reason::IgnoredSetting,
            "set `context.fileName` in ~/.gemini/settings.json, or import AGENTS.md in a GEMINI.md",
        ),
    ],
    special: &[special(&[".gemini/extensions"], "a part of an extension for Gemini CLI")],
    on_read: OnRead::Files,
    imports: Imports::At(|text, _| find_imports::find(text, IMPORTS.code)),
    on_purpose,
    hook_point: Some(&hook::POINT),
    skills: Some(&skills::RULES),
    template: include_str!("../../../templates/gemini.hbs"),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

/// That of its settings and its trust file.
const SYNTAX: ParseOptions = ParseOptions { allow_comments: true, ..PLAIN_JSON };

static IMPORTS: Style = Style {
    agent: &AGENT,
    code: find_imports::code_spans,
    confines_real_path: true,
    remembers_top: false,
    keeps_missing: false,
};

const DEFAULT_NAME: &str = "GEMINI.md";
const REFUSES: &str = "Gemini CLI does not start";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    include_directories: Vec<AbsPath>,
}

/// `cwd` or an included folder, by its real path.
struct Workspace {
    folder: PathBuf,
    /// That of the setting which includes it.
    reach: Reach,
}

struct Session<'l, 'a> {
    loader: &'l mut Loader<'a>,
    settings: &'l Settings,
    personal: Option<PathBuf>,
    /// The first path of each file, by device and inode.
    known: HashMap<(u64, u64), PathBuf>,
    searched: HashSet<PathBuf>,
    allowance: Allowance,
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let options: Options = loader.options()?;
    let place = loader.place;
    let home = user_home(loader.env);
    let settings = Settings::load(loader, home.as_deref());
    system::load(loader, home.as_deref(), settings.distrust.is_none());
    let mut session = Session {
        personal: AGENT.home.of(loader),
        loader,
        settings: &settings,
        known: HashMap::new(),
        searched: HashSet::new(),
        allowance: Allowance::default(),
    };
    let mut start = session.personal_files();
    let workspaces = session.workspaces(&options, home.as_deref());
    let mut project: Vec<_> = workspaces.iter().flat_map(|it| session.search(it, &it.folder)).collect();
    // JavaScript sorts by UTF-16 code units.
    project.sort_by_cached_key(|it| it.file.path.to_string_lossy().encode_utf16().collect::<Vec<_>>());
    start.extend(project);
    for memory in start {
        let source = session.expand(memory, settings.flat_imports);
        session.loader.push(source);
    }
    for path in place.mentions.iter().chain(&place.paths) {
        session.on_read(&workspaces, path);
    }
    // A file with another name reaches the model all the same if it is imported, or linked to.
    let sent: HashSet<_> =
        loader.sources.iter().flat_map(|it| it.imports.iter().chain(&it.real_path)).collect();
    loader.skipped.retain(|entry| entry.reason != Reason::NotRead || !sent.contains(&entry.path));
    Ok(())
}

fn on_purpose(own: &mut Loader<'_>, sources: &[Source]) -> Result<Vec<Skipped>> {
    match Settings::load(own, user_home(own.env).as_deref()).distrust {
        Some(distrust) => Ok(distrust.keeps_out(sources)),
        None => purpose::turned_off(own, sources),
    }
}

/// What Gemini CLI takes for `$HOME`.
fn user_home(env: &Environment<'_>) -> Option<PathBuf> {
    env.path("GEMINI_CLI_HOME").or_else(|| env.home())
}

impl Session<'_, '_> {
    fn personal_files(&mut self) -> Vec<Memory> {
        let Some(folder) = self.personal.clone() else { return Vec::new() };
        let mut found = Vec::new();
        for (name, origin) in &self.settings.names {
            let path = named(&folder, name);
            if !self.loader.refuses_name(&folder, &path, &origin.reach) {
                found.extend(self.find(&path, Scope::Personal, origin.reach.clone()));
            }
        }
        for path in extensions::context_files(self.loader, &folder.join("extensions")) {
            found.extend(self.find(&path, Scope::Personal, Reach::Anywhere));
        }
        found
    }

    fn workspaces(&mut self, options: &Options, home: Option<&Path>) -> Vec<Workspace> {
        let cwd = &self.loader.place.real_cwd;
        let client = Origin::CLIENT;
        let configured =
            self.settings.included.iter().map(|(it, origin)| (settings_file::locate(it, cwd, home), origin));
        let flagged = options.include_directories.iter().map(|folder| (folder.to_path_buf(), &client));
        let mut workspaces = vec![Workspace { folder: cwd.clone(), reach: Reach::Anywhere }];
        for (path, origin) in configured.chain(flagged) {
            let reach = self.loader.narrow(&origin.reach, &path.join("*"));
            let entry = match self.loader.lookup.find(&path) {
                _ if self.loader.leads_out(&path, &reach) => Loader::untrusted(&path),
                Ok(found) if !reach.allows(&found.real) => Loader::untrusted(&path),
                Ok(found) if found.kind == Kind::Folder => {
                    workspaces.push(Workspace { folder: found.real, reach: origin.reach.clone() });
                    continue;
                }
                _ => Skipped::new(
                    &path,
                    Reason::InvalidSettings,
                    format!("{REFUSES}: there is no such folder"),
                ),
            };
            self.loader.skip(origin.causes(entry, "includeDirectories"));
        }
        workspaces
    }

    fn on_read(&mut self, workspaces: &[Workspace], read: &Path) {
        let lookup = self.loader.lookup;
        let real = self.loader.lookup.destination(read, Follow::Existing);
        let folder = if lookup.is_folder(&real) { &real } else { walk::existing_parent(lookup, &real) };
        let holders = workspaces.iter().filter(|workspace| real.starts_with(&workspace.folder));
        let Some(workspace) = holders.max_by_key(|workspace| workspace.folder.as_os_str().len()) else {
            return;
        };
        for memory in self.search(workspace, folder) {
            let source = self.expand(memory, false);
            self.loader.push(source.because(Why::Nested, Some(read)));
        }
    }

    /// The new files from the root of `workspace` down to `bottom`.
    fn search(&mut self, workspace: &Workspace, bottom: &Path) -> Vec<Memory> {
        let settings = self.settings;
        let (markers, markers_reach) = &settings.markers;
        let top = walk::nearest(self.loader.lookup, &workspace.folder, markers).unwrap_or(&workspace.folder);
        let mut folders = walk::down(top, bottom);
        if let Some(at) = folders.iter().position(|folder| Some(*folder) == self.personal.as_deref()) {
            folders.drain(..=at);
        }
        let mut found = Vec::new();
        for folder in folders {
            if !self.searched.insert(folder.to_owned()) {
                continue;
            }
            self.loader.visit(folder);
            for (name, origin) in &settings.names {
                let path = named(folder, name);
                if self.loader.refuses_name(folder, &path, &origin.reach) {
                    continue;
                }
                if let Some(distrust) = &settings.distrust {
                    distrust.list(self.loader, &path);
                    continue;
                }
                // Each setting that had a part in finding the file bounds it.
                let bound = [&origin.reach, markers_reach, &workspace.reach]
                    .into_iter()
                    .find(|it| **it != Reach::Anywhere);
                let reach = bound.cloned().unwrap_or_else(|| self.loader.reach(folder));
                let memory = self.find(&path, Scope::Project, reach);
                found.extend(
                    memory.map(|memory| Memory { note: fragile_name(&AGENT, name, origin), ..memory }),
                );
            }
            self.list_unnamed(folder);
        }
        found
    }

    fn list_unnamed(&mut self, folder: &Path) {
        let path = folder.join("AGENTS.md");
        if !self.settings.names.iter().any(|(name, _)| name == "AGENTS.md")
            && self.loader.lookup.is_file(&path)
        {
            let message = "Gemini CLI reads it only if `context.fileName` lists it, or GEMINI.md imports it";
            self.loader.skip(Skipped::new(&path, Reason::NotRead, message).key("context.fileName"));
        }
    }

    fn find(&mut self, path: &Path, scope: Scope, reach: Reach) -> Option<Memory> {
        let file = self.loader.read(path, scope, &reach)?;
        let Some(first) = self.known.get(&file.identity) else {
            self.known.insert(file.identity, path.to_owned());
            return Some(Memory { file, scope, reach, note: None });
        };
        if first != path {
            self.loader.skip(Skipped::new(path, Reason::Duplicate, "it is the same file").by(first));
        }
        None
    }

    fn expand(&mut self, memory: Memory, flat: bool) -> Source {
        let source =
            Expansion::new(self.loader, &IMPORTS, &mut self.allowance, &memory, &self.settings.markers.0)
                .run(&memory.file, flat);
        source.notes(memory.note)
    }
}

/// As Node joins paths: an absolute name stays below `folder`.
pub(super) fn named(folder: &Path, name: &str) -> PathBuf {
    folder.join(name.trim_start_matches('/')).clean()
}

/// The note for a name that `agent` reads only because a personal setting lists it.
pub(super) fn fragile_name(agent: &Agent, name: &str, origin: &Origin) -> Option<Note> {
    let is_usual = agent.files.iter().any(|spec| spec.name == name);
    let file = origin.file.as_deref().filter(|_| origin.scope == Scope::Personal && !is_usual)?;
    let message = format!(
        "{} reads this name thanks to `context.fileName`, which holds only for this user",
        agent.name
    );
    Some(Note::new(NoteCode::Fragile, message).related(file))
}
