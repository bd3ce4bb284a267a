//! Which paths git ignores, read through the view.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use instructd_proto::limits;

use super::{git, walk};
use crate::environment::Environment;
use crate::view::View;

/// As deep as git follows `include.path`.
const INCLUDE_DEPTH: usize = 10;

#[derive(Clone)]
pub struct Ignores {
    /// The top of the repository, which may lie above the worktree's root.
    top: PathBuf,
    /// The ignore files that each folder may have.
    names: &'static [&'static str],
    /// The repository's own excludes, then the user's.
    last: Vec<Gitignore>,
    by_folder: HashMap<PathBuf, Option<Gitignore>>,
}

impl Ignores {
    /// The rules that hold in `root`. They count even where there is no repository.
    pub fn of_git(view: &View, env: &Environment<'_>, root: &Path) -> Self {
        let top = walk::nearest(view, root, &[".git"]).filter(|top| Some(*top) != env.home().as_deref());
        let top = top.unwrap_or(root);
        let git_dir = git::common_dir(view, top);
        let files = [Some(git_dir.join("info/exclude")), excludes_file(view, env, &git_dir)];
        let last = files.into_iter().flatten().filter_map(|file| rules(view, top, [file])).collect();
        Self { top: top.to_owned(), names: &[".gitignore"], last, by_folder: HashMap::default() }
    }

    /// Also heeds `.ignore` files, as search tools do.
    #[must_use]
    pub fn with_search_rules(self) -> Self {
        Self { names: &[".gitignore", ".ignore"], by_folder: HashMap::default(), ..self }
    }

    /// Whether the rules name `file`, or a folder above it.
    pub fn cover(&mut self, view: &View, file: &Path) -> bool {
        let steps = walk::down(&self.top, file);
        steps.into_iter().skip(1).any(|step| self.name(view, step, step != file))
    }

    /// Whether the rules name `folder`, or one above it.
    pub fn cover_folder(&mut self, view: &View, folder: &Path) -> bool {
        walk::down(&self.top, folder).into_iter().skip(1).any(|step| self.name(view, step, true))
    }

    /// Whether the rules name `path` itself. The nearest rule that speaks of it decides.
    pub fn name(&mut self, view: &View, path: &Path, is_folder: bool) -> bool {
        let verdict = |rules: &Gitignore| {
            Some(rules.matched(path, is_folder)).filter(|it| !it.is_none()).map(|it| it.is_ignore())
        };
        for above in path.ancestors().skip(1).take_while(|above| above.starts_with(&self.top)) {
            if !self.by_folder.contains_key(above) {
                // As in git, one that is a symlink does not count.
                let files = self.names.iter().map(|name| above.join(name));
                let own = rules(view, above, files.filter(|file| view.link_target(file).is_none()));
                self.by_folder.insert(above.to_owned(), own);
            }
            if let Some(is_ignored) = self.by_folder[above].as_ref().and_then(verdict) {
                return is_ignored;
            }
        }
        self.last.iter().find_map(verdict).unwrap_or(false)
    }
}

/// As in git, a bad line leaves the others working.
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
