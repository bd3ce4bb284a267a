//! Text that is brought to a new place must bring nothing else with it, and its links must still work.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_agents::Agent;
use instructd_loader::hidden;
use instructd_loader::syntax::markdown::{self, Import};
use instructd_text::links;
use instructd_text::parser::{events, spliced};
use instructd_vfs::{Follow, View};
use path_clean::PathClean;
use pulldown_cmark::{Event, Tag, TagEnd};

use super::baseline::Baseline;
use crate::path_between;

/// `text` of the file `source`, as it can stand in the file `host`. `None` if it would still import something.
pub fn moved(baseline: &Baseline, view: &View, text: &str, source: &Path, host: &Path) -> Option<String> {
    let is_moved = |file: &&Path| source.parent() != host.parent() && view.exists(file);
    let text =
        &links::moved(text, source, |file| Some(file).filter(is_moved).map(|file| path_between(host, file)));
    // What it imports is passed on as a file of its own. In backticks, an import is only a name.
    let edits = imports_as_words(text).map(|it| (it.clone(), format!("`{}`", &text[it])));
    let moved = spliced(text, &Vec::from_iter(edits));
    targets(&moved, host).all(|it| !view.is_file(&it) && stays_absent(baseline, view, &it)).then_some(moved)
}

/// Whether `agent` may be sent to the file itself, with all that any agent would import from there.
pub fn may_be_loaded(baseline: &Baseline, view: &View, source: &Path, agent: &Agent) -> bool {
    let (team, mut pending, mut seen) =
        (&baseline.snapshot.team, vec![source.to_owned()], HashSet::default());
    while let Some(path) = pending.pop() {
        let Ok(file) = view.read(&path) else {
            if view.is_folder(&path) || stays_absent(baseline, view, &path) {
                continue;
            }
            return false;
        };
        let Ok(text) = str::from_utf8(&file.bytes) else { return false };
        let text = instructd_loader::text::without_mark(text);
        let is_for_it = |path: &&Path| team.is_meant_for(path, agent) && !team.is_excluded(path, false);
        if hidden::removed(text) != text || ![&*path, &file.real].iter().all(is_for_it) {
            return false;
        }
        if seen.insert(file.real.clone()) {
            pending.extend(targets(text, &file.real));
        }
    }
    true
}

/// Whether a path that a clean clone lacks cannot name a private file on a teammate's machine either.
fn stays_absent(baseline: &Baseline, view: &View, path: &Path) -> bool {
    baseline.clone.admits(&view.destination(path, Follow::Dangling), false)
}

/// All that some agent could take `text` to import, if it stood in the file at `path`.
fn targets<'t>(text: &str, path: &'t Path) -> impl Iterator<Item = PathBuf> + use<'t> {
    let finders = instructd_agents::all().filter_map(|agent| agent.imports.finder());
    let imports = markdown::imports(text).into_iter().chain(finders.flat_map(|find| find(text, path)));
    let imports = Vec::from_iter(imports.filter(|import| !import.is_url()));
    let words = imports.into_iter().flat_map(|it| [it.without_punctuation().to_owned(), it.target]);
    // `@/components` is a module and `@app.route("/")` a decorator, and neither is a file of any machine.
    let is_a_module = |word: &str| word.starts_with('/') && !word.contains('.') && !word.starts_with("/etc/");
    let words = words.filter(move |word| !word.is_empty() && !word.contains('(') && !is_a_module(word));
    words.map(move |word| match word.strip_prefix('~') {
        Some(in_home) => Path::new("/").join(in_home),
        None => path.with_file_name("").join(word).clean(),
    })
}

/// Each word of prose that starts with `@`, without the punctuation and the markup after it.
fn imports_as_words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (mut prose, mut is_in_code) = (Vec::<Range<usize>>::new(), false);
    for (event, range) in events(text) {
        match (event, prose.last_mut()) {
            (Event::Start(Tag::CodeBlock(_)), _) => is_in_code = true,
            (Event::End(TagEnd::CodeBlock), _) => is_in_code = false,
            (Event::Text(_), Some(last)) if last.end == range.start => last.end = range.end,
            (Event::Text(_), _) if !is_in_code => prose.push(range),
            _ => {}
        }
    }
    let starts = prose.into_iter().flat_map(|span| {
        text[span.clone()].match_indices('@').map(move |(at, _)| (span.start + at, span.end))
    });
    let starts = starts.filter(|(at, _)| text[..*at].chars().next_back().is_none_or(char::is_whitespace));
    starts.filter_map(|(at, end)| {
        // In code, an entity would no longer stand for its letter.
        let target =
            text[at + 1..end].split(|c: char| c.is_whitespace() || "`&".contains(c)).next()?.to_owned();
        let length = Import { target, line: 0 }.without_punctuation().len();
        (length > 0).then_some(at..at + 1 + length)
    })
}
