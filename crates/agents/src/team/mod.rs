//! The team's file, `.instructd.toml`. It can only narrow, and never changes what a real agent loads.

mod format;
mod paths;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use instructd_loader::syntax::{Problem, parse_toml};
use instructd_loader::text::{self, Lines};
use instructd_loader::{Loader, Lookup, Reach};
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped, limits};
use instructd_vfs::{Fault, File};
use toml::Spanned;

use crate::agent::Agent;
use crate::registry;
use format::{Document, Versioned};
use paths::PathTable;

pub use format::schema;

pub const FILE_NAME: &str = ".instructd.toml";
/// Where the file sets no `max_tokens`.
pub const USUAL_MAX_TOKENS: usize = 20_000;

#[derive(Default)]
pub struct Team {
    /// The agents that the team uses. Empty if the file does not say.
    pub agents: Vec<&'static Agent>,
    pub max_tokens: Option<usize>,
    /// Whether symlinks may be made.
    pub links: Option<bool>,
    /// The mistakes in the file. All else in it holds, unless it cannot be parsed.
    pub faults: Vec<Skipped>,
    /// Whether a mistake may have cost it some of `exclude` or `[only]`.
    has_lost_a_limit: bool,
    root: PathBuf,
    real_root: PathBuf,
    exclude: Option<Gitignore>,
    only: PathTable<Vec<&'static Agent>>,
    ignore: PathTable<Code>,
}

impl Team {
    /// The most text that we let an agent's start come to. A text takes at least four bytes of it for each token.
    pub fn max_bytes(&self) -> usize {
        self.max_tokens.unwrap_or(USUAL_MAX_TOKENS).saturating_mul(4)
    }

    /// The file of the worktree in which `universal` is at work.
    pub(crate) fn of(loader: &Loader<'_>, universal: &'static Agent) -> Self {
        Self::read(loader.lookup, &loader.place.root, universal, |path| {
            loader.read_unlisted(path, &Reach::Anywhere)
        })
    }

    /// Its first mistake, if texts that it is meant to keep back could now go to every agent.
    pub fn fault_that_widens(&self) -> Option<&Skipped> {
        self.faults.first().filter(|_| self.has_lost_a_limit)
    }

    /// Whether the file or folder at `path` only looks like instructions.
    pub fn is_excluded(&self, path: &Path, is_folder: bool) -> bool {
        let Some((rules, relative)) = self.exclude.as_ref().zip(self.relative(path)) else { return false };
        // As in git, nothing comes back from within an excluded folder.
        let mut steps = relative.ancestors().filter(|step| !step.as_os_str().is_empty());
        steps.any(|step| rules.matched(step, is_folder || step != relative).is_ignore())
    }

    /// The agents for which `[only]` keeps the text of the file at `path`.
    pub fn only(&self, path: &Path) -> Option<&[&'static Agent]> {
        self.only.matches(self.relative(path)?).next().map(Vec::as_slice)
    }

    /// False if `[only]` keeps the file's own text for others. What it imports is not covered.
    pub fn is_meant_for(&self, path: &Path, agent: &Agent) -> bool {
        self.only(path).is_none_or(|agents| agents.contains(&agent))
    }

    pub fn ignores(&self, code: Code, path: &Path) -> bool {
        self.relative(path).is_some_and(|path| self.ignore.matches(path).any(|known| *known == code))
    }

