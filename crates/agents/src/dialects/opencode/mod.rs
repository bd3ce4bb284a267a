//! opencode: one personal file, one name from `cwd` up to the root, and the configs' `instructions`.

mod config;
mod entries;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_loader::{AsSource, Loader, Lookup, Reach, git, text, walk};
use instructd_proto::wire::{Reason, Result, Scope, Skipped, Why, limits};
use instructd_vfs::{Fault, Kind};

use crate::agent::{Agent, Evidence, FileList, Home, Load, OnRead, Role, file};

pub static AGENT: Agent = Agent {
    id: "opencode",
    name: "opencode",
    evidence: Evidence::Recorded("1.19.5"),
    home: Home::Custom(|env, cwd| {
        let named = env.get("OPENCODE_CONFIG_DIR").map(|folder| cwd.join(folder));
        named.or_else(|| Some(env.xdg_config()?.join("opencode")))
    }),
    variables: &[
        "OPENCODE_CONFIG",
        "OPENCODE_CONFIG_DIR",
        "OPENCODE_CONFIG_CONTENT",
        NO_PROJECT,
        NO_CLAUDE[0],
        NO_CLAUDE[1],
    ],
    files: &[file(NAMES[0]), file(NAMES[1]), file(NAMES[2]).own().role(Role::LastResort)],
    settings: &[".opencode", "opencode.json", "opencode.jsonc"],
    file_list: Some(FileList {
        settings: &["opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc"],
        key: &["instructions"],
        has_globs: true,
    }),
    on_read: OnRead::Files,
    template: include_str!("../../../templates/opencode.hbs"),
    load: Load::Custom(load),
    ..Agent::DEFAULTS
};

const NAMES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "CONTEXT.md"];
const NO_PROJECT: &str = "OPENCODE_DISABLE_PROJECT_CONFIG";
const NO_CLAUDE: [&str; 2] = ["OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT"];

struct Session<'l, 'a> {
    loader: &'l mut Loader<'a>,
    /// From `cwd` up to the root.
    folders: Vec<&'a Path>,
    /// Holds the personal file.
    config_dir: Option<PathBuf>,
    no_project: bool,
    /// The variable that turns `CLAUDE.md` off.
    no_claude: Option<&'static str>,
    /// opencode tells files apart by path.
    taken: HashSet<PathBuf>,
    /// A glob can match any number of links to one large file.
    bytes: usize,
}

fn load(loader: &mut Loader<'_>) -> Result<()> {
    let (env, place) = (loader.env, loader.place);
    let is_on =
        |name: &str, words: &[&str]| env.get(name).is_some_and(|it| words.contains(&&*it.to_lowercase()));
    let root = root(loader.lookup, &place.real_cwd);
    let mut session = Session {
        folders: place.real_cwd.ancestors().take_while(|folder| folder.starts_with(root)).collect(),
        config_dir: AGENT.home.of(loader),
        no_project: is_on(NO_PROJECT, &["1", "true"]),
        no_claude: NO_CLAUDE.into_iter().find(|name| is_on(name, &["1", "true", "yes", "on", "y"])),
        taken: HashSet::new(),
        bytes: 0,
        loader,
    };
    let entries = session.configured_entries()?;
    session.personal();
    session.project();
    session.follow(&entries);
    // What a mention brings is not remembered, so a read brings it again.
    let at_start = session.taken.clone();
    for paths in [&place.mentions, &place.paths] {
        session.taken.clone_from(&at_start);
        let mut passed = HashSet::new();
        paths.iter().for_each(|path| session.on_read(path, &mut passed));
    }
    // A file that lost on the walk may still be named by an entry.
    let lost = |entry: &Skipped| matches!(entry.reason, Reason::Shadowed | Reason::Disabled);
    session.loader.skipped.retain(|entry| !(lost(entry) && at_start.contains(&*entry.path)));
    loader.note_repeats();
    Ok(())
}

/// The top of the worktree as git finds it, else that of the file system.
fn root<'p>(lookup: Lookup<'_>, cwd: &'p Path) -> &'p Path {
    for folder in cwd.ancestors() {
        match lookup.find(&folder.join(".git")) {
            Ok(found) if found.kind == Kind::File => {
                let is_whole =
                    git::linked_git_dir(lookup, folder).is_some_and(|it| lookup.exists(&it.join("HEAD")));
                return if is_whole { folder } else { Path::new("/") };
            }
            Ok(found) if git::is_repository(lookup, &found.real) => return folder,
            _ => {}
        }
    }
    Path::new("/")
}

