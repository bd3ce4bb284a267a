//! Moves the shared text of one folder into its shared file.

use std::path::{Path, PathBuf};

use instructd_agents::names::{self, SHARED_FILE};
use instructd_context::Snapshot;
use instructd_loader::syntax::markdown;
use instructd_text::merge::Written;
use instructd_vfs::atomic::Content;

use super::draft::{FileEdit, Page, content_at, written};
use super::plan::{Left, Move, MoveKind};
use super::references;
use crate::path_between;

/// What stands above added text that has no title. Like any title that names the file, it says nothing.
const CONTINUED: &str = "# AGENTS.md, continued";
/// A file with no more lines than this, which names the shared one, is written to stand beside it.
const STUB_LINES: usize = 8;

#[derive(Default)]
pub struct Gathered {
    pub edits: Vec<FileEdit>,
    pub moves: Vec<Move>,
    pub left: Vec<Left>,
}

pub fn gather(files: &Snapshot, folder: &Path, sources: &[PathBuf]) -> Gathered {
    let (target, mut gathered) = (folder.join(SHARED_FILE), Gathered::default());
    let is_a_link = files.view().link_target(&target).is_some();
    let mut page = Page::read(files, &target).filter(|_| !is_a_link);
    let mut shared = written(page.as_ref().map(|it| it.body.clone()).unwrap_or_default(), &target);
    let mut verbatim = None;
    for path in sources {
        let Some(source) = Page::read(files, path) else { continue };
        let (here, there) = (
            written(source.body.clone(), path),
            written(references::moved(files, &source.body, path, &target), &target),
        );
        let (is_shared, is_known) = (files.shared_sections(path), there.found_in(&shared));
        let is_turned_round = is_a_link && page.is_none();
        let is_a_stub = !is_turned_round
            && !names::is_rule(path)
            && is_a_stub(&here, SHARED_FILE)
            && files.view().exists(&target);
        let says = |index: usize| here.document.sections()[index].says_something();
        let takes = Vec::from_iter(
            is_shared.iter().zip(&is_known).map(|(shared, known)| is_turned_round || *shared && !known),
        );
        let stays = Vec::from_iter(takes.iter().zip(&is_known).map(|(takes, known)| !takes && !known));
        if is_a_stub
            || is_shared.len() != is_known.len()
            || !(0..stays.len()).any(|index| says(index) && !stays[index])
        {
            continue;
        }
        let kind = if page.is_none() {
            let kept = Vec::from_iter(stays.iter().map(|stays| !stays));
            let text = if stays.contains(&true) {
                there.only(&kept).trim_end().to_owned() + "\n"
            } else {
                there.text.clone()
            };
            shared = written(retitled(text, path), &target);
            let head = if names::is_rule(path) { String::new() } else { source.head.clone() };
            // Its line ends may be mixed.
            verbatim = (head == source.head && shared.text == source.body)
                .then(|| content_at(files, path))
                .flatten();
            page = Some(Page { head, body: String::new(), has_crlf: source.has_crlf });
            MoveKind::Rename
        } else if takes.contains(&true) {
            let parse = |text: &str| names::parse(text, &target);
            // A rule's name may be all that says what it is about.
            let topic = path.file_name().and_then(|it| it.to_str()?.split('.').next());
            let topic =
                topic.filter(|_| names::is_rule(path)).map(|it| format!(": {}", markdown::as_text(it)));
            let title = format!("{CONTINUED}{}", topic.unwrap_or_default());
            let Some(merged) =
                written(shared.text.clone(), &target).with_sections_of(&there, &takes, &title, &parse)
            else {
                gathered.left.push(Left::new(path, "its sections would not keep their meaning in AGENTS.md"));
                continue;
            };
            (shared, verbatim) = (merged, None);
            MoveKind::Merge
        } else {
            MoveKind::Copy
        };
        let rest =
            rest(files, path, &here, &stays, (&target, &shared.text)).map(|text| source.saved_with(&text));
        gathered.moves.push(Move { leaves_a_rest: rest.is_some(), ..Move::new(path, &target, kind) });
        gathered.edits.push((
            path.clone(),
            rest.or_else(|| is_turned_round.then(|| Content::Link(path_between(path, &target)))),
        ));
    }
    let is_changed = gathered.moves.iter().any(|it| it.kind != MoveKind::Copy);
    let content = page
        .filter(|_| is_changed)
        .map(|page| verbatim.unwrap_or_else(|| page.saved_with(shared.text.trim_start_matches('\n'))));
    gathered.edits.extend(content.map(|content| (target, Some(content))));
    gathered
}

/// Whether `text` is short and speaks of the file `name`, so that it would mean something else in there.
fn is_a_stub(text: &Written, name: &str) -> bool {
    let said = Vec::from_iter(
        text.document.as_str().lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')),
    );
    said.len() <= STUB_LINES && said.iter().any(|line| line.contains(name))
}

/// What stays in the file at `path`: the sections for one agent, and the imports that have not moved.
fn rest(
    files: &Snapshot,
    path: &Path,
    here: &Written,
    stays: &[bool],
    (target, shared): (&Path, &str),
) -> Option<String> {
    let rest =
        if stays.contains(&true) { here.only(stays).trim_end().to_owned() + "\n" } else { String::new() };
    let imported =
        |text: &str, from: &Path| {
            let imports = markdown::imports(text).into_iter();
            Vec::from_iter(imports.filter_map(|it| {
                Some((files.view().real_path(&from.with_file_name(&it.target))?, it.target))
            }))
        };
    let known =
        Vec::from_iter(imported(&rest, path).into_iter().chain(imported(shared, target)).map(|it| it.0));
    let mut missing = imported(&here.text, path);
    missing.retain(|(real, _)| !known.contains(real));
    let lines =
        String::from_iter(missing.iter().map(|(_, written)| format!("@{}\n", written.replace(' ', "\\ "))));
    Some(Vec::from_iter([lines, rest].into_iter().filter(|it| !it.is_empty())).join("\n"))
        .filter(|text| !text.is_empty())
}

/// A title that is the file's old name becomes its new one, if so much else stays that git still sees a rename.
fn retitled(text: String, path: &Path) -> String {
    let title = format!("# {}\n", path.file_name().unwrap_or_default().display());
    match text.strip_prefix(&title) {
        Some(rest) if rest.len() > 4 * title.len() => format!("# {SHARED_FILE}\n{rest}"),
        _ => text,
    }
}