    fn relative<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.strip_prefix(&self.root).or_else(|_| path.strip_prefix(&self.real_root)).ok()
    }

    pub(crate) fn read(
        lookup: Lookup<'_>,
        root: &Path,
        universal: &'static Agent,
        read: impl FnOnce(&Path) -> Result<File, Fault>,
    ) -> Self {
        let (path, real_root) = (root.join(FILE_NAME), lookup.real_path(root).unwrap_or_else(|| root.into()));
        let inside = Reach::Within(real_root.clone());
        let mut team = Self { root: root.to_owned(), real_root, ..Self::default() };
        let problem = |message: String| Problem { message, line: None };
        let file = match lookup.find(&path) {
            Err(Fault::Absent) => return team,
            Ok(found) if !inside.allows(&found.real) => Err(problem("it leads out of the worktree".into())),
            _ => read(&path).map_err(|fault| problem(fault.to_string())),
        };
        let problems = file.and_then(|file| team.take(&file.bytes, universal)).unwrap_or_else(
            |Problem { message, line }| {
                team.has_lost_a_limit = true;
                vec![Problem {
                    message: format!("the whole file is ignored until you correct this: {message}"),
                    line,
                }]
            },
        );
        let entry = |it: Problem| Skipped::new(&path, Reason::InvalidSettings, it.message).line(it.line);
        team.faults = problems.into_iter().take(limits::SETTING_VALUES).map(entry).collect();
        team
    }

    /// Takes each sound value, and returns what is wrong with the others.
    fn take(&mut self, bytes: &[u8], universal: &'static Agent) -> Result<Vec<Problem>, Problem> {
        if bytes.len() > limits::TEAM_FILE_BYTES {
            let message = format!("it is larger than the limit of {} KiB", limits::TEAM_FILE_BYTES >> 10);
            return Err(Problem { message, line: None });
        }
        let source = text::by_mark(bytes).map_err(|it| Problem { message: it.to_string(), line: it.line })?;
        let mut review = Review { lines: Lines::of(&source), problems: Vec::new(), universal };
        if let Some(version) = parse_toml::<Versioned>(&source)?.version {
            review.check(&version, format::check_version);
        }
        review.problems.pop().map_or(Ok(()), Err)?;

        let document: Document = parse_toml(&source)?;
        (self.max_tokens, self.links) = (document.max_tokens.map(usize::from), document.links);
        if let Some(names) = &document.agents {
            self.agents = review.agents(names);
        }
        let (mut exclude, earlier) = (GitignoreBuilder::new(""), review.problems.len());
        for pattern in &document.exclude {
            review.check(pattern, |pattern| paths::exclude(&mut exclude, pattern));
        }
        match exclude.build() {
            Ok(rules) => self.exclude = Some(rules).filter(|rules| !rules.is_empty()),
            Err(_) => review.problems.push(Problem {
                message: "`exclude` has too many globs, so all of it is ignored".into(),
                line: None,
            }),
        }
        self.has_lost_a_limit = review.problems.len() > earlier;
        for (path, names) in &document.only {
            let agents = review.agents(names);
            self.has_lost_a_limit |= review.check(path, |path| self.only.add(path, agents)).is_none();
        }
        for entry in &document.ignore {
            if let Some(code) = review.check(&entry.code, |name| Code::parse(name)) {
                review.check(&entry.path, |path| self.ignore.add(path, code));
            }
        }
        review.problems.sort_by_key(|problem| problem.line);
        Ok(review.problems)
    }
}

/// Gathers the mistakes in a document, each with its line.
struct Review {
    lines: Lines,
    problems: Vec<Problem>,
    universal: &'static Agent,
}

impl Review {
    fn check<V, T>(&mut self, value: &Spanned<V>, take: impl FnOnce(&V) -> Result<T, String>) -> Option<T> {
        let line = Some(self.lines.at(value.span().start));
        take(value.get_ref()).map_err(|message| self.problems.push(Problem { message, line })).ok()
    }

    fn agents(&mut self, names: &Spanned<Vec<Spanned<String>>>) -> Vec<&'static Agent> {
        self.check(names, |names| names.first().map(drop).ok_or("name at least one agent".into()));
        let dialects = registry::and(self.universal);
        names
            .get_ref()
            .iter()
            .filter_map(|name| self.check(name, |name| registry::parse(dialects.clone(), name)))
            .collect()
    }
}
