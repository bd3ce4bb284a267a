//! Finds text that an agent sends more than once.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use instructd_proto::wire::{Note, NoteCode, Source};

use super::Loader;

impl Loader<'_> {
    /// Notes each source that repeats an earlier text, or holds a file that the model already has.
    pub fn note_repeats(&mut self) {
        let mut files: HashMap<PathBuf, &Path> = HashMap::new();
        let mut texts: HashMap<&str, &Path> = HashMap::new();
        let mut notes: Vec<(usize, Note)> = Vec::new();
        for (index, source) in self.sources.iter().enumerate() {
            let Source { path: Some(path), content: Some(text), key: None, .. } = source else { continue };
            let mut repeat = texts.insert(text, path).map(|first| (first, "this text".to_owned()));
            for file in [path].into_iter().chain(&source.imports) {
                if let Some(first) = self.lookup.real_path(file).and_then(|real| files.insert(real, path)) {
                    repeat.get_or_insert((first, format!("the text of {file}")));
                }
            }
            if let Some((first, what)) = repeat {
                let message = if first == &**path {
                    format!("the model gets {what} twice")
                } else {
                    format!("the model has {what} already, from {}", first.display())
                };
                notes.push((index, Note::new(NoteCode::LoadsTwice, message).related(first)));
            }
        }
        for (index, note) in notes {
            self.sources[index].notes.push(note);
        }
    }
}
