//! What the agents that put an import into its importer's text have in common.

use std::path::{Path, PathBuf};

use instructd_proto::wire::{AbsPath, Note, Reason, Skipped, Source, limits};
use instructd_vfs::File;
use path_clean::PathClean;

use super::Loader;
use crate::syntax::markdown::Import;
use crate::text;

/// An `@word` in a text.
pub struct Word<'a> {
    /// The file that holds it.
    pub importer: &'a Path,
    /// Without the `@`.
    pub target: &'a str,
    pub line: usize,
    /// The offset of the `@`.
    pub start: usize,
}

impl Word<'_> {
    pub fn end(&self) -> usize {
        self.start + 1 + self.target.len()
    }

    /// The path as written, from the importer's folder.
    pub fn path(&self) -> PathBuf {
        self.importer.parent().unwrap_or(self.importer).join(self.target)
    }

    /// Whether its author meant a file or a URL, and not a person or a package.
    pub fn is_meant(&self) -> bool {
        let import = self.as_import();
        import.is_url() || import.is_meant_as_a_file()
    }

    pub fn as_import(&self) -> Import {
        Import { target: self.target.to_owned(), line: self.line }
    }

    pub fn skipped(&self, reason: Reason, message: impl Into<String>) -> Skipped {
        Skipped::new(&self.path().clean(), reason, message).by(self.importer).line(self.line)
    }

    /// The entry for an import that failed. A word in prose has none.
    pub fn broken(&self, cause: impl Into<String>) -> Option<Skipped> {
        if self.as_import().is_url() {
            let message = format!("`@{}` is a URL, and no import fetches one", self.target);
            return Some(Skipped::new(self.importer, Reason::Remote, message).line(self.line));
        }
        self.is_meant().then(|| self.skipped(Reason::BrokenImport, cause))
    }

    pub fn untrusted(&self) -> Skipped {
        Loader::untrusted(&self.path().clean()).by(self.importer).line(self.line)
    }
}

/// What the imports of one answer may still spend, so that files which import each other end quickly.
pub struct Allowance {
    words: usize,
    bytes: usize,
}

impl Default for Allowance {
    fn default() -> Self {
        Self { words: limits::IMPORTS, bytes: limits::ANSWER_BYTES / 4 }
    }
}

impl Allowance {
    /// Pays for following `word`. If that is refused, its importer is listed as `too_broad`.
    pub fn admits(&mut self, loader: &mut Loader<'_>, word: &Word<'_>) -> bool {
        if self.words == 0 || self.bytes == 0 {
            let Self { words, bytes } = Self::default();
            let message = format!(
                "its imports pass the limit of {words} imports, or {} MiB, for one answer",
                bytes >> 20
            );
            loader.skip(Skipped::new(word.importer, Reason::TooBroad, message));
            return false;
        }
        self.words -= 1;
        true
    }

    pub fn pay(&mut self, file: &File) {
        self.bytes = self.bytes.saturating_sub(file.bytes.len());
    }
}

/// Lists `file` on the source that it is put into, and gives its text.
pub fn take(source: &mut Source, file: &File) -> String {
    source.imports.push(AbsPath::assert(file.path.clean()));
    let (text, garbled) = text::lossy(&file.bytes);
    source.notes.extend(garbled.map(|note| in_import(note, &file.path)));
    text.into_owned()
}

/// A note's line is one of the source's own file, so that of an imported file goes into the message.
pub fn in_import(note: Note, import: &Path) -> Note {
    let line = note.line.map(|line| format!(":{line}")).unwrap_or_default();
    Note::new(note.code, format!("{}{line}: {}", import.display(), note.message)).related(import)
}
