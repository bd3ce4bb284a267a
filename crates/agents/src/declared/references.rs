//! Imports that have a syntax of their own, and that an agent replaces by the file's text.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_loader::syntax::frontmatter::Document;
use instructd_loader::syntax::markdown::Import;
use instructd_loader::text::{self, Lines};
use instructd_loader::{Punctuation, Reach};
use instructd_proto::limits;
use instructd_proto::wire::{AbsPath, Reason, Skipped};
use instructd_text::parser::{events, parsed_part, spliced};
use instructd_vfs::File;
use path_clean::PathClean;
use pulldown_cmark::{Event, Tag};
use regex::{Captures, Regex};

use super::{Page, Reader};

pub struct Reference {
    pub span: Range<usize>,
    pub import: Import,
    /// The only lines that it takes, from 1.
    pub lines: Option<(usize, usize)>,
}

/// Each match of `pattern` outside code and HTML. Its groups are `path` and, if it has them, `from` and `to`.
pub fn find(pattern: &Regex, text: &str) -> Vec<Reference> {
    let text = parsed_part(text);
    if !pattern.is_match(text) {
        return Vec::new();
    }
    let literal = events(text).filter_map(|(event, range)| {
        matches!(
            event,
            Event::Code(_) | Event::InlineHtml(_) | Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock)
        )
        .then_some(range)
    });
    let (literal, lines) = (Vec::from_iter(literal), Lines::of(text));
    let reference = |found: Captures<'_>| {
        let (span, number) = (found.get(0)?.range(), |name| found.name(name)?.as_str().parse().ok());
        let next = literal.get(literal.partition_point(|it| it.end <= span.start));
        let import = Import { target: found["path"].trim().to_owned(), line: lines.at(span.start) };
        let lines = number("from").map(|from| (from, number("to").unwrap_or(from)));
        next.is_none_or(|it| it.start > span.start).then_some(Reference { span, import, lines })
    };
    pattern.captures_iter(text).filter_map(reference).take(limits::IMPORTS + 1).collect()
}

impl Reference {
    /// Its path starts at the folder `base`. This has one that starts beside `importer`, as other imports do.
    pub fn seen_from(&self, importer: &Path, base: &Path) -> Import {
        let Import { target, line } = self.import.clone();
        if self.import.is_url() || target.starts_with("~/") {
            return Import { target, line };
        }
        let path = base.join(target).clean();
        let way = pathdiff::diff_paths(&path, importer.with_file_name("")).unwrap_or(path);
        Import { target: Path::new(".").join(way).display().to_string(), line }
    }
}

impl Reader<'_, '_> {
    /// Replaces each reference of `page` by what `text_of` makes of its file, if anything. Paths start at `base`.
    pub fn inline(
        &mut self,
        page: &mut Page,
        (pattern, base): (&Regex, &Path),
        reach: &Reach,
        mut text_of: impl FnMut(&mut Self, &File) -> Option<String>,
    ) {
        let (mut edits, mut size) = (Vec::new(), 0);
        for reference in find(pattern, &page.text) {
            let import = reference.seen_from(&page.file.real, base);
            let above = Document { head: None, body: "", lines_before_body: page.lines_above };
            let found =
                self.loader.imports(&page.file, &above, reach, Punctuation::Kept(ENDING), |_| vec![import]);
            let Some(file) =
                found.first().and_then(|it| self.loader.read(&it.path, page.source.scope, reach))
            else {
                continue;
            };
            let Some(mut text) = text_of(self, &file) else { continue };
            match reference.lines {
                Some((from, to)) => {
                    let lines = text.split_inclusive('\n').take(to).skip(from.saturating_sub(1));
                    text = lines.collect();
                }
                None => page.source.imports.push(AbsPath::assert(&file.path)),
            }
            let nested = |text: &str| find(pattern, text).into_iter().map(|it| it.import).collect();
            self.doubt_imports(&file, reach, nested);
            size += text.len();
            edits.push((reference.span, text.trim().to_owned()));
            if size > limits::ANSWER_BYTES / 4 {
                let message = format!("its imports pass the limit of {} MiB", limits::ANSWER_BYTES >> 22);
                self.loader.skip(Skipped::new(&page.file.path, Reason::TooBroad, message));
                break;
            }
        }
        page.text = spliced(&page.text, &edits);
    }

    /// Lists what `file` imports, at any depth, as files of which it is not known whether the agent reads them.
    pub fn doubt_imports(&mut self, file: &File, reach: &Reach, find: impl Fn(&str) -> Vec<Import>) {
        let (mut pending, mut seen) = (vec![file.clone()], HashSet::<PathBuf>::default());
        while let Some(file) = pending.pop() {
            for import in find(&text::lossy(&file.bytes).0) {
                let target = import.without_punctuation();
                let in_home =
                    target.strip_prefix("~/").and_then(|rest| Some(self.loader.env.home()?.join(rest)));
                let path = in_home.unwrap_or_else(|| file.real.with_file_name(target)).clean();
                let Ok(imported) = self.loader.read_unlisted(&path, reach) else { continue };
                if seen.len() < limits::IMPORTS && seen.insert(imported.real.clone()) {
                    let message = format!("it is not known whether {} follows this import", self.agent.name);
                    self.loader.doubt(
                        Skipped::new(&path, Reason::NotRead, message).by(&file.path).line(import.line),
                    );
                    pending.push(imported);
                }
            }
        }
    }
}

const ENDING: &str = "the punctuation at its end counts as part of the path";
