//! When a text reaches the model, and so which work it applies to.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use instructd_agents::names;
use instructd_loader::path_text;
use instructd_proto::wire::{Source, Why};
use instructd_vfs::{Follow, View};
use serde::{Deserialize, Serialize};

use crate::documents::Documents;
use crate::globs::RuleScope;

/// Each path is a real one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum When {
    Start,
    /// With the first file that is read below this folder.
    InFolder(#[serde(with = "path_text::exact")] PathBuf),
    /// With the first file that is read of those that a rule names.
    ForFiles(Arc<RuleScope>),
}

impl When {
    /// One for each source. An import goes with its importer.
    pub(crate) fn of_each(view: &View, root: &Path, sources: &[Source], documents: &Documents) -> Vec<Self> {
        let real = |path: &Path| view.destination(path, Follow::Existing);
        let real_root = real(root);
        let scope = |rule: &Path, read: &Path| {
            let path = rule.strip_prefix(root).map_or(rule.to_owned(), |it| real_root.join(it));
            let scope =
                view.read(rule).ok().and_then(|file| documents.scope_of(&real_root, &path, &file.bytes));
            scope.unwrap_or_else(|| Arc::new(RuleScope::like(&real_root, real(read))))
        };
        let mut by_path: HashMap<&Path, Self> = HashMap::default();
        let times = sources.iter().map(|source| {
            let when = match (source.why, source.path.as_deref(), source.by.as_deref()) {
                (Why::Nested, Some(path), _) => Self::InFolder(real(names::folder_of(path))),
                (Why::Glob, Some(path), Some(read)) => Self::ForFiles(scope(path, read)),
                (Why::Import, _, Some(importer)) => by_path.get(importer).cloned().unwrap_or(Self::Start),
                _ => Self::Start,
            };
            by_path.extend(source.path.as_deref().map(|path| (path, when.clone())));
            when
        });
        times.collect()
    }

    /// Whether a text that comes now applies wherever one does that comes at `other`.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Start, _) => true,
            (_, Self::Start) => false,
            (Self::InFolder(outer), Self::InFolder(inner)) => inner.starts_with(outer),
            (Self::InFolder(folder), Self::ForFiles(scope)) => scope.lies_in(folder),
            (Self::ForFiles(scope), Self::InFolder(folder)) => scope.takes_all_of(folder),
            (Self::ForFiles(wider), Self::ForFiles(scope)) => wider.takes_in(scope),
        }
    }
}
