//! Finds the files in one folder of skills, and tells those that the agent does not reach.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_proto::limits::{SKILL_FOLDERS, SKILL_LEVELS_BEYOND};
use instructd_proto::wire::{Reason, Skipped};
use instructd_vfs::{Fault, Kind};

use super::FILE;
use super::folders::{Layout, Located, Loose};
use crate::cause::Flaw;
use crate::syntax::frontmatter::{self, Fields};
use crate::{Boundary, Cause, Loader, Lookup};

const PAGES_ABOUT_SKILLS: [&str; 9] =
    ["readme", "index", "skills", "license", "changelog", "contributing", "template", "shared", "common"];

pub(super) enum Entry {
    /// The agent tries to read it.
    Reached(PathBuf),
    Missed(Option<Cause>, Skipped),
}

/// Why the agent does not come to a folder.
#[derive(Clone)]
enum Miss {
    Hidden,
    TooDeep,
    /// It lies inside the skill with this file.
    Nested(PathBuf),
}

struct Stop {
    path: PathBuf,
    depth: usize,
    /// With the depth at which it began.
    miss: Option<(Miss, usize)>,
}

pub(super) struct Scan<'s, 'a> {
    pub loader: &'s Loader<'a>,
    pub agent: &'s str,
    pub folder: &'s Located,
    pub layout: Layout,
    /// Whether to look where the agent does not.
    pub looks_beyond: bool,
}

impl Scan<'_, '_> {
    /// Depth first, and by name.
    pub fn entries(mut self) -> Vec<Entry> {
        if self.folder.declared.holds_commands() {
            self.layout = Layout::GROUPS;
        }
        let (mut entries, mut entered) = (Vec::new(), HashSet::default());
        let mut pending = vec![Stop { path: self.folder.path.clone(), depth: 0, miss: None }];
        while let Some(stop) = pending.pop() {
            let real = match self.loader.lookup.find(&stop.path) {
                Ok(found) if !self.folder.reach.allows(&found.real) => {
                    let entry = (stop.miss.is_none()).then(|| Loader::untrusted(&stop.path.join(FILE)));
                    entries.extend(entry.map(|entry| Entry::Missed(None, entry)));
                    continue;
                }
                Ok(found) if found.kind == Kind::Folder => found.real,
                Err(fault) if fault != Fault::Absent && stop.depth == 1 && stop.miss.is_none() => {
                    entries.push(unreadable(&stop.path.join(FILE), fault));
                    continue;
                }
                _ if stop.depth > 0 => continue,
                _ => stop.path.clone(),
            };
            let own = self.own_file(&stop, &mut entries);
            if entered.len() == SKILL_FOLDERS {
                let message = format!("it spans more than the limit of {SKILL_FOLDERS} folders");
                entries.push(Entry::Missed(None, Skipped::new(&self.folder.path, Reason::TooBroad, message)));
                break;
            }
            let miss = self.miss_below(&stop, own);
            let is_near = |(_, since): &(Miss, usize)| stop.depth + 1 < since + SKILL_LEVELS_BEYOND;
            let goes_on = miss.as_ref().is_none_or(|miss| self.looks_beyond && is_near(miss));
            if goes_on && entered.insert((real, miss.is_some())) {
                pending.extend(self.enter(&stop, miss, &mut entries).into_iter().rev());
            }
        }
        entries
    }

