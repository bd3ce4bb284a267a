//! The files of an answer, as the sections that reach the model.

use std::path::{Component, Path, PathBuf};

use instructd_loader::path_text;
use instructd_proto::wire::{Answer, NoteCode};
use instructd_text::{Document, Identity};
use instructd_vfs::View;
use serde::{Deserialize, Serialize};

use crate::documents::Documents;
use crate::when::When;

/// What a model has of one file. It holds no text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReceivedText {
    #[serde(with = "path_text::exact")]
    pub real: PathBuf,
    pub when: When,
    /// In the file's order.
    pub sections: Vec<Identity>,
    /// What it takes of the model's context.
    pub bytes: usize,
    /// Whether the agent has cut off all that comes after `sections`.
    pub is_cut: bool,
}

/// A file that reaches the model.
pub struct Loaded {
    pub path: PathBuf,
    /// The file as part of which it arrives: itself, or one into which the agent puts its imports.
    pub holder: PathBuf,
    /// What people wrote in it.
    pub received: ReceivedText,
    /// What sync has copied into it, each as a text of its original.
    pub copies: Vec<ReceivedText>,
}

impl Loaded {
    pub fn all_received(&self) -> impl Iterator<Item = &ReceivedText> {
        [&self.received].into_iter().chain(&self.copies)
    }
}

/// Each file of `answer`, with those that are imported into one.
pub(super) fn among(
    view: &View,
    Answer { sources, root, .. }: &Answer,
    documents: &Documents,
) -> Vec<Loaded> {
    let mut all = Vec::new();
    for (source, when) in sources.iter().zip(When::of_each(view, root, sources, documents)) {
        let (Some(holder), Some(content)) = (&source.path, &source.content) else { continue };
        let is_whole =
            source.cut_bytes == 0 && source.notes.iter().all(|note| note.code != NoteCode::Garbled);
        let mut bytes = source.bytes.max(documents.sent(content).tokens * instructd_text::BYTES_PER_TOKEN);
        for path in [holder].into_iter().chain(&source.imports) {
            // The files count as they are written, since agents escape them or put tags around an import.
            let file = source.key.is_none().then(|| view.read(path).ok()).flatten();
            let text = file.as_ref().and_then(|file| documents.of_file(&file.real, &file.bytes));
            let real = file.map_or_else(|| path.to_path_buf(), |file| file.real);
            let arrived = (!is_whole).then(|| documents.of_file(&real, content.as_bytes())).flatten();
            let received = |real: PathBuf, sections| ReceivedText {
                real,
                when: when.clone(),
                sections,
                bytes: 0,
                is_cut: false,
            };
            let sections = |written: &Document, arrived: Option<&Document>| match is_whole {
                true => written.identities().cloned().collect(),
                false => arrived.map(|arrived| shared_start(written, arrived)).unwrap_or_default(),
            };
            let copies =
                text.iter().flat_map(|text| text.copies.iter().enumerate()).map(|(index, (name, copy))| {
                    let original = name.as_deref().and_then(|name| original(view, root, name));
                    let arrived = arrived.as_ref().and_then(|it| it.copies.get(index));
                    received(
                        original.unwrap_or_else(|| real.clone()),
                        sections(copy, arrived.map(|it| &*it.1)),
                    )
                });
            let copies = copies.collect();
            let own =
                text.map(|text| sections(&text.own, arrived.as_ref().map(|it| &*it.own))).unwrap_or_default();
            let received = ReceivedText {
                bytes: std::mem::take(&mut bytes),
                is_cut: source.cut_bytes > 0,
                ..received(real, own)
            };
            all.push(Loaded { path: path.to_path_buf(), holder: holder.to_path_buf(), received, copies });
        }
    }
    all
}

/// The sections with which both begin, the last as far as they agree.
fn shared_start(written: &Document, arrived: &Document) -> Vec<Identity> {
    let mut sections = Vec::new();
    for (written, arrived) in written.identities().zip(arrived.identities()) {
        let Some(blocks) = written.shared_blocks(arrived) else { break };
        sections.push(written.cut_to(blocks));
        if blocks < written.blocks() {
            break;
        }
    }
    sections
}

/// The real path of the file that a mark names.
fn original(view: &View, root: &Path, name: &str) -> Option<PathBuf> {
    let is_inside = Path::new(name).components().all(|step| matches!(step, Component::Normal(_)));
    let path = view.real_path(root).filter(|_| is_inside)?.join(name);
    Some(view.real_path(&path).unwrap_or(path))
}
