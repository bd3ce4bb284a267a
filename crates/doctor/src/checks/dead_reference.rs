//! A link, or a path in backticks, that names nothing in the repository.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_agents::names;
use instructd_loader::ignores::IgnoredFiles;
use instructd_proto::limits;
use instructd_proto::wire::doctor::{Code, Position, Range};
use instructd_vfs::{Follow, View};
use path_clean::PathClean;

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::Survey;
use instructd_context::Snapshot;
use instructd_text::references::{self, Form, Reference};

/// What lies in these is made by a tool, whether or not git is told so.
const GENERATED: &str = "build coverage dist gen generated node_modules out target tmp .git .venv venv";
/// The most references that are tried in one file.
const REFERENCES: usize = 1_000;

pub static CHECK: Check = Check { surveyed, may_be_meant: true, ..Check::of(Code::DeadReference, advice) };

struct Dead<'a> {
    file: &'a Path,
    /// As written, but without `.` and `..`.
    tail: PathBuf,
    written: String,
    form: Form,
    range: Range,
    /// Whether its first folder exists, which shows that it is a path of this repository.
    is_anchored: bool,
}

fn surveyed(survey: &Survey<'_>) -> Vec<Loss> {
    let snapshot = survey.snapshot;
    let is_prose = |path: &Path| path.extension().is_some_and(|it| it == "md") || names::of(path).is_some();
    let files =
        Vec::from_iter(survey.files_read().filter(|it| it.starts_with(&snapshot.root) && is_prose(it)));
    let dead: Vec<Dead<'_>> =
        snapshot.in_parallel(&files, |file| dead_in(snapshot, file)).into_iter().flatten().collect();
    let namesakes = namesakes(survey, &dead);
    let loss = |dead: &Dead<'_>| {
        let namesakes = namesakes.get(dead.tail.file_name()?).map_or(&[][..], Vec::as_slice);
        // In prose a path may start anywhere: `hooks/use.ts` is a way to name `web/src/hooks/use.ts`.
        let is_found = dead.form != Form::Link && namesakes.iter().any(|it| it.ends_with(&dead.tail));
        // Folders share their names too often for one to stand for another.
        let namesakes = if dead.written.ends_with('/') { &[] } else { namesakes };
        let moved = (namesakes.len() == 1).then(|| snapshot.root.join(namesakes[0]));
        if is_found || dead.form == Form::Mention && !dead.is_anchored && moved.is_none() {
            return None;
        }
        let what = if dead.form == Form::Link { "links to" } else { "names" };
        let mut message = format!("it {what} {}, which does not exist", dead.written);
        match (&moved, namesakes) {
            (Some(moved), _) => message += &format!("; a file of that name is at {}", snapshot.show(moved)),
            (None, [_, _] | [_, _, _]) => {
                let places = Vec::from_iter(namesakes.iter().map(|path| path.display().to_string()));
                message += &format!("; files of that name are at {}", places.join(" and "));
            }
            _ => {}
        }
        let loss = Loss::new(Code::DeadReference, dead.file, message).other(moved.as_deref());
        let loss =
            loss.detail(Detail::Place(Some(dead.written.clone()), None)).weight(Weight::of_fault(dead.file));
        Some(Loss { range: Some(dead.range), ..loss }.for_each(survey.readers(dead.file)))
    };
    dead.iter().filter_map(loss).flatten().collect()
}

/// Turns spans that come in the order of the text into ranges, in one pass over it.
struct Locator<'t> {
    text: &'t str,
    offset: usize,
    position: Position,
}

impl<'t> Locator<'t> {
    fn at_start(text: &'t str) -> Self {
        Self { text, offset: 0, position: Position { line: 0, character: 0 } }
    }

    fn range(&mut self, span: std::ops::Range<usize>) -> Range {
        (self.position, self.offset) = (self.position_of(span.start), span.start);
        Range { start: self.position, end: self.position_of(span.end) }
    }

    fn position_of(&self, offset: usize) -> Position {
        let step = Range::of(&self.text[self.offset..], 0..offset - self.offset).end;
        let indent = if step.line == 0 { self.position.character } else { 0 };
        Position { line: self.position.line + step.line, character: indent + step.character }
    }
}

