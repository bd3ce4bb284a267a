//! One file with its imports, and one folder of rules.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::HashMap;
use instructd_loader::rule::fault_entry;
use instructd_loader::{Boundary, Cause, Loader, Opened, Reach};
use instructd_proto::wire::{AbsPath, NoteCode, Reason, Scope, Skipped, Source, Why};
use instructd_vfs::Fault;

use super::Session;
use super::text::{self, Text};

const IMPORT_HOPS: usize = 4;

/// A file that the agent has taken up.
#[derive(Clone)]
pub(super) struct Entry {
    pub path: PathBuf,
    pub real: PathBuf,
    /// What the agent knows it by: the real path of a rule, else `path`.
    pub name: PathBuf,
    /// The name of the file that its chain of imports starts at.
    pub origin: PathBuf,
    pub importer: Option<PathBuf>,
    pub scope: Scope,
    pub text: Rc<Text>,
}

impl Entry {
    pub fn has_text(&self) -> bool {
        !self.text.trimmed().is_empty()
    }

    pub fn is_of_the_project(&self) -> bool {
        matches!(self.scope, Scope::Project | Scope::Local) && self.has_text()
    }

    /// As it is sent at the start.
    pub fn source(&self) -> Source {
        self.source_with(self.text.trimmed(), Why::Start, None)
    }

    pub fn source_with(&self, text: &str, why: Why, by: Option<&Path>) -> Source {
        let real_path = (self.real != self.path).then(|| AbsPath::assert(&self.real));
        let source = Source { real_path, ..Source::new(Some(&self.path), self.scope) };
        let source = match &self.importer {
            Some(importer) if why != Why::Glob => source.because(Why::Import, Some(importer)),
            _ => source.because(why, by),
        };
        match &self.text.error {
            Some(cause) => source.failed(cause),
            None => source.text(text).notes(self.text.notes.iter().cloned()),
        }
    }
}

/// One walk over files, in which each counts once.
#[derive(Clone, Default)]
pub(super) struct Pass {
    /// Names and real paths, each with the path that it was first met by.
    seen: HashMap<PathBuf, PathBuf>,
    /// Whether the user's approval lets a project's files lead out of `cwd`.
    heeds_approval: bool,
    pub in_added_folder: bool,
}

impl Pass {
    pub fn at_start() -> Self {
        Self { heeds_approval: true, ..Self::default() }
    }

    pub fn files_met(&self) -> usize {
        self.seen.len()
    }

    pub fn has_met(&self, file: &Path) -> bool {
        self.seen.contains_key(file)
    }

    pub fn files_since(&self, earlier: &Self) -> impl Iterator<Item = &PathBuf> {
        self.seen.keys().filter(|file| !earlier.has_met(file))
    }

    pub fn pass_over(&mut self, path: PathBuf) {
        self.seen.insert(path.clone(), path);
    }
}

/// A file that the agent is about to take up.
struct Candidate<'c> {
    path: &'c Path,
    name: &'c Path,
    origin: &'c Path,
    scope: Scope,
    reach: &'c Reach,
    /// The importer and the line.
    imported_at: Option<(&'c Path, usize)>,
    hops: usize,
}

impl Candidate<'_> {
    fn skipped(&self, reason: Reason, message: impl Into<String>) -> Skipped {
        let entry = Skipped::new(self.path, reason, message);
        match self.imported_at {
            Some((importer, line)) => entry.by(importer).line(line),
            None => entry,
        }
    }
}

impl Session<'_, '_> {
    /// The file at `path`, which `folder` gives, and then its imports.
    pub(super) fn file(&mut self, pass: &mut Pass, path: &Path, scope: Scope, folder: &Path) -> Vec<Entry> {
        if self.loader.lookup.find(path).is_err_and(|fault| fault == Fault::Absent)
            || pass.seen.contains_key(path)
            || self.is_left_out(pass, path, scope, folder)
        {
            return Vec::new();
        }
        let reach = &self.reach(folder, scope);
        self.take(
            pass,
            &Candidate { path, name: path, origin: path, scope, reach, imported_at: None, hops: 0 },
        )
    }

