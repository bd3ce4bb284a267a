//! A link, or a path in backticks or in prose, that names nothing in the repository.

mod successor;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_agents::names;
use instructd_loader::ignores::IgnoredFiles;
use instructd_proto::limits;
use instructd_proto::wire::AbsPath;
use instructd_proto::wire::doctor::{Code, Edit, Range};
use instructd_vfs::{Fate, Follow, View};
use path_clean::PathClean;

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::Survey;
use crate::survey::prose::{self, Locator};
use instructd_context::{Snapshot, inventory};
use instructd_text::references::{self, Form, Reference};

/// What lies in these is made by a tool, whether or not git is told so.
const GENERATED: &str = "build coverage dist gen generated node_modules out target tmp .git .venv venv";
/// A running program makes the files with these endings.
const RUNTIME_ENDINGS: [&str; 7] = ["log", "ndjson", "jsonl", "pid", "sock", "db", "sqlite"];

pub static CHECK: Check = Check {
    surveyed,
    edit: |_, loss| loss.edit.clone(),
    may_be_meant: true,
    ..Check::of(Code::DeadReference, |_, loss| {
        loss.advice.clone().unwrap_or_else(|| "correct the path, or take the reference out".into())
    })
};

struct Dead<'a> {
    file: &'a Path,
    /// Each path from the root that it may mean.
    places: Vec<PathBuf>,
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
    let mut dead = prose::search(survey, |file, text| dead_in(snapshot, file, text));
    // To some agents a link can be an import, which has a finding already.
    let imports = Vec::from_iter(survey.losses.iter().filter(|it| it.code == Code::BrokenImport));
    dead.retain(|dead| {
        let is_it = |target: &PathBuf| dead.places.iter().any(|it| it == snapshot.relative(target));
        dead.form != Form::Link
            || !imports.iter().any(|it| it.path == dead.file && it.other.as_ref().is_some_and(is_it))
    });
    let namesakes = namesakes(survey, &dead);
    let all_of = |dead: &Dead<'_>| {
        dead.tail.file_name().and_then(|it| namesakes.get(it)).map_or(&[][..], Vec::as_slice)
    };
    // Folders share their names too often for one to stand for another.
    let files_of = |dead: &Dead<'_>| if dead.written.ends_with('/') { &[] } else { all_of(dead) };
    dead.retain(|dead| {
        // In prose a path may start anywhere: `hooks/use.ts` is a way to name `web/src/hooks/use.ts`.
        let is_found = dead.form != Form::Link && all_of(dead).iter().any(|it| it.ends_with(&dead.tail));
        let is_moved = files_of(dead).len() == 1;
        let from_above =
            snapshot.root.parent().filter(|_| dead.form != Form::Link).map(|it| it.join(&dead.tail));
        let is_named_from_above =
            from_above.is_some_and(|it| it.starts_with(&snapshot.root) && snapshot.view().exists(&it));
        !is_found
            && !is_named_from_above
            && match dead.form {
                Form::Link => true,
                // A hidden folder that is not there is some tool's state.
                Form::Pointer => {
                    dead.is_anchored || is_moved || !dead.tail.as_os_str().as_bytes().starts_with(b".")
                }
                Form::Mention => dead.is_anchored || is_moved,
                // `package.json/tsconfig.json` is a choice of two files.
                Form::Bare => {
                    dead.is_anchored
                        || is_moved && dead.tail.parent().is_some_and(|it| it.extension().is_none())
                }
            }
    });
    let fates = successor::fates(snapshot, &Vec::from_iter(dead.iter().map(|it| &it.places[..])));
    let losses = dead.iter().zip(fates).map(|(dead, fate)| {
        let is_unheard_of = fate == Fate::Unknown && all_of(dead).is_empty();
        let loss = loss(snapshot, dead, files_of(dead), fate);
        // Git has no empty folders, so this may be the place for files that nobody has written yet.
        let may_be_empty = dead.form != Form::Link && dead.written.ends_with('/') && loss.other.is_none();
        if is_unheard_of && may_be_empty { loss.weight(Weight::Never) } else { loss }
    });
    losses.zip(&dead).flat_map(|(loss, dead)| loss.for_each(survey.readers(dead.file))).collect()
}

