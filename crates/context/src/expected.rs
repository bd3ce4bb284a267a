//! All that is meant for an agent, and what a model lacks of it.

use std::cmp::Reverse;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use instructd_agents::{Agent, Role, names};
use instructd_loader::place::Place;
use instructd_loader::syntax::markdown;
use instructd_loader::{Environment, Host, Loader, path_text};
use instructd_proto::wire::{Query, Reason, Result, Scope, Skipped, Source, State, Why};
use instructd_text::{Document, Identity};
use instructd_vfs::View;
use serde::Serialize;
use serde_json::Map;

use crate::audience::{Audience, Audiences, KeptBack};
use crate::documents::Documents;
use crate::has::Has;
use crate::loaded::{self, Held, Loaded};
use crate::on_request::{self, Listed};
use crate::when::When;
use crate::withheld;

pub struct Expected {
    pub agent: &'static Agent,
    pub real_root: PathBuf,
    /// In the order of `universal`.
    pub offered: Vec<Offered>,
    /// What the agent loads by itself.
    pub own: Vec<Loaded>,
    pub conflicts: Vec<Conflict>,
    /// The rules on request and the skills that the agent does not see.
    pub listed: Vec<Listed>,
    /// The scoped rules that no read has matched, and that the agent does not know, each with its globs.
    pub waiting: Vec<Skipped>,
    /// The texts that are for other agents.
    pub kept: Vec<KeptBack>,
    /// Their sections.
    pub forbidden: Vec<Identity>,
    /// What is no instruction, and what the agent leaves out on purpose.
    pub withheld: Vec<Skipped>,
    /// What could not be read. It may hold instructions, or lead to some.
    pub unreadable: Vec<Skipped>,
    /// As [`met_on_reads`] gives it.
    pub met: HashSet<PathBuf>,
    /// The most text that the agent's start may come to.
    pub max_bytes: usize,
    /// By real path.
    present: HashMap<PathBuf, Arc<Document>>,
    /// The files that are gone, though the agent loads a copy of them.
    lost_originals: HashSet<PathBuf>,
}

/// A file with text for the agent.
pub struct Offered {
    pub path: PathBuf,
    pub real: PathBuf,
    pub when: When,
    /// The file whose read brings it.
    pub read: Option<PathBuf>,
    /// The file that `universal` has found by its name or in a setting: this one, or the first of its importers.
    pub origin: PathBuf,
    pub document: Arc<Document>,
    /// How many agents look for the name of `origin`.
    pub readers: usize,
    /// For each section, whether it is for the agent.
    is_for_it: Vec<bool>,
    /// For each section of which a near copy has another version, that file.
    versions: HashMap<usize, PathBuf>,
}

/// How a file stands now.
pub enum Present<'e> {
    Applies(&'e Document),
    /// It does not apply, or is not for this agent.
    Gone,
    /// Something could not be read, and this may be behind that.
    Unknown,
}

/// One section, in two versions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Conflict {
    #[serde(serialize_with = "path_text::lossy")]
    pub path: PathBuf,
    #[serde(rename = "paragraph")]
    pub section: String,
    /// The near copy that the agent gets first.
    #[serde(serialize_with = "path_text::lossy")]
    pub other: PathBuf,
    #[serde(rename = "other_paragraph")]
    pub other_section: String,
}

/// What a model lacks of one file.
#[derive(Clone)]
pub struct Gap<'e> {
    pub file: &'e Offered,
    /// Indices in the file's document.
    pub sections: Vec<usize>,
    /// If the agent cuts the file off: the block of the first section in which the cut falls.
    pub cut_at: Option<usize>,
    /// False if there is no room for it.
    pub fits: bool,
}

impl<'e> Gap<'e> {
    pub fn text(&self) -> String {
        match self.cut_at {
            Some(block) => self.file.document.rest(&self.sections, block),
            None => self.file.document.excerpt(&self.sections),
        }
    }

    pub fn lines(&self) -> usize {
        let starts = self.cut_at.into_iter().chain(std::iter::repeat(0));
        self.sections.iter().zip(starts).map(|(index, block)| self.file.document.lines(*index, block)).sum()
    }

