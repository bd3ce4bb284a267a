//! The folders of rules, and when each rule is sent.

use std::path::{Path, PathBuf};

use instructd_proto::{Note, NoteCode, Reason, Scope, Skipped, Source, Why, limits};
use path_clean::PathClean;

use super::applies::{self, Applies, Patterns};
use super::{EXTRA_FOLDERS, Seen, Session, imports, plain};
use crate::loader::{Loader, Reach};
use crate::view::{File, Kind};

const ENDING: &str = ".instructions.md";
const FOLDERS: [(&str, &str); 2] = [(".github/instructions", ENDING), (".claude/rules", ".md")];

/// A rule that waits for a read.
pub(super) struct Rule {
    source: Source,
    patterns: Patterns,
}

impl Session<'_, '_> {
    pub(super) fn start_rules(&mut self, home: Option<&Path>, ends: &[&Path], between: &[&Path]) {
        if let Some(home) = home {
            let paths = self.rule_paths(&home.join("instructions"), ENDING, &Reach::Anywhere, true);
            self.start_group(paths, Scope::Personal, &Reach::Anywhere, &mut Seen::default());
        }
        let cwd = &self.loader.place.real_cwd;
        let extra = self.loader.env.get(EXTRA_FOLDERS).unwrap_or_default().split(',').map(str::trim);
        let extra: Vec<_> =
            extra.filter(|it| !it.is_empty()).map(|folder| cwd.join(folder).clean()).collect();
        let mut seen = Seen::default();
        for folder in ends.iter().copied().chain(extra.iter().map(PathBuf::as_path)) {
            let reach = self.loader.reach(folder);
            let paths = self.folder_rules(folder, &reach);
            self.start_group(paths, Scope::Project, &reach, &mut seen);
        }
        for folder in &extra {
            if !self.loader.view.is_folder(folder) {
                self.loader.skip(
                    Skipped::new(folder, Reason::NoMatch, "there is no such folder").key(EXTRA_FOLDERS),
                );
            }
            let reach = self.loader.reach(folder);
            let paths = self.rule_paths(folder, ENDING, &reach, false);
            self.start_group(paths, Scope::Project, &reach, &mut seen);
        }
        for folder in between {
            for path in self.folder_rules(folder, &self.loader.reach(folder)) {
                let message = "Copilot CLI loads no rule from a folder between the root and where it starts";
                let is_lost =
                    self.loader.view.real_path(&path).is_none_or(|real| !seen.0.contains_key(&real));
                self.loader.skipped.extend(is_lost.then(|| Skipped::new(&path, Reason::OutOfReach, message)));
            }
        }
    }

    fn start_group(&mut self, paths: Vec<PathBuf>, scope: Scope, reach: &Reach, seen: &mut Seen) {
        for path in paths {
            let Some(file) = self.loader.read(&path, scope, reach) else { continue };
            match seen.admits(self.loader, &file).then(|| self.judge(&file, scope)).flatten() {
                Some((source, None)) => self.loader.push(source),
                Some((_, Some(_))) if let Some(first) = self.sent.0.get(&file.real) => {
                    self.loader.skip(
                        Skipped::new(&path, Reason::Duplicate, "the start has sent the same file").by(first),
                    );
                }
                Some((source, Some(patterns))) if self.met.admits(self.loader, &file) => {
                    self.waiting.push(Rule { source, patterns });
                }
                _ => {}
            }
        }
    }

    pub(super) fn nested_rules(&mut self, folder: &Path, relative: &Path, read: &Path) {
        let reach = self.loader.reach(folder);
        for path in self.folder_rules(folder, &reach) {
            let Some(file) = self.loader.read(&path, Scope::Project, &reach) else { continue };
            match self.is_new_on_read(&file).then(|| self.judge(&file, Scope::Project)).flatten() {
                Some((source, None)) => self.loader.push(source.because(Why::Nested, Some(read))),
                Some((source, Some(patterns))) if patterns.matches(relative) => {
                    self.loader.push(source.because(Why::Glob, Some(read)));
                }
                Some((source, Some(patterns))) => self.waiting.push(Rule { source, patterns }),
                None => {}
            }
        }
    }

    /// Sends the rules that have waited for a file such as `relative`.
    pub(super) fn release(&mut self, relative: &Path, read: &Path) {
        if !self.loader.may_match(self.waiting.len()) {
            return;
        }
        let matched = self.waiting.extract_if(.., |rule| rule.patterns.matches(relative));
        self.loader.sources.extend(matched.map(|rule| rule.source.because(Why::Glob, Some(read))));
    }

