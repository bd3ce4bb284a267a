//! The folders in which an agent looks for skills.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use instructd_proto::wire::Scope;

use crate::{Loader, Reach, walk};

pub type Top = for<'a> fn(&Loader<'a>) -> &'a Path;

/// A folder of skills, as an agent declares it.
#[derive(Clone, Copy)]
pub struct Folder {
    pub base: Base,
    /// From the base, such as `.agents/skills`.
    pub path: &'static str,
    pub loose: Loose,
    /// Whether a skill counts whose folder, or one above it, starts with a dot.
    pub takes_hidden: bool,
}

#[derive(Clone, Copy)]
pub enum Base {
    /// The worktree's root.
    Root,
    Cwd,
    /// The top of the project, as the agent finds it.
    Top,
    /// Each folder from `cwd` up to that top.
    Upward,
    /// Each folder below `cwd` that holds a file that was read, the deepest first.
    BelowCwd,
    /// Each folder from the root down to `cwd` or to a file that was read, the deepest first.
    OnTheWay,
    /// `$HOME`.
    Home,
    /// The agent's own folder in the user's home.
    Own,
    /// A personal folder that takes code to find.
    Personal(fn(&Loader<'_>) -> Option<PathBuf>),
}

/// Which Markdown files are skills, though they are not called `SKILL.md`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loose {
    None,
    /// Those directly in the folder.
    AtTop,
    /// Those in its subfolders.
    BelowTop,
    /// All, at any depth: it is a folder of commands, which the agent offers as skills.
    Commands,
}

/// Where a `SKILL.md` counts within a folder of skills.
#[derive(Clone, Copy)]
pub struct Layout {
    /// How many folders may lie above it. `NAME/SKILL.md` has one.
    pub depth: usize,
    /// Whether it may lie in no folder at all.
    pub at_top: bool,
    /// Whether it may lie inside another skill.
    pub nests: bool,
    /// Whether it may be a symlink. A linked folder always counts.
    pub linked_files: bool,
    /// Whether the agent looks inside a folder of this name that is no skill itself.
    pub is_a_group: fn(&OsStr) -> bool,
}

impl Layout {
    pub const FLAT: Self =
        Self { depth: 1, at_top: false, nests: false, linked_files: true, is_a_group: |_| true };
    pub const GROUPS: Self = Self { depth: usize::MAX, at_top: true, ..Self::FLAT };
    pub const ANYWHERE: Self = Self { nests: true, ..Self::GROUPS };
}

/// A folder of skills in one query. It may not exist.
#[derive(Clone)]
pub struct Located {
    pub path: PathBuf,
    /// The folder that gives it.
    pub giver: PathBuf,
    pub scope: Scope,
    pub reach: Reach,
    pub declared: Folder,
}

pub const fn folder(base: Base, path: &'static str) -> Folder {
    Folder { base, path, loose: Loose::None, takes_hidden: false }
}

impl Folder {
    #[must_use]
    pub const fn loose(self, loose: Loose) -> Self {
        Self { loose, ..self }
    }

    #[must_use]
    pub const fn with_hidden(self) -> Self {
        Self { takes_hidden: true, ..self }
    }

    pub fn is_in_project(&self) -> bool {
        !matches!(self.base, Base::Home | Base::Own | Base::Personal(_))
    }

    pub fn holds_commands(&self) -> bool {
        self.loose == Loose::Commands
    }

    /// This folder in `giver`, which belongs to `scope`.
    pub fn within(self, loader: &Loader<'_>, giver: &Path, scope: Scope) -> Located {
        let reach = if scope == Scope::Project { loader.reach(giver) } else { Reach::Anywhere };
        let path = giver.iter().chain(Path::new(self.path)).collect();
        Located { path, giver: giver.to_owned(), scope, reach, declared: self }
    }

    /// Each place that it stands for. `own` is the agent's own folder.
    pub fn locate(self, loader: &Loader<'_>, top: &Path, own: Option<&Path>) -> Vec<Located> {
        let place = loader.place;
        let givers: Vec<PathBuf> = match self.base {
            Base::Root => vec![place.root.clone()],
            Base::Cwd => vec![place.real_cwd.clone()],
            Base::Top => vec![top.to_owned()],
            Base::Upward => walk::down(top, &place.real_cwd).into_iter().rev().map(Path::to_owned).collect(),
            Base::BelowCwd => loader.folders_below_start(&place.real_cwd),
            Base::OnTheWay => {
                let mut folders = walk::on_the_way(loader.lookup, place);
                folders.insert(place.real_root.clone());
                folders.into_iter().rev().collect()
            }
            Base::Home => loader.env.home().into_iter().collect(),
            Base::Own => own.map(Path::to_owned).into_iter().collect(),
            Base::Personal(find) => find(loader).into_iter().collect(),
        };
        let scope = if self.is_in_project() { Scope::Project } else { Scope::Personal };
        givers.iter().map(|giver| self.within(loader, giver, scope)).collect()
    }
}

/// Outside a repository, the top is that of the file system.
pub fn git_root_or_top<'a>(loader: &Loader<'a>) -> &'a Path {
    walk::nearest(loader.lookup, &loader.place.real_cwd, &[".git"]).unwrap_or(Path::new("/"))
}

pub fn git_root_or_cwd<'a>(loader: &Loader<'a>) -> &'a Path {
    let cwd = &loader.place.real_cwd;
    walk::nearest(loader.lookup, cwd, &[".git"]).unwrap_or(cwd)
}
