//! Git's ignore files, as Zed finds them. It needs no repository, and reads only a part of git's config.

use std::path::{Path, PathBuf};

use crate::loader::{Loader, Reach, git};
use crate::syntax::glob::Globs;

/// The file whose rule ignores `folder` or one above it. `folder` lies directly in a worktree's real root.
pub fn file_that_ignores(loader: &Loader<'_>, folder: &Path, reach: &Reach) -> Option<PathBuf> {
    let (view, root) = (loader.view, folder.parent()?);
    let home = loader.env.home().and_then(|home| view.real_path(&home));
    // From the root up to its repository. The home folder counts only if it is the root.
    let mut bases = Vec::new();
    for base in root.ancestors().take_while(|base| *base == root || Some(*base) != home.as_deref()) {
        bases.push(base);
        if view.exists(&base.join(".git")) {
            break;
        }
    }
    let top = *bases.last()?;
    let nearest_first = (bases.iter().map(|base| (base.join(".gitignore"), *base)))
        .filter(|(file, base)| *base != root || view.real_path(file).is_some_and(|real| reach.allows(&real)))
        .chain([(exclude_file(loader, top), top)])
        .chain(global_file(loader).map(|file| (file, top)));
    let read = |(file, base): (PathBuf, _)| {
        let bytes = view.read(&file).ok()?.bytes;
        let lines = String::from_utf8_lossy(&bytes);
        Some((Globs::gitignore_in_exact_case(&lines.lines().collect::<Vec<_>>()), file, base))
    };
    let files: Vec<(Globs, PathBuf, &Path)> = nearest_first.filter_map(read).collect();
    folder.ancestors().take_while(|step| *step != top).find_map(|step| {
        let (is_ignored, file) = files.iter().find_map(|(rules, file, base)| {
            let inside = step.strip_prefix(base).ok().filter(|_| step != *base)?;
            Some((rules.verdict_on_folder(inside)?, file))
        })?;
        is_ignored.then(|| file.clone())
    })
}

/// A linked worktree shares that of its repository.
fn exclude_file(loader: &Loader<'_>, checkout: &Path) -> PathBuf {
    let git_dir = git::main_checkout(loader.view, checkout).map(|main| main.join(".git"));
    let git_dir = git_dir.or_else(|| git::linked_git_dir(loader.view, checkout));
    git_dir.unwrap_or_else(|| checkout.join(".git")).join("info/exclude")
}

/// The first `excludesFile` in the user's git config, in whichever section, else git's default.
fn global_file(loader: &Loader<'_>) -> Option<PathBuf> {
    let (home, config) = loader.env.home().zip(loader.env.xdg_config())?;
    let named = [home.join(".gitconfig"), config.join("git/config")].iter().find_map(|path| {
        let bytes = loader.view.read(path).ok()?.bytes;
        String::from_utf8_lossy(&bytes).lines().find_map(|line| {
            let (key, value) = line.split_once('=')?;
            let value = Path::new(value.trim().trim_matches('"'));
            let path = value.strip_prefix("~").map_or_else(|_| value.to_owned(), |rest| home.join(rest));
            key.trim().eq_ignore_ascii_case("excludesfile").then_some(path)
        })
    });
    Some(named.unwrap_or_else(|| config.join("git/ignore"))).filter(|path| path.is_absolute())
}