fn dead_in<'a>(snapshot: &Snapshot, file: &'a Path) -> Vec<Dead<'a>> {
    let view = snapshot.view();
    let text = snapshot.own_text(&view, file).unwrap_or_default();
    let found = references::find(&text[..text.floor_char_boundary(limits::IMPORT_SEARCH_BYTES)]);
    // Authors count from the file, from the folder that it applies to, or from one above.
    let bases = Vec::from_iter(file.ancestors().skip(1).take_while(|it| it.starts_with(&snapshot.root)));
    let (mut ignored, mut seen) = (None, HashSet::default());
    let mut locator = Locator::at_start(&text);
    let dead = |Reference { path: written, span, form }: &Reference| {
        let relative = Path::new(written.trim_start_matches('/'));
        let places = Vec::from_iter(bases.iter().map(|base| base.join(relative).clean()));
        let is_undecidable = |place: &PathBuf| is_out_of_sight(snapshot, &view, place);
        if !places[0].starts_with(&snapshot.root)
            || relative.iter().any(|name| GENERATED.split(' ').any(|known| name == known))
            || places.iter().filter(|it| it.starts_with(&snapshot.root)).any(is_undecidable)
        {
            return None;
        }
        let ignored =
            ignored.get_or_insert_with(|| IgnoredFiles::new((&view).into(), &snapshot.env(), &snapshot.root));
        if places.iter().any(|place| ignored.contains(place) || ignored.contains(&place.join("_"))) {
            return None;
        }
        let tail: PathBuf = relative.components().filter(|it| matches!(it, Component::Normal(_))).collect();
        // `../docs-site/a.md` is anchored by `../docs-site`. Without that it names a repository beside this one.
        let is_a_name = |step: &&Path| step.iter().filter(|name| *name != "..").count() == 1;
        let first = relative.ancestors().find(is_a_name)?;
        let is_anchored =
            !first.starts_with(".") && bases.iter().any(|base| view.is_folder(&base.join(first)));
        if *form != Form::Link && first.starts_with("..") && first != relative && !is_anchored {
            return None;
        }
        // An absolute path of some machine.
        if written.starts_with('/') && !is_anchored && relative.iter().count() > 1 {
            return None;
        }
        let range = locator.range(span.clone());
        Some(Dead { file, tail, written: written.clone(), form: *form, range, is_anchored })
    };
    found.iter().filter(|it| seen.insert(&it.path)).take(REFERENCES).filter_map(dead).collect()
}

/// Whether `place` exists, or lies where we cannot tell: behind a link, or in a submodule that is not checked out.
fn is_out_of_sight(snapshot: &Snapshot, view: &View, place: &Path) -> bool {
    let nearest = place.ancestors().find(|step| view.exists(step));
    nearest == Some(place)
        || !view.destination(place, Follow::Dangling).starts_with(&snapshot.root)
        || nearest.is_some_and(|folder| view.list(folder).is_ok_and(|entries| entries.is_empty()))
}

/// The files and folders of the worktree that bear the last name of a dead reference, from the root.
fn namesakes<'s>(survey: &'s Survey<'_>, dead: &[Dead<'_>]) -> HashMap<&'s OsStr, Vec<&'s Path>> {
    let sought: HashSet<&OsStr> = dead.iter().filter_map(|dead| dead.tail.file_name()).collect();
    let mut found: HashSet<&Path> = HashSet::default();
    let has_one =
        |file: &&[u8]| file.split(|byte| *byte == b'/').any(|name| sought.contains(OsStr::from_bytes(name)));
    for file in survey.tree.files().take_while(|_| !sought.is_empty()).filter(has_one) {
        let steps = Path::new(OsStr::from_bytes(file)).ancestors();
        found.extend(steps.filter(|step| step.file_name().is_some_and(|name| sought.contains(name))));
    }
    let mut by_name: HashMap<&OsStr, Vec<&Path>> = HashMap::default();
    for path in found {
        by_name.entry(path.file_name().unwrap_or_default()).or_default().push(path);
    }
    by_name.values_mut().for_each(|paths| paths.sort());
    by_name
}

fn advice(snapshot: &Snapshot, loss: &Loss) -> String {
    match &loss.other {
        Some(moved) => format!("point it to {}, if that is the file", snapshot.show(moved)),
        None => "correct the path, or take the reference out".into(),
    }
}