    /// The rules of `folder` that always apply. The others are listed as waiting.
    pub(super) fn unscoped_rules(&mut self, pass: &mut Pass, folder: &Path, scope: Scope) -> Vec<Entry> {
        let mut entries = self.rules(pass, folder, scope);
        entries.retain(|entry| entry.text.paths.is_none());
        entries
    }

    /// All rules of `folder`, each followed by its imports.
    pub(super) fn rules(&mut self, pass: &mut Pass, folder: &Path, scope: Scope) -> Vec<Entry> {
        let top = folder.join(if scope == Scope::Personal { "rules" } else { ".claude/rules" });
        if self.loader.lookup.find(&top).is_err_and(|fault| fault == Fault::Absent) {
            return Vec::new();
        }
        let reach = &self.reach(folder, scope);
        let files =
            self.rule_files.entry(top.clone()).or_insert_with(|| self.loader.files_below(&top, reach).into());
        let mut entries = Vec::new();
        for path in Rc::clone(files).iter() {
            let name = &self.loader.lookup.real_path(path).unwrap_or_else(|| path.clone());
            let rule = Candidate { path, name, origin: name, scope, reach, imported_at: None, hops: 0 };
            if !path.as_os_str().as_encoded_bytes().ends_with(b".md") {
                self.loader.skip(
                    rule.skipped(Reason::WrongExtension, "Claude Code reads only rules that end in .md"),
                );
            } else if self.is_left_out(pass, path, scope, folder) {
                continue;
            } else if name != path && self.leaves_cwd(path, folder) && !self.may_leave_cwd(pass, scope) {
                self.refuse(self.outside(pass, &rule));
            } else {
                entries.extend(self.take(pass, &rule));
            }
        }
        entries.iter().for_each(|entry| list_as_waiting(self.loader, entry));
        entries
    }

    fn reach(&self, folder: &Path, scope: Scope) -> Reach {
        if matches!(scope, Scope::Managed | Scope::Personal) {
            Reach::Anywhere
        } else {
            self.loader.reach(folder)
        }
    }

    /// Whether a setting, or the place of its folder, keeps the agent from even looking at `path`.
    fn is_left_out(&mut self, pass: &Pass, path: &Path, scope: Scope, folder: &Path) -> bool {
        let is_project = scope == Scope::Project && !pass.in_added_folder;
        let entry = if let Some(entry) = self.setup.exclusion(path, scope) {
            entry
        } else if let Some(cause) =
            self.setup.source_off(scope).filter(|_| is_project || scope != Scope::Project)
        {
            cause.skips(path)
        } else if is_project && self.setup.checkout.is_outer(folder) {
            let message = "it belongs to the main checkout around this worktree, which Claude Code skips";
            if !self.setup.checkout.has_twin(self.loader.lookup, path) {
                self.loader.out_of_reach(path, Boundary::Checkout, message);
                return true;
            }
            Skipped::new(path, Reason::Duplicate, message)
        } else {
            return false;
        };
        self.loader.skip(entry);
        true
    }

    /// Whether a link on the way from `folder` to one of its rules leads out of `cwd`.
    fn leaves_cwd(&self, rule: &Path, folder: &Path) -> bool {
        let lookup = self.loader.lookup;
        // The agent checks `.claude` itself only in the folders that it starts with.
        let is_nested = folder.starts_with(self.cwd) && folder != self.cwd;
        let stop = if is_nested { folder.join(".claude") } else { folder.to_owned() };
        let mut links = rule
            .ancestors()
            .take_while(|step| *step != stop)
            .filter(|step| lookup.link_target(step).is_some());
        links.any(|link| lookup.real_path(link).is_some_and(|real| !real.starts_with(self.cwd)))
    }

    fn may_leave_cwd(&self, pass: &Pass, scope: Scope) -> bool {
        scope == Scope::Personal || pass.heeds_approval && self.setup.is_approved(self.loader)
    }

    fn outside(&self, pass: &Pass, candidate: &Candidate<'_>) -> Skipped {
        let place = "it lies outside the folder where Claude Code starts";
        if pass.heeds_approval {
            candidate
                .skipped(Reason::NeedsApproval, format!("{place}, and external imports are not approved"))
        } else {
            candidate
                .skipped(Reason::OutOfReach, format!("{place}, and what comes on a read never leads there"))
        }
    }

