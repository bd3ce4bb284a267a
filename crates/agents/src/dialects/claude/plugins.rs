//! Claude Code's plugins: which are enabled, where they lie, and the skills that they bring.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use instructd_loader::skills::{Base, FILE, Folder, Located, Loose, Search, folder};
use instructd_loader::{Loader, Reach};
use instructd_proto::wire::{Scope, limits};
use path_clean::PathClean;
use serde_json::Value;

use super::setup::Setup;

pub(super) const MARK: &str = ".claude-plugin";
const SKILLS: Folder = folder(Base::Own, "skills").with_hidden();
const COMMANDS: Folder = folder(Base::Own, "commands").with_hidden().loose(Loose::Commands);
pub(super) const AGENTS: Folder = folder(Base::Own, "agents").with_hidden().loose(Loose::Commands);

#[derive(Default)]
pub(super) struct Plugins {
    pub all: Vec<Plugin>,
    /// Whether the settings enable one that this machine does not have.
    pub lacks_one: bool,
}

pub(super) struct Plugin {
    pub name: String,
    root: PathBuf,
    scope: Scope,
    reach: Reach,
    manifest: Value,
    /// What its marketplace says of it.
    entry: Value,
}

struct Marketplace {
    location: PathBuf,
    /// Whether it is a folder of the user's, whose plugins load in place.
    is_local: bool,
    scope: Scope,
    reach: Reach,
    catalogue: Value,
}

impl Plugins {
    pub fn find(search: &Search<'_, '_>, setup: &Setup) -> Self {
        let (loader, mut plugins) = (&*search.loader, Self::default());
        if setup.is_bare {
            return plugins;
        }
        let ids = enabled(setup);
        if let Some(store) = setup.personal.as_ref().filter(|_| !ids.is_empty()).map(|it| it.join("plugins"))
        {
            let [markets, installed] = ["known_marketplaces.json", "installed_plugins.json"]
                .map(|name| json(loader, &store.join(name), &Reach::Anywhere));
            let mut read = HashMap::default();
            for (id, (name, market)) in ids.iter().filter_map(|id| Some((id, id.split_once('@')?))) {
                let market =
                    read.entry(market).or_insert_with(|| Marketplace::read(loader, &markets[market]));
                plugins.all.extend(
                    market.as_ref().and_then(|it| it.plugin(loader, setup, name, &installed["plugins"][id])),
                );
            }
        }
        plugins.lacks_one = plugins.all.len() < ids.len();
        plugins.all.extend(among_skills(search, setup));
        plugins
    }

    /// All commands come before all skills. Neither `skillOverrides` nor `paths` counts for them.
    pub fn add_skills(&self, search: &mut Search<'_, '_>) {
        let commands = self.all.iter().map(|it| (it, it.places(COMMANDS)));
        let lookup = search.loader.lookup;
        let skills = self.all.iter().map(|it| (it, it.skill_places(|path| lookup.exists(path))));
        for (plugin, places) in commands.chain(skills) {
            for place in places {
                let is_root = place.path == plugin.root;
                for it in search.read_named(place) {
                    let name = it.fields.text("name").filter(|_| is_root).unwrap_or(&it.skill.name);
                    it.skill.name = format!("{}:{name}", plugin.name);
                    it.fields.remove("paths");
                    if it.fields.text("description").or(it.fields.text("when_to_use")).is_none() {
                        it.make_manual();
                    }
                }
            }
        }
    }
}

impl Marketplace {
    fn read(loader: &Loader<'_>, known: &Value) -> Option<Self> {
        let (location, root) = (absolute(&known["installLocation"])?, &loader.place.real_root);
        // A repository must not lead us out of itself through a marketplace that it holds.
        let (scope, reach) = match loader.lookup.real_path(&location)?.starts_with(root) {
            true => (Scope::Project, loader.reach(root)),
            false => (Scope::Personal, Reach::Anywhere),
        };
        let catalogue = json(loader, &location.join(MARK).join("marketplace.json"), &reach);
        Some(Self { location, is_local: known["source"]["source"] == "directory", scope, reach, catalogue })
    }

    /// A plugin loads only while its marketplace lists it. `copies` are those that are installed.
    fn plugin(&self, loader: &Loader<'_>, setup: &Setup, name: &str, copies: &Value) -> Option<Plugin> {
        let entry = self.catalogue["plugins"].as_array()?.iter().find(|it| it["name"] == name)?.clone();
        if let Some(source) = entry["source"].as_str().filter(|_| self.is_local) {
            let root = inside(&self.location, source)?;
            return Some(Plugin::at(loader, root, name, self.scope, self.reach.clone(), entry));
        }
        let is_here =
            |project: PathBuf| project == loader.place.real_cwd || project == setup.checkout.main_root;
        let copy = copies.as_array()?.iter().find(|it| absolute(&it["projectPath"]).is_none_or(is_here))?;
        Some(Plugin::at(
            loader,
            absolute(&copy["installPath"])?,
            name,
            Scope::Personal,
            Reach::Anywhere,
            entry,
        ))
    }
}

