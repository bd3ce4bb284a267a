//! Texts for the editor to open. LSP can show only a file, so each is one, until the server ends.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Mutex;

use instructd_proto::wire::{Error, Result};
use tempfile::TempDir;

#[derive(Default)]
pub struct Pages(Mutex<Vec<TempDir>>);

impl Pages {
    /// Each has a folder of its own, since an editor that has the last one open might not read it again.
    pub fn add(&self, name: &str, text: &str) -> Result<PathBuf> {
        let folder = tempfile::Builder::new()
            .prefix("instructd-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir();
        let folder = folder.map_err(|cause| Error::io(&std::env::temp_dir(), cause))?;
        let path = folder.path().join(name);
        fs::write(&path, text).map_err(|cause| Error::io(&path, cause))?;
        self.0.lock().expect("nothing panics with the lock").push(folder);
        Ok(path)
    }
}