    fn refuse(&mut self, entry: Skipped) {
        match entry.reason {
            Reason::OutOfReach => self.loader.skip_for(Cause::Beyond(Boundary::Outside), entry),
            _ => self.loader.skip(entry),
        }
    }

    fn take(&mut self, pass: &mut Pass, candidate: &Candidate<'_>) -> Vec<Entry> {
        let Candidate { path, name, origin, scope, imported_at, hops, .. } = *candidate;
        let real = self.loader.lookup.real_path(path).unwrap_or_else(|| path.to_owned());
        if let Some(entry) = self.refusal(pass, candidate, &real) {
            if entry.reason != Reason::Duplicate || entry.by.as_deref() != Some(path) {
                self.refuse(entry);
            }
            return Vec::new();
        }
        pass.seen.extend([name, &real].map(|known| (known.to_owned(), path.to_owned())));
        let Some(text) = self.text(candidate, &real) else { return Vec::new() };
        let mut entries = vec![Entry {
            path: path.to_owned(),
            real,
            name: name.to_owned(),
            origin: origin.to_owned(),
            importer: imported_at.map(|(importer, _)| importer.to_owned()),
            scope,
            text: Rc::clone(&text),
        }];
        for import in &text.imports {
            let (imported_at, hops) = (Some((path, import.line)), hops + 1);
            let import =
                Candidate { path: &import.path, name: &import.path, imported_at, hops, ..*candidate };
            entries.extend(self.take(pass, &import));
        }
        entries
    }

    fn refusal(&self, pass: &Pass, candidate: &Candidate<'_>, real: &Path) -> Option<Skipped> {
        let Candidate { path, name, scope, hops, .. } = *candidate;
        let is_inside = name.starts_with(self.cwd) && real.starts_with(self.cwd);
        if let Some(entry) = self.setup.exclusion(name, scope) {
            Some(Skipped { path: AbsPath::assert(path), ..entry })
        } else if hops > 0 && !is_inside && !self.may_leave_cwd(pass, scope) {
            Some(self.outside(pass, candidate))
        } else if let Some(first) = pass.seen.get(name).or_else(|| pass.seen.get(real)) {
            Some(Skipped::new(path, Reason::Duplicate, "the same file has loaded already").by(first))
        } else if hops > IMPORT_HOPS {
            Some(
                candidate
                    .skipped(Reason::TooDeep, format!("Claude Code follows {IMPORT_HOPS} hops of imports")),
            )
        } else {
            None
        }
    }

    fn text(&mut self, candidate: &Candidate<'_>, real: &Path) -> Option<Rc<Text>> {
        if !text::has_text_extension(candidate.name) {
            let message = "Claude Code does not take a file with this ending for text";
            self.loader.skip(candidate.skipped(Reason::WrongExtension, message));
            return None;
        }
        if let Some(text) = self.texts.get(real).filter(|_| candidate.reach.allows(real)) {
            return Some(Rc::clone(text));
        }
        let text = match self.loader.open(candidate.path, candidate.reach) {
            Opened::File(file) if file.bytes.len() <= text::MAX_FILE_BYTES => {
                Text::parse(self.loader, &file, candidate.reach, self.setup.punctuation)
            }
            Opened::File(_) | Opened::Unreadable(Fault::TooLarge) => {
                self.loader
                    .skip(candidate.skipped(Reason::TooLarge, "Claude Code skips a file of more than 4 MiB"));
                return None;
            }
            Opened::Unreadable(fault) => Text { error: Some(fault.to_string()), ..Text::default() },
            Opened::Absent | Opened::NotAFile | Opened::Untrusted => return None,
        };
        Some(Rc::clone(self.texts.entry(real.to_owned()).insert_entry(Rc::new(text)).get()))
    }
}

/// Lists a rule with `paths`, until a read brings it in.
fn list_as_waiting(loader: &mut Loader<'_>, rule: &Entry) {
    let Some(globs) = &rule.text.paths else { return };
    match rule
        .text
        .notes
        .iter()
        .find(|note| note.code == NoteCode::InvalidGlob)
        .and_then(|note| fault_entry(&rule.path, note))
    {
        Some(entry) => loader.skip(entry.globs(globs.written.clone())),
        None => loader.wait(&rule.path, globs, "it loads when a file that matches its `paths` is read"),
    }
}
