//! What an agent loads by itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use instructd_loader::{Loader, Reach};
use instructd_proto::wire::{NoteCode, Source};

use super::extent::Extent;
use super::has::Held;
use super::known_texts::KnownTexts;
use super::paragraphs::{Key, Text};

pub struct Own {
    pub path: PathBuf,
    pub held: Held,
}

/// Each file that reaches the model, with those that are imported into one.
pub fn share(agent: &Loader<'_>, known: &KnownTexts) -> Vec<Own> {
    let keys_of = |bytes: &[u8]| Vec::from_iter(known.of_file(bytes).iter().flat_map(|text| text.all_keys()));
    let mut share = Vec::new();
    for (source, extent) in agent.sources.iter().zip(Extent::of_each(agent.lookup, &agent.sources)) {
        let (Some(path), Some(content)) = (&source.path, &source.content) else { continue };
        // The files count as they are written, since agents escape them or put tags around an import.
        let arriving: Option<HashSet<u64>> = (!arrives_whole(source))
            .then(|| keys_of(content.as_bytes()).iter().map(|key| key.words()).collect());
        let arrives = |key: &Key| arriving.as_ref().is_none_or(|it| it.contains(&key.words()));
        let mut bytes = source.bytes;
        for path in [path].into_iter().chain(&source.imports) {
            let file =
                source.key.is_none().then(|| agent.read_unlisted(path, &Reach::Anywhere).ok()).flatten();
            let keys = file.as_ref().map(|file| keys_of(&file.bytes)).unwrap_or_default();
            let keys = keys.iter().copied().filter(arrives).collect();
            let real = file.map_or_else(|| path.to_path_buf(), |file| file.real);
            let held = Held { real, extent: extent.clone(), keys, bytes: std::mem::take(&mut bytes) };
            share.push(Own { path: path.to_path_buf(), held });
        }
    }
    share
}

fn arrives_whole(source: &Source) -> bool {
    source.cut_bytes == 0 && source.notes.iter().all(|note| note.code != NoteCode::Garbled)
}

/// The real path and the text of a file that a dialect has opened already.
pub fn read(loader: &Loader<'_>, path: &Path, known: &KnownTexts) -> (PathBuf, Option<Arc<Text>>) {
    match loader.read_unlisted(path, &Reach::Anywhere) {
        Ok(file) => (file.real, known.of_file(&file.bytes)),
        Err(_) => (path.to_owned(), None),
    }
}