    pub(super) fn list_waiting(&mut self) {
        for Rule { source, patterns } in std::mem::take(&mut self.waiting) {
            let Some(path) = &source.path else { continue };
            let globs = patterns.written.iter().cloned();
            let is_glob_fault =
                |note: &&Note| matches!(note.code, NoteCode::InvalidGlob | NoteCode::InvalidFrontmatter);
            let faults: Vec<_> = source.notes.iter().filter(is_glob_fault).collect();
            for note in &faults {
                let reason = if note.code == NoteCode::InvalidGlob {
                    Reason::InvalidGlob
                } else {
                    Reason::InvalidFrontmatter
                };
                self.loader
                    .skip(Skipped::new(path, reason, &note.message).line(note.line).globs(globs.clone()));
            }
            if faults.len() < patterns.written.len() {
                let message = "the model gets only its path and globs, until it reads a file that matches";
                self.loader.skip(Skipped::new(path, Reason::OnRead, message).globs(globs));
            }
        }
    }

    /// The rule's source, and its globs unless it always applies. One that is turned off is listed.
    fn judge(&mut self, file: &File, scope: Scope) -> Option<(Source, Option<Patterns>)> {
        let mut source = plain(file, scope);
        let (applies, notes) = applies::read(source.content.as_deref().unwrap_or_default());
        source.notes.extend(notes);
        let patterns = match applies {
            Applies::Never { line } => {
                let entry =
                    Skipped::new(&file.path, Reason::Disabled, "its `excludeAgent` names the coding agent");
                self.loader.skip(entry.key("excludeAgent").line(line));
                return None;
            }
            Applies::Always => None,
            Applies::To(patterns) => {
                source.notes.extend(self.relative_to_its_folder(&file.path, &patterns));
                Some(*patterns)
            }
        };
        imports::list_unexpanded(self.loader, &source, "Copilot CLI expands no import in a rule");
        Some((source, patterns))
    }

    /// Finds a glob of a nested rule that starts with a folder beside the rule, which the root lacks.
    fn relative_to_its_folder(&self, rule: &Path, patterns: &Patterns) -> Option<Note> {
        let rules = rule.ancestors().find(|folder| FOLDERS.iter().any(|(name, _)| folder.ends_with(name)))?;
        let folder = rules.ancestors().nth(2)?;
        let prefix = folder.strip_prefix(self.root).ok().filter(|_| folder != self.root)?;
        let view = self.loader.view;
        let glob = patterns.written.iter().find(|glob| {
            let first = glob.trim_start_matches("./").split_once('/').map_or("*", |(first, _)| first);
            let is_name =
                !first.is_empty() && !first.contains(['*', '?', '[', '{']) && !prefix.starts_with(first);
            is_name && view.is_folder(&folder.join(first))
        })?;
        let message = format!(
            "`{glob}` is relative to the root, not to this rule's folder: put `{}/` before it",
            prefix.display()
        );
        Some(Note::new(NoteCode::InvalidGlob, message).line(patterns.line))
    }

    fn folder_rules(&mut self, folder: &Path, reach: &Reach) -> Vec<PathBuf> {
        FOLDERS
            .iter()
            .flat_map(|(name, ending)| self.rule_paths(&folder.join(name), ending, reach, true))
            .collect()
    }

    /// The files below `top` that end in `ending`, depth first and by name. Hidden names and linked
    /// folders are passed over. In a folder that is `only_for_rules`, a near miss is listed.
    fn rule_paths(&mut self, top: &Path, ending: &str, reach: &Reach, only_for_rules: bool) -> Vec<PathBuf> {
        let view = self.loader.view;
        let Some(real) = view.real_path(top).filter(|real| view.is_folder(real)) else { return Vec::new() };
        if !reach.allows(&real) {
            self.loader.skip(Loader::untrusted(top));
            return Vec::new();
        }
        let (mut paths, mut folders) = (Vec::new(), 0);
        let mut pending = vec![(top.to_owned(), Kind::Folder)];
        while let Some((path, kind)) = pending.pop() {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let is_markdown = name.ends_with(".md") || name.ends_with(".mdc");
            let (reason, message) = match kind {
                _ if path != top && name.starts_with('.') => {
                    if kind != Kind::Folder && !is_markdown {
                        continue;
                    }
                    (Reason::OutOfReach, "Copilot CLI passes over hidden names among rules".to_owned())
                }
                Kind::Folder if folders == limits::GLOB_FOLDERS => {
                    let message = format!("it spans more than the limit of {folders} folders");
                    self.loader.skip(Skipped::new(top, Reason::TooBroad, message));
                    break;
                }
                Kind::Folder => match view.list(&path) {
                    Ok(listing) => {
                        folders += 1;
                        pending.extend(listing.iter().rev().map(|(name, kind)| (path.join(name), *kind)));
                        continue;
                    }
                    Err(fault) => (Reason::Unreadable, fault.to_string()),
                },
                _ if name.ends_with(ending) => {
                    paths.push(path);
                    continue;
                }
                Kind::Link if only_for_rules && view.is_folder(&path) => {
                    (Reason::OutOfReach, "Copilot CLI enters no linked folder among rules".to_owned())
                }
                _ if is_markdown => {
                    (Reason::WrongExtension, format!("a rule's name must end in `{ending}` here"))
                }
                _ => continue,
            };
            if only_for_rules || reason == Reason::Unreadable {
                self.loader.skip(Skipped::new(&path, reason, message));
            }
        }
        paths
    }
}
