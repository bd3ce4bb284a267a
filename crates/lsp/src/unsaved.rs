//! The files as they would be if the editor saved all of them.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use instructd_loader::text::without_mark;
use instructd_proto::limits;
use instructd_vfs::{Entry, Fault, FileSystem, Kind, Obstacle, Overlay, Stamp};

use crate::documents::{Document, Documents};

pub struct Unsaved {
    disk: Arc<dyn FileSystem>,
    /// With an empty file for each document that is not on disk yet.
    names: Overlay,
    documents: Documents,
}

impl Unsaved {
    pub fn over(disk: Arc<dyn FileSystem>, documents: Documents) -> Self {
        let mut names = Overlay::over(disk.clone());
        // One that was deleted or renamed behind the editor's back is gone, until it is typed in.
        let pending = documents.all().filter(|document| document.is_new || document.is_edited);
        pending
            .filter(|it| disk.probe(&it.real).0 == Entry::Missing)
            .for_each(|it| names.write(&it.real, ""));
        Self { disk, names, documents }
    }
}

/// An editor hides a file's encoding and byte-order mark, and saves with both. Agents do see them.
pub fn as_saved(document: &Document, on_disk: Vec<u8>) -> Vec<u8> {
    let marked = || format!("\u{feff}{}", without_mark(&document.text));
    match on_disk[..] {
        [0xef, 0xbb, 0xbf, ..] => marked().into(),
        [0xff, 0xfe, ..] => marked().encode_utf16().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => marked().encode_utf16().flat_map(u16::to_be_bytes).collect(),
        _ if !document.is_edited && str::from_utf8(&on_disk).is_err() => on_disk,
        _ => document.text.clone().into(),
    }
}

impl FileSystem for Unsaved {
    fn probe(&self, path: &Path) -> (Entry, Option<Stamp>) {
        self.names.probe(path)
    }

    fn read(&self, path: &Path, room: usize) -> Result<Vec<u8>, Fault> {
        let Some(document) = self.documents.text_at(path) else { return self.disk.read(path, room) };
        match as_saved(document, self.disk.read(path, limits::FILE_BYTES).unwrap_or_default()) {
            bytes if bytes.len() > room => Err(Fault::TooLarge),
            bytes => Ok(bytes),
        }
    }

    fn list(&self, path: &Path) -> Result<Vec<(OsString, Kind)>, Fault> {
        self.names.list(path)
    }

    fn is_local(&self, path: &Path) -> bool {
        self.names.is_local(path)
    }

    fn obstacle(&self, path: &Path, renamed_from: Option<&Path>) -> Option<Obstacle> {
        self.disk.obstacle(path, renamed_from)
    }
}
