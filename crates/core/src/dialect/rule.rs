//! When a rule applies, by its frontmatter and the habits of the agent that it was written for.

use std::path::Path;

use instructd_proto::wire::{Note, NoteCode, Reason, Skipped, Source, Why};

use super::claude::text::Paths;
use super::workspace::Workspace;
use crate::loader::Loader;
use crate::syntax::frontmatter::{Document, Fields};
use crate::syntax::glob::Globs;
use crate::text::line_of;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Claude,
    Cursor,
    Copilot,
    Windsurf,
    Cline,
}

pub(super) enum Applies {
    Always,
    OnRead(Scoped),
    /// With the reason.
    OnRequest(&'static str),
}

pub(super) struct Scoped {
    written: Vec<String>,
    globs: Box<Globs>,
}

pub(super) struct Rule {
    format: Format,
    pub applies: Applies,
    /// What is wrong with its frontmatter.
    pub notes: Vec<Note>,
}

impl Rule {
    pub fn of(format: Format, document: &Document<'_>) -> Self {
        let head = document.head.unwrap_or_default();
        let (fields, problem) = Fields::loose(head);
        let broken = problem.map(|it| {
            Note::new(NoteCode::InvalidFrontmatter, format!("in its frontmatter, {it}")).line(it.line)
        });
        let key = match format {
            Format::Claude | Format::Cline => "paths",
            Format::Cursor | Format::Windsurf => "globs",
            Format::Copilot if fields.get("applyTo").is_none() => "paths",
            Format::Copilot => "applyTo",
        };
        let applies = applies(format, &fields, fields.patterns(key));
        let mut notes = Vec::from_iter(broken);
        if let Applies::OnRead(scoped) = &applies {
            let line = line_of(head, &format!("{key}:")).map(|line| line + 1);
            notes.extend(
                scoped
                    .globs
                    .problems
                    .iter()
                    .map(|it| Note::new(NoteCode::InvalidGlob, &it.message).line(line)),
            );
        }
        Self { format, applies, notes }
    }

    /// `source` with why this rule of `folder` applies. If it does not apply now, it is listed as skipped.
    pub fn admit(
        self,
        loader: &mut Loader<'_>,
        source: Source,
        folder: &Path,
        workspace: &Workspace<'_>,
    ) -> Option<Source> {
        let source = match (&self.applies, self.trigger(loader, folder, workspace)) {
            (Applies::Always, _) => source,
            (_, Some(file)) => source.because(Why::Glob, Some(file)),
            (_, None) => {
                self.pass_over(loader, source.path.as_deref()?);
                return None;
            }
        };
        Some(source.notes(self.notes))
    }

    /// The first file below `folder` that brings in this rule of that folder. Claude Code starts its
    /// globs there and Copilot at the root; for the others, either counts.
    fn trigger<'w>(
        &self,
        loader: &mut Loader<'_>,
        folder: &Path,
        workspace: &'w Workspace<'_>,
    ) -> Option<&'w Path> {
        let Applies::OnRead(Scoped { globs, .. }) = &self.applies else { return None };
        let bases: &[&Path] = match self.format {
            Format::Claude => &[folder],
            Format::Copilot => &[workspace.root],
            _ => &[folder, workspace.root],
        };
        workspace.files_below(folder).take_while(|_| loader.may_match(1)).find(|file| {
            bases.iter().any(|base| file.strip_prefix(base).is_ok_and(|rest| globs.matches(rest)))
        })
    }

    /// Lists a rule that does not apply now, and what is wrong with it.
    fn pass_over(&self, loader: &mut Loader<'_>, path: &Path) {
        loader.skip(match &self.applies {
            Applies::Always => return,
            Applies::OnRequest(message) => Skipped::new(path, Reason::OnRequest, *message),
            Applies::OnRead(scoped) => {
                let message = "it loads when a file that matches its globs is read";
                Skipped::new(path, Reason::OnRead, message).globs(scoped.written.clone())
            }
        });
        for note in &self.notes {
            if let Some(entry) = fault_entry(path, note) {
                loader.skip(entry);
            }
        }
    }
}

/// A note on a rule's frontmatter, as the entry for a rule that does not load. Other notes have none.
pub(super) fn fault_entry(path: &Path, note: &Note) -> Option<Skipped> {
    let reason = match note.code {
        NoteCode::InvalidGlob => Reason::InvalidGlob,
        NoteCode::InvalidFrontmatter => Reason::InvalidFrontmatter,
        _ => return None,
    };
    Some(Skipped::new(path, reason, &note.message).line(note.line))
}

/// Whether Copilot takes `glob` to mean every file.
pub(super) fn is_everything(glob: &str) -> bool {
    matches!(glob, "**" | "**/*" | "*")
}

fn applies(format: Format, fields: &Fields, written: Vec<String>) -> Applies {
    const BY_MODEL: &str = "it loads when the model asks for it, by its description";
    const BY_USER: &str = "it loads when the user names it";
    match (format, fields.text("trigger")) {
        (Format::Claude, _) => Paths::of(written).map_or(Applies::Always, |Paths { written, globs }| {
            Applies::OnRead(Scoped { written, globs: globs.into() })
        }),
        (Format::Cursor, _) if fields.is_true("alwaysApply") => Applies::Always,
        (Format::Cursor, _) if written.is_empty() => {
            Applies::OnRequest(if fields.text("description").is_some() { BY_MODEL } else { BY_USER })
        }
        (Format::Windsurf, Some("always_on")) => Applies::Always,
        (Format::Windsurf, Some("model_decision")) => Applies::OnRequest(BY_MODEL),
        (Format::Windsurf, Some("manual")) => Applies::OnRequest(BY_USER),
        (Format::Windsurf, Some("glob")) if written.is_empty() => Applies::OnRequest(BY_USER),
        (Format::Copilot, _) if written.iter().any(|glob| is_everything(glob)) => Applies::Always,
        _ if written.is_empty() => Applies::Always,
        (Format::Cline, _) => Applies::OnRead(Scoped { globs: Globs::paths(&written).into(), written }),
        _ => Applies::OnRead(Scoped {
            globs: Globs::paths(&Vec::from_iter(written.iter().map(|it| anchored(it)))).into(),
            written,
        }),
    }
}

/// A bare name matches at any depth, and a folder with all below it.
pub(super) fn anchored(glob: &str) -> String {
    let start = if glob.contains('/') { "" } else { "**/" };
    let end = if glob.ends_with('/') { "**" } else { "" };
    format!("{start}{}{end}", glob.trim_start_matches("./").trim_start_matches('/'))
}
