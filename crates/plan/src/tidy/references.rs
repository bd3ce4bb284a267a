//! What leads to a file that moves. Links and imports are corrected, and other mentions are listed.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use instructd_agents::{UNIVERSAL, names};
use instructd_context::Snapshot;
use instructd_loader::syntax::markdown;
use instructd_loader::text;
use instructd_proto::wire::AbsPath;
use instructd_text::links;
use instructd_vfs::FileSystem;
use instructd_vfs::atomic::Content;
use path_clean::PathClean;

use super::draft::{Draft, FileEdit, content_at};
use super::plan::{Mention, Move};
use crate::sync::baseline::Baseline;
use crate::sync::{found, hosts};
use crate::{import_line, path_between};

/// A larger file is data, and is not searched.
const SEARCHED_BYTES: usize = 256 * 1024;

/// The new place of each file and folder that is no longer at its old one.
pub struct Gone<'m>(BTreeMap<&'m Path, &'m Path>);

impl<'m> Gone<'m> {
    pub fn among(moves: &'m [Move], after: &Snapshot) -> Self {
        let is_gone = |it: &&Move| {
            found::files_below(&after.view(), &it.from).is_empty() && !after.view().is_file(&it.from)
        };
        Self(moves.iter().filter(is_gone).map(|it| (&*it.from, &*it.to)).collect())
    }

    /// The edits to the instruction files, and to each symlink, that led to an old place.
    pub fn corrections(&self, baseline: &Baseline, draft: &Draft) -> Vec<FileEdit> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let (files, view) = (draft.laid_out(), draft.files.view());
        let named = files.folders().iter().flat_map(|folder| &folder.files);
        let named = named.flat_map(|(path, name)| {
            if name.spec.is_folder() { found::files_below(&view, path) } else { vec![path.clone()] }
        });
        let questions = files.questions_in(&UNIVERSAL, &files.root, &files.all_folders());
        let imported = questions
            .iter()
            .flat_map(|asked| files.should_get(asked))
            .flat_map(|it| it.offered)
            .map(|it| it.real);
        let skills =
            files.tree().skill_files(&files.root).filter(|it| it.ends_with(instructd_loader::skills::FILE));
        let links = files
            .tree()
            .unexplored
            .iter()
            .map(|it| files.root.join(it))
            .filter(|it| view.link_target(it).is_some());
        let correct = |path: PathBuf| {
            let content = match content_at(&files, &path)? {
                Content::Link(to) => {
                    Content::Link(path_between(&path, &mapped(&self.0, &path.with_file_name(to).clean())?))
                }
                Content::File(bytes) => {
                    let old = text::strict(&bytes).ok()?;
                    let new = Some(relinked(old, &path, &path, |file| mapped(&self.0, file)))
                        .filter(|new| new != old)?;
                    hosts::editable(baseline, &view, &path).map(|_| Content::File(new.into_bytes()))?
                }
            };
            Some((path, Some(content)))
        };
        BTreeSet::from_iter(named.chain(imported).chain(skills).chain(links))
            .into_iter()
            .filter_map(correct)
            .collect()
    }

    /// The first line of each file that names an old place. `disk` is read where `draft` has no edit.
    pub fn mentions(&self, draft: &Draft, disk: &dyn FileSystem) -> Vec<Mention> {
        let (files, root) = (&draft.files, &draft.files.root);
        // What reads a whole folder of rules misses one that has left it.
        let folders = self.0.keys().filter(|it| names::is_rule(it)).filter_map(|it| it.parent());
        let old = BTreeSet::from_iter(self.0.keys().copied().chain(folders)).into_iter();
        let old =
            Vec::from_iter(old.filter_map(|path| Some((path, path.strip_prefix(root).ok()?.to_str()?))));
        let own = files
            .tree()
            .files()
            .map(|file| root.join(OsStr::from_bytes(file)))
            .filter(|it| !draft.edits.contains_key(it));
        let paths = Vec::from_iter(own.chain(draft.edits.keys().cloned()).take_while(|_| !old.is_empty()));
        let search = |path: &PathBuf| {
            let bytes = match draft.edits.get(path) {
                Some(Some(Content::File(bytes))) => bytes.clone(),
                Some(_) => return None,
                None => disk
                    .read(path, SEARCHED_BYTES)
                    .ok()
                    .filter(|_| !path.ends_with(crate::sync::lock::FILE_NAME))?,
            };
            let text = str::from_utf8(&bytes).ok()?;
            let found =
                old.iter().filter_map(|(old, name)| Some((first_mention(text, name)?, *old))).min()?;
            Some(Mention {
                path: AbsPath::assert(path),
                line: text::line_at(&bytes, found.0),
                names: AbsPath::assert(found.1),
            })
        };
        let mut mentions = Vec::from_iter(files.in_parallel(&paths, search).into_iter().flatten());
        mentions.sort_by(|a, b| a.path.cmp(&b.path));
        mentions
    }
}

/// `path`, with the place that `places` gives for it or for the nearest folder above it.
pub fn mapped(places: &BTreeMap<&Path, &Path>, path: &Path) -> Option<PathBuf> {
    path.ancestors()
        .find_map(|old| Some(places.get(old)?.iter().chain(path.strip_prefix(old).ok()?).collect()))
}

/// Where `name` stands in `text`, and is not part of a longer name.
fn first_mention(text: &str, name: &str) -> Option<usize> {
    let goes_on = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
    let is_a_folder_on_the_way =
        |rest: &str| rest.strip_prefix('/').is_some_and(|it| it.starts_with(goes_on));
    let is_whole = |at: &usize| {
        let rest = &text[at + name.len()..];
        let names_another_rule = is_a_folder_on_the_way(rest) && names::of(Path::new(name)).is_some();
        !(text[..*at].ends_with(goes_on) || rest.starts_with(goes_on) || names_another_rule)
    };
    text.contains(name).then(|| text.match_indices(name).map(|it| it.0).find(is_whole)).flatten()
}

/// `text` of the file `source`, with links and imports that work in the file `host`.
pub fn moved(files: &Snapshot, text: &str, source: &Path, host: &Path) -> String {
    let view = files.view();
    relinked(text, source, host, |file| {
        (source.parent() != host.parent() && view.exists(file)).then(|| file.to_owned())
    })
}

/// `place_of` gives the file to which a link or an import should lead, or `None` to leave it as it is.
fn relinked(text: &str, source: &Path, host: &Path, place_of: impl Fn(&Path) -> Option<PathBuf>) -> String {
    let text = links::moved(text, source, |file| Some(path_between(host, &place_of(file)?)));
    let mut lines = Vec::from_iter(text.split_inclusive('\n').map(str::to_owned));
    for import in markdown::imports(&text) {
        let written = import.without_punctuation();
        let place = place_of(&source.with_file_name(written).clean());
        if let Some((place, line)) = place.zip(lines.get_mut(import.line.wrapping_sub(1))) {
            *line =
                line.replacen(&format!("@{}", written.replace(' ', "\\ ")), &import_line(host, &place), 1);
        }
    }
    lines.concat()
}
