//! Which files sync may add to, and which it may make.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_agents::names;
use instructd_loader::syntax::frontmatter;
use instructd_loader::text;
use instructd_vfs::{Follow, View};

use super::baseline::Baseline;
use super::{found, lock};

/// Other generators keep their sources in these folders, and overwrite what they make of them.
const GENERATORS: [&str; 2] = [".ruler", ".rulesync"];
/// How far down a generator's notice is looked for.
const NOTICE_LINES: usize = 12;

/// The real path at which a new file named `path` would lie, if sync may make one there.
pub fn free(baseline: &Baseline, view: &View, path: &Path) -> Option<PathBuf> {
    let real = view.destination(path, Follow::AllButLast);
    let is_missing = |step: &&Path| !view.exists(step) && view.link_target(step).is_none();
    let first_new = real.ancestors().take_while(is_missing).last()?;
    let (folder, name) = (first_new.parent()?, first_new.file_name()?.to_str()?.to_lowercase());
    let entries = view.list(folder).ok()?;
    let has_other_case = entries.iter().any(|(other, _)| other.to_string_lossy().to_lowercase() == name);
    (!has_other_case && is_ours_to_write(baseline, &real)).then_some(real)
}

/// The real path of the file that a person wrote at `path`, if sync may add to it.
pub fn editable(baseline: &Baseline, view: &View, path: &Path) -> Option<PathBuf> {
    let file = view.read(path).ok()?;
    let is_editable = is_ours_to_write(baseline, &file.real) && !is_generated(baseline, view, &file.real);
    (is_editable && text::strict(&file.bytes).is_ok()).then_some(file.real)
}

/// The line of the code, the comment or the tag that would take in a block at the end of `text`.
pub fn unclosed_line(text: &str) -> Option<usize> {
    let document = frontmatter::split_fields(text);
    let at = instructd_text::unclosed::first(document.body)?;
    Some(document.lines_before_body + text::line_at(document.body.as_bytes(), at))
}

/// The path from the root, if it can stand in a comment and in backticks.
pub fn name_of<'p>(baseline: &Baseline, real: &'p Path) -> Option<&'p str> {
    let name = real.strip_prefix(baseline.root()).ok()?.to_str()?;
    let is_plain = |letter: char| !letter.is_control() && !"`<>\\".contains(letter);
    (name.chars().all(is_plain) && instructd_loader::hidden::removed(name) == name).then_some(name)
}

fn is_ours_to_write(baseline: &Baseline, real: &Path) -> bool {
    name_of(baseline, real).is_some_and(|name| lock::stays_inside(Path::new(name)))
        && baseline.clone.may_share(real)
        && !baseline.snapshot.team.is_excluded(real, false)
}

/// Whether another tool wrote the file: it says so, or half of its lines stand in that tool's sources.
fn is_generated(baseline: &Baseline, view: &View, real: &Path) -> bool {
    let snapshot = &baseline.snapshot;
    // As a person left it: our own marks ask not to edit too.
    let text = snapshot.text(&snapshot.view(), real).unwrap_or_default();
    if has_a_notice(&text) {
        return true;
    }
    let folders = HashSet::from([baseline.root(), names::folder_of(real)]).into_iter();
    let tops = folders.flat_map(|folder| GENERATORS.map(|name| folder.join(name)));
    let pages = tops.flat_map(|top| found::files_below(view, &top));
    let pages = pages.filter(|file| file.extension().is_some_and(|it| it == "md"));
    let sources = Vec::from_iter(pages.filter_map(|it| snapshot.text(view, &it)));
    let theirs: HashSet<&str> = sources.iter().flat_map(|text| lines(text)).collect();
    let (shared, own): (Vec<_>, Vec<_>) = lines(&text).partition(|line| theirs.contains(line));
    !shared.is_empty() && shared.len() >= own.len()
}

/// Whether a comment near the top says that the file is generated. One in code, or in a marked section such as a
/// table of contents, speaks only for that.
fn has_a_notice(text: &str) -> bool {
    let opens_a_part = |line: &str| {
        let words = line.strip_prefix("<!--").unwrap_or_default().trim_start();
        ["```", "~~~"].iter().any(|fence| line.starts_with(fence))
            || ["start", "begin"].iter().any(|word| words.starts_with(word))
    };
    let lines = text.lines().take(NOTICE_LINES).map(|line| line.trim().to_lowercase());
    lines.take_while(|line| !opens_a_part(line)).any(|line| {
        ["<!--", "//"].iter().any(|start| line.starts_with(start))
            && (line.contains("generated") || line.contains("do not edit"))
    })
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}
