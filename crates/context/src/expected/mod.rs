//! All that is meant for an agent, and what a model lacks of it.

mod applicable;
mod conflicts;
mod gap;
mod known;
mod on_request;
mod withheld;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use instructd_agents::personal::{Personal, Sharing};
use instructd_agents::{Agent, names};
use instructd_loader::marks::parts;
use instructd_loader::{Environment, Host, Loader, hidden};
use instructd_proto::wire::{Query, Reason, Result, Scope, Skipped, Source, Why};
use instructd_text::{Document, Identity};
use instructd_vfs::View;

use crate::audience::{Audience, Audiences, KeptBack};
use crate::documents::Documents;
use crate::gets::{Context, Loaded};
use crate::when::When;
pub(crate) use applicable::Applicable;
pub use applicable::met_on_reads;
use applicable::{ApplicableFile, Unloaded};
pub use conflicts::{Conflict, near_copy_group};
pub use gap::Gap;
pub use known::KnownSections;
pub use on_request::{Listed, ListedKind};

pub struct Expected {
    pub agent: &'static Agent,
    pub real_root: PathBuf,
    /// In the order of `universal`.
    pub offered: Vec<Offered>,
    /// What the agent loads by itself.
    pub own: Arc<[Loaded]>,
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
    /// The team's file, if a mistake in it keeps the project's texts from being passed on.
    pub held_back_by: Option<PathBuf>,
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
    /// The real path of the file that imports it, unless it also applies by its own name.
    pub importer: Option<PathBuf>,
    /// The sentence that names the headings and lead-ins under which it is imported. It must go with the text.
    pub frame: Option<String>,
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
    /// For the agent that `query.dialect` names. `query.options` are that agent's. All that this depends on ends
    /// up in `view`.
    pub fn of(view: &View, host: &Host, query: &Query, documents: &Documents) -> Result<Self> {
        // A wish that cannot be read shares nothing, and `connect` reports it.
        let sharing = Sharing::stored(view, host).ok().flatten();
        Self::sharing(view, host, query, documents, sharing.map(|it| it.find(view, host)).unwrap_or_default())
    }

    /// The same if the user shares these personal files among their agents.
    pub fn sharing(
        view: &View,
        host: &Host,
        query: &Query,
        documents: &Documents,
        shared: Personal,
    ) -> Result<Self> {
        let own = Context::of(view, host, query, documents)?;
        let all = Applicable::of(view, host, query, documents, shared)?;
        let mut expected = Self::among(&all, &own, view, host, query, true)?;
        if let Some(fault) = all.team.fault_that_widens() {
            expected.hold_back(fault, &all.place.root);
        }
        Ok(expected)
    }

    /// Leaves out the project's texts, since nobody can tell whom they are for. They count as unreadable, so a
    /// model that has some already is not told that they are gone.
    fn hold_back(&mut self, fault: &Skipped, root: &Path) {
        let is_the_projects = |path: &Path| path.starts_with(root) || path.starts_with(&self.real_root);
        self.offered.retain(|it| !is_the_projects(&it.origin));
        self.listed.retain(|it| !is_the_projects(&it.path));
        self.waiting.retain(|it| !is_the_projects(&it.path));
        self.present.retain(|real, _| self.offered.iter().any(|it| it.real == *real));
        self.conflicts.clear();
        let message =
            format!("the project's texts are held back, since it says whom they are for: {}", fault.message);
        self.unreadable.push(Skipped { message, ..fault.clone() });
        self.held_back_by = Some(fault.path.to_path_buf());
    }

