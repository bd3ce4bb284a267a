//! The table of files and agents.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use instructd_proto::wire::doctor::{Cause, Cell, Column, ExplainParams, Explanation, Row, Subject, Verdict};
use instructd_proto::wire::{AbsPath, Answer, Query, Reason, Result, Skipped, Source, State, Why, limits};
use path_clean::PathClean;

use super::inventory::{self, Folder};
use super::site::{Site, any_file_in};
use super::walk;
use crate::view::View;
use crate::{Host, dialect, names};

const BYTES_PER_TOKEN: usize = 4;
const LONGEST_CHAIN: usize = 8;

/// What each agent does with each instruction file, and why.
pub fn explain(host: &Host, params: &ExplainParams) -> Result<Explanation> {
    let ExplainParams { cwd, root, env, trusted, dialects, path } = params.clone();
    path.iter().try_for_each(|path| crate::place::check_length("path", path))?;
    let view = View::default();
    let (cwd, file) = match path.map(|path| cwd.join(path).clean()) {
        Some(folder) if view.is_folder(&folder) => (AbsPath::assert(folder), None),
        file => (cwd, file.map(|file| in_real_folder(&view, &file))),
    };
    let site = Site::new(host, Query { root, env, trusted, ..Query::new(cwd) }, dialects)?;
    let is_named_so = |file: &Path| {
        let is_misspelled = names::FILES.iter().any(|name| names::ends_with(file, name));
        (is_misspelled || names::is_instruction_path(file)) && !file.ends_with("CONTEXT.md")
    };
    let (reads, complete) = match &file {
        Some(file) if is_named_so(file) => (vec![any_file_in(inventory::holder(file))], true),
        Some(file) => (vec![file.clone()], true),
        None => reads_below(&site, &view),
    };
    let ask = |dialect| {
        Ok([site.ask(&view, dialect, &site.cwd, &[])?, site.ask(&view, dialect, &site.cwd, &reads)?])
    };
    let answers = site.dialects.iter().copied().map(ask).collect::<Result<Vec<_>>>()?;
    let agents: Vec<[Verdicts<'_>; 2]> =
        answers.iter().map(|pair| pair.each_ref().map(Verdicts::of)).collect();

    let mut paths: BTreeSet<&Path> = agents.iter().flatten().flat_map(|it| it.paths(&view)).collect();
    let subject = match &file {
        None => Subject::Folder,
        Some(file) if is_named_so(file) || paths.contains(file.as_path()) => Subject::InstructionFile,
        Some(_) => Subject::SourceFile,
    };
    if subject == Subject::InstructionFile {
        paths = file.as_deref().into_iter().collect();
    }
    let mut files: Vec<Row> =
        paths.into_iter().map(|path| row(&site, &view, &agents, subject, path)).collect();
    if subject == Subject::SourceFile {
        files.retain(|row| !is_for_other_files(row));
    }
    // From the general to the particular, as agents order them.
    files.sort_by_cached_key(|row| {
        (row.path.starts_with(&site.root), inventory::holder(&row.path).to_owned())
    });
    let column = |[start, later]: &[Answer; 2]| {
        let answer = if subject == Subject::SourceFile { later } else { start };
        let bytes: usize = answer.sources.iter().map(|source| source.bytes).sum();
        let (dialect, tokens) = (answer.dialect, bytes.div_ceil(BYTES_PER_TOKEN));
        Column { dialect, agent: dialect::rules(dialect).agent.to_owned(), bytes, tokens }
    };
    Ok(Explanation {
        root: AbsPath::assert(&site.root),
        cwd: AbsPath::assert(&site.cwd),
        subject,
        path: file.as_ref().map(AbsPath::assert),
        agents: answers.iter().map(column).collect(),
        files,
        complete: complete && answers.iter().flatten().all(|answer| answer.complete),
    })
}

/// The dialects spell folders by their real paths. The file itself may be a link, or missing.
fn in_real_folder(view: &View, file: &Path) -> PathBuf {
    let mut folders = file.ancestors().skip(1);
    let real = folders.find_map(|folder| Some(view.real_path(folder)?.join(file.strip_prefix(folder).ok()?)));
    real.unwrap_or_else(|| file.to_owned())
}

/// A read in each folder below `cwd` that has instructions, and whether those are all.
fn reads_below(site: &Site<'_>, view: &View) -> (Vec<PathBuf>, bool) {
    let tree = walk::walk(site, &site.cwd, &|_| {});
    let folders = tree.marked.iter().map(|(path, marks)| Folder::of(view, &site.root, path, marks));
    let mut reads =
        folders.filter(|it| !it.files.is_empty() || !it.misnamed.is_empty()).map(|it| any_file_in(&it.path));
    (reads.by_ref().take(limits::GLOB_FOLDERS).collect(), reads.next().is_none())
}

fn row(site: &Site<'_>, view: &View, agents: &[[Verdicts<'_>; 2]], subject: Subject, path: &Path) -> Row {
    let cell = |[start, later]: &[Verdicts<'_>; 2]| {
        let mut cell = start.cell(view, path);
        if !matches!(cell.verdict, Verdict::OnRead | Verdict::Skipped) {
            return cell;
        }
        let after_reads = later.cell(view, path);
        match after_reads.verdict {
            Verdict::Loaded if cell.verdict == Verdict::OnRead && subject != Subject::SourceFile => {}
            Verdict::Loaded => cell = Cell { verdict: Verdict::OnRead, globs: cell.globs, ..after_reads },
            Verdict::OnRead if subject == Subject::SourceFile => {
                cell = Cell { verdict: Verdict::Skipped, reason: Some(Reason::NoMatch), ..after_reads };
            }
            _ => cell = after_reads,
        }
        // The file whose read we supposed is not one to name.
        for cause in cell.causes.iter_mut().filter(|_| subject != Subject::SourceFile) {
            cause.by.take_if(|by| by.parent().is_some_and(|folder| any_file_in(folder) == **by));
        }
        cell
    };
    let cells: Vec<Cell> = agents.iter().map(cell).collect();
    let most_taken = || cells.iter().map(|cell| cell.bytes + cell.cut_bytes).max().unwrap_or(0);
    let bytes = site.read(view, path).map_or_else(most_taken, |file| file.bytes.len());
    Row { path: AbsPath::assert(path), bytes, tokens: bytes.div_ceil(BYTES_PER_TOKEN), cells }
}

