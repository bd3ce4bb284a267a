//! What a dialect works with: its inputs, the trust boundary, and the answer that it fills.

mod finish;
pub mod glob_search;
mod imports;
pub mod inline;
mod off_the_walk;
mod repeats;
mod rule_folder;
pub mod settings_file;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_proto::limits::GLOB_MATCHES;
use instructd_proto::wire::{AbsPath, Reason, Result, Scope, Skipped, Source, decode};
use instructd_vfs::{Fault, File};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::cause::{Boundary, Cause, Causes};
use crate::environment::Environment;
use crate::lookup::Lookup;
use crate::matcher::Matcher;
use crate::place::Place;
use crate::text::{self, Undecodable};

pub use finish::{Prediction, digest, seal};
pub use imports::{Imported, Punctuation};

pub struct Loader<'a> {
    pub lookup: Lookup<'a>,
    pub env: &'a Environment<'a>,
    pub place: &'a Place,
    options: &'a Map<String, Value>,
    /// In the order in which the model sees them.
    pub sources: Vec<Source>,
    pub skipped: Vec<Skipped>,
    /// The files among `sources` that take the place of the agent's built-in prompt.
    pub system_prompts: Vec<PathBuf>,
    causes: Causes,
    /// Folders in which the agent looked; see `visit`.
    visited: Vec<PathBuf>,
    /// Keeps `skipped` short while an agent passes the same files on every read.
    listed: HashSet<Skipped>,
    imports_followed: usize,
    matches_tried: usize,
}

/// How far a file may lead, by symlink, import or configured path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// For personal and managed files, and in a trusted worktree.
    Anywhere,
    /// Only to real paths inside this folder, and never into `.git`.
    Within(PathBuf),
}

impl Reach {
    pub fn allows(&self, real: &Path) -> bool {
        let Self::Within(folder) = self else { return true };
        real.strip_prefix(folder).is_ok_and(|rest| rest.iter().all(|name| !name.eq_ignore_ascii_case(".git")))
    }
}

/// What came of opening a candidate.
#[derive(Debug)]
pub enum Opened {
    File(File),
    /// Nothing has this name, or only a broken link, which is listed as skipped.
    Absent,
    /// A folder, a pipe or a device. It is listed as skipped.
    NotAFile,
    /// The agent would read it, but it lies out of reach. It is listed as skipped.
    Untrusted,
    /// The agent would try to read it. The dialect adds a source in state `error`.
    Unreadable(Fault),
}

impl<'a> Loader<'a> {
    pub fn new(
        lookup: Lookup<'a>,
        env: &'a Environment<'a>,
        place: &'a Place,
        options: &'a Map<String, Value>,
    ) -> Self {
        Self {
            lookup,
            env,
            place,
            options,
            sources: Vec::new(),
            skipped: Vec::new(),
            system_prompts: Vec::new(),
            causes: Causes::default(),
            visited: Vec::new(),
            listed: HashSet::default(),
            imports_followed: 0,
            matches_tried: 0,
        }
    }

