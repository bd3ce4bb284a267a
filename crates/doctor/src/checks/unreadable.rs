//! A file that cannot be read.

use instructd_agents::names;
use instructd_proto::wire::doctor::Code;
use instructd_proto::wire::{Reason, Skipped};

use super::check::Check;
use crate::loss::{Loss, Weight};
use crate::survey::run::Run;

pub static CHECK: Check = Check {
    is_error: true,
    skipped,
    failed: |run, source| run.failure(source, Code::Unreadable).filter(|_| !run.is_undecodable(source)),
    ..Check::of(Code::Unreadable, |_, _| "make it a file that can be read, or remove it".into())
};

fn skipped(run: &Run<'_>, entry: &Skipped) -> Option<Loss> {
    let is_fault = entry.reason == Reason::Unreadable
        || entry.reason == Reason::NotAFile && !names::is_file_or_folder(&entry.path);
    let loss = is_fault.then(|| run.in_file(Code::Unreadable, &entry.path, &entry.message))?;
    Some(loss.line(entry.line).weight(Weight::of_fault(&entry.path)))
}
