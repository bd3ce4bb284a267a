//! Qwen Code, a fork of Gemini CLI: name by name from above the git root down, then rules.

mod code;
mod hook;
mod rules;
mod settings;
mod skills;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_loader::inline::Allowance;
use instructd_loader::settings_file::{self, Origin};
use instructd_loader::{Boundary, Loader, Reach, walk};
use instructd_proto::wire::{AbsPath, Note, Reason, Result, Scope, Skipped, Source};
use instructd_vfs::Follow;
use serde::Deserialize;

use super::gemini::imports::{Expansion, Memory, Style};
use super::gemini::{find_imports, fragile_name, named};
use crate::agent::{
    self, Agent, Evidence, FileList, Home, Imports, Load, McpSetting, OnRead, Role, file, purpose,
};
use settings::Settings;

pub static AGENT: Agent = Agent {
    id: "qwen",
    name: "Qwen Code",
    evidence: Evidence::Recorded("0.24.4"),
    home: Home::Custom(|env, cwd| match env.get("QWEN_HOME") {
        Some(moved) => Some(settings_file::locate(moved, cwd, env.home().as_deref())),
        None => Some(env.home()?.join(".qwen")),
    }),
    variables: &["QWEN_HOME", settings::SYSTEM, settings::DEFAULTS, settings::TRUSTED_FOLDERS],
    files: &[
        file(NAMES[0]).own().with_imports(),
        file(NAMES[1]).with_imports(),
        file(LOCAL).own().with_imports().root_only().role(Role::Local),
        agent::rules(rules::FOLDER, &rules::FORMAT).own().root_only(),
    ],
    misplaced: &[(".qwen/QWEN.md", NAMES[0]), ("QWEN.local.md", LOCAL)],
    settings: &[".qwen"],
    file_list: Some(FileList {
        settings: &[settings::FILE],
        key: &["context", "fileName"],
        has_globs: false,
    }),
    preventions: &[("context", Reason::NotRead), ("contextFileName", Reason::NotRead)],
    remedies: &[(Reason::IgnoredSetting, "set `context.fileName` in ~/.qwen/settings.json")],
    on_read: OnRead::Files,
    imports: Imports::At(|text, _| find_imports::find(text, IMPORTS.code)),
    on_purpose,
    hook_point: Some(&hook::POINT),
    mcp: Some(McpSetting {
        files: |_, home| vec![home.join("settings.json")],
        allows_comments: true,
        ..McpSetting::USUAL
    }),
    skills: Some(&skills::RULES),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

static IMPORTS: Style = Style {
    agent: &AGENT,
    code: code::spans,
    confines_real_path: false,
    remembers_top: true,
    keeps_missing: true,
};

const NAMES: [&str; 2] = ["QWEN.md", "AGENTS.md"];
const LOCAL: &str = ".qwen/QWEN.local.md";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    include_directories: Vec<AbsPath>,
}

struct Session<'l, 'a> {
    loader: &'l mut Loader<'a>,
    settings: &'l Settings,
    home: Option<PathBuf>,
    personal: Option<PathBuf>,
    /// The first path of each real file.
    known: HashMap<PathBuf, PathBuf>,
    tried: HashSet<PathBuf>,
    allowance: Allowance,
}

fn on_purpose(own: &mut Loader<'_>, sources: &[Source]) -> Result<Vec<Skipped>> {
    match Settings::load(own, own.env.home().as_deref(), &[]).distrust {
        Some(distrust) => Ok(distrust.keeps_out(sources)),
        None => purpose::turned_off(own, sources),
    }
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let options: Options = loader.options()?;
    let (cwd, home) = (&loader.place.real_cwd, loader.env.home());
    let git_root = walk::nearest(loader.lookup, cwd, &[".git"]);
    let settings = Settings::load(loader, home.as_deref(), &options.include_directories);
    let mut session = Session {
        home: home.map(|home| loader.lookup.real_path(&home).unwrap_or(home)),
        personal: AGENT.home.of(loader),
        loader,
        settings: &settings,
        known: HashMap::new(),
        tried: HashSet::new(),
        allowance: Allowance::default(),
    };
    session.search(cwd, &Reach::Anywhere);
    for (folder, reach) in &settings.included {
        session.search(folder, reach);
    }
    if let Some(root) = git_root {
        session.take_if_trusted(&root.join(LOCAL), Scope::Local, session.loader.reach(root), None);
    }
    rules::load(session.loader, git_root.unwrap_or(cwd), settings.distrust.as_ref());
    session.list_out_of_reach(git_root);
    // A file reaches the model all the same if it is imported, or linked to.
    let sent: HashSet<_> =
        loader.sources.iter().flat_map(|it| it.imports.iter().chain(&it.real_path)).collect();
    let is_lost = |entry: &Skipped| matches!(entry.reason, Reason::NotRead | Reason::OutOfReach);
    loader.skipped.retain(|entry| !(is_lost(entry) && sent.contains(&entry.path)));
    Ok(())
}

