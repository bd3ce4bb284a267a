//! Which paths git ignores, read through the view.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use instructd_proto::limits;
use instructd_vfs::View;

use crate::environment::Environment;
use crate::lookup::Lookup;
use crate::{git, walk};

pub const GIT_FILES: &[&str] = &[".gitignore"];
/// As deep as git follows `include.path`.
const INCLUDE_DEPTH: usize = 10;

/// The rules that hold in one folder: its own, and those from further out.
#[derive(Clone, Default)]
pub struct Ignores(Option<Arc<(Gitignore, Self)>>);

impl Ignores {
    /// The rules that `folder` of the worktree `root` inherits. They count even where there is no repository.
    /// `names` are the ignore files that each folder may have.
    pub fn above(view: &View, env: &Environment<'_>, root: &Path, folder: &Path, names: &[&str]) -> Self {
        let top = repository_top(view.into(), env, root);
        let git_dir = git::common_dir(view.into(), top);
        let outermost = [excludes_file(view, env, &git_dir), Some(git_dir.join("info/exclude"))];
        let outermost = Self::default().with(rules(view, top, outermost.into_iter().flatten()));
        let above = walk::down(top, folder).into_iter().filter(|step| *step != folder);
        above.fold(outermost, |ignores, step| ignores.enter(view, step, names))
    }

    /// These rules, with those of the files `names` in `folder`.
    #[must_use]
    pub fn enter(&self, view: &View, folder: &Path, names: &[&str]) -> Self {
        // As in git, one that is a symlink does not count.
        let files =
            names.iter().map(|name| folder.join(name)).filter(|file| view.link_target(file).is_none());
        self.clone().with(rules(view, folder, files))
    }

    fn with(self, rules: Option<Gitignore>) -> Self {
        match rules {
            Some(rules) => Self(Some(Arc::new((rules, self)))),
            None => self,
        }
    }

    /// Whether they ignore `path`, an entry of their folder. The nearest rule that speaks of it decides.
    pub fn name(&self, path: &Path, is_folder: bool) -> bool {
        let layers = std::iter::successors(self.0.as_deref(), |(_, outer)| outer.0.as_deref());
        let mut verdicts = layers.map(|(rules, _)| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Tells for any file of a worktree whether git ignores it.
pub struct IgnoredFiles<'a> {
    lookup: Lookup<'a>,
    top: &'a Path,
    inherited: Ignores,
    by_folder: HashMap<PathBuf, Ignores>,
}

impl<'a> IgnoredFiles<'a> {
    pub fn new(lookup: Lookup<'a>, env: &Environment<'_>, real_root: &'a Path) -> Self {
        // The root itself may lie in a folder that its repository ignores.
        let top = repository_top(lookup, env, real_root);
        let inherited = Ignores::above(lookup.0, env, top, top, GIT_FILES);
        Self { lookup, top, inherited, by_folder: HashMap::default() }
    }

    /// Whether the rules name the file or folder at this real path, or a folder above it.
    pub fn contains(&mut self, path: &Path) -> bool {
        let mut rules = self.inherited.clone();
        walk::down(self.top, path).windows(2).any(|steps| {
            let (folder, entry) = (steps[0], steps[1]);
            let known = self.by_folder.entry(folder.to_owned());
            rules = known.or_insert_with(|| rules.enter(self.lookup.0, folder, GIT_FILES)).clone();
            rules.name(entry, entry != path || self.lookup.is_folder(path))
        })
    }
}

/// The top of the repository that holds `root`, else `root`. A repository of the home folder does not count.
fn repository_top<'a>(lookup: Lookup<'_>, env: &Environment<'_>, root: &'a Path) -> &'a Path {
    walk::nearest(lookup, root, &[".git"]).filter(|top| Some(*top) != env.home().as_deref()).unwrap_or(root)
}

/// As in git, a bad line leaves the others working, and a later file outranks an earlier one.
fn rules(view: &View, folder: &Path, files: impl IntoIterator<Item = PathBuf>) -> Option<Gitignore> {
    let mut builder = None;
    for file in files.into_iter().filter_map(|path| view.read(&path).ok()) {
        let builder = builder.get_or_insert_with(|| GitignoreBuilder::new(folder));
        // There `.ENV` opens `.env`.
        builder.case_insensitive(cfg!(target_os = "macos")).ok()?;
        for line in encoding_rs::UTF_8.decode(&file.bytes).0.lines() {
            let _ = builder.add_line(None, line);
        }
    }
    builder?.build().ok()
}

/// The user's own ignore file: `core.excludesFile` of the strongest config that sets it, else git's default.
fn excludes_file(view: &View, env: &Environment<'_>, git_dir: &Path) -> Option<PathBuf> {
    let in_xdg = |name: &str| Some(env.xdg_config()?.join("git").join(name));
    let personal = match env.path("GIT_CONFIG_GLOBAL") {
        Some(named) => [Some(named), None],
        None => [env.home().map(|home| home.join(".gitconfig")), in_xdg("config")],
    };
    let configs = [Some(git_dir.join("config"))].into_iter().chain(personal).flatten();
    let mut pending: Vec<(PathBuf, usize)> =
        configs.chain([env.etc().join("gitconfig")]).rev().map(|config| (config, 0)).collect();
    for _ in 0..limits::SETTING_VALUES {
        let Some((path, depth)) = pending.pop() else { break };
        let Ok(file) = view.read(&path) else { continue };
        let metadata = gix_config::file::Metadata::api();
        let config = gix_config::File::from_bytes_no_includes(&file.bytes, metadata, Default::default());
        let Ok(config) = config else { continue };
        let locate = |value: &[u8]| {
            let value = Path::new(OsStr::from_bytes(value));
            match (value.strip_prefix("~"), env.home()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => path.with_file_name("").join(value),
            }
        };
        if let Some(named) = config.string("core.excludesFile") {
            return Some(locate(&named));
        }
        let included = config.strings("include.path").filter(|_| depth < INCLUDE_DEPTH);
        pending.extend(included.into_iter().flatten().map(|value| (locate(&value), depth + 1)));
    }
    in_xdg("ignore")
}