    /// Whether the model has none of the file.
    pub fn is_whole(&self) -> bool {
        let mut all =
            self.file.sections().filter(|index| self.file.document.sections()[*index].says_something());
        self.cut_at.is_none() && all.all(|index| self.sections.binary_search(&index).is_ok())
    }

    /// A near copy that has another version of one of the sections.
    pub fn differs_from(&self) -> Option<&'e Path> {
        self.sections.iter().find_map(|index| self.file.versions.get(index)).map(PathBuf::as_path)
    }

    /// The gap without the sections that stand in two versions, and without those under them.
    #[must_use]
    pub fn undisputed(&self) -> Self {
        let is_disputed =
            |index: usize| self.file.versions.contains_key(&index) && self.sections.contains(&index);
        let sections = self.sections.iter().filter(|it| !self.file.document.ancestors(**it).any(is_disputed));
        Self { sections: sections.copied().collect(), ..*self }
    }

    /// What a model has of the file once it is given this, besides what it was given `earlier`.
    pub fn held(&self, earlier: &[Identity], bytes: usize) -> Held {
        let Offered { real, when, document, .. } = self.file;
        let mut earlier = earlier.iter().peekable();
        let sections = document.sections().iter().enumerate().filter(|(_, it)| it.says_something());
        let sections = sections.filter_map(|(index, section)| {
            let had = earlier.next_if(|it| section.identity.covers(it));
            if self.sections.binary_search(&index).is_ok() { Some(&section.identity) } else { had }.cloned()
        });
        Held { real: real.clone(), when: when.clone(), sections: sections.collect(), bytes, is_cut: false }
    }
}

impl Offered {
    /// The headings of the sections that are for other agents.
    pub fn kept_headings(&self) -> impl Iterator<Item = &str> {
        let kept = self.document.sections().iter().zip(&self.is_for_it).filter(|(_, is_for_it)| !**is_for_it);
        kept.filter(|(it, _)| it.parent.is_none_or(|parent| self.is_for_it[parent]))
            .map(|(it, _)| &*it.heading)
    }

    fn sections(&self) -> impl Iterator<Item = usize> {
        (0..self.is_for_it.len()).filter(|index| self.is_for_it[*index])
    }
}

