//! The files that are open in the editor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_loader::file_uri;
use instructd_vfs::{Follow, View};
use lsp_types::{TextDocumentContentChangeEvent as Change, TextDocumentItem, Uri};

use crate::positions::{Encoding, Positions};

#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    /// In its real folder. It may itself be a link.
    pub path: PathBuf,
    pub real: PathBuf,
    pub version: i32,
    pub text: String,
    /// Whether it was typed in since it was opened or saved.
    pub is_edited: bool,
    /// Whether there was no such file when it was opened or saved.
    pub is_new: bool,
}

/// Cheap to copy, so each job has its own.
#[derive(Clone, Default)]
pub struct Documents(BTreeMap<String, Arc<Document>>);

impl Documents {
    pub fn open(&mut self, disk: &View, TextDocumentItem { uri, version, text, .. }: TextDocumentItem) {
        let Some(given) = file_uri::path(&uri.0) else { return };
        let [path, real] =
            [Follow::AllButLast, Follow::Dangling].map(|follow| disk.destination(&given, follow));
        let document =
            Document { is_new: !disk.exists(&real), uri, path, real, version, text, is_edited: false };
        self.0.insert(document.uri.0.clone(), document.into());
    }

    pub fn change(&mut self, uri: &Uri, version: i32, changes: Vec<Change>, encoding: Encoding) {
        let Some(document) = self.renewed(uri) else { return };
        (document.version, document.is_edited) = (version, true);
        for change in changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => document.text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let positions = Positions::of(&document.text, encoding);
                    let [start, end] = [part.range.start, part.range.end].map(|it| positions.offset(it));
                    document.text.replace_range(start..end.max(start), &part.text);
                }
            }
        }
    }

    pub fn save(&mut self, uri: &Uri) {
        if let Some(document) = self.renewed(uri) {
            (document.is_edited, document.is_new) = (false, false);
        }
    }

    pub fn close(&mut self, uri: &Uri) {
        self.0.remove(&uri.0);
    }

    pub fn get(&self, uri: &Uri) -> Option<&Document> {
        self.0.get(&uri.0).map(Arc::as_ref)
    }

    pub fn all(&self) -> impl Iterator<Item = &Document> {
        self.0.values().map(Arc::as_ref)
    }

    /// The one with this name, and those that are links to it.
    pub fn at<'d>(&'d self, path: &'d Path) -> impl Iterator<Item = &'d Document> {
        self.all().filter(move |document| document.path == path || document.real == path)
    }

    /// Of a file that is open under several names, the one that was typed in.
    pub fn text_at(&self, real: &Path) -> Option<&Document> {
        self.all().filter(|document| document.real == real).max_by_key(|document| document.is_edited)
    }

    /// Those that were opened, changed or closed since `earlier`.
    pub fn changed_since<'d>(&'d self, earlier: &'d Self) -> impl Iterator<Item = &'d Document> {
        let changed = self
            .0
            .iter()
            .filter(|(uri, now)| !earlier.0.get(*uri).is_some_and(|then| Arc::ptr_eq(then, now)));
        changed.chain(earlier.0.iter().filter(|(uri, _)| !self.0.contains_key(*uri))).map(|it| it.1.as_ref())
    }

    fn renewed(&mut self, uri: &Uri) -> Option<&mut Document> {
        self.0.get_mut(&uri.0).map(Arc::make_mut)
    }
}
