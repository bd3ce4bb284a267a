//! Git's settings for one checkout.
//!
//! gix parses them, and judges each `includeIf`. It would read an included file past the view, so that is done here.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gix_config::file::includes::{self, conditional};
use gix_config::file::{Metadata, SectionRef, init};
use gix_config::path::interpolate;
use gix_config::{AsBStr, Boolean, File, KeyRef};
use instructd_proto::limits;
use instructd_vfs::Follow;

use super::{Unreadable, common_dir, git_dir, read_if_there};
use crate::environment::Environment;
use crate::lookup::Lookup;

/// What the variables say of git's settings, in any repository.
#[derive(Clone, Default)]
pub struct User {
    pub(super) home: Option<PathBuf>,
    /// The system's and the user's config, the weakest first.
    files: Vec<PathBuf>,
    /// The keys and values that outrank every file.
    overrides: Vec<(String, String)>,
    usual_excludes: Option<PathBuf>,
}

impl User {
    pub fn of(env: &Environment<'_>) -> Self {
        let in_xdg = |name: &str| Some(env.xdg_config()?.join("git").join(name));
        let is_on = |value: &str| Boolean::try_from(value.as_bstr()).is_ok_and(|it| it.0);
        let system = (!env.get("GIT_CONFIG_NOSYSTEM").is_some_and(is_on))
            .then(|| env.path("GIT_CONFIG_SYSTEM").unwrap_or_else(|| env.etc().join("gitconfig")));
        let global = match env.path("GIT_CONFIG_GLOBAL") {
            Some(named) => [Some(named), None],
            None => [in_xdg("config"), env.home().map(|home| home.join(".gitconfig"))],
        };
        Self {
            home: env.home(),
            files: [system].into_iter().chain(global).flatten().collect(),
            overrides: overrides(env),
            usual_excludes: in_xdg("ignore"),
        }
    }

    fn interpolation(&self) -> interpolate::Context<'_> {
        // The lookup of `~name` is not safe among threads.
        interpolate::Context { home_dir: self.home.as_deref(), home_for_user: None, git_install_dir: None }
    }
}

/// The numbered variables, then what `git -c` hands to a hook.
fn overrides(env: &Environment<'_>) -> Vec<(String, String)> {
    let count = env.get("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0_usize);
    let numbered = (0..count).map_while(|number| {
        let [key, value] = ["KEY", "VALUE"].map(|part| env.get(&format!("GIT_CONFIG_{part}_{number}")));
        Some((key?, value.unwrap_or_default()))
    });
    let words = env.get("GIT_CONFIG_PARAMETERS").and_then(shlex::split);
    let flagged = words.iter().flatten().map(|word| word.split_once('=').unwrap_or((word, "true")));
    let owned = |(key, value): (&str, &str)| (key.to_owned(), value.to_owned());
    numbered.map(owned).chain(flagged.map(owned)).collect()
}

pub struct Config(File);

impl Config {
    pub fn read(lookup: Lookup<'_>, user: &User, checkout: &Path) -> Result<Self, Unreadable> {
        let gather = |remotes| {
            let merged = File::default();
            let mut reader =
                Reader { lookup, user, checkout, remotes, merged, files: 0, asks_for_remotes: false };
            reader.add_all().map(|()| (reader.merged, reader.asks_for_remotes))
        };
        // `hasconfig` also sees the remotes that come after it.
        let (merged, asks_for_remotes) = gather(File::default())?;
        Ok(Self(if asks_for_remotes { gather(merged)?.0 } else { merged }))
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.0.boolean(key).ok()?
    }

    /// The user's own ignore file.
    pub fn excludes_file(&self, user: &User, checkout: &Path) -> Option<PathBuf> {
        match self.0.path("core.excludesFile") {
            Some(named) => Some(checkout.join(named.interpolate(user.interpolation()).ok()?)),
            None => user.usual_excludes.clone(),
        }
    }
}

struct Reader<'a> {
    lookup: Lookup<'a>,
    user: &'a User,
    checkout: &'a Path,
    remotes: File,
    /// The sections that anything here asks about, the weakest first.
    merged: File,
    files: usize,
    asks_for_remotes: bool,
}