impl Expected {
    /// For the agent that `query.dialect` names. `query.options` are that agent's.
    pub fn of(view: &View, host: &Host, query: &Query, documents: &Documents) -> Result<Self> {
        let (agent, env, no_options) =
            (loaded::agent_of(query)?, Environment::new(&query.env, host), Map::new());
        let place = Place::of(view, host, &env, query)?;
        let mut theirs = Loader::new(view.into(), &env, &place, &query.options);
        instructd_agents::load(agent, &mut theirs)?;
        let mut all = Loader::new(view.into(), &env, &place, &no_options);
        let team = instructd_agents::gather_to_pass_on(&mut all)?;
        let audiences = Audiences::new(view, &env, &place.real_root, &team);

        let own = loaded::among(&theirs, &theirs.sources, documents);
        let real = |path: &Path| view.real_path(path).unwrap_or_else(|| path.to_owned());
        let is_in_store = |entry: &&Skipped| matches!(entry.reason, Reason::OnRead | Reason::OnRequest);
        let in_store = theirs.skipped.iter().filter(is_in_store).map(|entry| real(&entry.path));
        let known: HashSet<PathBuf> = own.iter().map(|it| it.held.real.clone()).chain(in_store).collect();
        let is_due = |path: &Path| {
            let text = || view.read(path).map(|file| String::from_utf8_lossy(&file.bytes).into_owned());
            !known.contains(&real(path))
                && audiences.of_file(path, &text().unwrap_or_default(), None).includes(agent)
        };
        let mut listed = on_request::rules(&all);
        listed.retain(|rule| is_due(&rule.path));
        listed.extend(on_request::unseen_skills(view, host, query, agent, &all)?);
        let mut waiting = entries(&all, &[Reason::OnRead]);
        waiting.retain(|rule| is_due(&rule.path));

        let others = waiting.iter().map(|entry| (&*entry.path, Scope::Project));
        let others = others.chain(listed.iter().map(|it| (&*it.path, it.scope)));
        // A file that applies by its name is not withheld for the sake of an import of it.
        let named: HashSet<_> =
            all.sources.iter().filter(|it| it.why != Why::Import).map(|it| &it.path).collect();
        let sources = all.sources.iter().filter(|it| it.why != Why::Import || !named.contains(&it.path));
        let mut sources = Vec::from_iter(sources.cloned());
        sources.extend(others.map(|(path, scope)| Source::new(Some(path), scope)));
        let withheld = withheld::among(&sources, agent, &mut theirs, &audiences)?;
        listed.retain(|it| !withheld.contains_key(&it.path));
        waiting.retain(|it| !withheld.contains_key(&*it.path));

        let mut seen = HashSet::default();
        let on_purpose = sources.iter().filter_map(|it| withheld.get(it.path.as_deref()?).cloned());
        let mut expected = Self {
            agent,
            real_root: place.real_root.clone(),
            offered: Vec::new(),
            lost_originals: own
                .iter()
                .flat_map(|it| &it.copies)
                .map(|it| it.real.clone())
                .filter(|it| !view.exists(it))
                .collect(),
            own,
            conflicts: Vec::new(),
            listed,
            waiting,
            kept: Vec::new(),
            forbidden: Vec::new(),
            withheld: on_purpose
                .chain(entries(&all, &[Reason::Excluded]))
                .filter(|it| seen.insert(it.path.clone()))
                .collect(),
            unreadable: entries(&all, &[Reason::Unreadable, Reason::InvalidSettings, Reason::TooBroad]),
            met: met(&all),
            max_bytes: team.max_bytes(),
            present: HashMap::default(),
        };
        expected.unreadable.retain(|entry| !team.faults.contains(entry));
        expected.offer(&all, documents, &audiences, agent, |path| withheld.contains_key(path));
        expected.find_conflicts();
        Ok(expected)
    }

