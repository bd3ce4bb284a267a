//! All that applies for one start and its reads, whichever agent it is for.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use instructd_agents::names;
use instructd_agents::personal::Personal;
use instructd_agents::team::Team;
use instructd_loader::place::Place;
use instructd_loader::skills::Located;
use instructd_loader::syntax::markdown::{self, Import};
use instructd_loader::{Environment, Host, Loader};
use instructd_proto::wire::{Query, Reason, Result, Skipped, Source, State, Why};
use instructd_text::Document;
use instructd_vfs::View;
use path_clean::PathClean;
use serde_json::Map;

use super::on_request::{self, Listed};
use crate::audience::{Audience, Audiences};
use crate::documents::{Documents, FileText};
use crate::when::When;

pub(crate) struct Applicable {
    pub(super) place: Place,
    pub(super) team: Team,
    /// In the order of `universal`, without their texts.
    pub(super) sources: Vec<Source>,
    pub(super) files: Vec<ApplicableFile>,
    /// The scoped rules that no read has matched.
    pub(super) waiting: Vec<(Unloaded, Skipped)>,
    pub(super) on_request: Vec<OnRequest>,
    pub(super) excluded: Vec<Skipped>,
    pub(super) unreadable: Vec<Skipped>,
    /// The folders of skills that apply only because of a read.
    pub(super) nested_skills: Vec<PathBuf>,
    pub(super) met: HashSet<PathBuf>,
    /// What the user shares among their agents.
    pub(super) shared: Personal,
}

pub(super) struct ApplicableFile {
    pub path: PathBuf,
    pub real: PathBuf,
    pub when: When,
    /// Indices in `sources` and in `files`: of the file that was found by its name or in a setting, and of the
    /// one that imports this.
    pub origin: usize,
    pub importer: Option<usize>,
    /// The words under which it is imported, from the first importer down.
    pub frame: Vec<String>,
    /// Else why it cannot be read.
    pub document: std::result::Result<Arc<Document>, String>,
    pub of_file: Audience,
    pub of_sections: Vec<Audience>,
}

/// A rule that a model may ask for.
pub(super) struct OnRequest {
    pub rule: Unloaded,
    pub listed: Listed,
    text: Option<Arc<FileText>>,
}

impl OnRequest {
    /// Whether it has each section of `other`, and applies in the same folder.
    pub fn says_all_of(&self, other: &Self) -> bool {
        names::folder_of(&self.listed.path) == names::folder_of(&other.listed.path)
            && self.text.as_ref().zip(other.text.as_ref()).is_some_and(|(own, other)| {
                other.own.identities().all(|section| own.own.identities().any(|it| it.covers(section)))
            })
    }
}

/// The real path and the audience of a rule that does not apply yet.
pub(super) type Unloaded = (PathBuf, Audience);

impl Applicable {
    pub fn of(
        view: &View,
        host: &Host,
        query: &Query,
        documents: &Documents,
        shared: Personal,
    ) -> Result<Self> {
        let (env, no_options) = (Environment::new(&query.env, host), Map::new());
        let place = Place::of(view, host, &env, query)?;
        let mut all = Loader::new(view.into(), &env, &place, &no_options);
        let team = instructd_agents::gather_to_pass_on(&mut all, &shared.files)?;
        let audiences = Audiences::new(view, &env, &place.real_root, &team);
        let unloaded = |path: &Path| {
            let text = view.read(path).map(|file| String::from_utf8_lossy(&file.bytes).into_owned());
            (
                view.real_path(path).unwrap_or_else(|| path.to_owned()),
                audiences.of_file(path, &text.unwrap_or_default(), None),
            )
        };
        let on_request = |listed: Listed| {
            let text = view.read(&listed.path).ok().and_then(|it| documents.of_file(&it.real, &it.bytes));
            OnRequest { rule: unloaded(&listed.path), listed, text }
        };
        let entries = |reasons: &[Reason]| {
            Vec::from_iter(all.skipped.iter().filter(|entry| reasons.contains(&entry.reason)).cloned())
        };
        let mut unreadable = entries(&[Reason::Unreadable, Reason::InvalidSettings, Reason::TooBroad]);
        unreadable.retain(|entry| !team.faults.contains(entry));
        let skill_folders = instructd_agents::skill_folders_on_the_way(&all);
        Ok(Self {
            files: files(view, &all, documents, &audiences),
            waiting: entries(&[Reason::OnRead]).into_iter().map(|it| (unloaded(&it.path), it)).collect(),
            on_request: on_request::rules(&all).into_iter().map(on_request).collect(),
            excluded: entries(&[Reason::Excluded]),
            met: met(&all, &skill_folders),
            nested_skills: skill_folders
                .into_iter()
                .filter(|it| !place.real_cwd.starts_with(&it.giver))
                .map(|it| it.path)
                .collect(),
            sources: all.sources.into_iter().map(|source| Source { content: None, ..source }).collect(),
            unreadable,
            shared,
            team,
            place,
        })
    }

    pub fn scoped_rules(&self) -> impl Iterator<Item = &Path> {
        let matched =
            self.files.iter().filter(|it| it.importer.is_none() && matches!(it.when, When::ForFiles(_)));
        self.waiting.iter().map(|(_, entry)| &*entry.path).chain(matched.map(|file| &*file.path))
    }
}

