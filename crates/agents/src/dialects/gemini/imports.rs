//! `@path` in a context file: put in place between comments, or in `flat` format after the file.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_loader::inline::{self, Allowance, Word};
use instructd_loader::{AsSource, Loader, Reach, text, walk};
use instructd_proto::wire::{Note, NoteCode, Reason, Scope, Source};
use instructd_vfs::{Fault, File, Follow};
use path_clean::PathClean;

use super::find_imports::{FindCode, words};
use crate::agent::Agent;

const MAX_DEPTH: usize = 5;
const BOM: char = '\u{feff}';

/// What the agents of the family do differently with an import.
pub struct Style {
    pub agent: &'static Agent,
    pub code: FindCode,
    /// Whether it follows links before it asks if an import stays in the project.
    pub confines_real_path: bool,
    /// Whether an import of the first file counts as a circle at once.
    pub remembers_top: bool,
    /// Whether a word that names no file stays in the text.
    pub keeps_missing: bool,
}

/// A file that the agent has found, and how far it may lead.
pub struct Memory {
    pub file: File,
    pub scope: Scope,
    pub reach: Reach,
    pub note: Option<Note>,
}

/// Why an import gives no file.
enum Refusal {
    /// The agent fails too, and tells the model this.
    Told(String),
    /// The word stays as it is: the agent keeps it, or only we hold back, for trust or a limit.
    Silent,
}

pub struct Expansion<'l, 'a> {
    loader: &'l mut Loader<'a>,
    style: &'l Style,
    allowance: &'l mut Allowance,
    reach: &'l Reach,
    markers: &'l [String],
    top: &'l Path,
    source: Source,
}

impl<'l, 'a> Expansion<'l, 'a> {
    pub fn new(
        loader: &'l mut Loader<'a>,
        style: &'l Style,
        allowance: &'l mut Allowance,
        memory: &'l Memory,
        markers: &'l [String],
    ) -> Self {
        let (reach, top, source) = (&memory.reach, &memory.file.path, memory.file.source(memory.scope));
        Self { loader, style, allowance, reach, markers, top, source }
    }

    pub fn run(mut self, file: &File, flat: bool) -> Source {
        let (text, garbled) = text::lossy(&file.bytes);
        self.source.notes.extend(garbled);
        let content =
            if flat { self.flat(text.into_owned()) } else { self.tree(&file.path, &text, &mut Vec::new()) };
        self.source.text(trim(&content))
    }

    /// `chain` holds the imports that led here; the top file is not among them.
    fn tree(&mut self, importer: &Path, text: &str, chain: &mut Vec<PathBuf>) -> String {
        let mut expanded = String::new();
        let mut copied = 0;
        for word in words(importer, text, self.style.code) {
            if !self.allowance.admits(self.loader, &word) {
                break;
            }
            if !self.is_import(&word, text) {
                continue;
            }
            if chain.len() == MAX_DEPTH {
                let message = format!("{} follows imports only {MAX_DEPTH} deep", self.style.agent.name);
                self.loader.skipped.extend(word.is_meant().then(|| word.skipped(Reason::TooDeep, message)));
                continue;
            }
            let target = word.target;
            let replacement = match self.open(&word, true) {
                Ok(file)
                    if chain.contains(&file.path) || self.style.remembers_top && file.path == self.top =>
                {
                    self.loader.skip(word.skipped(Reason::Duplicate, "the imports lead in a circle"));
                    format!("<!-- File already processed: {target} -->")
                }
                Ok(file) => {
                    let inner = inline::take(&mut self.source, &file);
                    chain.push(file.path.clone());
                    let inner = self.tree(&file.path, &inner, chain);
                    chain.pop();
                    format!(
                        "<!-- Imported from: {target} -->\n{inner}\n<!-- End of import from: {target} -->"
                    )
                }
                Err(Refusal::Told(cause)) => format!("<!-- Import failed: {target} - {cause} -->"),
                Err(Refusal::Silent) => continue,
            };
            expanded.extend([&text[copied..word.start], &replacement]);
            copied = word.end();
        }
        expanded + &text[copied..]
    }

