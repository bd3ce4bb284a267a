//! What a template sees.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use instructd_loader::{Loader, text};
use instructd_proto::wire::profile::Skill;
use instructd_proto::wire::{Answer, PromptOptions, Result, Scope, Source, State};
use instructd_vfs::View;
use instructd_zed::profiles::{self, Choice};
use serde_json::{Value, json};

use crate::agent::Agent;
use crate::dialects::zed;

/// What a prompt needs besides the answer.
pub(crate) struct Extras {
    cwd: PathBuf,
    worktrees: Vec<PathBuf>,
    available_tools: Vec<String>,
    catalogue: Vec<Skill>,
}

impl Extras {
    /// Runs after the dialect, so that what this reads or skips is part of the answer.
    pub(crate) fn gather(
        view: &View,
        loader: &mut Loader<'_>,
        agent: &Agent,
        options: &PromptOptions,
    ) -> Result<Self> {
        let worktrees =
            if *agent == zed::AGENT { zed::worktrees(loader)? } else { vec![loader.place.root.clone()] };
        let available_tools = available_tools(view, loader, agent, options)?;
        let mut catalogue = Vec::new();
        if available_tools.iter().any(|tool| tool == "skill") {
            let list = zed::skills_in_prompt(loader, &worktrees);
            catalogue.extend(list.skills.into_iter().filter(|skill| skill.in_catalogue));
            loader.skipped.extend(list.skipped);
        }
        Ok(Self { cwd: loader.place.cwd.clone(), worktrees, available_tools, catalogue })
    }
}

fn available_tools(
    view: &View,
    loader: &mut Loader<'_>,
    agent: &Agent,
    options: &PromptOptions,
) -> Result<Vec<String>> {
    // Zed's default profile has no say over another agent.
    if *agent != zed::AGENT && options.profile.is_none() {
        return Ok(options.tools.clone().unwrap_or_default());
    }
    let choice = Choice {
        profile: options.profile.as_deref(),
        tools: options.tools.as_deref(),
        trusted: loader.place.trusted,
        ..Choice::default()
    };
    let resolved = profiles::choose(view, loader.env, &choice)?;
    loader.skipped.extend(resolved.problem);
    Ok(resolved.tools)
}

/// The description is put on one line, so that it cannot pass for further entries or a heading.
fn catalogue_entry(skill: &Skill) -> Value {
    json!({"name": skill.name, "description": text::one_line(&skill.description), "location": skill.path})
}

pub(super) fn build(answer: &Answer, extras: &Extras, options: &PromptOptions) -> Value {
    let loaded: Vec<&Source> = answer.sources.iter().filter(|source| source.state == State::Loaded).collect();
    let personal = loaded.iter().find(|source| source.scope == Scope::Personal);
    let rules_files = rules_files(&extras.worktrees, &loaded);
    let worktrees: Vec<Value> =
        extras.worktrees.iter().map(|root| worktree(root, rules_files.get(root.as_path()))).collect();
    json!({
        "dialect": answer.dialect,
        "root": answer.root,
        "cwd": extras.cwd.to_string_lossy(),
        "sources": loaded,
        "user_agents_md": personal.map(|source| &source.content),
        "has_rules": !rules_files.is_empty(),
        "worktrees": worktrees,
        "available_tools": extras.available_tools,
        "has_skills": !extras.catalogue.is_empty(),
        "skills": extras.catalogue.iter().map(catalogue_entry).collect::<Vec<_>>(),
        "vars": options.vars,
    })
}

/// For each worktree that has one, its first project source, as templates see it.
fn rules_files<'a>(worktrees: &'a [PathBuf], loaded: &[&Source]) -> HashMap<&'a Path, Value> {
    let roots: HashSet<&Path> = worktrees.iter().map(PathBuf::as_path).collect();
    let mut files = HashMap::new();
    for source in loaded.iter().filter(|source| source.scope == Scope::Project) {
        // One worktree may lie inside another, so the nearest root owns a file.
        if let Some(path) = source.path.as_deref()
            && let Some(root) = path.ancestors().find_map(|folder| roots.get(folder))
            && let Ok(relative) = path.strip_prefix(root)
        {
            let file = || json!({"path_in_worktree": relative.to_string_lossy(), "text": source.content});
            files.entry(*root).or_insert_with(file);
        }
    }
    files
}

fn worktree(root: &Path, rules_file: Option<&Value>) -> Value {
    json!({
        "root_name": root.file_name().unwrap_or(root.as_os_str()).to_string_lossy(),
        "abs_path": root.to_string_lossy(),
        "rules_file": rules_file,
    })
}
