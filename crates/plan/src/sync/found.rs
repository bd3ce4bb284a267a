//! The output of an earlier sync, as it stands now.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use instructd_agents::names;
use instructd_loader::marks::{self, Output, Syntax};
use instructd_loader::{skills, text};
use instructd_proto::wire::{Error, ErrorKind, Result};
use instructd_vfs::atomic::Content;
use instructd_vfs::{Fault, Follow, View};

use super::lock::{self, Entry, Items, Kind, Lock};
use super::{merge, setting};
use instructd_context::Snapshot;
use instructd_context::clean_clone::CleanClone;
use instructd_context::inventory::Folder;
use instructd_context::scan::Tree;

/// Where git is told which files are generated.
pub const ATTRIBUTES: &str = ".gitattributes";

pub struct Found {
    pub content: Content,
    pub kind: Kind,
    /// Of what was written, or after an edit of what stands there now.
    pub hash: String,
    pub is_edited: bool,
    /// The file without our part. `None` if there would be no file.
    pub rest: Option<String>,
    /// The offset in `rest` at which a block stood.
    pub place: Option<usize>,
    /// From the root.
    pub sources: Vec<PathBuf>,
}

impl Found {
    fn whole(entries: &[&Entry], content: Content, kind: Kind, hash: String) -> Self {
        let sources = entries.iter().take(1).flat_map(|entry| entry.all_sources()).cloned().collect();
        Self { content, kind, hash, is_edited: false, rest: None, place: None, sources }
    }
}

pub fn syntax_of(path: &Path) -> Syntax {
    if path.ends_with(ATTRIBUTES) { Syntax::Hash } else { Syntax::Markdown }
}

pub fn hash_of_link(target: &Path) -> String {
    marks::hash_of_words(&target.to_string_lossy())
}

pub fn hash_of_items(added: &Items) -> String {
    marks::hash_of_words(&added.items.join("\n"))
}

/// What the lock lists, and what bears our marks though the lock has lost it, as after a merge.
pub fn all(
    here: &Snapshot,
    clone: &CleanClone,
    tree: &Tree,
    known: &Lock,
) -> Result<BTreeMap<PathBuf, Found>> {
    let mut sought: BTreeMap<PathBuf, Vec<&Entry>> = BTreeMap::new();
    let marked = Vec::from_iter(&tree.marked);
    let in_folders = here.in_parallel(&marked, |(folder, marks)| {
        let view = here.view();
        // A project within this one has a lock of its own.
        let mut above = folder.ancestors().take_while(|it| *it != here.root);
        let is_ours = !above.any(|it| view.exists(&it.join(lock::FILE_NAME)));
        let files =
            is_ours.then(|| files_in(&view, &Folder::of(&view, &here.root, folder, marks), &here.root));
        Vec::from_iter(files.into_iter().flatten().filter(|path| clone.admits(path, false)))
    });
    sought.extend(in_folders.into_iter().flatten().map(|path| (path, Vec::new())));
    for entry in &known.entries {
        sought.entry(here.root.join(&entry.path)).or_default().push(entry);
    }
    sought.retain(|path, _| !clone.is_in_another_repository(path));
    let found = here.in_parallel(&Vec::from_iter(sought), |(path, entries)| {
        let Some(found) = examine(&here.view(), &here.root, path, entries)? else { return Ok(None) };
        if entries.is_empty() {
            check_origin(here, known, path, &found)?;
        }
        Ok(Some((path.clone(), found)))
    });
    found.into_iter().filter_map(Result::transpose).collect()
}

/// A copy that a person has brought from another repository is all that this one has of its text.
fn check_origin(here: &Snapshot, known: &Lock, path: &Path, found: &Found) -> Result<()> {
    let has_moved = || known.entries.iter().any(|entry| entry.hash.starts_with(&found.hash));
    let missing = found.sources.iter().find(|source| !here.view().exists(&here.root.join(source)));
    let Some(source) = missing.filter(|_| !has_moved()) else { return Ok(()) };
    let cause = format!(
        "it holds a copy of {}, which neither this repository nor its lock has. To keep the text, delete \
         the comments that start with `instructd sync`. Otherwise delete the copy",
        source.display()
    );
    Err(unusable(path, &cause))
}

