//! The files as tidy would leave them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use instructd_agents::names;
use instructd_context::Snapshot;
use instructd_loader::syntax::frontmatter;
use instructd_loader::text;
use instructd_text::merge::Written;
use instructd_vfs::atomic::Content;

/// A real path, with what it is to hold.
pub type FileEdit = (PathBuf, Option<Content>);

#[derive(Clone)]
pub struct Draft {
    pub files: Snapshot,
    pub edits: BTreeMap<PathBuf, Option<Content>>,
}

/// A file of Markdown, with all that is needed to save it as it was saved.
#[derive(Default)]
pub struct Page {
    /// Its byte-order mark and its frontmatter, as they stand.
    pub head: String,
    /// With LF for each line end.
    pub body: String,
    pub has_crlf: bool,
}

impl Draft {
    pub fn on(files: &Snapshot) -> Self {
        Self { files: files.clone(), edits: BTreeMap::new() }
    }

    #[must_use]
    pub fn with(&self, edits: impl IntoIterator<Item = FileEdit>) -> Self {
        let edits = Vec::from_iter(edits);
        let files = self.files.with(edits.iter().map(|(path, content)| (&**path, content.as_ref())));
        Self { files, edits: self.edits.clone().into_iter().chain(edits).collect() }
    }

    /// Its files, with the folders that have instructions now.
    pub fn laid_out(&self) -> Snapshot {
        self.files.laid_out_with(self.edits.keys().map(PathBuf::as_path))
    }
}

impl Page {
    /// `None` unless it is UTF-8.
    pub fn read(files: &Snapshot, path: &Path) -> Option<Self> {
        let bytes = files.view().read(path).ok()?.bytes;
        let text = str::from_utf8(&bytes).ok()?;
        let body = frontmatter::split_fields(text::without_mark(text)).body;
        Some(Self {
            head: text[..text.len() - body.len()].to_owned(),
            body: body.replace("\r\n", "\n"),
            has_crlf: text.contains("\r\n"),
        })
    }

    pub fn saved_with(&self, body: &str) -> Content {
        let body = if self.has_crlf { body.replace('\n', "\r\n") } else { body.to_owned() };
        Content::File((self.head.clone() + &body).into_bytes())
    }
}

/// `text` as sections, if it stood in the file at `path`.
pub fn written(text: String, path: &Path) -> Written {
    Written::new(text, &|text| names::parse(text, path))
}

/// What is at `path` itself, unless that is a folder.
pub fn content_at(files: &Snapshot, path: &Path) -> Option<Content> {
    let view = files.view();
    let file = || {
        view.read(path).ok().filter(|file| file.real == path).map(|file| Content::File(file.bytes.to_vec()))
    };
    let is_direct = view.destination(path, instructd_vfs::Follow::AllButLast) == path;
    view.link_target(path).filter(|_| is_direct).map(Content::Link).or_else(file)
}
