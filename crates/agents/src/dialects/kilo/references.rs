//! `{file:PATH}` and `{env:NAME}` in an instruction file, and the project's files that they cost.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_loader::inline::{self, Allowance, Word};
use instructd_loader::syntax::markdown::Import;
use instructd_loader::text::Lines;
use instructd_loader::{Boundary, Cause, Loader, Reach, settings_file};
use instructd_proto::wire::{Reason, Scope, Skipped, Source, limits};
use instructd_vfs::{Fault, Follow};
use regex::Regex;

use crate::dialects::opencode::session;
use crate::dialects::opencode::variables::{self, ENV, FILE};

/// The files that a project's text refers to.
pub fn find(text: &str) -> Vec<Import> {
    references(Path::new(""), text, &FILE, false).iter().map(|(word, _)| word.as_import()).collect()
}

/// Expands each source, and drops those that Kilo CLI refuses. The user's own files are free of its bounds.
pub fn expand(loader: &mut Loader<'_>, named_by_user: &HashSet<PathBuf>) {
    let cwd = &loader.place.real_cwd;
    let project =
        Some(session::root(loader.lookup, cwd)).filter(|root| root.parent().is_some()).unwrap_or(cwd);
    let mut allowance = Allowance::default();
    for source in std::mem::take(&mut loader.sources) {
        let (Some(path), Some(text)) = (source.path.clone(), source.content.clone()) else {
            loader.push(source);
            continue;
        };
        let is_users = named_by_user.contains(&*path);
        let reach = match path.parent() {
            Some(folder) if !is_users || source.scope == Scope::Project => loader.reach(folder),
            _ => Reach::Anywhere,
        };
        let bound = Some(project).filter(|_| !is_users);
        let mut expansion =
            Expansion { loader, allowance: &mut allowance, path: &path, bound, reach, source };
        if let Some(text) = expansion.run(&text) {
            let source = expansion.source.text(text);
            loader.push(source);
        }
    }
}

struct Expansion<'l, 'a> {
    loader: &'l mut Loader<'a>,
    allowance: &'l mut Allowance,
    path: &'l Path,
    /// The folder that Kilo CLI keeps this file to.
    bound: Option<&'l Path>,
    reach: Reach,
    source: Source,
}

impl Expansion<'_, '_> {
    /// None if the file is dropped, which is then listed.
    fn run(&mut self, text: &str) -> Option<String> {
        if self.is_outside(self.source.real_path.as_deref().unwrap_or(self.path)) {
            self.loader.out_of_reach(
                self.path,
                Boundary::Outside,
                "Kilo CLI drops a file that lies outside the project",
            );
            return None;
        }
        let text = self.replace(text, &ENV, Self::variable)?;
        self.replace(&text, &FILE, Self::file)
    }

    fn replace(
        &mut self,
        text: &str,
        kind: &'static Regex,
        value: fn(&mut Self, &Word<'_>) -> Option<String>,
    ) -> Option<String> {
        let (mut expanded, mut copied) = (String::new(), 0);
        for (word, end) in references(self.path, text, kind, self.bound.is_none()) {
            if !self.allowance.admits(self.loader, &word) {
                break;
            }
            expanded.extend([&text[copied..word.start], &value(self, &word)?]);
            copied = end;
        }
        Some(expanded + &text[copied..])
    }

    fn variable(&mut self, word: &Word<'_>) -> Option<String> {
        let skipped =
            |reason: Reason, message: &str| Skipped::new(self.path, reason, message).line(word.line);
        if self.bound.is_some() {
            self.loader
                .skip(skipped(Reason::Unsupported, "Kilo CLI drops a project's file that holds `{env:…}`"));
            return None;
        }
        if self.reach != Reach::Anywhere {
            self.loader
                .skip(skipped(Reason::Untrusted, "its variables are expanded only after `instructd trust`"));
            return Some(String::new());
        }
        Some(self.loader.env.get(word.target).unwrap_or_default().to_owned())
    }

    fn file(&mut self, word: &Word<'_>) -> Option<String> {
        let (lookup, home) = (self.loader.lookup, self.loader.env.home());
        let path = settings_file::locate(word.target, self.path.parent()?, home.as_deref());
        let (real, reach) =
            (lookup.destination(&path, Follow::Existing), self.loader.narrow(&self.reach, &path));
        // The answer must not tell whether a file out of reach exists.
        if self.is_outside(&real) && (!reach.allows(&real) || lookup.exists(&path)) {
            let message = "Kilo CLI drops a file whose `{file:…}` leads outside the project";
            let entry = Skipped::new(self.path, Reason::OutOfReach, message).line(word.line);
            self.loader.skip_for(Cause::Beyond(Boundary::Outside), entry);
            return None;
        }
        let entry = match self.loader.read_unlisted(&path, &reach) {
            Ok(file) => {
                self.allowance.pay(&file);
                return Some(inline::take(&mut self.source, &file).trim().to_owned());
            }
            Err(_) if !reach.allows(&real) => Loader::untrusted(&path),
            Err(fault @ (Fault::TooLarge | Fault::OverLimit)) => {
                Skipped::new(&path, Reason::TooBroad, fault.to_string())
            }
            Err(fault) => Skipped::new(&path, Reason::BrokenImport, format!("it is imported, but {fault}")),
        };
        self.loader.skip(entry.by(self.path).line(word.line));
        Some(String::new())
    }

    fn is_outside(&self, real: &Path) -> bool {
        self.bound.is_some_and(|project| !real.starts_with(project))
    }
}

/// Each reference of this kind, and where it ends. In a project's file, a `$` before one makes it text.
fn references<'t>(
    importer: &'t Path,
    text: &'t str,
    kind: &'static Regex,
    is_users: bool,
) -> Vec<(Word<'t>, usize)> {
    let mut lines = None;
    let found = variables::find(kind, text).filter_map(|found| {
        let (whole, target) = (found.get_match(), found.get(1)?.as_str());
        let line = lines.get_or_insert_with(|| Lines::of(text)).at(whole.start());
        let counts =
            (is_users || !text[..whole.start()].ends_with('$')) && target.len() <= limits::PATH_BYTES;
        counts.then_some((Word { importer, target, line, start: whole.start() }, whole.end()))
    });
    found.take(limits::IMPORTS + 1).collect()
}
