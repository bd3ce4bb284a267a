//! One agent, started in one folder: what a check looks at.

use std::path::Path;

use instructd_agents::Agent;
use instructd_loader::Causes;
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Answer, Note, NoteCode, Reason, Skipped, Source};
use instructd_vfs::View;

use crate::loss::{Loss, Weight};
use instructd_context::{Context, Question, Snapshot};

pub struct Run<'a> {
    pub snapshot: &'a Snapshot,
    pub view: &'a View,
    pub agent: &'static Agent,
    pub cwd: &'a Path,
    /// Whether the agent has read files since its start.
    pub has_read: bool,
    pub answer: &'a Answer,
    pub causes: &'a Causes,
    pub context: &'a Context,
}

impl<'a> Run<'a> {
    pub fn new(snapshot: &'a Snapshot, view: &'a View, asked: &'a Question, context: &'a Context) -> Self {
        let Context { answer, causes, .. } = context;
        Self {
            snapshot,
            view,
            agent: asked.agent,
            cwd: &asked.start,
            has_read: !asked.touched.is_empty(),
            answer,
            causes,
            context,
        }
    }

    /// A file whose text the model gets, under whatever name, is no loss.
    pub fn has_text_of(&self, path: &Path) -> bool {
        self.snapshot.gets_text_of(self.context, path)
    }

    /// A fault in a file's text is one loss, however many links lead there.
    pub fn in_file(&self, code: Code, path: &Path, message: &str) -> Loss {
        Loss::new(code, &self.snapshot.identity(self.view, path), message).related(Some(path))
    }

    /// A loss in the skipped file itself, if it is skipped for `reason`.
    pub fn if_skipped(&self, entry: &Skipped, reason: Reason, code: Code) -> Option<Loss> {
        (entry.reason == reason).then(|| self.in_file(code, &entry.path, &entry.message).line(entry.line))
    }

    /// A loss in the file at `path`, if its note is of this `kind`.
    pub fn if_noted(&self, path: &Path, note: &Note, kind: NoteCode, code: Code) -> Option<Loss> {
        let loss = (note.code == kind).then(|| self.in_file(code, path, &note.message))?;
        Some(loss.line(note.line).other(note.related.as_deref()))
    }

    /// The loss of a source that has an error.
    pub fn failure(&self, source: &Source, code: Code) -> Option<Loss> {
        let (path, cause) = source.path.as_deref().zip(source.error.as_ref())?;
        let message = format!("{} gets nothing from it: {cause}", self.agent.name);
        Some(self.in_file(code, path, &message).related(source.by.as_deref()).weight(Weight::of_fault(path)))
    }

    pub fn is_undecodable(&self, source: &Source) -> bool {
        source.path.as_ref().is_some_and(|path| self.causes.is_undecodable(path))
    }

    /// Whether the answer rests on the agent's docs alone.
    pub fn is_a_guess(&self) -> bool {
        !self.agent.is_checked()
    }
}
