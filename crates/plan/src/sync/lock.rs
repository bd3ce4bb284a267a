//! `.instructd.lock`: the team, and each thing that sync wrote.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use instructd_agents::Agent;
use instructd_context::FileText;
use instructd_loader::syntax::{Problem, parse_toml};
use instructd_loader::text;
use instructd_proto::wire::{Error, ErrorKind, Result};
use instructd_vfs::{Fault, View};
use serde::{Deserialize, Serialize};

use super::merge;

pub const FILE_NAME: &str = ".instructd.lock";
/// The folder in which files wait while they are written. Its journal is a lock too.
pub const PENDING: &str = ".instructd.pending";
/// Version 1 has the same keys, and a lenient hash for each copied file.
pub const VERSION: u32 = 2;
const HEADER: &str = "# `instructd sync` keeps this list of what it wrote. Commit it, and do not edit it.\n";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub version: u32,
    pub agents: Vec<String>,
    /// They were there, and empty, before sync wrote into them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept_folders: Vec<PathBuf>,
    #[serde(default, rename = "output", skip_serializing_if = "Vec::is_empty")]
    pub entries: Vec<Entry>,
}

/// What sync wrote at one path. Each path starts at the root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub path: PathBuf,
    pub kind: Kind,
    pub hash: String,
    /// Whether sync made the file that holds its block or its items.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub created: bool,
    /// The files that it imports, lists, links to or points to.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<PathBuf>,
    /// The files whose text it holds, each with its hash at that time.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub copies: BTreeMap<PathBuf, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub setting: Option<Items>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Block,
    File,
    Link,
    Setting,
}

/// What was added to a list in a settings file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Items {
    pub key: Vec<String>,
    pub items: Vec<String>,
    /// How many of the last keys were made for them.
    pub new_keys: usize,
}

/// Read first, since a later version may have keys that this one does not know.
#[derive(Deserialize)]
struct Versioned {
    version: u32,
}

impl Lock {
    pub fn new(agents: &[&Agent], kept_folders: Vec<PathBuf>, entries: Vec<Entry>) -> Self {
        let agents = agents.iter().map(|agent| agent.id.to_owned()).collect();
        Self { version: VERSION, agents, kept_folders, entries }
    }

    /// The lock at the real path `path` and its bytes, if there is one. In a merge conflict, both sides count.
    pub fn read(view: &View, path: &Path) -> Result<Option<(Self, Vec<u8>)>> {
        let invalid =
            |cause| Error::new(ErrorKind::InvalidFile, format!("{} cannot be used: {cause}", path.display()));
        if view.destination(path, instructd_vfs::Follow::Dangling) != path {
            return Err(invalid(damaged("it is a symlink, or lies behind one")));
        }
        match view.read(path) {
            Err(Fault::Absent) => Ok(None),
            Err(fault) => Err(invalid(damaged(fault))),
            Ok(file) => Ok(Some((Self::parse(&file.bytes).map_err(invalid)?, file.bytes.to_vec()))),
        }
    }

    fn parse(bytes: &[u8]) -> Result<Self, String> {
        let source = text::by_mark(bytes).map_err(damaged)?;
        if merge::has_conflict(source.as_bytes()) {
            let sides = merge::sides(&source).map(|sides| sides.map(|side| Self::parse(side.as_bytes())));
            let Some([Ok(mut ours), Ok(theirs)]) = sides else {
                return Err(
                    "it has a merge conflict. Take either side, and run `instructd sync --write`".into()
                );
            };
            ours.absorb(&theirs);
            let more = Vec::from_iter(theirs.agents.into_iter().filter(|it| !ours.agents.contains(it)));
            ours.agents.extend(more);
            return Ok(ours);
        }
        let at_its_line = |Problem { message, line }| {
            damaged(line.map(|line| format!("line {line}: ")).unwrap_or_default() + &message)
        };
        match parse_toml::<Versioned>(&source).map_err(at_its_line)?.version {
            1..=VERSION => {}
            0 => return Err(damaged("there is no version 0")),
            later => return Err(format!("version {later} needs a newer instructd")),
        }
        let lock: Self = parse_toml(&source).map_err(at_its_line)?;
        let sources = lock.entries.iter().flat_map(|entry| entry.sources.iter().chain(entry.copies.keys()));
        let mut paths = lock.entries.iter().map(|entry| &entry.path).chain(sources).chain(&lock.kept_folders);
        match paths.find(|path| !stays_inside(path)) {
            Some(path) => {
                Err(damaged(format!("`{}` is not a path among the repository's files", path.display())))
            }
            None => Ok(lock.clone()),
        }
    }

    /// Adds what only `other` lists. In a setting, the items of both count.
    pub fn absorb(&mut self, other: &Self) {
        // After a crash either link may be there, and only its hash shows that it is ours.
        let key = |it: &Entry| (it.path.clone(), it.kind, (it.kind == Kind::Link).then(|| it.hash.clone()));
        let mut entries: BTreeMap<_, _> = self.entries.drain(..).map(|it| (key(&it), it)).collect();
        for entry in &other.entries {
            let known = entries.entry(key(entry)).or_insert_with(|| entry.clone());
            if let Some((ours, theirs)) = known.setting.as_mut().zip(entry.setting.as_ref()) {
                let more = Vec::from_iter(theirs.items.iter().filter(|it| !ours.items.contains(it)).cloned());
                ours.items.extend(more);
            }
        }
        self.entries = entries.into_values().collect();
        if self.agents.is_empty() {
            self.agents.clone_from(&other.agents);
        }
        let more = other.kept_folders.iter().filter(|folder| !self.kept_folders.contains(folder));
        self.kept_folders.extend(Vec::from_iter(more.cloned()));
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let text = toml::to_string_pretty(self).expect("each path that sync writes is UTF-8");
        [HEADER, &text].concat().into_bytes()
    }
}

impl Entry {
    pub fn all_sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.copies.keys().chain(&self.sources)
    }
}

/// What the lock says of a file from which sync has copied.
pub fn source_hash(text: &FileText) -> String {
    format!("{:016x}", text.hash)
}

pub fn stays_inside(path: &Path) -> bool {
    let is_plain = |step| matches!(step, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    path.components().all(is_plain) && path != Path::new("")
}

fn damaged(cause: impl std::fmt::Display) -> String {
    format!("{cause}. Restore it from git, or delete it")
}
