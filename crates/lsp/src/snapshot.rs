//! The editor's state at one moment, for a job to work on.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_loader::file_uri;
use instructd_loader::text;
use instructd_vfs::{FileSystem, View};
use lsp_types::Uri;

use crate::client::Client;
use crate::documents::Documents;
use crate::positions::Positions;
use crate::settings::Settings;
use crate::unsaved::Unsaved;

#[derive(Clone)]
pub struct Snapshot {
    pub settings: Arc<Settings>,
    pub client: Client,
    pub documents: Documents,
    pub folders: Vec<Folder>,
}

/// A folder of the workspace.
#[derive(Clone)]
pub struct Folder {
    pub spelled: PathBuf,
    pub real: PathBuf,
}

impl Snapshot {
    pub fn files(&self) -> Arc<dyn FileSystem> {
        Arc::new(Unsaved::over(self.settings.disk.clone(), self.documents.clone()))
    }

    pub fn disk(&self) -> View {
        View::of(self.settings.disk.clone())
    }

    pub fn positions<'t>(&self, text: &'t str) -> Positions<'t> {
        Positions::of(text, self.client.encoding)
    }

    /// As the editor would name the file, so that it does not open it a second time.
    pub fn uri(&self, path: &Path) -> Uri {
        if let Some(document) = self.documents.all().find(|document| document.path == path) {
            return document.uri.clone();
        }
        let spelled =
            self.folders.iter().find_map(|it| Some(it.spelled.join(path.strip_prefix(&it.real).ok()?)));
        Uri(file_uri::of(spelled.as_deref().unwrap_or(path)))
    }

    /// What the editor shows of the file, or would show if it were open.
    pub fn text(&self, path: &Path) -> Cow<'_, str> {
        if let Some(document) = self.documents.all().find(|document| document.path == path) {
            return document.text.as_str().into();
        }
        let bytes = View::of(self.files()).read(path).map(|file| file.bytes).unwrap_or_default();
        text::by_mark(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes)).into_owned().into()
    }
}
