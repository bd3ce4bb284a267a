//! The built-in plugin that adds `AGENTS.md` to what Claude Code itself has loaded.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use instructd_loader::rule::RuleFormat;
use instructd_loader::text::utf16_length;
use instructd_loader::walk;
use instructd_proto::wire::{Reason, Scope, Skipped, Why};

use super::files::{Entry, Pass};
use super::mode::Mode;
use super::veto::Veto;
use super::{AGENT, Session, text};
use crate::agent::{folder_among, rules};

const AGENTS_NAMES: [&str; 2] = ["AGENTS.md", ".claude/AGENTS.md"];
const CLAUDE_NAMES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];

/// The characters that the plugin may add to one read: for a file with its heading, and in all.
const FILE_CHARS: usize = 100_000;
const READ_CHARS: usize = 200_000;
/// What is left of a file that does not fit, at least and at most.
const PREVIEW_CHARS: (usize, usize) = (1_000, 2_000);

impl Session<'_, '_> {
    /// Puts each folder's `AGENTS.md` after that folder's other files.
    pub(super) fn add_agents_md(&mut self, entries: &mut Vec<Entry>) {
        let folders = self.folders_to_cwd();
        if matches!(self.setup.mode, Mode::Fallback) {
            let is_rival = |entry: &&Entry| {
                entry.is_of_the_project()
                    && entry.importer.is_none()
                    && CLAUDE_NAMES.iter().any(|name| entry.name.ends_with(name))
                    && self.cwd.starts_with(folder_of(&entry.name))
            };
            let rival = entries.iter().find(is_rival).cloned();
            let rival =
                rival.or_else(|| self.search(&folders, &CLAUDE_NAMES).into_iter().find(Entry::has_text));
            self.rival = rival.map(|entry| entry.path);
        }
        if let Some(cause) = self.agents_md_off() {
            return self.pass_over_agents_md(&folders, &cause);
        }
        let found = self.search(&folders, &AGENTS_NAMES);
        let fresh = self.without_known(found, entries.iter());
        for group in fresh.chunk_by(|a, b| folder_of(&a.origin) == folder_of(&b.origin)) {
            let folder = folder_of(&group[0].origin);
            let is_deeper = |other: &Path| other.starts_with(folder) && other != folder;
            let first_deeper =
                entries.iter().position(|it| it.is_of_the_project() && is_deeper(folder_of(&it.origin)));
            let at = first_deeper.unwrap_or(entries.len());
            entries.splice(at..at, group.iter().cloned());
        }
    }

    /// Sends the `AGENTS.md` files between `cwd` and a file that was read or mentioned.
    pub(super) fn nested_agents_md(&mut self, file: &Path, unnoticed: Option<Veto>) {
        let deepest = walk::existing_parent(self.loader.lookup, file);
        if !self.searched_by_plugin.insert((deepest.to_owned(), unnoticed.clone())) {
            return;
        }
        let folders: Vec<&Path> = walk::down(self.cwd, deepest).into_iter().skip(1).collect();
        if let Some(cause) = self.agents_md_off().or(unnoticed) {
            return self.pass_over_agents_md(&folders, &cause);
        }
        let mut found = self.search(&folders, &AGENTS_NAMES);
        found.retain(|entry| !self.sent_by_plugin.contains(&entry.name));
        if found.is_empty() {
            return;
        }
        let rivals = self.search(&folders, &CLAUDE_NAMES);
        if matches!(self.setup.mode, Mode::Fallback) {
            for rival in rivals.iter().filter(|rival| rival.importer.is_none() && rival.has_text()) {
                let folder = holder(&rival.path);
                found.retain(|entry| holder(&entry.origin) != folder);
                let cause = Veto::new(
                    Reason::Shadowed,
                    "Claude Code loads it only where its folder has no CLAUDE.md",
                );
                self.pass_over_agents_md(&[folder], &cause.by(Some(&rival.path)));
            }
        }
        let opening = std::mem::take(&mut self.opening);
        let fresh = self.without_known(found, opening.iter().chain(&rivals));
        self.opening = opening;
        let mut room = READ_CHARS;
        for entry in fresh {
            let heading = utf16_length(&entry.path.to_string_lossy()) + "Contents of :\n\n".len();
            let content = &entry.text.content;
            let mut source = entry.source_with(content, Why::Nested, Some(file));
            if heading + utf16_length(content) > room.min(FILE_CHARS) {
                let kept = (PREVIEW_CHARS.0.saturating_sub(heading), PREVIEW_CHARS.1.saturating_sub(heading));
                source = text::cut(
                    source,
                    content,
                    kept,
                    "Claude Code sends only a preview of a nested AGENTS.md that is this long",
                );
            }
            room = room.saturating_sub(heading + source.content.as_deref().map_or(0, utf16_length));
            self.sent_by_plugin.insert(entry.name.clone());
            self.attach(&entry, source);
        }
    }

