//! The rows of the table that are skills.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use instructd_agents::Agent;
use instructd_proto::wire::doctor::{Cause, Cell, Row, Verdict};
use instructd_proto::wire::profile::{Skill, SkillList};
use instructd_proto::wire::{AbsPath, Reason, Result, Skipped};
use instructd_vfs::View;

use super::size;
use instructd_context::{Question, Snapshot};

/// What one list says of one file, under all of its names.
#[derive(Default)]
struct Said<'l> {
    skill: Option<&'l Skill>,
    skipped: Vec<&'l Skipped>,
}

/// A row for each skill of the worktree, and for each personal one that some agent looks at.
pub fn rows(snapshot: &Snapshot, reads: &[PathBuf]) -> Result<Vec<Row>> {
    let ask = |agent: &&'static Agent| {
        let list = |asked: &Question| {
            instructd_agents::skills(&snapshot.view(), &snapshot.host, &snapshot.query(asked))
        };
        let start = Question::at_start(agent, &snapshot.cwd);
        Ok([list(&start)?, list(&start.touching(reads.iter().cloned()))?])
    };
    let lists = snapshot.in_parallel(&snapshot.agents, ask).into_iter().collect::<Result<Vec<_>>>()?;
    let view = snapshot.view();
    let said: Vec<[_; 2]> =
        lists.iter().map(|pair| pair.each_ref().map(|it| by_file(snapshot, &view, it))).collect();

    // A file is shown under its own name if an agent looks there, else under the first of its links.
    let mut names: BTreeMap<&Path, &Path> = BTreeMap::new();
    for (file, said) in said.iter().flatten().flatten() {
        let is_shown = |it: &&&Skipped| it.path.starts_with(&snapshot.root) || it.reason != Reason::NotRead;
        let skipped = said.skipped.iter().filter(is_shown).filter(|it| it.reason != Reason::InvalidSettings);
        for name in said.skill.iter().map(|it| &*it.path).chain(skipped.map(|it| &*it.path)) {
            let known = names.entry(file).or_insert(name);
            *known = std::cmp::min_by_key(*known, name, |it| (*it != file, *it));
        }
    }
    let row = |(file, name): (&Path, &Path)| {
        let agents = snapshot.agents.iter().zip(&said);
        let cells = agents.map(|(agent, pair)| cell(agent, name, pair.each_ref().map(|it| it.get(file))));
        let mut row = size::measured(snapshot, &view, name, cells.collect());
        row.is_skill = true;
        row
    };
    let mut rows = Vec::from_iter(names.into_iter().map(row));
    rows.sort_by_cached_key(|row| (row.path.starts_with(&snapshot.root), row.path.clone()));
    Ok(rows)
}

/// Whether some agent tells its model of the skill because of the read.
pub fn comes_with_the_read(row: &Row) -> bool {
    row.cells.iter().any(|cell| cell.verdict == Verdict::OnRead && cell.description.is_some())
}

fn by_file<'l>(snapshot: &Snapshot, view: &View, list: &'l SkillList) -> BTreeMap<PathBuf, Said<'l>> {
    let mut files: BTreeMap<PathBuf, Said<'l>> = BTreeMap::new();
    for skill in &list.skills {
        files.entry(snapshot.identity(view, &skill.path)).or_default().skill = Some(skill);
    }
    for entry in list.skipped.iter().filter(|it| it.reason != Reason::Duplicate) {
        files.entry(snapshot.identity(view, &entry.path)).or_default().skipped.push(entry);
    }
    files
}

fn cell(agent: &Agent, path: &Path, [start, later]: [Option<&Said<'_>>; 2]) -> Cell {
    let is_offered = |said: Option<&Said<'_>>| said.and_then(|it| it.skill).is_some_and(|it| it.in_catalogue);
    let nothing = Said::default();
    let Said { skill, skipped } = if is_offered(start) { start } else { later.or(start) }.unwrap_or(&nothing);
    let cause = |message: &str| Cause {
        path: AbsPath::assert(path),
        message: message.into(),
        by: None,
        key: None,
        line: None,
    };
    let causes = skipped.iter().map(|it| Cause {
        by: it.by.clone(),
        key: it.key.clone(),
        line: it.line,
        ..cause(&it.message)
    });
    let mut cell = Cell::new(agent.dialect(), Verdict::Skipped, causes.collect());
    cell.globs = skipped.iter().flat_map(|it| it.globs.clone()).collect();
    let is_cut = |it: &&Skipped| matches!(it.reason, Reason::OverBudget | Reason::TooLarge);
    match (skill, skipped.first()) {
        (Some(skill), _) if skill.in_catalogue => {
            (cell.bytes, cell.description) = (skill.description.len(), Some(skill.description.clone()));
            cell.verdict = match is_offered(start) {
                true if skipped.iter().any(is_cut) => Verdict::Cut,
                true => Verdict::OnRequest,
                false => Verdict::OnRead,
            };
        }
        (_, Some(entry)) if entry.reason == Reason::OnRead => cell.verdict = Verdict::OnRead,
        (_, Some(entry)) => cell.reason = Some(entry.reason),
        (Some(_), None) => {
            cell.reason = Some(Reason::Disabled);
            cell.causes.push(cause("only the user can invoke it, and the model is not told of it"));
        }
        (None, None) => {
            (cell.reason, cell.is_unsought) = (Some(Reason::NotRead), true);
            cell.causes.push(cause(&format!("{} does not read it", agent.name)));
        }
    }
    cell
}