fn loss(snapshot: &Snapshot, dead: &Dead<'_>, namesakes: &[&Path], fate: Fate) -> Loss {
    let root = &snapshot.root;
    // The path may count from a folder around the repository.
    let ending = namesakes.iter().filter(|it| it.iter().count() > 1 && dead.tail.ends_with(it));
    let mut namesakes = ending.max_by_key(|it| it.iter().count()).map_or(namesakes, std::slice::from_ref);
    if namesakes == [snapshot.relative(dead.file)] {
        namesakes = &[];
    }
    // A module that has grown is a folder of its name.
    let mut stems = dead.places.iter().map(|it| root.join(it).with_extension(""));
    let grown = stems.find(|it| snapshot.view().is_folder(it));
    let grown = grown.filter(|folder| !namesakes.iter().any(|it| root.join(it).starts_with(folder)));
    let (remark, new, is_certain) = match (fate, namesakes) {
        (Fate::Renamed { to, commit }, _) if snapshot.view().exists(&root.join(&to)) => {
            let remark = format!("; commit {commit} moved it, and it is now {}", to.display());
            (remark, Some(root.join(&to)), !dead.places.iter().any(|it| successor::is_a_part(it, &to)))
        }
        _ if let Some(folder) = grown => {
            (format!("; the nearest match is {}", snapshot.show(&folder)), Some(folder), false)
        }
        (fate, [only]) => {
            let is_certain = fate == Fate::Unknown
                && dead.places.iter().any(|it| successor::is_the_same(snapshot, it, only));
            (format!("; a file of that name is at {}", only.display()), Some(root.join(only)), is_certain)
        }
        (Fate::Deleted { commit }, _) => (format!("; commit {commit} removed it"), None, false),
        (_, [_, _] | [_, _, _]) => {
            let places = Vec::from_iter(namesakes.iter().map(|path| path.display().to_string()));
            (format!("; files of that name are at {}", places.join(" and ")), None, false)
        }
        _ => {
            let like = dead.places.iter().find_map(|place| successor::lookalike(snapshot, &root.join(place)));
            let remark = like.as_ref().map(|it| format!("; the nearest match is {}", snapshot.show(it)));
            (remark.unwrap_or_default(), like, false)
        }
    };
    let what = if dead.form == Form::Link { "links to" } else { "names" };
    let message = format!("it {what} {}, which does not exist{remark}", dead.written);
    let doubt = if is_certain { "" } else { ", if that is the file" };
    let advice = new.as_ref().map(|new| format!("point it to {}{doubt}", snapshot.show(new)));
    let edit = new.as_ref().filter(|_| is_certain).and_then(|new| repoint(snapshot, dead, new));
    let loss = Loss::new(Code::DeadReference, dead.file, message).other(new.as_deref());
    let loss =
        loss.detail(Detail::Place(Some(dead.written.clone()), None)).weight(Weight::of_fault(dead.file));
    Loss { range: Some(dead.range), advice, edit, ..loss }
}

/// Writes the new path as the old one was written, and from the same folder.
fn repoint(snapshot: &Snapshot, dead: &Dead<'_>, new: &Path) -> Option<Edit> {
    let (written, bases) = (&dead.written, prose::bases(&snapshot.root, dead.file));
    let shared =
        |base: &&Path| base.join(written).clean().iter().zip(new).take_while(|(a, b)| a == b).count();
    let base = match written {
        _ if written.starts_with('/') => &snapshot.root,
        _ if written.starts_with("../") => bases[0],
        // A folder that holds the new file shares its own names with it, whatever is written.
        _ => bases.iter().copied().max_by_key(|base| shared(base).saturating_sub(base.iter().count()))?,
    };
    let is_from_its_file = dead.form == Form::Link && !written.starts_with('/') && !names::is_rule(dead.file);
    let to = pathdiff::diff_paths(new, if is_from_its_file { bases[0] } else { base })?;
    let to = to.to_str().filter(|it| it.chars().all(|c| c.is_alphanumeric() || "._-/".contains(c)))?;
    let start = ["./", "/"].into_iter().find(|it| written.starts_with(it) && !to.starts_with("../"));
    let to = format!("{}{to}{}", start.unwrap_or_default(), if written.ends_with('/') { "/" } else { "" });
    Some(Edit::Repoint { path: AbsPath::assert(dead.file), from: written.clone(), to })
}

fn dead_in<'a>(snapshot: &Snapshot, file: &'a Path, text: &str) -> Vec<Dead<'a>> {
    let (view, found, bases) = (snapshot.view(), references::find(text), prose::bases(&snapshot.root, file));
    let (mut ignored, mut seen) = (None, HashSet::default());
    let mut locator = Locator::at_start(text);
    let dead = |Reference { path: written, span, form }: &Reference| {
        let relative = Path::new(written.trim_start_matches("./").trim_start_matches('/'));
        let places = Vec::from_iter(bases.iter().map(|base| base.join(relative).clean()));
        let is_undecidable = |place: &PathBuf| is_out_of_sight(snapshot, &view, place);
        if !places[0].starts_with(&snapshot.root)
            || relative.iter().any(|name| GENERATED.split(' ').any(|known| name == known))
            || *form != Form::Link && need_not_exist(relative)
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
        let is_anchored = bases.iter().any(|base| view.is_folder(&base.join(first)));
        if *form != Form::Link && first.starts_with("..") && first != relative && !is_anchored {
            return None;
        }
        // An absolute path of some machine.
        if written.starts_with('/') && !is_anchored && relative.iter().count() > 1 {
            return None;
        }
        let range = locator.range(span.clone());
        let places =
            places.iter().filter_map(|it| Some(it.strip_prefix(&snapshot.root).ok()?.to_owned())).collect();
        Some(Dead { file, places, tail, written: written.clone(), form: *form, range, is_anchored })
    };
    found.iter().filter(|it| seen.insert(&it.path)).take(limits::REFERENCES).filter_map(dead).collect()
}

/// A program's output, or an agent's usual folder or settings, which are named to say where that agent looks.
fn need_not_exist(path: &Path) -> bool {
    let ending = path.extension().and_then(OsStr::to_str);
    let is_an_agents = || path.iter().count() <= 2 && !inventory::can_give_instructions(path);
    ending.is_some_and(|it| RUNTIME_ENDINGS.contains(&it))
        || matches!(ending, None | Some("json" | "jsonc" | "toml")) && is_an_agents()
}

/// Whether `place` exists, or lies where we cannot tell: behind a link, or in a submodule that is not checked out.
fn is_out_of_sight(snapshot: &Snapshot, view: &View, place: &Path) -> bool {
    let nearest = place.ancestors().find(|step| view.exists(step));
    nearest == Some(place)
        || !view.destination(place, Follow::Dangling).starts_with(&snapshot.root)
        // `git mv` leaves an empty folder too.
        || nearest.is_some_and(|folder| view.list(folder).is_ok_and(|entries| entries.is_empty()))
            && view.exists(&snapshot.root.join(".gitmodules"))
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
