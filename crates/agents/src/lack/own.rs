//! What an agent loads by itself.

use std::path::{Path, PathBuf};
use std::sync::{Arc, RwLock};

use foldhash::{HashMap, HashSet};
use instructd_loader::{Loader, Reach};
use instructd_proto::wire::{NoteCode, Source};
use xxhash_rust::xxh3::xxh3_128;

use super::extent::Extent;
use super::has::Held;
use super::paragraphs::{Key, Text};

pub struct Own {
    pub path: PathBuf,
    pub held: Held,
}

/// The keys of each text that was met before, for those who ask about the same files many times.
#[derive(Default)]
pub struct KnownKeys(RwLock<HashMap<u128, Arc<[Key]>>>);

impl KnownKeys {
    fn of(&self, bytes: &[u8]) -> Arc<[Key]> {
        let hash = xxh3_128(bytes);
        if let Some(keys) = self.0.read().expect("no reader panics").get(&hash) {
            return keys.clone();
        }
        let keys: Arc<[Key]> = Text::of_file(bytes).iter().flat_map(Text::all_keys).collect();
        self.0.write().expect("no writer panics").insert(hash, keys.clone());
        keys
    }
}

/// Each file that reaches the model, with those that are imported into one.
pub fn share(agent: &Loader<'_>, known: &KnownKeys) -> Vec<Own> {
    let mut share = Vec::new();
    for (source, extent) in agent.sources.iter().zip(Extent::of_each(agent.lookup, &agent.sources)) {
        let (Some(path), Some(content)) = (&source.path, &source.content) else { continue };
        // The files count as they are written, since agents escape them or put tags around an import.
        let arriving: Option<HashSet<u64>> = (!arrives_whole(source))
            .then(|| known.of(content.as_bytes()).iter().map(|key| key.words()).collect());
        let arrives = |key: &Key| arriving.as_ref().is_none_or(|it| it.contains(&key.words()));
        let mut bytes = source.bytes;
        for path in [path].into_iter().chain(&source.imports) {
            let file =
                source.key.is_none().then(|| agent.read_unlisted(path, &Reach::Anywhere).ok()).flatten();
            let keys = file.as_ref().map(|file| known.of(&file.bytes)).unwrap_or_default();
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
pub fn read(loader: &Loader<'_>, path: &Path) -> (PathBuf, Option<Text>) {
    match loader.read_unlisted(path, &Reach::Anywhere) {
        Ok(file) => (file.real, Text::of_file(&file.bytes)),
        Err(_) => (path.to_owned(), None),
    }
}
