//! What the worktree's instruction files say, for the checks that hold it against the other files.

use std::path::Path;

use instructd_agents::names;
use instructd_proto::limits;
use instructd_proto::wire::doctor::{Position, Range};

use super::Survey;

/// What lies in one of these describes the past, and is not kept true.
const ARCHIVES: [&str; 5] = ["archive", "archives", "archived", "backup", "backups"];

/// What `search` finds in the text that people wrote in each file which an agent can get.
pub fn search<'s, T: Send>(
    survey: &'s Survey<'_>,
    search: impl Fn(&'s Path, &str) -> Vec<T> + Sync + Send,
) -> Vec<T> {
    let snapshot = survey.snapshot;
    let is_prose = |path: &Path| path.extension().is_some_and(|it| it == "md") || names::of(path).is_some();
    let is_current = |path: &Path| {
        let inside = path.strip_prefix(&snapshot.root).ok().and_then(Path::parent);
        // `crates/archive/AGENTS.md` is about the code beside it.
        let above = inside.map(|it| it.parent().unwrap_or(it));
        above.is_some_and(|it| !it.iter().any(|name| ARCHIVES.iter().any(|it| name.eq_ignore_ascii_case(it))))
    };
    let files = Vec::from_iter(survey.files_read().filter(|it| is_current(it) && is_prose(it)));
    let found = snapshot.in_parallel(&files, |file| {
        let text = snapshot.own_text(&snapshot.view(), file).unwrap_or_default();
        search(file, &text[..text.floor_char_boundary(limits::IMPORT_SEARCH_BYTES)])
    });
    found.into_iter().flatten().collect()
}

/// The folders from which a path or a command in `file` may count: its own, and each one above, up to `root`.
pub fn bases<'f>(root: &Path, file: &'f Path) -> Vec<&'f Path> {
    file.ancestors().skip(1).take_while(|it| it.starts_with(root)).collect()
}

/// Turns spans that come in the order of the text into ranges, in one pass over it.
pub struct Locator<'t> {
    text: &'t str,
    offset: usize,
    position: Position,
}

impl<'t> Locator<'t> {
    pub fn at_start(text: &'t str) -> Self {
        Self { text, offset: 0, position: Position { line: 0, character: 0 } }
    }

    pub fn range(&mut self, span: std::ops::Range<usize>) -> Range {
        (self.position, self.offset) = (self.position_of(span.start), span.start);
        Range { start: self.position, end: self.position_of(span.end) }
    }

    fn position_of(&self, offset: usize) -> Position {
        let step = Range::of(&self.text[self.offset..], 0..offset - self.offset).end;
        let indent = if step.line == 0 { self.position.character } else { 0 };
        Position { line: self.position.line + step.line, character: indent + step.character }
    }
}
