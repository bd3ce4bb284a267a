//! Cuts another dialect's sources down to those that Claude Code loses by accident.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use instructd_loader::syntax::frontmatter;
use instructd_loader::{Loader, Reach, text};
use instructd_proto::wire::{AbsPath, NoteCode, Reason, Result, Scope, Skipped, Source, State, Why};
use instructd_text::SectionSet;
use serde_json::{Map, Value};

use super::mode::Mode;
use super::setup::Setup;
use crate::agent::purpose::{FolderOf, Parse};

pub(super) fn keep_only_accidental_losses(
    loader: &mut Loader<'_>,
    options: &Map<String, Value>,
    folder_of: FolderOf,
    parse: Parse,
) -> Result<()> {
    let mut claude = loader.for_another(options);
    let setup = Setup::read(&mut claude)?;
    super::run(&mut claude, &setup);
    let has = KnownSections::of(&claude, folder_of, parse);
    let mut judge = Judge { claude: &claude, setup: &setup, on_purpose: HashMap::default() };
    for source in std::mem::take(&mut loader.sources) {
        let as_twin = |path: &Path| {
            let entry = Skipped::new(path, Reason::Duplicate, "Claude Code loads this text itself");
            Some(entry.by(has.twin(&source, path)?))
        };
        match source.path.as_deref().and_then(|path| as_twin(path).or_else(|| judge.verdict(&source, path))) {
            Some(entry) => loader.skip(entry),
            None => loader.push(source),
        }
    }
    Ok(())
}

/// What a switch, a mode, `claudeMdExcludes` or a missing approval keeps out.
pub(super) fn on_purpose(claude: &mut Loader<'_>, sources: &[Source]) -> Result<Vec<Skipped>> {
    let setup = Setup::read(claude)?;
    let mut judge = Judge { claude, setup: &setup, on_purpose: HashMap::default() };
    Ok(sources.iter().filter_map(|source| judge.verdict(source, source.path.as_deref()?)).collect())
}

struct Judge<'a> {
    claude: &'a Loader<'a>,
    setup: &'a Setup,
    /// What a file imports stays out with it.
    on_purpose: HashMap<PathBuf, Skipped>,
}

impl Judge<'_> {
    fn verdict(&mut self, source: &Source, path: &Path) -> Option<Skipped> {
        let entry = Skipped { path: AbsPath::assert(path), ..self.purpose(source, path)? };
        self.on_purpose.insert(path.to_owned(), entry.clone());
        Some(entry)
    }

    fn purpose(&self, source: &Source, path: &Path) -> Option<Skipped> {
        let (setup, real) = (self.setup, source.real_path.as_deref().unwrap_or(path));
        let importer = source.by.as_deref().filter(|_| source.why == Why::Import);
        let by_mode = match &setup.mode {
            Mode::ManagedOnly(cause) => Some(cause),
            Mode::NoAgentsMd(cause) if is_agents_md(path) && importer.is_none() => Some(cause),
            _ => None,
        };
        let on_a_read = setup.nested_off.as_ref().filter(|_| matches!(source.why, Why::Nested | Why::Glob));
        let switches =
            setup.all_off.iter().chain(by_mode).chain(on_a_read).chain(setup.source_off(source.scope));
        // An old version's lack of support is an accident.
        let mut chosen =
            switches.map(|cause| cause.skips(path)).filter(|entry| entry.reason == Reason::Disabled);
        chosen
            .next()
            .or_else(|| [path, real].into_iter().find_map(|path| setup.exclusion(path, source.scope)))
            .or_else(|| self.on_purpose.get(importer?).cloned())
            .or_else(|| self.lacks_approval(source, path, real))
    }

    /// An `AGENTS.md` counts in its own right, even if an import of it was refused.
    fn lacks_approval(&self, source: &Source, path: &Path, real: &Path) -> Option<Skipped> {
        if source.why != Why::Import && is_agents_md(path) {
            return None;
        }
        let refused =
            |entry: &&Skipped| entry.reason == Reason::NeedsApproval && path.starts_with(&entry.path);
        let leaves = source.why == Why::Import && source.scope != Scope::Personal;
        let unasked =
            leaves && !real.starts_with(&self.claude.place.real_root) && !self.setup.is_approved(self.claude);
        self.claude.skipped.iter().find(refused).cloned().or_else(|| {
            let message = "Claude Code would ask before it imports from outside the project";
            unasked.then(|| Skipped::new(path, Reason::NeedsApproval, message))
        })
    }
}

fn is_agents_md(path: &Path) -> bool {
    let names = ["AGENTS.md", "AGENTS.override.md", "AGENT.md"];
    path.file_name().is_some_and(|name| names.iter().any(|known| name.eq_ignore_ascii_case(known)))
}

/// The text that reaches the model without our help.
struct KnownSections {
    folder_of: FolderOf,
    parse: Parse,
    /// From a real path to the path that it loads by.
    files: HashMap<PathBuf, PathBuf>,
    /// For each folder: the sections of the files that it gives, and one of those files.
    sections: HashMap<PathBuf, (SectionSet, PathBuf)>,
}

impl KnownSections {
    fn of(claude: &Loader<'_>, folder_of: FolderOf, parse: Parse) -> Self {
        let mut has = Self { folder_of, parse, files: HashMap::default(), sections: HashMap::default() };
        let arrives = |source: &&Source| {
            source.state == State::Loaded
                && source.key.is_none()
                && source.notes.iter().all(|it| it.code != NoteCode::Garbled)
        };
        for path in claude.sources.iter().filter(arrives).filter_map(|source| source.path.as_deref()) {
            let Ok(file) = claude.read_unlisted(path, &Reach::Anywhere) else { continue };
            let (sections, _) = has
                .sections
                .entry(folder_of(path).to_owned())
                .or_insert((SectionSet::default(), path.to_owned()));
            let text = text::with_line_feeds(&file.bytes).unwrap_or_default();
            sections.extend(parse(frontmatter::split(&text).body, &file.real).identities());
            has.files.insert(file.real, path.to_owned());
        }
        has
    }

    fn twin(&self, source: &Source, path: &Path) -> Option<&Path> {
        let copy = || {
            let (sections, first) = self.sections.get((self.folder_of)(path))?;
            let own = (self.parse)(source.content.as_deref()?, path);
            own.identities().all(|section| sections.has(section)).then_some(first)
        };
        self.files.get(source.real_path.as_deref().unwrap_or(path)).or_else(copy).map(PathBuf::as_path)
    }
}
