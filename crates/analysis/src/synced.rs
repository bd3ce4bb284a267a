//! What the doctor makes of a repository that sync has written to.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use instructd_loader::syntax::markdown::{self, Import};
use instructd_proto::wire::doctor::Code;

use crate::loss::{Loss, Weight};
use crate::survey::Survey;
use crate::sync::lock::Kind;

/// Whether a finding of this code is about text that an agent lacks, which sync can bring or point to.
pub fn is_cured_by_sync(code: Code) -> bool {
    matches!(code, Code::Shadowed | Code::NotRead | Code::OutOfReach | Code::SkillOutOfReach)
}

/// Our own files are for the agents that they were made for, and what they stand in for is no longer lost.
pub fn excuse(survey: &Survey<'_>, losses: &mut Vec<Loss>) {
    let Ok(Some(lock)) = survey.lock() else { return };
    let (worktree, view) = (survey.worktree, survey.worktree.view());
    let absolute = |path: &PathBuf| worktree.root.join(path);
    let written: HashSet<PathBuf> = lock.entries.iter().map(|entry| absolute(&entry.path)).collect();
    let sources: HashSet<PathBuf> =
        lock.entries.iter().flat_map(|it| it.all_sources()).map(absolute).collect();
    let all_ours = lock.entries.iter().filter(|entry| match entry.kind {
        Kind::File | Kind::Link => true,
        Kind::Block => {
            worktree.own_text(&view, &absolute(&entry.path)).is_some_and(|it| it.trim().is_empty())
        }
        Kind::Setting => false,
    });
    let all_ours: HashSet<PathBuf> = all_ours.map(|entry| absolute(&entry.path)).collect();

    let is_all_ours = |path: &Path| path.ancestors().take(2).any(|it| all_ours.contains(it));
    let is_always_told = |code| matches!(code, Code::StaleCopy | Code::HiddenCharacters | Code::TooCostly);
    losses.retain(|loss| is_always_told(loss.code) || !is_all_ours(&loss.path));
    let is_among = |files: &HashSet<PathBuf>, path: &Path| files.contains(&worktree.identity(&view, path));
    // A file that is only `@AGENTS.md` has nothing of its own to lose.
    let only_imports_sources = |path: &Path| {
        let text = worktree.own_text(&view, path).unwrap_or_default();
        let is_a_source = |import: &Import| is_among(&sources, &path.with_file_name(&import.target));
        let imports = markdown::imports(&text);
        worktree.file_text(&view, path).is_some_and(|it| it.own.identities().next().is_none())
            && !imports.is_empty()
            && imports.iter().all(is_a_source)
    };
    let is_bridged = |path: &Path| is_among(&sources, path) || only_imports_sources(path);
    for loss in losses {
        let is_team = loss.agent.is_some_and(|agent| lock.agents.iter().any(|id| id == agent.id));
        let mut causes = loss.other.iter().chain(&loss.related).chain([&loss.key.path]);
        let is_by_us = causes.any(|path| *path != loss.path && written.contains(path));
        let is_excused = match loss.code {
            // The plan has shown this cost.
            Code::LoadsTwice => is_by_us || is_among(&written, &loss.path),
            code => is_cured_by_sync(code) && (is_team || is_by_us) && is_bridged(&loss.path),
        };
        if is_excused {
            loss.weight = Weight::Never;
        }
    }
}