impl Session<'_, '_> {
    fn personal(&mut self) {
        let own = self.config_dir.as_ref().map(|folder| folder.join(NAMES[0]));
        let claude = self.loader.env.home().map(|home| home.join(".claude/CLAUDE.md"));
        let message = "opencode reads it only when it has no personal AGENTS.md";
        if let Some(path) = self.first_of(own.into_iter().chain(claude), message) {
            self.take(&path, Scope::Personal, &Reach::Anywhere, Why::Start, None);
        }
    }

    fn project(&mut self) {
        let folders = self.folders.clone();
        folders.iter().for_each(|folder| self.loader.visit(folder));
        let mut winner: Option<PathBuf> = None;
        for name in NAMES {
            let earlier = winner.clone();
            // A link that loops makes the search for this name fail as a whole.
            let looping = folders.iter().map(|it| it.join(name)).find(|it| self.loops(it));
            for folder in &folders {
                let path = folder.join(name);
                if !self.counts(&path, self.no_project.then_some(NO_PROJECT)) {
                    continue;
                }
                if let Some(winner) = &earlier {
                    let message =
                        "opencode loads only the first of its names that it finds anywhere up to the root";
                    self.loader.shadow(&path, winner, message);
                    continue;
                }
                if let Some(link) = &looping {
                    self.loader.shadow(
                        &path,
                        link,
                        "opencode gives up on a name when a link of that name loops",
                    );
                    continue;
                }
                self.take(&path, Scope::Project, &self.loader.reach(folder), Why::Start, None);
                winner.get_or_insert(path);
            }
        }
    }

    fn on_read(&mut self, read: &Path, passed: &mut HashSet<PathBuf>) {
        let place = self.loader.place;
        let read =
            read.strip_prefix(&place.cwd).map_or_else(|_| read.to_owned(), |it| place.real_cwd.join(it));
        // opencode compares text, so `app-old` lies inside `app`.
        let cwd = place.real_cwd.as_os_str().as_encoded_bytes();
        let inside = |it: &&Path| it.as_os_str().as_encoded_bytes().starts_with(cwd) && *it != place.real_cwd;
        for folder in walk::existing_parent(self.loader.lookup, &read).ancestors().take_while(inside) {
            if passed.contains(folder) {
                continue;
            }
            self.loader.visit(folder);
            let candidates = NAMES.map(|name| folder.join(name));
            let first = self
                .first_of(candidates, "on a read, opencode takes only the first of its names in a folder");
            if first.as_ref() == Some(&read) {
                continue;
            }
            passed.insert(folder.to_owned());
            if let Some(path) = first {
                self.take(&path, Scope::Project, &self.loader.reach(folder), Why::Nested, Some(&read));
            }
        }
    }

    fn first_of(&mut self, candidates: impl IntoIterator<Item = PathBuf>, message: &str) -> Option<PathBuf> {
        let present: Vec<_> = candidates.into_iter().filter(|path| self.counts(path, None)).collect();
        let (first, later) = present.split_first()?;
        later.iter().for_each(|path| self.loader.shadow(path, first, message));
        Some(first.clone())
    }

    /// Whether something has this name, and no variable turns it off.
    fn counts(&mut self, path: &Path, switch: Option<&str>) -> bool {
        let switch = switch.or(self.no_claude.filter(|_| path.ends_with("CLAUDE.md")));
        let entry = match (self.loader.lookup.find(path), switch) {
            (Ok(_), None) => return true,
            (Ok(_), Some(name)) => {
                Skipped::new(path, Reason::Disabled, format!("{name} turns it off")).key(name)
            }
            (Err(fault @ (Fault::Dangling | Fault::Loop)), _) => {
                Skipped::new(path, Reason::BrokenLink, fault.to_string())
            }
            (Err(_), _) => return false,
        };
        self.loader.skip(entry);
        false
    }

    fn loops(&self, path: &Path) -> bool {
        matches!(self.loader.lookup.find(path), Err(Fault::Loop))
    }

    fn take(&mut self, path: &Path, scope: Scope, reach: &Reach, why: Why, by: Option<&Path>) {
        if !self.taken.insert(path.to_owned()) {
            return;
        }
        let source = self.loader.read(path, scope, reach).map(|file| {
            self.bytes += file.bytes.len();
            if self.bytes > limits::ANSWER_BYTES {
                return file.source(scope).failed(Fault::OverLimit);
            }
            let (text, garbled) = text::lossy(&file.bytes);
            file.source(scope).text(text::without_mark(&text)).notes(garbled)
        });
        self.loader.sources.extend(source.map(|source| source.because(why, by)));
    }
}
