//! The table of files and agents.

pub mod cost;
pub mod since;
mod size;
mod skills;
mod subagents;
mod verdicts;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use instructd_agents::{Agent, names};
use instructd_loader::skills::FILE as SKILL_FILE;
use instructd_loader::{Host, place};
use instructd_proto::wire::doctor::{Cell, Column, ExplainParams, Explanation, Row, Subject, Verdict};
use instructd_proto::wire::{AbsPath, Query, Reason, Result, limits};
use instructd_vfs::{FileSystem, Follow, View};
use path_clean::PathClean;

use instructd_context::inventory::{self, Folder};
use instructd_context::scan;
use instructd_context::{Choice, Context, Question, SkillFolder, Snapshot, any_file_in};
use verdicts::Verdicts;

/// What each agent does with each instruction file and each skill, and why.
pub fn explain(files: Arc<dyn FileSystem>, host: &Host, params: &ExplainParams) -> Result<Explanation> {
    let ExplainParams { cwd, root, env, trusted, dialects, path, options, .. } = params.clone();
    path.iter().try_for_each(|path| place::check_length("path", path))?;
    let view = View::of(files.clone());
    let (cwd, file) = match path.map(|path| cwd.join(path).clean()) {
        Some(folder) if view.is_folder(&folder) => (AbsPath::assert(folder), None),
        // The dialects spell folders by their real paths. The file itself may be a link, or missing.
        file => (cwd, file.map(|file| view.destination(&file, Follow::AllButLast))),
    };
    let choice = Choice { dialects, options };
    let mut snapshot = Snapshot::new(files, host, Query::at(cwd, root, env, trusted), choice)?;
    let view = snapshot.view();
    let is_named_so = |file: &Path| names::of(file).is_some() && !names::is_last_resort(file);
    let mut folders = folders_above(&snapshot, &file.clone().unwrap_or_else(|| any_file_in(&snapshot.cwd)));
    let (reads, complete) = match &file {
        Some(file) if is_named_so(file) => (vec![any_file_in(names::folder_of(file))], true),
        Some(file) => {
            let skill = SkillFolder::around(&snapshot.root, file).filter(|_| file.ends_with(SKILL_FILE));
            (vec![skill.map_or_else(|| file.clone(), |folder| any_file_in(folder.giver))], true)
        }
        None => reads_below(&snapshot, &view, &mut folders),
    };
    let mut readers = snapshot.agents_in_use(&folders);
    snapshot.leave_out_unseen(&readers);
    let ask = |agent: &&'static Agent| {
        let start = Question::at_start(agent, &snapshot.cwd);
        Ok((*agent, [snapshot.gets(&start)?, snapshot.gets(&start.touching(reads.iter().cloned()))?]))
    };
    let answers = snapshot.in_parallel(&snapshot.agents, ask).into_iter().collect::<Result<Vec<_>>>()?;
    let agents: Vec<[Verdicts<'_>; 2]> = answers
        .iter()
        .map(|(agent, pair)| pair.each_ref().map(|it| Verdicts::of(agent, &it.answer)))
        .collect();

    let mut paths: BTreeSet<&Path> = agents.iter().flatten().flat_map(|it| it.paths(&view)).collect();
    paths.extend(folders.iter().flat_map(|it| &it.files).map(|it| &*it.0).filter(|path| view.is_file(path)));
    let mut skills = skills::rows(&snapshot, &reads)?;
    let identity = file.as_ref().map(|file| snapshot.identity(&view, file));
    let is_the_file = |row: &Row| Some(snapshot.identity(&view, &row.path)) == identity;
    let is_skill = skills.iter().any(is_the_file);
    let subject = match &file {
        None => Subject::Folder,
        Some(_) if is_skill => Subject::InstructionFile,
        Some(file) if is_named_so(file) || paths.contains(file.as_path()) => Subject::InstructionFile,
        Some(_) => Subject::SourceFile,
    };
    if subject == Subject::InstructionFile {
        paths = file.as_deref().into_iter().filter(|_| !is_skill).collect();
        skills.retain(is_the_file);
    }
    let mut files: Vec<Row> =
        paths.into_iter().map(|path| row(&snapshot, &view, &agents, subject, path)).collect();
    size::leave_out_what_is_stripped(&mut files, answers.iter().flat_map(|(_, pair)| pair).map(|it| &**it));
    if subject == Subject::SourceFile {
        files.retain(|row| !is_for_other_files(row));
        skills.retain(skills::comes_with_the_read);
    }
    // From the general to the particular, as agents order them.
    files.sort_by_cached_key(|row| {
        (row.path.starts_with(&snapshot.root), names::folder_of(&row.path).to_owned())
    });
    files.extend(skills);
    let column = |(agent, [start, later]): &(&Agent, [Arc<Context>; 2])| {
        let context = if subject == Subject::SourceFile { later } else { start };
        let bytes = context.answer.sources.iter().map(|source| source.bytes).sum();
        Column::new(agent.dialect(), agent.name, bytes, context.tokens())
    };
    let (root, cwd) = (AbsPath::assert(&snapshot.root), AbsPath::assert(&snapshot.cwd));
    let mut explanation = Explanation::new(root, cwd, subject, answers.iter().map(column).collect(), files);
    explanation.in_use = readers.iter().map(|agent| agent.dialect()).collect();
    readers.retain(|agent| agent.is_real());
    let own = explanation.files.iter().filter(|row| !row.is_skill && row.path.starts_with(&snapshot.root));
    let kept = own.flat_map(|row| snapshot.kept_back(&row.path));
    let kept = kept.filter(|kept| readers.iter().any(|agent| !kept.audience.0.contains(agent)));
    explanation.kept = kept.map(|kept| kept.entry(&snapshot.root, &readers)).collect();
    for agent in &snapshot.agents {
        let all = subagents::of(&snapshot, agent)?.into_iter();
        explanation.subagents.extend(all.filter(|it| file.as_ref().is_none_or(|file| **file == *it.path)));
    }
    explanation.path = file.as_ref().map(AbsPath::assert);
    explanation.complete =
        complete && answers.iter().flat_map(|(_, pair)| pair).all(|context| context.answer.complete);
    Ok(explanation)
}

