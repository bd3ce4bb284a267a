//! What the running process knows of its user: its own folders, and the variables that a query may omit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use directories::BaseDirs;
use instructd_proto::wire::{Env, Error, ErrorKind, Result};
use instructd_vfs::{Fate, View};

/// Asks git's history, for the worktree at a root, what became of each of these paths from that root.
pub type AskFates = fn(&Host, &Path, &[PathBuf]) -> Vec<Fate>;

#[derive(Clone, Debug)]
pub struct Host {
    pub home: PathBuf,
    /// Holds `config.toml`, `AGENTS.md` and `templates/`.
    pub config_dir: PathBuf,
    /// Holds trust, registered worktrees, conversations and checkpoints.
    pub state_dir: PathBuf,
    /// No view can read commits, so a program that can supplies this.
    pub fates: Option<AskFates>,
    fallbacks: BTreeMap<String, String>,
}

impl Host {
    pub fn from_process() -> Result<Self> {
        let folders = BaseDirs::new().filter(|folders| folders.home_dir().is_absolute());
        let folders = folders.ok_or_else(|| Error::new(ErrorKind::Io, "no home folder: set HOME to one"))?;
        let mut fallbacks: BTreeMap<String, String> = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .filter(|(name, _)| name.starts_with("XDG_") || name == "INSTRUCTD_ETC_DIR")
            .collect();
        fallbacks.insert("HOME".into(), folders.home_dir().to_string_lossy().into_owned());
        Ok(Self {
            home: folders.home_dir().to_owned(),
            config_dir: folders.config_dir().join("instructd"),
            state_dir: folders.state_dir().unwrap_or(folders.data_local_dir()).join("instructd"),
            fates: None,
            fallbacks,
        })
    }

    /// A user whose folders are the usual ones in `home`, and for whom `etc` stands in for `/etc`.
    pub fn with_folders(home: &Path, etc: &Path) -> Self {
        let fallbacks = [("HOME", home), ("INSTRUCTD_ETC_DIR", etc)];
        Self {
            home: home.to_owned(),
            config_dir: home.join(".config/instructd"),
            state_dir: home.join(".local/state/instructd"),
            fates: None,
            fallbacks: fallbacks.map(|(name, path)| (name.into(), path.to_string_lossy().into())).into(),
        }
    }

    /// Whether the real path `folder` is the home folder or lies above it, and so holds more than a project.
    pub fn has_home_in(&self, view: &View, folder: &Path) -> bool {
        view.real_path(&self.home).is_some_and(|home| home.starts_with(folder))
    }

    pub(crate) fn fallback(&self, name: &str) -> Option<&str> {
        self.fallbacks.get(name).map(String::as_str)
    }
}

/// All variables of this process, for work that does not leave it. A setting may name any of them.
pub fn whole_env() -> Env {
    let set = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok())));
    set.collect()
}