    /// Each file once, depth first, and of a file's imports the last one first.
    fn flat(&mut self, text: String) -> String {
        let block = |name: &Path, text: &str| {
            format!("--- File: {0} ---\n{1}\n--- End of File: {0} ---", name.display(), trim(text))
        };
        let mut blocks = vec![block(self.top.parent().unwrap_or(self.top), &text)];
        let mut pending = self.imported_files(self.top, &text);
        let mut seen = HashSet::new();
        while let Some(file) = pending.pop() {
            if seen.insert(file.path.clone()) {
                let text = inline::take(&mut self.source, &file);
                blocks.push(block(&file.path, &text));
                pending.extend(self.imported_files(&file.path, &text));
            }
        }
        blocks.join("\n\n")
    }

    fn imported_files(&mut self, importer: &Path, text: &str) -> Vec<File> {
        let mut files = Vec::new();
        for word in words(importer, text, self.style.code) {
            if !self.allowance.admits(self.loader, &word) {
                break;
            }
            if !self.is_import(&word, text) {
                continue;
            }
            files.extend(self.open(&word, false));
        }
        files
    }

    /// Whether the agent takes `word` for an import. One that was meant as such and is not is listed.
    fn is_import(&mut self, word: &Word<'_>, text: &str) -> bool {
        let name = self.style.agent.name;
        let cause = if text[..word.start].ends_with(BOM) {
            format!("a byte-order mark before the `@` hides this import from {name}")
        } else if !word.target.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '.' | '/')) {
            format!("{name} takes an import only if its path starts with a letter, `.` or `/`")
        } else {
            return true;
        };
        self.loader.skipped.extend(word.broken(cause));
        false
    }

    /// `rewrites` is whether a failure takes the place of the word in the text.
    fn open(&mut self, word: &Word<'_>, rewrites: bool) -> Result<File, Refusal> {
        let (lookup, name) = (self.loader.lookup, self.style.agent.name);
        let path = word.path().clean();
        let real = self.loader.lookup.destination(&path, Follow::Existing);
        let folder = self.top.parent().unwrap_or(self.top);
        let project = walk::nearest(lookup, folder, self.markers).unwrap_or(folder);
        let reach = self.loader.narrow(&self.loader.confine(self.reach, word.importer), &path);
        let is_url = ["file://", "http://", "https://"].iter().any(|scheme| word.target.starts_with(scheme));
        let is_inside = if self.style.confines_real_path {
            lookup.real_path(project).is_some_and(|project| real.starts_with(project))
        } else {
            path.starts_with(project)
        };
        let (told, cause) = if is_url || !is_inside {
            (
                Some("Path traversal attempt".to_owned()),
                format!("an import may not leave {}", project.display()),
            )
        } else if self.loader.leads_out(&path, &reach) || lookup.exists(&path) && !reach.allows(&real) {
            self.loader.skip(word.untrusted());
            return Err(Refusal::Silent);
        } else {
            match self.loader.read_unlisted(&path, &reach) {
                Ok(file) => {
                    self.allowance.pay(&file);
                    return Ok(file);
                }
                Err(fault @ (Fault::TooLarge | Fault::OverLimit)) => {
                    self.loader.skip(word.skipped(Reason::TooBroad, fault.to_string()));
                    return Err(Refusal::Silent);
                }
                Err(Fault::Absent) if word.target.ends_with(['.', ',', ';', ':', '!', '?', ')']) => {
                    let cause = format!("{name} takes the punctuation after an import for part of its path");
                    (self.style.error(Fault::Absent, &path), cause)
                }
                Err(fault) => (self.style.error(fault, &path), fault.to_string()),
            }
        };
        match word.broken(cause) {
            Some(entry) => self.loader.skip(entry),
            None if rewrites && told.is_some() => {
                let message = format!(
                    "{name} takes `@{}` for an import and sends an error in its place: put it in backticks",
                    word.target
                );
                let note = Note::new(NoteCode::Rewritten, message).line(word.line);
                let is_own = word.importer == self.top;
                self.source.notes.push(if is_own { note } else { inline::in_import(note, word.importer) });
            }
            None => {}
        }
        Err(told.map_or(Refusal::Silent, Refusal::Told))
    }
}

impl Style {
    /// What the model is told of an import that cannot be read.
    fn error(&self, fault: Fault, path: &Path) -> Option<String> {
        match fault {
            Fault::NotAFile(_) => Some("EISDIR: illegal operation on a directory, read".to_owned()),
            Fault::Io(_) => Some(format!("EACCES: permission denied, open '{}'", path.display())),
            _ if self.keeps_missing => None,
            _ => Some(format!("ENOENT: no such file or directory, access '{}'", path.display())),
        }
    }
}

/// As JavaScript trims.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c == BOM || c.is_whitespace() && c != '\u{85}')
}
