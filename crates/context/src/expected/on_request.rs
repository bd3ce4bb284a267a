//! What a model is only told of, and reads when its task calls for it.

use std::path::PathBuf;

use foldhash::HashSet;
use instructd_agents::{Agent, UNIVERSAL, names, own_skills};
use instructd_loader::rule::{Rule, When};
use instructd_loader::syntax::frontmatter::{self, Fields};
use instructd_loader::{Host, Loader, Reach, hidden, text};
use instructd_proto::wire::profile::{Skill, SkillList};
use instructd_proto::wire::{Query, Reason, Result, Scope};
use instructd_vfs::View;
use serde::Serialize;

const DESCRIPTION_CHARS: usize = 1_024;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Listed {
    pub kind: ListedKind,
    pub path: PathBuf,
    pub scope: Scope,
    /// One line, without hidden characters.
    pub description: String,
    /// Whether it applies only because of a read.
    pub is_nested: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ListedKind {
    Rule,
    Skill,
}

impl Listed {
    fn new(kind: ListedKind, path: PathBuf, scope: Scope, description: &str, is_nested: bool) -> Self {
        let description = text::one_line(&hidden::removed(description));
        Self {
            kind,
            path,
            scope,
            is_nested,
            description: description.chars().take(DESCRIPTION_CHARS).collect(),
        }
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
        let folder = universal.lookup.real_path(names::folder_of(&entry.path))?;
        let is_nested = !universal.place.real_cwd.starts_with(folder);
        is_for_model.then(|| Listed::new(ListedKind::Rule, file.path, Scope::Project, description, is_nested))
    });
    rules.collect()
}

/// The skills of `universal` and of `shared` that a model may call on, and that `agent` does not tell its model of. Those in
/// the folders `nested` apply only because of a read.
pub fn unseen_skills(
    view: &View,
    host: &Host,
    query: &Query,
    agent: &Agent,
    nested: &[PathBuf],
    shared: &[Skill],
) -> Result<Vec<Listed>> {
    let mut for_all = query.clone();
    for_all.dialect = Some(UNIVERSAL.dialect());
    for_all.options = [("reader".to_owned(), agent.id.into())].into_iter().collect();
    let mut offered = own_skills(view, host, &for_all)?.skills;
    let others =
        Vec::from_iter(shared.iter().filter(|it| offered.iter().all(|known| known.name != it.name)).cloned());
    offered.extend(others);
    offered.retain(|skill| !skill.disable_model_invocation);
    if offered.is_empty() {
        return Ok(Vec::new());
    }
    let SkillList { skills: own, skipped } = own_skills(view, host, query)?;
    let real_paths = |reasons: &[Reason]| -> HashSet<PathBuf> {
        let entries = skipped.iter().filter(|entry| reasons.contains(&entry.reason));
        entries.filter_map(|entry| view.real_path(&entry.path)).collect()
    };
    let crowded_out = real_paths(&[Reason::OverBudget]);
    let mut settled = real_paths(&[Reason::Disabled, Reason::Excluded, Reason::NeedsApproval]);
    let real = |skill: &Skill| view.real_path(&skill.path).unwrap_or_default();
    let seen = own.iter().filter(|skill| skill.in_catalogue || !crowded_out.contains(&real(skill)));
    let names: HashSet<&str> =
        seen.inspect(|skill| _ = settled.insert(real(skill))).map(|it| &*it.name).collect();
    offered.retain(|skill| !names.contains(&*skill.name) && !settled.contains(&real(skill)));

    let listed = offered.into_iter().map(|Skill { path, scope, description, .. }| {
        let is_nested = nested.iter().any(|folder| path.starts_with(folder));
        Listed::new(ListedKind::Skill, path.to_path_buf(), scope, &description, is_nested)
    });
    Ok(listed.collect())
}
