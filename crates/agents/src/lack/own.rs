//! What an agent loads by itself.

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_loader::{Loader, Reach};
use instructd_proto::wire::{NoteCode, Source};

use super::extent::Extent;
use super::has::Held;
use super::paragraphs::Text;

pub struct Own {
    pub path: PathBuf,
    pub held: Held,
}

/// Each file that reaches the model, with those that are imported into one.
pub fn share(agent: &Loader<'_>) -> Vec<Own> {
    let mut share = Vec::new();
    for (source, extent) in agent.sources.iter().zip(Extent::of_each(agent.lookup, &agent.sources)) {
        let (Some(path), Some(content)) = (&source.path, &source.content) else { continue };
        // The files count as they are written, since agents escape them or put tags around an import.
        let arriving: Option<HashSet<u64>> = (!arrives_whole(source))
            .then(|| Text::of_file(content.as_bytes()))
            .map(|text| text.iter().flat_map(Text::all_keys).map(|key| key.words()).collect());
        let mut bytes = source.bytes;
        for path in [path].into_iter().chain(&source.imports) {
            let (real, text) =
                if source.key.is_some() { (path.to_path_buf(), None) } else { read(agent, path) };
            let keys = text.iter().flat_map(Text::all_keys);
            let keys =
                keys.filter(|key| arriving.as_ref().is_none_or(|it| it.contains(&key.words()))).collect();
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
