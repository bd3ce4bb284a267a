//! Which paths git ignores, and which files are therefore personal.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use instructd_vfs::View;

use crate::environment::Environment;
use crate::git::{self, Config, Index, Unreadable, User};
use crate::lookup::Lookup;
use crate::{parsed, walk};

pub const GIT_FILE: &str = ".gitignore";
pub const GIT_FILES: &[&str] = &[GIT_FILE];

/// The rules that hold in one folder: its own, and those from further out.
#[derive(Clone, Default)]
pub struct Ignores {
    layers: Option<Arc<(Arc<Gitignore>, Self)>>,
    ignores_case: bool,
    unreadable: Option<Arc<Unreadable>>,
}

impl Ignores {
    /// The rules that `folder` of the worktree `root` inherits. They count even where there is no repository.
    /// `names` are the ignore files that each folder may have.
    pub fn above(view: &View, env: &Environment<'_>, root: &Path, folder: &Path, names: &[&str]) -> Self {
        let user = User::of(env);
        let top = git::top(view.into(), &user, root);
        Self::of_settings(view, &user, top).down_to(view, top, folder, names)
    }

    /// The rules that `root` inherits in every clone: none from git's settings.
    pub fn shared_above(view: &View, env: &Environment<'_>, root: &Path) -> Self {
        Self::default().down_to(view, git::top(view.into(), &User::of(env), root), root, GIT_FILES)
    }

    fn down_to(self, view: &View, top: &Path, folder: &Path, names: &[&str]) -> Self {
        let above = walk::down(top, folder).into_iter().filter(|step| *step != folder);
        above.fold(self, |ignores, step| ignores.enter(view, step, names))
    }

    /// Those of the user's own ignore file, and of `info/exclude`.
    fn of_settings(view: &View, user: &User, top: &Path) -> Self {
        let config = Config::read(view.into(), user, top);
        let ignores_case = config.as_ref().ok().and_then(|config| config.flag("core.ignoreCase"));
        let own = config.as_ref().ok().and_then(|config| config.excludes_file(user, top));
        let none = Self {
            layers: None,
            ignores_case: ignores_case.unwrap_or(cfg!(target_os = "macos")),
            unreadable: config.err().map(Arc::new),
        };
        none.with(view, top, own.into_iter().chain([git::common_dir(view.into(), top).join("info/exclude")]))
    }

    /// These rules, with those of the files `names` in `folder`.
    #[must_use]
    pub fn enter(&self, view: &View, folder: &Path, names: &[&str]) -> Self {
        // As in git, one that is a symlink does not count.
        let files =
            names.iter().map(|name| folder.join(name)).filter(|file| view.link_target(file).is_none());
        self.clone().with(view, folder, files)
    }

    /// As in git, a bad line leaves the others working, and a later file outranks an earlier one.
    fn with(mut self, view: &View, folder: &Path, files: impl Iterator<Item = PathBuf>) -> Self {
        let mut texts = Vec::new();
        for path in files {
            let read = git::read_if_there(view.into(), &path);
            let Ok(Some(file)) = read.map_err(|it| self.unreadable = Some(it.into())) else { continue };
            texts.push((path, file.bytes));
        }
        let build = || {
            let mut builder = GitignoreBuilder::new(folder);
            let _ = builder.case_insensitive(self.ignores_case);
            for (path, bytes) in &texts {
                encoding_rs::UTF_8
                    .decode(bytes)
                    .0
                    .lines()
                    .for_each(|line| _ = builder.add_line(Some(path.clone()), line));
            }
            builder.build().map(Arc::new)
        };
        match (!texts.is_empty()).then(|| parsed::once("ignore", (folder, &texts, self.ignores_case), build))
        {
            Some(Ok(rules)) => Self { layers: Some(Arc::new((rules, self.clone()))), ..self },
            Some(Err(error)) => Self { unreadable: Some(Unreadable::new(folder, error).into()), ..self },
            None => self,
        }
    }

    /// Whether they ignore `path`, an entry of their folder.
    pub fn name(&self, path: &Path, is_folder: bool) -> bool {
        self.file_that_names(path, is_folder).is_some()
    }

    /// The file whose rule ignores `path`. The nearest rule that speaks of it decides.
    pub fn file_that_names(&self, path: &Path, is_folder: bool) -> Option<&Path> {
        let layers = std::iter::successors(self.layers.as_deref(), |(_, outer)| outer.layers.as_deref());
        let mut verdicts = layers.map(|(rules, _)| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).filter(|it| it.is_ignore())?.inner()?.from()
    }

    /// A file that may hold further rules.
    pub fn unreadable(&self) -> Option<&Unreadable> {
        self.unreadable.as_deref()
    }
}

/// Tells for any file of a worktree whether git ignores it.
pub struct IgnoredFiles<'a> {
    lookup: Lookup<'a>,
    user: User,
    top: PathBuf,
    inherited: Ignores,
    by_folder: HashMap<PathBuf, Ignores>,
    index: Option<Result<Index, Unreadable>>,
    /// The repositories within this one, by their tops.
    inner: HashMap<PathBuf, Self>,
}