/// Whether it is a rule whose globs the source file matches for no agent.
fn is_for_other_files(row: &Row) -> bool {
    row.cells.iter().any(|cell| cell.reason == Some(Reason::NoMatch) && !cell.globs.is_empty())
        && row.cells.iter().all(|cell| cell.verdict == Verdict::Skipped)
}

/// One answer, by path.
struct Verdicts<'a> {
    answer: &'a Answer,
    sources: HashMap<&'a Path, &'a Source>,
    /// The files that come within a source, or through its link.
    within: HashMap<&'a Path, &'a Source>,
    skipped: HashMap<&'a Path, &'a Skipped>,
}

impl<'a> Verdicts<'a> {
    fn of(answer: &'a Answer) -> Self {
        // In reverse, so that the first verdict on a file stays.
        let sources = answer.sources.iter().rev();
        let within = |source: &'a Source| {
            source.imports.iter().chain(&source.real_path).map(move |it| (&**it, source))
        };
        Self {
            answer,
            sources: sources.clone().filter_map(|source| Some((source.path.as_deref()?, source))).collect(),
            within: sources.flat_map(within).collect(),
            skipped: answer.skipped.iter().rev().map(|entry| (&*entry.path, entry)).collect(),
        }
    }

    fn paths(&self, view: &View) -> Vec<&'a Path> {
        // Zed has a source for its personal file even where there is none.
        let sources = self.answer.sources.iter().flat_map(|source| source.path.iter().chain(&source.imports));
        let skipped =
            self.answer.skipped.iter().filter(|it| it.reason != Reason::NotRead || view.is_file(&it.path));
        let skipped = skipped.filter(|it| it.reason != Reason::NotAFile || !it.path.ends_with(".clinerules"));
        sources
            .filter(|path| view.exists(path))
            .chain(skipped.map(|entry| &entry.path))
            .map(|path| &**path)
            .collect()
    }

    fn cell(&self, view: &View, path: &Path) -> Cell {
        let mut cell = Cell {
            dialect: self.answer.dialect,
            verdict: Verdict::Skipped,
            reason: None,
            bytes: 0,
            cut_bytes: 0,
            causes: self.chain(path),
            globs: Vec::new(),
            notes: Vec::new(),
        };
        if let Some(source) = self.sources.get(path) {
            (cell.bytes, cell.cut_bytes, cell.notes) = (source.bytes, source.cut_bytes, source.notes.clone());
            cell.verdict = verdict(source);
        } else if let Some(source) = self.within.get(path) {
            cell.verdict = verdict(source);
        } else if let Some(entry) = self.skipped.get(path) {
            cell.globs.clone_from(&entry.globs);
            match entry.reason {
                Reason::OnRead => cell.verdict = Verdict::OnRead,
                Reason::OnRequest => cell.verdict = Verdict::OnRequest,
                Reason::Shadowed if entry.by.as_ref().is_some_and(|by| is_same_file(view, path, by)) => {
                    cell.reason = Some(Reason::Duplicate);
                }
                reason => cell.reason = Some(reason),
            }
        } else {
            cell.reason = Some(Reason::NotRead);
            let agent = dialect::rules(cell.dialect).agent;
            let message =
                match names::FILES.iter().find(|it| names::ends_with(path, it) && !path.ends_with(it)) {
                    _ if !view.exists(path) => "it does not exist".to_owned(),
                    Some(name) => format!("its name differs from {name} in letter case"),
                    None => format!("{agent} takes nothing from it here"),
                };
            cell.causes.push(Cause { path: AbsPath::assert(path), message, by: None, key: None, line: None });
        }
        cell
    }

    fn chain(&self, path: &Path) -> Vec<Cause> {
        let mut chain: Vec<Cause> = Vec::new();
        let mut next = self.cause(path);
        while let Some(cause) = next.filter(|it| chain.len() < LONGEST_CHAIN && !chain.contains(it)) {
            next = cause.by.as_ref().and_then(|by| self.cause(by));
            chain.push(cause);
        }
        chain
    }

    /// None for a file that simply loads.
    fn cause(&self, path: &Path) -> Option<Cause> {
        let cause = |message: &str, by: &Option<AbsPath>, key: &Option<String>, line: Option<usize>| {
            Some(Cause {
                path: AbsPath::assert(path),
                message: message.to_owned(),
                by: by.clone(),
                key: key.clone(),
                line,
            })
        };
        if let Some(source) = self.sources.get(path) {
            let message = match (&source.error, source.state, source.why) {
                (Some(error), ..) => error,
                (_, State::Empty, _) => "it is empty",
                (.., Why::Import) => "it is imported",
                (.., Why::Setting) => "a setting brings it in",
                (.., Why::Nested) => "it comes when a file below its folder is read",
                (.., Why::Glob) => "it comes when a file that matches its globs is read",
                (.., Why::Start | Why::Unknown) => return None,
            };
            return cause(message, &source.by, &source.key, None);
        }
        if let Some(source) = self.within.get(path) {
            let is_link = source.real_path.as_deref() == Some(path);
            return cause(
                if is_link { "a symlink leads to it" } else { "it is imported" },
                &source.path,
                &None,
                None,
            );
        }
        self.skipped.get(path).and_then(|entry| cause(&entry.message, &entry.by, &entry.key, entry.line))
    }
}

fn is_same_file(view: &View, first: &Path, second: &Path) -> bool {
    view.real_path(first).is_some_and(|real| Some(real) == view.real_path(second))
}

fn verdict(source: &Source) -> Verdict {
    match source.state {
        State::Loaded if source.cut_bytes > 0 => Verdict::Cut,
        State::Loaded => Verdict::Loaded,
        State::Empty => Verdict::Empty,
        State::Error | State::Unknown => Verdict::Error,
    }
}
