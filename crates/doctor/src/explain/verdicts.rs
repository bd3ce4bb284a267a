//! What one answer says about each file, with the chain of causes.

use std::collections::HashMap;
use std::path::Path;

use instructd_agents::{Agent, names};
use instructd_proto::wire::doctor::{Cause, Cell, Verdict};
use instructd_proto::wire::{AbsPath, Answer, Reason, Skipped, Source, State, Why};
use instructd_vfs::View;

const LONGEST_CHAIN: usize = 8;

/// One answer, by path.
pub struct Verdicts<'a> {
    agent: &'a Agent,
    answer: &'a Answer,
    sources: HashMap<&'a Path, &'a Source>,
    /// The files that come within a source, or through its link.
    within: HashMap<&'a Path, &'a Source>,
    skipped: HashMap<&'a Path, &'a Skipped>,
}

impl<'a> Verdicts<'a> {
    pub fn of(agent: &'a Agent, answer: &'a Answer) -> Self {
        // In reverse, so that the first verdict on a file stays.
        let sources = answer.sources.iter().rev();
        let within = |source: &'a Source| {
            source.imports.iter().chain(&source.real_path).map(move |it| (&**it, source))
        };
        Self {
            agent,
            answer,
            sources: sources.clone().filter_map(|source| Some((source.path.as_deref()?, source))).collect(),
            within: sources.flat_map(within).collect(),
            skipped: answer.skipped.iter().rev().map(|entry| (&*entry.path, entry)).collect(),
        }
    }

    pub fn paths(&self, view: &View) -> Vec<&'a Path> {
        // An agent may have a source for its personal file even where there is none.
        let sources = self.answer.sources.iter().flat_map(|source| source.path.iter().chain(&source.imports));
        let skipped =
            self.answer.skipped.iter().filter(|it| it.reason != Reason::NotRead || view.is_file(&it.path));
        let skipped =
            skipped.filter(|it| it.reason != Reason::NotAFile || !names::is_file_or_folder(&it.path));
        sources
            .filter(|path| view.exists(path))
            .chain(skipped.map(|entry| &entry.path))
            .map(|path| &**path)
            .collect()
    }

    pub fn cell(&self, view: &View, path: &Path) -> Cell {
        let mut cell = Cell::new(self.agent.dialect(), Verdict::Skipped, self.chain(path));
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
            let message = match names::of(path).map(|name| name.spec) {
                _ if !view.exists(path) => "it does not exist".to_owned(),
                Some(spec) if !spec.is_folder() && !path.ends_with(spec.name) => {
                    format!("its name differs from {} in letter case", spec.name)
                }
                _ => {
                    cell.is_unsought = true;
                    format!("{} does not read it", self.agent.name)
                }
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