impl<'a> IgnoredFiles<'a> {
    pub fn new(lookup: Lookup<'a>, env: &Environment<'_>, real_root: &Path) -> Self {
        let user = User::of(env);
        // The root itself may lie in a folder that its repository ignores.
        let top = git::top(lookup, &user, real_root);
        Self::of_repository(lookup, user, top)
    }

    fn of_repository(lookup: Lookup<'a>, user: User, top: &Path) -> Self {
        let inherited = Ignores::of_settings(lookup.0, &user, top);
        let (by_folder, index, inner) = Default::default();
        Self { lookup, user, top: top.to_owned(), inherited, by_folder, index, inner }
    }

    /// Whether the rules name the file or folder at this real path, or a folder above it.
    pub fn contains(&mut self, path: &Path) -> bool {
        self.judge(path).0
    }

    /// Whether git ignores the file at this real path, and does not have it in its index. A submodule or another
    /// repository within this one answers for its own files, and a path outside the repository is not personal.
    ///
    /// Where the rules cannot be read they count as ignoring it, and an index that cannot be read has nothing.
    pub fn is_personal(&mut self, real_path: &Path) -> bool {
        let lookup = self.lookup;
        if !real_path.starts_with(&self.top) {
            return false;
        }
        let mut folders =
            real_path.ancestors().skip(1).take_while(|folder| self.top.parent() != Some(folder));
        let is_a_top = |it: &&Path| *it != self.top && lookup.exists(&git::git_dir(lookup, it).join("HEAD"));
        if let Some(top) = folders.find(is_a_top) {
            let open = || Self::of_repository(lookup, self.user.clone(), top);
            return self.inner.entry(top.to_owned()).or_insert_with(open).is_personal(real_path);
        }
        let (is_ignored, rules) = self.judge(real_path);
        (is_ignored || rules.unreadable.is_some())
            && !lookup.exists(&self.top.join(".git").join(git::ALL_COMMITTED))
            && !(self.index.get_or_insert_with(|| Index::of(lookup, &self.top)).as_ref())
                .is_ok_and(|index| index.has(real_path))
    }

    /// Whether `path` is ignored, and the rules that decided it.
    fn judge(&mut self, path: &Path) -> (bool, Ignores) {
        let mut rules = self.inherited.clone();
        let is_ignored = walk::down(&self.top, path).windows(2).any(|steps| {
            let (folder, entry) = (steps[0], steps[1]);
            let known = self.by_folder.entry(folder.to_owned());
            rules = known.or_insert_with(|| rules.enter(self.lookup.0, folder, GIT_FILES)).clone();
            rules.name(entry, entry != path || self.lookup.is_folder(path))
        });
        (is_ignored, rules)
    }
}

#[cfg(test)]
mod tests {
    use gix_index::entry::{Flags, Mode, Stat};
    use gix_index::hash::Kind;
    use instructd_proto::wire::Env;
    use instructd_vfs::Memory;

    use super::*;
    use crate::Host;

    fn index_of(path: &str) -> Vec<u8> {
        let (mut state, mut bytes) = (gix_index::State::new(Kind::Sha1), Vec::new());
        state.dangerously_push_entry(
            Stat::default(),
            Kind::Sha1.null(),
            Flags::empty(),
            Mode::FILE,
            path.into(),
        );
        gix_index::File::from_state(state, "").write_to(&mut bytes, Default::default()).unwrap();
        bytes
    }

    /// Whether the file is personal, and whether an index was read to tell.
    fn ask(files: &Memory, path: &str) -> (bool, bool) {
        let view = View::of(Arc::new(files.clone()));
        let (given, host) = (Env::new(), Host::with_folders(Path::new("/home"), Path::new("/etc")));
        let mut ignored =
            IgnoredFiles::new((&view).into(), &Environment::new(&given, &host), Path::new("/r"));
        let is_personal = ignored.is_personal(Path::new(path));
        (is_personal, view.into_record().files().any(|(path, ..)| path.ends_with("index")))
    }

    #[test]
    fn a_personal_file_is_ignored_and_not_in_the_index() {
        let mut files = Memory::default();
        files.write(Path::new("/r/.gitignore"), "*.md");
        files.write(Path::new("/r/.git/index"), index_of("team.md"));
        files.write(Path::new("/r/sub/.git/HEAD"), "");
        assert_eq!(ask(&files, "/r/mine.md"), (true, true));
        assert_eq!(ask(&files, "/r/team.md"), (false, true));
        for path in ["/r/new.txt", "/r/sub/its-own.md", "/elsewhere/a.md"] {
            assert_eq!(ask(&files, path), (false, false), "{path}");
        }
        files.write(Path::new("/r/.git/index"), "damaged");
        assert!(ask(&files, "/r/team.md").0);
        files.write(&Path::new("/r/.git").join(git::ALL_COMMITTED), "");
        assert!(!ask(&files, "/r/team.md").0);
    }
}