impl Session<'_, '_> {
    /// `bound` is the reach of the setting that includes `start`.
    fn search(&mut self, start: &Path, bound: &Reach) {
        let (settings, folders) = (self.settings, self.folders(start));
        let is_home = Some(start) == self.home.as_deref();
        for (name, origin) in &settings.names {
            if let Some(personal) = &self.personal
                && !self.loader.refuses_name(personal, &named(personal, name), &origin.reach)
            {
                self.take(&named(personal, name), Scope::Personal, origin.reach.clone(), None);
            }
            for folder in &folders {
                if self.loader.refuses_name(folder, &named(folder, name), &origin.reach) {
                    continue;
                }
                // Each setting that had a part in finding the file bounds it.
                let bound = [&origin.reach, bound].into_iter().find(|it| **it != Reach::Anywhere);
                let reach = bound.cloned().unwrap_or_else(|| self.loader.reach(folder));
                let take = if is_home { Self::take } else { Self::take_if_trusted };
                take(self, &named(folder, name), Scope::Project, reach, fragile_name(&AGENT, name, origin));
            }
        }
        for folder in folders {
            self.loader.visit(folder);
            self.list_unnamed(folder);
        }
    }

    /// From the folder above the git root, or else above home, down to `start`.
    fn folders<'p>(&self, start: &'p Path) -> Vec<&'p Path> {
        let home = self.home.as_deref();
        if Some(start) == home {
            return vec![start];
        }
        let top = walk::nearest(self.loader.lookup, start, &[".git"]).or(home).and_then(Path::parent);
        let mut folders =
            walk::down(top.filter(|top| start.starts_with(top)).unwrap_or(Path::new("/")), start);
        let own = [self.personal.clone(), home.map(|home| home.join(".qwen")), Some("/".into())];
        if let Some(at) = folders.iter().rposition(|folder| own.iter().flatten().any(|it| it == folder)) {
            folders.drain(..=at);
        }
        folders
    }

    fn take_if_trusted(&mut self, path: &Path, scope: Scope, reach: Reach, note: Option<Note>) {
        match &self.settings.distrust {
            Some(distrust) => distrust.list(self.loader, path),
            None => self.take(path, scope, reach, note),
        }
    }

    fn take(&mut self, path: &Path, scope: Scope, reach: Reach, note: Option<Note>) {
        if !self.tried.insert(path.to_owned()) {
            return;
        }
        let Some(file) = self.loader.read(path, scope, &reach) else { return };
        if let Some(first) = self.known.get(&file.real) {
            return self.loader.skip(Skipped::new(path, Reason::Duplicate, "it is the same file").by(first));
        }
        self.known.insert(file.real.clone(), path.to_owned());
        let (memory, markers) = (Memory { file, scope, reach, note }, [".git".to_owned()]);
        let expansion = Expansion::new(self.loader, &IMPORTS, &mut self.allowance, &memory, &markers);
        let source = expansion.run(&memory.file, false);
        self.loader.push(source.notes(memory.note));
    }

    /// Lists the usual names that `context.fileName` has turned off.
    fn list_unnamed(&mut self, folder: &Path) {
        let Some((_, Origin { file: Some(settings), .. })) = self.settings.names.first() else { return };
        for name in NAMES.iter().filter(|name| !self.settings.names.iter().any(|(it, _)| it == *name)) {
            let path = folder.join(name);
            if self.loader.lookup.is_file(&path) {
                let message =
                    "`context.fileName` replaces the names of Qwen Code, and does not list this one";
                let entry = Skipped::new(&path, Reason::NotRead, message);
                self.loader.skip(entry.by(settings).key("context.fileName"));
            }
        }
    }

    /// Lists its files that lie on the way to `cwd` or to a file that is read, where it does not look.
    fn list_out_of_reach(&mut self, git_root: Option<&Path>) {
        let (lookup, place) = (self.loader.lookup, self.loader.place);
        for folder in walk::on_the_way(lookup, place).iter().map(PathBuf::as_path) {
            let mut lose = |path: PathBuf, boundary: Boundary, message: &str| {
                if !self.tried.contains(&path) && lookup.is_file(&path) {
                    self.loader.out_of_reach(&path, boundary, message);
                }
            };
            if !place.real_cwd.starts_with(folder) {
                let stays_inside = |(name, origin): &&(String, Origin)| {
                    origin.reach.allows(&lookup.destination(&named(folder, name), Follow::Dangling))
                };
                for (name, _) in self.settings.names.iter().filter(stays_inside) {
                    let message = "Qwen Code loads no file below or beside where it starts, even on a read";
                    lose(named(folder, name), Boundary::BelowStart, message);
                }
            }
            if Some(folder) != git_root {
                lose(folder.join(LOCAL), Boundary::RootOnly, "Qwen Code reads it only at a git root");
            }
            if folder != git_root.unwrap_or(&place.real_cwd) {
                rules::list_nested(self.loader, folder);
            }
        }
    }
}