impl Plugin {
    fn at(loader: &Loader<'_>, root: PathBuf, name: &str, scope: Scope, reach: Reach, entry: Value) -> Self {
        let manifest = json(loader, &root.join(MARK).join("plugin.json"), &reach);
        Self { name: manifest["name"].as_str().unwrap_or(name).into(), root, scope, reach, manifest, entry }
    }

    /// Those that its manifest and its marketplace name for this kind of file, or else the usual folder.
    pub fn places(&self, kind: Folder) -> Vec<Located> {
        let named = self.named(kind);
        if named.is_empty() { vec![self.place(kind, self.root.join(kind.path))] } else { named }
    }

    /// Skills that it names add to the usual folder, unless other plugins of its marketplace share that.
    fn skill_places(&self, exists: impl Fn(&Path) -> bool) -> Vec<Located> {
        let (mut places, usual) = (self.named(SKILLS), self.root.join(SKILLS.path));
        let is_shared = matches!(self.entry["source"].as_str(), Some("./" | "."));
        let is_one_skill = || !self.entry.is_null() && !exists(&usual) && exists(&self.root.join(FILE));
        if places.is_empty() && is_one_skill() {
            places.push(self.place(SKILLS, self.root.clone()));
        } else if places.is_empty() || !is_shared && places.iter().all(|it| it.path != usual) {
            places.insert(0, self.place(SKILLS, usual));
        }
        places
    }

    fn named(&self, kind: Folder) -> Vec<Located> {
        let values = [&self.manifest, &self.entry].map(|it| &it[kind.path]).into_iter();
        let values = values.flat_map(|it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let paths = values.filter_map(|it| inside(&self.root, it.as_str()?)).take(limits::SKILL_FOLDERS);
        paths.map(|path| self.place(kind, path)).collect()
    }

    fn place(&self, declared: Folder, path: PathBuf) -> Located {
        Located { path, giver: self.root.clone(), scope: self.scope, reach: self.reach.clone(), declared }
    }
}

/// The ids that the strongest layer to name them turns on. The built-in ones bring no files.
fn enabled(setup: &Setup) -> Vec<&str> {
    let mut states = indexmap::IndexMap::new();
    for layer in &setup.layers {
        let named = layer.get(&["enabledPlugins"]).and_then(Value::as_object).into_iter().flatten();
        states.extend(named.map(|(id, state)| (id.as_str(), *state == true)));
    }
    let on = states.into_iter().filter(|(id, is_on)| *is_on && !id.ends_with("@builtin"));
    on.map(|(id, _)| id).take(limits::SKILL_FOLDERS).collect()
}

/// A folder with a manifest that lies where a skill would is a plugin, which needs no installing.
fn among_skills(search: &Search<'_, '_>, setup: &Setup) -> Vec<Plugin> {
    let (loader, mut plugins) = (&*search.loader, Vec::new());
    let counts = |it: &&Located| {
        let is_near = it.scope == Scope::Personal || it.giver == loader.place.real_cwd;
        is_near
            && !it.declared.holds_commands()
            && setup.source_off(it.scope).is_none()
            && loader.lookup.real_path(&it.path).is_some_and(|real| it.reach.allows(&real))
    };
    for Located { path, scope, reach, .. } in search.folders.iter().filter(counts) {
        for (name, _) in loader.lookup.list(path).unwrap_or_default().iter().take(limits::SKILL_FOLDERS) {
            let root = path.join(name);
            if loader.lookup.is_file(&root.join(MARK).join("plugin.json"))
                && (*scope != Scope::Project || setup.is_trusted(loader))
            {
                plugins.push(Plugin::at(
                    loader,
                    root,
                    &name.to_string_lossy(),
                    *scope,
                    reach.clone(),
                    Value::Null,
                ));
            }
        }
    }
    plugins
}

/// Null if it cannot be read.
fn json(loader: &Loader<'_>, path: &Path, reach: &Reach) -> Value {
    let file = loader.read_unlisted(path, reach).ok().filter(|it| it.bytes.len() <= limits::SETTINGS_BYTES);
    file.and_then(|it| serde_json::from_slice(&it.bytes).ok()).unwrap_or_default()
}

fn absolute(value: &Value) -> Option<PathBuf> {
    Some(Path::new(value.as_str()?).clean()).filter(|path| path.is_absolute())
}

fn inside(folder: &Path, relative: &str) -> Option<PathBuf> {
    Some(folder.join(relative).clean()).filter(|path| path.starts_with(folder))
}
