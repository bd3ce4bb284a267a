//! The diagnostics that the editor has, so that it is sent only what is new.

use std::collections::BTreeMap;

use lsp_types::{Diagnostic, PublishDiagnosticsParams, Uri};

use crate::documents::Documents;
use crate::project::Project;
use crate::workspace::Workspace;

/// By URI, with the version of the document that they are for.
#[derive(Default)]
pub struct Published(BTreeMap<String, (Option<i32>, Vec<Diagnostic>)>);

impl Published {
    /// For each file whose diagnostics have changed, or now hold for a newer version of it.
    pub fn renew(&mut self, workspace: &Workspace, documents: &Documents) -> Vec<PublishDiagnosticsParams> {
        let mut now = Self::default();
        for (uri, found) in workspace.projects.iter().flat_map(|it| &it.shown).flat_map(|it| &it.diagnostics)
        {
            let (_, all) = now.0.entry(uri.clone()).or_default();
            // Two folders of one repository have most findings in common.
            all.extend(Vec::from_iter(found.iter().filter(|it| !all.contains(it)).cloned()));
        }
        for document in documents.all() {
            let project = workspace.project_of(document);
            let version = match project.and_then(|it| it.checkup().zip(it.shown.as_ref())) {
                Some((checkup, shown)) if checkup.has_read(&document.real) => {
                    shown.documents.get(&document.uri).map(|seen| Some(seen.version))
                }
                // Its text does not matter, so typing in it is no news.
                _ => project.is_none_or(|it: &Project| it.is_settled(documents)).then_some(None),
            };
            if let Some(version) = version.or_else(|| Some(self.0.get(&document.uri.0)?.0)) {
                now.0.entry(document.uri.0.clone()).or_default().0 = version;
            }
        }
        let gone = self.0.iter().filter(|(uri, (_, all))| !now.0.contains_key(*uri) && !all.is_empty());
        let changed = now.0.iter().filter(|(uri, state)| self.0.get(*uri) != Some(state));
        let all = changed
            .map(|(uri, state)| (uri, state.clone()))
            .chain(gone.map(|(uri, _)| (uri, (None, Vec::new()))));
        let params = |(uri, (version, diagnostics)): (&String, _)| PublishDiagnosticsParams {
            uri: Uri(uri.clone()),
            version,
            diagnostics,
        };
        let news = all.map(params).collect();
        *self = now;
        news
    }
}
