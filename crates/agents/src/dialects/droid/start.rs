//! What Droid loads when it starts.

use std::path::PathBuf;

use foldhash::HashSet;
use instructd_loader::skills::git_root_or_cwd;
use instructd_loader::{AsSource, Loader, Reach, text, walk};
use instructd_proto::wire::{AbsPath, Note, NoteCode, Reason, Scope, Skipped};
use instructd_vfs::File;

use super::{DOT_FOLDERS, GUIDELINES, Place, users_home};

const DESIGN: [&[&str]; 1] = [&["DESIGN.md", "Design.md", "design.md"]];
/// In UTF-16 units. The design files have as many again.
const BUDGET: usize = 80_000;
/// What the tags around a file take.
const TAGS: usize = 41;
/// A file is cut only if more room than this is left, and then to half of this less than the room.
const LEAST_ROOM: usize = 200;

/// Gives the real paths of the guidelines that it loads whole.
pub fn load(loader: &mut Loader<'_>) -> HashSet<PathBuf> {
    let places = places(loader);
    let [guidelines, designs] = [&GUIDELINES[..], &DESIGN].map(|names| find(loader, &places, names));
    let whole = spend(loader, guidelines);
    spend(loader, designs);
    loader.sources.sort_by_key(|source| source.scope == Scope::Personal);
    whole
}

/// The nearest first, and the personal ones last.
fn places(loader: &mut Loader<'_>) -> Vec<Place> {
    let (lookup, cwd) = (loader.lookup, &loader.place.real_cwd);
    let home = users_home(loader.env, cwd);
    let real_home = home.as_ref().and_then(|home| lookup.real_path(home));
    let folders = walk::down(git_root_or_cwd(loader), cwd).into_iter().rev();
    let in_project =
        folders.filter(|it| Some(*it) != real_home.as_deref()).flat_map(|it| Place::all_in(loader, it));
    let personal = Vec::from_iter(home.iter().flat_map(|home| DOT_FOLDERS.map(|name| home.join(name))));
    let mut places = Vec::from_iter(in_project.filter(|it| !personal.contains(&it.path)));
    places.extend(personal.into_iter().map(|path| Place {
        path,
        scope: Scope::Personal,
        reach: Reach::Anywhere,
    }));
    let mut seen = HashSet::default();
    places.retain(|place| seen.insert(place.path.clone()));
    places
}

/// In each place, the first spelling of each name.
fn find(loader: &mut Loader<'_>, places: &[Place], names: &[&[&str]]) -> Vec<(File, Scope)> {
    let mut files = Vec::new();
    for (place, spellings) in places.iter().flat_map(|place| names.iter().map(move |it| (place, it))) {
        let mut rest = spellings.iter();
        if let Some(file) = rest.find_map(|name| place.read(loader, name)) {
            loader.shadow_later(
                &file.path,
                rest.as_slice(),
                "Factory Droid starts with one spelling of a name, even an empty file",
            );
            files.push((file, place.scope));
        }
    }
    files
}

/// Loads `files` until one passes the budget. Gives the real paths of those before it.
fn spend(loader: &mut Loader<'_>, files: Vec<(File, Scope)>) -> HashSet<PathBuf> {
    let (mut room, mut whole, mut largest) = (BUDGET, HashSet::default(), None::<(usize, AbsPath)>);
    for (file, scope) in files {
        let mut source = file.whole_source(scope);
        let (all, _) = text::lossy(&file.bytes);
        let size = text::utf16_length(all.trim_end()) + TAGS;
        let rival = largest.as_ref().map(|(_, path)| path.clone());
        let loss = |kept: usize| {
            let length = size - TAGS;
            format!(
                "{} of its {length} characters are lost: Factory Droid starts with at most {BUDGET}",
                length - kept
            )
        };
        if size <= room {
            whole.insert(file.real.clone());
            loader.push(source);
        } else if room > LEAST_ROOM {
            let kept = text::utf16_start(&all, room - LEAST_ROOM / 2);
            let note = Note::new(NoteCode::Cut, loss(text::utf16_length(kept)))
                .line(text::line_at(all.as_bytes(), kept.len()));
            source.cut_bytes = all.len() - kept.len();
            loader.push(source.text(text::without_mark(kept)).notes([Note { related: rival, ..note }]));
        } else if size > TAGS {
            loader.skip(Skipped { by: rival, ..Skipped::new(&file.path, Reason::OverBudget, loss(0)) });
        }
        largest = largest.max((room > 0).then(|| (size, AbsPath::assert(&file.path))));
        room = room.saturating_sub(size);
    }
    whole
}
