//! When each rule is sent.

use std::path::{Path, PathBuf};

use instructd_loader::rule::fault_entry;
use instructd_loader::{AsSource, Boundary, Reach};
use instructd_proto::wire::{Note, NoteCode, Reason, Scope, Skipped, Source, Why};
use instructd_vfs::File;
use path_clean::PathClean;

use super::applies::{self, Applies, Patterns};
use super::{AGENT, EXTRA_FOLDERS, Seen, Session, imports, rule_files};
use crate::agent::folder_among;

/// A rule that waits for a read.
pub(super) struct Rule {
    source: Source,
    patterns: Patterns,
}

impl Session<'_, '_> {
    pub(super) fn start_rules(&mut self, home: Option<&Path>, ends: &[&Path], between: &[&Path]) {
        if let Some(home) = home {
            let paths = rule_files::personal(self.loader, home);
            self.start_group(paths, Scope::Personal, &Reach::Anywhere, &mut Seen::default());
        }
        let cwd = &self.loader.place.real_cwd;
        let extra = self.loader.env.get(EXTRA_FOLDERS).unwrap_or_default().split(',').map(str::trim);
        let extra: Vec<_> =
            extra.filter(|it| !it.is_empty()).map(|folder| cwd.join(folder).clean()).collect();
        let mut seen = Seen::default();
        for folder in ends.iter().copied().chain(extra.iter().map(PathBuf::as_path)) {
            let reach = self.loader.reach(folder);
            let paths = rule_files::of_folder(self.loader, folder, &reach);
            self.start_group(paths, Scope::Project, &reach, &mut seen);
        }
        for folder in &extra {
            if !self.loader.lookup.is_folder(folder) {
                self.loader.skip(
                    Skipped::new(folder, Reason::NoMatch, "there is no such folder").key(EXTRA_FOLDERS),
                );
            }
            let reach = self.loader.reach(folder);
            let paths = rule_files::anywhere_below(self.loader, folder, &reach);
            self.start_group(paths, Scope::Project, &reach, &mut seen);
        }
        for folder in between {
            let reach = self.loader.reach(folder);
            for path in rule_files::of_folder(self.loader, folder, &reach) {
                let message = "Copilot CLI loads no rule from a folder between the root and where it starts";
                let is_lost =
                    self.loader.lookup.real_path(&path).is_none_or(|real| !seen.0.contains_key(&real));
                if is_lost {
                    self.loader.out_of_reach(&path, Boundary::AboveStart, message);
                }
            }
        }
    }

    fn start_group(&mut self, paths: Vec<PathBuf>, scope: Scope, reach: &Reach, seen: &mut Seen) {
        for path in paths {
            let Some(file) = self.loader.read(&path, scope, reach) else { continue };
            if !seen.admits(self.loader, &file) {
                continue;
            }
            match self.judge(&file, scope) {
                Some((source, None)) => self.loader.push(source),
                Some((_, Some(_))) if let Some(first) = self.sent.0.get(&file.real) => {
                    self.loader.skip(
                        Skipped::new(&path, Reason::Duplicate, "the model got the same file at the start")
                            .by(first),
                    );
                }
                Some((source, Some(patterns))) if self.met.admits(self.loader, &file) => {
                    self.waiting.push(Rule { source, patterns });
                }
                _ => {}
            }
        }
    }

    pub(super) fn nested_rules(&mut self, folder: &Path, real: &Path, read: &Path) {
        let reach = self.loader.reach(folder);
        for path in rule_files::of_folder(self.loader, folder, &reach) {
            let Some(file) = self.loader.read(&path, Scope::Project, &reach) else { continue };
            if !self.is_new_on_read(&file) {
                continue;
            }
            match self.judge(&file, Scope::Project) {
                Some((source, None)) => self.loader.push(source.because(Why::Nested, Some(read))),
                Some((source, Some(patterns))) if patterns.globs.matches(real, folder, self.root) => {
                    self.loader.push(source.because(Why::Glob, Some(read)));
                }
                Some((source, Some(patterns))) => self.waiting.push(Rule { source, patterns }),
                None => {}
            }
        }
    }

    /// Sends the rules that have waited for a file such as `real`.
    pub(super) fn release(&mut self, real: &Path, read: &Path) {
        if !self.loader.may_match(self.waiting.len()) {
            return;
        }
        let matched =
            self.waiting.extract_if(.., |rule| rule.patterns.globs.matches(real, self.root, self.root));
        self.loader.sources.extend(matched.map(|rule| rule.source.because(Why::Glob, Some(read))));
    }

    pub(super) fn list_waiting(&mut self) {
        for Rule { source, patterns } in std::mem::take(&mut self.waiting) {
            let Some(path) = &source.path else { continue };
            let globs = patterns.globs.written.iter().cloned();
            let faults: Vec<_> = source.notes.iter().filter_map(|note| fault_entry(path, note)).collect();
            let has_sound_glob = faults.len() < patterns.globs.written.len();
            for fault in faults {
                self.loader.skip(fault.globs(globs.clone()));
            }
            if has_sound_glob {
                let message = "the model gets only its path and globs, until it reads a file that matches";
                self.loader.wait(path, &patterns.globs, message);
            }
        }
    }

    /// The rule's source, and its globs unless it always applies. One that is turned off is listed.
    fn judge(&mut self, file: &File, scope: Scope) -> Option<(Source, Option<Patterns>)> {
        let mut source = file.whole_source(scope);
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
                Some(patterns)
            }
        };
        imports::list_unexpanded(self.loader, &source, "Copilot CLI expands no import in a rule");
        Some((source, patterns))
    }

    /// Finds a glob of a nested rule that starts with a folder beside the rule, which the root lacks.
    fn relative_to_its_folder(&self, rule: &Path, patterns: &Patterns) -> Option<Note> {
        let (folder, Some(_)) = folder_among(AGENT.files.iter(), rule) else { return None };
        let prefix = folder.strip_prefix(self.root).ok().filter(|_| folder != self.root)?;
        let lookup = self.loader.lookup;
        let glob = patterns.globs.written.iter().find(|glob| {
            let first = glob.trim_start_matches("./").split_once('/').map_or("*", |(first, _)| first);
            let is_name =
                !first.is_empty() && !first.contains(['*', '?', '[', '{']) && !prefix.starts_with(first);
            is_name && lookup.is_folder(&folder.join(first))
        })?;
        let message = format!(
            "`{glob}` is relative to the root, not to this rule's folder: put `{}/` before it",
            prefix.display()
        );
        Some(Note::new(NoteCode::InvalidGlob, message).line(patterns.line))
    }
}