    /// Adds the folder's `SKILL.md`, and returns it if that makes the folder a skill.
    fn own_file(&self, stop: &Stop, entries: &mut Vec<Entry>) -> Option<PathBuf> {
        let (lookup, agent, path) = (self.loader.lookup, self.agent, stop.path.join(FILE));
        let is_reached = stop.miss.is_none() && (stop.depth > 0 || self.layout.at_top);
        if !is_reached && !self.looks_beyond {
            return None;
        }
        if matches!(lookup.find(&path), Err(Fault::Absent | Fault::NotAFolder)) {
            if is_reached && !self.takes_loose(stop.depth) {
                let misspelt = lookup.spellings(&stop.path, FILE).pop();
                entries.extend(misspelt.or_else(|| self.near_miss(stop)).map(|name| {
                    let message = format!("{agent} takes a skill only from a file called {FILE}");
                    let entry = Skipped::new(&stop.path.join(name), Reason::InvalidSkill, message);
                    Entry::Missed(Some(Cause::Flawed(Flaw::Spelling)), entry)
                }));
            }
            return None;
        }
        entries.push(match &stop.miss {
            Some((miss, _)) => self.missed(&path, miss),
            None if !is_reached => self.flat(&path),
            None if !self.layout.linked_files && lookup.link_target(&path).is_some() => {
                let message = format!("{agent} skips a {FILE} that is a symlink");
                let entry = Skipped::new(&path, Reason::OutOfReach, message);
                Entry::Missed(Some(Cause::Beyond(Boundary::Linked)), entry)
            }
            None => Entry::Reached(path.clone()),
        });
        is_reached.then_some(path)
    }

    /// Why the agent does not come to the subfolders of `stop`, which is a skill if it has its `own` file.
    fn miss_below(&self, stop: &Stop, own: Option<PathBuf>) -> Option<(Miss, usize)> {
        let is_deepest = stop.depth >= self.layout.depth;
        let nested = own.filter(|_| is_deepest || !self.layout.nests).map(Miss::Nested);
        let new = nested.or(is_deepest.then_some(Miss::TooDeep));
        stop.miss.clone().or(new.map(|miss| (miss, stop.depth + 1)))
    }

    /// Adds the folder's other files, and returns its subfolders.
    fn enter(&self, stop: &Stop, miss: Option<(Miss, usize)>, entries: &mut Vec<Entry>) -> Vec<Stop> {
        let lookup = self.loader.lookup;
        let listing = lookup.list(&stop.path).unwrap_or_else(|fault| {
            let entry = Skipped::new(&stop.path, Reason::Unreadable, fault.to_string());
            entries.extend(miss.is_none().then_some(Entry::Missed(None, entry)));
            Default::default()
        });
        let mut stops = Vec::new();
        for (name, kind) in listing.iter().filter(|(name, _)| name != FILE) {
            let (path, depth) = (stop.path.join(name), stop.depth + 1);
            let is_hidden = !self.folder.declared.takes_hidden && name.as_encoded_bytes().starts_with(b".");
            if path.extension().is_some_and(|it| it == "md") && lookup.is_file(&path) {
                if miss.is_none() && !is_hidden && self.takes_loose(stop.depth) {
                    entries.push(Entry::Reached(path));
                } else if stop.depth == 0 && self.looks_beyond && self.is_a_flat_skill(&path) {
                    entries.push(self.flat(&path));
                }
            } else if matches!(kind, Kind::Folder | Kind::Link) {
                let is_hidden =
                    is_hidden || !(self.layout.is_a_group)(name) && !lookup.is_file(&path.join(FILE));
                let miss = miss.clone().or(is_hidden.then_some((Miss::Hidden, depth)));
                if miss.is_none() || self.looks_beyond && !is_foreign(name) {
                    stops.push(Stop { path, depth, miss });
                }
            }
        }
        stops
    }

    fn takes_loose(&self, depth: usize) -> bool {
        match self.folder.declared.loose {
            Loose::None => false,
            Loose::AtTop => depth == 0,
            Loose::BelowTop => depth > 0,
            Loose::Commands => true,
        }
    }