/// The root, and each further folder that holds `path` or the start.
fn folders_above(snapshot: &Snapshot, path: &Path) -> Vec<Folder> {
    let (view, root) = (&snapshot.view(), &*snapshot.root);
    let folders = path.ancestors().skip(1).chain(snapshot.cwd.ancestors());
    let gives = |folder: &&Path| folder.strip_prefix(root).is_ok_and(inventory::can_give_instructions);
    let folders: BTreeSet<&Path> = folders.filter(gives).chain([root]).collect();
    let folder = |path: &Path| {
        let names = view.list(path).unwrap_or_default();
        let marks = names.iter().map(|(name, _)| name).filter(|name| inventory::is_mark(name));
        Folder::of(view, &snapshot.root, path, &Vec::from_iter(marks.cloned()))
    };
    folders.into_iter().map(folder).collect()
}

/// A read in each folder below `cwd` that has instructions or skills, and whether those are all. The folders
/// that have instructions are added to `found`.
fn reads_below(snapshot: &Snapshot, view: &View, found: &mut Vec<Folder>) -> (Vec<PathBuf>, bool) {
    let tree = scan::scan(snapshot, &snapshot.cwd, &|_| {});
    let folders = tree.marked.iter().map(|(path, marks)| Folder::of(view, &snapshot.root, path, marks));
    let known = found.len();
    found.extend(folders.filter(|it| !it.files.is_empty() || !it.misnamed.is_empty()));
    let folders = found[known..].iter().map(|it| it.path.clone());
    let folders: BTreeSet<_> = folders.chain(tree.skill_givers(&snapshot.cwd)).collect();
    let mut reads = folders.iter().map(|it| any_file_in(it));
    (reads.by_ref().take(limits::GLOB_FOLDERS).collect(), reads.next().is_none())
}

fn row(snapshot: &Snapshot, view: &View, agents: &[[Verdicts<'_>; 2]], subject: Subject, path: &Path) -> Row {
    let cell = |[start, later]: &[Verdicts<'_>; 2]| {
        let mut cell = start.cell(view, path);
        if !matches!(cell.verdict, Verdict::OnRead | Verdict::Skipped) {
            return cell;
        }
        let before = std::mem::replace(&mut cell, later.cell(view, path));
        match cell.verdict {
            Verdict::Loaded if before.verdict == Verdict::OnRead && subject != Subject::SourceFile => {
                cell = before
            }
            Verdict::Loaded => (cell.verdict, cell.globs) = (Verdict::OnRead, before.globs),
            Verdict::OnRead if subject == Subject::SourceFile => {
                (cell.verdict, cell.reason) = (Verdict::Skipped, Some(Reason::NoMatch));
            }
            _ => {}
        }
        // The file whose read we supposed is not one to name.
        for cause in cell.causes.iter_mut().filter(|_| subject != Subject::SourceFile) {
            cause.by.take_if(|by| by.parent().is_some_and(|folder| any_file_in(folder) == **by));
        }
        cell
    };
    let cells: Vec<Cell> = agents.iter().map(cell).collect();
    size::measured(snapshot, view, path, cells)
}

/// Whether it is a rule whose globs the source file matches for no agent.
fn is_for_other_files(row: &Row) -> bool {
    row.cells.iter().any(|cell| cell.reason == Some(Reason::NoMatch) && !cell.globs.is_empty())
        && row.cells.iter().all(|cell| cell.verdict == Verdict::Skipped)
}