    fn offer(
        &mut self,
        all: &Loader<'_>,
        documents: &Documents,
        audiences: &Audiences<'_>,
        agent: &Agent,
        is_withheld: impl Fn(&Path) -> bool,
    ) {
        let (mut importers, mut seen) = (HashMap::<&Path, Importer<'_>>::default(), HashSet::default());
        for (source, when) in all.sources.iter().zip(When::of_each(all, &all.sources, documents)) {
            let Some(path) = source.path.as_deref().filter(|path| !is_withheld(path)) else { continue };
            let (real, text) =
                (source.real_path.as_deref().unwrap_or(path), source.content.as_deref().unwrap_or_default());
            let importer =
                source.by.as_deref().filter(|_| source.why == Why::Import).and_then(|it| importers.get(it));
            if source.why == Why::Import && importer.is_none() {
                continue;
            }
            let (inherited, origin) =
                (importer.map(|it| it.audience_of(path)), importer.map_or(source, |it| it.origin));
            if let Some(cause) = source.error.as_ref().filter(|_| source.state == State::Error) {
                let is_for_it = audiences.of_file(path, "", inherited.as_ref()).includes(agent);
                self.unreadable.extend(is_for_it.then(|| Skipped::new(path, Reason::Unreadable, cause)));
                continue;
            }
            let document = documents.of_body(real, text);
            let of_sections = audiences.of(path, text, &document, inherited.as_ref());
            let is_for_it = Vec::from_iter(of_sections.iter().map(|it| it.includes(agent)));
            self.keep_back(path, &document, &of_sections, agent);
            let of_file = audiences.of_file(path, text, inherited.as_ref());
            let is_offered = of_file.includes(agent) && seen.insert((real, when.clone(), is_for_it.clone()));
            importers
                .insert(path, Importer { origin, text, document: document.clone(), of_file, of_sections });
            if is_offered {
                self.present.insert(real.to_owned(), document.clone());
                let read = origin.by.as_deref().filter(|_| when != When::Start).map(Path::to_owned);
                let origin = origin.path.as_deref().unwrap_or(path).to_owned();
                let readers = names::of(&origin).map_or(0, |name| name.seekers.len());
                let (path, real, versions) = (path.to_owned(), real.to_owned(), HashMap::default());
                self.offered.push(Offered {
                    path,
                    real,
                    when,
                    read,
                    origin,
                    document,
                    readers,
                    is_for_it,
                    versions,
                });
            }
        }
        // What one name keeps back, another may pass on.
        let is_passed_on = |path: &Path| {
            let real = all.lookup.real_path(path);
            self.offered.iter().any(|it| Some(&it.real) == real.as_ref() && !it.is_for_it.contains(&false))
        };
        self.kept = Vec::from_iter(self.kept.iter().filter(|kept| !is_passed_on(&kept.path)).cloned());
    }

    fn keep_back(&mut self, path: &Path, document: &Document, audiences: &[Audience], agent: &Agent) {
        self.kept.extend(
            KeptBack::among(path, document, audiences)
                .into_iter()
                .filter(|it| !it.audience.0.contains(&agent)),
        );
        let others = document
            .sections()
            .iter()
            .zip(audiences)
            .filter(|(it, audience)| it.says_something() && !audience.includes(agent));
        self.forbidden.extend(others.map(|(section, _)| section.identity.clone()));
    }

    /// Of two near copies, the one that the agent loads itself comes first, and else the earlier one.
    fn find_conflicts(&mut self) {
        let own: HashSet<&Path> = self.own.iter().map(|it| &*it.held.real).collect();
        let mut groups: HashMap<_, Vec<usize>> = HashMap::default();
        for (index, file) in self.offered.iter().enumerate() {
            near_copy_group(&file.path)
                .into_iter()
                .for_each(|group| groups.entry(group).or_default().push(index));
        }
        let mut found = Vec::new();
        for files in groups.values_mut() {
            files.sort_by_key(|index| !own.contains(&*self.offered[*index].real));
            for (at, index) in
                files.iter().enumerate().filter(|(_, it)| !own.contains(&*self.offered[**it].real))
            {
                let firsts = files[..at].iter().map(|it| &self.offered[*it]);
                let versions = firsts.flat_map(|first| versions(first, &self.offered[*index]));
                found.extend(versions.map(|(section, conflict)| (*index, section, conflict)));
            }
        }
        found.sort_by_key(|(index, section, _)| (*index, *section));
        for (index, section, conflict) in found {
            if self.offered[index].versions.insert(section, conflict.other.clone()).is_none() {
                self.conflicts.push(conflict);
            }
        }
    }

    /// Whether a model should hear of changes to this file. It should not of one that it could never be sent.
    pub fn follows(&self, real: &Path) -> bool {
        self.present.contains_key(real) || self.lost_originals.contains(real)
    }

    pub fn present(&self, real: &Path) -> Present<'_> {
        match self.present.get(real) {
            Some(document) => Present::Applies(document),
            None if self.unreadable.is_empty() => Present::Gone,
            None => Present::Unknown,
        }
    }

    /// What a model that has `has` lacks, in the order of `universal`. `fits` is asked in the order in which the
    /// files should get their room: those for the start first, and of these the most widely shared.
    pub fn gaps<'e>(&'e self, mut has: Has, mut fits: impl FnMut(&Gap<'e>) -> bool) -> Vec<Gap<'e>> {
        let mut files: Vec<_> = self.offered.iter().enumerate().collect();
        files.sort_by_key(|(_, file)| match file.when {
            When::Start => (false, Reverse(file.readers)),
            _ => (true, Reverse(0)),
        });
        let mut gaps = Vec::new();
        for (index, file) in files {
            let mut sections = file.document.lacking(|section| has.section(section, &file.real, &file.when));
            sections.retain(|index| file.is_for_it[*index]);
            let all = file.document.sections();
            let Some(first) = sections.iter().find(|index| all[**index].says_something()) else { continue };
            let cut_at = has.blocks_before_cut(&file.real, &all[*first].identity);
            let mut gap = Gap { file, sections, cut_at, fits: true };
            gap.fits = fits(&gap);
            if gap.fits {
                has.add(&gap.held(&[], 0));
            }
            gaps.push((index, gap));
        }
        gaps.sort_by_key(|(index, _)| *index);
        gaps.into_iter().map(|(_, gap)| gap).collect()
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        self.offered.iter().map(|it| it.document.bytes() + 1024).sum::<usize>() + 1024 * self.own.len()
    }
}

/// A file whose imports come after it.
struct Importer<'s> {
    origin: &'s Source,
    text: &'s str,
    document: Arc<Document>,
    of_file: Audience,
    of_sections: Vec<Audience>,
}

