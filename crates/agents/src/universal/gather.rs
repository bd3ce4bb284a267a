//! Takes each candidate once, with its imports, and drops those that add nothing.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::rule::Rule;
use instructd_loader::syntax::frontmatter::{self, Document};
use instructd_loader::syntax::markdown;
use instructd_loader::workspace::Workspace;
use instructd_loader::{AsSource, Cause, Imported, Loader, Punctuation, Reach, text};
use instructd_proto::wire::{AbsPath, Reason, Skipped, Why};
use instructd_text::SectionMap;
use instructd_vfs::File;
use path_clean::PathClean;

use super::candidates::Candidate;
use super::synced;
use crate::agent::{Agent, Finder};
use crate::names;
use crate::team::{self, Team};

const KEPT_FOR_OTHERS: &str = "`[only]` in .instructd.toml keeps its text for other agents";

pub struct Gatherer<'g, 'a> {
    pub loader: &'g mut Loader<'a>,
    workspace: &'g Workspace<'a>,
    team: &'g Team,
    /// Without one, nothing is left out for its reader or as a repeat.
    reader: Option<&'static Agent>,
    /// By real path: each folder that has given the file, and the path by which it did.
    given: HashMap<PathBuf, Vec<(Option<&'g Path>, PathBuf)>>,
    /// For each source, how specific it is: the depth of its folder, and 0 if it is personal.
    pub ranks: Vec<usize>,
    /// Read only once an import or a link calls for them.
    ignored: Option<IgnoredFiles<'a>>,
}

/// The files of one folder, or the personal ones.
struct Group<'g> {
    folder: Option<&'g Path>,
    reach: Reach,
    /// The first text, which is parsed only once there is a second.
    first: Option<(PathBuf, String)>,
    /// Each section that they have given, with its file.
    sections: SectionMap<Rc<Path>>,
    count: usize,
}

impl<'g, 'a> Gatherer<'g, 'a> {
    pub fn new(
        loader: &'g mut Loader<'a>,
        workspace: &'g Workspace<'a>,
        team: &'g Team,
        reader: Option<&'static Agent>,
    ) -> Self {
        let (given, ranks, ignored) = Default::default();
        Self { loader, workspace, team, reader, given, ranks, ignored }
    }

    /// Adds the files that `folder` gives by their names, then those that settings list for it.
    pub fn add_group(&mut self, folder: Option<&'g Path>, named: Vec<Candidate>, listed: Vec<Candidate>) {
        let reach = folder.map_or(Reach::Anywhere, |folder| self.loader.reach(folder));
        let mut group = Group { folder, reach, first: None, sections: SectionMap::default(), count: 0 };
        let (verdicts, sources) = (self.loader.skipped.len(), self.loader.sources.len());
        named.into_iter().for_each(|candidate| self.take(&mut group, candidate));
        // What is scoped stays so, though a setting gives it to one agent at all times.
        let waiting = self.loader.skipped[verdicts..].iter().filter(|entry| entry.reason == Reason::OnRead);
        let taken =
            self.loader.sources[sources..].iter().filter(|it| it.why != Why::Import).flat_map(|it| &it.path);
        let known: HashSet<PathBuf> =
            waiting.map(|entry| &entry.path).chain(taken).map(|it| it.to_path_buf()).collect();
        for candidate in listed.into_iter().filter(|candidate| !known.contains(&candidate.path)) {
            self.take(&mut group, candidate);
        }
    }

    /// Adds a file, and then its imports, depth first.
    fn take(&mut self, group: &mut Group<'g>, first: Candidate) {
        if self.reader.is_none() {
            self.given.clear();
        }
        let mut pending = vec![first];
        while let Some(candidate) = pending.pop() {
            pending.extend(self.add(group, candidate).into_iter().flatten().rev());
            self.ranks
                .resize(self.loader.sources.len(), group.folder.map_or(0, |folder| folder.iter().count()));
        }
    }

