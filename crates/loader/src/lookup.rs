//! A view that tells what is where, and reads no file.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use instructd_vfs::{Fault, Follow, Found, Listing, View};

/// All of the view that a dialect gets. A file's bytes come only from its `Loader`, which enforces trust.
#[derive(Clone, Copy)]
pub struct Lookup<'a>(pub(crate) &'a View);

impl<'a> From<&'a View> for Lookup<'a> {
    fn from(view: &'a View) -> Self {
        Self(view)
    }
}

impl Lookup<'_> {
    /// False if `name` would only open a file that is spelled otherwise, as it does on some file systems.
    pub fn is_spelled(self, folder: &Path, name: &str) -> bool {
        let spellings = self.spellings(folder, name);
        spellings.is_empty() || spellings.iter().any(|it| it == name)
    }
}

/// Each of these is the method of [`View`] that has its name.
impl Lookup<'_> {
    pub fn find(self, path: &Path) -> Result<Found, Fault> {
        self.0.find(path)
    }

    pub fn real_path(self, path: &Path) -> Option<PathBuf> {
        self.0.real_path(path)
    }

    pub fn destination(self, path: &Path, follow: Follow) -> PathBuf {
        self.0.destination(path, follow)
    }

    pub fn exists(self, path: &Path) -> bool {
        self.0.exists(path)
    }

    pub fn is_file(self, path: &Path) -> bool {
        self.0.is_file(path)
    }

    pub fn is_folder(self, path: &Path) -> bool {
        self.0.is_folder(path)
    }

    pub fn link_target(self, path: &Path) -> Option<PathBuf> {
        self.0.link_target(path)
    }

    pub fn list(self, path: &Path) -> Result<Listing, Fault> {
        self.0.list(path)
    }

    pub fn spellings(self, folder: &Path, name: &str) -> Vec<OsString> {
        self.0.spellings(folder, name)
    }

    pub fn try_spellings(self, folder: &Path, name: &str) -> Result<Vec<OsString>, Fault> {
        self.0.try_spellings(folder, name)
    }
}