fn files(
    view: &View,
    all: &Loader<'_>,
    documents: &Documents,
    audiences: &Audiences<'_>,
) -> Vec<ApplicableFile> {
    let (mut files, mut importers) =
        (Vec::<ApplicableFile>::new(), HashMap::<&Path, Importer<'_>>::default());
    let times = When::of_each(view, &all.place.root, &all.sources, documents);
    for (index, (source, when)) in all.sources.iter().zip(times).enumerate() {
        let Some(path) = source.path.as_deref() else { continue };
        let (real, text) =
            (source.real_path.as_deref().unwrap_or(path), source.content.as_deref().unwrap_or_default());
        let importer =
            source.by.as_deref().filter(|_| source.why == Why::Import).and_then(|it| importers.get(it));
        if source.why == Why::Import && importer.is_none() {
            continue;
        }
        let (inherited, frame) = importer.map(|it| it.bequest(&files[it.index], path, audiences)).unzip();
        let importer = importer.map(|it| it.index);
        let error = source.error.clone().filter(|_| source.state == State::Error);
        let document = error.map_or_else(|| Ok(documents.of_body(real, text)), Err);
        if document.is_ok() {
            let (index, inherited, imports) = (files.len(), inherited.clone(), OnceCell::new());
            importers.insert(path, Importer { index, text, inherited, imports });
        }
        files.push(ApplicableFile {
            path: path.to_owned(),
            real: real.to_owned(),
            origin: importer.map_or(index, |at| files[at].origin),
            importer,
            frame: frame.unwrap_or_default(),
            of_file: audiences.of_file(path, text, inherited.as_ref()),
            of_sections: document
                .iter()
                .flat_map(|it| audiences.of(path, text, it, inherited.as_ref()))
                .collect(),
            document,
            when,
        });
    }
    files
}

/// What the imports of a file depend on.
struct Importer<'t> {
    /// In `files`.
    index: usize,
    text: &'t str,
    inherited: Option<Audience>,
    imports: OnceCell<Vec<Import>>,
}

impl Importer<'_> {
    /// The audience and the frame that `file` hands down to its import at `path`.
    fn bequest(
        &self,
        file: &ApplicableFile,
        path: &Path,
        audiences: &Audiences<'_>,
    ) -> (Audience, Vec<String>) {
        let Ok(document) = &file.document else { return (file.of_file.clone(), Vec::new()) };
        let leads_there = |import: &Import| match import.without_punctuation().strip_prefix("~/") {
            Some(in_home) => path.ends_with(in_home),
            None => file.real.with_file_name(import.without_punctuation()).clean() == path,
        };
        let in_markdown = self.imports.get_or_init(|| markdown::imports(self.text)).iter().cloned();
        let finders = instructd_agents::all().filter_map(|agent| agent.imports.finder());
        let import =
            in_markdown.chain(finders.flat_map(|find| find(self.text, &file.real))).find(leads_there);
        let section = import.as_ref().and_then(|import| document.section_at(import.line));
        let own = section.map_or(&file.of_file, |index| &file.of_sections[index]);
        let headings = section.into_iter().flat_map(|index| document.ancestors(index));
        let headings = Vec::from_iter(headings.map(|index| &*document.sections()[index].heading));
        let frame = import.map(|it| {
            let with_mark = format!("@{}", it.without_punctuation().replace(' ', "\\ "));
            // Another syntax has no `@` before the path, which may also start elsewhere.
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let line = self.text.lines().nth(it.line.saturating_sub(1)).unwrap_or_default();
            let other = line.contains(&*name).then_some(line.trim()).filter(|_| !line.contains(&with_mark));
            document.frame_of_import(it.line, other.unwrap_or(&with_mark))
        });
        (
            audiences.of_import(own, &file.path, self.text, &headings, self.inherited.as_ref()),
            [file.frame.clone(), frame.unwrap_or_default()].concat(),
        )
    }
}

/// The paths of all that `universal` meets for a query, whether it takes it or not. A read that adds none of
/// them changes nothing for any agent. This costs far less than [`Expected::of`](super::Expected::of).
pub fn met_on_reads(view: &View, host: &Host, query: &Query) -> Result<HashSet<PathBuf>> {
    let (env, no_options) = (Environment::new(&query.env, host), Map::new());
    let place = Place::of(view, host, &env, query)?;
    let mut all = Loader::new(view.into(), &env, &place, &no_options);
    instructd_agents::gather_to_pass_on(&mut all, &[])?;
    Ok(met(&all, &instructd_agents::skill_folders_on_the_way(&all)))
}

fn met(all: &Loader<'_>, skill_folders: &[Located]) -> HashSet<PathBuf> {
    let entries = all.skipped.iter().filter(|it| matches!(it.reason, Reason::Duplicate | Reason::OnRequest));
    let paths =
        all.sources.iter().filter_map(|source| source.path.as_ref()).chain(entries.map(|it| &it.path));
    let skills = skill_folders.iter().map(|it| it.path.clone());
    paths.map(|path| path.to_path_buf()).chain(skills.filter(|path| all.lookup.is_folder(path))).collect()
}
