//! From the `@path` words of a Markdown file to the files that they name.

use std::path::{Path, PathBuf};

use instructd_proto::wire::{Reason, Skipped, limits};
use instructd_text::parser::parsed_part;
use instructd_vfs::{Fault, File, Kind};
use path_clean::PathClean;

use super::{Loader, Reach};
use crate::syntax::frontmatter::Document;
use crate::syntax::markdown::{self, Import};

/// A file that an import names.
#[derive(Debug)]
pub struct Imported {
    pub path: PathBuf,
    /// The line of the import in its importer.
    pub line: usize,
}

/// What becomes of the punctuation in `See @guide.md, then…`.
#[derive(Clone, Copy)]
pub enum Punctuation {
    /// It is part of the path. The text tells the author what follows from that.
    Kept(&'static str),
    /// It is dropped after `.md`, and part of any other path.
    DroppedAfterMd,
    Dropped,
}

impl Punctuation {
    fn apply(self, import: Import) -> Import {
        let bare = import.without_punctuation();
        let is_dropped = match self {
            Self::Kept(_) => false,
            Self::DroppedAfterMd => {
                !import.target[bare.len()..].contains(['"', '\''])
                    && Path::new(bare).extension().is_some_and(|it| it.eq_ignore_ascii_case("md"))
            }
            Self::Dropped => !bare.is_empty() && !bare.ends_with('/'),
        };
        if is_dropped { Import { target: bare.to_owned(), ..import } } else { import }
    }

    fn explanation(self) -> &'static str {
        match self {
            Self::Kept(explanation) => explanation,
            Self::DroppedAfterMd | Self::Dropped => {
                "the punctuation after it counts as part of the path, so put a space before that"
            }
        }
    }
}

impl Loader<'_> {
    /// The files that `document` imports, relative to the real path of `file`. An import that leads
    /// nowhere or out of reach is listed as skipped, unless it is only a word such as `@alice`.
    pub fn imports(
        &mut self,
        file: &File,
        document: &Document<'_>,
        reach: &Reach,
        punctuation: Punctuation,
        find: impl FnOnce(&str) -> Vec<Import>,
    ) -> Vec<Imported> {
        let folder = file.real.parent().unwrap_or(&file.real);
        let mut found = Vec::new();
        // An ancestor's file may import one of the worktree, which reaches no further for that.
        let reach = &self.confine(reach, &file.real);
        let searched =
            parsed_part(&document.body[..document.body.floor_char_boundary(limits::IMPORT_SEARCH_BYTES)]);
        if markdown::may_import(&document.body[searched.len()..]) {
            let message = format!("only its first {} KiB are searched for imports", searched.len() >> 10);
            self.skip(Skipped::new(&file.path, Reason::TooBroad, message));
        }
        for import in find(searched).into_iter().map(|import| punctuation.apply(import)) {
            let line = document.lines_before_body + import.line;
            let outcome = if import.is_url() {
                Err(Skipped::new(&file.path, Reason::Remote, "it imports a URL, and nothing is fetched"))
            } else if let Some(outcome) = self.locate(&import, folder, reach, punctuation) {
                outcome.map_err(|entry| entry.by(&file.path))
            } else {
                continue;
            };
            self.imports_followed += 1;
            if self.imports_followed > limits::IMPORTS {
                let message = format!("its imports from here on pass the limit of {}", limits::IMPORTS);
                self.skip(Skipped::new(&file.path, Reason::TooBroad, message).line(line));
                break;
            }
            match outcome {
                Ok(path) => found.push(Imported { path, line }),
                Err(entry) => self.skip(entry.line(line)),
            }
        }
        found
    }

    /// The reach of `path`, imported with `reach`. What a personal or managed file imports is the user's own.
    pub fn confine(&self, reach: &Reach, path: &Path) -> Reach {
        match reach {
            Reach::Within(folder) if *folder != self.place.real_root && path.starts_with(folder) => {
                self.narrow(reach, path)
            }
            _ => reach.clone(),
        }
    }

    #[allow(clippy::result_large_err, reason = "the entry goes straight into the answer")]
    fn locate(
        &self,
        import: &Import,
        folder: &Path,
        reach: &Reach,
        punctuation: Punctuation,
    ) -> Option<Result<PathBuf, Skipped>> {
        let absolute = |target: &str| match target.strip_prefix("~/") {
            Some(rest) => self.env.home().map(|home| home.join(rest).clean()),
            None => Some(folder.join(target).clean()),
        };
        let path = absolute(&import.target)?;
        let reach = self.confine(reach, &path);
        let found = self.lookup.find(&path);
        let is_file = found.as_ref().is_ok_and(|found| found.kind == Kind::File);
        // The answer must not tell whether a file out of reach exists.
        if self.leads_out(&path, &reach) || !reach.allows(found.as_ref().map_or(&path, |found| &found.real)) {
            let is_meant = import.is_meant_as_a_file() || is_file && reach.allows(&path);
            return is_meant.then(|| Err(Self::untrusted(&path)));
        }
        let bare = import.without_punctuation();
        let cause = match found {
            _ if is_file => return Some(Ok(path)),
            _ if !import.is_meant_as_a_file() => return None,
            Ok(found) => Fault::NotAFile(found.kind).to_string(),
            Err(Fault::Absent) if bare != import.target => {
                format!("it does not exist: {}", punctuation.explanation())
            }
            Err(fault) => fault.to_string(),
        };
        Some(Err(Skipped::new(&path, Reason::BrokenImport, format!("it is imported, but {cause}"))))
    }
}
