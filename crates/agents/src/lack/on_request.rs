//! What a model is only told of, and reads when its task calls for it.

use std::path::PathBuf;

use instructd_loader::rule::{Rule, When};
use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::{Loader, Reach, hidden, text};
use instructd_proto::wire::{Reason, Scope};
use serde::Serialize;

use crate::names;

const DESCRIPTION_CHARS: usize = 1_024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Listed {
    pub kind: ListedKind,
    pub path: PathBuf,
    pub scope: Scope,
    /// One line, without hidden characters.
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ListedKind {
    Rule,
    Skill,
}

impl Listed {
    fn new(kind: ListedKind, path: PathBuf, scope: Scope, description: &str) -> Self {
        let description = text::one_line(&hidden::removed(description));
        Self { kind, path, scope, description: description.chars().take(DESCRIPTION_CHARS).collect() }
    }
}

/// The rules of `universal` that a model may ask for. One that waits for its user to name it is not among them.
pub fn rules(universal: &Loader<'_>) -> Vec<Listed> {
    let entries = universal.skipped.iter().filter(|entry| entry.reason == Reason::OnRequest);
    let rules = entries.filter_map(|entry| {
        let file = universal.read_unlisted(&entry.path, &Reach::Anywhere).ok()?;
        let text = text::with_line_feeds(&file.bytes).ok()?;
        let document = frontmatter::split(&text);
        let is_for_model = Rule::of(names::of(&entry.path)?.spec.format?, &document).when == When::ByModel;
        let (fields, _) = Fields::loose(document.head?);
        let description = fields.text("description").unwrap_or_default();
        is_for_model.then(|| Listed::new(ListedKind::Rule, file.path, Scope::Project, description))
    });
    rules.collect()
}
