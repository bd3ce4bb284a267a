//! What one file of a snapshot says, and to whom.

use std::path::Path;
use std::sync::Arc;

use instructd_agents::Agent;
use instructd_loader::marks::{Output, Syntax};
use instructd_loader::syntax::markdown;
use instructd_loader::text;
use instructd_text::{Document, Identity};
use instructd_vfs::{File, View};

use super::Snapshot;
use crate::audience::{Audience, Audiences, KeptBack};
use crate::documents::FileText;
use crate::gets::Context;

/// What people wrote in a file, with the audience of each section.
pub(super) type Addressed = (Arc<Document>, Vec<Audience>);

impl Snapshot {
    /// Without trust, only a file of the worktree.
    pub fn read(&self, view: &View, path: &Path) -> Option<File> {
        view.real_path(path).filter(|real| self.reach().allows(real)).and_then(|_| view.read(path).ok())
    }

    /// What its author wrote, whatever the encoding.
    pub fn text(&self, view: &View, path: &Path) -> Option<String> {
        let bytes = self.read(view, path)?.bytes;
        Some(text::by_mark(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes)).into_owned())
    }

    /// The same with a blank line for each that sync wrote, so that the others keep their numbers.
    pub fn own_text(&self, view: &View, path: &Path) -> Option<String> {
        let text = self.text(view, path)?;
        Some(
            Output::find(&text, Syntax::Markdown)
                .filter(Output::is_intact)
                .map(|it| it.blanked())
                .unwrap_or(text),
        )
    }

    /// The file at `path` as sections. Bytes that cannot be decoded stand for any letter.
    pub fn file_text(&self, view: &View, path: &Path) -> Option<Arc<FileText>> {
        let File { real, bytes, .. } = self.read(view, path)?;
        let lossy = || self.documents.of_file(&real, String::from_utf8_lossy(&bytes).as_bytes());
        self.documents.of_file(&real, &bytes).or_else(lossy)
    }

    /// The sections that people wrote in the file at `path`, and that are for `agent`.
    pub fn sections_for(&self, path: &Path, agent: &Agent) -> Vec<Identity> {
        self.sections_where(path, |audience| audience.includes(agent))
    }

    pub(crate) fn sections_where(&self, path: &Path, holds: impl Fn(&Audience) -> bool) -> Vec<Identity> {
        let (document, audiences) = &*self.addressed(path);
        let sections = document.sections().iter().zip(audiences);
        sections
            .filter(|(it, audience)| it.says_something() && holds(audience))
            .map(|it| it.0.identity.clone())
            .collect()
    }

    /// Whether the agent of `context` loads the file at `path`, or gets all that this says to it from other files.
    pub fn gets_text_of(&self, context: &Context, path: &Path) -> bool {
        let view = self.view();
        let Some(real) = view.real_path(path) else { return false };
        let has_its_imports = |text: String| {
            let (importer, imports) = (self.identity(&view, path), markdown::imports(&text));
            imports
                .iter()
                .filter_map(|it| view.real_path(&importer.with_file_name(&it.target)))
                .all(|it| context.loads(&it))
        };
        context.loads(&real)
            || self.sections_for(path, context.agent).iter().all(|section| context.sections().has(section))
                && self.own_text(&view, path).is_some_and(has_its_imports)
    }

    /// For each section that people wrote in the file at `path`, whether it is for every agent.
    pub fn shared_sections(&self, path: &Path) -> Vec<bool> {
        self.addressed(path).1.iter().map(|audience| *audience == Audience::Everyone).collect()
    }

    /// Why some of the file at `path` is not for every agent.
    pub fn kept_back(&self, path: &Path) -> Vec<KeptBack> {
        let (document, audiences) = &*self.addressed(path);
        KeptBack::among(path, document, audiences)
    }

    fn addressed(&self, path: &Path) -> Arc<Addressed> {
        let find = |view: &View| {
            let (text, document) = (self.own_text(view, path)?, self.file_text(view, path)?.own.clone());
            let audiences =
                Audiences::new(view, &self.env(), &self.root, &self.team).of(path, &text, &document, None);
            Some((document, audiences))
        };
        let found =
            self.memos.audiences.get(self, &path.to_owned(), |view| Ok(find(view).unwrap_or_default()));
        found.unwrap_or_default()
    }
}