    fn agents_md_off(&self) -> Option<Veto> {
        let shadowed = || {
            let message = "Claude Code skips it when there is a CLAUDE.md where it starts, or above";
            Some(Veto::new(Reason::Shadowed, message).by(Some(self.rival.as_deref()?)))
        };
        let by_mode = match &self.setup.mode {
            Mode::NoAgentsMd(cause) | Mode::ManagedOnly(cause) => Some(cause),
            Mode::Fallback | Mode::Both => None,
        };
        self.setup.source_off(Scope::Project).or(by_mode).cloned().or_else(shadowed)
    }

    /// Gives `cause` as the reason for each `AGENTS.md` in `folders` that would load but for it.
    fn pass_over_agents_md(&mut self, folders: &[&Path], cause: &Veto) {
        let found = self.search(folders, &AGENTS_NAMES);
        for entry in found.iter().filter(|entry| entry.importer.is_none()) {
            self.loader.skip(cause.skips(&entry.path));
        }
    }

    /// The plugin's own walk, which takes every file for a project's and heeds approval even on a read.
    fn search(&mut self, folders: &[&Path], names: &[&str]) -> Vec<Entry> {
        let mut pass = Pass::at_start();
        for folder in self.setup.personal.iter().chain([&self.setup.managed]) {
            pass.pass_over(folder.join("CLAUDE.md"));
        }
        let candidates =
            folders.iter().flat_map(|folder| names.iter().map(move |name| (folder.join(name), folder)));
        candidates.flat_map(|(path, folder)| self.file(&mut pass, &path, Scope::Project, folder)).collect()
    }

    /// Drops what `known` has already: by name, or a project's file by its text.
    fn without_known<'e>(
        &mut self,
        mut found: Vec<Entry>,
        known: impl Iterator<Item = &'e Entry>,
    ) -> Vec<Entry> {
        let mut names: HashSet<&Path> = HashSet::default();
        let mut texts: HashMap<&str, &PathBuf> = HashMap::default();
        for entry in known {
            names.insert(&entry.name);
            texts.extend(entry.is_of_the_project().then(|| (entry.text.trimmed(), &entry.path)));
        }
        found.retain(|entry| {
            let twin = texts.get(entry.text.trimmed()).filter(|_| !names.contains(entry.name.as_path()));
            if let Some(twin) = twin {
                self.loader.skip(
                    Skipped::new(&entry.path, Reason::Duplicate, "the model has its text already").by(twin),
                );
            }
            twin.is_none() && !names.contains(entry.name.as_path())
        });
        found
    }
}

/// The folder that gives the file at one of the names above.
fn holder(path: &Path) -> &Path {
    folder_among(AGENT.files.iter().filter(|spec| !spec.is_folder()), path).0
}

/// The folder that the plugin counts a file to. It takes all in a `.claude` for one folder of rules.
fn folder_of(path: &Path) -> &Path {
    folder_among([rules(".claude", &RuleFormat::PLAIN)].iter(), path).0
}
