//! An agent's settings files, and how far the paths that they name may lead.

use std::path::{Path, PathBuf};

use instructd_proto::wire::{Reason, Scope, Skipped, limits};
use instructd_vfs::Follow;
use jsonc_parser::ParseOptions;
use path_clean::PathClean;
use serde::de::DeserializeOwned;

use super::{Loader, Opened, Reach};
use crate::syntax::Problem;
use crate::text::line_of;

/// Where a setting stands. What it names has the same reach.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    /// `None` for an option, a variable or a default.
    pub file: Option<PathBuf>,
    pub scope: Scope,
    pub reach: Reach,
}

impl Origin {
    /// The query's options and variables.
    pub const CLIENT: Self = Self { file: None, scope: Scope::Personal, reach: Reach::Anywhere };

    /// A personal or managed file.
    pub fn own(file: PathBuf, scope: Scope) -> Self {
        Self { file: Some(file), scope, reach: Reach::Anywhere }
    }

    /// Names this setting as the cause of `entry`.
    pub fn causes(&self, entry: Skipped, key: &str) -> Skipped {
        match &self.file {
            Some(file) => entry.by(file).key(key),
            None => entry.key(key),
        }
    }
}

impl Loader<'_> {
    /// The settings file `name` that a folder of the project, or one above it, gives.
    pub fn project_origin(&self, folder: &Path, name: &str) -> Origin {
        Origin { file: Some(folder.join(name)), scope: Scope::Project, reach: self.reach(folder) }
    }

    /// The reach of `path`, named by a setting that has `reach`. Whoever names a file of the
    /// worktree, the worktree decides where its symlinks lead.
    pub fn narrow(&self, reach: &Reach, path: &Path) -> Reach {
        let worktree = Reach::Within(self.place.real_root.clone());
        if self.reach(path.parent().unwrap_or(path)) == worktree { worktree } else { reach.clone() }
    }

    /// Whether `path` leads out of `reach`, or would if it existed. An answer must not tell which.
    pub fn leads_out(&self, path: &Path, reach: &Reach) -> bool {
        matches!(reach, Reach::Within(folder) if !self.lookup.destination(path, Follow::Dangling).starts_with(folder))
    }

    /// The same for a path that a setting names, which is then listed as untrusted.
    pub fn refuses(&mut self, path: &Path, reach: &Reach) -> bool {
        let leads_out = self.leads_out(path, reach);
        if leads_out {
            self.skip(Self::untrusted(path));
        }
        leads_out
    }

    /// The same for `path` in `folder`, by a name that a setting gives to the files of every folder. A name in
    /// capitals that ends in `.md` is a usual one for instructions, and is listed only where there is such a file.
    pub fn refuses_name(&mut self, folder: &Path, path: &Path, reach: &Reach) -> bool {
        let stem = path.strip_prefix(folder).ok().and_then(|name| name.to_str()?.strip_suffix(".md"));
        let is_usual = stem.is_some_and(|stem| stem.bytes().all(|it| it.is_ascii_uppercase() || it == b'_'));
        !is_usual && self.refuses(path, reach)
    }

    /// Reads and parses a settings file. A broken one is listed, with `effect` and the cause.
    pub fn parse_settings<T>(
        &mut self,
        origin: &Origin,
        effect: &str,
        parse: impl FnOnce(&str) -> Result<T, Problem>,
    ) -> Option<T> {
        let path = origin.file.as_deref()?;
        let problem = match self.open(path, &origin.reach) {
            Opened::File(file) if file.bytes.len() > limits::SETTINGS_BYTES => {
                let message = format!("it is larger than the limit of {} MiB", limits::SETTINGS_BYTES >> 20);
                self.skip(Skipped::new(path, Reason::InvalidSettings, message));
                return None;
            }
            Opened::File(file) => match parse(&String::from_utf8_lossy(&file.bytes)) {
                Ok(settings) => return Some(settings),
                Err(problem) => problem,
            },
            Opened::Unreadable(fault) => Problem { message: fault.to_string(), line: None },
            Opened::Absent | Opened::NotAFile | Opened::Untrusted => return None,
        };

        self.skip(
            Skipped::new(path, Reason::InvalidSettings, format!("{effect}: {problem}")).line(problem.line),
        );
        None
    }
}

/// A configured path made absolute: `~` is `home`, and a relative one starts at `base`.
pub fn locate(path: &str, base: &Path, home: Option<&Path>) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest).clean(),
        _ => base.join(path).clean(),
    }
}

/// A JSON object, as `T`.
pub fn json<T: DeserializeOwned>(text: &str, syntax: &ParseOptions) -> Result<T, Problem> {
    let problem = |message: String, line: Option<usize>| Problem { message, line };
    if text.starts_with('\u{feff}') {
        return Err(problem("it starts with a byte-order mark".into(), Some(1)));
    }
    let value: serde_json::Value = jsonc_parser::parse_to_serde_value(text, syntax)
        .map_err(|error| problem(error.kind().to_string(), Some(error.line_display())))?;
    if !value.is_object() {
        return Err(problem("it holds no JSON object".into(), None));
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let key = error.path().iter().rev().find_map(|step| match step {
            serde_path_to_error::Segment::Map { key } => Some(format!("\"{key}\"")),
            _ => None,
        });
        problem(error.to_string(), key.and_then(|key| line_of(text, &key)))
    })
}

/// The line on which the JSON string `word` first stands.
pub fn line_of_string(text: &str, word: &str) -> Option<usize> {
    line_of(text, &format!("\"{word}\""))
}
