//! Which files of each folder could give their text to its shared file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use instructd_agents::names::{self, SHARED_FILE};
use instructd_agents::{Agent, Imports, UNIVERSAL};
use instructd_context::{Conflict, Question, Snapshot, When};
use instructd_loader::syntax::markdown;
use instructd_proto::wire::{Error, ErrorKind, Result};
use path_clean::PathClean;

use super::draft::{Draft, Page, written};
use super::plan::Left;
use crate::sync::baseline::Baseline;
use crate::sync::{copy, hosts, merge};

/// By folder, with the files before the rules.
pub type Sources = BTreeMap<PathBuf, Vec<PathBuf>>;

/// Those that cannot move go to `left`.
pub fn find(
    baseline: &Baseline,
    files: &Snapshot,
    team: &[&'static Agent],
    left: &mut Vec<Left>,
) -> Result<Sources> {
    let (view, mut sources) = (files.view(), Sources::new());
    let shared =
        files.folders().iter().flat_map(|folder| &folder.files).filter(|(_, name)| name.is_shared_file());
    let shared = Vec::from_iter(
        shared.filter(|(_, name)| name.owner.is_some() || !name.is_unpredicted).map(|(path, _)| path.clone()),
    );
    let repeated = |path: &Path| {
        let repeats = |agent: &&'static Agent| {
            let context = files.gets(&Question::at_work(agent, &files.root, names::folder_of(path)));
            context.is_ok_and(|it| it.repeats().iter().any(|repeat| repeat.file.received.real == path))
        };
        team.iter().any(repeats)
    };
    for path in shared.iter().cloned().chain(rules(files, team)) {
        let (folder, Ok(file)) = (names::folder_of(&path), view.read(&path)) else { continue };
        if merge::has_conflict(&file.bytes) {
            return Err(Error::new(
                ErrorKind::InvalidFile,
                format!("{} has a merge conflict. Resolve it, and commit the file", path.display()),
            ));
        }
        let target = folder.join(SHARED_FILE);
        if path == target
            || file.real != path
            || files.team.is_excluded(&path, false)
            || files.team.only(&path).is_some()
        {
            continue;
        }
        // A shared file that is a link to this one has its text already, and is turned round only for a gain.
        let is_behind_the_target = view.real_path(&target).as_ref() == Some(&path);
        if is_behind_the_target && !repeated(&path) {
            continue;
        }
        match obstacle(baseline, files, &shared, &path, &target, is_behind_the_target) {
            Some(reason) => {
                left.extend(files.shared_sections(&path).contains(&true).then(|| Left::new(&path, reason)))
            }
            None => sources.entry(folder.to_owned()).or_default().push(path),
        }
    }
    for (folder, paths) in &mut sources {
        let behind = view.real_path(&folder.join(SHARED_FILE));
        paths.sort_by_key(|path| Some(path) != behind.as_ref());
    }
    Ok(sources)
}

fn obstacle(
    baseline: &Baseline,
    files: &Snapshot,
    shared: &[PathBuf],
    path: &Path,
    target: &Path,
    is_behind_the_target: bool,
) -> Option<&'static str> {
    let view = files.view();
    let can_import = names::of(path).is_some_and(|name| {
        name.spec.has_imports && name.owner.is_none_or(|it| !matches!(it.imports, Imports::Other(_)))
    });
    let imports = markdown::imports(&files.text(&view, path).unwrap_or_default());
    let would_import = imports.iter().any(|it| {
        [path, target].iter().any(|from| view.is_file(&from.with_file_name(it.without_punctuation())))
    });
    if Page::read(files, path).is_none() {
        Some("it is not UTF-8")
    } else if hosts::editable(baseline, &view, path).is_none() {
        Some("another tool generates it")
    } else if !copy::may_be_loaded(baseline, &view, path, &UNIVERSAL) || would_import && !can_import {
        Some(
            "it has hidden characters, or an `@` that would bring in a file for agents that do not get it now",
        )
    } else if is_behind_the_target {
        None
    } else if view.link_target(target).is_some() {
        Some("the AGENTS.md beside it is a link to another file")
    } else if !view.exists(target) {
        hosts::free(baseline, &view, target).is_none().then_some("no AGENTS.md can be committed beside it")
    } else if hosts::editable(baseline, &view, target).is_none()
        || files.shared_sections(target).contains(&false) && !gives_way(files, target, shared)
    {
        Some("the AGENTS.md beside it is generated, or is not for every agent")
    } else {
        None
    }
}

