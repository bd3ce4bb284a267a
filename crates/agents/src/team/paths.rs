//! The paths and patterns in the team's file. None may lead out of the worktree.

use std::path::{Component, Path, PathBuf};

use foldhash::HashMap;
use globset::{GlobBuilder, GlobSet};
use ignore::gitignore::GitignoreBuilder;
use instructd_proto::limits;

/// Values for files, folders and globs, each named from the root.
pub struct PathTable<T> {
    exact: HashMap<PathBuf, Vec<T>>,
    globs: Vec<(GlobSet, T)>,
}

impl<T> Default for PathTable<T> {
    fn default() -> Self {
        Self { exact: HashMap::default(), globs: Vec::new() }
    }
}

impl<T> PathTable<T> {
    /// Only `*` makes a glob, since brackets are common in the names of folders.
    pub fn add(&mut self, written: &str, value: T) -> Result<(), String> {
        check(written)?;
        if written.starts_with('/') || written.contains('\\') || written.is_empty() {
            return Err(format!("`{written:.80}` is not a path from the root, such as `docs/AGENTS.md`"));
        }
        let path: PathBuf = Path::new(written).components().filter(|it| *it != Component::CurDir).collect();
        if !written.contains('*') {
            self.exact.entry(path).or_default().push(value);
            return Ok(());
        }
        if self.globs.len() == limits::SETTING_VALUES {
            return Err(format!("this glob passes the limit of {}", limits::SETTING_VALUES));
        }
        let glob = GlobBuilder::new(&path.to_string_lossy()).literal_separator(true).build();
        let glob = glob.and_then(|glob| GlobSet::new([glob]));
        self.globs.push((
            glob.map_err(|error| format!("`{written:.80}` is not a valid glob: {}", error.kind()))?,
            value,
        ));
        Ok(())
    }

    /// The values for `relative`, and then for each folder above it. A path comes before a glob.
    pub fn matches<'t>(&'t self, relative: &Path) -> impl Iterator<Item = &'t T> {
        relative.ancestors().flat_map(move |step| {
            let globs = self.globs.iter().filter(move |(glob, _)| glob.is_match(step));
            self.exact.get(step).into_iter().flatten().chain(globs.map(|(_, value)| value))
        })
    }
}

pub fn exclude(rules: &mut GitignoreBuilder, pattern: &str) -> Result<(), String> {
    check(pattern)?;
    // In git such a pattern matches nothing, which nobody means.
    let anchored = pattern.strip_prefix("./").map(|rest| format!("/{rest}"));
    rules.add_line(None, anchored.as_deref().unwrap_or(pattern)).map(drop).map_err(|error| error.to_string())
}

fn check(written: &str) -> Result<(), String> {
    // The glob library sets no bounds of its own: it panics, or fails for all patterns together.
    if written.len() > limits::TEAM_PATTERN_BYTES {
        return Err(format!("`{written:.80}` passes the limit of {} bytes", limits::TEAM_PATTERN_BYTES));
    }
    if written.matches('{').count() > limits::TEAM_PATTERN_BRACES {
        return Err(format!("`{written:.80}` passes the limit of {} braces", limits::TEAM_PATTERN_BRACES));
    }
    if written.starts_with("~/") || written.trim_start_matches('!').split('/').any(|name| name == "..") {
        return Err(format!("`{written:.80}` leads out of the worktree"));
    }
    Ok(())
}
