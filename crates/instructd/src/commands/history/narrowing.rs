//! The flags that narrow `diff` and `rewind` to a part of the worktree.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum};
use instructd_history::Part;
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::history::Only;

use crate::args;

#[derive(Args)]
pub struct Narrowing {
    /// Only this kind of file
    #[arg(long, value_name = "WHAT")]
    only: Option<Kind>,
    /// Only this file or folder; may be given more than once
    #[arg(long = "path", value_name = "PATH")]
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    Instructions,
}

/// What a command works on.
pub struct Target {
    pub root: AbsPath,
    only: Option<Only>,
    paths: Vec<PathBuf>,
    /// Set if the user may have meant less than the whole worktree.
    pub warning: Option<String>,
}

impl Target {
    pub fn part(&self) -> Part<'_> {
        Part { only: self.only, paths: &self.paths }
    }
}

impl Narrowing {
    pub fn target(&self, dir: Option<&Path>) -> Result<Target> {
        let folder = args::folder(dir)?;
        let root = super::root_around(&folder)?;
        let real_root = root.canonicalize()?;
        // As in git, a path starts at the current folder. From outside the worktree, it starts at `dir`.
        let current = std::env::current_dir().ok().filter(|current| current.starts_with(&real_root));
        let start = current.as_deref().unwrap_or(&folder);
        let paths = self.paths.iter().map(|path| start.join(path)).collect();

        let is_below_root = folder.canonicalize().is_ok_and(|real| real != real_root);
        let warning = dir.filter(|_| is_below_root && self.paths.is_empty()).map(|dir| {
            format!(
                "this covers the whole worktree {root}; for that folder alone, use --path {}",
                quoted(dir)
            )
        });
        Ok(Target { root, only: self.only.map(|Kind::Instructions| Only::Instructions), paths, warning })
    }

    /// These flags as they are typed in a shell, each after a space.
    pub fn flags(&self) -> String {
        let only = self.only.map(|Kind::Instructions| " --only instructions".to_owned());
        only.into_iter().chain(self.paths.iter().map(|path| format!(" --path={}", quoted(path)))).collect()
    }
}

fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), Into::into)
}