/// Whether the shared file `target` does nothing but send its reader to one of `others`, or import it.
pub fn gives_way(files: &Snapshot, target: &Path, others: &[PathBuf]) -> bool {
    let Some(page) = Page::read(files, target).filter(|_| files.view().link_target(target).is_none()) else {
        return false;
    };
    let is_one = |name: &str| {
        let file = target.with_file_name(name.trim_start_matches('@')).clean();
        file != target && others.contains(&file)
    };
    let (imports, text) = (markdown::imports(&page.body), written(page.body.clone(), target));
    let only_imports = !imports.is_empty() && text.document.identities().all(|it| it.blocks() == 0);
    imports.iter().all(|it| is_one(it.without_punctuation()))
        && (only_imports || text.document.is_only_a_signpost(is_one))
}

/// The rules that always apply, and that one of the team lacks or that the shared file has already.
fn rules(files: &Snapshot, team: &[&'static Agent]) -> Vec<PathBuf> {
    let mut rules = Vec::new();
    let questions = files.questions_in(&UNIVERSAL, &files.root, &files.all_folders());
    for file in questions.iter().flat_map(|asked| files.should_get(asked)).flat_map(|it| it.offered) {
        let (Some(owner), folder) = (names::owner(&file.path), names::folder_of(&file.path)) else {
            continue;
        };
        let is_loaded = || {
            files.gets(&Question::at_work(owner, &files.root, folder)).is_ok_and(|it| it.loads(&file.real))
        };
        if names::is_rule(&file.path)
            && file.origin == file.path
            && !matches!(file.when, When::ForFiles(_))
            && is_loaded()
        {
            rules.push(file.path);
        }
    }
    rules.sort();
    rules.dedup();
    rules.retain(|rule| {
        let folder = names::folder_of(rule);
        let lacks_it = |agent: &&'static Agent| {
            files
                .gets(&Question::at_work(agent, &files.root, folder))
                .is_ok_and(|it| !files.gets_text_of(&it, rule))
        };
        let [own, shared] = [rule, &folder.join(SHARED_FILE)]
            .map(|path| written(Page::read(files, path).unwrap_or_default().body, path));
        team.iter().any(lacks_it)
            || own.document.identities().next().is_some() && !own.found_in(&shared).contains(&false)
    });
    rules
}

/// Gives each section that stands in two versions that of a `preferred` file. The other pairs are returned, and
/// are no longer among `sources`.
pub fn settle(draft: &mut Draft, sources: &mut Sources, preferred: &[PathBuf]) -> Vec<Conflict> {
    let mut conflicts = Vec::new();
    for (folder, paths) in sources.iter_mut() {
        let target = folder.join(SHARED_FILE);
        let own = draft.files.view().real_path(&target).filter(|real| *real == target);
        let all = Vec::from_iter(own.iter().chain(paths.iter()).cloned());
        let mut undecided = HashSet::default();
        for (at, first) in all.iter().enumerate().filter(|(_, it)| !names::is_rule(it)) {
            for second in &all[at + 1..] {
                let (kept, other) = if preferred.contains(second) && !preferred.contains(first) {
                    (second, first)
                } else {
                    (first, second)
                };
                let [Some(kept_page), Some(page)] = [kept, other].map(|path| Page::read(&draft.files, path))
                else {
                    continue;
                };
                let (theirs, mut ours) = (written(kept_page.body, kept), written(page.body.clone(), other));
                let is_shared =
                    |path: &Path, index: usize| draft.files.shared_sections(path).get(index) == Some(&true);
                let mut differences = ours.differences_from(&theirs);
                differences.retain(|(index, version)| is_shared(other, *index) && is_shared(kept, *version));
                if preferred.contains(kept) && !preferred.contains(other) && !differences.is_empty() {
                    for (index, version) in differences {
                        ours = written(ours.replacing(index, theirs.section(version)), other);
                    }
                    *draft = draft.with([(other.clone(), Some(page.saved_with(&ours.text)))]);
                    continue;
                }
                for (index, version) in differences {
                    let (section, other_section) =
                        (ours.section(index).to_owned(), theirs.section(version).to_owned());
                    conflicts.push(Conflict {
                        path: other.clone(),
                        section,
                        other: kept.clone(),
                        other_section,
                    });
                    undecided.extend([kept, other]);
                }
            }
        }
        paths.retain(|path| !undecided.contains(path) && !undecided.contains(&target));
    }
    conflicts
}