fn unusable(path: &Path, cause: &str) -> Error {
    Error::new(ErrorKind::InvalidFile, format!("{}: {cause}", path.display()))
}

/// The files of a folder that sync could have written.
fn files_in(view: &View, folder: &Folder, root: &Path) -> BTreeSet<PathBuf> {
    let inside = |path: &Path| view.real_path(path).filter(|real| real.starts_with(root));
    let within = |folder: &Path| {
        let entries = inside(folder).and_then(|real| view.list(&real).ok()).unwrap_or_default();
        Vec::from_iter(entries.iter().map(|(name, _)| folder.join(name)))
    };
    let rules = |folder: &Path| inside(folder).map(|_| files_below(view, folder)).unwrap_or_default();
    let named = folder
        .files
        .iter()
        .flat_map(|(path, name)| if name.spec.is_folder() { rules(path) } else { vec![path.clone()] });
    let of_skills = instructd_agents::skill_folders().iter().filter(|_| folder.path == root);
    let skills = of_skills.flat_map(|name| within(&root.join(name))).map(|it| it.join(skills::FILE));
    let attributes = (folder.path == root).then(|| root.join(ATTRIBUTES));
    let files = named.filter(|path| names::of(path).is_some()).chain(skills).chain(attributes);
    files.filter_map(|path| inside(&path)).collect()
}

/// `None` if nothing at `path` is ours. What now lies behind a link is not.
fn examine(view: &View, root: &Path, path: &Path, entries: &[&Entry]) -> Result<Option<Found>> {
    if view.destination(path, Follow::AllButLast) != path {
        return Ok(None);
    }
    if let Some(target) = view.link_target(path) {
        return Ok(as_our_link(entries, &target)
            .map(|hash| Found::whole(entries, Content::Link(target), Kind::Link, hash)));
    }
    let bytes = match view.read(path) {
        Ok(file) => file.bytes,
        Err(fault)
            if entries.is_empty()
                || matches!(fault, Fault::Absent | Fault::NotAFile(_) | Fault::NotAFolder) =>
        {
            return Ok(None);
        }
        Err(fault) => return Err(Error::io(path, fault)),
    };
    let text = match text::strict(&bytes) {
        Ok(text) => text,
        Err(_) if entries.is_empty() => return Ok(None),
        Err(_) => {
            return Err(unusable(path, "sync wrote into it, and it is no longer UTF-8. Save it as UTF-8"));
        }
    };
    let found = in_text(view, root, path, entries, text);
    // A text about merges may quote the markers.
    let is_sound =
        |it: &Found| !it.is_edited && it.rest.as_ref().is_none_or(|it| !merge::has_conflict(it.as_bytes()));
    if found.as_ref().is_ok_and(|found| found.as_ref().is_some_and(is_sound)) {
        return found;
    }
    in_a_conflict(view, root, path, entries, text).map_or(found, |mended| Ok(Some(mended)))
}

/// Output with a merge conflict is only out of date, if both sides agree on all that people wrote. The sources
/// must be merged first, or their markers would be copied.
fn in_a_conflict(view: &View, root: &Path, path: &Path, entries: &[&Entry], text: &str) -> Option<Found> {
    let sides = merge::sides(text)?.map(|side| in_text(view, root, path, entries, &side));
    let [Ok(Some(ours)), Ok(Some(theirs))] = sides else { return None };
    let has_lost_its_mark = |side: &Found| side.kind == Kind::File && side.hash.is_empty();
    let mut sources =
        ours.sources.iter().chain(&theirs.sources).filter_map(|it| view.read(&root.join(it)).ok());
    let is_only_ours = (ours.kind, &ours.rest) == (theirs.kind, &theirs.rest)
        && ![&ours, &theirs].into_iter().any(has_lost_its_mark)
        && !sources.any(|source| merge::has_conflict(&source.bytes));
    is_only_ours.then(|| Found {
        content: Content::File(text.into()),
        hash: String::new(),
        is_edited: false,
        ..ours
    })
}

