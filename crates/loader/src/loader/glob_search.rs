//! Finds the files that a configured glob names, and lists only the folders that it must.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use instructd_proto::limits;
use instructd_vfs::Kind;

use super::{Loader, Reach};
use crate::syntax::Problem;
use crate::syntax::braces::{self, Nesting};
use crate::syntax::glob::Globs;

/// A glob as npm's `glob` package reads it, parted at its slashes.
pub struct Pattern {
    /// One for each choice in its braces.
    alternatives: Vec<Vec<Step>>,
    /// Whether a wildcard matches a leading dot.
    hidden: bool,
}

enum Step {
    Name(String),
    Wildcard { glob: Box<Globs>, names_the_dot: bool },
    AnyDepth,
}

impl Pattern {
    pub fn new(glob: &str, hidden: bool) -> Result<Self, Problem> {
        let (choices, problems) = braces::expand(&[glob], Nesting::Balanced);
        if let Some(problem) = problems.into_iter().next() {
            return Err(problem);
        }
        // One that ends in a slash matches only folders.
        let of_files = choices.iter().filter(|choice| !choice.ends_with('/'));
        let steps = |choice: &String| {
            choice.split('/').filter(|name| !matches!(*name, "" | ".")).map(Step::new).collect()
        };
        Ok(Self { alternatives: of_files.map(steps).collect::<Result<_, _>>()?, hidden })
    }

    /// How much it takes to compile and try, in steps.
    pub fn weight(&self) -> usize {
        self.alternatives.iter().map(Vec::len).sum()
    }

    /// Whether it names files without listing a folder.
    pub fn is_literal(&self) -> bool {
        self.alternatives.iter().flatten().all(|step| matches!(step, Step::Name(_)))
    }
}

impl Step {
    fn new(name: &str) -> Result<Self, Problem> {
        if name == "**" {
            return Ok(Self::AnyDepth);
        }
        if !name.contains(['*', '?', '[', '\\']) {
            return Ok(Self::Name(name.to_owned()));
        }
        let mut glob = Box::new(Globs::paths(&[name]));
        glob.problems.pop().map_or(Ok(Self::Wildcard { glob, names_the_dot: name.starts_with('.') }), Err)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum TooBroad {
    #[error("it spans more than the limit of {} folders", limits::GLOB_FOLDERS)]
    Folders,
    #[error("the globs together pass the limit of {} names", limits::ANSWER_PROBES)]
    Names,
}

/// One glob, tried in one or more folders.
pub struct Search<'a> {
    pattern: &'a Pattern,
    reach: &'a Reach,
    /// Shared by all searches of an answer.
    names_left: &'a mut usize,
    listed: HashSet<PathBuf>,
}

impl<'a> Search<'a> {
    pub fn new(pattern: &'a Pattern, reach: &'a Reach, names_left: &'a mut usize) -> Self {
        Self { pattern, reach, names_left, listed: HashSet::new() }
    }

    /// The matches in `base` that are not folders, sorted.
    pub fn run(&mut self, loader: &mut Loader<'_>, base: &Path) -> Result<BTreeSet<PathBuf>, TooBroad> {
        let mut found = BTreeSet::new();
        for steps in &self.pattern.alternatives {
            let mut seen = HashSet::new();
            let mut pending = vec![(base.to_owned(), 0)];
            while let Some((path, at)) = pending.pop() {
                self.spend(1)?;
                match steps.get(at) {
                    _ if !seen.insert((path.clone(), at)) => {}
                    None if loader.refuses(&path, &loader.narrow(self.reach, &path)) => {}
                    None if loader.lookup.find(&path).is_ok_and(|it| it.kind != Kind::Folder) => {
                        found.insert(path);
                    }
                    None => {}
                    Some(Step::Name(name)) if name == ".." => {
                        pending.push((path.parent().unwrap_or(&path).to_owned(), at + 1));
                    }
                    Some(Step::Name(name)) => pending.push((path.join(name), at + 1)),
                    Some(_) => pending.extend(self.below(loader, &path, steps, at)?),
                }
            }
        }
        Ok(found)
    }

    /// Where the wildcard at `at` leads from `folder`, each with the step to take there.
    fn below(
        &mut self,
        loader: &mut Loader<'_>,
        folder: &Path,
        steps: &[Step],
        at: usize,
    ) -> Result<Vec<(PathBuf, usize)>, TooBroad> {
        let reach = loader.narrow(self.reach, &folder.join("*"));
        if loader.refuses(folder, &reach) {
            return Ok(Vec::new());
        }
        let Some(found) = loader.lookup.find(folder).ok().filter(|it| it.kind == Kind::Folder) else {
            return Ok(Vec::new());
        };
        if !reach.allows(&found.real) {
            // Every `**` passes by `.git`, and nobody means it.
            if !folder.ends_with(".git") {
                loader.skip(Loader::untrusted(folder));
            }
            return Ok(Vec::new());
        }
        if self.listed.insert(folder.to_owned()) && self.listed.len() > limits::GLOB_FOLDERS {
            return Err(TooBroad::Folders);
        }
        let Ok(listing) = loader.lookup.list(folder) else { return Ok(Vec::new()) };
        self.spend(listing.len())?;
        let is_shown = |name: &OsStr| self.pattern.hidden || !name.as_encoded_bytes().starts_with(b".");
        let is_last = at + 1 == steps.len();
        let mut next = Vec::new();
        for (name, kind) in listing.iter() {
            let step = match (&steps[at], kind) {
                (_, Kind::File | Kind::Special) if !is_last => None,
                (Step::Wildcard { glob, names_the_dot }, _) => {
                    ((*names_the_dot || is_shown(name)) && glob.matches(Path::new(name))).then_some(at + 1)
                }
                _ if !is_shown(name) => None,
                (_, Kind::Folder) => Some(at),
                // A leading `**` enters no linked folder; a later one ends in it.
                _ => (is_last || at > 0).then_some(at + 1),
            };
            next.extend(step.map(|step| (folder.join(name), step)));
        }
        next.extend(matches!(steps[at], Step::AnyDepth).then(|| (folder.to_owned(), at + 1)));
        Ok(next)
    }

    fn spend(&mut self, names: usize) -> Result<(), TooBroad> {
        *self.names_left = self.names_left.saturating_sub(names);
        if *self.names_left == 0 { Err(TooBroad::Names) } else { Ok(()) }
    }
}
