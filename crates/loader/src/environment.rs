//! The client's environment, with each variable that is read noted for the answer.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::PathBuf;

use instructd_proto::wire::Env;

use crate::host::Host;

pub struct Environment<'a> {
    given: &'a Env,
    host: &'a Host,
    read: RefCell<BTreeSet<String>>,
}

impl<'a> Environment<'a> {
    pub fn new(given: &'a Env, host: &'a Host) -> Self {
        Self { given, host, read: RefCell::default() }
    }

    /// A variable's value; an empty one counts as unset.
    pub fn get(&self, name: &str) -> Option<&'a str> {
        self.read.borrow_mut().insert(name.to_owned());
        let value = self.given.get(name).map_or_else(|| self.host.fallback(name), Option::as_deref);
        value.filter(|value| !value.is_empty())
    }

    /// A variable that holds an absolute path; a relative one counts as unset.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        self.get(name).map(PathBuf::from).filter(|path| path.is_absolute())
    }

    pub fn home(&self) -> Option<PathBuf> {
        self.path("HOME")
    }

    pub fn xdg_config(&self) -> Option<PathBuf> {
        self.path("XDG_CONFIG_HOME").or_else(|| Some(self.home()?.join(".config")))
    }

    pub fn etc(&self) -> PathBuf {
        self.path("INSTRUCTD_ETC_DIR").unwrap_or_else(|| "/etc".into())
    }

    /// Our own config folder, as the client would find it.
    pub fn own_config(&self) -> Option<PathBuf> {
        if cfg!(target_os = "macos") {
            return Some(self.host.config_dir.clone());
        }
        Some(self.xdg_config()?.join("instructd"))
    }

    pub fn names_read(&self) -> Vec<String> {
        self.read.borrow().iter().cloned().collect()
    }
}