impl Importer<'_> {
    /// That of the line which imports the file at `path`.
    fn audience_of(&self, path: &Path) -> Audience {
        let imports = if self.of_sections.iter().all(|it| *it == self.of_file) {
            Vec::new()
        } else {
            markdown::imports(self.text)
        };
        let import =
            imports.iter().find(|it| Path::new(it.without_punctuation()).file_name() == path.file_name());
        let section = import.and_then(|import| self.document.section_at(import.line));
        section.map_or(&self.of_file, |index| &self.of_sections[index]).clone()
    }
}

/// Only files of one group can be copies that have drifted: the shared files of a folder, or its rules of one name.
pub fn near_copy_group(path: &Path) -> Option<(&Path, &OsStr)> {
    let name = names::of(path).filter(|name| name.spec.role == Role::Shared)?;
    let stem =
        if name.spec.is_folder() && names::is_rule(path) { path.file_prefix()? } else { OsStr::new("") };
    Some((names::folder_of(path), stem))
}

/// Each section of `copy` of which the near copy `first` has another version, by its index.
fn versions(first: &Offered, copy: &Offered) -> Vec<(usize, Conflict)> {
    let (theirs, ours) = (&first.document, &copy.document);
    let is_one_folder = names::is_rule(&first.path)
        && names::of(&first.path).zip(names::of(&copy.path)).is_some_and(|(a, b)| std::ptr::eq(a, b));
    if first.real == copy.real
        || is_one_folder
        || !first.when.covers(&copy.when)
        || !theirs.is_near_copy_of(ours)
    {
        return Vec::new();
    }
    let conflict = |(index, other): (usize, usize)| {
        let (section, other_section) = (ours.text_of(index).to_owned(), theirs.text_of(other).to_owned());
        let is_for_it = copy.is_for_it[index] && first.is_for_it[other];
        is_for_it.then(|| {
            (index, Conflict { path: copy.path.clone(), section, other: first.path.clone(), other_section })
        })
    };
    ours.other_versions_in(theirs).into_iter().filter_map(conflict).collect()
}

/// The paths of all that `universal` meets for a query, whether it takes it or not. A read that adds none of
/// them changes nothing for any agent. This costs far less than [`Expected::of`].
pub fn met_on_reads(view: &View, host: &Host, query: &Query) -> Result<HashSet<PathBuf>> {
    let (env, no_options) = (Environment::new(&query.env, host), Map::new());
    let place = Place::of(view, host, &env, query)?;
    let mut all = Loader::new(view.into(), &env, &place, &no_options);
    instructd_agents::gather_to_pass_on(&mut all)?;
    Ok(met(&all))
}

fn met(all: &Loader<'_>) -> HashSet<PathBuf> {
    let entries = all.skipped.iter().filter(|it| matches!(it.reason, Reason::Duplicate | Reason::OnRequest));
    let paths =
        all.sources.iter().filter_map(|source| source.path.as_ref()).chain(entries.map(|it| &it.path));
    let skills = instructd_agents::skill_folders_on_the_way(all).into_iter().map(|it| it.path);
    paths.map(|path| path.to_path_buf()).chain(skills.filter(|path| all.lookup.is_folder(path))).collect()
}

fn entries(loader: &Loader<'_>, reasons: &[Reason]) -> Vec<Skipped> {
    loader.skipped.iter().filter(|entry| reasons.contains(&entry.reason)).cloned().collect()
}