    /// Adds one file, and gives its imports.
    fn add(&mut self, group: &mut Group<'g>, candidate: Candidate) -> Option<Vec<Candidate>> {
        let real = self.loader.lookup.real_path(&candidate.path).unwrap_or_else(|| candidate.path.clone());
        if [&candidate.path, &real].iter().any(|path| self.team.is_excluded(path, false)) {
            self.leave_out(&candidate.path, "exclude", "`exclude` in .instructd.toml names it");
            return None;
        }
        if self.leads_to_ignored(&candidate, &group.reach) {
            let message = "git ignores the file that it leads to, which may hold secrets; `instructd trust` allows that";
            let by = candidate.by.filter(|_| candidate.is_indirect).map(AbsPath::assert);
            self.loader.skip(Skipped { by, ..Skipped::new(&candidate.path, Reason::Untrusted, message) });
            return None;
        }
        let Candidate { path, scope, format, why, by, finders, .. } = candidate;
        let file = self.loader.read(&path, scope, &group.reach)?;
        if let Some(first) = self.given_before(&file, group.folder, why) {
            let entry = Skipped::new(&path, Reason::Duplicate, "the same file has loaded already").by(first);
            if first != path {
                self.loader.skip(entry);
            }
            return None;
        }
        let (team, reader) = (self.team, self.reader);
        let is_for_reader = |path: &Path| reader.is_none_or(|reader| team.is_meant_for(path, reader));
        let is_for_others = !is_for_reader(&path) || !is_for_reader(&real);
        let mut source = file.source(scope).because(why, by.as_deref());
        let decoded = text::with_line_feeds(&file.bytes);
        let head = decoded.as_deref().ok().and_then(|text| frontmatter::split(text).head).unwrap_or_default();
        if let Some(kind) = names::special(&path, head).filter(|_| why != Why::Import) {
            let message = format!("it is {kind}, so it is not passed on as an instruction");
            self.loader.skip_for(Cause::Special, Skipped::new(&path, Reason::Excluded, message));
            return None;
        }
        let text = match decoded {
            Ok(text) => text,
            Err(cause) => {
                self.given.entry(file.real).or_default().push((group.folder, path));
                let source = self.loader.undecodable(source, cause);
                self.loader.push(source);
                return None;
            }
        };
        let Some(text) = synced::without_output(self.loader, text, &file.real, self.workspace.root) else {
            self.loader.skip(Skipped::new(
                &path,
                Reason::Duplicate,
                "`instructd sync` wrote it from other files",
            ));
            return None;
        };
        let document = frontmatter::split_fields(&text);
        if let Some((format, folder)) = format.zip(group.folder) {
            let verdicts = self.loader.skipped.len();
            let admitted = Rule::of(format, &document).admit(self.loader, source, folder, self.workspace);
            if admitted.is_none() && is_for_others {
                // It must not be offered on request either.
                self.loader.skipped.truncate(verdicts);
                self.leave_out(&path, "only", KEPT_FOR_OTHERS);
            }
            source = admitted?;
        }
        // A link that is kept for others does not stand for the file that it leads to.
        if path == file.real || is_for_reader(&path) {
            self.given.entry(file.real.clone()).or_default().push((group.folder, path.clone()));
        }
        let imports = self.imports(&file, &document, &group.reach, &finders);
        if is_for_others {
            self.leave_out(&path, "only", KEPT_FOR_OTHERS);
        } else if let Some(entry) = reader.and_then(|_| group.repeats(&path, &file.real, document.body)) {
            self.loader.skip(entry);
        } else {
            self.loader.push(source.text(document.body.trim()));
        }
        let candidate = |import: Imported| Candidate {
            is_indirect: true,
            finders: finders.clone(),
            ..Candidate::new(import.path, scope, Why::Import, Some(&path))
        };
        Some(imports.into_iter().map(candidate).collect())
    }

    fn leave_out(&mut self, path: &Path, key: &str, message: &str) {
        let entry = Skipped::new(path, Reason::Excluded, message);
        self.loader.skip(entry.by(&self.workspace.root.join(team::FILE_NAME)).key(key));
    }

    /// The path by which `file` is in force already. One from a sibling folder applies only there, so it
    /// comes again; an import comes once.
    fn given_before(&self, file: &File, folder: Option<&Path>, why: Why) -> Option<&Path> {
        let is_in_force = |giver: Option<&Path>| {
            why == Why::Import || giver.is_none_or(|giver| folder.is_some_and(|it| it.starts_with(giver)))
        };
        self.given.get(&file.real)?.iter().find(|(giver, _)| is_in_force(*giver)).map(|(_, first)| &**first)
    }

    /// Whether an import, a setting or a link in an untrusted worktree leads to a file that git ignores.
    fn leads_to_ignored(&mut self, Candidate { path, is_indirect, .. }: &Candidate, reach: &Reach) -> bool {
        let Loader { lookup, env, place, .. } = *self.loader;
        let Some(real) =
            lookup.real_path(path).filter(|real| *reach != Reach::Anywhere && reach.allows(real))
        else {
            return false;
        };
        let is_linked = path.strip_prefix(&place.root).ok() != real.strip_prefix(&place.real_root).ok();
        (*is_indirect || is_linked)
            && self
                .ignored
                .get_or_insert_with(|| IgnoredFiles::new(lookup, env, &place.real_root))
                .contains(&real)
    }

    /// The imports that Markdown has, and each further file that one of `finders` takes for one.
    fn imports(
        &mut self,
        file: &File,
        document: &Document<'_>,
        reach: &Reach,
        finders: &[Finder],
    ) -> Vec<Imported> {
        let (lookup, folder) = (self.loader.lookup, file.real.parent().unwrap_or(&file.real));
        let names_a_file = |path: PathBuf| reach.allows(&path) && lookup.is_file(&path);
        self.loader.imports(file, document, reach, Punctuation::Dropped, |text| {
            let mut imports = markdown::imports(text);
            let mut known: HashSet<_> =
                imports.iter().map(|it| it.without_punctuation().to_owned()).collect();
            let others = finders.iter().flat_map(|find| find(text, &file.real));
            let others = others.filter(|it| known.insert(it.without_punctuation().to_owned()));
            imports.extend(others.filter(|it| names_a_file(folder.join(it.without_punctuation()).clean())));
            imports.sort_by_key(|import| import.line);
            imports
        })
    }
}

impl Group<'_> {
    /// Takes note of the sections of `body`. If it has text but adds none, this is the entry that says so.
    fn repeats(&mut self, path: &Path, real: &Path, body: &str) -> Option<Skipped> {
        self.count += 1;
        if self.count == 1 && !markdown::may_import(body) {
            self.first = Some((path.to_owned(), body.to_owned()));
            return None;
        }
        if let Some((first, body)) = self.first.take() {
            self.take_in(&first, &names::parse(&body, &first));
        }
        let document = names::parse(body, real);
        let entry = match document.identities().next() {
            None if markdown::may_import(body) => {
                Some(Skipped::new(path, Reason::Duplicate, "it holds nothing but imports"))
            }
            Some(first) if document.identities().all(|it| self.sections.has(it)) => {
                let giver = self.sections.covering(first).next()?;
                Some(
                    Skipped::new(path, Reason::Duplicate, "other files of its folder have all its sections")
                        .by(giver),
                )
            }
            _ => None,
        };
        self.take_in(path, &document);
        entry
    }

    fn take_in(&mut self, path: &Path, document: &instructd_text::Document) {
        let path = Rc::<Path>::from(path);
        document.identities().for_each(|section| self.sections.insert(section, path.clone()));
    }
}
