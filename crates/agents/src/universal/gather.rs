//! Takes each candidate once, with its imports, and drops those that add nothing.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_loader::ignores::IgnoredFiles;
use instructd_loader::rule::Rule;
use instructd_loader::syntax::frontmatter::{self, Document};
use instructd_loader::syntax::markdown;
use instructd_loader::workspace::Workspace;
use instructd_loader::{AsSource, Imported, Loader, Punctuation, Reach, text};
use instructd_proto::wire::{AbsPath, Reason, Skipped, Why};
use instructd_vfs::File;
use path_clean::PathClean;

use super::candidates::Candidate;
use super::synced;
use crate::agent::{Agent, Finder};
use crate::team::{self, Team};

const KEPT_FOR_OTHERS: &str = "the team's file keeps its text for other agents";

pub struct Gatherer<'g, 'a> {
    pub loader: &'g mut Loader<'a>,
    workspace: &'g Workspace<'a>,
    team: &'g Team,
    reader: &'static Agent,
    /// By real path: each folder that has given the file, and the path by which it did.
    given: HashMap<PathBuf, Vec<(Option<&'g Path>, PathBuf)>>,
    /// For each source, how specific it is: the depth of its folder, and 0 if it is personal.
    pub ranks: Vec<usize>,
    /// Whether a file that gives only its imports is an empty source, which says when those apply.
    pub lists_importers: bool,
    /// Read only once an import or a link calls for them.
    ignored: Option<IgnoredFiles<'a>>,
}

/// The files of one folder, or the personal ones.
struct Group<'g> {
    folder: Option<&'g Path>,
    reach: Reach,
    /// Each line that they have given, with the first file that had it.
    lines: HashMap<String, usize>,
    files: Vec<PathBuf>,
}

impl<'g, 'a> Gatherer<'g, 'a> {
    pub fn new(
        loader: &'g mut Loader<'a>,
        workspace: &'g Workspace<'a>,
        team: &'g Team,
        reader: &'static Agent,
    ) -> Self {
        let (given, ranks, lists_importers, ignored) = Default::default();
        Self { loader, workspace, team, reader, given, ranks, lists_importers, ignored }
    }

    /// Adds the files that `folder` gives by their names, then those that settings list for it.
    pub fn add_group(&mut self, folder: Option<&'g Path>, named: Vec<Candidate>, listed: Vec<Candidate>) {
        let reach = folder.map_or(Reach::Anywhere, |folder| self.loader.reach(folder));
        let mut group = Group { folder, reach, lines: HashMap::default(), files: Vec::new() };
        let verdicts = self.loader.skipped.len();
        named.into_iter().for_each(|candidate| self.take(&mut group, candidate));
        // What is scoped stays so, though a setting gives it to one agent at all times.
        let waiting = self.loader.skipped[verdicts..].iter().filter(|entry| entry.reason == Reason::OnRead);
        let waiting: HashSet<PathBuf> = waiting.map(|entry| entry.path.to_path_buf()).collect();
        for candidate in listed.into_iter().filter(|candidate| !waiting.contains(&candidate.path)) {
            self.take(&mut group, candidate);
        }
    }

    /// Adds a file, and then its imports, depth first.
    fn take(&mut self, group: &mut Group<'g>, first: Candidate) {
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
            self.leave_out(&candidate.path, "exclude", "the team's file excludes it");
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
            let entry = Skipped::new(&path, Reason::Duplicate, "it is the same file as one before").by(first);
            if first != path {
                self.loader.skip(entry);
            }
            return None;
        }
        let is_for_others = [&path, &real].iter().any(|path| !self.team.is_meant_for(path, self.reader));
        let mut source = file.source(scope).because(why, by.as_deref());
        let text = match text::with_line_feeds(&file.bytes) {
            Ok(text) => text,
            Err(cause) => {
                self.given.entry(file.real).or_default().push((group.folder, path));
                let source = self.loader.undecodable(source, cause);
                self.loader.push(source);
                return None;
            }
        };
        let Some(text) = synced::without_output(self.loader, text, self.workspace.root) else {
            self.loader.skip(Skipped::new(
                &path,
                Reason::Duplicate,
                "`instructd sync` wrote it from other files",
            ));
            return None;
        };
        let document = frontmatter::split(&text);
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
        if path == file.real || self.team.is_meant_for(&path, self.reader) {
            self.given.entry(file.real.clone()).or_default().push((group.folder, path.clone()));
        }
        let imports = self.imports(&file, &document, &group.reach, &finders);
        let import_lines = imports.iter().map(|it| it.line - document.lines_before_body).collect();
        let importer = (self.lists_importers && !imports.is_empty()).then(|| source.clone());
        if is_for_others {
            self.leave_out(&path, "only", KEPT_FOR_OTHERS);
            self.loader.sources.extend(importer);
        } else if let Some(entry) = group.repeats(&path, document.body, &import_lines) {
            self.loader.skip(entry);
            self.loader.sources.extend(importer);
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
            let others = finders.iter().flat_map(|find| find(text));
            let others = others.filter(|it| known.insert(it.without_punctuation().to_owned()));
            imports.extend(others.filter(|it| names_a_file(folder.join(it.without_punctuation()).clean())));
            imports.sort_by_key(|import| import.line);
            imports
        })
    }
}

impl Group<'_> {
    /// Takes note of the lines of `body`. If it has lines but adds none, this is the entry that says so.
    fn repeats(&mut self, path: &Path, body: &str, import_lines: &HashSet<usize>) -> Option<Skipped> {
        let (own, known) = (self.files.len(), self.lines.len());
        self.files.push(path.to_owned());
        let mut first_giver = None;
        for (number, line) in (1..).zip(body.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()) {
            // An import that repeats an earlier one in this file, or leads nowhere, is not in `import_lines`.
            let is_import = |word: &str| {
                word.starts_with('@') && (import_lines.contains(&number) || word.ends_with(".md"))
            };
            if !line.starts_with(['@', '\\']) || !line.replace("\\ ", "").split_whitespace().all(is_import) {
                first_giver.get_or_insert(*self.lines.entry(line.to_owned()).or_insert(own));
            }
        }
        if self.lines.len() > known || body.trim().is_empty() {
            return None;
        }
        Some(match first_giver {
            Some(giver) => Skipped::new(path, Reason::Duplicate, "its folder has given all its lines")
                .by(&self.files[giver]),
            None => Skipped::new(path, Reason::Duplicate, "it holds nothing but imports"),
        })
    }
}
