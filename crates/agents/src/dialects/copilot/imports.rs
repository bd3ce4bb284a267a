//! `@path` in an agent file: the word stays, and the file's text follows it in a tag.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_loader::inline::{self, Allowance, Word};
use instructd_loader::syntax::markdown::Import;
use instructd_loader::{AsSource, Cause, Loader, Reach, text};
use instructd_proto::wire::{Reason, Scope, Source, limits};
use instructd_vfs::{Fault, File, Follow};

const MAX_DEPTH: usize = 8;
/// Both for one agent file, with all that its imports import.
const MAX_FILES: usize = 64;
const MAX_BYTES: usize = 512 * 1024;
const TAG: &str = "imported_custom_instruction";

struct Expansion<'l, 'a> {
    loader: &'l mut Loader<'a>,
    allowance: &'l mut Allowance,
    /// No import leaves this folder.
    boundary: &'l Path,
    reach: &'l Reach,
    /// By real path, the agent file itself included.
    seen: HashSet<PathBuf>,
    bytes_left: usize,
    source: Source,
}

/// The source for `file`, whose imports are relative to `importer`. Without `reach` it is personal.
pub fn expand(
    loader: &mut Loader<'_>,
    allowance: &mut Allowance,
    file: &File,
    importer: &Path,
    boundary: &Path,
    reach: Option<&Reach>,
) -> Source {
    let mut source = file.whole_source(if reach.is_some() { Scope::Project } else { Scope::Personal });
    let Some(text) = source.content.take() else { return source };
    let (reach, seen) = (reach.unwrap_or(&Reach::Anywhere), HashSet::from([file.real.clone()]));
    let mut expansion = Expansion { loader, allowance, boundary, reach, seen, bytes_left: MAX_BYTES, source };
    let text = expansion.text(importer, &text, 0);
    expansion.source.text(text)
}

/// Lists what looks like an import of an existing file, in a source whose imports stay text.
pub fn list_unexpanded(loader: &mut Loader<'_>, source: &Source, message: &str) {
    let (Some(path), Some(text)) = (&source.path, &source.content) else { return };
    for word in words(path, text).iter().take(MAX_FILES) {
        if word.is_meant() && loader.lookup.is_file(&word.path()) {
            loader.skip(word.skipped(Reason::BrokenImport, message));
        }
    }
}

/// What Copilot CLI would try to import from `text`.
pub fn find(text: &str) -> Vec<Import> {
    let words = words(Path::new(""), text).into_iter();
    words.filter(|word| word.target.contains(['.', '/'])).map(|word| word.as_import()).collect()
}

impl Expansion<'_, '_> {
    fn text(&mut self, importer: &Path, text: &str, depth: usize) -> String {
        let mut expanded = String::new();
        let mut copied = 0;
        for word in words(importer, text) {
            if word.start < copied {
                continue;
            }
            if !self.allowance.admits(self.loader, &word) {
                break;
            }
            if word.target.contains(['.', '/'])
                && let Some(tag) = self.import(&word, depth)
            {
                expanded.extend([&text[copied..word.end()], "\n\n", &tag]);
                copied = word.end();
            }
        }
        expanded + &text[copied..]
    }

    fn import(&mut self, word: &Word<'_>, depth: usize) -> Option<String> {
        let real = self.locate(word)?;
        let opening = format!("<{TAG} source=\"{}\"", real.display());
        if self.seen.contains(&real) {
            self.loader.skip(word.skipped(Reason::Duplicate, "this file's imports have already brought it"));
            return Some(format!("{opening} skipped=\"already-loaded\" />"));
        }
        let (reason, message) = match self.loader.read_unlisted(&real, self.reach) {
            _ if depth == MAX_DEPTH => {
                (Reason::TooDeep, format!("Copilot CLI follows imports only {MAX_DEPTH} deep"))
            }
            _ if self.seen.len() > MAX_FILES => {
                (Reason::OverBudget, format!("Copilot CLI takes only {MAX_FILES} imports for one file"))
            }
            Ok(file) if file.bytes.len() <= self.bytes_left => match text::strict(&file.bytes) {
                Ok(_) => return Some(self.enter(&opening, &file, depth)),
                Err(cause) => {
                    self.loader
                        .skip_for(Cause::Undecodable, word.skipped(Reason::BrokenImport, cause.to_string()));
                    return None;
                }
            },
            Ok(_) | Err(Fault::TooLarge) => {
                (Reason::OverBudget, format!("Copilot CLI imports only {} KiB for one file", MAX_BYTES >> 10))
            }
            Err(fault) => (Reason::BrokenImport, fault.to_string()),
        };
        self.loader.skip(word.skipped(reason, message));
        None
    }