    /// An empty loader for the same query, with which to ask another dialect.
    pub fn for_another<'o>(&self, options: &'o Map<String, Value>) -> Loader<'o>
    where
        'a: 'o,
    {
        Loader::new(self.lookup, self.env, self.place, options)
    }

    /// The query's options. `T` should deny unknown fields, and every dialect must call this.
    pub fn options<T: DeserializeOwned>(&self) -> Result<T> {
        decode(self.options, Some("options"))
    }

    /// The reach of the files that `folder` gives: a folder of the worktree, an ancestor or an added one.
    pub fn reach(&self, folder: &Path) -> Reach {
        let Place { trusted, root, real_root, real_cwd, .. } = self.place;
        if *trusted {
            return Reach::Anywhere;
        }
        // A folder that is reached through the worktree belongs to it, wherever its symlinks lead.
        let in_worktree =
            |it: &Path| it == root || self.lookup.real_path(it).is_some_and(|it| it.starts_with(real_root));
        let is_behind_cwd = self.place.cwd_leads_out
            && (folder.starts_with(real_cwd)
                || real_cwd.starts_with(folder) && !real_root.starts_with(folder));
        if folder.starts_with(real_root) || is_behind_cwd || folder.ancestors().any(in_worktree) {
            return Reach::Within(real_root.clone());
        }
        Reach::Within(self.lookup.real_path(folder).unwrap_or_else(|| folder.to_owned()))
    }

    /// Reads a candidate, if trust allows.
    pub fn open(&mut self, path: &Path, reach: &Reach) -> Opened {
        let read = match self.lookup.find(path) {
            Ok(found) if !reach.allows(&found.real) => {
                self.skip(Self::untrusted(path));
                return Opened::Untrusted;
            }
            found => found.and_then(|_| self.lookup.0.read(path)),
        };
        match read {
            Ok(file) => Opened::File(file),
            Err(Fault::Absent) => Opened::Absent,
            Err(fault @ (Fault::Dangling | Fault::Loop)) => {
                self.skip(Skipped::new(path, Reason::BrokenLink, fault.to_string()));
                Opened::Absent
            }
            Err(fault @ Fault::NotAFile(_)) => {
                self.skip(Skipped::new(path, Reason::NotAFile, fault.to_string()));
                Opened::NotAFile
            }
            Err(fault) => Opened::Unreadable(fault),
        }
    }

    /// Like `open`, where only the bytes matter: an unreadable file becomes a source in state `error`.
    pub fn read(&mut self, path: &Path, scope: Scope, reach: &Reach) -> Option<File> {
        match self.open(path, reach) {
            Opened::File(file) => return Some(file),
            Opened::Unreadable(fault) => self.push(Source::new(Some(path), scope).failed(fault)),
            Opened::Absent | Opened::NotAFile | Opened::Untrusted => {}
        }
        None
    }

    /// Like `open`, but lists nothing. A file out of reach counts as absent.
    pub fn read_unlisted(&self, path: &Path, reach: &Reach) -> Result<File, Fault> {
        if reach.allows(&self.lookup.find(path)?.real) {
            self.lookup.0.read(path)
        } else {
            Err(Fault::Absent)
        }
    }

    /// `source` in state `error`, for a file whose bytes the agent cannot decode.
    pub fn undecodable(&mut self, source: Source, cause: Undecodable) -> Source {
        self.causes.undecodable_sources.extend(source.path.as_deref().map(Path::to_owned));
        source.failed(cause)
    }

    /// Pays for trying rules on paths `count` times. If that is refused, the root is listed as `too_broad`.
    pub fn may_match(&mut self, count: usize) -> bool {
        self.matches_tried += count;
        let is_allowed = self.matches_tried <= GLOB_MATCHES;
        if !is_allowed {
            let message =
                format!("its rules times the paths pass the limit of {GLOB_MATCHES}; the rest are not tried");
            self.skip(Skipped::new(&self.place.root, Reason::TooBroad, message));
        }
        is_allowed
    }

    /// The entry for a path that leads out of reach.
    pub fn untrusted(path: &Path) -> Skipped {
        let message = "it leads out of the worktree, or into .git; `instructd trust` allows that";
        Skipped::new(path, Reason::Untrusted, message)
    }

    pub fn push(&mut self, source: Source) {
        self.sources.push(source);
    }

    /// Lists a file as passed over. Equal entries are merged.
    pub fn skip(&mut self, entry: Skipped) {
        if self.listed.insert(entry.clone()) {
            self.skipped.push(entry);
        }
    }

    /// Like `skip`, where the entry's reason alone does not tell its cause.
    pub fn skip_for(&mut self, cause: Cause, entry: Skipped) {
        self.causes.of_skipped.insert(entry.clone(), cause);
        self.skip(entry);
    }

    /// Like `skip`, where it is not known what the agent does. Nothing warns of such a file.
    pub fn doubt(&mut self, entry: Skipped) {
        self.skip_for(Cause::NotKnown, entry);
    }

    /// Says that the source at `path` may not load after all.
    pub fn doubt_source(&mut self, path: &Path) {
        self.causes.doubtful_sources.insert(path.to_owned());
    }

    /// Lists `path` as a file of a kind that the agent reads, in a place where it does not look.
    pub fn out_of_reach(&mut self, path: &Path, boundary: Boundary, message: impl Into<String>) {
        self.skip_for(Cause::Beyond(boundary), Skipped::new(path, Reason::OutOfReach, message));
    }

    /// Lists the rule at `path` as waiting for a read that `globs` match.
    pub fn wait(&mut self, path: &Path, globs: &Matcher, message: &str) {
        let entry = Skipped::new(path, Reason::OnRead, message).globs(globs.written.iter().cloned());
        self.skip_for(Cause::Waits(globs.style), entry);
    }

    /// Lists `path` as shadowed by `by`, if it is a file.
    pub fn shadow(&mut self, path: &Path, by: &Path, message: &str) {
        if self.lookup.is_file(path) {
            self.skip(Skipped::new(path, Reason::Shadowed, message).by(by));
        }
    }

    /// Lists as shadowed each file beside `first` that bears one of the `later` names.
    pub fn shadow_later(&mut self, first: &Path, later: &[&str], message: &str) {
        let (lookup, folder) = (self.lookup, first.parent().unwrap_or(first));
        for name in
            later.iter().filter(|it| lookup.is_file(&folder.join(it)) && lookup.is_spelled(folder, it))
        {
            self.shadow(&folder.join(name), first, message);
        }
    }

    /// Says that the agent looked in this folder. At the end, each other agent's file or rule folder
    /// there that got no verdict is listed as `not_read`. Folders outside the worktree are ignored.
    pub fn visit(&mut self, folder: &Path) {
        if folder.starts_with(&self.place.real_root) || folder.starts_with(&self.place.root) {
            self.visited.push(folder.to_owned());
        }
    }
}

pub trait AsSource {
    /// An `empty` source for this file, to be given its text.
    fn source(&self, scope: Scope) -> Source;

    /// A source with all of its text but a byte-order mark. Bytes that are not UTF-8 are replaced, with a note.
    fn whole_source(&self, scope: Scope) -> Source;
}

impl AsSource for File {
    fn source(&self, scope: Scope) -> Source {
        let real_path = (self.real != self.path).then(|| AbsPath::assert(&self.real));
        Source { real_path, ..Source::new(Some(&self.path), scope) }
    }

    fn whole_source(&self, scope: Scope) -> Source {
        let (text, garbled) = text::lossy(&self.bytes);
        self.source(scope).text(text::without_mark(&text)).notes(garbled)
    }
}

/// The options of a dialect that has none.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NoOptions {}
