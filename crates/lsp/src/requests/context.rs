//! What a request is answered from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_doctor::live::{Checkup, Inspector};
use instructd_loader::file_uri;
use instructd_proto::wire::doctor::Finding;
use instructd_proto::wire::{Error, Result};
use instructd_vfs::Follow;
use lsp_types::Uri;

use super::pages::Pages;
use crate::documents::Document;
use crate::project::Project;
use crate::snapshot::Snapshot;
use crate::workspace;

pub struct Context {
    pub snapshot: Snapshot,
    pub pages: Arc<Pages>,
    /// Both of the worktree that the request's document belongs to.
    pub findings: Arc<[Finding]>,
    checkup: Option<Arc<Checkup>>,
}

impl Context {
    pub fn new(snapshot: Snapshot, project: Option<&Project>, pages: Arc<Pages>) -> Self {
        let findings =
            project.and_then(|it| it.shown.as_ref()).map(|it| it.findings.clone()).unwrap_or_default();
        Self { snapshot, pages, findings, checkup: project.and_then(Project::checkup).cloned() }
    }

    /// None if the document is not open, or lies in no worktree that is examined.
    pub fn inspect(&self, uri: &Uri) -> Result<Option<(&Document, Inspector<'_>)>> {
        let Some((document, checkup)) = self.snapshot.documents.get(uri).zip(self.checkup.as_ref()) else {
            return Ok(None);
        };
        Ok(Some((document, Inspector::new(checkup, self.snapshot.files())?)))
    }

    /// The same, but only for instructions.
    pub fn inspect_instructions(&self, uri: &Uri) -> Result<Option<(&Document, Inspector<'_>)>> {
        Ok(self.inspect(uri)?.filter(|(document, inspector)| inspector.is_instruction(&document.path)))
    }

    /// Whether the text of `document` matters to an agent.
    pub fn depends_on(&self, document: &Document) -> bool {
        self.checkup.as_ref().is_some_and(|checkup| checkup.has_read(&document.real))
    }

    pub fn path(&self, uri: &Uri) -> Result<PathBuf> {
        let given =
            file_uri::path(&uri.0).ok_or_else(|| Error::param("uri", "it names no file of this machine"))?;
        let disk = self.snapshot.disk();
        Ok(disk
            .destination(&given, if disk.is_folder(&given) { Follow::Existing } else { Follow::AllButLast }))
    }

    /// Where an agent that works on `path` starts: in its folder of the workspace, else in its worktree's root.
    pub fn start(&self, path: &Path) -> Result<PathBuf> {
        let holders =
            self.snapshot.folders.iter().map(|folder| &folder.real).filter(|it| path.starts_with(it));
        let start = holders
            .max()
            .cloned()
            .or_else(|| workspace::root_of(&self.snapshot, &self.snapshot.disk(), path));
        start.ok_or_else(|| Error::param("uri", "its folder cannot be read"))
    }
}