    pub(crate) fn among(
        all: &Applicable,
        own: &Context,
        view: &View,
        host: &Host,
        query: &Query,
        lists_skills: bool,
    ) -> Result<Self> {
        let (agent, env) = (own.agent, Environment::new(&query.env, host));
        let is_in_store = |entry: &&Skipped| matches!(entry.reason, Reason::OnRead | Reason::OnRequest);
        let in_store: HashSet<PathBuf> =
            own.answer.skipped.iter().filter(is_in_store).filter_map(|it| view.real_path(&it.path)).collect();
        let is_due = |(real, audience): &Unloaded| {
            audience.includes(agent) && !in_store.contains(real) && !own.loads(real)
        };
        let mut waiting =
            Vec::from_iter(all.waiting.iter().filter(|it| is_due(&it.0)).map(|it| it.1.clone()));
        // Teams keep one rule in the folders of several agents.
        let rules = all.on_request.iter().filter(|it| it.rule.1.includes(agent));
        let (due, mut known): (Vec<_>, Vec<_>) = rules.partition(|it| is_due(&it.rule));
        let mut listed = Vec::new();
        for rule in due {
            if !known.iter().any(|it| it.says_all_of(rule)) {
                listed.push(rule.listed.clone());
                known.push(rule);
            }
        }
        if lists_skills {
            listed.extend(on_request::unseen_skills(
                view,
                host,
                query,
                agent,
                &all.nested_skills,
                &all.shared.skills,
            )?);
        }

        let others = waiting.iter().map(|entry| (&*entry.path, Scope::Project));
        let others = others.chain(listed.iter().map(|it| (&*it.path, it.scope)));
        // A file that applies by its name is not withheld for the sake of an import of it.
        let named: HashSet<_> =
            all.sources.iter().filter(|it| it.why != Why::Import).map(|it| &it.path).collect();
        let sources = all.sources.iter().filter(|it| it.why != Why::Import || !named.contains(&it.path));
        let mut sources = Vec::from_iter(sources.cloned());
        sources.extend(others.map(|(path, scope)| Source::new(Some(path), scope)));
        let mut theirs = Loader::new(view.into(), &env, &all.place, &query.options);
        theirs.skipped.extend(own.answer.skipped.iter().filter(|it| !is_in_store(it)).cloned());
        let audiences = Audiences::new(view, &env, &all.place.real_root, &all.team);
        let withheld = withheld::among(&sources, agent, &mut theirs, &audiences, &all.shared)?;
        listed.retain(|it| !withheld.contains_key(&it.path));
        waiting.retain(|it| !withheld.contains_key(&*it.path));

        let mut seen = HashSet::default();
        let on_purpose = sources.iter().filter_map(|it| withheld.get(it.path.as_deref()?));
        let originals = own.loaded.iter().flat_map(|it| &it.copies).map(|it| &it.real);
        let mut expected = Self {
            agent,
            real_root: all.place.real_root.clone(),
            offered: Vec::new(),
            own: own.loaded.clone(),
            conflicts: Vec::new(),
            listed,
            waiting,
            kept: Vec::new(),
            forbidden: Vec::new(),
            withheld: on_purpose.chain(&all.excluded).filter(|it| seen.insert(&it.path)).cloned().collect(),
            unreadable: all.unreadable.clone(),
            held_back_by: None,
            met: all.met.clone(),
            max_bytes: all.team.max_bytes(),
            present: HashMap::default(),
            lost_originals: originals.filter(|it| !view.exists(it)).cloned().collect(),
        };
        expected.offer(all, view, |path| withheld.contains_key(path));
        expected.find_conflicts();
        Ok(expected)
    }

    fn offer(&mut self, all: &Applicable, view: &View, is_withheld: impl Fn(&Path) -> bool) {
        let (agent, mut is_out, mut seen) = (self.agent, Vec::<bool>::new(), HashSet::default());
        for ApplicableFile { path, real, when, origin, importer, frame, document, of_file, of_sections } in
            &all.files
        {
            is_out.push(is_withheld(path) || importer.is_some_and(|at| is_out[at]));
            let document = match document {
                _ if is_out.last() == Some(&true) => continue,
                Ok(document) => document,
                Err(cause) => {
                    self.unreadable.extend(
                        of_file.includes(agent).then(|| Skipped::new(path, Reason::Unreadable, cause)),
                    );
                    continue;
                }
            };
            let is_for_it = Vec::from_iter(of_sections.iter().map(|it| it.includes(agent)));
            self.keep_back(path, document, of_sections, agent);
            if of_file.includes(agent) && seen.insert((real, when, is_for_it.clone())) {
                self.present.insert(real.clone(), document.clone());
                let Source { by, path: origin, .. } = &all.sources[*origin];
                let origin = origin.as_deref().unwrap_or(path);
                let is_named =
                    |it: &ApplicableFile| it.importer.is_none() && it.real == *real && it.when.covers(when);
                let importer =
                    importer.filter(|_| !all.files.iter().any(is_named)).map(|at| &all.files[at].real);
                let name =
                    |file: &Path| file.strip_prefix(&self.real_root).unwrap_or(file).display().to_string();
                self.offered.push(Offered {
                    frame: importer.and_then(|it| parts::imported_under(&hidden::removed(&name(it)), frame)),
                    importer: importer.cloned(),
                    path: path.clone(),
                    real: real.clone(),
                    when: when.clone(),
                    read: by.as_deref().filter(|_| *when != When::Start).map(Path::to_owned),
                    origin: origin.to_owned(),
                    document: document.clone(),
                    readers: names::of(origin).map_or(0, |name| name.seekers.len()),
                    is_for_it,
                    versions: HashMap::default(),
                });
            }
        }
        // What one name keeps back, another may pass on.
        let whole: HashSet<&Path> =
            self.offered.iter().filter(|it| !it.is_for_it.contains(&false)).map(|it| &*it.real).collect();
        self.kept.retain(|kept| view.real_path(&kept.path).is_none_or(|real| !whole.contains(&*real)));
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
    pub fn gaps<'e>(
        &'e self,
        mut has: KnownSections,
        mut fits: impl FnMut(&Gap<'e>) -> bool,
    ) -> Vec<Gap<'e>> {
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
                has.add(&gap.received(&[], 0));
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
