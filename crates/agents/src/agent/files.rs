//! The files and rule folders that an agent looks for.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use instructd_loader::rule::RuleFormat;
use instructd_loader::syntax::frontmatter::Fields;

#[derive(Clone, Copy)]
pub struct FileSpec {
    /// Its path from the folder that it applies to.
    pub name: &'static str,
    /// The name in another letter case, which it tries next.
    pub other_spelling: Option<&'static str>,
    /// Set for a folder of rules.
    pub format: Option<&'static RuleFormat>,
    pub role: Role,
    /// Whether it is written for this agent, though others may read it. `AGENTS.md` is nobody's own.
    pub is_own: bool,
    pub is_root_only: bool,
    pub has_imports: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The team's instructions.
    Shared,
    /// One user's, and not committed.
    Local,
    /// It takes the place of the file with this name.
    Overrides(&'static str),
    /// It counts only where the agent's earlier names are absent, and is mostly not meant for an agent.
    LastResort,
}

/// Files among an agent's own that are no standing instructions, and so are for no other agent.
#[derive(Clone, Copy)]
pub struct Special {
    /// Files or folders, each from the folder that it applies to.
    pub places: &'static [&'static str],
    /// Which of the files there, by their frontmatter.
    pub is_one: fn(&Fields) -> bool,
    /// What such a file is, as in "a workflow".
    pub kind: &'static str,
}

/// Each file in these places is of this kind.
pub const fn special(places: &'static [&'static str], kind: &'static str) -> Special {
    Special { places, is_one: |_| true, kind }
}

pub const fn file(name: &'static str) -> FileSpec {
    FileSpec {
        name,
        other_spelling: None,
        format: None,
        role: Role::Shared,
        is_own: false,
        is_root_only: false,
        has_imports: false,
    }
}

pub const fn rules(name: &'static str, format: &'static RuleFormat) -> FileSpec {
    FileSpec { format: Some(format), ..file(name) }
}

impl FileSpec {
    #[must_use]
    pub const fn own(self) -> Self {
        Self { is_own: true, ..self }
    }

    #[must_use]
    pub const fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    #[must_use]
    pub const fn root_only(self) -> Self {
        Self { is_root_only: true, ..self }
    }

    #[must_use]
    pub const fn with_imports(self) -> Self {
        Self { has_imports: true, ..self }
    }

    #[must_use]
    pub const fn or_spelled(self, name: &'static str) -> Self {
        Self { other_spelling: Some(name), ..self }
    }

    pub fn spellings(&self) -> impl Iterator<Item = &'static str> + use<> {
        [self.name].into_iter().chain(self.other_spelling)
    }

    pub fn is_folder(&self) -> bool {
        self.format.is_some()
    }
}

/// The folder that the file at `path` applies to, and which of `specs` it is. The nearest rule folder above
/// it counts first, then the longest name. Any other file applies to the folder that holds it.
pub fn folder_among<'p, 's>(
    specs: impl Iterator<Item = &'s FileSpec> + Clone,
    path: &'p Path,
) -> (&'p Path, Option<&'s FileSpec>) {
    let is_named = |path: &Path, spec: &FileSpec| tail(path, spec.name.len()) == Some(spec.name.as_bytes());
    let rule_folder =
        |step: &'p Path| Some((step, specs.clone().find(|it| it.is_folder() && is_named(step, it))?));
    let named =
        || Some((path, specs.clone().filter(|it| is_named(path, it)).max_by_key(|it| it.name.len())?));
    match hidden_steps(path).find_map(rule_folder).or_else(named) {
        Some((end, spec)) => (end.ancestors().nth(spec.name.split('/').count()).unwrap_or(end), Some(spec)),
        None => (path.parent().unwrap_or(path), None),
    }
}

/// The last `length` bytes of a clean path, if they are whole names. This runs for each name and each file, and
/// `Path` would parse all of it each time.
pub fn tail(path: &Path, length: usize) -> Option<&[u8]> {
    let bytes = path.as_os_str().as_bytes();
    let bytes = bytes.strip_suffix(b"/").unwrap_or(bytes);
    let (above, tail) = bytes.split_at(bytes.len().checked_sub(length)?);
    above.last().is_none_or(|last| *last == b'/').then_some(tail)
}

/// A clean path, and each folder above it.
pub fn steps(path: &Path) -> impl Iterator<Item = &Path> {
    let bytes = path.as_os_str().as_bytes();
    let ends = (1..=bytes.len()).rev().filter(move |end| bytes.get(*end).is_none_or(|next| *next == b'/'));
    ends.map(move |end| Path::new(OsStr::from_bytes(&bytes[..end])))
}

/// Those of the steps that could be a folder of rules, since each such folder is hidden or lies in one that is.
pub fn hidden_steps(path: &Path) -> impl Iterator<Item = &Path> {
    let bytes = path.as_os_str().as_bytes();
    let first = (0..bytes.len()).find(|at| bytes[*at] == b'.' && (*at == 0 || bytes[at - 1] == b'/'));
    steps(path).take_while(move |step| first.is_some_and(|first| step.as_os_str().len() > first))
}