    /// A file such as `SKILLS.md`, or `ship/ship.md`, that stands in for the `SKILL.md` of a folder.
    fn near_miss(&self, Stop { path: folder, depth, .. }: &Stop) -> Option<OsString> {
        let lookup = self.loader.lookup;
        let is_a_skill = |folder: &Path| lookup.is_file(&folder.join(FILE));
        if !self.looks_beyond || *depth == 0 || folder.ancestors().take(*depth).skip(1).any(is_a_skill) {
            return None;
        }
        let listing = lookup.list(folder).ok()?;
        let names = || listing.iter().map(|(name, _)| name);
        let is_one = |name: &&OsString| {
            let path = folder.join(name);
            let is_its_namesake = path.file_stem() == folder.file_name();
            let is_near =
                name.as_encoded_bytes().get(..5).is_some_and(|start| start.eq_ignore_ascii_case(b"skill"));
            // In a group of skills, such a page is about them.
            let is_alone = || self.is_a_flat_skill(&path) && !names().any(|it| is_a_skill(&folder.join(it)));
            (is_near || is_its_namesake) && self.is_meant_as_skill(&path)
                || is_its_namesake
                    && *depth == 1
                    && path.extension().is_some_and(|it| it == "md")
                    && is_alone()
        };
        names().find(is_one).cloned()
    }

    /// Without frontmatter, only its name tells: `README.md` and `_template.md` are about the skills beside them.
    fn is_a_flat_skill(&self, path: &Path) -> bool {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_a_skills_name = stem.starts_with(|c: char| c.is_ascii_lowercase())
            && !stem.contains(char::is_uppercase)
            && !stem.split(['-', '_', '.']).any(|word| PAGES_ABOUT_SKILLS.contains(&word));
        // Beside a `SKILL.md` it is part of that skill, and beside a folder of its name it is a leftover.
        let is_alone = || {
            [path.with_file_name(FILE), path.with_extension("")]
                .iter()
                .all(|it| self.loader.lookup.find(it).is_err())
        };
        is_a_skills_name && is_alone() || self.is_meant_as_skill(path)
    }

    fn is_meant_as_skill(&self, path: &Path) -> bool {
        let Ok(file) = self.loader.read_unlisted(path, &self.folder.reach) else { return false };
        let text = String::from_utf8_lossy(&file.bytes);
        frontmatter::split(&text).head.is_some_and(|head| Fields::loose(head).0.text("description").is_some())
    }

    fn flat(&self, path: &Path) -> Entry {
        let message = format!("{} takes a skill only from a folder of its own, as NAME/{FILE}", self.agent);
        Entry::Missed(Some(Cause::Flawed(Flaw::Flat)), Skipped::new(path, Reason::InvalidSkill, message))
    }

    fn missed(&self, path: &Path, miss: &Miss) -> Entry {
        let agent = self.agent;
        let entry = |reason: Reason, what: &str| Skipped::new(path, reason, format!("{agent} {what}"));
        let (cause, entry) = match miss {
            Miss::Hidden => (
                Cause::Beyond(Boundary::Hidden),
                entry(Reason::OutOfReach, "looks for no skill in a folder whose name starts with a dot"),
            ),
            Miss::TooDeep => {
                let what = match self.layout.depth {
                    1 => format!("reads only NAME/{FILE}, and this skill lies too deep, in a group folder"),
                    depth => format!("reads no skill that lies more than {depth} folders deep"),
                };
                (Cause::Beyond(Boundary::Subfolder), entry(Reason::TooDeep, &what))
            }
            Miss::Nested(outer) => (
                Cause::Flawed(Flaw::Nested),
                entry(Reason::TooDeep, "looks for no skill inside another skill").by(outer),
            ),
        };
        Entry::Missed(Some(cause), entry)
    }
}

pub(super) fn unreadable(path: &Path, fault: Fault) -> Entry {
    let entry = Skipped::new(path, Reason::InvalidSkill, fault.to_string());
    Entry::Missed(Some(Cause::Flawed(Flaw::Unreadable)), entry)
}

/// The entry for a folder of skills that is a symlink to nothing.
pub(super) fn broken_link(lookup: Lookup<'_>, folder: &Path) -> Option<Skipped> {
    let target = lookup.link_target(folder).filter(|_| lookup.real_path(folder).is_none())?;
    let message = format!("it is a symlink to {}, which does not exist", target.display());
    Some(Skipped::new(folder, Reason::BrokenLink, message))
}

/// A folder that holds nothing that the team wrote: dependencies, or an agent's built-in skills.
fn is_foreign(name: &OsStr) -> bool {
    name == ".git" || name == "node_modules" || name == ".venv" || name == ".system"
}
