//! The view, with the methods that it had in release 0.1.0.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use instructd_vfs::Follow;
pub use instructd_vfs::{Fault, File, Found, Freshness, Input, Kind, Listing, Names, Recall, Record};

#[derive(Default)]
pub struct View(instructd_vfs::View);

impl View {
    pub fn recalling(recall: Recall) -> Self {
        Self(instructd_vfs::View::recalling(recall))
    }

    /// The real path that `path` has, or would have if it existed: a dangling symlink is followed too.
    pub fn destination(&self, path: &Path) -> PathBuf {
        self.0.destination(path, Follow::Dangling)
    }

    pub fn into_record(self) -> Record {
        self.0.into_record()
    }
}

impl Deref for View {
    type Target = instructd_vfs::View;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}
