//! An import that an agent cannot follow.

use std::path::Path;

use instructd_agents::Imports;
use instructd_loader::Cause;
use instructd_proto::wire::doctor::{Code, Range};
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::survey::run::Run;

/// In a larger file, the finding is on the whole line.
const SEARCHED_BYTES: usize = 64 * 1024;

pub static CHECK: Check = Check {
    skipped,
    answered: super::unfollowed_import::answered,
    ..Check::of(Code::BrokenImport, |snapshot, loss| {
        let usual = "correct the path, which starts at this file's folder, or put it in backticks";
        let of_submodule = || super::broken_link::submodule_advice(snapshot, loss.other.as_deref()?);
        loss.advice.clone().or_else(of_submodule).unwrap_or_else(|| usual.into())
    })
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    match entry.reason {
        Reason::BrokenImport | Reason::TooDeep | Reason::WrongExtension => missing(run, entry),
        Reason::Remote if entry.key.is_none() => {
            let loss = run.if_skipped(entry, Reason::Remote, Code::BrokenImport)?;
            Some(loss.detail(Detail::Place(None, entry.line)).weight(Weight::Never))
        }
        _ => None,
    }
}

fn missing(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let (target, importer) = (&*entry.path, entry.by.as_deref()?);
    if run.has_text_of(target) || run.causes.of(entry) == Some(&Cause::Undecodable) {
        return None;
    }
    let is_surely_meant = matches!(run.agent.imports, Imports::AtInMarkdown) && !run.view.exists(target);
    let weight = if is_surely_meant { Weight::of_fault(importer) } else { Weight::IfUsed };
    let message = format!("{} does not arrive: {}", run.snapshot.show(target), entry.message);
    let loss = run.in_file(Code::BrokenImport, importer, &message).line(entry.line).other(Some(target));
    let range = entry.line.and_then(|line| as_written(run, importer, line, target)).or(loss.range);
    Some(Loss { range, ..loss }.detail(Detail::Place(None, entry.line)).weight(weight))
}

/// The `@word` on this line of `importer` that ends in the name of `target`.
fn as_written(run: &Run<'_>, importer: &Path, line: usize, target: &Path) -> Option<Range> {
    // This runs for each import, in each folder below.
    run.snapshot.read(run.view, importer).filter(|file| file.bytes.len() <= SEARCHED_BYTES)?;
    let text = run.snapshot.text(run.view, importer)?;
    let (row, name) = (text.lines().nth(line.checked_sub(1)?)?, target.file_name()?.to_str()?);
    let span = row.match_indices(name).find_map(|(at, _)| {
        let start = row[..at].rfind('@').filter(|start| !row[*start..at].contains(char::is_whitespace))?;
        row[..at].ends_with(['@', '/']).then_some(start..at + name.len())
    })?;
    let mut range = Range::of(row, span);
    (range.start.line, range.end.line) = (line - 1, line - 1);
    Some(range)
}
