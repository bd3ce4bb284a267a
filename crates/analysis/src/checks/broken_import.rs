//! An import that an agent cannot follow.

use instructd_agents::Imports;
use instructd_loader::Cause;
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use crate::check::Check;
use crate::loss::{Detail, Loss, Weight};
use crate::run::Run;

pub static CHECK: Check = Check {
    skipped,
    ..Check::of(Code::BrokenImport, |_, _| {
        "correct the path, which starts at this file's folder, or put it in backticks".into()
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
    if run.received.has(target) || run.causes.of(entry) == Some(&Cause::Undecodable) {
        return None;
    }
    let is_surely_meant = matches!(run.agent.imports, Imports::AtInMarkdown) && !run.view.exists(target);
    let weight = if is_surely_meant { Weight::of_fault(importer) } else { Weight::IfUsed };
    let message = format!("{} does not arrive: {}", run.worktree.show(target), entry.message);
    let loss = run.in_file(Code::BrokenImport, importer, &message).line(entry.line).other(Some(target));
    Some(loss.detail(Detail::Place(None, entry.line)).weight(weight))
}