fn as_our_link(entries: &[&Entry], target: &Path) -> Option<String> {
    let links = entries.iter().filter(|entry| entry.kind == Kind::Link);
    links.map(|entry| entry.hash.clone()).find(|hash| *hash == hash_of_link(target))
}

/// What is ours in the file at `path`, if that holds `text`.
fn in_text(view: &View, root: &Path, path: &Path, entries: &[&Entry], text: &str) -> Result<Option<Found>> {
    let listed = |kind: Kind| entries.iter().find(|entry| entry.kind == kind);
    let whole = |content, kind, hash| Found::whole(entries, content, kind, hash);
    let unusable = |cause: &str| unusable(path, cause);
    let content = || Content::File(text.into());
    // Where `core.symlinks` is off, git writes a link's target into a plain file.
    if let Some(hash) = as_our_link(entries, Path::new(text)) {
        return Ok(Some(whole(content(), Kind::Link, hash)));
    }
    if let Some((entry, added)) = listed(Kind::Setting).and_then(|it| Some((it, it.setting.as_ref()?))) {
        let rest = setting::remove(text, added).ok_or_else(|| unusable("it is not a valid JSON object"))?;
        let hash = if setting::has_all(text, added) { hash_of_items(added) } else { String::new() };
        let is_ours = rest != text;
        let rest = Some(rest).filter(|rest| !(entry.created && setting::is_blank(rest)));
        return Ok(is_ours.then(|| Found { rest, ..whole(content(), Kind::Setting, hash) }));
    }
    let Some(output) = Output::find(text, syntax_of(path)) else {
        if listed(Kind::Block).is_some_and(|entry| marks::has_remains(text, syntax_of(path), &entry.hash)) {
            if text.contains('\r') && !text.trim_end().contains('\n') {
                return Err(unusable(
                    "sync wrote into it, and its lines now end in CR alone. Save it with LF or CRLF",
                ));
            }
            return Err(unusable(
                "the first mark of sync's block is gone, or stands in a code block that is not closed. \
                 Correct that, or delete the whole block",
            ));
        }
        let unmarked = || Found { is_edited: true, ..whole(content(), Kind::File, String::new()) };
        // Once its source is gone too, it is all that is left of the text, and belongs to whoever took the mark out.
        let has_a_source =
            |entry: &&&Entry| entry.all_sources().any(|source| view.exists(&root.join(source)));
        return Ok(listed(Kind::File).filter(has_a_source).map(|_| unmarked()));
    };
    if output.version > marks::VERSION {
        return Err(unusable("a newer instructd wrote into it"));
    }
    let (rest, place) = output.take_out();
    let was_there = !rest.is_empty() || listed(Kind::Block).is_some_and(|entry| !entry.created);
    let kind = if output.is_whole_file { Kind::File } else { Kind::Block };
    let is_edited = !output.is_intact() || listed(kind).is_some_and(|entry| output.is_respaced(&entry.hash));
    let hash = if is_edited { output.present_hash() } else { output.hash.to_owned() };
    let mut found = Found { is_edited, place: Some(place), ..whole(content(), kind, hash) };
    if found.sources.is_empty() {
        found.sources.extend(output.parts().iter().flat_map(|part| part.original).map(PathBuf::from));
    }
    found.rest = Some(rest).filter(|_| was_there && kind == Kind::Block);
    Ok(Some(found))
}

/// At any depth. No link to a folder is followed.
pub fn files_below(view: &View, folder: &Path) -> Vec<PathBuf> {
    let entries = view.list(folder).unwrap_or_default();
    let files = entries.iter().flat_map(|(name, kind)| match kind {
        instructd_vfs::Kind::Folder => files_below(view, &folder.join(name)),
        _ => vec![folder.join(name)],
    });
    files.collect()
}