impl Reader<'_> {
    fn add_all(&mut self) -> Result<(), Unreadable> {
        let shared = common_dir(self.lookup, self.checkout).join("config");
        self.user.files.iter().chain([&shared]).try_for_each(|path| self.add_file(path, 0))?;
        if self.merged.boolean("extensions.worktreeConfig").is_ok_and(|it| it == Some(true)) {
            self.add_file(&git_dir(self.lookup, self.checkout).join("config.worktree"), 0)?;
        }
        let mut overrides = File::default();
        for (key, value) in &self.user.overrides {
            if let Some(key) = KeyRef::parse_unvalidated(key.as_bstr())
                && let Ok(mut section) =
                    overrides.new_section(key.section_name, key.subsection_name.map(ToOwned::to_owned))
            {
                let _ = section.push(key.value_name, Some(value.as_bstr()));
            }
        }
        self.add(&overrides, &shared, 0)
    }

    fn add_file(&mut self, path: &Path, depth: usize) -> Result<(), Unreadable> {
        let Some(file) = read_if_there(self.lookup, path)? else { return Ok(()) };
        self.files += 1;
        if depth > limits::GIT_INCLUDE_DEPTH || self.files > limits::GIT_CONFIG_FILES {
            return Err(Unreadable::new(path, "git's config includes too many files, perhaps in a circle"));
        }
        // gix would quote the text at fault, which may be a password.
        let parsed = File::from_bytes_no_includes(&file.bytes, Metadata::api(), init::Options::default())
            .map_err(|_| Unreadable::new(path, "it is not a valid config file of git"))?;
        self.add(&parsed, path, depth)
    }

    fn add(&mut self, config: &File, path: &Path, depth: usize) -> Result<(), Unreadable> {
        for section in config.sections() {
            let includes =
                match (&section.header().name().to_ascii_lowercase()[..], section.header().subsection_name())
                {
                    (b"include", None) => true,
                    (b"includeif", Some(condition)) => self.holds(condition, path),
                    (b"core" | b"extensions" | b"remote", _) => {
                        self.merged
                            .push_section(section.to_owned())
                            .map_err(|it| Unreadable::new(path, it))?;
                        false
                    }
                    _ => false,
                };
            if includes {
                self.include(&section, path, depth)?;
            }
        }
        Ok(())
    }

    fn include(&mut self, section: &SectionRef<'_>, path: &Path, depth: usize) -> Result<(), Unreadable> {
        let context = self.user.interpolation();
        let named = section.values("path").into_iter().map(gix_config::Path::from);
        (named.filter_map(|named| named.interpolate(context).ok()))
            .try_for_each(|named| self.add_file(&path.with_file_name("").join(named), depth + 1))
    }

    /// Whether the condition of an `includeIf` in the file at `path` holds.
    fn holds(&mut self, condition: &[u8], path: &Path) -> bool {
        self.asks_for_remotes |= condition.starts_with(b"hasconfig:");
        let own = git_dir(self.lookup, self.checkout);
        let Some((own, path)) = self.lookup.real_path(&own).zip(self.lookup.real_path(path)) else {
            return false;
        };
        // Only then does an answer depend on the branch.
        let head =
            condition.starts_with(b"onbranch:").then(|| self.lookup.0.read(&own.join("HEAD")).ok()).flatten();
        let branch = head.as_ref().and_then(|head| str::from_utf8(&head.bytes).ok()?.strip_prefix("ref:"));
        let branch_name = branch.and_then(|name| name.trim().try_into().ok());
        let context = conditional::Context { git_dir: Some(&own), branch_name };
        let includes = includes::Options::follow(self.user.interpolation(), context);

        // gix tells of each file that it is about to include, and reads nothing from a device.
        let mut question = File::new(Metadata::api().at(path));
        for condition in [condition.to_vec()].into_iter().chain(self.without_links(condition)) {
            if let Ok(mut section) = question.new_section("includeIf", Some(condition.as_bstr().to_owned())) {
                let _ = section.push("path", Some("/dev/null".as_bstr()));
            }
        }
        let mut holds = false;
        let options = init::Options { includes, ..init::Options::default() };
        let asked = question.append(self.remotes.clone());
        asked.and_then(|it| it.resolve_includes_with_observer(options, |_| holds = true)).is_ok() && holds
    }

    /// A `gitdir` condition for real paths. Git matches the other kind by the shell's `PWD`.
    fn without_links(&self, condition: &[u8]) -> Option<Vec<u8>> {
        let kind = [&b"gitdir:"[..], b"gitdir/i:"].into_iter().find(|kind| condition.starts_with(kind))?;
        let pattern = gix_config::Path::from(condition[kind.len()..].as_bstr());
        let pattern = pattern.interpolate(self.user.interpolation()).ok().filter(|it| it.is_absolute())?;
        let real = self.lookup.destination(&pattern, Follow::Existing);
        let real = if condition.ends_with(b"/") { real.join("") } else { real };
        Some([kind, OsStr::as_bytes(real.as_os_str())].concat())
    }
}