    fn enter(&mut self, opening: &str, file: &File, depth: usize) -> String {
        self.seen.insert(file.real.clone());
        self.bytes_left -= file.bytes.len();
        self.allowance.pay(file);
        let text = inline::take(&mut self.source, file);
        let text = self.text(&file.real, text::without_mark(&text), depth + 1);
        format!("{opening}>\n{}\n</{TAG}>", text.trim_end())
    }

    /// The real path of the file that `word` names, if Copilot CLI and trust allow it.
    fn locate(&mut self, word: &Word<'_>) -> Option<PathBuf> {
        let lookup = self.loader.lookup;
        let is_relative = !word.target.starts_with(['/', '~']);
        let real = lookup.destination(&word.path(), Follow::Dangling);
        let cause = match is_relative.then(|| lookup.find(&word.path())) {
            None => "Copilot CLI imports only by a relative path".to_owned(),
            Some(_) if !lookup.real_path(self.boundary).is_some_and(|it| real.starts_with(it)) => {
                format!("an import may not leave {}", self.boundary.display())
            }
            Some(Err(fault)) => fault.to_string(),
            Some(Ok(found)) if !lookup.is_file(&found.real) => Fault::NotAFile(found.kind).to_string(),
            Some(Ok(found)) if self.reach.allows(&found.real) => return Some(found.real),
            Some(Ok(_)) => {
                self.loader.skip(word.untrusted());
                return None;
            }
        };
        self.loader.skipped.extend(word.broken(cause));
        None
    }
}

/// The words that Copilot CLI tries as imports. It finds code line by line, not as Markdown does.
fn words<'t>(importer: &'t Path, text: &'t str) -> Vec<Word<'t>> {
    let mut words = Vec::new();
    let mut fence = None;
    let mut offset = 0;
    for (line, row) in (1..).zip(text.split_inclusive('\n')) {
        match (fence, ["```", "~~~"].into_iter().find(|mark| row.trim_start().starts_with(mark))) {
            (None, None) if row.contains('@') => {
                let found =
                    targets(row).map(|(at, target)| Word { importer, target, line, start: offset + at });
                words.extend(found.take(limits::IMPORTS + 1 - words.len()));
            }
            (None, mark) => fence = mark,
            (open, mark) if open == mark => fence = None,
            _ => {}
        }
        offset += row.len();
    }
    words
}

/// Each `@` of a line outside backticks, with the path after it.
fn targets(row: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut open_run = None;
    row.match_indices(['`', '@']).filter_map(move |(at, mark)| {
        let (before, after) = (&row[..at], &row[at + 1..]);
        if mark == "`" && !before.ends_with('`') {
            let run = row[at..].bytes().take_while(|byte| *byte == b'`').count();
            open_run = if open_run == Some(run) { None } else { open_run.or(Some(run)) };
        }
        // As in a mail address.
        let is_joined = before.ends_with(|c: char| c.is_ascii_alphanumeric() || "._%+-".contains(c));
        if mark == "`" || open_run.is_some() || is_joined {
            return None;
        }
        let ends = |c: char| c.is_whitespace() || "<>\"'`".contains(c);
        let longest = &after[..after.floor_char_boundary(limits::PATH_BYTES)];
        let target =
            longest.split(ends).next()?.trim_end_matches(['.', ',', ';', ':', '!', '?', ')', ']', '}']);
        Some((at, target))
    })
}
