//! This program's path, for the files that tell other programs to run it.

use std::env;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use directories::BaseDirs;

pub const PROGRAM: &str = "instructd";

/// Installers keep a link on the `PATH`, and an upgrade may move what it leads to. So a link is preferred.
pub fn lasting_path() -> Result<String> {
    let real = env::current_exe()?.canonicalize()?;
    let called = env::args_os().next().and_then(|name| std::path::absolute(name).ok());
    let is_plain =
        |path: &Path| path.ends_with(PROGRAM) && !path.components().any(|it| it == Component::ParentDir);
    let mut names = on_path().chain(called).filter(|path| is_plain(path));
    let path = names.find(|path| path.canonicalize().is_ok_and(|it| it == real)).unwrap_or(real);
    Ok(path.to_str().context("this program's path is not UTF-8")?.to_owned())
}

/// Each program of our name in a folder of the `PATH`.
pub fn on_path() -> impl Iterator<Item = PathBuf> {
    let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    folders.into_iter().map(|folder| folder.join(PROGRAM)).filter(|path| path.is_absolute() && path.is_file())
}

/// Whether a command in someone's settings runs this program, or another copy of it.
pub fn is_us(command: &str) -> bool {
    Path::new(command).ends_with(PROGRAM) || env::current_exe().is_ok_and(|it| it == Path::new(command))
}

/// The cache, build folder or temporary folder in which this program lies, if any.
pub fn temporary_place() -> Option<PathBuf> {
    let (real, folders) = (env::current_exe().ok()?.canonicalize().ok()?, BaseDirs::new()?);
    // Cargo, uv and pipx mark their caches. uv also marks each virtual environment, which may be meant to last.
    let is_marked = |it: &&Path| it.join("CACHEDIR.TAG").exists() && !it.join("pyvenv.cfg").exists();
    let holder = |folder: &Path| folder.canonicalize().ok().filter(|it| real.starts_with(it));
    let temporary = || holder(&env::temp_dir()).filter(|_| holder(folders.home_dir()).is_none());
    real.ancestors()
        .find(is_marked)
        .map(Path::to_owned)
        .or_else(|| holder(folders.cache_dir()))
        .or_else(temporary)
}
