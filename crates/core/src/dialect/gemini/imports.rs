//! `@path` in a context file: put in place between comments, or in `flat` format after the file.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};

use instructd_proto::{Note, NoteCode, Reason, Source, limits};
use path_clean::PathClean;

use super::Memory;
use crate::loader::inline::{self, Allowance, Word};
use crate::loader::{Loader, Reach, walk};
use crate::text;
use crate::view::{Fault, File};

const MAX_DEPTH: usize = 5;
const BOM: char = '\u{feff}';

pub struct Expansion<'l, 'a> {
    loader: &'l mut Loader<'a>,
    allowance: &'l mut Allowance,
    reach: &'l Reach,
    markers: &'l [String],
    top: &'l Path,
    source: Source,
}

impl<'l, 'a> Expansion<'l, 'a> {
    pub fn new(
        loader: &'l mut Loader<'a>,
        allowance: &'l mut Allowance,
        memory: &'l Memory,
        markers: &'l [String],
    ) -> Self {
        let (reach, top, source) = (&memory.reach, &memory.file.path, memory.file.source(memory.scope));
        Self { loader, allowance, reach, markers, top, source }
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
        for word in words(importer, text) {
            if !self.allowance.admits(self.loader, &word) {
                break;
            }
            if !self.is_import(&word, text) {
                continue;
            }
            if chain.len() == MAX_DEPTH {
                let message = format!("Gemini CLI follows imports only {MAX_DEPTH} deep");
                self.loader.skipped.extend(word.is_meant().then(|| word.skipped(Reason::TooDeep, message)));
                continue;
            }
            let target = word.target;
            let replacement = match self.open(&word, true) {
                Ok(file) if chain.contains(&file.path) => {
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
                Err(Some(cause)) => format!("<!-- Import failed: {target} - {cause} -->"),
                Err(None) => continue,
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
        for word in words(importer, text) {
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

    /// Whether Gemini CLI takes `word` for an import. One that was meant as such and is not is listed.
    fn is_import(&mut self, word: &Word<'_>, text: &str) -> bool {
        let cause = if text[..word.start].ends_with(BOM) {
            "a byte-order mark before the `@` hides this import from Gemini CLI"
        } else if !word.target.starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '.' | '/')) {
            "Gemini CLI takes an import only if its path starts with a letter, `.` or `/`"
        } else {
            return true;
        };
        self.loader.skipped.extend(word.broken(cause));
        false
    }

    /// The file, or else what Gemini CLI tells the model; nothing where only we hold back.
    fn open(&mut self, word: &Word<'_>, rewrites: bool) -> Result<File, Option<String>> {
        let view = self.loader.view;
        let path = word.path().clean();
        let real = self.loader.real_as_far_as_it_exists(&path);
        let folder = self.top.parent().unwrap_or(self.top);
        let project = walk::nearest(view, folder, self.markers).unwrap_or(folder);
        let reach = self.loader.confine(self.reach, word.importer);
        let is_url = ["file://", "http://", "https://"].iter().any(|scheme| word.target.starts_with(scheme));
        let (told, cause) = if is_url
            || !view.real_path(project).is_some_and(|project| real.starts_with(project))
        {
            ("Path traversal attempt".to_owned(), format!("an import may not leave {}", project.display()))
        } else if view.exists(&path) && !self.loader.narrow(&reach, &path).allows(&real) {
            self.loader.skip(word.untrusted());
            return Err(None);
        } else {
            match view.read(&path) {
                Ok(file) => {
                    self.allowance.pay(&file);
                    return Ok(file);
                }
                Err(fault @ (Fault::TooLarge | Fault::OverLimit)) => {
                    self.loader.skip(word.skipped(Reason::TooBroad, fault.to_string()));
                    return Err(None);
                }
                Err(Fault::Absent) if word.target.ends_with(['.', ',', ';', ':', '!', '?', ')']) => {
                    let cause = "Gemini CLI takes the punctuation after an import for part of its path";
                    (node_error(Fault::Absent, &path), cause.to_owned())
                }
                Err(fault) => (node_error(fault, &path), fault.to_string()),
            }
        };
        match word.broken(cause) {
            Some(entry) => self.loader.skip(entry),
            None if rewrites => {
                let message = format!(
                    "Gemini CLI takes `@{}` for an import and sends an error in its place: put it in backticks",
                    word.target
                );
                let note = Note::new(NoteCode::Rewritten, message).line(word.line);
                let is_own = word.importer == self.top;
                self.source.notes.push(if is_own { note } else { inline::in_import(note, word.importer) });
            }
            None => {}
        }
        Err(Some(told))
    }
}

fn node_error(fault: Fault, path: &Path) -> String {
    match fault {
        Fault::NotAFile(_) => "EISDIR: illegal operation on a directory, read".to_owned(),
        Fault::Io(_) => format!("EACCES: permission denied, open '{}'", path.display()),
        _ => format!("ENOENT: no such file or directory, access '{}'", path.display()),
    }
}

/// As JavaScript trims.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c == BOM || c.is_whitespace() && c != '\u{85}')
}

/// The words that start with `@`, outside backticks. Past our limit on imports, the rest is not looked for.
fn words<'t>(importer: &'t Path, text: &'t str) -> Vec<Word<'t>> {
    const SPACES: [char; 4] = [' ', '\t', '\n', '\r'];
    if !text.contains('@') {
        return Vec::new();
    }
    let mut code = code_spans(text).into_iter().peekable();
    let (mut line, mut counted) = (1, 0);
    let starts = text.match_indices('@').map(|(start, _)| start);
    let words =
        starts.filter(|&start| matches!(&text[..start], "" | "\u{feff}") || text[..start].ends_with(SPACES));
    let words = words.filter_map(|start| {
        while code.next_if(|span| span.end <= start).is_some() {}
        let target = text[start + 1..].split(SPACES).next()?;
        line += text[counted..start].matches('\n').count();
        counted = start;
        let is_code = code.peek().is_some_and(|span| span.contains(&start));
        (!is_code && target.len() <= limits::PATH_BYTES).then_some(Word { importer, target, line, start })
    });
    words.take(limits::IMPORTS + 1).collect()
}

/// What the pattern ``(`+)[\s\S]*?\1`` matches, in linear time. It backtracks, so a run with no
/// equal partner opens with as many backticks as its own rest or a later run can close.
fn code_spans(text: &str) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in text.match_indices('`') {
        match runs.last_mut() {
            Some(run) if run.end == at => run.end += 1,
            _ => runs.push(at..at + 1),
        }
    }
    let mut longest_after = vec![0; runs.len()];
    for index in (1..runs.len()).rev() {
        longest_after[index - 1] = longest_after[index].max(runs[index].len());
    }
    let mut spans = Vec::new();
    let mut index = 0;
    while let Some(run) = runs.get(index).cloned() {
        let width = (run.len() / 2).max(run.len().min(longest_after[index]));
        if width == 0 {
            index += 1;
            continue;
        }
        if 2 * width <= run.len() {
            runs[index].start += width;
        } else {
            index += 1 + runs[index + 1..].iter().take_while(|later| later.len() < width).count();
        }
        runs[index].start += width;
        spans.push(run.start..runs[index].start);
    }
    spans
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn by_backtracking(text: &str) -> Vec<Range<usize>> {
        let (mut spans, mut at) = (Vec::new(), 0);
        while at < text.len() {
            let run = text[at..].bytes().take_while(|byte| *byte == b'`').count();
            let close =
                |width: usize| text[at + width..].find(&"`".repeat(width)).map(|gap| at + gap + 2 * width);
            let end = (1..=run).rev().find_map(close);
            spans.extend(end.map(|end| at..end));
            at = end.unwrap_or(at + 1);
        }
        spans
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn code_spans_are_those_of_the_pattern(text in "(`{1,5}|a){0,12}") {
            prop_assert_eq!(code_spans(&text), by_backtracking(&text));
        }
    }
}
